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

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from culens import limits
from culens.cmake.fates import Event, Fate, Fates
from culens.cmake.generate import Planned
from culens.cmake.model import Place, Write
from culens.cmake.syntax import Command, parse
from culens.cmake.uncertain import readable
from culens.rules.finding import Finding, Fix, Related, Severity
from culens.rules.support import edits, remedies, survey, wording
from culens.rules.support.relocation import conditions_on
from culens.text.paths import is_cmake
from culens.text.pattern import lazy
from culens.text.source import Edit, Span
from culens.text.traced import marks_of
from culens.toolchain.compile import System
from culens.toolchain.meaning import Device, interpret
from culens.toolchain.options import DEBUG_OR_LINES, DEVICE_DEBUG
from culens.workspace.projects import fates
from culens.workspace.snapshot import Snapshot

NAME = "lost-flag"
_VARIABLE = lazy(r"(CMAKE_CUDA|CUDA_NVCC)_FLAGS(?:_(?!INIT)([A-Z0-9]+))?(_INIT)?")


class Loss(NamedTuple):
    reason: str
    victims: list[Planned]
    title: str
    changes: list[Edit]
    culprit: Command | None = None
    brings_others: bool = False
    """The fix revives other flags too."""


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for known in fates(snapshot).values():
        seen: set[object] = set()
        for fate in known.unused():
            word = fate.word
            loss = _loss(snapshot, known, fate) if word.text in DEBUG_OR_LINES else None
            place = edits.command_of(word) or (loss and loss.culprit)
            if loss is None or not loss.victims or place in seen:
                continue
            seen.add(place)
            own = is_cmake(word.path) or loss.culprit is None
            subject = word.text if own else f"The {word.text} from {snapshot.place(word)}"
            message = (
                f"{subject} is lost: {loss.reason}. For {wording.scope(loss.victims)}, "
                f"{wording.cost_of_missing(word.text)}."
            )
            safe = word.text not in DEVICE_DEBUG and not loss.brings_others
            fixes = (Fix(loss.title, tuple(loss.changes), safe),) if loss.changes and _builds(fate, loss) else ()
            span = word if own or loss.culprit is None else loss.culprit.arguments[0].span
            related = (
                (Related(loss.culprit.name_span, "lost here") if own else Related(word, "given here"),)
                if loss.culprit
                else ()
            )
            yield Finding(NAME, Severity.WARNING, span, f"{message} {loss.title}.", fixes, related)


def _builds(fate: Fate, loss: Loss) -> bool:
    """Whether nvcc would accept the flag together with those that come back with it."""
    value = fate.last_store().write.new if fate.stores else ""
    revived = tuple(readable(value).replace(";", " ").split()) if "$<" not in value else ()
    lines = {victim.line.meaning.arguments for victim in loss.victims if victim.device is not Device.ERROR}
    return all(interpret(line + revived).device is not Device.ERROR for line in lines)


def _victims(known: Fates, fate: Fate, write: Write) -> list[Planned]:
    variable = _VARIABLE.fullmatch(write.name)
    compiles = known.lacking(fate, (variable and variable[2]) or remedies.config_guarding(fate.word))
    system = System.FINDCUDA if write.name.startswith("CUDA_NVCC") else System.NATIVE
    compiles = [compile for compile in compiles if compile.system is system]
    if write.place is Place.TARGET:
        return [c for c in compiles if c.target == write.owner and write.name in ("COMPILE_OPTIONS", "COMPILE_FLAGS")]
    if write.place is Place.SOURCE:
        return [c for c in compiles if write.owner in c.sources and write.name in ("COMPILE_OPTIONS", "COMPILE_FLAGS")]
    return compiles if variable or (write.place is Place.DIRECTORY and write.name == "COMPILE_OPTIONS") else []


def _below(victims: list[Planned], write: Write) -> list[Planned]:
    if write.place in (Place.TARGET, Place.SOURCE):
        return victims
    return [victim for victim in victims if victim.site.directory.within(write.site.directory)]


def _loss(snapshot: Snapshot, known: Fates, fate: Fate) -> Loss | None:
    if any(event.evaluation.incomplete for event in (*fate.stores, *fate.drops)):
        return None
    if fate.drops:
        return _overwritten(snapshot, known, fate) if all(remedies.overwrites(e.write) for e in fate.drops) else None
    if not fate.stores:
        return None
    event = fate.last_store()
    write, victims = event.write, _victims(known, fate, event.write)
    if not victims or write.place in (Place.TARGET, Place.SOURCE):
        return None
    if write.place is Place.KEPT_CACHE or write.name.endswith("_INIT"):
        return _shadowed(fate, event, _below(victims, write))
    return _out_of_scope(fate, event, victims) or _too_late(snapshot, fate, event, _below(victims, write))


