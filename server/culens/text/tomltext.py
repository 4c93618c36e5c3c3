"""TOML in which a syntax error costs only its own statement."""

import re
import tomllib
from bisect import bisect_left
from typing import Any, NamedTuple

from culens import limits
from culens.text.source import Source, Span
from culens.text.spelling import uncapitalised

_HEADER = r"[ \t]*\["
_STATEMENT = re.compile(rf"""^(?:{_HEADER}|[ \t]*[\w-]|[ \t]*["'][^=\n]*=)""", re.M)


class Document(NamedTuple):
    table: dict[str, Any]
    readable: Source
    """The text with its broken statements blanked out."""
    error: tuple[Span, str] | None
    """The first one."""


def load(source: Source) -> Document:
    text, first_error = source.text, None
    for _ in range(limits.SYNTAX_ERRORS):
        parsed = _parse(text)
        if isinstance(parsed, dict):
            return Document(parsed, Source(source.path, text) if first_error else source, first_error)
        start, end = _broken_statement(text)
        first_error = first_error or _located(Span(source, start, end), parsed)
        text = text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:]
    return Document({}, source, first_error)


def _parse(text: str) -> dict[str, Any] | str:
    """The table, or what is wrong."""
    try:
        return tomllib.loads(text)
    except ValueError as error:
        return str(error)
    except RecursionError:
        return "nested too deeply"


def _broken_statement(text: str) -> tuple[int, int]:
    """An unclosed bracket is noticed only later, so this is the statement up to which the text can still be read."""
    starts = sorted({0, *(match.start() for match in _STATEMENT.finditer(text))})
    number = bisect_left(starts, True, key=lambda start: isinstance(_parse(text[:start]), str)) - 1
    start, later = starts[number], starts[number + 1 :]
    header = re.compile(_HEADER)
    if header.match(text, start):  # or its keys would fall to the table before it
        later = [other for other in later if header.match(text, other)]
    return start, later[0] if later else len(text)


def _located(statement: Span, error: str) -> tuple[Span, str]:
    cause, _, place = error.partition(" (at ")
    number = re.match(r"line (\d+)", place)
    line = int(number[1]) if number else statement.line
    return statement.source.line_span(line - 1), uncapitalised(cause)
