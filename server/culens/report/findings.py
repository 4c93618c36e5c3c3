"""Findings as text and as JSON."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from culens import limits
from culens.discovery.layout import layout
from culens.fixes.offering import FindingWithFixes, is_fixed_automatically
from culens.model.finding import Finding
from culens.model.gap import Gap
from culens.queries.snapshot import Snapshot
from culens.report.terminal import Style, printable
from culens.text.edits import edited_texts
from culens.text.paths import is_under, shown
from culens.text.source import Source, Span

if TYPE_CHECKING:
    from culens.fixes.searching import Fix


def location(snapshot: Snapshot, span: Span) -> dict[str, Any]:
    line, column = span.source.position(span.end)
    return {
        "path": snapshot.name(span.path),
        "line": span.line,
        "column": span.column,
        "end_line": line + 1,
        "end_column": column + 1,
    }


def _fix_as_json(fix: "Fix") -> dict[str, Any]:
    return {"title": fix.title, "safe": fix.safe} | ({"risk": fix.risk} if fix.risk else {})


def as_json(snapshot: Snapshot, findings: Sequence[FindingWithFixes], gaps: Sequence[Gap]) -> str:
    import json

    rows = [
        {
            "rule": finding.rule,
            "severity": finding.severity,
            **location(snapshot, finding.span),
            "message": finding.message,
            "fixes": list(map(_fix_as_json, fixes)),
            "fixes_left_out": bool(refusal and refusal.is_too_costly),
            "related": [location(snapshot, span) | {"message": message} for span, message in finding.related],
        }
        for finding, fixes, refusal in findings
    ]
    return json.dumps({"findings": rows, "unjudged": _unjudged(snapshot, gaps)}, indent=2)


def _unjudged(snapshot: Snapshot, gaps: Sequence[Gap]) -> list[dict[str, str]]:
    """A row for each place, and one for each source that is left without a verdict."""
    rows, named = [], set()
    for gap in gaps:
        rows.append({"path": snapshot.name(gap.span.path), "reason": gap.message})
        named.add(gap.span.path)
        for path in gap.sources:
            if path not in named:
                named.add(path)
                rows.append({"path": snapshot.name(path), "reason": f"{snapshot.place(gap.span)}: {gap.message}"})
    return rows


def _heading(snapshot: Snapshot, finding: Finding, style: Style) -> str:
    span = finding.span
    place = style(printable(f"{snapshot.name(span.path)}:{span.line}:{span.column}:"), "bold")
    return f"{place} {style(f'{finding.severity}[{finding.rule}]', finding.severity)}"


def as_concise(snapshot: Snapshot, findings: Sequence[FindingWithFixes], style: Style) -> Iterator[str]:
    return (f"{_heading(snapshot, finding, style)} {printable(finding.message)}" for finding, _, _ in findings)


def _wrapped(message: str, width: int) -> list[str]:
    import textwrap

    return textwrap.wrap(message, width, break_long_words=False, break_on_hyphens=False)


def as_text(snapshot: Snapshot, findings: Sequence[FindingWithFixes], style: Style, width: int) -> Iterator[str]:
    for found in findings:
        finding = found.finding
        yield _heading(snapshot, finding, style)
        wrapped = _wrapped(finding.message, width - 2)
        yield from ("  " + printable(line) for line in wrapped)
        yield from _excerpt(finding.span, style, finding.severity)
        for span, message in finding.related:
            yield style(printable(f"  {snapshot.place(span)}: {message}"), "dim")
        yield from _about_its_fix(snapshot, found, style)
        yield ""


def _about_its_fix(snapshot: Snapshot, found: FindingWithFixes, style: Style) -> Iterator[str]:
    """The one that --fix would make."""
    finding, fixes, refusal = found
    for fix in fixes[:1]:
        yield f"  {style('fix' if fix.safe else 'unsafe fix', 'green')}: {printable(fix.title)}"
        yield from preview(snapshot, fix, finding.span.source, style)
        if fix.risk:
            yield style(printable(f"  It takes --unsafe-fixes, since {fix.risk}."), "dim")
    if refusal and refusal.is_too_costly:
        yield style("  Its fix was not proved, as that takes long here. --diff and --fix take more time.", "dim")
    elif refusal:
        yield style(printable(f"  No fix could be proved. Of the best one tried: {refusal.reason}."), "dim")
    elif finding.changes and not is_fixed_automatically(snapshot, finding):
        yield style(f"  A hint is fixed on request: --select {finding.rule} shows how, and lets --fix do it.", "dim")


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


def preview(snapshot: Snapshot, fix: "Fix", here: Source | None, style: Style) -> Iterator[str]:
    for source, changed in edited_texts(fix.edits).items():
        if source is not here:
            yield style(printable(f"          in {snapshot.name(source.path)}"), "dim")
        lines = [line for line in list(_diff("", source.text, changed.text, context=0))[2:] if line[0] in "+-"]
        for line in lines[: limits.PREVIEW_LINES]:
            yield style(
                f"        {line[0]} {printable(line[1 : limits.EXCERPT_WIDTH].rstrip())}",
                "green" if line[0] == "+" else "red",
            )


def patch(snapshot: Snapshot, old: Source, new: Source) -> Iterator[str]:
    """A unified diff that `patch -p1` and `git apply` take. To them, a byte order mark is part of the first line."""
    mark = "\ufeff" if snapshot.files.head(old.path, len(BOM_UTF8)) == BOM_UTF8 else ""
    # Neither follows a path upwards. For a file outside the working folder, the patch starts at the folder checked.
    start = next((top for top in (snapshot.base, *layout(snapshot).tops) if is_under(old.path, top)), snapshot.base)
    name = printable(shown(old.path, start))
    return _diff(name + "\t" if " " in name else name, mark + old.text, mark + new.text, context=3)


def _diff(name: str, old: str, new: str, context: int) -> Iterator[str]:
    """Its lines keep their ends."""
    from difflib import unified_diff

    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
    for line in unified_diff(before, after, f"a/{name}", f"b/{name}", n=context):
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"
