"""Strings that remember where their words were written.

Only words worth pointing at carry a mark. Everything else stays a plain `str`, which keeps evaluation fast.
"""

from collections.abc import Sequence

from culens.text.source import Span

Marks = tuple[tuple[int, Span], ...]
"""Offsets in a string, ascending, each with the literal word that starts there."""


class Traced(str):
    __slots__ = ("marks",)
    marks: Marks


def traced(text: str, marks: Marks) -> str:
    if not marks:
        return text
    result = Traced(text)
    result.marks = marks
    return result


def marks_of(value: str) -> Marks:
    return value.marks if type(value) is Traced else ()


def holds_word(value: str, word: Span) -> bool:
    return any(span == word for _, span in marks_of(value))


def offset_of(value: str, word: Span) -> int:
    """Where a written word stands in a value; 0 if it does not."""
    return next((at for at, span in marks_of(value) if span == word), 0)


def join(separator: str, items: Sequence[str]) -> str:
    if len(items) == 1:
        return items[0]
    if type(separator) is Traced and items:
        items, separator = [piece for item in items for piece in (separator, item)][1:], ""
    text = separator.join(items)
    if Traced not in map(type, items):
        return text
    marks: Marks = ()
    shifted: list[tuple[int, Span]] = []
    offset, step = 0, len(separator)
    for item in items:
        if type(item) is Traced:
            if offset:
                shifted += [(offset + at, span) for at, span in item.marks]
            else:
                marks = item.marks
        offset += len(item) + step
    return traced(text, marks + tuple(shifted))


def concat(*items: str) -> str:
    return join("", items)


def cut(value: str, start: int, end: int) -> str:
    if type(value) is not Traced:
        return value[start:end]
    return traced(value[start:end], tuple([(at - start, span) for at, span in value.marks if start <= at < end]))


def carve(value: str, ranges: Sequence[tuple[int, int]]) -> list[str]:
    """`cut` for many ascending ranges, in one pass over the marks."""
    if type(value) is not Traced:
        return [value[start:end] for start, end in ranges]
    marks, index, count, pieces = value.marks, 0, len(value.marks), []
    for start, end in ranges:
        own = []
        while index < count and marks[index][0] < end:
            at, span = marks[index]
            if at >= start:
                own.append((at - start, span))
            index += 1
        pieces.append(traced(value[start:end], tuple(own)))
    return pieces


def split(value: str, separator: str) -> list[str]:
    if type(value) is not Traced:
        return value.split(separator)
    ranges, start = [], 0
    for piece in value.split(separator):
        ranges.append((start, start + len(piece)))
        start += len(piece) + len(separator)
    return carve(value, ranges)


def retrace(text: str, *originals: str) -> str:
    """`text`, rewritten from `originals` in some way, with the marks of the words that survived."""
    found: dict[int, Span] = {}
    for original in originals:
        position = 0
        for _, span in marks_of(original):
            word = span.text
            at = text.find(word, position)
            while at >= 0 and (at in found or text[at + len(word) : at + len(word) + 1].isalnum()):
                at = text.find(word, at + 1)
            if at >= 0:
                found[at] = span
                position = at + len(word)
    return traced(text, tuple(sorted(found.items(), key=lambda mark: mark[0])))
