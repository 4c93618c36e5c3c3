"""Findings as text, JSON and GitHub annotations."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from culens import limits
from culens.fixes.applying import edited_texts
from culens.fixes.offering import FindingWithFixes
from culens.model.change import Fix
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.report.terminal import Style, printable, without_controls
from culens.text.source import Source, Span

_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}


def location(snapshot: Snapshot, span: Span) -> dict[str, Any]:
    line, column = span.source.position(span.end)
    return {
        "path": snapshot.name(span.path),
        "line": span.line,
        "column": span.column,
        "end_line": line + 1,
        "end_column": column + 1,
    }


def as_json(snapshot: Snapshot, findings: Sequence[FindingWithFixes]) -> str:
    import json

    rows = [
        {
            "rule": finding.rule,
            "severity": finding.severity,
            **location(snapshot, finding.span),
            "message": finding.message,
            "fixes": [{"title": fix.title, "safe": fix.safe} for fix in fixes],
            "related": [location(snapshot, span) | {"message": message} for span, message in finding.related],
        }
        for finding, fixes in findings
    ]
    return json.dumps({"findings": rows}, indent=2)


def _heading(snapshot: Snapshot, finding: Finding, style: Style) -> str:
    span = finding.span
    place = style(printable(f"{snapshot.name(span.path)}:{span.line}:{span.column}:"), "bold")
    return f"{place} {style(f'{finding.severity}[{finding.rule}]', finding.severity)}"


def as_concise(snapshot: Snapshot, findings: Sequence[FindingWithFixes], style: Style) -> Iterator[str]:
    return (f"{_heading(snapshot, finding, style)} {printable(finding.message)}" for finding, _ in findings)


def _wrapped(message: str, width: int) -> list[str]:
    import textwrap

    return textwrap.wrap(message, width, break_long_words=False, break_on_hyphens=False)


def as_text(snapshot: Snapshot, findings: Sequence[FindingWithFixes], style: Style, width: int) -> Iterator[str]:
    for finding, fixes in findings:
        yield _heading(snapshot, finding, style)
        wrapped = _wrapped(finding.message, width - 2)
        yield from ("  " + printable(line) for line in wrapped)
        yield from _excerpt(finding.span, style, finding.severity)
        for span, message in finding.related:
            yield style(printable(f"  {snapshot.place(span)}: {message}"), "dim")
        for fix in fixes[:1]:
            yield f"  {style('fix' if fix.safe else 'unsafe fix', 'green')}: {printable(fix.title)}"
            yield from _preview(snapshot, fix, finding.span.source, style)
        yield ""


def _excerpt(span: Span, style: Style, role: str) -> Iterator[str]:
    if span.source.text:
        line = span.source.line_span(span.line - 1)
        start, end = (
            max(line.start, span.start - limits.EXCERPT_WIDTH // 2),
            min(line.end, span.start + limits.EXCERPT_WIDTH),
        )
        before = printable(span.source.text[start : span.start])
        yield style(f"  {span.line:>5} | ", "dim") + before + printable(span.source.text[span.start : end])
        yield (
            style(f"  {'':>5} | ", "dim")
            + " " * len(before)
            + style("^" * max(min(span.end, end) - span.start, 1), role)
        )


def _preview(snapshot: Snapshot, fix: Fix, here: Source, style: Style) -> Iterator[str]:
    for source, changed in edited_texts(fix.edits).items():
        if source is not here:
            yield style(printable(f"          in {snapshot.name(source.path)}"), "dim")
        lines = [line for line in list(diff(snapshot, source, changed, context=0))[2:] if line[0] in "+-"]
        for line in lines[: limits.PREVIEW_LINES]:
            yield style(
                f"        {line[0]} {printable(line[1 : limits.EXCERPT_WIDTH].rstrip())}",
                "green" if line[0] == "+" else "red",
            )


def diff(snapshot: Snapshot, old: Source, new: Source, context: int = 3) -> Iterator[str]:
    """A unified diff that `patch -p1` takes. Its lines keep their ends."""
    from difflib import unified_diff

    before, after = (re.findall(r"[^\n]*\n|[^\n]+", source.text) for source in (old, new))
    name = printable(snapshot.name(old.path))
    for line in unified_diff(before, after, f"a/{name}", f"b/{name}", n=context):
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def as_github(snapshot: Snapshot, findings: Sequence[FindingWithFixes]) -> Iterator[str]:
    def escaped(text: object, special: str) -> str:
        return re.sub(f"[{special}]", lambda match: f"%{ord(match[0]):02X}", without_controls(str(text)))

    for finding, _ in findings:
        at = location(snapshot, finding.span)
        properties = {
            "title": f"culens ({finding.rule})",
            "file": at["path"],
            "line": at["line"],
            "endLine": at["end_line"],
        }
        if at["line"] == at["end_line"]:
            properties |= {"col": at["column"], "endColumn": at["end_column"]}
        listed = ",".join(f"{key}={escaped(value, '%:,')}" for key, value in properties.items())
        yield f"::{_GITHUB_LEVELS[finding.severity]} {listed}::{escaped(printable(finding.message), '%')}"
