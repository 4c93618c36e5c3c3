"""Moves a flag from where nvcc does not look to where it does."""

from __future__ import annotations

from collections.abc import Sequence

from culens.cmake import genex
from culens.cmake.generate import Planned
from culens.cmake.model import Place, Write
from culens.cmake.syntax import Command
from culens.rules.finding import Fix
from culens.rules.support import edits, remedies
from culens.text.source import Edit, Span
from culens.text.traced import marks_of, offset_of
from culens.toolchain.compile import System
from culens.toolchain.options import DEVICE_DEBUG
from culens.toolchain.words import watched_in


def conditions_on(word: Span, write: Write) -> str:
    """The generator conditions around a flag, other than those about languages and links."""
    command = edits.command_of(word)
    text, at = (
        (command.span.text, word.start - command.start)
        if command is write.site.command and command
        else (write.new, offset_of(write.new, word))
    )
    heads = [
        e.head[0] for e in genex.expressions_around(text, at) if e.head and isinstance(e.head[0], genex.Expression)
    ]
    written = [text[head.start : head.end] for head in heads]
    return remedies.all_of(*[head for head in written if "CONFIG" in head or "BOOL" in head])


def _with_host_debug(words: Sequence[Span], write: Write) -> list[Span]:
    """A `-g` that was written with them goes along, if that leaves nothing behind."""
    own = [span for _, span in marks_of(write.new) if edits.command_of(span) is edits.command_of(words[0])]
    return own if all(span.text == "-g" or span in words for span in own) else list(words)


def _belongs_in_debug(word: Span, command: Command) -> bool:
    """A -G under an `if` has a condition of its own already."""
    return word.text in DEVICE_DEBUG and not any(block.name == "if" for block in command.enclosing())


def relocate(words: Sequence[Span], write: Write, victims: Sequence[Planned]) -> list[Fix]:
    """`write` is what put the flags in the wrong place; `victims` are the compiles that they were meant for."""
    command, system = write.site.command, victims[0].system
    if any(edits.command_of(word) is not command for word in words):
        removal, words = None, [word for word in words if word in watched_in(write.new)]
    else:
        removal = _with_host_debug(words, write)
    if write.place in (Place.TARGET, Place.SOURCE):
        changes, where = _to_target(words, removal, write, victims[0]), f"the options of target {victims[0].target}"
    else:
        conditions = conditions_on(words[0], write)
        config = remedies.config_named_by(write.name + conditions * ("NOT" not in conditions))
        lines, where = [], ""
        for word in words:
            where = remedies.flags_variable(system, config or "Debug" * _belongs_in_debug(word, command))
            early = system is System.NATIVE and not write.site.cuda_enabled
            lines.append(edits.append(where + "_INIT" * early, word.text, command))
        unclear = (conditions and not config) or write.place is Place.PARENT
        changes = [] if unclear else _swap(removal, command, lines)
    safe = not any(word.text in DEVICE_DEBUG for word in words)
    return (
        [Fix(f"Move {' '.join(word.text for word in words)} to {where}", tuple(changes), safe)]
        if changes and words
        else []
    )


def _swap(removal: list[Span] | None, command: Command, lines: list[str]) -> list[Edit]:
    return (
        edits.remove(removal, lines, may_drop_assignment=True) if removal else [edits.insert_after(command.span, lines)]
    )


def _to_target(words: Sequence[Span], removal: list[Span] | None, write: Write, victim: Planned) -> list[Edit]:
    command = write.site.command
    flags = [
        (
            word.text,
            conditions_on(word, write) or remedies.IN_DEBUG.expression * _belongs_in_debug(word, command),
        )
        for word in words
    ]
    if write.name.startswith("INTERFACE_COMPILE"):
        removal = None  # it was meant for consumers too
    if victim.system is System.FINDCUDA:
        same_place = command.block is victim.site.command.block and command.source is victim.site.command.source
        return (
            [*remedies.grant(victim, flags), *(edits.remove(removal, (), True) if removal else ())]
            if same_place
            else []
        )
    if write.place is Place.SOURCE:
        keyword = next(
            (a for a in command.arguments if a.text in ("PROPERTIES", "APPEND", "APPEND_STRING", "PROPERTY")), None
        )
        possible = victim.site.step < write.site.step and victim.build.evaluation.minimum >= (3, 18)
        at = Span(command.source, keyword.start, keyword.start) if keyword and possible else None
        return [Edit(at, f"TARGET_DIRECTORY {victim.target} ")] if at else []
    by_name = command.arguments[1 if command.name == "set_property" else 0].span.text
    several = (
        command.name.startswith("set_")
        and not command.arguments[2 if command.name == "set_property" else 1].text.isupper()
    )
    return _swap(
        removal,
        command,
        [remedies.target_options(write.owner if several else by_name, *pair, command) for pair in flags],
    )
