"""The files that a workspace's projects are made of, wherever they lie."""

from culens.queries.snapshot import Snapshot, query
from culens.workspace.projects import projects


@query
def files_used(snapshot: Snapshot) -> frozenset[str]:
    """Build files and CUDA sources."""
    found: set[str] = set()
    for project in projects(snapshot):
        found.update(project.build_files(snapshot))
        for build in project.builds(snapshot):
            found.update(source for compile in build.compiles for source in compile.sources)
    return frozenset(found)
