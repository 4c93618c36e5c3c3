"""What each folder of the workspace has found, merged into one list for each file.

A project can read a file that lies outside its folder, or in another folder of the workspace.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.workspace.live import Root, Workspace


class Report(NamedTuple):
    snapshot: Snapshot
    by_path: Mapping[str, Sequence[Finding]]
    used: frozenset[str]
    """The build files and sources of its projects."""


class Reports:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._reports: dict[Root, Report] = {}

    def add(self, root: Root, snapshot: Snapshot, findings: Iterable[Finding], used: frozenset[str]) -> None:
        by_path: dict[str, list[Finding]] = {}
        for finding in findings:
            by_path.setdefault(finding.span.path, []).append(finding)
        self._reports[root] = Report(snapshot, by_path, used)

    def merged(self, more_paths: Iterable[str]) -> Iterator[tuple[str, list[Finding]]]:
        """For each file with a finding, and for those given. One that still waits for an analysis is left out."""
        roots = self._workspace.roots.values()
        self._reports = {root: report for root, report in self._reports.items() if root in roots}
        with_findings = [path for report in self._reports.values() for path in report.by_path]
        for path in dict.fromkeys((*more_paths, *with_findings)):
            speakers = self._speakers(path)
            if all(root in self._reports and self._reports[root].snapshot is root.snapshot for root in speakers):
                yield path, _without_doubles([self._reports[root].by_path.get(path, ()) for root in speakers])

    def _speakers(self, path: str) -> list[Root]:
        """The roots that have a say on a file, the one that holds it first.

        A root that was made for a file opened on its own has none on what the workspace's folders hold or read.
        """
        owner = self._workspace.root_of(path)
        found = [owner] if owner else []
        for root, report in self._reports.items():
            if root is not owner and (path in report.by_path or path in report.used):
                found.append(root)
        return [root for root in found if root.is_workspace_folder] or found


def _without_doubles(lists: Sequence[Sequence[Finding]]) -> list[Finding]:
    """Messages name files from their own root, so the place decides. A word gets one error or warning."""

    def key(finding: Finding) -> tuple[int, str]:
        return finding.span.start, finding.rule if finding.severity is Severity.INFO else ""

    merged: list[Finding] = []
    for findings in lists:
        taken = set(map(key, merged))
        merged += [finding for finding in findings if key(finding) not in taken]
    return merged
