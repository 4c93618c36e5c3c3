"""Which builds lead.

Builds compete only where they were made from the same sources. Of one project's build trees and configurations, one
leads. A binary outside any tree leads for the sources that no earlier build has, so programs that were built by hand
stand side by side, and two builds of one program do not.
"""

from collections.abc import Sequence

from culens import limits
from culens.discovery.layout import layout
from culens.queries.snapshot import Snapshot, query
from culens.workspace.binaries import Binary, BuildKey, binary_at, built, may_hold
from culens.workspace.code import included_paths, kernels_in
from culens.workspace.definitions import definitions_of
from culens.workspace.matching import Match, copies_of_kernel
from culens.workspace.trees import trees


@query
def builds_in_order(snapshot: Snapshot) -> Sequence[BuildKey]:
    """The one that the user chose, even if it is not built yet; and then by age."""
    with_binaries = built(snapshot).builds()
    chosen = _chosen(snapshot)
    if not chosen or any(key in chosen for key in with_binaries):
        return tuple(with_binaries)
    return (chosen[0], *with_binaries)


def _chosen(snapshot: Snapshot) -> list[BuildKey]:
    """The builds of the trees that fit the user's choice of folder and configuration."""
    settings = snapshot.settings
    folder, config = settings.leading_build, (settings.leading_config or settings.config).upper()
    named = [tree for tree in trees(snapshot) if tree.folder == folder or not folder]
    keys = [BuildKey(tree.folder, name) for tree in named for name in tree.configs]
    fitting = [key for key in keys if config and key.config.upper() == config]
    return fitting or (keys if folder else [])


@query
def _leader_of(snapshot: Snapshot, build: BuildKey) -> BuildKey:
    """The first build of the same project. A binary outside any tree belongs to none."""
    projects = {tree.folder: tree.source_dir for tree in trees(snapshot)}
    if build.path not in projects:
        return build
    return next(key for key in builds_in_order(snapshot) if projects.get(key.path) == projects[build.path])


def build_that_outranks(snapshot: Snapshot, match: Match, others: Sequence[Match]) -> BuildKey | None:
    """None if the copy lies in a leading build. `others` are all the copies of the same code."""
    own = match.binary.build
    if own == builds_in_order(snapshot)[0]:
        return None
    if _leader_of(snapshot, own) != own:
        return _leader_of(snapshot, own)
    for source in _sources_of_copy(snapshot, match):
        first = _first_build_with(snapshot, source)
        if first and _comes_before(snapshot, first, own):
            return first
    # Where a binary does not tell its sources, as a stripped one does not, the same kernel is the only sign.
    for other in others:
        build = other.binary.build
        is_a_twin = other.copy.symbol == match.copy.symbol and _leader_of(snapshot, build) == build
        if not is_a_twin or not _comes_before(snapshot, build, own):
            continue
        if not (_sources_of_copy(snapshot, match) and _sources_of_copy(snapshot, other)):
            return build
    return None


def _comes_before(snapshot: Snapshot, one: BuildKey, other: BuildKey) -> bool:
    order = builds_in_order(snapshot)
    return order.index(one) < order.index(other)


def _sources_of_copy(snapshot: Snapshot, match: Match) -> list[str]:
    """The .cu files that it may have been compiled in."""
    paths = [kernel.extent.path for kernel in definitions_of(snapshot, match.binary, match.copy)]
    if own := [path for path in paths if path.endswith(".cu")]:
        return own
    sources = _sources_of_binary(snapshot, match.binary.path)
    return [source for source in sources if not paths or not included_paths(snapshot, source).isdisjoint(paths)]


@query
def _sources_of_binary(snapshot: Snapshot, binary_path: str) -> Sequence[str]:
    binary = binary_at(snapshot, binary_path)
    if binary.compiles:
        return tuple(compile.sources[0] for compile in binary.compiles[: limits.SOURCES_SEARCHED])
    named = [path for path in layout(snapshot).code if path.endswith(".cu") and may_hold(snapshot, binary, path)]
    return tuple(path for path in named[: limits.SOURCES_SEARCHED] if is_made_from(snapshot, binary, path))


@query
def _first_build_with(snapshot: Snapshot, source: str) -> BuildKey | None:
    having = {binary.build for binary in built(snapshot).binaries if is_made_from(snapshot, binary, source)}
    for tree in trees(snapshot):
        compiles = tree.records(snapshot).compiles
        having.update(BuildKey(tree.folder, compile.config) for compile in compiles if compile.sources[0] == source)
    order = builds_in_order(snapshot)
    leaders = {_leader_of(snapshot, build) for build in order if build in having}
    return next((build for build in order if build in leaders), None)


def is_made_from(snapshot: Snapshot, binary: Binary, source: str) -> bool:
    """Whether a .cu file went into a binary. Its name alone is taken only if it has no kernel to go by."""
    if binary.compiles or not kernels_in(snapshot, source):
        return may_hold(snapshot, binary, source)
    return binary.path in _binaries_with_kernels_of(snapshot, source)


@query
def _binaries_with_kernels_of(snapshot: Snapshot, source: str) -> frozenset[str]:
    kernels = [kernel for named in kernels_in(snapshot, source).values() for kernel in named]
    return frozenset(match.binary.path for kernel in kernels for match in copies_of_kernel(snapshot, kernel))
