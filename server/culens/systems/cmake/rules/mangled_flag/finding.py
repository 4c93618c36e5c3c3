"""The one form of these findings."""

from culens.model.change import Rewrite
from culens.model.finding import Finding, Severity
from culens.text.source import Edit, Span


def mangled(span: Span, problem: str, advice: str, changes: list[Edit], safe: bool = True) -> Finding:
    """The advice ends the message, and is the title of the fix."""
    change = Rewrite(title=advice, edits=changes, safe=safe)
    return Finding("mangled-flag", Severity.ERROR, span, f"{problem} {advice}.", (change,))
