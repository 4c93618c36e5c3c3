"""Every compile of the workspace, whichever build system tells of it."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TypeVar

from culens.model.compile import Compile
from culens.model.search import Test, by_command_line, search
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_code, is_under
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine
from culens.workspace.projects import project_at, projects
from culens.workspace.trees import trees

T = TypeVar("T")


@query
def _command_lines(snapshot: Snapshot, project: str) -> Mapping[CommandLine, Sequence[Compile]]:
    builds = project_at(snapshot, project).builds(snapshot)
    return MappingProxyType(by_command_line(compile for build in builds for compile in build.compiles))


def search_command_lines(snapshot: Snapshot, test: Test[T]) -> Iterator[tuple[Span, T, list[Compile]]]:
    """Runs a test on each distinct command line that is judged. One written word gives one result."""
    lines = (pair for project in projects(snapshot) for pair in _command_lines(snapshot, project.path).items())
    return search(lines, test)


def shown_compiles(snapshot: Snapshot) -> list[Compile]:
    """One answer for each source, target and configuration."""
    builds = [build for project in projects(snapshot) for build in project.shown_builds(snapshot)]
    return [compile for build in builds for compile in build.compiles]


def asked_compiles(snapshot: Snapshot) -> list[Compile]:
    """The shown ones within the paths that were asked about, and those of trees whose sources are not here."""
    compiles, paths = shown_compiles(snapshot), snapshot.paths
    paths = tuple(source for path in paths for source in _standing_for(snapshot, path, compiles))
    # A build file may bear on any compile, so only folders and sources narrow the answer.
    if all(snapshot.files.is_folder(path) or path.endswith(".cu") for path in paths):
        compiles = [narrowed for compile in compiles if (narrowed := _within(compile, paths)).sources]
    with_project = {variant.build_dir for project in projects(snapshot) for variant in project.tree_variants(snapshot)}
    wanted = snapshot.settings.config.upper()
    for tree in trees(snapshot):
        if tree.folder not in with_project:
            compiles += [
                compile for compile in tree.records(snapshot).compiles if wanted in ("", compile.config.upper())
            ]
    return compiles


def _standing_for(snapshot: Snapshot, path: str, compiles: Sequence[Compile]) -> list[str]:
    """For a header, the sources that are known to include it."""
    if not is_code(path) or path.endswith(".cu"):
        return [path]
    from culens.workspace.code import included_paths

    sources = dict.fromkeys(source for compile in compiles for source in compile.sources)
    return [source for source in sources if path in included_paths(snapshot, source)] or [path]


def _within(compile: Compile, paths: Sequence[str]) -> Compile:
    """Whole if its folder or its build tree was named; else for the sources that were."""
    if any(is_under(place, path) for place in (compile.folder, compile.variant.build_dir) for path in paths):
        return compile
    if not compile.folder and not all(path.endswith(".cu") for path in paths):
        return compile
    return compile.only_for({source for source in compile.sources if any(is_under(source, path) for path in paths)})
