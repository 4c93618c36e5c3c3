"""The values that a `foreach` runs through."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.state import State
from culens.systems.cmake.uncertain import is_certain, is_guarded
from culens.toolchain.command_line import ALWAYS, Guard

Turn = tuple[Guard, tuple[str | None, ...]]


def foreach_turns(state: State, arguments: list[str]) -> tuple[list[str], Iterable[Turn]]:
    """The loop's variables, and their values in each turn."""
    if not arguments:
        return [], ()
    names, rest = arguments[:1], arguments[1:]
    if rest[:1] == ["RANGE"]:
        return names, _range(state, rest[1:])
    if "IN" in arguments and arguments[arguments.index("IN") + 1 :][:1] == ["ZIP_LISTS"]:
        at = arguments.index("IN")
        lists = [split_list(state.value(name), keep_empty=True) for name in arguments[at + 2 :]]
        names = arguments[:at] if at > 1 else [f"{names[0]}_{index}" for index in range(len(lists))]
        return names, [(ALWAYS, row) for row in zip_longest(*lists) if len(row) == len(names)]
    return names, _each(state, _listed(state, rest[1:]) if rest[:1] == ["IN"] else rest)


def _listed(state: State, arguments: list[str]) -> list[str]:
    items, mode = [], "ITEMS"
    for argument in arguments:
        if argument in ("LISTS", "ITEMS"):
            mode = argument
        else:
            items += split_list(state.value(argument), keep_empty=True) if mode == "LISTS" else [argument]
    return items


def _each(state: State, items: list[str]) -> Iterator[Turn]:
    for item in items:
        forms = state.uncertainty.alternatives(item) if is_guarded(item) else None
        for guard, form in forms or [(ALWAYS, item)]:
            yield guard, (form,)


def _range(state: State, bounds: list[str]) -> Iterable[Turn]:
    if not all(map(is_certain, bounds)):
        return [(frozenset((state.uncertainty.condition(tuple(bounds)),)), (state.derived(*bounds),))]
    if not 0 < len(bounds) <= 3 or not all(re.fullmatch(r"[+-]?[0-9]{1,18}", bound) for bound in bounds):
        return ()
    numbers = [int(bound) for bound in bounds]
    start, stop = numbers[:2] if len(numbers) > 1 else (0, numbers[0])
    step = (numbers[2] if len(numbers) == 3 else 0) or (1 if start <= stop else -1)
    return ((ALWAYS, (str(number),)) for number in range(start, stop + (1 if step > 0 else -1), step))
