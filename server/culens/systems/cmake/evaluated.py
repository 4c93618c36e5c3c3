"""A project as CMake's own rules and fixes see it."""

from collections.abc import Iterator, Mapping, Sequence

from culens.queries.snapshot import Snapshot
from culens.systems.cmake.builds import build
from culens.systems.cmake.channels import Kind, config_named_by
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluation import Evaluation, Place, Write
from culens.systems.cmake.roots import roots
from culens.systems.cmake.traces import CMakeTrace, config_guarding, traces
from culens.systems.cmake.variants import all_builds, baseline_builds, configurations, first_build
from culens.text.source import Span
from culens.toolchain.options import DEVICE_DEBUG


class EvaluatedProject:
    """The project's queries under short names. It holds the snapshot, so it is never part of a result."""

    def __init__(self, snapshot: Snapshot, root: str) -> None:
        self.snapshot = snapshot
        self.root = root
        self._lacking: dict[tuple[frozenset[Evaluation], str, str], list[CMakeCompile]] = {}

    @property
    def nested(self) -> bool:
        return roots(self.snapshot)[self.root]

    @property
    def first(self) -> Evaluation:
        return first_build(self.snapshot, self.root).evaluation

    @property
    def configs(self) -> Sequence[str]:
        return configurations(self.snapshot, self.root)

    @property
    def baseline_builds(self) -> Sequence[CMakeBuild]:
        return baseline_builds(self.snapshot, self.root)

    @property
    def judged(self) -> Sequence[CMakeBuild]:
        return all_builds(self.snapshot, self.root).judged

    @property
    def evaluations(self) -> Sequence[Evaluation]:
        return all_builds(self.snapshot, self.root).evaluations

    @property
    def traces(self) -> Mapping[Span, CMakeTrace]:
        return traces(self.snapshot, self.root)

    def compiles(self) -> Iterator[CMakeCompile]:
        return (compile for judged in self.judged for compile in judged.compiles)

    def build_of(self, compile: CMakeCompile) -> CMakeBuild:
        return build(self.snapshot, self.root, compile.variant, compile.config)

    def trace_of(self, word: Span) -> CMakeTrace:
        """An empty one for a flag in a branch that never runs."""
        return self.traces.get(word) or CMakeTrace(word=word)

    def unused_flags(self) -> list[CMakeTrace]:
        """Those that reach nothing in any variant."""
        return [trace for trace in self.traces.values() if not trace.reached and not trace.accounted_for]

    def lacking(self, trace: CMakeTrace, config: str) -> list[CMakeCompile]:
        """The compiles that go without a flag, in the builds where it was written and in one configuration or all."""
        key = frozenset(write.evaluation for write in (*trace.stores, *trace.drops)), config, trace.word.text
        if key not in self._lacking:
            self._lacking[key] = self._without(*key)
        return self._lacking[key]

    def meant_for(self, trace: CMakeTrace, write: Write) -> list[CMakeCompile]:
        """Those of them that a write is about, each time that its command runs."""
        compiles = self.lacking(trace, config_named_by(write.name) or config_guarding(trace.word))
        owners = {other.owner for other, _ in trace.stores if other.site.command is write.site.command} | {write.owner}
        if write.place is Place.TARGET:
            return [compile for compile in compiles if compile.target in owners]
        if write.place is Place.SOURCE:
            return [compile.only_for(owners) for compile in compiles if not owners.isdisjoint(compile.sources)]
        folder = write.site.directory.source_dir
        return [compile for compile in compiles if compile.site.directory.lies_in(folder)]

    def _without(self, evaluations: frozenset[Evaluation], config: str, flag: str) -> list[CMakeCompile]:
        compiles = [
            compile
            for compile in self.compiles()
            if compile.evaluation in evaluations and config.upper() in ("", compile.build_type.upper())
        ]
        if not config and flag in DEVICE_DEBUG and not all(compile.line.lacks("-G") for compile in compiles):
            return []  # Debug has it from elsewhere, and no other configuration should
        return [compile for compile in compiles if compile.kind is not Kind.CUSTOM and compile.line.lacks(flag)]


def evaluated_projects(snapshot: Snapshot) -> list[EvaluatedProject]:
    """Less those on which culens itself failed: nothing about them is certain."""
    projects = [EvaluatedProject(snapshot, root) for root in roots(snapshot)]
    return [project for project in projects if not any(evaluation.bugs for evaluation in project.evaluations)]
