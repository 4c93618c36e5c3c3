"""Keeps -G and a flag that does not go with it out of each other's compiles."""

from collections.abc import Iterator, Sequence

from culens.model.change import KeepOptionOut, KeepOut, KeepToDebug, Proposal
from culens.model.compile import Compile
from culens.model.variant import Define
from culens.systems.cmake.channels import ARCHITECTURES
from culens.systems.cmake.compiles import CMakeCompile, only_cmake
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.choosing import by_configuration, switches_over, telling_apart
from culens.systems.cmake.fixes.conditions import IN_DEBUG, Condition, in_configs
from culens.systems.cmake.fixes.confining import Confinement, confine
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


def keep_out(project: EvaluatedProject, change: KeepOut) -> Iterator[Proposal]:
    word, trace = change.word, project.trace_of(change.word)
    clashing = {(compile.build_key, compile.target) for compile in change.compiles}
    # No condition tells the sources of one target apart, so those without -G get the flag back one by one.
    beside = only_cmake(compile for compile in change.keeping if (compile.build_key, compile.target) in clashing)
    others = [compile for compile in change.keeping if (compile.build_key, compile.target) not in clashing]
    given_back: list[Edit] = []
    if beside:
        origin = trace.stores[0].write.site if trace.stores else None
        placer = Placer([Addition(word.text, by_configuration(beside, list(project.compiles())))], beside, origin)
        given_back = next((placement.edits() for placement in placer.in_sources()), [])
        if not given_back:
            return
    for when in _conditions(change.compiles, others, _switches_between(project, change.debug, trace)):
        title = f"Keep {word.text} out of {when.config}" if when.config and not beside else ""
        for way in confine(trace, Confinement([word], when.negated(), word.text)):
            yield change.by([*way, *given_back], title)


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
    others = [compile for compile in trace.compiles if not compile.line.meaning.full_debug]
    if not others:
        yield from removals(words)
    flag = f"{option.name}={change.passed}" if change.passed else argument.text
    for when in _conditions(compiles, others, _switches_between(project, change.debug, trace)):
        yield from confine(trace, Confinement(words, when.negated(), flag, stands_alone=stands_alone))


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
