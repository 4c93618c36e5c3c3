"""A CMake project, as the rest of culens sees it."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from culens.model.change import Change, Proposal
from culens.model.compile import Build, Compile, HostUse
from culens.model.gap import Gap
from culens.model.outcome import Outcome, Trial
from culens.model.system import Project
from culens.model.trace import FlagTrace
from culens.model.variant import Define, Variant
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake import builds, gaps, hostside, variants
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.file_names import LISTS_NAME
from culens.systems.cmake.own_files import cmake_files
from culens.systems.cmake.presets import presets
from culens.systems.cmake.roots import roots, standalone_folders
from culens.systems.cmake.syntax import parse
from culens.systems.cmake.traces import traces
from culens.text.paths import is_under
from culens.text.source import Source, Span

_NAME_NO_TARGET = ("project", "set", "message", "option", "add_subdirectory", "if")


class CMakeProject(Project):
    def first_build(self, snapshot: Snapshot) -> Build:
        return variants.first_build(snapshot, self.folder)

    def build(self, snapshot: Snapshot, variant: Variant, config: str) -> Build:
        return builds.build(snapshot, self.folder, variant, config)

    def builds(self, snapshot: Snapshot) -> Sequence[Build]:
        return variants.all_builds(snapshot, self.folder).judged

    def shown_builds(self, snapshot: Snapshot) -> Sequence[Build]:
        return variants.shown_builds(snapshot, self.folder)

    def switched_builds(self, snapshot: Snapshot, config: str) -> Sequence[Build]:
        return variants.switched_builds(snapshot, self.folder, config)

    def builds_without_choices(self, snapshot: Snapshot, build: Build) -> Iterable[Build]:
        return variants.builds_without_choices(snapshot, self.folder, build.variant, build.config)

    def asked_config(self, snapshot: Snapshot) -> str:
        return builds.request(snapshot, self.folder).config

    def config_names(self, snapshot: Snapshot) -> Sequence[str]:
        return variants.named_configurations(snapshot, self.folder)

    def preset_names(self, snapshot: Snapshot) -> Sequence[str]:
        return tuple(presets(snapshot, self.folder).variants)

    def tree_variants(self, snapshot: Snapshot) -> Sequence[Variant]:
        return builds.request(snapshot, self.folder).trees

    def build_files(self, snapshot: Snapshot) -> Collection[str]:
        return _build_files(snapshot, self.folder)

    def traces(self, snapshot: Snapshot) -> Mapping[Span, FlagTrace]:
        return traces(snapshot, self.folder)

    def host_uses(self, snapshot: Snapshot) -> Iterator[HostUse]:
        if not self.traces(snapshot):
            return
        for build in variants.all_builds(snapshot, self.folder).judged:
            if build.compiles and not build.evaluation.bugs:
                yield from hostside.host_uses(build)

    def gaps(self, snapshot: Snapshot) -> Sequence[Gap]:
        return gaps.of_project(snapshot, self.folder)

    def gaps_for(self, snapshot: Snapshot, sources: Sequence[str]) -> Iterable[Gap]:
        return gaps.of_uncompiled_sources(snapshot, self.folder, sources)

    def target_at(self, snapshot: Snapshot, source: Source, offset: int) -> tuple[Span, Sequence[Compile]] | None:
        command = parse(source).command_at(offset)
        argument = command.argument_at(offset) if command else None
        if command is None or argument is None or command.name in _NAME_NO_TARGET:
            return None
        name = variants.first_build(snapshot, self.folder).evaluation.aliases.get(argument.text, argument.text)
        may_declare_it = argument is command.arguments[0]  # its name may be in a variable
        compiles = [
            compile
            for build in variants.shown_builds(snapshot, self.folder)
            for compile in build.compiles
            if compile.target == name or (may_declare_it and compile.site.command is command)
        ]
        return (argument.content, compiles) if len({compile.target for compile in compiles}) == 1 else None

    def propose(self, snapshot: Snapshot, change: Change) -> Iterable[Proposal]:
        from culens.systems.cmake.fixes.editor import CMakeEditor

        return CMakeEditor(EvaluatedProject(snapshot, self.folder)).propose(change)

    def trials(self, snapshot: Snapshot, variants: Sequence[Variant], edited: Collection[Source]) -> Iterable[Trial]:
        from culens.systems.cmake.trials import trials

        return trials(snapshot, self.folder, variants, [source.path for source in edited])

    def outcome(self, snapshot: Snapshot, trial: Trial) -> Outcome:
        from culens.systems.cmake.outcomes import outcome

        return outcome(snapshot, self.folder, trial)

    def rebuild_commands(self, snapshot: Snapshot, build: Build, switch: Define | None) -> Sequence[Sequence[str]]:
        from culens.systems.cmake.rebuilding import rebuild_commands

        return rebuild_commands(snapshot, self.folder, build, switch)


@query
def _build_files(snapshot: Snapshot, root: str) -> frozenset[str]:
    return frozenset(
        path for evaluation in variants.all_builds(snapshot, root).evaluations for path in evaluation.sources
    )


def _project(root: str, nested: bool) -> CMakeProject:
    return CMakeProject(system="CMake", path=os.path.join(root, LISTS_NAME), folder=root, nested=nested)


def projects(snapshot: Snapshot) -> list[CMakeProject]:
    return [_project(root, nested) for root, nested in roots(snapshot).items()]


def projects_reading(snapshot: Snapshot, paths: Collection[str]) -> list[CMakeProject]:
    """A part of a project that can be configured on its own counts too, and so does a project without CUDA."""
    checked = roots(snapshot)
    # Only a switch that nobody has tried may lead to a file, so naming it is enough.
    names = [os.path.basename(path).partition(".")[0] for path in paths if os.path.basename(path) != LISTS_NAME]
    found = []
    for root in dict.fromkeys((*checked, *standalone_folders(snapshot))):
        reads_one = root in checked and not _build_files(snapshot, root).isdisjoint(paths)
        own_texts = filter(None, map(snapshot.files.read, cmake_files(snapshot, root) if names else ()))
        holds_one = any(is_under(path, root) for path in paths)
        if reads_one or holds_one or any(name in source.text for source in own_texts for name in names):
            found.append(_project(root, checked.get(root, True)))
    return found
