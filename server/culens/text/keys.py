"""Where the keys and list items of a TOML or JSON file are written. The parsers of both tell no positions."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from culens.text.pattern import lazy
from culens.text.source import Source, Span

KeyPath = tuple[str | int, ...]
"""The keys, and the numbers of list items, that lead to a value."""

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_LONG_STRING = r'"""(?:[^\\]|\\[\s\S])*?"{3,5}' + r"|'''[\s\S]*?'{3,5}"
_TOML_TOKEN = lazy(rf"#.*|({_LONG_STRING}|{_STRING}|'[^'\n]*'|[\w-]+|\n|\S)")
_JSON_TOKEN = lazy(rf"//.*|/\*[\s\S]*?(?:\*/|\Z)|({_STRING}|[\w-]+|\S)")


class Place(NamedTuple):
    key: Span
    """For a list item, the same as its value."""
    value: Span
    """Its first token, which is all of a string."""


def toml_places(source: Source) -> Mapping[KeyPath, Place]:
    """For a text with a syntax error, those that can be made out."""
    scanner = _Scanner(source, is_json=False)
    table: KeyPath = ()
    with suppress(IndexError, RecursionError):
        while True:
            if scanner.next == "[":
                scanner.skip("[")
                table = scanner.key(())
            elif scanner.next != "\n":
                scanner.member(table)
            scanner.skip_to("\n")
            scanner.skip("\n")
    return scanner.places


def json_places(source: Source) -> Mapping[KeyPath, Place]:
    """For JSON as VS Code's settings have it: with comments, and with `"a.b"` at the top for `"a": {"b": ...}`."""
    scanner = _Scanner(source, is_json=True)
    with suppress(IndexError, RecursionError):
        scanner.value(())
    return scanner.places


class _Scanner:
    """It raises IndexError at the end of the text."""

    def __init__(self, source: Source, is_json: bool) -> None:
        matches = (_JSON_TOKEN if is_json else _TOML_TOKEN).finditer(source.text)
        self.tokens = [Span(source, *match.span()) for match in matches if match[1]]
        self.is_json = is_json
        self.at = 0
        self.places: dict[KeyPath, Place] = {}

    @property
    def next(self) -> str:
        return self.tokens[self.at].text

    def skip(self, *texts: str) -> None:
        while self.next in texts:
            self.at += 1

    def skip_to(self, *texts: str) -> None:
        while self.next not in texts:
            self.at += 1

    def key(self, path: KeyPath) -> KeyPath:
        """Reads a key, which may have several parts, and the sign after it."""
        while True:
            word, sign, value = (self.tokens[min(self.at + ahead, len(self.tokens) - 1)] for ahead in range(3))
            name = self.next.strip("\"'")
            path = tuple(name.split(".")) if self.is_json and not path else (*path, name)
            self.places.setdefault(path, Place(word, value))
            self.at += 1 if sign.text == "\n" else 2
            if sign.text != ".":
                return path

    def member(self, path: KeyPath) -> None:
        self.value(self.key(path))

    def value(self, path: KeyPath) -> None:
        opening = self.next
        if opening not in ("[", "{"):
            self.skip_to(",", "]", "}", "\n")
            return
        self.at += 1
        number = 0
        self.skip("\n")
        while self.next not in ("]", "}"):
            if opening == "{":
                self.member(path)
            else:
                self.places[*path, number] = Place(self.tokens[self.at], self.tokens[self.at])
                self.value((*path, number))
                number += 1
            self.skip(",", "\n")
        self.at += 1
