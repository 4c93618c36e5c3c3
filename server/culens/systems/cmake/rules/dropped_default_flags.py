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

import re
from collections.abc import Iterator, Sequence

from culens.model import wording
from culens.model.change import Rewrite
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.commands.project import DEFAULT_FLAGS
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import Write
from culens.systems.cmake.file_names import CACHE_NAME
from culens.systems.cmake.syntax import Command, argument_of, command_of
from culens.systems.cmake.traces import CMakeTrace
from culens.text.source import Edit, Span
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
            only_debug_info = missing == ["-g"]
            if only_debug_info:
                cost = "the debugger cannot show host code"
            else:
                cost = "the build that is profiled is not the one that was meant"
            message = (
                f"Setting {variable} here discards CMake's {' '.join(missing)} for "
                f"{wording.scope([compile for compile, _ in uses])}, so {cost}. Append instead."
            )
            change = Rewrite(
                title=f"Keep {' '.join(missing)}", edits=_restoring(trace, variable, missing), safe=only_debug_info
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


def _restoring(trace: CMakeTrace, variable: str, missing: list[str]) -> list[Edit]:
    word, write, argument = trace.word, _write_to(variable, trace), argument_of(trace.word)
    written_out = [Edit(word.just_before, " ".join(missing) + " ")]
    if write is None:
        return written_out
    command = write.site.command
    if command_of(word) is not command or argument is None:
        return []
    has_own_level = re.search(r"-O\d", command.inner_text) is not None
    if write.site.cuda_enabled and command.name == "set" and len(command.arguments) == 2 and not has_own_level:
        return [Edit(argument.span, f'"${{{variable}}} {argument.text}"')]
    return written_out if argument.quoted else [Edit(argument.span, f'"{" ".join(missing)} {argument.text}"')]
