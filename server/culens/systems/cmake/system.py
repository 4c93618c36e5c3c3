"""CMake, as a build system."""

import os
import re
from collections.abc import Iterator, Sequence

from culens.errors import InputError
from culens.model.gap import Gap
from culens.model.system import BuildSystem, FileNames, Project, Syntax
from culens.model.tree import BuildTree
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.evaluation import CACHE_NAME, LISTS_NAME
from culens.systems.cmake.presets import PRESET_NAMES, presets
from culens.systems.cmake.project import CMakeProject
from culens.systems.cmake.roots import roots
from culens.systems.cmake.syntax import argument_of, command_of, has_cmake_name, is_cmake, parse
from culens.systems.cmake.trees import tree_at, trees
from culens.text.source import Edit, Source, Span


class CMake(BuildSystem):
    names = FileNames(
        project=(LISTS_NAME,),
        settings=PRESET_NAMES,
        suffixes=(".cmake",),
        tree=(CACHE_NAME,),
        generated_folders=("CMakeFiles",),
    )
    rules_package = "culens.systems.cmake.rules"

    def projects(self, snapshot: Snapshot) -> Sequence[Project]:
        return [
            CMakeProject(system="CMake", path=os.path.join(root, LISTS_NAME), folder=root, nested=nested)
            for root, nested in roots(snapshot).items()
        ]

    def trees(self, snapshot: Snapshot) -> Sequence[BuildTree]:
        return trees(snapshot).found

    def gaps(self, snapshot: Snapshot) -> Sequence[Gap]:
        return trees(snapshot).gaps

    def syntax_of(self, snapshot: Snapshot, source: Source) -> Syntax | None:
        if has_cmake_name(source.path):
            return _CMakeSyntax()
        if source.path.endswith(".json"):
            return Syntax() if any(source in presets(snapshot, root).sources for root in roots(snapshot)) else None
        # A header of nothing but macro calls parses as CMake too, so a project must really have included it.
        if is_cmake(source) and any(
            source.path in project.build_files(snapshot) for project in self.projects(snapshot)
        ):
            return _CMakeSyntax()
        return None

    def is_scratch(self, folder: str, name: str) -> bool:
        is_probe = folder.endswith("CMakeFiles") and not name.endswith(".dir")
        return is_probe or name in ("CMakeScratch", "CMakeTmp", ".cmake")

    def trees_named_by(self, snapshot: Snapshot, build_files: Sequence[str]) -> Iterator[str]:
        for root in dict.fromkeys(os.path.dirname(path) for path in build_files if path.endswith(PRESET_NAMES)):
            yield from _preset_trees(snapshot, root)

    def sources_behind(self, snapshot: Snapshot, tree_folder: str) -> str | None:
        try:
            folder = tree_at(snapshot, tree_folder).source_dir
        except InputError:  # reported among the gaps
            return None
        return folder if snapshot.files.saved(os.path.join(folder, LISTS_NAME)) else None


def _preset_trees(snapshot: Snapshot, root: str) -> Iterator[str]:
    for variant in presets(snapshot, root).variants.values():
        if variant.build_dir and snapshot.files.stamp(os.path.join(variant.build_dir, CACHE_NAME)):
            yield variant.build_dir


class _CMakeSyntax(Syntax):
    comment = "#"

    def statement_at(self, source: Source, offset: int) -> Span | None:
        command = parse(source).command_at(offset)
        return command.span if command else None

    def count_errors(self, source: Source) -> int:
        return len(parse(source).errors)

    def words_at(self, source: Source, offset: int) -> Span | None:
        argument = argument_of(Span(source, offset, offset))
        return argument.content if argument else None

    def may_be_for_a_compiler(self, word: Span) -> bool:
        command = command_of(word)
        if command is None or command.name in ("message", "option"):
            return False
        # cmake itself takes -G, for a generator.
        return word.text != "-G" or re.search(r"(?i)cuda|nvcc|compile|flags", command.span.text) is not None

    def laid_out(self, files: Files, edit: Edit) -> Edit:
        from culens.systems.cmake.fixes.formatting import laid_out

        return laid_out(edit, files)
