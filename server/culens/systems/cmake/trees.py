"""The workspace's CMake build trees. The code that reads one is loaded only if there is one."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from culens.discovery.layout import layout
from culens.errors import InputError
from culens.model.gap import Gap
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


def tree_at(snapshot: Snapshot, folder: str) -> CMakeTree:
    """Raises InputError if its cache cannot be used."""
    from culens.systems.cmake.buildtree.tree import read_tree

    return read_tree(snapshot, folder)
