"""Findings as SARIF 2.1.0."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from culens import __version__
from culens.fixes.offering import FindingWithFixes
from culens.fixes.searching import Fix
from culens.model.finding import Severity
from culens.model.system import BUILD_SYSTEMS
from culens.queries.snapshot import Snapshot
from culens.report.findings import location
from culens.report.terminal import printable
from culens.rules import registry
from culens.text.source import Span

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, square brackets make links, and braces make placeholders."""
    return {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")}


def _artifact(snapshot: Snapshot, path: str) -> dict[str, str]:
    name = snapshot.name(path)
    return (
        {"uri": Path(name).as_uri()}
        if os.path.isabs(name)
        else {"uri": quote(os.fsencode(name)), "uriBaseId": "SRCROOT"}
    )


def _region(snapshot: Snapshot, span: Span) -> dict[str, int]:
    at = location(snapshot, span)
    return {
        "startLine": at["line"],
        "startColumn": at["column"],
        "endLine": at["end_line"],
        "endColumn": at["end_column"],
    }


def _location(snapshot: Snapshot, span: Span) -> dict[str, Any]:
    region = {"region": _region(snapshot, span)} if span.source.text else {}
    return {"physicalLocation": {"artifactLocation": _artifact(snapshot, span.path), **region}}


def _fix(snapshot: Snapshot, fix: Fix) -> dict[str, Any]:
    changes: dict[str, list[Any]] = {}
    for span, text in fix.edits:
        changes.setdefault(span.path, []).append(
            {"deletedRegion": _region(snapshot, span), "insertedContent": {"text": text}}
        )
    return {
        "description": _message(fix.title),
        "artifactChanges": [
            {"artifactLocation": _artifact(snapshot, path), "replacements": own} for path, own in changes.items()
        ],
        "properties": {"safe": fix.safe},
    }


def as_sarif(snapshot: Snapshot, findings: Sequence[FindingWithFixes]) -> str:
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "help": {"text": rule.documentation, "markdown": rule.documentation},
        }
        for rule in (registry.rule(name, BUILD_SYSTEMS(snapshot)) for name in registry.NAMES)
    ]
    results = [
        {
            "ruleId": finding.rule,
            "level": _LEVELS[finding.severity],
            "message": _message(finding.message),
            "locations": [_location(snapshot, finding.span)],
            "relatedLocations": [
                {"id": number, "message": _message(message), **_location(snapshot, span)}
                for number, (span, message) in enumerate(finding.related)
            ],
            "fixes": [_fix(snapshot, fix) for fix in fixes],
        }
        for finding, fixes, _ in findings
    ]
    run = {
        "tool": {"driver": {"name": "culens", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {"SRCROOT": {"uri": Path(snapshot.base).as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2)
