"""The build that a user works with, and the compiles that make a file's kernels there."""

from collections.abc import Collection

from culens import limits
from culens.model.compile import Build
from culens.model.system import Project
from culens.queries.snapshot import Snapshot
from culens.workspace.binaries import built
from culens.workspace.code import included_paths
from culens.workspace.origins import build_behind

_FOR_PROFILING = ("RelWithDebInfo", "Release")


def build_in_use(snapshot: Snapshot, project: Project, config: str) -> Build:
    """The leading one. A configuration that no tree has is set up like it; with no tree, as the user asked."""
    settings, first = snapshot.settings, project.first_build(snapshot)
    candidates = configured = [] if settings.preset else _configured(snapshot, project)
    chosen = config or settings.leading_config or project.asked_config(snapshot)
    if chosen:
        like_the_leading_one = [project.build(snapshot, build.variant, chosen) for build in configured[:1]]
        candidates = [*configured, *like_the_leading_one, *project.shown_builds(snapshot)]
        candidates = [build for build in candidates if build.config.upper() == chosen.upper()]
    if build := next((build for build in candidates if build.compiles), None):
        return build
    return project.build(snapshot, first.variant, chosen) if chosen else first


def _configured(snapshot: Snapshot, project: Project) -> list[Build]:
    """Those of its build trees: the chosen tree's first, then those with binaries, and then the newest."""
    one_of_each = {binary.build: binary for binary in reversed(built(snapshot).binaries)}
    found = [build_behind(snapshot, one_of_each[key]) for key in built(snapshot).builds()]
    builds = [build for build in found if build and build.project == project.path]
    for variant in project.tree_variants(snapshot):
        configs = sorted(variant.configs, key=lambda config: config not in _FOR_PROFILING)
        builds += [project.build(snapshot, variant, config) for config in configs]
    return sorted(builds, key=lambda build: build.variant.build_dir != snapshot.settings.leading_build)


def sources_compiling(snapshot: Snapshot, build: Build, paths: Collection[str]) -> set[str]:
    """Those of the files that a build compiles; and for any other, such as a header, the sources that include it."""
    compiled = dict.fromkeys(path for compile in build.compiles for path in compile.sources)
    found, included = {path for path in paths if path in compiled}, {path for path in paths if path not in compiled}
    for source in list(compiled)[: limits.SOURCES_SEARCHED] if included else ():
        if not included.isdisjoint(included_paths(snapshot, source)):
            found.add(source)
    return found
