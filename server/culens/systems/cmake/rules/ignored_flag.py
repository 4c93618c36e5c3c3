"""A flag is written where nvcc never looks.

Level: warning.

CMake says nothing about any of these:

- `CUDA_NVCC_FLAGS` with native targets, or `CMAKE_CUDA_FLAGS` and compile options with FindCUDA targets;
- a variable or property that nothing reads, such as `CMAKE_CUDA_FLAGS_Debug` or `CMAKE_NVCC_FLAGS`;
- a variable of the project's own that holds only flags, and is read nowhere or under a misspelt name;
- `ENV{CUDAFLAGS}` once CUDA is enabled, and `ENV{NVCC_APPEND_FLAGS}` and its like, which end with the configure;
- link options, compile definitions, and `CMAKE_CXX_FLAGS`;
- `INTERFACE` alone, on a target whose own kernels were meant;
- a source property set from another directory than the target's, or on a file that no target compiles.

It stays silent if the flag reaches a compile in any variant, if any file of the project could read the variable,
or if code that is not followed runs afterwards. Other tools have a `-G` too, so in a variable of the project's own it
counts only beside `-g` or another of nvcc's options, or under a name that speaks of CUDA or debugging.

```cmake
list(APPEND CUDA_NVCC_FLAGS -lineinfo)
add_library(kernels kernel.cu)
```

The fix writes it where it is read; a `-G` goes to Debug.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
add_library(kernels kernel.cu)
```
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from culens import limits
from culens.model import wording
from culens.model.change import Respell
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.changes import ReviveFlags
from culens.systems.cmake.channels import Kind, config_named_by, flags_variable
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.fixes.edits import quoted_path
from culens.systems.cmake.rules import stray_sources, text_search, unread
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.traces import CMakeTrace, config_guarding
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.text.traced import holds_word, offset_of
from culens.toolchain.options import DEBUG_OR_LINES

NAME = "ignored-flag"
_MACRO_VALUE = lazy(r"""(?:^|;|-D)\w+=(?:[^\s;]*|\\*["'][^"']*)$""")
_READ_PROPERTIES = ("COMPILE_OPTIONS", "COMPILE_FLAGS", "DEFINITIONS")
_EXPORTS_TARGETS = r"(?i)\b(?:install|export)\s*\([^)]*\bEXPORT\b"


class _Ignored(NamedTuple):
    trace: CMakeTrace
    write: Write
    reason: str
    meant_for: list[CMakeCompile]
    advice: str
    can_be_moved: bool = True


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        yield from _misnamed_sources(project)
        by_command: dict[Command, list[_Ignored]] = {}
        for trace in project.unused_flags():
            if ignored := _ignored(project, trace):
                by_command.setdefault(ignored.write.site.command, []).append(ignored)
        for group in by_command.values():
            group.sort(key=lambda ignored: ignored.trace.word.start)
            trace, _, reason, meant_for, advice, can_be_moved = group[0]
            message = (
                f"{trace.word.text} never reaches nvcc: {reason}. For {wording.scope(meant_for)}, "
                f"{wording.cost_of_missing(trace.word.text)}. {advice}."
            )
            neighbours = [ignored.trace.word for ignored in group[1:]]
            change = ReviveFlags(title=advice, compiles=meant_for, trace=trace, neighbours=neighbours)
            yield Finding(NAME, Severity.WARNING, trace.word, message, (change,) if can_be_moved else (), trace.way())


def _misnamed_sources(project: EvaluatedProject) -> Iterator[Finding]:
    for word, trace in project.traces.items():
        if word.text not in DEBUG_OR_LINES or not trace.reached:
            continue
        for name, compile in stray_sources.misnamed_among_others(project, trace):
            meant = quoted_path(os.path.relpath(compile.sources[0], compile.folder))
            message = (
                f"{word.text} is set on {name.text}, which does not exist and which no target compiles. "
                f"For {meant}, {wording.cost_of_missing(word.text)}. Write {meant}."
            )
            change = Respell(title=f"Write {meant}", compiles=[compile], word=name, spelling=meant)
            yield Finding(NAME, Severity.WARNING, name, message, (change,))


def _ignored(project: EvaluatedProject, trace: CMakeTrace) -> _Ignored | None:
    if trace.word.text not in DEBUG_OR_LINES or not trace.stores or trace.drops:
        return None
    store = trace.last_store()
    write = store.write
    if store.evaluation.incomplete or write.owner == "GLOBAL" or _is_data(trace.word, write):
        return None
    meant_for = project.meant_for(trace, write)
    if not meant_for:
        return _on_no_source(project, trace, write) if write.place is Place.SOURCE else None
    if write.place in (Place.TARGET, Place.SOURCE, Place.DIRECTORY):
        reason = _reason_for_property(project, trace, meant_for)
    else:
        reason = _reason_for_variable(project, trace, meant_for)
    return _Ignored(trace, write, reason, meant_for, _advice(write, meant_for[0])) if reason else None


def _is_data(word: Span, write: Write) -> bool:
    """The value of a macro, such as options that the program hands to NVRTC."""
    before = write.new[: offset_of(write.new, word)]
    defines = write.name.endswith("COMPILE_DEFINITIONS") and "=" in before.rpartition(";")[2]
    return defines or _MACRO_VALUE.search(before[-limits.MACRO_VALUE_BYTES :]) is not None


def _advice(write: Write, compile: CMakeCompile) -> str:
    if compile.kind is Kind.NATIVE and write.place is Place.TARGET:
        return "Give it to target_compile_options"
    if compile.kind is Kind.NATIVE and write.place is Place.SOURCE:
        return "Set it in that directory"
    return f"Write it in {flags_variable(compile.kind, config_named_by(write.name))}"


def _on_no_source(project: EvaluatedProject, trace: CMakeTrace, write: Write) -> _Ignored | None:
    lacking = project.lacking(trace, config_guarding(trace.word))
    if not lacking or not stray_sources.are_in_no_target(project, trace, {own.owner for own, _ in trace.stores}):
        return None
    path = next(own.owner for own, _ in trace.stores if own.site.command is write.site.command)
    missing = "" if project.snapshot.files.exists(path) else ", which does not exist"
    reason = f"no target compiles {project.snapshot.name(path)}{missing}"
    meant = stray_sources.likely_meant(path, lacking)
    if not meant:
        return _Ignored(trace, write, reason, lacking, "Name a source that a target compiles", can_be_moved=False)
    return _Ignored(trace, write, reason, meant, f"Set it on {project.snapshot.name(meant[0].sources[0])}")


def _reason_for_variable(project: EvaluatedProject, trace: CMakeTrace, meant_for: list[CMakeCompile]) -> str:
    """Empty unless it is certain that nothing reads the variable."""
    store = trace.last_store()
    reason = unread.why_unread(project, store, meant_for)
    if not reason and not unread.may_be_for_another_tool(trace) and unread.is_left_in_own_variables(project, trace):
        return f"nothing reads the variable {store.write.name}"
    return reason


def _reason_for_property(project: EvaluatedProject, trace: CMakeTrace, meant_for: list[CMakeCompile]) -> str:
    """Empty unless it is certain that the property gives these compiles nothing."""
    store = trace.last_store()
    write, evaluation = store
    name = write.name
    if "LINK" in name:
        return "line info is made when a file is compiled, and a link option adds none"
    if name.endswith("COMPILE_DEFINITIONS"):
        return "as a definition, it becomes a -D option"
    if name == "INTERFACE_COMPILE_OPTIONS":
        if any(text_search.commands_matching(project, _EXPORTS_TARGETS)):
            return ""
        return f"INTERFACE options go to the consumers of {write.owner}, not to its own sources"
    if name not in _READ_PROPERTIES:
        if not re.search("FLAG|OPTION", name) or evaluation.last_foreign_step >= write.site.step:
            return ""
        reads_it = rf"(?i)(?:get_\w*property|TARGET_PROPERTY)[^)]*\b{re.escape(name)}\b"
        return "" if any(text_search.commands_matching(project, reads_it)) else f"CMake has no property called {name}"
    if all(compile.kind is Kind.FINDCUDA for compile in meant_for):
        if write.place is Place.DIRECTORY and unread.may_go_native(project, store):
            return ""
        return "FindCUDA compiles .cu files with its own command, which takes no compile options"
    if write.place is Place.SOURCE and not any(_has_as_source_property(compile, trace.word) for compile in meant_for):
        return "a source property counts only in the directory of the source's target"
    return ""


def _has_as_source_property(compile: CMakeCompile, word: Span) -> bool:
    by_source = compile.site.directory.source_properties
    values = (entries for source in compile.sources for entries in by_source.get(source, {}).values())
    return any(holds_word(entry, word) for entries in values for entry in entries)
