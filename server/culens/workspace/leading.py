"""Which builds lead.

Builds compete only where they were made from the same sources. Of one project's build trees and configurations, one
leads. A binary outside any tree leads for the sources that no earlier build has, so programs that were built by hand
stand side by side, and two builds of one program do not.
"""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from culens import limits
from culens.queries.snapshot import Snapshot, query
from culens.workspace.binaries import BuildKey, binary_at, built
from culens.workspace.code import included_paths, kernels_in
from culens.workspace.definitions import definitions_of
from culens.workspace.matching import Match
from culens.workspace.trees import trees
from culens.workspace.units import binaries_with_kernels_of, units_of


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


@query
def _places(snapshot: Snapshot) -> Mapping[BuildKey, int]:
    return MappingProxyType({build: at for at, build in enumerate(builds_in_order(snapshot))})


def _comes_before(snapshot: Snapshot, one: BuildKey, other: BuildKey) -> bool:
    return _places(snapshot)[one] < _places(snapshot)[other]


def _sources_of_copy(snapshot: Snapshot, match: Match) -> list[str]:
    """The .cu files that it may have been compiled in."""
    paths = [kernel.extent.path for kernel in definitions_of(snapshot, match.binary, match.copy)]
    if own := [path for path in paths if path.endswith(".cu")]:
        return own
    sources = units_of(snapshot, match.binary.path)[: limits.SOURCES_SEARCHED]
    return [source for source in sources if not paths or not included_paths(snapshot, source).isdisjoint(paths)]


@query
def _first_build_with(snapshot: Snapshot, source: str) -> BuildKey | None:
    if kernels_in(snapshot, source):
        binaries = [binary_at(snapshot, path) for path in binaries_with_kernels_of(snapshot, source)]
    else:
        binaries = [binary for binary in built(snapshot).binaries if source in units_of(snapshot, binary.path)]
    having = {binary.build for binary in binaries}.union(_builds_by_source(snapshot).get(source, ()))
    places = _places(snapshot)
    leaders = [_leader_of(snapshot, build) for build in having if build in places]
    return min(leaders, key=lambda build: places[build], default=None)


@query
def _builds_by_source(snapshot: Snapshot) -> Mapping[str, frozenset[BuildKey]]:
    """As the build trees record it, built or not."""
    found: dict[str, frozenset[BuildKey]] = {}
    for tree in trees(snapshot):
        for compile in tree.records(snapshot).compiles:
            source = compile.sources[0]
            found[source] = found.get(source, frozenset()) | {BuildKey(tree.folder, compile.config)}
    return MappingProxyType(found)
