"""What a rule yields."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from culens.text.source import Edit, Span


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    safe: bool
    """It changes no generated instruction in a build that worked before."""


class Related(NamedTuple):
    span: Span
    message: str


class Finding(NamedTuple):
    rule: str
    severity: Severity
    span: Span
    message: str
    """Plain text that stands without `related`. It may quote the user's files, so every output escapes it."""
    fixes: tuple[Fix, ...] = ()
    """The preferred one first."""
    related: tuple[Related, ...] = ()
