"""A flag is written in the right place, and is gone before a compile takes it.

Level: warning.

It was overwritten; it was set inside a function, a block or a subdirectory; it was set after the target or the
subdirectory that needed it; or the cache entry already existed. When the project discards a flag that came from
the command line, the cache or a preset, the finding stands at the line that discards it.

`CMAKE_CUDA_FLAGS` counts as it is at the end of a directory, while FindCUDA reads its variables when a target is
declared. A flag that `list()` or `string()` takes out was removed on purpose, and is no fault.

```cmake
function(enable_profiling)
  string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
endfunction()
enable_profiling()
add_library(kernels kernel.cu)
```

The fix appends, moves the flag, or hands it to the parent scope. It is safe for `-lineinfo` alone.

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
from itertools import takewhile
from typing import NamedTuple

from culens import limits
from culens.model import wording
from culens.model.change import Rewrite
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.channels import OPTIONS, Kind, config_named_by
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.fixes import adding, edits
from culens.systems.cmake.fixes.conditions import FOR_CUDA, all_of, conditions_on, config_guarding, in_configs, under
from culens.systems.cmake.fixes.removing import remove
from culens.systems.cmake.rules import text_search
from culens.systems.cmake.syntax import Command, command_of, is_cmake, parse
from culens.systems.cmake.traces import CMakeTrace, TracedWrite
from culens.systems.cmake.uncertain import readable
from culens.text.pattern import lazy
from culens.text.source import Edit, Span
from culens.text.traced import marks_of
from culens.toolchain.meaning import Device, interpret
from culens.toolchain.options import DEBUG_OR_LINES, DEVICE_DEBUG

NAME = "lost-flag"
_FLAGS_VARIABLE = lazy(r"(?:CMAKE_CUDA|CUDA_NVCC)_FLAGS(?:_(?!INIT)(?P<config>[A-Z0-9]+))?(?:_INIT)?")


class Loss(NamedTuple):
    reason: str
    meant_for: list[CMakeCompile]
    title: str
    """Of the fix, and the message's advice."""
    edits: list[Edit]
    lost_at: Command | None = None
    brings_others: bool = False
    """The fix revives other flags too."""


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        seen: set[Command | None] = set()
        for trace in project.unused_flags():
            loss = _loss(project, trace) if trace.word.text in DEBUG_OR_LINES else None
            if loss and loss.meant_for and (place := command_of(trace.word) or loss.lost_at) not in seen:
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
        f"{subject} is lost: {loss.reason}. For {wording.scope(loss.meant_for)}, "
        f"{wording.cost_of_missing(word.text)}. {loss.title}."
    )
    change = Rewrite(title=loss.title, edits=loss.edits, safe=word.text not in DEVICE_DEBUG and not loss.brings_others)
    return Finding(NAME, Severity.WARNING, span, message, (change,) if _would_build(trace, loss) else (), related)


def _would_build(trace: CMakeTrace, loss: Loss) -> bool:
    """Whether nvcc would accept the flag together with those that come back with it."""
    value = trace.last_store().write.new if trace.stores else ""
    revived = tuple(readable(value).replace(";", " ").split()) if "$<" not in value else ()
    lines = {compile.line.meaning.arguments for compile in loss.meant_for if compile.device is not Device.ERROR}
    return all(interpret(line + revived).device is not Device.ERROR for line in lines)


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
    if not readers or write.place in (Place.TARGET, Place.SOURCE):
        return None
    if write.place is Place.KEPT_CACHE or write.name.endswith("_INIT"):
        return _shadowed(trace, store, _in_scope(readers, write))
    return _out_of_scope(trace, store, readers) or _too_late(project, trace, store, _in_scope(readers, write))


def _condition(word: Span, write: Write) -> str:
    config = config_named_by(write.name)
    return in_configs([config]).expression if config else conditions_on(word, write)


