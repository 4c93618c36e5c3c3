"""Finds the root projects of a workspace."""

from __future__ import annotations

import os
from functools import partial

from culens.cmake.commands.project import given_value
from culens.cmake.fates import Fates
from culens.cmake.generate import Build, Planned
from culens.cmake.model import Host, Variant
from culens.cmake.project import Project, Request
from culens.cmake.syntax import parse
from culens.errors import InputError
from culens.text.paths import PRESET_NAMES, ancestors, is_cmake, is_code, is_under
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.text.spelling import suggestion
from culens.toolchain.toolkit import installed_version, parse_version
from culens.workspace.layout import layout, vendored
from culens.workspace.snapshot import Input, Snapshot, part
from culens.workspace.trees import correct, trees

_MENTIONS_CUDA = lazy(r"CUDA|cuda|Cuda|NVCC|nvcc|\.cu\b")


def _lists_in(snapshot: Snapshot, folder: str) -> Source | None:
    return snapshot.files.read(os.path.join(folder, "CMakeLists.txt"))


def _stands_alone(source: Source) -> bool:
    return {"project", "cmake_minimum_required"} <= {command.name for command in parse(source).commands}


def _mentions_cuda(source: Source) -> bool:
    return _MENTIONS_CUDA.search(source.text) is not None


class _Finder:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.found: dict[str, Project] = {}
        settings = snapshot.settings
        untrusted = untrusted_folders(snapshot)
        self.host = Host(
            snapshot.files,
            partial(installed_version, "nvcc", untrusted),
            partial(installed_version, "cmake", untrusted, settings.cache),
            snapshot.outdated.is_set,
            snapshot.detailed,
        )
        defines = {name: given_value("command line", value) for name, value in settings.define}
        config = settings.config or defines.get("CMAKE_BUILD_TYPE", "")
        defines.pop("CMAKE_BUILD_TYPE", None)
        variant = Variant(defines=tuple(defines.items()), toolkit=parse_version(settings.toolkit))
        self.request = Request(variant, config, settings.preset)

    def make(self, root: str, nested: bool = False) -> Project:
        snapshot, toolkit = self.snapshot, self.request.variant.toolkit
        own = {tree.folder: tree for tree in trees(snapshot).found if _same_folder(tree.source_dir, root)}
        variants = [tree.variant(f"the build tree {snapshot.name(tree.folder)}") for tree in own.values()]
        request = self.request._replace(trees=tuple(v._replace(toolkit=toolkit or v.toolkit) for v in variants))
        if not toolkit and (known := next((variant.toolkit for variant in variants if variant.toolkit), None)):
            request = request._replace(variant=request.variant._replace(toolkit=known))
        project = Project(self.host, root, request, nested)
        files = snapshot.files

        def by_tree(build: Build) -> None:
            if build.variant.configured:
                correct(build, own[build.variant.build_dir], files)

        project.correct = by_tree
        return project

    def add_root_above(self, folder: str, file: str = "") -> None:
        """The outermost project above that reaches a folder, or the nearest if a file lies beside none."""
        candidates = [above for above in ancestors(folder) if _lists_in(self.snapshot, above)]
        if not candidates or (not file and candidates == [folder]):
            return
        for root in reversed(candidates):
            project = self.found.get(root) or self.make(root)
            source = _lists_in(self.snapshot, root)
            if root == candidates[0] or project.reaches(candidates[0]):
                self.found[root] = project
                return
            if (
                source
                and _stands_alone(source)
                and not _stands_alone(_lists_in(self.snapshot, candidates[0]) or source)
            ):
                self.found[root] = project
                return

    def add_roots_within(self, folders: list[str]) -> None:
        snapshot = self.snapshot
        with_lists = {*folders, *self.found}
        for folder in sorted(folders, key=len):
            outer = [self.found[above] for above in _parents(folder) if above in self.found]
            if folder in self.found or any(project.reaches(folder) for project in outer):
                continue
            source = _lists_in(snapshot, folder)
            nested = any(above in with_lists for above in _parents(folder))
            if source is None or (nested and not _stands_alone(source)):
                continue
            if not snapshot.settings.vendored and vendored(snapshot)(source.path):
                continue
            if self._uses_cuda(folder):
                self.found[folder] = self.make(folder, nested)

    def _uses_cuda(self, folder: str) -> bool:
        files, found = self.snapshot.files, layout(self.snapshot)
        paths = (os.path.join(folder, "CMakeLists.txt"), *(p for p in found.cmake_files if is_under(p, folder)))
        mentioned = any(source and source.derived(_mentions_cuda) for source in map(files.read, paths))
        return mentioned or any(path.endswith(".cu") and is_under(path, folder) for path in found.code)


def _parents(folder: str) -> list[str]:
    parents = []
    while (parent := os.path.dirname(folder)) != folder:
        parents.append(folder := parent)
    return parents


@part(Input.DISK_ONLY)
def untrusted_folders(snapshot: Snapshot) -> tuple[str, ...]:
    """The workspace, with the repositories and projects that it is part of. No program in them is run."""
    marks = (".git", "CMakeLists.txt")
    above = [parent for folder in snapshot.folders for parent in ancestors(folder)]
    projects = [folder for folder in above if any(os.path.exists(os.path.join(folder, mark)) for mark in marks)]
    return tuple(dict.fromkeys((*layout(snapshot).tops, *projects, *snapshot.settings.product_folders)))


def _same_folder(one: str, other: str) -> bool:
    return one == other or os.path.realpath(one) == os.path.realpath(other)


@part(Input.CMAKE_TEXT)
def projects(snapshot: Snapshot) -> list[Project]:
    finder, found = _Finder(snapshot), layout(snapshot)
    for path in snapshot.paths:
        if path not in found.list_folders and any(is_under(path, tree) for tree in found.named_trees):
            continue
        if path in found.list_folders:
            finder.add_root_above(path)
        elif os.path.isdir(path):
            if any(is_under(file, path) for file in found.code) and not any(
                is_under(f, path) for f in found.list_folders
            ):
                finder.add_root_above(path, path)
        elif is_cmake(path) or is_code(path) or os.path.basename(path) in PRESET_NAMES:
            finder.add_root_above(os.path.dirname(path), path)
    unsaved = [os.path.dirname(path) for path in snapshot.files.unsaved if os.path.basename(path) == "CMakeLists.txt"]
    finder.add_roots_within([*found.list_folders, *(f for f in unsaved if any(is_under(f, p) for p in snapshot.paths))])
    for tree in trees(snapshot).found:
        asked_for = tree.folder in found.named_trees
        known = any(_same_folder(tree.source_dir, root) for root in finder.found)
        if asked_for and not known and _lists_in(snapshot, tree.source_dir):
            finder.found[tree.source_dir] = finder.make(tree.source_dir)
    result = list(finder.found.values())
    preset, names = snapshot.settings.preset, [name for project in result for name in project.presets.variants]
    if preset and preset not in names:
        raise InputError(f"there is no configure preset '{preset}'{suggestion(preset, names)}")
    return result


@part(Input.CMAKE_TEXT)
def fates(snapshot: Snapshot) -> dict[Project, Fates]:
    return {project: Fates(project) for project in projects(snapshot)}


def project_of(snapshot: Snapshot, compile: Planned) -> Project:
    return next(project for project in projects(snapshot) if project.root == compile.build.evaluation.root.source_dir)
