"""The lines that close the report of a check."""

from collections import Counter
from collections.abc import Sequence

from culens.discovery.layout import layout
from culens.fixes.applying import Fixed
from culens.fixes.offering import FindingWithFixes
from culens.model.finding import Severity
from culens.model.variant import Origin
from culens.queries.snapshot import Snapshot
from culens.report.places import looked_in
from culens.text.spelling import counted, listing
from culens.workspace.binaries import built
from culens.workspace.projects import cuda_switches, project_at, projects

_NOUNS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "hint"}


def closing_lines(snapshot: Snapshot, findings: Sequence[FindingWithFixes], fixed: Fixed | None) -> list[str]:
    lines = []
    if fixed and fixed.changes:
        files = listing(snapshot.name(source.path) for source in fixed.changes)
        lines.append(f"Fixed {counted(fixed.applied, 'finding')} in {files}.")
    levels = Counter(found.finding.severity for found in findings)
    counts = [counted(levels[level], noun) for level, noun in _NOUNS.items() if levels[level]]
    outcome = f"{listing(counts)} found" if counts else "No findings"
    lines.append(f"{outcome}. {_what_was_checked(snapshot)}")
    fixes = list(filter(None, (found.automatic_fix(snapshot.settings.select) for found in findings)))
    safe = sum(fix.safe for fix in fixes)
    if fixes and not (fixed and safe):  # a safe fix that --fix has left will not be applied next time either
        ways = {"--fix": safe, "--fix --unsafe-fixes": len(fixes) - safe}
        lines.append(f"Can be fixed: {', '.join(f'{count} with {way}' for way, count in ways.items() if count)}.")
    return lines


def _what_was_checked(snapshot: Snapshot) -> str:
    sources, binaries = _sources_checked(snapshot), built(snapshot).binaries
    if not binaries:
        if not sources:
            return f"No CUDA sources or binaries were found in {looked_in(snapshot)}."
        return f"Checked {sources}; nothing is built yet."
    copies = sum(len(image.states) for binary in binaries for image in binary.images)
    held = f"{counted(copies, 'kernel copy', 'kernel copies')} in {counted(len(binaries), 'binary', 'binaries')}"
    return f"Checked {sources}, and {held}." if sources else f"Checked {held}."


def _sources_checked(snapshot: Snapshot) -> str:
    builds = [build for project in projects(snapshot) for build in project.builds(snapshot)]
    builds = [build for build in builds if build.compiles and build.variant.origin is not Origin.COMMENT]
    compiles = [compile for build in builds for compile in build.compiles]
    sources = {source for compile in compiles for source in compile.sources}
    count = len(sources) or sum(path.endswith(".cu") for path in layout(snapshot).code)
    if not count:
        return ""
    text = counted(count, "CUDA source")
    if configs := listing((build.config for build in builds if build.config), most=4):
        text += f" in {configs}"
    if builds and (switches := cuda_switches(snapshot, project_at(snapshot, builds[0].project))):
        text += f" with {switches}"
    return text
