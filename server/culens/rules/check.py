"""Runs the rules on a snapshot."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from culens.errors import Cancelled, InputError
from culens.model.finding import Finding, Severity
from culens.model.system import BUILD_SYSTEMS
from culens.queries.snapshot import Snapshot, query
from culens.rules import registry
from culens.rules.wanted import is_wanted
from culens.workspace.binaries import built
from culens.workspace.gaps import gaps

_WARNING_THEN_ERROR = Severity.WARNING, Severity.ERROR


class Bug(NamedTuple):
    """A failure of culens itself. It costs only the findings that depend on it, and is never passed over."""

    where: str
    """As in 'internal error in ...'."""
    error: Exception


class Checked(NamedTuple):
    findings: Sequence[Finding]
    bugs: Sequence[Bug]


@query
def findings_of(snapshot: Snapshot, rule: str) -> tuple[Finding, ...]:
    """All of them, whether the user wants to see them or not."""
    return tuple(registry.rule(rule, BUILD_SYSTEMS(snapshot)).check(snapshot))


@query
def check(snapshot: Snapshot) -> Checked:
    findings: dict[tuple[str, int, str], Finding] = {}
    bugs = []
    for name in _selected_rules(snapshot):
        snapshot.stop_if_outdated()
        try:
            for finding in findings_of(snapshot, name):
                # A word gets one error or warning, and any number of hints.
                key = finding.span.path, finding.span.start, name if finding.severity is Severity.INFO else ""
                is_graver = key in findings and (findings[key].severity, finding.severity) == _WARNING_THEN_ERROR
                if (key not in findings or is_graver) and is_wanted(snapshot, finding):
                    in_files = tuple(place for place in finding.related if os.path.isabs(place.span.path))
                    findings[key] = finding._replace(related=in_files)
        except (Cancelled, InputError):
            raise
        except Exception as error:
            bugs.append(Bug(f"the rule {name}", error))
    if not bugs:  # or asking for the gaps may fail in the same way
        bugs = [Bug(f"reading {snapshot.place(gap.span)}", gap.bug) for gap in gaps(snapshot) if gap.bug]
    in_order = sorted(findings.values(), key=lambda finding: (finding.span.path, finding.span.start, finding.rule))
    return Checked(tuple(in_order), tuple(bugs))


def _selected_rules(snapshot: Snapshot) -> list[str]:
    select, ignore = snapshot.settings.select, snapshot.settings.ignore
    registry.validate((*select, *ignore))
    names = registry.NAMES if built(snapshot).by_path else registry.TEXT_RULES
    return [name for name in names if name not in ignore and (not select or name in select)]
