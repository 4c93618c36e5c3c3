"""Gives line info or debug info to the sources that a user points at, whether or not there is a finding."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from culens.fixes.goals import Goal
from culens.fixes.proof import Proof
from culens.fixes.searching import Fix, best_fix, proposals_for
from culens.model import wording
from culens.model.change import AddToConfigurations, AddToSources, AddToTargets, Change
from culens.model.compile import Build, Compile
from culens.model.outcome import Job, Tool, Trial
from culens.model.system import Project
from culens.model.variant import Define
from culens.queries.snapshot import Snapshot, query
from culens.text.spelling import listing
from culens.toolchain.meaning import Device
from culens.workspace.in_use import build_in_use
from culens.workspace.projects import project_at

FLAGS = {Device.LINES: "-lineinfo", Device.DEBUG: "-G"}


class Remedy(NamedTuple):
    """What it takes. If the flags ask for it already, that is only a build."""

    build: Build
    fix: Fix | None = None
    switch: Define | None = None
    """The project's own way to ask for it."""
    refusal: str = ""
    """Why nothing can be done."""


def build_for(snapshot: Snapshot, project: Project, state: Device, config: str) -> Build:
    return build_in_use(snapshot, project, config or ("Debug" if state is Device.DEBUG else ""))


@query
def remedy(
    snapshot: Snapshot, project_path: str, state: Device, config: str, sources: frozenset[str], budget: int
) -> Remedy:
    project = project_at(snapshot, project_path)
    build = build_for(snapshot, project, state, config)
    concerned = [compile.only_for(sources) for compile in build.compiles if not sources.isdisjoint(compile.sources)]
    lacking = [compile for compile in concerned if compile.device not in (state, Device.DEBUG)]
    if not lacking:
        return Remedy(build)
    if obstacle := _obstacle(lacking, state):
        return Remedy(build, refusal=obstacle)
    if switch := _own_switch(snapshot, project, build, lacking, state):
        return Remedy(build, switch=switch)
    proof, reasons = Proof(snapshot, budget), []
    for change in _changes(build, lacking, FLAGS[state]):
        result = best_fix(proof, Goal.of(snapshot, change), proposals_for(snapshot, change))
        if isinstance(result, Fix):
            title = f"{result.title} (with it, {result.risk})" if result.has_side_effects else result.title
            return Remedy(build, fix=result._replace(title=title))
        reasons.append(result.reason)
    if reason := next(filter(None, reasons), ""):
        return Remedy(build, refusal=f"no edit could be proved. Of the best one tried: {reason}")
    return Remedy(build, refusal=f"culens finds no place for it in {project.system}'s files")


def _obstacle(compiles: Sequence[Compile], state: Device) -> str:
    for compile in compiles:
        name, meaning = os.path.basename(compile.sources[0]), compile.line.meaning
        if compile.device is Device.ERROR:
            return f"the compile of {name} fails as it is; see culens --check"
        if state is Device.DEBUG and compile.optimised and compile.build_type.upper() != compile.config.upper():
            return f"the project makes {compile.config} a {compile.build_type} build; see the rule forced-build-type"
        if meaning.suppression:
            return f"{name} gets {meaning.suppression[0][1]}, which throws it away"
        if state is Device.DEBUG and meaning.named("-dopt"):
            return f"{name} gets -dopt=on, which keeps it optimised"
    return ""


def _own_switch(
    snapshot: Snapshot, project: Project, build: Build, compiles: Sequence[Compile], state: Device
) -> Define | None:
    jobs = [Job(Tool.CUDA, compile.target, source) for compile in compiles for source in compile.sources]
    for switch in filter(None, (other.variant.switch for other in project.switched_builds(snapshot, build.config))):
        outcome = project.outcome(snapshot, Trial(build.variant, build.config, (switch,)))
        commands = [outcome.commands.get(job) for job in jobs]
        if not outcome.refused and all(command and command.line.device is state for command in commands):
            return switch
    return None


def _changes(build: Build, compiles: Sequence[Compile], flag: str) -> list[Change]:
    """The narrowest first. A flag on a source is a choice, so the kernels around it get no warning."""
    sources = dict.fromkeys(source for compile in compiles for source in compile.sources)
    config = compiles[0].build_type
    when = f" in {config}" if config else ""
    for_sources = AddToSources(
        title=f"Add {flag} to {listing(map(os.path.basename, sources))}{when}", compiles=compiles, flag=flag
    )
    for_targets = AddToTargets(
        title=f"Add {flag} to {wording.targets(compile.target for compile in compiles)}{when}",
        compiles=compiles,
        flag=flag,
    )
    is_everything = all(source in sources for compile in build.compiles for source in compile.sources)
    if is_everything and len(sources) > 1:
        for_all = AddToConfigurations(title=f"Add {flag} to {config or 'every build'}", compiles=compiles, flag=flag)
        return [for_all, for_targets, for_sources]
    return [for_sources, for_targets]
