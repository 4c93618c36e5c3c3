"""Every command line of the workspace: from CMake, from compilation databases and from comments."""

from __future__ import annotations

import os
from typing import NamedTuple

from culens.buildtree.database import read_database
from culens.cmake.generate import Planned
from culens.cuda.comments import commands_in_comments
from culens.errors import InputError
from culens.text.paths import CUDA_SUFFIXES, is_under
from culens.text.source import Span
from culens.toolchain.compile import CommandLine, Compile, System
from culens.toolchain.toolkit import installed_version, parse_version
from culens.workspace.layout import layout
from culens.workspace.projects import projects, untrusted_folders
from culens.workspace.snapshot import Input, Snapshot, part
from culens.workspace.trees import trees


class Databases(NamedTuple):
    compiles: list[Compile]
    problems: dict[Span, str]


@part(Input.DISK_ONLY)
def databases(snapshot: Snapshot) -> Databases:
    """What other build systems recorded. A CMake project's own database, or a copy of it, says nothing new."""
    result = Databases([], {})
    toolkit = parse_version(snapshot.settings.toolkit)
    for path in layout(snapshot).databases:
        source = snapshot.files.saved(path)
        try:
            if source is None:
                raise InputError("it is too large, or is not a readable file")
            is_whole = source.text[-100:].rstrip().endswith("]")
            if not (
                is_whole and "CMakeFiles/" in source.text and (layout(snapshot).list_folders or trees(snapshot).found)
            ):
                result.compiles.extend(read_database(source, snapshot.files, toolkit=toolkit))
        except InputError as error:
            result.problems[Span.of_file(path)] = f"This compilation database is not read: {error}."
    return result


@part(Input.CUDA_TEXT)
def commented(snapshot: Snapshot) -> list[Compile]:
    compiles = []
    for path in dict.fromkeys((*layout(snapshot).code, *snapshot.files.unsaved)):
        source = snapshot.files.read(path) if path.lower().endswith(CUDA_SUFFIXES) else None
        for flags in source.derived(commands_in_comments) if source else ():
            toolkit = parse_version(snapshot.settings.toolkit) or installed_version("nvcc", untrusted_folders(snapshot))
            compiles.append(
                Compile((path,), os.path.basename(path), "", CommandLine(flags, "nvcc", toolkit), System.COMMENT)
            )
    return compiles


@part(Input.CMAKE_TEXT)
def _by_line(snapshot: Snapshot) -> dict[CommandLine, list[Compile]]:
    found: dict[CommandLine, list[Compile]] = {}
    planned = [compile for project in projects(snapshot) for compile in project.compiles]
    for compile in (*planned, *databases(snapshot).compiles):
        found.setdefault(compile.line, []).append(compile)
    return found


@part(Input.CMAKE_TEXT | Input.CUDA_TEXT)
def command_lines(snapshot: Snapshot) -> dict[CommandLine, list[Compile]]:
    """Each distinct command line, with the compiles that use it."""
    return _by_line(snapshot) | {compile.line: [compile] for compile in commented(snapshot)}


def asked_compiles(snapshot: Snapshot) -> list[Compile]:
    """One answer for each source, target and configuration, within the paths that were asked about."""
    planned = [compile for project in projects(snapshot) for build in project.shown for compile in build.compiles]
    with_project = {variant.build_dir for project in projects(snapshot) for variant in project.request.trees}
    wanted = snapshot.settings.config.upper()
    orphans = [tree for tree in trees(snapshot).found if tree.folder not in with_project]
    recorded = [c for tree in orphans for c in tree.records.compiles if wanted in ("", c.config.upper())]
    return [*(compile for compile in planned if _is_asked(snapshot, compile)), *recorded, *databases(snapshot).compiles]


def _is_asked(snapshot: Snapshot, compile: Planned) -> bool:
    places = (compile.site.directory.source_dir, compile.build.variant.build_dir, *compile.sources)
    whole = (path for path in snapshot.paths if not os.path.isdir(path) and not path.endswith(".cu"))
    return any(is_under(place, path) for place in places for path in snapshot.paths) or any(whole)
