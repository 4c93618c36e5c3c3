"""One walk over the workspace: where its CMake files, sources, build trees and binaries lie."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from fnmatch import fnmatch
from functools import cached_property

from culens.buildtree.tree import CACHE_NAME, DATABASE_NAME
from culens.text.paths import CODE_SUFFIXES, is_under
from culens.workspace.snapshot import Input, Snapshot, part

MAX_ENTRIES = 1_000_000
_NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", "node_modules", "__pycache__", "CMakeScratch", "CMakeTmp", ".cache", ".ccache", ".cmake"}
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_CODE = frozenset(suffix[1:] for suffix in CODE_SUFFIXES)
_NEVER_BINARY = frozenset(
    """c txt md rst html htm css js ts json yaml yml toml xml py pyc pyi sh bat in make ninja d log rsp marks internal
    png jpg jpeg gif svg bmp ppm pgm pdf doc docx csv tsv dat npy npz pt pth onnx zip jar gz xz java scala r rd go rs
    cs ipynb tex cfg ini vcxproj sln props gitignore depend ii s tmp swp map""".split()  # noqa: SIM905
)
_VENDORED = re.compile(
    r"(?i)(?:^|/)(?:third[-_]?party|3rd[-_]?party|extern(?:als?)?|vendor(?:ed)?|_?deps|dependencies|submodules)/"
)


class Layout:
    def __init__(self, exclude: tuple[str, ...]) -> None:
        self.exclude = exclude
        self.folders: dict[str, int] = {}
        """Each with the time at which its entries last changed."""
        self.list_folders: list[str] = []
        """Those with a CMakeLists.txt."""
        self.cmake_files: list[str] = []
        self.code: list[str] = []
        self.tree_folders: list[str] = []
        self.databases: list[str] = []
        self.other_files: list[str] = []
        """Files that may be binaries."""
        self.entries = 0

    def is_excluded(self, path: str) -> bool:
        return any(is_under(path, pattern) or fnmatch(path, pattern) for pattern in self.exclude)

    def has_changed(self) -> bool:
        return any(_changed_at(folder) != known for folder, known in list(self.folders.items()))

    def walk(self, top: str, only_products: bool = False) -> None:
        pending = [(top, only_products)]
        while pending and self.entries < MAX_ENTRIES:
            folder, in_tree = pending.pop()
            if folder in self.folders:
                continue
            self.folders[folder] = _changed_at(folder)
            try:
                with os.scandir(folder) as found:
                    entries = {entry.name: entry for entry in found}
            except OSError:
                continue
            self.entries += len(entries)
            if folder != top and not _ENVIRONMENT_MARKS.isdisjoint(entries):
                continue
            if CACHE_NAME in entries:
                self.tree_folders.append(folder)
                in_tree = "CMakeLists.txt" not in entries
            own_files = folder.endswith("CMakeFiles")
            for name in sorted(entries):
                entry = entries[name]
                if self.exclude and self.is_excluded(entry.path):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    is_probe = own_files and not name.endswith(".dir")
                    if name not in _NEVER_ENTERED and not is_probe:
                        pending.append((entry.path, in_tree or name == "CMakeFiles"))
                elif not entry.is_symlink():
                    self.add_file(entry.path, name, in_tree)
                elif not in_tree and os.path.isfile(os.path.join(entry.path, CACHE_NAME)):
                    pending.append((entry.path, True))
                elif name.rpartition(".")[2] in (*_CODE, "txt", "cmake"):
                    self.add_file(entry.path, name, in_tree)

    def add_file(self, path: str, name: str, in_tree: bool = False) -> None:
        suffix = name.rpartition(".")[2].lower() if "." in name else ""
        if suffix in _CODE:
            self.code += [path] * (not in_tree)
        elif suffix == "cmake" or name == "CMakeLists.txt":
            self.cmake_files += [path] * (not in_tree)
            self.list_folders += [os.path.dirname(path)] * (suffix == "txt" and not in_tree)
        elif name == DATABASE_NAME:
            self.databases.append(path)
        elif suffix not in _NEVER_BINARY:
            self.other_files.append(path)

    @cached_property
    def code_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.code:
            found.setdefault(os.path.basename(path), []).append(path)
        return found


def _changed_at(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns
    except (OSError, ValueError):
        return 0


@part(Input.DISK_ONLY)
def layout(snapshot: Snapshot) -> Layout:
    found = Layout(snapshot.settings.exclude)
    for path in snapshot.paths:
        if os.path.isdir(path):
            found.walk(path)
        else:
            found.add_file(path, os.path.basename(path))
            found.folders.setdefault(os.path.dirname(path) + os.sep, _changed_at(os.path.dirname(path)))
    for folder in snapshot.settings.build_dirs:
        found.walk(folder, only_products=True)
    return found


@part(Input.DISK_ONLY)
def vendored(snapshot: Snapshot) -> Callable[[str], bool]:
    """Tests whether a path lies in other people's code: a submodule, or a folder named like third_party."""
    tops = sorted(snapshot.folders, key=len, reverse=True)
    submodules = []
    for top in tops:
        source = snapshot.files.saved(os.path.join(top, ".gitmodules"))
        names = re.findall(r"^\s*path\s*=\s*(.*\S)", source.text, re.M) if source else []
        submodules += [os.path.normpath(os.path.join(top, name)) for name in names]

    def is_vendored(path: str) -> bool:
        top = next((top for top in tops if is_under(path, top)), None)
        if top is None:
            return False
        by_name = _VENDORED.search(path[len(top) :].replace(os.sep, "/")) is not None
        return by_name or any(is_under(path, folder) and not is_under(top, folder) for folder in submodules)

    return is_vendored
