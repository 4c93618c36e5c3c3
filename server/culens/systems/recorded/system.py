"""Recorded commands, as a build system. Nothing is predicted, and only comments are ever edited."""

import os
from collections.abc import Iterable, Sequence

from culens import limits
from culens.cuda.comments import commands_in_comments, first_unread_call
from culens.discovery.layout import layout
from culens.discovery.ownership import version_on_path
from culens.errors import InputError
from culens.model.change import Change, Proposal
from culens.model.compile import Build, Compile
from culens.model.gap import Gap, Hides
from culens.model.system import BUILD_SYSTEMS, BuildSystem, FileNames, Project, file_names
from culens.model.variant import Origin, Variant
from culens.queries.snapshot import Snapshot, query
from culens.systems.recorded.commands import RECORD, gaps_in_commands
from culens.systems.recorded.database import DATABASE_NAME, read_database
from culens.text.paths import CUDA_SUFFIXES
from culens.text.source import Source, Span
from culens.toolchain.command_line import CommandLine
from culens.toolchain.toolkit import parse_version

_COMMENTS = "<comments>"
_IN_A_COMMENT = Variant(Origin.COMMENT)


class RecordedCommands(BuildSystem):
    names = FileNames(records=(DATABASE_NAME,))

    def projects(self, snapshot: Snapshot) -> Sequence[Project]:
        databases = [_Database(system="the database", path=path) for path in layout(snapshot).records]
        return [*databases, _Comments(system="the comment", path=_COMMENTS)]


class _Database(Project):
    def first_build(self, snapshot: Snapshot) -> Build:
        return _read(snapshot, self.path)[0]

    def gaps(self, snapshot: Snapshot) -> Sequence[Gap]:
        return _read(snapshot, self.path)[1]


class _Comments(Project):
    """All the nvcc commands in the comments of the workspace's CUDA sources."""

    def first_build(self, snapshot: Snapshot) -> Build:
        return _commented(snapshot)

    def shown_builds(self, snapshot: Snapshot) -> Sequence[Build]:
        """A comment only suggests a command, so it does not count as what a source gets."""
        return ()

    def gaps(self, snapshot: Snapshot) -> Sequence[Gap]:
        message = f"Only the first {limits.COMMANDS_IN_COMMENTS} mentions of nvcc in a source are checked."
        paths = dict.fromkeys(compile.sources[0] for compile in _commented(snapshot).compiles)
        unread = (source.derived(first_unread_call) for source in filter(None, map(snapshot.files.read, paths)))
        return [Gap(span, message, Hides.FINDINGS) for span in unread if span]

    def propose(self, snapshot: Snapshot, change: Change) -> Iterable[Proposal]:
        from culens.systems.editing.editor import FlagEditor

        return FlagEditor().propose(change)


@query
def _read(snapshot: Snapshot, path: str) -> tuple[Build, Sequence[Gap]]:
    empty = Build(project=path, variant=RECORD, config="", compiles=())
    source = snapshot.files.saved(path)
    try:
        if source is None:
            raise InputError("it is too large, or is not a readable file")
        if _repeats_a_project(snapshot, source):
            return empty, ()
        compiles = read_database(source, snapshot.files, toolkit=parse_version(snapshot.settings.toolkit))
    except InputError as error:
        return empty, (Gap(Span.of_file(path), f"This compilation database is not read: {error}."),)
    return empty.replace(compiles=tuple(compiles), build_files={path: source}), gaps_in_commands(compiles, path)


def _repeats_a_project(snapshot: Snapshot, database: Source) -> bool:
    """Another build system's own database, or a copy of it, says nothing new. One that is cut off is reported."""
    found, names = layout(snapshot), file_names(BUILD_SYSTEMS(snapshot))
    if not database.text.rstrip().endswith("]"):
        return False
    has_projects = any(os.path.basename(path) in names.project for path in found.build_files)
    has_trees = any(system.trees(snapshot) for system in BUILD_SYSTEMS(snapshot))
    return (has_projects or has_trees) and any(f"{folder}/" in database.text for folder in names.generated_folders)


@query
def _commented(snapshot: Snapshot) -> Build:
    compiles = []
    for path in dict.fromkeys((*layout(snapshot).code, *snapshot.open_paths)):
        source = snapshot.files.read(path) if path.lower().endswith(CUDA_SUFFIXES) else None
        for flags in source.derived(commands_in_comments) if source else ():
            toolkit = parse_version(snapshot.settings.toolkit) or version_on_path(snapshot, "nvcc")
            line, name = CommandLine(flags, "nvcc", toolkit), os.path.basename(path)
            compiles.append(Compile(sources=(path,), target=name, line=line, variant=_IN_A_COMMENT, project=_COMMENTS))
    return Build(project=_COMMENTS, variant=_IN_A_COMMENT, config="", compiles=tuple(compiles))
