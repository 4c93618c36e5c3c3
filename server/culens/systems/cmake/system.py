"""CMake, as a build system. The evaluator is loaded on first use: reading binaries does not need it."""

import os
from collections.abc import Collection, Iterator, Sequence

from culens.errors import InputError
from culens.model.gap import Gap
from culens.model.system import BuildSystem, FileNames, Project, Syntax
from culens.model.tree import BuildTree
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.file_names import CACHE_NAME, LISTS_NAME, PRESET_NAMES
from culens.systems.cmake.trees import gaps_in_dependency_logs, tree_at, trees
from culens.text.source import Source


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
        from culens.systems.cmake.project import projects

        return projects(snapshot)

    def projects_reading(self, snapshot: Snapshot, paths: Collection[str]) -> Sequence[Project]:
        from culens.systems.cmake.project import projects_reading

        return projects_reading(snapshot, paths)

    def trees(self, snapshot: Snapshot) -> Sequence[BuildTree]:
        return trees(snapshot).found

    def gaps(self, snapshot: Snapshot) -> Sequence[Gap]:
        from culens.systems.cmake.gaps import of_vendored_projects

        return (*trees(snapshot).gaps, *gaps_in_dependency_logs(snapshot), *of_vendored_projects(snapshot))

    def syntax_of(self, snapshot: Snapshot, source: Source) -> Syntax | None:
        from culens.systems.cmake.file_syntax import syntax_of

        return syntax_of(snapshot, source)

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
    from culens.systems.cmake.presets import presets

    for variant in presets(snapshot, root).variants.values():
        if variant.build_dir and snapshot.files.stamp(os.path.join(variant.build_dir, CACHE_NAME)):
            yield variant.build_dir
