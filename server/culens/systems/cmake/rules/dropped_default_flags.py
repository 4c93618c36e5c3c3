"""Setting a debug or profiling flag discards CMake's `-g`, `-O` or `-DNDEBUG`.

Level: warning.

The profiled build is then not the one that ships: host code is unoptimised, and device asserts stay in. Appending to
a configuration's variable before CUDA is enabled does the same on the first configure.

```cmake
set(CMAKE_CUDA_FLAGS_RELEASE "-lineinfo")
add_library(kernels kernel.cu)
```

The fix writes the missing ones beside it.

```cmake
set(CMAKE_CUDA_FLAGS_RELEASE "-O3 -DNDEBUG -lineinfo")
add_library(kernels kernel.cu)
```
"""

import re
from collections.abc import Iterator, Sequence

from culens.model import wording
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.changes import KeepDefaults
from culens.systems.cmake.commands.project import DEFAULT_FLAGS
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import Write
from culens.systems.cmake.file_names import CACHE_NAME
from culens.systems.cmake.syntax import Command, command_of
from culens.systems.cmake.traces import CMakeTrace
from culens.text.source import Span
from culens.toolchain.command_line import Flag
from culens.toolchain.options import DEBUG_OR_LINES

NAME = "dropped-default-flags"
_STANDS_FOR = {
    "-g": r"(?:^|[=,])(?:-g(?:gdb)?\d?|--debug|/Z[i7])(?:,|$)",
    "-O": r"(?:^|[=,])(?:[-/]O|--optimize)",
    "-D": r"NDEBUG",
}
"""What makes up for a default, by its first two letters."""
_DEFAULTS = {f"CMAKE_CUDA_FLAGS_{config}": flags.split() for config, flags in DEFAULT_FLAGS.items()}


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        seen: set[Command | Span] = set()
        for word, trace in project.traces.items():
            uses = [(compile, flag.via) for compile, flag in trace.reached if flag.via in _DEFAULTS]
            if word.text not in DEBUG_OR_LINES or not uses or word.path.endswith(CACHE_NAME):
                continue
            (first, variable), place = uses[0], command_of(word) or word
            missing = _missing(project, first, variable)
            if not missing or place in seen or not _is_the_cause(trace, variable, missing):
                continue
            seen.add(place)
            if missing == ["-g"]:
                cost = "the debugger cannot show host code"
            else:
                cost = "the build that is profiled is not the one that was meant"
            message = (
                f"Setting {variable} here discards CMake's {' '.join(missing)} for "
                f"{wording.scope([compile for compile, _ in uses])}, so {cost}. Write them too, or append."
            )
            change = KeepDefaults(
                title=f"Keep {' '.join(missing)}",
                compiles=[compile for compile, via in uses if via == variable and compile.line is first.line],
                word=word,
                write=_write_to(variable, trace),
                defaults=missing,
            )
            yield Finding(NAME, Severity.WARNING, word, message, (change,))


def _missing(project: EvaluatedProject, compile: CMakeCompile, variable: str) -> list[str]:
    if compile.line.is_open or compile.owner is None:
        return []
    missing = _absent(_DEFAULTS[variable], compile.line.flags)
    if not missing:
        return []
    return _absent(missing, project.build_of(compile).target_flags().definitions(compile.owner))


def _absent(defaults: list[str], flags: Sequence[Flag]) -> list[str]:
    return [
        default for default in defaults if not any(re.search(_STANDS_FOR[default[:2]], flag.text) for flag in flags)
    ]


def _write_to(variable: str, trace: CMakeTrace) -> Write | None:
    return next((write for write in trace.writes() if write.name == variable), None)


def _is_the_cause(trace: CMakeTrace, variable: str, missing: list[str]) -> bool:
    """Whether the defaults were lost by setting this flag."""
    write = _write_to(variable, trace)
    if write is None:
        return trace.word.path.endswith(".json")  # a preset replaces the cache entry
    return not write.site.cuda_enabled or (write.overwrites and any(default in write.old for default in missing))
