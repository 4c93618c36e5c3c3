"""`# culens: ignore[rule]`, and `//` for it in CUDA sources."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from culens.discovery.layout import layout
from culens.model.change import Proposal
from culens.model.finding import Finding
from culens.model.system import Syntax
from culens.queries.snapshot import Snapshot, query
from culens.rules.registry import NAMES
from culens.text.pattern import lazy
from culens.text.source import Edit, Source, Span
from culens.workspace.projects import projects, syntax_of

_COMMENT = lazy(r"culens:[ \t]*ignore\b(?P<line>-line)?(?:\[(?P<rules>[^\]\n]*)\])?")
_STARTS_WITH_A_COMMENT = lazy(r"\s*(?:#|//|/?\*)")
_BLANK_OR_COMMENT = lazy(r"\s*(?:#.*|//.*|template\s*<.*>\s*)?")


class Suppression(NamedTuple):
    comment: Span
    rules: tuple[str, ...]
    """Empty for all."""
    has_own_line: bool
    """It then covers what follows too."""


def _suppressions(source: Source) -> list[Suppression]:
    found = []
    for match in _COMMENT.finditer(source.text):
        comment = Span(source, *match.span())
        before = source.text[source.line_span(comment.line - 1).start : comment.start]
        if "#" in before or "//" in before or "*" in before:
            has_own_line = bool(_STARTS_WITH_A_COMMENT.match(before)) and not match["line"]
            found.append(Suppression(comment, tuple(re.findall(r"[\w-]+", match["rules"] or "")), has_own_line))
    return found


@query
def _covered(snapshot: Snapshot, path: str) -> tuple[tuple[Span, tuple[str, ...]], ...]:
    """Each range of a file that a comment covers, with the comment's rules."""
    source = snapshot.files.read(path)
    if source is None:
        return ()
    syntax, found = syntax_of(snapshot, source) or Syntax(), []
    for comment, rules, has_own_line in source.derived(_suppressions):
        line = source.line_span(comment.line - 1)
        found.append((line._replace(end=_end_of_next(syntax, source, comment.line)) if has_own_line else line, rules))
    return tuple(found)


def _end_of_next(syntax: Syntax, source: Source, number: int) -> int:
    """Of the first statement that starts in or after a line, or else of the first line there that holds anything."""
    line = source.line_span(number)
    while line.end < len(source.text) and _BLANK_OR_COMMENT.fullmatch(line.text):
        number += 1
        line = source.line_span(number)
    statement = syntax.statement_at(source, line.end - len(line.text.lstrip()))
    return statement.end if statement and statement.start >= line.start else line.end


def is_suppressed(snapshot: Snapshot, finding: Finding) -> bool:
    if not finding.span.source.derived(_suppressions):
        return False
    return any(
        (not rules or finding.rule in rules) and span.start <= finding.span.start <= span.end
        for span, rules in _covered(snapshot, finding.span.path)
    )


def unknown_rules_in_comments(snapshot: Snapshot) -> Iterator[tuple[Span, str]]:
    sources = [
        source for project in projects(snapshot) for source in project.first_build(snapshot).build_files.values()
    ]
    sources += filter(None, map(snapshot.files.read, (path for path in layout(snapshot).code if path.endswith(".cu"))))
    for source in sources:
        for comment, rules, _ in source.derived(_suppressions):
            yield from ((comment, name) for name in rules if name not in NAMES)


def ignoring(snapshot: Snapshot, finding: Finding) -> Proposal | None:
    """A comment at the end of the finding's line; or above its statement, where that end lies inside a string."""
    source = finding.span.source
    syntax = syntax_of(snapshot, source) if source.text else None
    if syntax is None or not syntax.comment:
        return None
    line, title = source.line_span(finding.span.line - 1), f"Ignore {finding.rule} on this line"
    for comment, rules, has_own_line in source.derived(_suppressions):
        if line.holds(comment.start) and rules and not has_own_line:
            return Proposal(
                title, (Edit(comment.part(0, len(comment.text) - len("]")).just_after, f", {finding.rule}"),)
            )
    if syntax.may_end_in_a_comment(line):
        # After other comment text, the plain form would silence the code below as well.
        form = "ignore-line" if _STARTS_WITH_A_COMMENT.match(line.text) else "ignore"
        return Proposal(title, (Edit(line.just_after, f"  {syntax.comment} culens: {form}[{finding.rule}]"),))
    statement = syntax.statement_at(source, finding.span.start) or finding.span
    above = f"{statement.indentation}{syntax.comment} culens: ignore[{finding.rule}]{source.newline}"
    edit = Edit(source.line_span(statement.line - 1).just_before, above)
    return Proposal(f"Ignore {finding.rule} in this whole statement", (edit,))
