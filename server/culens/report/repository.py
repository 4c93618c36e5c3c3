"""Paths as GitHub wants them: from the top of the repository, with links resolved."""

import os

from culens.discovery.layout import layout
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_under, shown


@query
def repository_root(snapshot: Snapshot) -> str:
    """That of the checked paths, or of the sources behind a build tree. With no repository, the working folder."""
    files = snapshot.files
    checkout = files.getenv("GITHUB_WORKSPACE")
    checkout = files.real_path(checkout) if checkout else ""
    for folder in (*layout(snapshot).tops, snapshot.base):
        if root := _root_above(files, files.real_path(folder), checkout):
            return root
    return files.real_path(snapshot.base)


def _root_above(files: Files, folder: str, checkout: str) -> str:
    """`checkout` is the folder in which GitHub Actions puts the repository, unless a workflow names one below it."""
    root = _nearest(files, folder)
    while root and _is_submodule(files, root) and (outer := _nearest(files, os.path.dirname(root))):
        if outer == root:
            break
        root = outer
    if checkout and is_under(folder, checkout) and (_has_git(files, checkout) or not is_under(root, checkout)):
        return checkout
    return root


def _has_git(files: Files, folder: str) -> bool:
    return files.exists(os.path.join(folder, ".git"))


def _nearest(files: Files, folder: str) -> str:
    *_, top = files.ancestors(folder)
    return top if _has_git(files, top) else ""


def _is_submodule(files: Files, root: str) -> bool:
    """A work tree has a .git file too, but that leads to `worktrees/NAME`."""
    link = files.saved(os.path.join(root, ".git"))
    parts = link.text.strip().replace("\\", "/").split("/") if link else []
    return "modules" in parts and parts[-2:-1] != ["worktrees"]


def repository_path(snapshot: Snapshot, path: str) -> str:
    """Absolute for a file outside the repository."""
    if not os.path.isabs(path):  # the command line or the environment
        path = snapshot.paths[0]
    root, real = repository_root(snapshot), snapshot.files.real_path(path)
    return shown(real if is_under(real, root) else path, root)
