"""One walk over the workspace: where its CMake files, sources, build trees and binaries lie."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatch
from functools import cached_property

from culens import limits
from culens.buildtree.tree import CACHE_NAME, DATABASE_NAME, BuildTree
from culens.cmake.presets import Presets
from culens.errors import InputError
from culens.text.files import Files
from culens.text.paths import CODE_SUFFIXES, PRESET_NAMES, ancestors, is_cmake, is_code, is_under
from culens.text.pattern import lazy
from culens.workspace.snapshot import Input, Snapshot, part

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
_VENDORED = lazy(
    r"(?i)(?:^|/)(?:third[-_]?party|3rd[-_]?party|extern(?:als?)?|vendor(?:ed)?|_?deps|dependencies|submodules)/"
)


class Layout:
    def __init__(self, exclude: tuple[str, ...], tops: list[str]) -> None:
        self.exclude = exclude
        self.tops = tops
        """The folders that hold the user's own files."""
        self.folders: dict[str, int] = {}
        """Each with the time at which its entries last changed."""
        self.list_folders: list[str] = []
        """Those with a CMakeLists.txt."""
        self.cmake_files: list[str] = []
        self.code: list[str] = []
        self.tree_folders: list[str] = []
        self.named_trees: list[str] = []
        self.with_presets: list[str] = []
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
        while pending and self.entries < limits.WORKSPACE_ENTRIES:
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
            if not in_tree and not entries.keys().isdisjoint(PRESET_NAMES):
                self.with_presets.append(folder)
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
    found = Layout(snapshot.settings.exclude, snapshot.folders)
    for path in snapshot.paths:
        if os.path.isdir(path):
            found.walk(path)
        else:
            found.add_file(path, os.path.basename(path))
            found.folders.setdefault(os.path.dirname(path) + os.sep, _changed_at(os.path.dirname(path)))
    for folder in snapshot.settings.product_folders:
        found.walk(folder, only_products=True)
    for folder in found.with_presets:
        for variant in Presets(snapshot.files, folder).variants.values():
            if variant.build_dir and snapshot.files.stamp(os.path.join(variant.build_dir, CACHE_NAME)):
                found.walk(variant.build_dir, only_products=True)
    for path in (*snapshot.paths, *snapshot.settings.product_folders):
        if path not in found.list_folders and not (is_cmake(path) or is_code(path)):
            _add_sources_behind(found, path, snapshot.files)
    return found


def _add_sources_behind(found: Layout, path: str, files: Files) -> None:
    """A build tree, or a part of one, was named: its sources belong to the picture, and no other binaries do."""
    folder = next((above for above in ancestors(path) if os.path.isfile(os.path.join(above, CACHE_NAME))), None)
    if folder is None:
        return
    found.tree_folders += [folder] * (folder not in found.tree_folders)
    found.named_trees.append(folder)
    with suppress(InputError):  # reported where the trees are read
        source_dir = BuildTree(folder, files).source_dir
        if files.saved(os.path.join(source_dir, "CMakeLists.txt")) and source_dir not in found.folders:
            around = Layout(found.exclude, [])
            around.walk(source_dir)
            found.tops.append(source_dir)
            found.code += around.code
            found.cmake_files += around.cmake_files


@part(Input.DISK_ONLY)
def vendored(snapshot: Snapshot) -> Callable[[str], bool]:
    """Tests whether a path lies in other people's code: a submodule, or a folder named like third_party."""
    tops = sorted(layout(snapshot).tops, key=len, reverse=True)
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
