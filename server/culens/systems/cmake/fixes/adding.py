"""Gives a flag to configurations, to targets, to sources, or to all behind a new switch."""

from collections.abc import Iterator, Sequence

from culens.model.change import AddSwitch, AddToConfigurations, AddToLinkedTargets, AddToSources, AddToTargets
from culens.model.compile import Compile
from culens.systems.cmake.channels import Kind
from culens.systems.cmake.compiles import CMakeCompile, only_cmake
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Site
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.choosing import by_configuration, switches_over, telling_apart
from culens.systems.cmake.fixes.conditions import ALWAYS, Condition, branches_around, in_configs, test_of
from culens.systems.cmake.fixes.placing import Addition, Placement, Placer
from culens.text.source import Edit


def _by_kind(compiles: Sequence[Compile]) -> list[list[CMakeCompile]]:
    found: dict[Kind, list[CMakeCompile]] = {}
    for compile in only_cmake(compiles):
        found.setdefault(compile.kind, []).append(compile)
    return list(found.values())


def _for_all_kinds(each: Sequence[Sequence[Placement]]) -> Iterator[list[Edit]]:
    """Native, FindCUDA and custom compiles each have their own places. The best of each go together, and so on."""
    for rank in range(max(map(len, each), default=0) if all(each) else 0):
        yield [edit for placements in each for edit in placements[min(rank, len(placements) - 1)].edits()]


def _in_their_configs(compiles: Sequence[Compile]) -> list[Condition]:
    configs = dict.fromkeys(compile.build_type for compile in compiles)
    return [ALWAYS] if "" in configs else [in_configs([config]) for config in configs]


def to_configurations(change: AddToConfigurations) -> Iterator[list[Edit]]:
    each = []
    for compiles in _by_kind(change.compiles):
        placer = Placer([Addition(change.flag, when) for when in _in_their_configs(compiles)], compiles)
        each.append([*placer.in_directory_after_resets(), *placer.in_directory_before_targets(), *placer.in_targets()])
    return _for_all_kinds(each)


def to_sources(change: AddToSources) -> Iterator[list[Edit]]:
    """A target that has no other sources will do too."""
    additions = [Addition(change.flag, when) for when in _in_their_configs(change.compiles)]
    placers = [Placer(additions, compiles) for compiles in _by_kind(change.compiles)]
    return _for_all_kinds([[*placer.in_sources(), *placer.in_targets()] for placer in placers])


def to_targets(project: EvaluatedProject, change: AddToTargets) -> Iterator[list[Edit]]:
    targets = {compile.target for compile in change.compiles}
    builds = {compile.build_key for compile in change.compiles}
    others = [
        c for c in project.compiles() if c.target in targets and c.build_key not in builds and not c.device.has_lines
    ]
    conditions = [by_configuration(change.compiles, [c for b in project.baseline_builds for c in b.compiles])]
    if isinstance(change, AddToLinkedTargets):
        trace = project.trace_of(change.like.span) if change.like and change.like.span else None
        if trace and trace.stores:
            yield from _like(change, trace.stores[0].write.site, conditions[0])
        conditions += telling_apart(change.compiles, others, switches_over(trace) if trace else ())
    for when in dict.fromkeys(conditions):
        placers = [Placer([Addition(change.flag, when)], compiles) for compiles in _by_kind(change.compiles)]
        yield from _for_all_kinds([list(placer.in_targets()) for placer in placers])


def _like(change: AddToLinkedTargets, origin: Site, by_config: Condition) -> Iterator[list[Edit]]:
    """Under each `if` that the linking target's flag is under; in the very same one, if the targets exist there."""
    tests = [test_of(*branch) for branch in branches_around(origin)]
    when = ALWAYS if any("CMAKE_BUILD_TYPE" in test for test in tests) else by_config
    placers = [Placer([Addition(change.flag, when)], compiles, origin) for compiles in _by_kind(change.compiles)]
    if tests and len(placers) == 1 and not origin.local:
        yield from (placement.edits() for placement in placers[0].in_targets_at(origin))
    yield from _for_all_kinds([list(placer.in_targets()) for placer in placers])


def behind_a_switch(change: AddSwitch) -> Iterator[list[Edit]]:
    compiles = only_cmake(change.compiles)
    for placement in Placer([Addition(change.flag)], compiles).in_directory_after_resets():
        if command := placement.after:
            option = edits.call("option", f'{change.name} "{change.description}" OFF', command)
            yield [
                edits.insert_after(command.span, [option, *edits.conditional(change.name, placement.lines, command)])
            ]
