"""Finds the root projects of a workspace."""

import os
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

from culens.discovery.layout import layout
from culens.discovery.ownership import is_left_to_its_vendor
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake.builds import is_same_folder, request
from culens.systems.cmake.file_names import LISTS_NAME, PRESET_NAMES
from culens.systems.cmake.own_files import cmake_files
from culens.systems.cmake.presets import presets
from culens.systems.cmake.syntax import has_cmake_name, parse
from culens.systems.cmake.trees import trees
from culens.systems.cmake.variants import first_build
from culens.text.paths import is_code, is_under
from culens.text.pattern import lazy
from culens.text.source import Source

_MENTIONS_CUDA = lazy(r"CUDA|cuda|Cuda|NVCC|nvcc|Kokkos|\.cu\b|CMAKE_CXX_COMPILER +.?\$")


def roots(snapshot: Snapshot) -> Mapping[str, bool]:
    """The top folder of each project, and whether it lies inside another."""
    return _search(snapshot)[0]


def vendored_roots(snapshot: Snapshot) -> Sequence[str]:
    """Other people's CUDA projects that no project here adds. They are not judged."""
    return _search(snapshot)[1]


@query
def _search(snapshot: Snapshot) -> tuple[Mapping[str, bool], Sequence[str]]:
    finder, found = _Finder(snapshot), layout(snapshot)
    with_lists = _folders_with_lists(found.build_files)
    for path in snapshot.paths:
        if path in with_lists:
            finder.add_root_above(path)
        elif any(is_under(path, tree) for tree in found.named_trees):
            continue
        elif snapshot.files.is_folder(path):
            has_code = any(is_under(file, path) for file in found.code)
            if has_code and not any(is_under(folder, path) for folder in with_lists):
                finder.add_root_above(path, for_a_file=True)
        elif has_cmake_name(path) or is_code(path) or os.path.basename(path) in PRESET_NAMES:
            finder.add_root_above(os.path.dirname(path), for_a_file=True)
    opened = [path for path in snapshot.open_paths if any(is_under(path, asked) for asked in snapshot.paths)]
    finder.add_roots_within([*with_lists, *_folders_with_lists(opened)])
    for tree in trees(snapshot).found:
        known = any(is_same_folder(snapshot.files, tree.source_dir, root) for root in finder.found)
        if tree.folder in found.named_trees and not known and lists_in(snapshot, tree.source_dir):
            finder.found[tree.source_dir] = False
    return MappingProxyType(finder.found), tuple(finder.vendored)


def lists_in(snapshot: Snapshot, folder: str) -> Source | None:
    return snapshot.files.read(os.path.join(folder, LISTS_NAME))


@query
def standalone_folders(snapshot: Snapshot) -> tuple[str, ...]:
    """All that can be the top of a project."""
    folders = _folders_with_lists(layout(snapshot).build_files)
    return tuple(folder for folder in folders if (source := lists_in(snapshot, folder)) and _stands_alone(source))


def _folders_with_lists(paths: Iterable[str]) -> list[str]:
    return [os.path.dirname(path) for path in paths if path.endswith(os.sep + LISTS_NAME)]


def _stands_alone(source: Source) -> bool:
    return {"project", "cmake_minimum_required"} <= {command.name for command in parse(source).commands}


def _mentions_cuda(source: Source) -> bool:
    return _MENTIONS_CUDA.search(source.text) is not None


def _parents(folder: str) -> list[str]:
    parents = []
    while (parent := os.path.dirname(folder)) != folder:
        parents.append(folder := parent)
    return parents


class _Finder:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.found: dict[str, bool] = {}
        self.vendored: list[str] = []

    def _reaches(self, root: str, folder: str) -> bool:
        return folder in first_build(self.snapshot, root).evaluation.directories

    def add_root_above(self, folder: str, for_a_file: bool = False) -> None:
        """The outermost project above that reaches a folder, or else the nearest."""
        snapshot = self.snapshot
        above = {root: source for root in snapshot.files.ancestors(folder) if (source := lists_in(snapshot, root))}
        if not above or (not for_a_file and list(above) == [folder]):
            return
        nearest = next(iter(above))
        for root, source in reversed(above.items()):
            is_part_of_it = _stands_alone(source) and not _stands_alone(above[nearest])
            if root == nearest or is_part_of_it or self._reaches(root, nearest):
                self.found.setdefault(root, False)
                return

    def add_roots_within(self, folders: list[str]) -> None:
        snapshot = self.snapshot
        with_lists = {*folders, *self.found}
        for folder in sorted(folders, key=len):
            parents = _parents(folder)
            if folder in self.found or any(self._reaches(root, folder) for root in parents if root in self.found):
                continue
            source, nested = lists_in(snapshot, folder), not with_lists.isdisjoint(parents)
            if source is None or (nested and not _stands_alone(source)):
                continue
            if is_left_to_its_vendor(snapshot, source.path):
                is_outermost = not any(is_under(folder, other) for other in self.vendored)
                if is_outermost and self._may_use_cuda(folder):
                    self.vendored.append(folder)
            elif self._may_use_cuda(folder):
                self.found[folder] = nested

    def _may_use_cuda(self, folder: str) -> bool:
        snapshot = self.snapshot
        top = lists_in(snapshot, folder)
        if top and top.derived(_mentions_cuda):
            return True
        if any(
            source and source.derived(_mentions_cuda)
            for source in map(snapshot.files.read, cmake_files(snapshot, folder))
        ):
            return True
        if any(path.endswith(".cu") and is_under(path, folder) for path in layout(snapshot).code):
            return True
        given = request(snapshot, folder)  # the compiler may be a wrapper around nvcc
        variants = (given.variant, *given.trees, *presets(snapshot, folder).usable)
        values = [value for variant in variants for _, value in (*variant.defines, *variant.environment)]
        return any("nvcc" in value for value in (*values, snapshot.files.getenv("CXX") or ""))
