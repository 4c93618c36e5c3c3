"""What a rule yields."""

from enum import StrEnum
from typing import NamedTuple

from culens.model.change import Change
from culens.text.source import Span


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Related(NamedTuple):
    span: Span
    message: str


class Finding(NamedTuple):
    rule: str
    severity: Severity
    span: Span
    message: str
    """Plain text that stands without `related`. It may quote the user's files, so every output escapes it."""
    changes: tuple[Change, ...] = ()
    """The ways to mend it, the preferred one first."""
    related: tuple[Related, ...] = ()
    brief: str = ""
    """What is wrong and what to do, if an editor should show no more: at a kernel's name, the hover says the rest."""
