"""Asks the build systems for the edits behind a finding's changes. Diagnostics never wait for this."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from culens.errors import Cancelled, InputError
from culens.model.change import Change, Fix, Rewrite
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot, query
from culens.rules.check import Bug, check
from culens.workspace.projects import project_at, syntax_of


class FindingWithFixes(NamedTuple):
    finding: Finding
    fixes: Sequence[Fix] = ()
    """The preferred one first."""

    def automatic_fix(self, selected: Sequence[str]) -> Fix | None:
        """What --fix would apply, if it is safe or that is waived. A hint is fixed only if its rule was named."""
        is_wanted = self.finding.severity is not Severity.INFO or self.finding.rule in selected
        return self.fixes[0] if is_wanted and self.fixes else None


class CheckedWithFixes(NamedTuple):
    findings: Sequence[FindingWithFixes]
    bugs: Sequence[Bug]


@query
def check_with_fixes(snapshot: Snapshot, only_in: str) -> CheckedWithFixes:
    """`only_in` is the path of one file, or empty for all."""
    checked = check(snapshot)
    findings, bugs = [], list(checked.bugs)
    for finding in checked.findings:
        if only_in not in ("", finding.span.path):
            continue
        fixes: tuple[Fix, ...] = ()
        try:
            fixes = tuple(filter(None, (_fix_for(snapshot, change) for change in finding.changes)))
        except (Cancelled, InputError):
            raise
        except Exception as error:
            bugs.append(Bug(f"a fix for {finding.rule}", error))
        findings.append(FindingWithFixes(finding, fixes))
    return CheckedWithFixes(tuple(findings), tuple(bugs))


def _fix_for(snapshot: Snapshot, change: Change) -> Fix | None:
    fix: Fix | None
    if isinstance(change, Rewrite):
        fix = change.as_fix(change.edits)
    else:
        fix = project_at(snapshot, change.project).propose(snapshot, change)
    if fix and fix.edits:
        return _laid_out(snapshot, fix)
    return _fix_for(snapshot, change.otherwise) if change.otherwise else None


def _laid_out(snapshot: Snapshot, fix: Fix) -> Fix | None:
    """None if it touches what cannot be edited: generated text, a record, or the command line."""
    edits = []
    for edit in fix.edits:
        syntax = syntax_of(snapshot, edit.span.source) if os.path.isabs(edit.span.path) else None
        if syntax is None:
            return None
        edits.append(syntax.laid_out(snapshot.files, edit))
    return fix._replace(edits=tuple(edits))
