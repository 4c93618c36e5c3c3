"""Keeps -G and a flag that does not go with it out of each other's compiles."""

from collections.abc import Iterator, Sequence
from itertools import product

from culens.model.change import KeepOptionOut, KeepOut, KeepToDebug, Proposal
from culens.model.compile import Compile
from culens.model.variant import Define
from culens.systems.cmake.channels import ARCHITECTURES
from culens.systems.cmake.compiles import CMakeCompile, only_cmake
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.choosing import by_configuration, switches_over, telling_apart
from culens.systems.cmake.fixes.conditions import (
    ALWAYS,
    IN_DEBUG,
    Condition,
    branches_around,
    in_configs,
    joined_tests,
    test_of,
)
from culens.systems.cmake.fixes.confining import Confinement, confine, only_if
from culens.systems.cmake.fixes.placing import Addition, Placer
from culens.systems.cmake.fixes.removing import removals
from culens.systems.cmake.traces import CMakeTrace, trace_any_word
from culens.systems.editing.editor import FlagEditor
from culens.text.source import Edit
from culens.toolchain.command_line import Flag


def keep_to_debug(project: EvaluatedProject, change: KeepToDebug) -> Iterator[list[Edit]]:
    word = change.word
    return confine(
        project.trace_of(word), Confinement([word], IN_DEBUG, change.spelling or word.text, change.elsewhere)
    )


def _switches_between(project: EvaluatedProject, debug: Flag, other: CMakeTrace) -> list[Define]:
    """Those that the -G stands under. One that the other flag stands under too is seldom worth a second test."""
    shared = {name for name, _ in switches_over(other)}
    own = switches_over(project.trace_of(debug.span)) if debug.span else []
    return sorted(own, key=lambda switch: switch[0] in shared)


def _conditions(compiles: Sequence[Compile], others: Sequence[Compile], switches: Sequence[Define]) -> list[Condition]:
    """With no others, there may still be builds that nobody has judged; so the configurations are named."""
    found = [*telling_apart(compiles, others, switches), in_configs(filter(None, (c.build_type for c in compiles)))]
    return [condition for condition in dict.fromkeys(found) if condition.expression]


def _apart(
    project: EvaluatedProject, change: KeepOut | KeepOptionOut, trace: CMakeTrace, wanted: Confinement
) -> Iterator[tuple[Condition, list[Edit]]]:
    """Keeps a flag out of the change's compiles. Each way comes with the condition that picks those out."""
    keeping = (
        change.keeping if isinstance(change, KeepOut) else [c for c in trace.compiles if not c.line.meaning.full_debug]
    )
    clashing = {(compile.build_key, compile.target) for compile in change.compiles}
    # No condition tells the sources of one target apart, so those without -G get the flag back.
    beside = only_cmake(compile for compile in keeping if (compile.build_key, compile.target) in clashing)
    others = [compile for compile in keeping if (compile.build_key, compile.target) not in clashing]
    giving_back: list[list[Edit]] = [[]]
    if beside:
        origin = trace.stores[0].write.site if trace.stores else None
        placer = Placer([Addition(wanted.flag, by_configuration(beside, list(project.compiles())))], beside, origin)
        left_out = {source for compile in change.compiles for source in compile.sources}
        giving_back = [placement.edits() for placement in placer.in_sources_but(left_out)]
    conditions = _conditions(change.compiles, others, _switches_between(project, change.debug, trace))
    tests = _tests_over(project, change.debug, trace)
    for given_back, when in product(giving_back, conditions):
        ways = confine(trace, wanted._replace(when=when.negated()))
        yield from ((ALWAYS if beside else when, [*way, *given_back]) for way in ways)
    if tests and not beside:
        in_its_configs = by_configuration(change.compiles, others)
        yield from ((ALWAYS, way) for way in only_if(tests, trace, wanted, in_its_configs))


def _tests_over(project: EvaluatedProject, debug: Flag, other: CMakeTrace) -> str:
    """Those that the -G stands under and the other flag does not, apart from tests of the build type."""
    stores = project.trace_of(debug.span).stores if debug.span else ()
    shared = branches_around(other.stores[0].write.site) if other.stores else []
    tests = [
        test_of(*branch) for store in stores[:1] for branch in branches_around(store.write.site) if branch not in shared
    ]
    tests = [test for test in tests if "CMAKE_BUILD_TYPE" not in test]
    return joined_tests("AND", tests) if tests else ""


def keep_out(project: EvaluatedProject, change: KeepOut) -> Iterator[Proposal]:
    word = change.word
    for when, way in _apart(project, change, project.trace_of(word), Confinement([word], ALWAYS, word.text)):
        yield change.by(way, f"Keep {word.text} out of {when.config}" if when.config else "")


def keep_option_out(project: EvaluatedProject, change: KeepOptionOut, editor: FlagEditor) -> Iterator[list[Edit]]:
    compiles = only_cmake(change.compiles)
    line, option = compiles[0].line, change.option
    argument = line.flag(option)
    if argument.via == ARCHITECTURES:  # CMake asks for device LTO there
        yield from _without_ipo(compiles)
        return
    if change.passed:
        words, stands_alone = editor.passed_word(line, option, change.passed)
    else:
        words, stands_alone = list(filter(None, [argument.span_of(argument.text)])), True
    if not words or argument.span is None:
        return
    trace = trace_any_word(project.snapshot, project.root, argument.span)
    if all(compile.line.meaning.full_debug for compile in trace.compiles):
        yield from removals(words)
    flag = f"{option.name}={change.passed}" if change.passed else argument.text
    yield from (
        way for _, way in _apart(project, change, trace, Confinement(words, ALWAYS, flag, stands_alone=stands_alone))
    )


def _without_ipo(compiles: Sequence[CMakeCompile]) -> Iterator[list[Edit]]:
    configs = dict.fromkeys(compile.build_type.upper() for compile in compiles if compile.build_type)
    added = []
    for compile in {compile.site.command: compile for compile in compiles}.values():
        command = compile.site.command
        if not command.arguments:
            return
        settings = " ".join(f"INTERPROCEDURAL_OPTIMIZATION_{config} OFF" for config in configs)
        turning_off = edits.call(
            "set_target_properties", f"{command.arguments[0].span.text} PROPERTIES {settings}", command
        )
        added.append(edits.insert_after(command.span, [turning_off]))
    yield added
