"""Runs a test on command lines, so that one written word gives one result."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from culens.model.compile import Compile
from culens.model.variant import Origin
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine

T = TypeVar("T")

Test = Callable[[CommandLine], Iterable[tuple[Span | None, T]]]
"""Gives the faulty words of a command line, each with any detail. A flag that nobody wrote has no word."""


def by_command_line(compiles: Iterable[Compile]) -> Mapping[CommandLine, Sequence[Compile]]:
    found: dict[CommandLine, list[Compile]] = {}
    for compile in compiles:
        found.setdefault(compile.line, []).append(compile)
    return found


def search(
    lines: Iterable[tuple[CommandLine, Sequence[Compile]]], test: Test[T]
) -> Iterator[tuple[Span, T, list[Compile]]]:
    """Each word, with all the compiles that it concerns: the default variant's first. The detail is the first one's."""
    found: dict[Span, list[tuple[T, Compile]]] = {}
    for line, compiles in lines:
        details: dict[Span, T] = {}
        for word, detail in test(line):
            if word is not None:
                details.setdefault(word, detail)
        for word, detail in details.items():
            found.setdefault(word, []).extend((detail, compile) for compile in compiles)
    others = (Origin.PRESET, Origin.BUILD_TREE, Origin.SWITCH)
    for word, pairs in found.items():
        pairs.sort(key=lambda pair: pair[1].variant.origin in others)
        yield word, pairs[0][0], [compile for _, compile in pairs]
