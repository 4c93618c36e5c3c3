"""The model's compiles and builds, with what CMake's own rules and fixes need to know besides."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from culens.model.compile import Build, Compile
from culens.systems.cmake.channels import Kind
from culens.systems.cmake.evaluation import Evaluation, Place, Site, Target, Write
from culens.systems.cmake.flags import SplitPair
from culens.systems.cmake.sources import Sources
from culens.systems.cmake.targetflags import BrokenString, Detail, TargetFlags
from culens.systems.cmake.uncertain import Cause, Uncertainty
from culens.systems.cmake.usage import Usage
from culens.text.source import Span


class CMakeCompile(Compile):
    kind: Kind
    evaluation: Evaluation
    site: Site
    owner: Target | None

    @property
    def declared(self) -> Span | None:
        command = self.site.outermost
        return command.name_span if command.name else None

    @property
    def target_name(self) -> Span | None:
        site = self.site
        for command in (site.command, *reversed(site.callers)):
            for argument in command.arguments:
                if argument.text == self.target:
                    return argument.span
        return site.command.name_span if site.outermost.name == "include" else self.declared

    def is_in_scope_of(self, write: Write) -> bool:
        """Whether a write is to its target, to one of its sources, or in its directory or one above."""
        if write.place is Place.TARGET:
            return self.target == write.owner
        if write.place is Place.SOURCE:
            return write.owner in self.sources
        return self.site.directory.within(write.site.directory)


class Groundwork(NamedTuple):
    """What is worked out once for all the configurations that share an evaluation. Builds copy from it."""

    evaluation: Evaluation
    uncertainty: Uncertainty
    usage: Usage | None
    """None if links depend on the configuration."""
    sources: Mapping[Target, tuple[Sequence[str], Sources]]
    """Source entries and their languages, where these do not."""

    def target_flags(self, config: str, detail: Detail = Detail.ORIGINS) -> TargetFlags:
        return TargetFlags(self.evaluation, self.uncertainty, self.usage, config, detail)


class CMakeBuild(Build):
    compiles: Sequence[CMakeCompile]
    evaluation: Evaluation
    groundwork: Groundwork
    sources: Mapping[Target, Sources]
    taken_in: frozenset[Span]
    """Debug flags that a CUDA compile takes in, if only to drop them, or that go to something not followed."""
    broken_strings: Sequence[BrokenString]
    split_pairs: Sequence[SplitPair]
    causes: frozenset[Cause]
    """Where its unknown flags come from."""

    def compiles_of(self, target: str) -> Sequence[CMakeCompile]:
        return cast("Sequence[CMakeCompile]", super().compiles_of(target))

    def target_flags(self) -> TargetFlags:
        """For a question about flags that are on no CUDA command line."""
        return self.groundwork.target_flags(self.config)


def only_cmake(compiles: Iterable[Compile]) -> list[CMakeCompile]:
    return [compile for compile in compiles if isinstance(compile, CMakeCompile)]
