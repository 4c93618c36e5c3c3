"""A device flag reaches a C or C++ compile, or the host link.

Level: error if it fails there, else warning.

gcc refuses `-G` and `--generate-line-info`. It takes `-lineinfo` for a library: a compile says nothing, and a link
fails with `cannot find -lineinfo`.

```cmake
add_executable(app main.cpp kernel.cu)
target_compile_options(app PRIVATE $<$<CONFIG:Debug>:-G>)
```

The fix guards it by language, with the other nvcc options beside it, or moves it to where only nvcc reads it.

```cmake
add_executable(app main.cpp kernel.cu)
target_compile_options(app PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:Debug>>:-G>)
```
"""

from collections.abc import Iterator

from culens.model import wording
from culens.model.change import KeepFromHost
from culens.model.compile import Compile, HostUse
from culens.model.finding import Finding, Severity
from culens.model.system import Project
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import give_to_nvcc
from culens.text.source import Span
from culens.text.spelling import listing
from culens.toolchain.arguments import GivenOption
from culens.toolchain.command_line import CommandLine
from culens.toolchain.options import FAIL_ON_HOST
from culens.workspace.compiles import search_command_lines
from culens.workspace.projects import projects

NAME = "flag-reaches-host-compiler"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        by_word: dict[Span, list[HostUse]] = {}
        for use in project.host_uses(snapshot):
            if use.flag.span:
                by_word.setdefault(use.flag.span, []).append(use)
        for word, uses in by_word.items():
            if any(use.fails for use in uses) or not _fails_for_nvcc(snapshot, project, word):
                yield _on_the_hosts_command_line(snapshot, project, word, uses)
    for word, option, compiles in search_command_lines(snapshot, _passed_to_the_host):
        yield _through_nvcc(word, option, compiles)


def _fails_for_nvcc(snapshot: Snapshot, project: Project, word: Span) -> bool:
    """A word gets one finding, and a warning must not take the place of the error."""
    trace = project.traces(snapshot).get(word)
    lines = {compile.line for compile in trace.compiles} if trace else set()
    return any(line.words_of(refusal)[:1] == [word] for line in lines for refusal in line.refusals)


def _on_the_hosts_command_line(snapshot: Snapshot, project: Project, word: Span, uses: list[HostUse]) -> Finding:
    worst = next((use for use in uses if use.fails), uses[0])
    alike = [use for use in uses if use.tool == worst.tool and use.build.variant == worst.build.variant]
    where = f"{wording.targets(use.target for use in alike)} in {listing(use.build.config for use in alike)}"
    cost = "which fails on it" if worst.fails else "where gcc takes it for a library and clang warns"
    message = (
        f"{word.text} reaches the {worst.tool} for {wording.with_variant(where, worst.build.variant)}, {cost}. "
        "Give it to CUDA sources only."
    )
    title = f"Give {word.text} to CUDA sources only"
    trace = project.traces(snapshot).get(word)
    change = KeepFromHost(title=title, compiles=trace.compiles if trace else (), word=word, uses=uses)
    severity = Severity.ERROR if worst.fails else Severity.WARNING
    return Finding(NAME, severity, word, message, (change,), trace.way() if trace else ())


def _passed_to_the_host(line: CommandLine) -> list[tuple[Span | None, GivenOption]]:
    passed = line.meaning.passed("-Xcompiler", *FAIL_ON_HOST)
    return [(line.flags[option.value_at].span_of(word), option) for option, word in passed]


def _through_nvcc(word: Span, option: GivenOption, compiles: list[Compile]) -> Finding:
    message = (
        f"-Xcompiler hands {word.text} to the host compiler, which fails on it, "
        f"so the build fails for {wording.scope(compiles)}. Give it to nvcc itself."
    )
    return Finding(NAME, Severity.ERROR, word, message, (give_to_nvcc(word, compiles, option, word.text),))
