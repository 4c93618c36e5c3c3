"""A flag is written where nvcc never looks.

Level: warning.

CMake says nothing about any of these:

- `CUDA_NVCC_FLAGS` with native targets, or `CMAKE_CUDA_FLAGS` and compile options with FindCUDA targets;
- a variable or property that nothing reads, such as `CMAKE_CUDA_FLAGS_Debug` or `CMAKE_NVCC_FLAGS`, or a
  variable of the project's own that is read under a misspelt name;
- link options, compile definitions, and `CMAKE_CXX_FLAGS`;
- `INTERFACE` alone, on a target whose own kernels were meant;
- a source property set from another directory than the target's.

It stays silent if the flag reaches a compile in any variant, if any file of the project could read the variable,
or if code that is not followed runs afterwards.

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

import re
from collections.abc import Iterator
from typing import NamedTuple

from culens import limits
from culens.model import wording
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.changes import ReviveFlags
from culens.systems.cmake.channels import Kind, config_named_by, flags_variable
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.rules import text_search
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.traces import CMakeTrace, TracedWrite
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.text.spelling import near_miss
from culens.text.traced import offset_of
from culens.toolchain.options import DEBUG_OR_LINES

NAME = "ignored-flag"
_FLAGS_NAME = lazy(r"(?i)(?=.*(?:CUDA|NVCC))(?:CMAKE|CUDA|NVCC)_?\w*(?:FLAG|OPTION|OPTS)\w*")
_HOST_VARIABLE = lazy(r"CMAKE_(?:C|CXX|EXE_LINKER|SHARED_LINKER)_FLAGS\w*")
_MACRO_VALUE = lazy(r"""(?:^|;|-D)\w+=(?:[^\s;]*|\\*["'][^"']*)$""")
_REAL_NAMES = ("CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS", "CMAKE_CUDA_FLAGS_DEBUG", "CUDA_NVCC_FLAGS_DEBUG")
_READ_PROPERTIES = ("COMPILE_OPTIONS", "COMPILE_FLAGS", "DEFINITIONS")
_FINDCUDA_COMMAND = r"(?i)\bcuda_(?:add_[le]|compile|wrap)"
_ENABLES_CUDA = r"(?i)\b(?:enable_language|project)\s*\([^)]*\sCUDA\b|enable_language\s*\(CUDA"
_EXPORTS_TARGETS = r"(?i)\b(?:install|export)\s*\([^)]*\bEXPORT\b"


class _Ignored(NamedTuple):
    trace: CMakeTrace
    write: Write
    reason: str
    meant_for: list[CMakeCompile]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        by_command: dict[Command, list[_Ignored]] = {}
        for trace in project.unused_flags():
            if ignored := _ignored(project, trace):
                by_command.setdefault(ignored.write.site.command, []).append(ignored)
        for group in by_command.values():
            group.sort(key=lambda ignored: ignored.trace.word.start)
            trace, write, reason, meant_for = group[0]
            advice = _advice(write, meant_for[0])
            message = (
                f"{trace.word.text} never reaches nvcc: {reason}. For {wording.scope(meant_for)}, "
                f"{wording.cost_of_missing(trace.word.text)}. {advice}."
            )
            neighbours = [ignored.trace.word for ignored in group[1:]]
            change = ReviveFlags(title=advice, compiles=meant_for, trace=trace, neighbours=neighbours)
            yield Finding(NAME, Severity.WARNING, trace.word, message, (change,), trace.way())


def _ignored(project: EvaluatedProject, trace: CMakeTrace) -> _Ignored | None:
    if trace.word.text not in DEBUG_OR_LINES or not trace.stores or trace.drops:
        return None
    store = trace.last_store()
    write = store.write
    if store.evaluation.incomplete or write.owner == "GLOBAL" or _is_data(trace.word, write):
        return None
    meant_for = project.meant_for(trace, write)
    if not meant_for:
        return None
    if write.place in (Place.TARGET, Place.SOURCE, Place.DIRECTORY):
        reason = _reason_for_property(project, store, meant_for)
    else:
        reason = _reason_for_variable(project, store, meant_for)
    return _Ignored(trace, write, reason, meant_for) if reason else None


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


def _reason_for_variable(project: EvaluatedProject, store: TracedWrite, meant_for: list[CMakeCompile]) -> str:
    """Empty unless it is certain that nothing reads the variable."""
    write, evaluation = store
    name = write.name
    if evaluation.last_foreign_step > write.site.step or text_search.is_read(project, name):
        return ""
    configs = "|".join(re.escape(config.upper()) for config in project.configs)
    if re.fullmatch(rf"CUDA_NVCC_FLAGS(?:_(?:{configs}))?", name):
        if any(text_search.commands_matching(project, _FINDCUDA_COMMAND)):
            return ""
        return f"only FindCUDA's cuda_add_* commands read {name}, and this project has none"
    if re.fullmatch(rf"CMAKE_CUDA_FLAGS(?:_(?:{configs}))?(?:_INIT)?", name):
        if any(compile.kind is Kind.NATIVE for compile in project.compiles()) or _may_go_native(project, store):
            return ""
        return f"FindCUDA's targets do not read {name}" if any(c.kind is Kind.FINDCUDA for c in meant_for) else ""
    if _HOST_VARIABLE.fullmatch(name):
        return f"{name} is for the host {'linker' if 'LINKER' in name else 'compiler'}"
    if _FLAGS_NAME.fullmatch(name) or near_miss(name, _REAL_NAMES):
        return f"nothing reads a variable called {name}"
    typo = _misspelt_read(project, name) if write.place is Place.VARIABLE else ""
    return f"nothing reads {name}, while ${{{typo}}} is read and never set" if typo else ""


def _misspelt_read(project: EvaluatedProject, name: str) -> str:
    text = "\n".join(source.text for source in text_search.sources_of(project))
    alike = (other for other in dict.fromkeys(re.findall(r"\$\{(\w+)\}", text)) if near_miss(other, [name]))
    return next((other for other in alike if not re.search(rf"(?<![\w{{]){other}\b", text)), "")


def _may_go_native(project: EvaluatedProject, store: TracedWrite) -> bool:
    if "CUDA" in store.evaluation.languages:
        return text_search.may_make_targets_after(store.evaluation, store.write.site)
    return any(text_search.commands_matching(project, _ENABLES_CUDA))


def _reason_for_property(project: EvaluatedProject, store: TracedWrite, meant_for: list[CMakeCompile]) -> str:
    """Empty unless it is certain that the property gives these compiles nothing."""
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
        if write.place is Place.DIRECTORY and _may_go_native(project, store):
            return ""
        return "FindCUDA compiles .cu files with its own command, which takes no compile options"
    if write.place is Place.SOURCE and all(compile.site.directory is not write.site.directory for compile in meant_for):
        return "a source property counts only in the directory of the source's target"
    return ""
