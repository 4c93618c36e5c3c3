"""Takes flags out of CMake commands, and leaves nothing empty behind."""

import re
from collections.abc import Iterator, Sequence

from culens.systems.cmake import genex
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.conditions import sole_value_of
from culens.systems.cmake.fixes.placing import Placement
from culens.systems.cmake.syntax import Command, command_of, parse
from culens.systems.editing.words import cut_out, remove_from_lines, smallest_edit
from culens.text.pattern import lazy
from culens.text.source import Edit, Source, Span

_KEYWORDS = frozenset({"PRIVATE", "PUBLIC", "INTERFACE", "BEFORE"})
_TAKES_A_LIST = lazy(r"set|list|string|foreach|set_property|add_\w+|target_\w+|cuda_\w+|link_libraries")
_TAKES_PAIRS = lazy(r"set_\w+_properties")


def remove(words: Sequence[Span], instead: Sequence[str] = (), may_drop_assignment: bool = False) -> list[Edit]:
    """Removes words of one command, and puts lines after it, or in its place if it is left empty."""
    command = command_of(words[0])
    if command is None:  # a preset
        return [remove_from_lines(words, _cut_out)]
    text = without(command, words)
    if does_nothing(text, may_drop_assignment):
        return [edits.replace(command.span if instead else _with_what_only_holds(command), instead)]
    if may_drop_assignment and _TAKES_PAIRS.fullmatch(command.name):
        text = _without_emptied_pair(command, words[0], text)
    if instead:
        return [smallest_edit(command.span, text), edits.insert_after(command.span, instead)]
    return [smallest_edit(command.span, text)]


def removals(words: Sequence[Span], instead: Sequence[str] = ()) -> Iterator[list[Edit]]:
    """An assignment that is left empty goes; or else it stays, since it also discards what was there."""
    for may_drop_assignment in (True, False):
        yield remove(words, instead, may_drop_assignment)


def moves(words: Sequence[Span], placement: Placement) -> Iterator[list[Edit]]:
    """Takes words out, if there are any, and puts their flags where the placement says."""
    if not words:
        yield placement.edits()
    elif placement.after and placement.after is command_of(words[0]):
        yield from ([*removal, *placement.others] for removal in removals(words, placement.lines))
    else:
        yield from ([*placement.edits(), *removal] for removal in removals(words))


def without(command: Command, words: Sequence[Span]) -> str:
    """A command's text less some words."""
    text, keep_empty = command.span.text, _counts_its_arguments(command, len(words))
    for word in sorted(words, key=lambda word: -word.start):
        argument = command.argument_at(word.start)
        in_quotes = argument is not None and argument.quoted and argument.text != word.text
        text = _cut_out(text, word.start - command.start, word.end - command.start, keep_empty, in_quotes)
    return text


def _counts_its_arguments(command: Command, removed: int) -> bool:
    """Whether an argument that becomes empty must stay, as `""`."""
    if _TAKES_PAIRS.fullmatch(command.name):
        return True
    if command.name == "set" and len(command.arguments) == 2:  # or it would unset
        return True
    other_flags_stay = sum(argument.text.startswith("-") for argument in command.arguments) > removed
    return not (_TAKES_A_LIST.fullmatch(command.name) or other_flags_stay)


def _cut_out(text: str, start: int, end: int, keep_empty: bool, in_quotes: bool = False) -> str:
    """Also removes the `SHELL:` and the generator expressions that held nothing else."""
    if text[:start].endswith("SHELL:") and text[end] in '">':
        start -= len("SHELL:")
    while expression := sole_value_of(text, start, end):
        start, end = expression.start, expression.end
    around = genex.expressions_around(text, start)
    commas_are_syntax = around and text.startswith("$<IF:", around[-1].start)
    return cut_out(text, start, end, keep_empty, in_quotes, ";" if commas_are_syntax else ";,")


def _without_emptied_pair(command: Command, word: Span, text: str) -> str:
    value = command.argument_at(word.start)
    name = command.arguments[command.arguments.index(value) - 1].text if value else ""
    return re.sub(rf'\s+{re.escape(name)}\s+""', "", text, count=1)


def _with_what_only_holds(command: Command) -> Span:
    """A command, or the `if` around it that holds nothing else."""
    span, block = command.span, command.block
    while block and block.name == "if" and len(block.branches) == 1:
        start, end = block.extent(0)
        rest = command.source.text[start : span.start] + command.source.text[span.end : end]
        if not re.fullmatch(r"(?i)\s*endif\s*\([^#]*\)", rest):
            break
        span, block = block.span, block.head.block
    return span


def does_nothing(text: str, may_drop_assignment: bool = False) -> bool:
    """Whether a command that has lost some words has nothing left to do."""
    command = parse(Source("", text)).commands[0]
    values = [argument.text.strip(" \t;") for argument in command.arguments]
    if not values:
        return True
    if command.name == "set":
        own = f"${values[0]}" if values[0].startswith("ENV{") else f"${{{values[0]}}}"
        given = values[1 : values.index("CACHE") if "CACHE" in values else None]
        left = set(given) - {""}
        return (left == {own} and "CACHE" not in values) or (may_drop_assignment and left <= {own})
    if command.name in ("list", "string"):
        return values[0] in ("APPEND", "PREPEND") and not any(values[2:])
    if command.name.startswith("target_"):
        return _KEYWORDS.issuperset(filter(None, values[1:]))
    if command.name == "set_property" or _TAKES_PAIRS.fullmatch(command.name):
        at = next((at for at, value in enumerate(values) if value.startswith("PROPERT")), len(values))
        appends = any(value.startswith("APPEND") for value in values[:at])
        return not any(values[at + 2 :]) and (may_drop_assignment or appends)
    return not any(values)
