"""Which findings the user wants to see."""

import os

from culens.discovery.exclusion import is_excluded
from culens.discovery.layout import layout
from culens.discovery.ownership import is_left_to_its_vendor
from culens.model import heuristics
from culens.model.finding import Finding
from culens.model.system import BUILD_SYSTEMS, file_names
from culens.queries.snapshot import Snapshot
from culens.rules.suppression import is_suppressed
from culens.text.paths import is_under
from culens.workspace.projects import projects


def is_wanted(snapshot: Snapshot, finding: Finding) -> bool:
    path = finding.span.path
    if not is_the_users_own(snapshot, path):
        return False
    return not _is_in_another_part(snapshot, path) and not is_suppressed(snapshot, finding)


def is_the_users_own(snapshot: Snapshot, path: str) -> bool:
    if not os.path.isabs(path):  # the command line, the environment, or generated text
        return False
    return not is_excluded(path, snapshot.settings.exclude) and not is_left_to_its_vendor(snapshot, path)


def _is_in_another_part(snapshot: Snapshot, path: str) -> bool:
    """Where a part of a project was named, its own files count, and those above it that it inherits from."""
    folder, name = os.path.split(path)
    if any(is_under(folder, asked) or is_under(asked, folder) for asked in snapshot.folders):
        return False
    if name not in file_names(BUILD_SYSTEMS(snapshot)).project or layout(snapshot).named_trees:
        return False
    return not _is_added_from_outside(snapshot, path)


def _is_added_from_outside(snapshot: Snapshot, path: str) -> bool:
    """Whether a project that was named as a whole reads it, and it is no vendor's."""
    for project in projects(snapshot):
        is_named = any(is_under(project.folder, asked) for asked in snapshot.folders)
        if is_named and path in project.build_files(snapshot):
            shared = os.path.dirname(os.path.commonprefix([project.folder + os.sep, path]))
            return snapshot.settings.vendored or not heuristics.is_vendored(path[len(shared) :])
    return False
