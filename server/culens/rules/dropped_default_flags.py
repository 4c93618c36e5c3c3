"""Setting a debug or profiling flag discards CMake's `-g`, `-O` or `-DNDEBUG`.

Level: warning.

The profiled build is then not the one that ships: host code is unoptimised, and device asserts stay in. Appending to
a configuration's variable before CUDA is enabled does the same on the first configure.

```cmake
set(CMAKE_CUDA_FLAGS_RELEASE "-lineinfo")
add_library(kernels kernel.cu)
```

The fix appends. It is safe if only `-g` comes back.

```cmake
set(CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE} -lineinfo")
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from culens.cmake.commands.project import DEFAULT_FLAGS
from culens.cmake.fates import Fate
from culens.cmake.generate import Planned
from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import edits, remedies, wording
from culens.text.source import Edit, Span
from culens.toolchain.options import DEBUG_OR_LINES
from culens.workspace.projects import fates
from culens.workspace.snapshot import Snapshot

NAME = "dropped-default-flags"
_STANDS_FOR = {
    "-g": r"(?:^|[=,])(?:-g(?:gdb)?\d?|--debug|/Z[i7])(?:,|$)",
    "-O": r"(?:^|[=,])(?:[-/]O|--optimize)",
    "-D": r"NDEBUG",
}


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for known in fates(snapshot).values():
        seen: set[object] = set()
        for fate in known.by_word.values():
            uses = [
                (c, flag.via) for c, flag in fate.reached if flag.via.removeprefix("CMAKE_CUDA_FLAGS_") in DEFAULT_FLAGS
            ]
            if fate.word.text not in DEBUG_OR_LINES or not uses or fate.word.path.endswith("CMakeCache.txt"):
                continue
            first, variable = uses[0]
            missing = _missing(first, variable)
            changes = _appending(fate, variable, missing) if missing else None
            place = edits.command_of(fate.word) or fate.word
            if changes is not None and place not in seen:
                seen.add(place)
                cost = (
                    "the debugger cannot show host code"
                    if missing == ["-g"]
                    else "the build that is profiled is not the one that was meant"
                )
                scope = wording.scope([compile for compile, _ in uses])
                message = (
                    f"Setting {variable} here discards CMake's {' '.join(missing)} for {scope}, so {cost}. "
                    "Append instead."
                )
                fixes = (Fix(f"Keep {' '.join(missing)}", tuple(changes), safe=missing == ["-g"]),) if changes else ()
                yield Finding(NAME, Severity.WARNING, fate.word, message, fixes)


def _missing(compile: Planned, variable: str) -> list[str]:
    if compile.line.is_open or compile.owner is None:
        return []
    flags = (*compile.line.flags, *compile.build.flags.definitions(compile.owner))
    defaults = DEFAULT_FLAGS[variable.removeprefix("CMAKE_CUDA_FLAGS_")].split()
    return [
        default for default in defaults if not any(re.search(_STANDS_FOR[default[:2]], flag.text) for flag in flags)
    ]


def _appending(fate: Fate, variable: str, missing: list[str]) -> list[Edit] | None:
    """None if the defaults were not lost by setting this flag."""
    word = fate.word
    restore = [Edit(Span(word.source, word.start, word.start), " ".join(missing) + " ")]
    write = next((write for write in fate.way() if write.name == variable), None)
    if write is None:
        return restore if word.path.endswith(".json") else None
    command, argument = write.site.command, edits.argument_of(word)
    if write.site.cuda_enabled and not (
        remedies.overwrites(write) and any(default in write.old for default in missing)
    ):
        return None
    if edits.command_of(word) is not command or argument is None:
        return []
    repeats_level = re.search(r"-O\d", command.inner_text) is not None
    if write.site.cuda_enabled and command.name == "set" and len(command.arguments) == 2 and not repeats_level:
        return [Edit(argument.span, f'"${{{variable}}} {argument.text}"')]
    return restore if argument.quoted else [Edit(argument.span, f'"{" ".join(missing)} {argument.text}"')]
