"""The condition that guards a flag cannot hold.

Level: warning.

It names a near-miss of an option, a configuration, a language (`cuda`) or a compiler id (`NVCC`; the id is `NVIDIA`).
Or it tests `CMAKE_BUILD_TYPE`, while a preset or build tree uses a multi-config generator, which never sets it.

Or it tests a switch that nothing declares or sets, while the project declares another for the same flag and never
tests that one: the switch's name or its help text has to say so, and no dependency may be meant to read it.

A switch that is simply undeclared is no fault: `-D` can set it. Neither is a build type that the project really uses:
in its CMake text, in a script at its top, or in a `-D` or a command in its README or other build instructions.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:cuda>:-lineinfo>)
```

The fix corrects the name. For a switch it is unsafe, since `-D` with the old name then stops working.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
```
"""

import itertools
import re
from collections.abc import Iterator

from culens.model import wording
from culens.model.change import Respell
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake import genex
from culens.systems.cmake.changes import GiveByConfiguration
from culens.systems.cmake.channels import flags_variable
from culens.systems.cmake.compiles import CMakeBuild
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import SkippedBranch, Write
from culens.systems.cmake.rules import idle_switches, typos
from culens.systems.cmake.switches import flags_in, with_project_name
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.traces import CMakeTrace
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.text.traced import offset_of
from culens.toolchain.options import DEBUG_OR_LINES

NAME = "dead-condition"
_EXPRESSION_TEST = lazy(
    r"\$<(COMPILE_LANGUAGE|COMPILE_LANG_AND_ID|CUDA_COMPILER_ID|CONFIG|STREQUAL:\$<CONFIG>)[:,]([\w,]+)>"
)
_BUILD_TYPE_TEST = lazy(r'\s*"?(?:\$\{)?CMAKE_BUILD_TYPE\}?"?\s+(?:STREQUAL|MATCHES)\s+"?(\w+)"?\s*')


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        if not any(project.compiles()):
            continue
        for trace in project.traces.values():
            yield from _in_expressions(project, trace)
        branches = {head: skipped for evaluation in project.evaluations for head, skipped in evaluation.skipped.items()}
        for head, skipped in branches.items():
            if words := _guarded_by(skipped):
                yield from _in_if(project, head, skipped, words)
        for build in project.judged:
            if build.variant.multi_config:
                yield from _under_multi_config(project, build)


def _guarded_by(skipped: SkippedBranch) -> list[Span]:
    return [word for word in flags_in(skipped) if word.text in DEBUG_OR_LINES]


def _finding(project: EvaluatedProject, command: Command, typo: typos.Typo, word: Span) -> Iterator[Finding]:
    places = re.finditer(rf"(?<!\w){re.escape(typo.written)}(?!\w)", command.inner_text)
    spans = [Span(command.source, command.open + match.start(), command.open + match.end()) for match in places]
    if not spans:
        return
    before_the_flag = [span for span in spans if span.start < word.start]
    span = before_the_flag[-1] if before_the_flag else spans[0]
    message = (
        f"This condition never holds: {typo.reason}. {word.text} is not given, "
        f"so {wording.cost_of_missing(word.text)}. Write {typo.meant}."
    )
    change = Respell(
        title=f"Write {typo.meant}",
        compiles=list(project.compiles()),
        retires=typo.switch,
        word=span,
        spelling=typo.meant,
    )
    yield Finding(NAME, Severity.WARNING, span, message, (change,), (Related(word, "the flag that it guards"),))


def _in_switch(project: EvaluatedProject, name: str, word: Span) -> typos.Typo | None:
    return typos.in_option(project, name) or idle_switches.declared_instead(project, name, word.text)


def _in_expressions(project: EvaluatedProject, trace: CMakeTrace) -> Iterator[Finding]:
    word = trace.word
    if word.text not in DEBUG_OR_LINES or any(compile.variant.asked_for for compile, _ in trace.reached):
        return
    for write in trace.writes():
        command, guard = write.site.command, _expression_before(word, write)
        if not guard:
            continue
        tests = [] if "$<NOT:" in guard else _EXPRESSION_TEST.findall(guard)
        found = [typos.in_expression(project, kind, names.split(",")) for kind, names in tests]
        found += [_in_switch(project, name, word) for name in re.findall(r"\$<BOOL:\$\{(\w+)\}>", command.inner_text)]
        if typo := next(filter(None, found), None):
            yield from _finding(project, command, typo, word)


def _expression_before(word: Span, write: Write) -> str:
    """From the start of the outermost generator expression around a flag up to the flag; empty if there is none."""
    command = write.site.command
    for text, at in ((write.new, offset_of(write.new, word)), (command.span.text, word.start - command.start)):
        if around := genex.expressions_around(text, at):
            return text[around[0].start : at]
    return ""


def _in_if(project: EvaluatedProject, head: Command, skipped: SkippedBranch, words: list[Span]) -> Iterator[Finding]:
    stores = [store for word in words for store in project.trace_of(word).stores]
    if any(store.evaluation.variant.asked_for for store in stores):
        return
    texts = _required_by(head)
    found = [
        _in_switch_as_written(project, skipped, text, words[0])
        for before, text in itertools.pairwise(["", *texts])
        if before not in ("STREQUAL", "MATCHES")
    ]
    found += [typos.in_comparison(project, *three) for three in zip(texts, texts[1:], texts[2:], strict=False)]
    if typo := next(filter(None, found), None):
        yield from _finding(project, head, typo, words[0])


def _required_by(head: Command) -> list[str]:
    """The words of the tests that must all hold, less the negated ones. Empty where a test need not hold."""
    texts = [re.sub(r"^\$\{(\w+)\}$", r"\1", argument.text) for argument in head.arguments]
    if "OR" in texts or ("NOT", "(") in itertools.pairwise(texts):
        return []
    required, is_negated = [], False
    for text in texts:
        if text in ("AND", "NOT"):
            is_negated = text == "NOT"
        if not is_negated:
            required.append(text)
    return required


def _in_switch_as_written(
    project: EvaluatedProject, skipped: SkippedBranch, text: str, word: Span
) -> typos.Typo | None:
    name = with_project_name(project.first, skipped.directory, text)
    if not name.isidentifier() or (name != text and not typos.is_never_set(project, text)):
        return None
    typo = _in_switch(project, name, word)
    return typo._replace(written=text) if typo else None


def _under_multi_config(project: EvaluatedProject, build: CMakeBuild) -> Iterator[Finding]:
    for head, skipped in build.evaluation.skipped.items():
        test = _BUILD_TYPE_TEST.fullmatch(head.inner_text)
        if test is None or test[1] != build.config or not (words := _guarded_by(skipped)):
            continue
        word = words[0]
        lacking = [c for c in build.compiles if c.site.directory.within(skipped.directory) and c.line.lacks(word.text)]
        if lacking:
            message = (
                f"The {build.variant.generator} generator never sets CMAKE_BUILD_TYPE, so {wording.scope(lacking)} "
                f"does not get {word.text}. Use {flags_variable(lacking[0].kind, build.config)} or "
                f"$<CONFIG:{build.config}>."
            )
            change = GiveByConfiguration(
                title=f"Give {word.text} by configuration",
                compiles=lacking,
                word=word,
                branch=skipped,
                config=build.config,
            )
            yield Finding(NAME, Severity.WARNING, head.arguments[0].span, message, (change,))
