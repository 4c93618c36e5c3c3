"""A command's arguments: split exactly as CMake does, and compiled into literal pieces and references."""

import re
from typing import NamedTuple

from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.text.traced import carve, join, retrace, split
from culens.toolchain.words import literal

_ELEMENT = r"""[^\s()\#"\\$]++|\$\(\w*\)|\$|\\."""
_TOKEN = lazy(
    rf"""\#\[(=*)\[.*?\]\1\] | \#[^\n]*+
      | (?P<bracket>\[(=*)\[.*?\]\3\]) | (?P<quoted>"(?:[^"\\]++|\\.)*+")
      | (?P<unquoted>[()] | (?:{_ELEMENT})(?:{_ELEMENT}|"(?:{_ELEMENT}|[ \t])*+")*+)""",
    re.S | re.X | re.A,
)
_SPECIAL = lazy(r"\\\r\n|\\.|\r\n|\$(?:ENV|CACHE)?\{|\}|[\U000f0000-\U0010ffff]", re.S)
_SIMPLE_REFERENCE = lazy(r"\$\{([\w./+-]+)\}")
_ESCAPES = {"\\t": "\t", "\\n": "\n", "\\r": "\r", "\\;": "\\;", "\\\n": "", "\\\r\n": "", "\r\n": "\n"}
_LINE_END = lazy(r"\r?\n")
_LIST_SPECIAL = lazy(r"\\;|[\[\];]")

Template = tuple["str | Reference", ...]


class Reference(NamedTuple):
    domain: str
    """'ENV', 'CACHE', or empty for a normal variable."""
    name: str | Template


class Argument:
    __slots__ = ("end", "items", "quoted", "source", "start", "template", "variable")

    def __init__(self, source: Source, start: int, end: int, kind: str | None) -> None:
        self.source = source
        self.start = start
        self.end = end
        self.quoted = kind != "unquoted"
        self.items: list[str] | None = None
        """What it expands to, if it holds no reference."""
        self.variable: str | None = None
        """The name, if it is one plain reference and nothing else."""
        self.template: Template
        if source.text[start:end].isidentifier():  # a keyword or a name, as half of all arguments are
            word = literal(source, start, end)
            self.template, self.items = (word,), [word]
            return
        _, first, last = self.content
        if kind == "bracket":
            if line_end := _LINE_END.match(source.text, first):  # CMake drops one that follows the bracket
                first = line_end.end()
            self.template = (join("\n", split(literal(source, first, last), "\r\n")),)
        else:
            self.template = compile_template(source, first, last)
        part = self.template[0] if self.template else ""
        if len(self.template) > 1:
            return
        if isinstance(part, str):
            self.items = [part] if self.quoted else split_list(part)
        elif not part.domain and isinstance(part.name, str):
            self.variable = part.name

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    @property
    def content(self) -> Span:
        """Without its quotes or brackets."""
        text = self.source.text
        if not self.quoted:
            margin = 0
        elif text[self.start] == '"':
            margin = 1
        else:
            margin = text.index("[", self.start + 1) + 1 - self.start
        return Span(self.source, self.start + margin, self.end - margin)

    @property
    def text(self) -> str:
        return self.content.text


def split_arguments(source: Source, start: int, end: int) -> list[Argument]:
    tokens = _TOKEN.finditer(source.text, start, end)
    return [Argument(source, token.start(), token.end(), token.lastgroup) for token in tokens if token.lastgroup]


def compile_template(source: Source, start: int, end: int) -> Template:
    text = source.text
    if _SPECIAL.search(text, start, end) is None:
        return (literal(source, start, end),)
    if simple := _SIMPLE_REFERENCE.fullmatch(text, start, end):
        return (Reference("", simple[1]),)
    parts: list[str | Reference] = []
    outer: list[tuple[str, list[str | Reference]]] = []
    for match in _SPECIAL.finditer(text, start, end):
        token = match[0]
        if token == "}" and not outer:
            continue
        _append(parts, text[start : match.start()] if outer else literal(source, start, match.start()))
        start = match.end()
        if token == "}":
            name = parts[0] if len(parts) == 1 and isinstance(parts[0], str) else tuple(parts)
            domain, parts = outer.pop()
            parts.append(Reference(domain, name))
        elif token[0] == "$":
            outer.append((token[1:-1], parts))
            parts = []
        else:  # the private planes are reserved for `uncertain`
            _append(parts, _ESCAPES.get(token, token[1:] if token[-1] < "\U000f0000" else "\ufffd"))
    if outer:
        return tuple(outer[0][1])
    _append(parts, literal(source, start, end))
    return tuple(parts)


def _append(parts: list[str | Reference], text: str) -> None:
    if parts and isinstance(last := parts[-1], str):
        parts[-1] = join("", (last, text))
    elif text:
        parts.append(text)


def split_list(value: str, keep_empty: bool = False) -> list[str]:
    """A CMake list's items. Square brackets protect a semicolon, and so does a backslash."""
    if ";" not in value:
        return [value] if value else []
    if "[" not in value and "]" not in value and "\\;" not in value:
        items = split(value, ";")
    else:
        ranges, start, depth = [], 0, 0
        for match in _LIST_SPECIAL.finditer(value):
            depth += (match[0] == "[") - (match[0] == "]")
            if match[0] == ";" and depth == 0:
                ranges.append((start, match.start()))
                start = match.end()
        pieces = carve(value, [*ranges, (start, len(value))])
        items = [retrace(piece.replace("\\;", ";"), piece) if "\\;" in piece else piece for piece in pieces]
    return items if keep_empty else [item for item in items if item]
