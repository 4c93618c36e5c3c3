"""The workspace's CMake build trees. The code that reads one is loaded only if there is one."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from culens import limits
from culens.discovery.layout import layout
from culens.errors import InputError
from culens.model.gap import Gap, Hides
from culens.model.tree import leading_first
from culens.queries.frozen import Frozen
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake.file_names import CACHE_NAME
from culens.text.source import Span

if TYPE_CHECKING:
    from culens.systems.cmake.buildtree.tree import CMakeTree


class Trees(Frozen):
    found: Sequence[CMakeTree]
    """The leading one first."""
    gaps: Sequence[Gap]


@query
def trees(snapshot: Snapshot) -> Trees:
    found, gaps = [], []
    for folder in layout(snapshot).tree_folders:
        cache = os.path.join(folder, CACHE_NAME)
        if folder.endswith("-subbuild") or not snapshot.files.exists(cache):  # FetchContent's own, or not CMake's
            continue
        try:
            found.append(tree_at(snapshot, folder))
        except InputError as error:
            gaps.append(Gap(Span.of_file(cache), f"This build tree is not read: {error}."))
    return Trees(found=leading_first(snapshot, found), gaps=tuple(gaps))


def gaps_in_dependency_logs(snapshot: Snapshot) -> Iterator[Gap]:
    """Apart from `trees`, which must not run again whenever a build adds to a log."""
    for tree in trees(snapshot).found:
        log = os.path.join(tree.folder, ".ninja_deps")
        if (stamp := snapshot.files.stamp(log)) and stamp.size > limits.DEPENDENCY_LOG_BYTES:
            message = f"Only {limits.DEPENDENCY_LOG_BYTES >> 20} MB of this are read, so an old binary may pass as new."
            yield Gap(Span.of_file(log), message, Hides.FINDINGS)


def tree_at(snapshot: Snapshot, folder: str) -> CMakeTree:
    """Raises InputError if its cache cannot be used."""
    from culens.systems.cmake.buildtree.tree import read_tree

    return read_tree(snapshot, folder)
