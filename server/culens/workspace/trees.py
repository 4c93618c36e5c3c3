"""The workspace's build trees, and how what they record corrects a prediction."""

from __future__ import annotations

import os
from typing import NamedTuple

from culens.buildtree.tree import CACHE_NAME, BuildTree
from culens.cmake.generate import Build, Planned
from culens.errors import InputError
from culens.text.files import Files
from culens.text.paths import is_under
from culens.text.source import Span
from culens.toolchain.compile import CommandLine, Compile, Flag, System, environment_flags
from culens.workspace.layout import layout
from culens.workspace.snapshot import Input, Snapshot, part


class Trees(NamedTuple):
    found: list[BuildTree]
    """The newest first."""
    problems: dict[Span, str]

    def holding(self, path: str) -> BuildTree | None:
        """The tree that a built file belongs to. It need not lie in it: a project can put its products elsewhere."""
        inside = [tree for tree in self.found if is_under(path, tree.folder)]
        if inside:
            return max(inside, key=lambda tree: len(tree.folder))
        return next((tree for tree in self.found if path in tree.records.links), None)


@part(Input.DISK_ONLY)
def trees(snapshot: Snapshot) -> Trees:
    result = Trees([], {})
    for folder in layout(snapshot).tree_folders:
        if os.path.basename(folder).endswith("-subbuild"):  # FetchContent's own scaffolding
            continue
        try:
            result.found.append(BuildTree(folder, snapshot.files))
        except InputError as error:
            result.problems[Span.of_file(os.path.join(folder, CACHE_NAME))] = f"This build tree is not read: {error}."
    leading = snapshot.settings.leading_build
    result.found.sort(key=lambda tree: (tree.folder != leading, -tree.generated_at))
    return result


def text_changed_at(build: Build, files: Files) -> float:
    """When the CMake text behind a build last changed, in nanoseconds; infinity if it has unsaved changes."""
    paths = [path for path in build.evaluation.sources if os.path.isabs(path)]
    if any(map(files.is_edited, paths)):
        return float("inf")
    return max((found[1] for path in paths if (found := files.stamp(path))), default=0)


def correct(build: Build, tree: BuildTree, files: Files) -> None:
    """Replaces predicted flags by recorded ones, unless the text has changed since. Origins carry over."""
    if text_changed_at(build, files) > tree.generated_at:
        return
    recorded = [compile for compile in tree.records.compiles if compile.config.upper() == build.config.upper()]
    if not recorded:
        return
    by_source = {(source, planned.target): planned for planned in build.compiles for source in planned.sources}
    by_source |= {
        (s, ""): planned for planned in build.compiles if planned.system is System.FINDCUDA for s in planned.sources
    }
    groups: dict[tuple[CommandLine, str, Planned | None], list[Compile]] = {}
    for compile in recorded:
        planned = by_source.get((compile.sources[0], compile.target)) or by_source.get((compile.sources[0], ""))
        groups.setdefault((compile.line, compile.target, planned), []).append(compile)
    build.compiles = [planned for planned in build.compiles if planned.system is System.CUSTOM]
    for (line, target, planned), compiles in groups.items():
        sources = tuple(compile.sources[0] for compile in compiles)
        owner = planned.owner if planned else next(iter(build.evaluation.targets_named(target)), None)
        new = Planned(
            sources, owner.name if owner else target, build.config, _with_origins(line, planned), System.RECORDED
        )
        new.build, new.owner, new.recorded = build, owner, True
        new.site = planned.site if planned else owner.site if owner else build.evaluation.nowhere
        new.system = planned.system if planned else System.NATIVE if owner else System.RECORDED
        new.build_type = planned.build_type if planned else build.config
        build.compiles.append(new)


def _with_origins(recorded: CommandLine, planned: Planned | None) -> CommandLine:
    predicted: dict[str, list[Flag]] = {}
    for flag in planned.line.flags if planned else ():
        predicted.setdefault(flag.text, []).append(flag)
    flags = [
        predicted[flag.text].pop(0)._replace(guard=flag.guard, opaque=False) if predicted.get(flag.text) else flag
        for flag in recorded.flags
    ]
    meaning = recorded.meaning
    if meaning.compiler == "nvcc":
        flags = [*environment_flags("NVCC_PREPEND_FLAGS"), *flags, *environment_flags("NVCC_APPEND_FLAGS")]
    broken = any(flag.via.startswith("CMAKE_CUDA_FLAGS") and ";" in flag.text for flag in flags)
    return CommandLine(flags, meaning.compiler, meaning.toolkit, broken)
