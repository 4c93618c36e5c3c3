"""A flag is written in the right place, and is gone before a compile takes it.

Level: warning.

It was overwritten; it was set inside a function, a block or a subdirectory; it was set after the target or the
subdirectory that needed it, or in a variable that had been read by then; or the cache entry already existed. When the
project discards a flag that came from the command line, the cache or a preset, the finding stands at the line that
discards it.

`CMAKE_CUDA_FLAGS` counts as it is at the end of a directory, while FindCUDA reads its variables when a target is
declared. A flag that `list()` or `string()` takes out was removed on purpose, and is no fault.

```cmake
function(enable_profiling)
  string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
endfunction()
enable_profiling()
add_library(kernels kernel.cu)
```

The fix moves the flag to where it is read, or hands it to the parent scope. Other flags that were lost with it stay
lost, if there is a way.

```cmake
function(enable_profiling)
  string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
  set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS}" PARENT_SCOPE)
endfunction()
enable_profiling()
add_library(kernels kernel.cu)
```
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from culens.model import wording
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.changes import ComeInTime, OutliveOverwrite, OutliveScope, ReviveFlags
from culens.systems.cmake.channels import OPTIONS, Kind
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.rules import early_reads, text_search
from culens.systems.cmake.syntax import Command, command_of, is_cmake
from culens.systems.cmake.traces import CMakeTrace, TracedWrite, config_guarding
from culens.text.pattern import lazy
from culens.toolchain.options import DEBUG_OR_LINES

NAME = "lost-flag"
_FLAGS_VARIABLE = lazy(r"(?:CMAKE_CUDA|CUDA_NVCC)_FLAGS(?:_(?!INIT)(?P<config>[A-Z0-9]+))?(?:_INIT)?")


class Loss(NamedTuple):
    reason: str
    change: ReviveFlags
    """Its title is the message's advice."""
    lost_at: Command | None = None


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        seen: set[Command | None] = set()
        for trace in project.unused_flags():
            loss = _loss(project, trace) if trace.word.text in DEBUG_OR_LINES else None
            if loss and loss.change.compiles and (place := command_of(trace.word) or loss.lost_at) not in seen:
                seen.add(place)
                yield _finding(snapshot, trace, loss)


def _finding(snapshot: Snapshot, trace: CMakeTrace, loss: Loss) -> Finding:
    word = trace.word
    related: tuple[Related, ...] = ()
    span, subject = word, word.text
    if loss.lost_at and is_cmake(word.source):
        related = (Related(loss.lost_at.name_span, "lost here"),)
    elif loss.lost_at:  # the user gave it, so the fault is the project's line that discards it
        span, subject = loss.lost_at.arguments[0].span, f"The {word.text} from {snapshot.place(word)}"
        related = (Related(word, "given here"),)
    message = (
        f"{subject} is lost: {loss.reason}. For {wording.scope(loss.change.compiles)}, "
        f"{wording.cost_of_missing(word.text)}. {loss.change.title}."
    )
    return Finding(NAME, Severity.WARNING, span, message, (loss.change,), related)


def _readers(project: EvaluatedProject, trace: CMakeTrace, write: Write) -> list[CMakeCompile]:
    """The compiles without the flag that read what was written to, wherever they lie."""
    variable = _FLAGS_VARIABLE.fullmatch(write.name)
    kind = Kind.FINDCUDA if write.name.startswith("CUDA_NVCC") else Kind.NATIVE
    config = (variable and variable["config"]) or config_guarding(trace.word)
    compiles = [compile for compile in project.lacking(trace, config) if compile.kind is kind]
    if write.place in (Place.TARGET, Place.SOURCE):
        return _in_scope(compiles, write) if write.name in (OPTIONS, "COMPILE_FLAGS") else []
    return compiles if variable or (write.place is Place.DIRECTORY and write.name == OPTIONS) else []


def _in_scope(compiles: list[CMakeCompile], write: Write) -> list[CMakeCompile]:
    return [compile for compile in compiles if compile.is_in_scope_of(write)]


def _loss(project: EvaluatedProject, trace: CMakeTrace) -> Loss | None:
    if any(write.evaluation.incomplete for write in (*trace.stores, *trace.drops)):
        return None
    if trace.drops:
        return _overwritten(project, trace) if all(drop.write.overwrites for drop in trace.drops) else None
    if not trace.stores:
        return None
    store = trace.last_store()
    write, readers = store.write, _readers(project, trace, store.write)
    if write.place in (Place.TARGET, Place.SOURCE):
        return None
    if not readers:
        return _read_too_early(project, trace, write)
    if write.place is Place.KEPT_CACHE or write.name.endswith("_INIT"):
        return _shadowed(trace, store, _in_scope(readers, write))
    return _out_of_scope(trace, store, readers) or _too_late(project, trace, store, _in_scope(readers, write))


