"""All that could not be read or followed, in one list."""

from culens import limits
from culens.discovery.layout import layout
from culens.model.gap import Gap
from culens.model.system import BUILD_SYSTEMS
from culens.queries.snapshot import Snapshot, query
from culens.text.source import Span
from culens.workspace.binaries import built
from culens.workspace.projects import projects


@query
def gaps(snapshot: Snapshot) -> tuple[Gap, ...]:
    """One for each place."""
    found = [gap for system in BUILD_SYSTEMS(snapshot) for gap in system.gaps(snapshot)]
    for path, problem in built(snapshot).problems.items():
        message = f"The kernels of this file are not all seen: {problem}. If it is being built, wait; else rebuild it."
        found.append(Gap(Span.of_file(path), message))
    if layout(snapshot).is_cut_short:
        message = f"Only the first {limits.WORKSPACE_ENTRIES:,} files were looked at. Narrow the search with 'exclude'."
        found.append(Gap(Span.of_file(snapshot.paths[0]), message))
    for project in projects(snapshot):
        found += project.gaps(snapshot)
    by_place: dict[Span, Gap] = {}
    for gap in found:
        by_place.setdefault(gap.span, gap)
    return tuple(by_place.values())
