"""A file's text, and places in it."""

from bisect import bisect_right
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from culens.text.pattern import lazy

T = TypeVar("T")

_LINE_BREAK = lazy(r"\r\n?|\n")


class Source:
    """One version of a file, compared by identity. Offsets count code points; lines and columns count from 0."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._derived: dict[object, Any] = {}

    def __repr__(self) -> str:
        return f"Source({self.path!r})"

    def derived(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, worked out once for this version of the text. It must read nothing else."""
        key = (compute, arguments) if arguments else compute
        if key not in self._derived:
            self._derived.setdefault(key, compute(self, *arguments))  # of two threads, the first one's object counts
        result: T = self._derived[key]
        return result

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in _LINE_BREAK.finditer(self.text))]

    @cached_property
    def newline(self) -> str:
        match = _LINE_BREAK.search(self.text)
        return match[0] if match else "\n"

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.line_starts, offset) - 1
        return line, offset - self.line_starts[line]

    def line_span(self, line: int) -> "Span":
        """A line without its line end. Past the last line, the empty span at the end of the text."""
        if line >= len(self.line_starts):
            return Span(self, len(self.text), len(self.text))
        start = self.line_starts[line]
        match = _LINE_BREAK.search(self.text, start)
        return Span(self, start, match.start() if match else len(self.text))


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @classmethod
    def of_file(cls, path: str) -> "Span":
        """Stands for a file that has no text to point into, such as a binary."""
        return cls(Source(path, ""), 0, 0)

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        """The first line, counted from 1 as people do."""
        return self.source.position(self.start)[0] + 1

    @property
    def last_line(self) -> int:
        return self.source.position(self.end)[0] + 1

    @property
    def column(self) -> int:
        """Counted from 1."""
        return self.source.position(self.start)[1] + 1

    @property
    def just_before(self) -> "Span":
        """The empty span at its start, where an edit inserts."""
        return Span(self.source, self.start, self.start)

    @property
    def just_after(self) -> "Span":
        return Span(self.source, self.end, self.end)

    @property
    def indentation(self) -> str:
        """That of its first line, up to its start."""
        before = self.source.text[self.source.line_span(self.line - 1).start : self.start]
        return before[: len(before) - len(before.lstrip())]

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end

    def part(self, start: int, end: int) -> "Span":
        """A range of its text."""
        return Span(self.source, self.start + start, self.start + end)

    def overlaps(self, other: "Span") -> bool:
        return self.source is other.source and self.start < other.end and other.start < self.end


class Edit(NamedTuple):
    span: Span
    text: str