def _append(fate: Fate, write: Write, like: Command) -> str:
    if _VARIABLE.fullmatch(write.name):
        return edits.append(write.name.removesuffix("_INIT"), fate.word.text, like)
    return edits.call("add_compile_options", _option(fate, write), like)


def _condition(fate: Fate, write: Write) -> str:
    config = remedies.config_named_by(write.name)
    return remedies.in_configs([config]).expression if config else conditions_on(fate.word, write)


def _option(fate: Fate, write: Write) -> str:
    return remedies.under(remedies.all_of(remedies.FOR_CUDA, _condition(fate, write)), fate.word.text)


def _overwritten(snapshot: Snapshot, known: Fates, fate: Fate) -> Loss | None:
    drop, word = fate.drops[0].write, fate.word
    culprit, command = drop.site.command, edits.command_of(word)
    tests = {block for block in culprit.enclosing() if block.name == "if"}
    if command is not None and not tests <= set(command.enclosing()):
        return None  # other settings may keep it
    victims = _below(_victims(known, fate, drop), drop)
    reason = f"{snapshot.place(culprit.span) if command else 'this line'} overwrites {wording.destination(drop)}"
    others = any(span != word and edits.command_of(span) for _, span in marks_of(drop.old))
    restores = culprit.name == "unset" or (
        re.fullmatch(r'\s*\w+\s+"?\$\{\w+\}"?\s*', culprit.inner_text) and command is not None
    )
    if culprit.name == "set" and len(culprit.arguments) > 1 and not (others or restores):
        value, old = culprit.arguments[1], f"${{{drop.name}}}"
        if drop.name.startswith("CUDA_NVCC"):
            change = Edit(Span(value.source, value.start, value.start), old + " ")
        else:
            change = Edit(value.span, f'"{old} {value.text}"' if value.text else f'"{old}"')
        return Loss(reason, victims, f"Append to {drop.name} instead", [change], culprit, brings_others=command is None)
    if command is None or command.block is not culprit.block:
        return Loss(reason, victims, "Append instead", [], culprit)
    store = fate.last_store().write
    meant = [v for v in victims if store.site.step < v.site.step < drop.site.step and restores]
    if drop.place is Place.TARGET:
        lines = [remedies.target_options(drop.owner, word.text, _condition(fate, store), culprit)]
    elif drop.place is Place.SOURCE:
        lines = _append_to_sources(fate, store) if store.site.command is command else []
    elif meant:
        return _per_target(fate, store, reason, meant, culprit)
    else:
        lines = [_append(fate, store, culprit)] * (drop.place is Place.VARIABLE)
    changes = [*edits.remove([word], (), True), edits.insert_after(culprit.span, lines)] if lines else []
    return Loss(reason, victims, f"Move {word.text} below it", changes, culprit)


def _append_to_sources(fate: Fate, write: Write) -> list[str]:
    command = write.site.command
    written = (argument.span.text for argument in command.arguments[command.name == "set_property" :])
    sources = " ".join(takewhile(lambda text: not text.startswith(("PROPERT", "APPEND")), written))
    flag = remedies.under(_condition(fate, write), fate.word.text)
    how = f"APPEND PROPERTY {write.name} {flag}"
    how = f'APPEND_STRING PROPERTY {write.name} " {flag}"' if write.name == "COMPILE_FLAGS" else how
    return [edits.call("set_property", f"SOURCE {sources} {how}", command)]


def _per_target(fate: Fate, write: Write, reason: str, victims: list[Planned], culprit: Command | None = None) -> Loss:
    flags = [(fate.word.text, _condition(fate, write))]
    unguarded = all(victim.site.command.block is write.site.command.block for victim in victims)
    changes = {edit: None for victim in victims for edit in remedies.grant(victim, flags)}
    title = f"Give {fate.word.text} to the target itself"
    return Loss(reason, victims, title, [*edits.remove([fate.word]), *changes] if unguarded else [], culprit)


