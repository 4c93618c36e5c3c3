"""Findings as SARIF 2.1.0, with all that GitHub's code scanning requires."""

import json
import os
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from culens import __version__, limits
from culens.fixes.offering import FindingWithFixes
from culens.fixes.searching import Fix
from culens.model.finding import Severity
from culens.model.system import BUILD_SYSTEMS
from culens.queries.snapshot import Snapshot
from culens.report.findings import location
from culens.report.fingerprints import fingerprints
from culens.report.repository import repository_path, repository_root
from culens.report.terminal import printable
from culens.rules import registry
from culens.text.source import Span

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_DESCRIPTION_CHARACTERS = 1024
"""What GitHub takes of a rule's description."""

_REQUIRE = """\
Device code is not in the state that `--require` asks for, or could not be judged.

`--require lineinfo`, `debug` or `optimized` passes only if everything in its scope was judged, and is in that state.
`culens --kernels` shows the state of each built kernel, and `culens --flags` where each flag was written."""


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, square brackets make links, and braces make placeholders."""
    return {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")}


def _artifact(snapshot: Snapshot, path: str) -> dict[str, str]:
    name = repository_path(snapshot, path)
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
    """GitHub requires a region, so a whole file has an empty one at its start."""
    return {"physicalLocation": {"artifactLocation": _artifact(snapshot, span.path), "region": _region(snapshot, span)}}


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


def _rule(name: str, documentation: str) -> dict[str, Any]:
    summary = documentation.partition("\n")[0]
    prose = documentation.partition("```")[0]
    return {
        "id": name,
        "name": name,
        "shortDescription": {"text": textwrap.shorten(summary, _DESCRIPTION_CHARACTERS)},
        "fullDescription": {"text": textwrap.shorten(prose, _DESCRIPTION_CHARACTERS, placeholder=" ...")},
        "help": {"text": documentation, "markdown": documentation},
    }


def _result(snapshot: Snapshot, found: FindingWithFixes) -> dict[str, Any]:
    finding = found.finding
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message),
        "locations": [_location(snapshot, finding.span)],
        "partialFingerprints": fingerprints(finding.span),
        "relatedLocations": [
            {"id": number, "message": _message(message), **_location(snapshot, span)}
            for number, (span, message) in enumerate(finding.related[: limits.SARIF_RELATED_PLACES])
        ],
        "fixes": [_fix(snapshot, fix) for fix in found.fixes],
    }


def as_sarif(snapshot: Snapshot, findings: Sequence[FindingWithFixes]) -> str:
    rules = [_rule(name, registry.rule(name, BUILD_SYSTEMS(snapshot)).documentation) for name in registry.NAMES]
    rules.append(_rule("require", _REQUIRE))
    root = Path(repository_root(snapshot)).as_uri().removesuffix("/") + "/"
    run: dict[str, Any] = {
        "tool": {"driver": {"name": "culens", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {"SRCROOT": {"uri": root}},
        "columnKind": "unicodeCodePoints",
    }
    most = limits.SARIF_RESULTS
    if len(findings) > most:
        note = {"message": _message(f"Only the {most:,} most severe of {len(findings):,} findings are listed.")}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [note]}]
        findings = sorted(findings, key=lambda found: list(_LEVELS).index(found.finding.severity))[:most]
    run["results"] = [_result(snapshot, found) for found in findings]
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)
