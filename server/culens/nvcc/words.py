"""Which words of a text are flags, and which of those are about debugging and profiling."""

from __future__ import annotations

import re
from functools import lru_cache

from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.text.spelling import one_slip_apart, squashed
from culens.text.traced import Traced, traced

DEVICE_DEBUG = frozenset({"-G", "--device-debug"})
LINE_INFO = frozenset({"-lineinfo", "--generate-line-info"})
SOURCE_IN_PTX = frozenset({"-src-in-ptx", "--source-in-ptx"})
DEBUG_OR_LINES = DEVICE_DEBUG | LINE_INFO
DEVICE_FLAGS = DEBUG_OR_LINES | SOURCE_IN_PTX
CLANG_LINE_INFO = frozenset({"-gline-tables-only", "-gline-directives-only"})
CLANG_DEVICE_DEBUG = "--cuda-noopt-device-debug"
REMOVED = {"-G0": "-G", "-G1": "-G", "-G2": "-G", "-G3": "-G", "-deviceemu": "", "--device-emulation": ""}

_DASHES = "-\u2010-\u2015\u2212"  # web pages turn a hyphen into any of these
_WORD = lazy(
    rf"""(?<![^\s;:,="'>\[])(?:[{_DASHES}]+[A-Za-z][^\s;,>"'$=\\\]]*"""
    r"""|(?:(?:sm|compute|lto)_?\d[\w.]*|(?:\d{2,3}|\d{1,2}\.\d)[af]?(?:-real|-virtual|\+PTX)?)(?![^\s;,>"'\]]))"""
)
_FOR_THE_LINKER = lazy(r"""(?:(?:-W[al],|LINKER:)[^\s;"]*|-Xlinker[\s;="]+)$""")
_SPELLINGS = {
    "lineinfo": "-lineinfo",
    "generatelineinfo": "--generate-line-info",
    "genlineinfo": "--generate-line-info",
    "devicedebug": "--device-debug",
    "srcinptx": "-src-in-ptx",
    "sourceinptx": "--source-in-ptx",
}


@lru_cache(maxsize=4096)
def intended_spelling(word: str) -> str | None:
    """The debug or profiling flag that `word` misspells."""
    if (
        word in DEVICE_FLAGS
        or word == "-llineinfo"
        or not re.fullmatch(rf"(?!-[DIUW])[{_DASHES}][{_DASHES}\w=]*", word)
    ):
        return None
    name = word.partition("=")[0]
    if re.fullmatch(f"[{_DASHES}]+G", name):
        return "-G"
    plain = squashed(name)
    return next((flag for key, flag in _SPELLINGS.items() if one_slip_apart(plain, key)), None)


@lru_cache(maxsize=4096)
def is_watched(word: str) -> bool:
    """Whether the fate of this word is followed through the evaluation."""
    known = word in DEVICE_FLAGS or word in REMOVED or word in CLANG_LINE_INFO or word == CLANG_DEVICE_DEBUG
    return known or intended_spelling(word) is not None


class _Watched(Span):
    """Tells such a word at a glance: every assignment asks."""

    __slots__ = ()


def _kind(text: str, word: str, at: int) -> type[Span]:
    """Linkers and assemblers have a -G of their own."""
    foreign = word.startswith("-G") and _FOR_THE_LINKER.search(text, max(at - 80, 0), at)
    return _Watched if is_watched(word) and not foreign else Span


def literal(source: Source, start: int, end: int) -> str:
    """A piece of a file as a value, with a mark on each flag and architecture in it."""
    text = source.text[start:end]
    if _WORD.search(text) is None:
        return text
    marks = [
        (m.start(), _kind(source.text, m[0], start + m.start())(source, start + m.start(), start + m.end()))
        for m in _WORD.finditer(text)
    ]
    return traced(text, tuple(marks))


def watched_in(value: str) -> list[Span]:
    return [span for _, span in value.marks if type(span) is _Watched] if type(value) is Traced else []


def watched_offsets(source: Source) -> list[int]:
    """Where a file seems to name a debug or profiling flag. Comments count too: this only narrows a search."""
    return [m.start() for m in re.finditer(r"-(?:G\d?\b|(?i:line.?info|device.?debug|gline-))", source.text)]
