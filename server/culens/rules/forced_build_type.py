"""A project with CUDA sources changes the build type that the user asked for.

Level: warning if it forces Debug or cuts off a debug flag, else info.

`-DCMAKE_BUILD_TYPE=Release` then has no effect, and the cache still says Release. A subdirectory that sets the type
for itself alone does so on purpose, and gets only info.

```cmake
set(CMAKE_BUILD_TYPE Debug)
add_library(kernels kernel.cu)
```

The fix (unsafe: other configurations now get their own flags) makes it a default.

```cmake
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Debug)
endif()
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.cmake.fates import Fates
from culens.cmake.model import Place, Write
from culens.cmake.switches import flags_between
from culens.cmake.syntax import Command
from culens.rules.finding import Finding, Fix, Related, Severity
from culens.rules.support import edits, remedies
from culens.text.source import Span
from culens.text.spelling import listing
from culens.toolchain.options import DEBUG_OR_LINES
from culens.workspace.projects import fates
from culens.workspace.snapshot import Snapshot

NAME = "forced-build-type"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project, known in fates(snapshot).items():
        found: dict[Command, tuple[Write, list[str]]] = {}
        for build in project.builds_of(project.baseline):
            writes = [
                w for w in build.evaluation.writes if w.name == "CMAKE_BUILD_TYPE" and w.place is not Place.KEPT_CACHE
            ]
            for compile in build.compiles if writes and build.config else ():
                setters = [
                    w
                    for w in writes
                    if w.new == compile.build_type
                    and (w.place is not Place.VARIABLE or compile.site.directory.within(w.site.directory))
                ]
                if setters and compile.build_type.upper() != build.config.upper() and not setters[-1].site.guard:
                    found.setdefault(setters[-1].site.command, (setters[-1], []))[1].append(build.config)
        for write, configs in found.values():
            yield _finding(known, write, configs)


def _cut_off(known: Fates) -> Span | None:
    """A flag that is written for a configuration which can no longer be built."""
    for fate in known.by_word.values():
        names = [remedies.config_guarding(fate.word), *(remedies.config_named_by(write.name) for write in fate.way())]
        if fate.word.text in DEBUG_OR_LINES and not fate.reached and any(names):
            return fate.word
    for skip in known.project.first.skipped.values():
        if "CMAKE_BUILD_TYPE" in skip.block.head.inner_text:
            for word in flags_between(skip.block.head.source, *skip.block.extent(skip.branch)):
                if word.text in DEBUG_OR_LINES and not known.of(word).reached:
                    return word
    return None


def _finding(known: Fates, write: Write, configs: list[str]) -> Finding:
    command, forced, directory = write.site.command, write.new, write.site.directory
    for_a_part = write.place is Place.VARIABLE and directory.parent is not None and not directory.has_project
    is_debug, lost = forced.upper() == "DEBUG", _cut_off(known)
    cost = (
        "timings then measure unoptimised host code, with device asserts on"
        if is_debug
        else "the user's choice has no effect"
    )
    if lost and not is_debug:
        cost = f"{lost.text} (line {lost.line}) can never be given"
    message = (
        f"This makes every build{' of this folder' * for_a_part} {forced or 'one with no type'}, "
        f"even when {listing(configs)} is asked for: {cost}. Make it a default."
    )
    message = message.replace(" and ", " or ", 1) if len(set(configs)) > 1 else message
    lines = edits.conditional("NOT CMAKE_BUILD_TYPE", [command.span.text], command)
    fixes = (Fix("Make it the default build type", (edits.replace(command.span, lines),), safe=False),)
    severity = Severity.WARNING if (is_debug or lost) and not for_a_part else Severity.INFO
    return Finding(
        NAME, severity, command.arguments[0].span, message, fixes, (Related(lost, "cut off"),) if lost else ()
    )
