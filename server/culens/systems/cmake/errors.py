"""The two ways in which a command may fail. Anything else that it raises is a bug in culens."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Exhausted(Exception):
    """A limit was reached. Evaluation resumes after the top-level statement, unless the limit is `final`."""

    def __init__(self, reason: str, final: bool = False) -> None:
        super().__init__(reason)
        self.final = final


class BadArguments(Exception):
    """CMake would stop with an error here, or an unknown value stands for several arguments."""


def at_least(count: int, arguments: Sequence[str]) -> None:
    if len(arguments) < count:
        raise BadArguments


def exactly(count: int, arguments: Sequence[str]) -> None:
    if len(arguments) != count:
        raise BadArguments


def integer(text: str, base: int = 10) -> int:
    try:
        return int(text, base)
    except ValueError:
        raise BadArguments from None


def item_at(items: Sequence[T], index: str) -> T:
    """By an index that the project gives, which may count from the end."""
    at = integer(index)
    if not -len(items) <= at < len(items):
        raise BadArguments
    return items[at]


def position_of(keyword: str, arguments: Sequence[str]) -> int:
    if keyword not in arguments:
        raise BadArguments
    return arguments.index(keyword)


def value_after(keyword: str, arguments: Sequence[str]) -> str:
    at = position_of(keyword, arguments) + 1
    at_least(at + 1, arguments)
    return arguments[at]


def in_pairs(arguments: Sequence[str]) -> list[tuple[str, str]]:
    if len(arguments) % 2:
        raise BadArguments
    return list(zip(arguments[::2], arguments[1::2], strict=True))
