"""The build trees of all build systems."""

from culens.model.system import BUILD_SYSTEMS
from culens.model.tree import BuildTree, leading_first
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_under


@query
def trees(snapshot: Snapshot) -> tuple[BuildTree, ...]:
    return leading_first(snapshot, [tree for system in BUILD_SYSTEMS(snapshot) for tree in system.trees(snapshot)])


def tree_holding(snapshot: Snapshot, path: str) -> BuildTree | None:
    """The tree that a built file belongs to. It need not lie in it: a project can put its products elsewhere."""
    inside = [tree for tree in trees(snapshot) if is_under(path, tree.folder)]
    if inside:
        return max(inside, key=lambda tree: len(tree.folder))
    return next((tree for tree in trees(snapshot) if path in tree.records(snapshot).links), None)
