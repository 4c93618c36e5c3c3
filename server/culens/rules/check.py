"""Runs the rules on a snapshot."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from culens.errors import Cancelled, InputError
from culens.rules import registry
from culens.rules.finding import Finding, Severity
from culens.rules.formatting import laid_out
from culens.rules.suppression import is_suppressed, suppressions
from culens.text.paths import PRESET_NAMES, is_cmake, is_code, is_under
from culens.text.spelling import suggestion
from culens.workspace.binaries import built
from culens.workspace.layout import layout, vendored
from culens.workspace.projects import projects
from culens.workspace.snapshot import Input, Snapshot, part

_RECORDS = ("CMakeCache.txt", "compile_commands.json")


class Checked(NamedTuple):
    findings: list[Finding]
    crashes: list[tuple[str, Exception]]
    """A rule that fails costs only its own findings."""


@part(Input.ALL)
def check(snapshot: Snapshot) -> Checked:
    settings = snapshot.settings
    registry.validate((*settings.select, *settings.ignore))
    result = Checked([], [])
    warned = set()
    for name in registry.NAMES:
        if name in settings.ignore or (settings.select and name not in settings.select):
            continue
        if snapshot.outdated.is_set():
            raise Cancelled
        try:
            if name in registry.BINARY_RULES and not built(snapshot).binaries:
                continue
            for finding in (
                *registry.rule(name).check(snapshot),
                *(_bad_suppressions(snapshot) if name == "not-analyzed" else ()),
            ):
                key = finding.span.path, finding.span.start, finding.rule if finding.severity is Severity.INFO else ""
                if key not in warned and _is_wanted(snapshot, finding):
                    warned.add(key)
                    result.findings.append(_with_usable_parts(snapshot, finding))
        except (Cancelled, InputError):
            raise
        except Exception as error:
            result.crashes.append((name, error))
    result.findings.sort(key=lambda finding: (finding.span.path, finding.span.start, finding.rule))
    return result


def _is_wanted(snapshot: Snapshot, finding: Finding) -> bool:
    path = finding.span.path
    if not os.path.isabs(path) or is_suppressed(finding) or layout(snapshot).is_excluded(path):
        return False
    if not snapshot.settings.vendored and vendored(snapshot)(path):
        return False
    # A part of a project was named: its own files count, and those above it that it inherits from.
    folder = os.path.dirname(path)
    is_sibling = os.path.basename(path) == "CMakeLists.txt" and not any(
        is_under(folder, f) or is_under(f, folder) for f in snapshot.folders
    )
    return not is_sibling or bool(layout(snapshot).named_trees)


def _with_usable_parts(snapshot: Snapshot, finding: Finding) -> Finding:
    """Generated text and the command line can be neither edited nor pointed at."""

    def is_editable(path: str) -> bool:
        name = os.path.basename(path)
        return (
            os.path.isabs(path)
            and name not in _RECORDS
            and (is_cmake(path) or is_code(path) or name in PRESET_NAMES or name.endswith(".json"))
        )

    fixes = [
        laid_out(fix, snapshot.files)
        for fix in finding.fixes
        if fix.edits and all(is_editable(e.span.path) for e in fix.edits)
    ]
    return finding._replace(fixes=tuple(fixes), related=tuple(r for r in finding.related if os.path.isabs(r.span.path)))


def _bad_suppressions(snapshot: Snapshot) -> Iterator[Finding]:
    sources = [source for project in projects(snapshot) for source in project.first.sources.values()]
    sources += filter(None, map(snapshot.files.read, (p for p in layout(snapshot).code if p.endswith(".cu"))))
    for source in sources:
        for comment, rules, _ in source.derived(suppressions):
            for name in rules:
                if name not in registry.NAMES:
                    message = (
                        f"This comment silences nothing: unknown rule '{name}'{suggestion(name, registry.NAMES) or '.'}"
                    )
                    yield Finding("not-analyzed", Severity.INFO, comment, message)
