"""The projects of all build systems, and the way back from a compile to its project."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType

from culens.model.compile import Build, Compile
from culens.model.system import BUILD_SYSTEMS, Project, Syntax
from culens.model.trace import FlagTrace
from culens.model.variant import as_arguments
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_code
from culens.text.source import Source, Span
from culens.toolchain.meaning import Device


@query
def _by_path(snapshot: Snapshot) -> Mapping[str, Project]:
    found = [project for system in BUILD_SYSTEMS(snapshot) for project in system.projects(snapshot)]
    return MappingProxyType({project.path: project for project in found})


def projects(snapshot: Snapshot) -> Collection[Project]:
    return _by_path(snapshot).values()


def project_at(snapshot: Snapshot, path: str) -> Project:
    """By the `project` of a compile, a build or a change."""
    if path not in _by_path(snapshot):
        raise LookupError(f"no project has the path {path!r}, which a build system gave as a `project`")
    return _by_path(snapshot)[path]


def build_of(snapshot: Snapshot, compile: Compile) -> Build:
    return project_at(snapshot, compile.project).build(snapshot, compile.variant, compile.config)


def trace_of(snapshot: Snapshot, word: Span, compile: Compile) -> FlagTrace:
    """An empty one where the compile's project does not trace the word."""
    return project_at(snapshot, compile.project).traces(snapshot).get(word) or FlagTrace(word=word)


def compiles_reached(snapshot: Snapshot, word: Span, compiles: Sequence[Compile]) -> Sequence[Compile]:
    """All that a word reaches, the first one's project first; just those given, if no project traces the word."""
    in_order = sorted(projects(snapshot), key=lambda project: project.path != compiles[0].project)
    traces = filter(None, (project.traces(snapshot).get(word) for project in in_order))
    return [compile for trace in traces for compile in trace.compiles] or compiles


def switch_that_gives(snapshot: Snapshot, compile: Compile, state: Device) -> str:
    """The first of the project's own switches that brings a compile into a state, as a -D; empty if none does."""
    project = _by_path(snapshot).get(compile.project)
    for build in project.switched_builds(snapshot, compile.config) if project else ():
        for other in build.compiles_of(compile.target):
            if other.device is state and other.sources[0] in compile.sources and build.variant.switch:
                return as_arguments([build.variant.switch])
    return ""


def cuda_switches(snapshot: Snapshot, project: Project) -> str:
    """The -D arguments that were added to turn CUDA on."""
    return as_arguments(project.first_build(snapshot).variant.cuda_switches)


def build_syntax_of(snapshot: Snapshot, source: Source) -> Syntax | None:
    """None unless it is a build file."""
    return next(filter(None, (system.syntax_of(snapshot, source) for system in BUILD_SYSTEMS(snapshot))), None)


class _CodeSyntax(Syntax):
    comment = "//"


def syntax_of(snapshot: Snapshot, source: Source) -> Syntax | None:
    """None for a file that culens does not edit: one that is generated, or in no language that it knows."""
    return build_syntax_of(snapshot, source) or (_CodeSyntax() if is_code(source.path) else None)
