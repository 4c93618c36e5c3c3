"""A few lines of text that read well both plain and as Markdown."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from culens.queries.snapshot import Snapshot
from culens.report.terminal import printable
from culens.text.source import Span


class Literal(NamedTuple):
    text: str


class Strong(NamedTuple):
    text: str


class Link(NamedTuple):
    text: str
    to: Span


Piece = str | Literal | Strong | Link
Line = list[Piece]


class Hover(NamedTuple):
    span: Span | None
    lines: Sequence[Line]


def link(snapshot: Snapshot, span: Span) -> Piece:
    return Link(snapshot.place(span), span) if os.path.isabs(span.path) else "the " + snapshot.place(span)


def as_plain(lines: Sequence[Line]) -> str:
    return "\n".join(printable("".join(p if isinstance(p, str) else p.text for p in line)) for line in lines)


def as_markdown(lines: Sequence[Line]) -> str:
    return "  \n".join("".join(map(_markdown, line)) for line in lines)


def _escaped(text: str) -> str:
    """Also defuses what would become a link by itself, and VS Code's `$(icon)`."""
    return re.sub(
        r"[\\`*\[\]<>&|~$#!@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=//)|(?<=www)\.|^[-+=]", r"\\\g<0>", printable(text)
    )


def _markdown(piece: Piece) -> str:
    if isinstance(piece, str):
        return re.sub(r"^  ", "&nbsp;&nbsp;", _escaped(piece))
    if isinstance(piece, Literal):
        return "`" + printable(piece.text).replace("`", "'") + "`"
    if isinstance(piece, Strong):
        return f"**{_escaped(piece.text)}**"
    return f"[{_escaped(piece.text)}]({Path(piece.to.path).as_uri()}#L{piece.to.line})"
