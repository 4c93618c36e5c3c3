"""`-G` meets a flag that nvcc refuses beside it.

Level: error.

Without `-dopt=on`, `-G` goes neither with device LTO (`-dlto`, `code=lto_*`, or `INTERPROCEDURAL_OPTIMIZATION` on a
separable target) nor with `-Xptxas -O1` to `-O3`.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -Xptxas -O3")
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```

The fix (safe) keeps the other flag out of the builds with `-G`. The alternative adds `-dopt=on`, which leaves line
info only.

```cmake
if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  string(APPEND CMAKE_CUDA_FLAGS " -Xptxas -O3")
endif()
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.cmake.flags import ARCHITECTURES
from culens.cmake.generate import Planned
from culens.rules.finding import Finding, Fix, Related, Severity
from culens.rules.support import edits, remedies, wording
from culens.rules.support.survey import fate_of, gather
from culens.text.source import Edit, Span
from culens.toolchain.arguments import GivenOption
from culens.toolchain.compile import CommandLine
from culens.workspace.projects import fates, project_of
from culens.workspace.snapshot import Snapshot

NAME = "incompatible-flags"


def _clashes(line: CommandLine) -> list[tuple[Span | None, tuple[GivenOption, str]]]:
    meaning = line.meaning
    if not meaning.full_debug or line.may_have("dopt"):
        return []
    others = meaning.optimising_assembler + [(option, "") for option in meaning.device_lto]
    return [(line.flag(meaning.full_debug[0]).span, other) for other in others[:1]]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, _, compiles in gather(snapshot, _clashes):
        line = compiles[0].line
        option, level = _clashes(line)[0][1]
        other = line.flags[option.value_at]
        name = f"-Xptxas {level}" if level else "device LTO"
        message = (
            f"nvcc refuses {word.text} together with {name}, so the build fails for {wording.scope(compiles)}. "
            f"Keep {name} out of the builds that have {word.text}."
        )
        planned = [compile for compile in compiles if isinstance(compile, Planned)]
        fixes = []
        if (
            planned
            and planned[0].build.variant.label == ""
            and any(compile.optimised for compile in planned if not compile.build.variant.label)
        ):
            fixes += remedies.keep_to_debug(fate_of(snapshot, word, planned[0]), word)[:1]
        elif planned and (changes := _keep_out(snapshot, planned, option, level)):
            fixes.append(Fix(f"Keep {name} out of the builds with {word.text}", tuple(changes), safe=True))
        dopt = edits.beside(word, "-dopt=on", line.flag(line.meaning.full_debug[0]).via)
        fixes.append(Fix("Add -dopt=on (line info only)", tuple(dopt), safe=False))
        related = (Related(other.span, f"{name} comes from here"),) if other.span and other.via != ARCHITECTURES else ()
        yield Finding(NAME, Severity.ERROR, word, message, tuple(fixes), related)


def _keep_out(snapshot: Snapshot, compiles: list[Planned], option: GivenOption, level: str) -> list[Edit]:
    first = compiles[0]
    flags, project = first.line.flags, project_of(snapshot, first)
    when = remedies.describing(compiles, [c for c in project.compiles if not c.line.meaning.full_debug])
    if when is None:
        return []
    if flags[option.at].via == ARCHITECTURES:
        return list({edit: None for compile in compiles for edit in _without_ipo(compile, when)})
    spans, whole = remedies.spans_of(flags, option, level) if level else ([flags[option.at].span_of(option.name)], True)
    words = [span for span in spans if span]
    if not words:
        return []
    fate = fates(snapshot)[project].traced(words[0] if not whole else flags[option.at].marks[0][1])
    if not whole and remedies.evaluates_expressions(fate):
        return []
    return remedies.confine(fate, when.negated(), words, f"-Xptxas={level}" if level else "")


def _without_ipo(compile: Planned, when: remedies.When) -> list[Edit]:
    command, name = remedies.declaration(compile)
    setting = f"TARGET {name} PROPERTY INTERPROCEDURAL_OPTIMIZATION_{when.config.upper()} OFF"
    return [edits.insert_after(command.span, [edits.call("set_property", setting, command)])] if when.config else []