def _append(word: Span, write: Write, like: Command) -> str:
    """A command that gives the flag once more, where it was written to."""
    if _FLAGS_VARIABLE.fullmatch(write.name):
        return edits.append(write.name.removesuffix("_INIT"), word.text, like)
    return edits.call("add_compile_options", under(all_of(FOR_CUDA, _condition(word, write)), word.text), like)


def _overwritten(project: EvaluatedProject, trace: CMakeTrace) -> Loss | None:
    drop, word = trace.drops[0].write, trace.word
    overwriting, command = drop.site.command, command_of(word)
    tests = {block for block in overwriting.enclosing() if block.name == "if"}
    if command is not None and not tests <= set(command.enclosing()):
        return None  # other settings may keep it
    meant_for = _in_scope(_readers(project, trace, drop), drop)
    reason = f"{project.snapshot.place(overwriting.span) if command else 'this line'} overwrites {drop.destination}"
    loses_others = any(span != word and command_of(span) for _, span in marks_of(drop.old))
    copies_a_variable = re.fullmatch(r'\s*\w+\s+"?\$\{\w+\}"?\s*', overwriting.inner_text)
    restores = overwriting.name == "unset" or bool(copies_a_variable and command)
    if overwriting.name == "set" and len(overwriting.arguments) > 1 and not (loses_others or restores):
        title = f"Append to {drop.name} instead"
        return Loss(
            reason, meant_for, title, [_keeping_the_old_value(drop)], overwriting, brings_others=command is None
        )
    if command is None or command.block is not overwriting.block:
        return Loss(reason, meant_for, "Append instead", [], overwriting)
    store = trace.last_store().write
    in_between = [compile for compile in meant_for if store.site.step < compile.site.step < drop.site.step]
    lines = []
    if drop.place is Place.TARGET:
        lines = [edits.target_options(drop.owner, word.text, _condition(word, store), overwriting)]
    elif drop.place is Place.SOURCE:
        lines = [_append_to_sources(word, store)] if store.site.command is command else []
    elif restores and in_between:
        return _per_target(word, store, reason, in_between, overwriting)
    elif drop.place is Place.VARIABLE:
        lines = [_append(word, store, overwriting)]
    moving = [*remove([word], may_drop_assignment=True), edits.insert_after(overwriting.span, lines)] if lines else []
    return Loss(reason, meant_for, f"Move {word.text} below it", moving, overwriting)


def _keeping_the_old_value(write: Write) -> Edit:
    value, old = write.site.command.arguments[1], f"${{{write.name}}}"
    if write.name.startswith("CUDA_NVCC"):
        return Edit(value.span.just_before, old + " ")
    return Edit(value.span, f'"{old} {value.text}"' if value.text else f'"{old}"')


def _append_to_sources(word: Span, write: Write) -> str:
    command = write.site.command
    arguments = command.arguments[1:] if command.name == "set_property" else command.arguments
    written = (argument.span.text for argument in arguments)
    sources = " ".join(takewhile(lambda text: not text.startswith(("PROPERT", "APPEND")), written))
    flag = under(_condition(word, write), word.text)
    if write.name == "COMPILE_FLAGS":
        return edits.call("set_property", f'SOURCE {sources} APPEND_STRING PROPERTY {write.name} " {flag}"', command)
    return edits.call("set_property", f"SOURCE {sources} APPEND PROPERTY {write.name} {flag}", command)


def _per_target(word: Span, write: Write, reason: str, compiles: list[CMakeCompile], lost_at: Command | None) -> Loss:
    flags, moving = [(word.text, _condition(word, write))], []
    if all(compile.site.command.block is write.site.command.block for compile in compiles):
        added = dict.fromkeys(edit for compile in compiles for edit in adding.to_target(compile, flags))
        moving = [*remove([word]), *added]
    return Loss(reason, compiles, f"Give {word.text} to the target itself", moving, lost_at)


