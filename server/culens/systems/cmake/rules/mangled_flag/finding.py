"""The one form of these findings."""

from culens.model.change import Change
from culens.model.finding import Finding, Severity
from culens.text.source import Span


def mangled(span: Span, problem: str, change: Change) -> Finding:
    """The change's title ends the message."""
    return Finding("mangled-flag", Severity.ERROR, span, f"{problem} {change.title}.", (change,))
