"""Runs the rules on a snapshot."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from culens.discovery.layout import is_excluded, layout
from culens.discovery.ownership import is_left_to_its_vendor
from culens.errors import Cancelled, InputError
from culens.model.finding import Finding, Severity
from culens.model.system import BUILD_SYSTEMS, file_names
from culens.queries.snapshot import Snapshot, query
from culens.rules import registry
from culens.rules.suppression import is_suppressed
from culens.text.paths import is_under
from culens.workspace.binaries import built
from culens.workspace.gaps import gaps


class Bug(NamedTuple):
    """A failure of culens itself. It costs only the findings that depend on it, and is never passed over."""

    where: str
    """As in 'internal error in ...'."""
    error: Exception


class Checked(NamedTuple):
    findings: Sequence[Finding]
    bugs: Sequence[Bug]


@query
def check(snapshot: Snapshot) -> Checked:
    findings: dict[tuple[str, int, str], Finding] = {}
    bugs = []
    for name in _selected_rules(snapshot):
        snapshot.stop_if_outdated()
        try:
            for finding in registry.rule(name, BUILD_SYSTEMS(snapshot)).check(snapshot):
                # A word gets one error or warning, and any number of hints.
                key = finding.span.path, finding.span.start, name if finding.severity is Severity.INFO else ""
                if key not in findings and _is_wanted(snapshot, finding):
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


def _is_wanted(snapshot: Snapshot, finding: Finding) -> bool:
    path = finding.span.path
    if not os.path.isabs(path):  # the command line, the environment, or generated text
        return False
    if is_excluded(path, snapshot.settings.exclude) or is_left_to_its_vendor(snapshot, path):
        return False
    return not _is_in_another_part(snapshot, path) and not is_suppressed(snapshot, finding)


def _is_in_another_part(snapshot: Snapshot, path: str) -> bool:
    """Where a part of a project was named, its own files count, and those above it that it inherits from."""
    folder, name = os.path.split(path)
    if any(is_under(folder, asked) or is_under(asked, folder) for asked in snapshot.folders):
        return False
    return name in file_names(BUILD_SYSTEMS(snapshot)).project and not layout(snapshot).named_trees
