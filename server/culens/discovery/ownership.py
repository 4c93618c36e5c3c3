"""Whose files are whose: other people's code in the workspace, and the folders in which nothing is run."""

import os
import re

from culens.discovery.layout import layout
from culens.model import heuristics
from culens.model.system import BUILD_SYSTEMS, file_names
from culens.queries.programs import installed_version
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_under
from culens.toolchain.toolkit import Version, parse_version


@query
def _submodules(snapshot: Snapshot) -> tuple[str, ...]:
    found = []
    for top in layout(snapshot).tops:
        source = snapshot.files.saved(os.path.join(top, ".gitmodules"))
        names = re.findall(r"^\s*path\s*=\s*(.*\S)", source.text, re.M) if source else []
        found += [os.path.normpath(os.path.join(top, name)) for name in names]
    return tuple(found)


def is_left_to_its_vendor(snapshot: Snapshot, path: str) -> bool:
    """Whether a path lies in a submodule or a folder named like third_party, and the settings do not ask for those."""
    top = max((top for top in layout(snapshot).tops if is_under(path, top)), key=len, default=None)
    if top is None or snapshot.settings.vendored:
        return False
    if heuristics.is_vendored(path[len(top) :]):
        return True
    return any(is_under(path, folder) and not is_under(top, folder) for folder in _submodules(snapshot))


def _untrusted_folders(snapshot: Snapshot) -> tuple[str, ...]:
    """The workspace, with the repositories and projects that it is part of."""
    files, found = snapshot.files, layout(snapshot)
    marks = (".git", *file_names(BUILD_SYSTEMS(snapshot)).project)
    above = dict.fromkeys(parent for folder in snapshot.folders for parent in files.ancestors(folder))
    projects = [folder for folder in above if any(files.exists(os.path.join(folder, mark)) for mark in marks)]
    return tuple(dict.fromkeys((*found.tops, *projects, *found.product_folders)))


@query
def version_on_path(snapshot: Snapshot, program: str) -> Version:
    """Of a program outside the workspace; empty if there is none."""
    remember = snapshot.settings.cache and program != "nvcc"  # nvcc answers at once, and may be a wrapper for several
    return parse_version(installed_version(snapshot.files, program, _untrusted_folders(snapshot), remember))