def _shadowed(fate: Fate, event: Event, victims: list[Planned]) -> Loss | None:
    write, evaluation = event
    loaded = evaluation.findcuda if write.name.startswith("CUDA_NVCC") else evaluation.languages.get("CUDA")
    if loaded is None or loaded.step >= write.site.step or edits.command_of(fate.word) is not write.site.command:
        return None
    command = write.site.command
    if write.place is Place.KEPT_CACHE:
        reason = f"{write.name} is already in the cache here, so set(... CACHE) changes nothing"
        changes = [edits.replace(command.span, [_append(fate, write, command)])]
    else:
        reason = f"{write.name} is read only when CUDA is enabled, which has already happened"
        changes = edits.remove([fate.word], [_append(fate, write, command)], may_drop_assignment=True)
    return Loss(reason, victims, f"Append {fate.word.text} to {write.name.removesuffix('_INIT')}", changes)


def _out_of_scope(fate: Fate, event: Event, victims: list[Planned]) -> Loss | None:
    write = event.write
    site, directory = write.site, write.site.directory
    if write.place not in (Place.VARIABLE, Place.PARENT):
        return None
    scopes = [
        c
        for c in (site.command, *reversed(site.callers))
        if any(b.name in ("function", "block") for b in c.enclosing())
    ]
    scopes = scopes[1:] if write.place is Place.PARENT else scopes
    if scopes:
        kind = next(block.name for block in scopes[0].enclosing() if block.name in ("function", "block"))
        reason, last = f"{write.name} is set inside a {kind}, and the change ends with it", scopes[0]
        victims = _below(victims, write)
        inside = [
            v for v in victims if v.site.local and v.site.callers[:1] == site.callers[:1] and v.site.step > site.step
        ]
        if inside and inside[0].system is System.NATIVE:
            return _per_target(fate, write, reason, inside)
    elif directory.parent and not (directory.targets or directory.children or directory.has_project or site.local):
        reason, last = f"{write.name} is set in a subdirectory, and the change ends with it", site.outermost
        victims = [victim for victim in victims if victim.site.directory.within(directory.parent)]
        if write.place is Place.PARENT or survey.may_make_targets_after(event.evaluation, site):
            return None
    else:
        return None
    line = edits.call("set", f'{write.name} "${{{write.name}}}" PARENT_SCOPE', last)
    others = len(marks_of(write.new)) - len(marks_of(write.old)) > 1
    return Loss(reason, victims, "Hand it to the parent scope", [edits.insert_after(last.span, [line])], None, others)


def _too_late(snapshot: Snapshot, fate: Fate, event: Event, victims: list[Planned]) -> Loss | None:
    write, evaluation = event
    site, word = write.site, fate.word
    earlier = [victim for victim in victims if victim.site.step < site.step]
    if write.name.startswith("CMAKE_CUDA"):
        earlier = [victim for victim in earlier if victim.site.directory is not site.directory]
    if not earlier or survey.may_make_targets_after(evaluation, site):
        return None
    first = min(earlier, key=lambda victim: victim.site.step).site
    while first.directory is not site.directory and first.directory.entered:
        first = first.directory.entered
    anchor, command = first.outermost, site.command
    reason = f"it is set after {anchor.name}() at {snapshot.place(anchor.span)}, which has already taken the flags"
    names = list(dict.fromkeys(victim.target for victim in earlier))
    title, changes = f"Move {word.text} above {anchor.name}()", []
    if edits.command_of(word) is command and not site.callers and anchor.source is command.source:
        if command.block in (None, anchor.block):
            above = edits.top_statement(anchor) if command.block is None else anchor.span
            changes = [edits.insert_before(above, [_append(fate, write, command)]), *edits.remove([word])]
        elif earlier[0].system is System.NATIVE and len(names) <= limits.TARGETS_IN_A_FIX:
            title = f"Give {word.text} to {wording.targets(names)}"
            changes = edits.remove(
                [word], [remedies.target_options(n, word.text, _condition(fate, write), command) for n in names]
            )
        else:
            changes = _move_block(command, edits.top_statement(anchor))
    return Loss(reason, earlier, title, changes, anchor)


def _move_block(command: Command, anchor: Span) -> list[Edit]:
    """Moves an `if` that only adds flags, with the options that it tests."""
    statement, tree = edits.top_statement(command), parse(command.source)
    inside = tree.between(statement.start, statement.end)
    if any(c.name not in ("if", "elseif", "else", "endif", "message") and "_FLAGS" not in c.inner_text for c in inside):
        return []
    names = set(re.findall(r"\w+", statement.text))
    declaring = [
        c
        for c in tree.between(anchor.start, statement.start)
        if c.name in ("option", "set") and c.arguments[0].text in names
    ]
    if any(c.name != "option" or c.block for c in declaring) or statement.start <= anchor.start:
        return []
    return edits.move_above([*(c.span for c in declaring), statement], anchor)
