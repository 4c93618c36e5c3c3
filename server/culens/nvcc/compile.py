"""One compile of one source, whichever witness tells of it."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from culens.text.source import Span


class Device(StrEnum):
    """What the device code carries."""

    NONE = "none"
    LINES = "lines"
    DEBUG = "debug"
    UNKNOWN = "unknown"
    ERROR = "error"


class Flag(NamedTuple):
    """One argument of a command line."""

    text: str
    span: Span | None = None
    """Where it was written; None for what CMake adds by itself."""
    guard: frozenset[int] = frozenset()
    """The undecided conditions under which it is there, negative where they must fail. Empty: it is certain."""
    unknown: bool = False
    """Only a real configure can tell what stands here."""


class Compile(NamedTuple):
    source: str
    target: str
    config: str
    flags: tuple[Flag, ...]
    """Options only: not the compiler, the source, `-c`, `-o`, include folders or dependency-file options."""
    device: Device
    compiler: str = "nvcc"
    """"nvcc" or "clang"."""
    output: str = ""
    """The object file, where a build tree names it."""
    recorded: bool = False
    """Read from a build tree, not predicted from the text."""
