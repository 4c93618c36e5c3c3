"""The projects of all build systems, and the way back from a compile to its project."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from culens.model import heuristics
from culens.model.compile import Build, Compile, is_optimised
from culens.model.outcome import Trial
from culens.model.system import BUILD_SYSTEMS, Project, Syntax
from culens.model.trace import FlagTrace
from culens.model.variant import Define, Variant, as_arguments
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


class Switch(NamedTuple):
    """One of a project's own switches, and what it does for some compiles."""

    define: Define
    reached: Sequence[Compile]
    missed: Sequence[Compile]


def best_switch(snapshot: Snapshot, compiles: Sequence[Compile], state: Device) -> Switch | None:
    """The one that brings most of these compiles of one build into a state; the first, among equals."""
    first, found = compiles[0], []
    project = _by_path(snapshot).get(first.project)
    for build in project.switched_builds(snapshot, first.config) if project else ():
        gaining = [_sources_in_state(build, compile, state) for compile in compiles]
        if not any(gaining) or _stops_the_configure(snapshot, build.project, build.variant, build.config):
            continue
        pairs = list(zip(compiles, gaining, strict=True))
        reached = [compile.only_for(own) for compile, own in pairs if own]
        missed = [c.only_for(set(c.sources) - own) for c, own in pairs if not own.issuperset(c.sources)]
        if build.variant.switch:
            found.append(Switch(build.variant.switch, reached, missed))
    return min(found, key=lambda switch: sum(len(compile.sources) for compile in switch.missed), default=None)


def _sources_in_state(switched: Build, compile: Compile, state: Device) -> set[str]:
    """Those of a compile that are in a state in another build, and do not newly fail there."""
    fails_already = compile.device is Device.ERROR
    others = switched.compiles_of(compile.target)
    good = [other for other in others if (other.line.intended if fails_already else other.device) is state]
    return {source for other in good for source in other.sources}.intersection(compile.sources)


@query
def _stops_the_configure(snapshot: Snapshot, path: str, variant: Variant, config: str) -> bool:
    return bool(project_at(snapshot, path).outcome(snapshot, Trial(variant, config)).refused)


def switch_that_gives(snapshot: Snapshot, compile: Compile, state: Device) -> str:
    """A switch of the project that brings all of a compile into a state, as a -D; empty if none does."""
    switch = best_switch(snapshot, [compile], state)
    return as_arguments([switch.define]) if switch and not switch.missed else ""


def config_that_gives(snapshot: Snapshot, build: Build, state: Device) -> str:
    """Another configuration in which all of a build is in a state; empty if there is none.

    For line info, one that is for debugging does not count: its profile would mislead.
    """
    project = project_at(snapshot, build.project)
    named = dict.fromkeys(("RelWithDebInfo", *project.config_names(snapshot)))
    for config in named:
        is_for_debugging = heuristics.asks_for_debugging(config)
        if config.upper() in ("", build.config.upper()) or (state is Device.LINES and is_for_debugging):
            continue
        if state is Device.DEBUG and is_optimised(config):
            continue
        other = project.build(snapshot, build.variant, config)
        if all(_sources_in_state(other, compile, state).issuperset(compile.sources) for compile in build.compiles):
            return config
    return ""


def cuda_switches(snapshot: Snapshot, project: Project) -> str:
    """The -D arguments that were added to turn CUDA on."""
    return as_arguments(project.first_build(snapshot).variant.cuda_switches)


def build_syntax_of(snapshot: Snapshot, source: Source) -> Syntax | None:
    """None unless it is a build file."""
    return next(filter(None, (system.syntax_of(snapshot, source) for system in BUILD_SYSTEMS(snapshot))), None)


class _CodeSyntax(Syntax):
    comment = "//"


def statement_of(snapshot: Snapshot, word: Span) -> Span:
    """Its line, in a file that has no statements."""
    syntax = syntax_of(snapshot, word.source)
    statement = syntax.statement_at(word.source, word.start) if syntax else None
    return statement or word.source.line_span(word.line - 1)


def syntax_of(snapshot: Snapshot, source: Source) -> Syntax | None:
    """None for a file that culens does not edit: one that is generated, or in no language that it knows."""
    return build_syntax_of(snapshot, source) or (_CodeSyntax() if is_code(source.path) else None)