def _shadowed(trace: CMakeTrace, store: TracedWrite, meant_for: list[CMakeCompile]) -> Loss | None:
    (write, evaluation), word = store, trace.word
    loaded = evaluation.findcuda if write.name.startswith("CUDA_NVCC") else evaluation.languages.get("CUDA")
    command = write.site.command
    if loaded is None or loaded.step >= write.site.step or command_of(word) is not command:
        return None
    if write.place is Place.KEPT_CACHE:
        reason = f"{write.name} is already in the cache here, so set(... CACHE) changes nothing"
        appending = [edits.replace(command.span, [_append(word, write, command)])]
    else:
        reason = f"{write.name} is read only when CUDA is enabled, which has already happened"
        appending = remove([word], [_append(word, write, command)], may_drop_assignment=True)
    return Loss(reason, meant_for, f"Append {word.text} to {write.name.removesuffix('_INIT')}", appending)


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
            return _per_target(trace.word, write, reason, inside, None)
    elif directory.parent and not (directory.targets or directory.children or directory.has_project or site.local):
        if write.place is Place.PARENT or text_search.may_make_targets_after(store.evaluation, site):
            return None
        last, meant_for = site.outermost, [c for c in readers if c.site.directory.within(directory.parent)]
        reason = f"{write.name} is set in a subdirectory, and the change ends with it"
    else:
        return None
    handing = edits.insert_after(last.span, [edits.call("set", f'{write.name} "${{{write.name}}}" PARENT_SCOPE', last)])
    brings_others = len(marks_of(write.new)) - len(marks_of(write.old)) > 1
    return Loss(reason, meant_for, "Hand it to the parent scope", [handing], None, brings_others)


def _too_late(
    project: EvaluatedProject, trace: CMakeTrace, store: TracedWrite, readers: list[CMakeCompile]
) -> Loss | None:
    write, evaluation = store
    site, word, command = write.site, trace.word, write.site.command
    earlier = [compile for compile in readers if compile.site.step < site.step]
    if write.name.startswith("CMAKE_CUDA"):  # it counts as it is when its directory ends
        earlier = [compile for compile in earlier if compile.site.directory is not site.directory]
    if not earlier or text_search.may_make_targets_after(evaluation, site):
        return None
    taker = min(earlier, key=lambda compile: compile.site.step).site.seen_from(site.directory).outermost
    place = project.snapshot.place(taker.span)
    reason = f"it is set after {taker.name}() at {place}, which has already taken the flags"
    loss = Loss(reason, earlier, f"Move {word.text} above {taker.name}()", [], taker)
    if command_of(word) is not command or site.callers or taker.source is not command.source:
        return loss
    if command.block in (None, taker.block):
        above = taker.top_statement() if command.block is None else taker.span
        return loss._replace(edits=[edits.insert_before(above, [_append(word, write, command)]), *remove([word])])
    names = list(dict.fromkeys(compile.target for compile in earlier))
    if earlier[0].kind is Kind.NATIVE and len(names) <= limits.TARGETS_IN_A_FIX:
        lines = [edits.target_options(name, word.text, _condition(word, write), command) for name in names]
        return loss._replace(title=f"Give {word.text} to {wording.targets(names)}", edits=remove([word], lines))
    return loss._replace(edits=_move_block(command, taker.top_statement()))


def _move_block(command: Command, above: Span) -> list[Edit]:
    """Moves an `if` that only adds flags, with the options that it tests."""
    statement, tree = command.top_statement(), parse(command.source)
    for inner in tree.between(statement.start, statement.end):
        if inner.name not in ("if", "elseif", "else", "endif", "message") and "_FLAGS" not in inner.inner_text:
            return []
    names = set(re.findall(r"\w+", statement.text))
    passed = [other for other in tree.between(above.start, statement.start) if other.name in ("option", "set")]
    declaring = [other for other in passed if other.arguments and other.arguments[0].text in names]
    if any(other.name != "option" or other.block for other in declaring) or statement.start <= above.start:
        return []
    return edits.move_above([*(other.span for other in declaring), statement], above)
