"""The build trees of all build systems."""

from culens.model.system import BUILD_SYSTEMS
from culens.model.tree import BuildTree, leading_first
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_under
from culens.toolchain.meaning import Device


@query
def trees(snapshot: Snapshot) -> tuple[BuildTree, ...]:
    return leading_first(snapshot, [tree for system in BUILD_SYSTEMS(snapshot) for tree in system.trees(snapshot)])


def tree_that_made(snapshot: Snapshot, path: str, states: set[Device]) -> BuildTree | None:
    """It need not hold the file: a project can put its products elsewhere, and several trees in one place."""
    linking = [tree for tree in trees(snapshot) if path in tree.records(snapshot).links]
    if len(linking) > 1:
        return max(linking, key=lambda tree: _signs_of_the_last_link(snapshot, tree, path, states))
    holding = [tree for tree in trees(snapshot) if is_under(path, tree.folder)]
    return max(linking or holding, key=lambda tree: len(tree.folder), default=None)


def _signs_of_the_last_link(
    snapshot: Snapshot, tree: BuildTree, path: str, states: set[Device]
) -> tuple[bool, bool, int]:
    """Its objects are there, its commands give the states that the file has, and it compiled last before the link."""
    records, files = tree.records(snapshot), snapshot.files
    compiles = records.compiles_in(path)
    inputs = [*records.links[path].inputs, *(compile.output for compile in compiles)]
    times = [files.modified(name) for name in inputs if is_under(name, tree.folder)]
    before_the_link = [time for time in times if 0 < time <= files.modified(path)]
    return bool(before_the_link), {compile.device for compile in compiles} == states, max(before_the_link, default=0)
