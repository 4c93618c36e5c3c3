"""A walk that takes no name for granted: the one that a release gate needs."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from culens import limits
from culens.discovery.exclusion import is_excluded
from culens.discovery.layout import VERSION_CONTROL, layout
from culens.model.system import BUILD_SYSTEMS
from culens.queries.disk import UNREADABLE
from culens.queries.snapshot import Snapshot
from culens.text.paths import is_under


class EveryFile(NamedTuple):
    paths: Sequence[str]
    """One for each file, however many links lead to it."""
    unreadable_folders: Sequence[str]
    is_cut_short: bool


def every_file(snapshot: Snapshot, tops: Sequence[str]) -> EveryFile:
    """Links are followed. Only version control, a build tree's compiler probes and `exclude` keep it out."""
    files, exclude = snapshot.files, snapshot.settings.exclude
    by_real_path: dict[str, str] = {}
    entered: set[str] = set()
    unreadable, entries = [], 0
    # Links wait until last, so that what has a name of its own is found under that name.
    pending, links = list(reversed(tops)), list[str]()
    while (pending or links) and entries < limits.WORKSPACE_ENTRIES:
        path = pending.pop() if pending else links.pop()
        real = files.real_path(path)
        if not files.is_folder(path):
            by_real_path.setdefault(real, path)
        elif real not in entered:
            entered.add(real)
            listing = files.listing(path)
            if listing == UNREADABLE:
                unreadable.append(path)
            folders = frozenset(listing.folders)
            entries += len(listing.files) + len(listing.folders)
            for name in (*listing.files, *listing.folders):
                inner = os.path.join(path, name)
                if is_excluded(inner, exclude):
                    continue
                if name in listing.links:
                    links.append(inner)
                elif name not in folders:
                    by_real_path.setdefault(os.path.join(real, name), inner)
                elif not _holds_nothing_that_ships(snapshot, path, name):
                    pending.append(inner)
    return EveryFile(sorted(by_real_path.values()), unreadable, is_cut_short=bool(pending or links))


def _holds_nothing_that_ships(snapshot: Snapshot, folder: str, name: str) -> bool:
    if name in VERSION_CONTROL:
        return True
    is_scratch = any(system.is_scratch(folder, name) for system in BUILD_SYSTEMS(snapshot))
    return is_scratch and any(is_under(folder, tree) for tree in layout(snapshot).tree_folders)
