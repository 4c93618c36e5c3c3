"""The classes of a source, and the names that declarations outside functions introduce."""

import re
from typing import NamedTuple

from culens import limits
from culens.cuda.lexical import code_of
from culens.text.pattern import lazy
from culens.text.source import Source, Span

_HEAD_OR_BRACE = lazy(
    r"\b(?:struct|class|union)\b\s*+(?:\w+\([^()]*\)\s*+|[A-Z_]+\s+(?=\w))*+(?P<name>\w*+)"
    r"\s*+(?:<[^;{}]{0,300}?>\s*+)?(?:final\s*+)?(?::[^;{}]{0,500}+)?\{|[{}]"
)
_TYPEDEF_NAME = lazy(r"\s*(\w+)")
_DECLARED = lazy(r"\busing\s+(\w+)\s*=|(\w+)\s*(?:\[[^\]]*\]\s*)*(?:[=(]|$)")


class Class(NamedTuple):
    name: str
    """For one without a name, that of its typedef or its variable."""
    extent: Span
    """With its head."""
    opening: int


def classes(source: Source) -> tuple[Class, ...]:
    """The inner ones come first."""
    code, found = code_of(source), []
    opened: list[re.Match[str]] = []
    for match in _HEAD_OR_BRACE.finditer(code):
        if match[0] != "}":
            opened.append(match)
        elif opened and (head := opened.pop())[0] != "{":
            after = _TYPEDEF_NAME.match(code, match.end())
            name = head["name"] or (after[1] if after else "")
            found.append(Class(name, Span(source, head.start(), match.end()), head.end() - 1))
    return tuple(found)


def class_around(place: Span) -> str:
    return next((each.name for each in place.source.derived(classes) if each.extent.holds(place.start)), "")


def statement_around(place: Span) -> Span:
    """From one brace or semicolon to the next."""
    code, first = code_of(place.source), max(place.start - limits.DECLARATION_BYTES, 0)
    start = max(first - 1, *(code.rfind(mark, first, place.start) for mark in ";{}")) + 1
    end = re.compile(r"[;{]").search(code, place.end)
    return Span(place.source, start, end.start() if end else len(code))


def declared_after(place: Span) -> str:
    """The alias, variable or function whose declaration a type stands in."""
    statement, code = statement_around(place), code_of(place.source)
    alias = _DECLARED.search(code, statement.start, place.start)
    if alias and alias[1]:
        return alias[1]
    declared = _DECLARED.search(code[place.end : statement.end])
    return (declared[2] or "") if declared else ""
