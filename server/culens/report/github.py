"""Findings as annotations in GitHub Actions."""

import re
from collections.abc import Iterator, Sequence

from culens.fixes.offering import FindingWithFixes
from culens.model.finding import Severity
from culens.queries.snapshot import Snapshot
from culens.report.findings import location
from culens.report.repository import repository_path
from culens.report.terminal import printable, without_controls

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}


def as_github(snapshot: Snapshot, findings: Sequence[FindingWithFixes]) -> Iterator[str]:
    def escaped(text: object, special: str) -> str:
        return re.sub(f"[{special}]", lambda match: f"%{ord(match[0]):02X}", without_controls(str(text)))

    for finding, _, _ in findings:
        at = location(snapshot, finding.span)
        properties = {
            "title": f"culens ({finding.rule})",
            "file": repository_path(snapshot, finding.span.path),
            "line": at["line"],
            "endLine": at["end_line"],
        }
        if at["line"] == at["end_line"]:
            properties |= {"col": at["column"], "endColumn": at["end_column"]}
        listed = ",".join(f"{key}={escaped(value, '%:,')}" for key, value in properties.items())
        yield f"::{_LEVELS[finding.severity]} {listed}::{escaped(printable(finding.message), '%')}"
