"""A CMake project, as the rest of culens sees it."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from culens import limits
from culens.model.change import Change, Fix
from culens.model.compile import Build, Compile, HostUse
from culens.model.gap import Gap
from culens.model.system import Project
from culens.model.trace import FlagTrace
from culens.model.variant import Variant
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake import builds, hostside, variants
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.file_names import LISTS_NAME
from culens.systems.cmake.generate import gaps_of
from culens.systems.cmake.presets import presets
from culens.systems.cmake.roots import lists_in, roots
from culens.systems.cmake.syntax import parse
from culens.systems.cmake.traces import traces
from culens.text.source import Source, Span
from culens.toolchain.meaning import Device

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
        first, found = variants.first_build(snapshot, self.folder), variants.all_builds(snapshot, self.folder)
        gaps = [gap for evaluation in found.evaluations for gap in gaps_of(evaluation) if gap.bug]
        if variants.uses_cuda(first) or (not first.complete and not self.nested):
            gaps += presets(snapshot, self.folder).gaps
            for evaluation in found.evaluations:
                if evaluation.variant.asked_for:
                    gaps += gaps_of(evaluation)
            gaps += self._unknown_flags(snapshot)
        if found.cut_short and (top := lists_in(snapshot, self.folder)):
            message = (
                f"Not every variant was checked: the limits are {limits.SWITCHES} switches and "
                f"{limits.COMMANDS_IN_ALL_VARIANTS:,} commands. Name one with -D or --preset."
            )
            gaps.insert(0, Gap(top.line_span(0), message))
        return gaps

    def _unknown_flags(self, snapshot: Snapshot) -> Iterator[Gap]:
        for build in variants.shown_builds(snapshot, self.folder):
            if any(compile.device is Device.UNKNOWN for compile in build.compiles):
                for span, reason in sorted(build.causes, key=lambda cause: (cause.span.path, cause.span.start)):
                    yield Gap(
                        span, f"Some CUDA flags come from here, and {reason}. Configure once: a build tree tells them."
                    )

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

    def propose(self, snapshot: Snapshot, change: Change) -> Fix | None:
        from culens.systems.cmake.fixes.editor import CMakeEditor

        return CMakeEditor(EvaluatedProject(snapshot, self.folder)).propose(change)


@query
def _build_files(snapshot: Snapshot, root: str) -> frozenset[str]:
    return frozenset(
        path for evaluation in variants.all_builds(snapshot, root).evaluations for path in evaluation.sources
    )


def projects(snapshot: Snapshot) -> list[CMakeProject]:
    return [
        CMakeProject(system="CMake", path=os.path.join(root, LISTS_NAME), folder=root, nested=nested)
        for root, nested in roots(snapshot).items()
    ]