def _overwritten(project: EvaluatedProject, trace: CMakeTrace) -> Loss | None:
    drop, word = trace.drops[0].write, trace.word
    overwriting, command = drop.site.command, command_of(word)
    tests = {block for block in overwriting.enclosing() if block.name == "if"}
    if command is not None and not tests <= set(command.enclosing()):
        return None  # other settings may keep it
    meant_for = _in_scope(_readers(project, trace, drop), drop)
    reason = f"{project.snapshot.place(overwriting.span) if command else 'this line'} overwrites {drop.destination}"
    copies_a_variable = re.fullmatch(r'\s*\w+\s+"?\$\{\w+\}"?\s*', overwriting.inner_text)
    if command and trace.stores and (overwriting.name == "unset" or copies_a_variable):  # it restores an earlier value
        since = trace.last_store().write.site.step
        if in_between := [compile for compile in meant_for if since < compile.site.step < drop.site.step]:
            return _per_target(trace, reason, in_between, overwriting)
    title = f"Move {word.text} below it" if command else f"Append to {drop.name} instead"
    return Loss(reason, OutliveOverwrite(title=title, compiles=meant_for, trace=trace, overwrite=drop), overwriting)


def _per_target(trace: CMakeTrace, reason: str, compiles: list[CMakeCompile], lost_at: Command | None) -> Loss:
    title = f"Give {trace.word.text} to the target itself"
    return Loss(reason, ReviveFlags(title=title, compiles=compiles, trace=trace, only_these_targets=True), lost_at)


def _shadowed(trace: CMakeTrace, store: TracedWrite, meant_for: list[CMakeCompile]) -> Loss | None:
    (write, evaluation), word = store, trace.word
    loaded = evaluation.findcuda if write.name.startswith("CUDA_NVCC") else evaluation.languages.get("CUDA")
    if loaded is None or loaded.step >= write.site.step or command_of(word) is not write.site.command:
        return None
    if write.place is Place.KEPT_CACHE:
        reason = f"{write.name} is already in the cache here, so set(... CACHE) changes nothing"
    else:
        reason = f"{write.name} is read only when CUDA is enabled, which has already happened"
    title = f"Append {word.text} to {write.name.removesuffix('_INIT')}"
    return Loss(reason, ReviveFlags(title=title, compiles=meant_for, trace=trace))


def _scope_around(command: Command) -> str:
    """'function' or 'block', if the command's variables end with one."""
    return next((block.name for block in command.enclosing() if block.name in ("function", "block")), "")


def _out_of_scope(trace: CMakeTrace, store: TracedWrite, readers: list[CMakeCompile]) -> Loss | None:
    write = store.write
    site, directory = write.site, write.site.directory
    if write.place not in (Place.VARIABLE, Place.PARENT):
        return None
    scoped = [command for command in (site.command, *reversed(site.callers)) if _scope_around(command)]
    if write.place is Place.PARENT:
        scoped = scoped[1:]
    if scoped:
        last, meant_for = scoped[0], _in_scope(readers, write)
        reason = f"{write.name} is set inside a {_scope_around(last)}, and the change ends with it"
        later = [compile for compile in meant_for if compile.site.step > site.step]
        inside = [compile for compile in later if compile.site.local and compile.site.callers[:1] == site.callers[:1]]
        if inside and inside[0].kind is Kind.NATIVE:
            return _per_target(trace, reason, inside, None)
    elif directory.parent and not (directory.targets or directory.children or directory.has_project or site.local):
        if write.place is Place.PARENT or text_search.may_make_targets_after(store.evaluation, site):
            return None
        last, meant_for = site.outermost, [c for c in readers if c.site.directory.within(directory.parent)]
        reason = f"{write.name} is set in a subdirectory, and the change ends with it"
    else:
        return None
    return Loss(reason, OutliveScope(title="Hand it to the parent scope", compiles=meant_for, trace=trace, last=last))


def _read_too_early(project: EvaluatedProject, trace: CMakeTrace, write: Write) -> Loss | None:
    found = early_reads.early_read(project, trace)
    if found is None:
        return None
    reader, compiles = found
    reason = f"{reader.name}() at {project.snapshot.place(reader.span)} has already read {write.name}"
    title = f"Move {trace.word.text} above {reader.name}()"
    return Loss(reason, ComeInTime(title=title, compiles=compiles, trace=trace, taker=reader), reader)


def _too_late(
    project: EvaluatedProject, trace: CMakeTrace, store: TracedWrite, readers: list[CMakeCompile]
) -> Loss | None:
    write, evaluation = store
    site = write.site
    earlier = [compile for compile in readers if compile.site.step < site.step]
    if write.name.startswith("CMAKE_CUDA"):  # it counts as it is when its directory ends
        earlier = [compile for compile in earlier if compile.site.directory is not site.directory]
    if not earlier or text_search.may_make_targets_after(evaluation, site):
        return None
    taker = min(earlier, key=lambda compile: compile.site.step).site.seen_from(site.directory).outermost
    place = project.snapshot.place(taker.span)
    reason = f"it is set after {taker.name}() at {place}, which has already taken the flags"
    title = f"Move {trace.word.text} above {taker.name}()"
    return Loss(reason, ComeInTime(title=title, compiles=earlier, trace=trace, taker=taker), taker)
