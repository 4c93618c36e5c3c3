"""Keeps a flag to some builds."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from culens import limits
from culens.systems.cmake.channels import FINDCUDA_OPTIONS, OPTIONS, SOURCE_FLAGS, SOURCE_OPTIONS, Kind
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluation import Place
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.conditions import ALWAYS, Condition, combined, condition_on, under, wrap
from culens.systems.cmake.fixes.placing import Addition, Placer
from culens.systems.cmake.fixes.relocation import placements_like
from culens.systems.cmake.fixes.removing import does_nothing, moves, remove, without
from culens.systems.cmake.syntax import Command, command_of
from culens.systems.cmake.traces import CMakeTrace
from culens.text.edits import edited_texts
from culens.text.source import Edit, Span

_EVALUATING_CHANNELS = (OPTIONS, SOURCE_OPTIONS, SOURCE_FLAGS, FINDCUDA_OPTIONS, "CUDA_NVCC_FLAGS")


class Confinement(NamedTuple):
    words: Sequence[Span]
    """A flag, or an option and its value; in one command."""
    when: Condition
    flag: str
    """What they give where the condition holds, as one argument."""
    elsewhere: str = ""
    """What takes their place where it does not."""
    stands_alone: bool = True
    """False for one of several words that an option passes on."""


def evaluates_expressions(trace: CMakeTrace) -> bool:
    """Whether a generator expression in the flag's place would be evaluated wherever the flag goes."""
    in_strings = any(re.match(r"CMAKE_\w+_FLAGS|LINK_FLAGS|DEFINITIONS", store.write.name) for store in trace.stores)
    channels = all(flag.via.startswith(_EVALUATING_CHANNELS) for _, flag in trace.reached)
    return channels and not in_strings and command_of(trace.word) is not None


def confine(trace: CMakeTrace, wanted: Confinement) -> Iterator[list[Edit]]:
    """An `if` on the build type comes last, since it fails under multi-config generators."""
    command = command_of(wanted.words[0])
    if command is None or not trace.reached or any(command_of(word) is not command for word in wanted.words):
        return
    in_place = _in_place(trace, command, wanted)
    moved, under_an_if = _moved(trace, command, wanted), _under_an_if(trace, command, wanted)
    has_a_twin = wanted.when.config and not wanted.elsewhere and trace.reached[0][1].via.endswith("_FLAGS")
    if has_a_twin and trace.stores and trace.last_store().write.place is Place.VARIABLE:
        yield from chain(moved, in_place, under_an_if)
    elif "CMAKE_BUILD_TYPE" in wanted.when.test:
        yield from chain(in_place, moved, under_an_if, _by_the_variable(trace, command, wanted))
    else:
        yield from chain(in_place, under_an_if, moved, _by_the_variable(trace, command, wanted))


def only_if(test: str, trace: CMakeTrace, wanted: Confinement, out_of: Condition) -> Iterator[list[Edit]]:
    """Where a test holds, the flag stays out of some builds, or out of all. Elsewhere nothing changes."""
    command = command_of(wanted.words[0])
    if command is None:
        return
    if not out_of.expression:
        yield from _under_an_if(trace, command, wanted._replace(when=Condition("", test).negated()))
        return
    for way in confine(trace, wanted._replace(when=out_of.negated())):
        text = edited_texts(way)[command.source].text if all(e.span.source is command.source for e in way) else ""
        before, after = command.source.text[: command.start], command.source.text[command.end :]
        if text.startswith(before) and text.endswith(after) and (own := text[len(before) : len(text) - len(after)]):
            lines = [line.removeprefix(command.span.indentation) for line in own.splitlines()]
            yield [edits.replace(command.span, edits.conditional(test, lines, command, [command.span.text]))]
            return


def _either(wanted: Confinement, compile: CMakeCompile) -> str:
    """One expression that gives the flag or what replaces it."""
    when = wanted.when
    if compile.evaluation.minimum >= (3, 8):
        return f"$<IF:{when.expression},{wanted.flag},{wanted.elsewhere}>"
    return under(when.expression, wanted.flag) + under(when.negated().expression, wanted.elsewhere)


def _in_place(trace: CMakeTrace, command: Command, wanted: Confinement) -> Iterator[list[Edit]]:
    whole = Span(command.source, wanted.words[0].start, wanted.words[-1].end)
    is_custom = all(compile.kind is Kind.CUSTOM and compile.site.command is command for compile in trace.compiles)
    if not wanted.stands_alone or not (is_custom or evaluates_expressions(trace)):
        return
    if whole.text.count('"') % 2:  # as in -Xptxas "-O3"
        whole = whole._replace(end=whole.end + 1) if command.source.text[whole.end] == '"' else whole
    if wanted.elsewhere:
        yield [Edit(whole, _either(wanted, trace.compiles[0]))]
    else:
        wrapped = wrap(whole, wanted.when.expression, "" if whole.text == wanted.flag else wanted.flag)
        yield [wrapped, *(edits.expanding_lists(command) if is_custom else ())]


def _by_the_variable(trace: CMakeTrace, command: Command, wanted: Confinement) -> Iterator[list[Edit]]:
    """Where the other flag hangs on CMAKE_BUILD_TYPE, this one must too: a multi-config generator has neither."""
    expression = re.sub(r"\$<CONFIG:(\w+)>", r"$<STREQUAL:${CMAKE_BUILD_TYPE},\1>", wanted.when.expression)
    return _in_place(trace, command, wanted._replace(when=Condition(expression)))


def _moved(trace: CMakeTrace, command: Command, wanted: Confinement, by_a_test: bool = False) -> Iterator[list[Edit]]:
    """To where the condition can be written: as a generator expression, or else as an `if`."""
    compiles = [compile for compile in trace.compiles if compile.kind is trace.compiles[0].kind]
    when, test = (ALWAYS, wanted.when.test) if by_a_test else (wanted.when, "")
    if not trace.stores:
        placements = Placer([Addition(wanted.flag, when)], compiles, test=test).in_targets()
    else:
        write, origin = trace.last_store().write, trace.stores[0].write.site
        already = condition_on(trace.word, write)
        addition = Addition(wanted.flag, combined("AND", (already, when)))
        if wanted.elsewhere:
            addition = Addition(_either(wanted, compiles[0]), already._replace(config=""))
        site = write.site
        if command in site.callers:  # a helper adds what each caller gives it
            site = site._replace(command=command, callers=site.callers[: site.callers.index(command)])
        placements = placements_like(Placer([addition], compiles, origin, test), write, site)
    for placement in islice(placements, limits.PLACES_FOR_A_FLAG):
        yield from moves(wanted.words, placement)


def _under_an_if(trace: CMakeTrace, command: Command, wanted: Confinement) -> Iterator[list[Edit]]:
    words, test = wanted.words, wanted.when.test
    if not test:
        return
    whole = Span(command.source, words[0].start, words[-1].end)
    kept = _with(command, whole, wanted.flag) if len(words) == 1 and wanted.stands_alone else command.span.text
    rest = _with(command, whole, wanted.elsewhere) if wanted.elsewhere else without(command, words)
    if does_nothing(rest):
        yield [edits.replace(command.span, edits.conditional(test, [kept], command))]
        return
    if not command.name.startswith(("set", "string", "list")):  # anything else would be too long to write twice
        yield from () if wanted.elsewhere else _moved(trace, command, wanted, by_a_test=True)
        return
    write = next((write for write in trace.writes() if write.site.command is command), None)
    if write and write.place is Place.VARIABLE and write.name.startswith("CMAKE_CUDA_FLAGS"):
        otherwise = [edits.append(write.name, wanted.elsewhere, command)] if wanted.elsewhere else []
        yield remove(
            words, edits.conditional(test, [edits.append(write.name, wanted.flag, command)], command, otherwise)
        )
    yield [edits.replace(command.span, edits.conditional(test, [kept], command, [rest]))]


def _with(command: Command, words: Span, text: str) -> str:
    """A command's text, with other words."""
    whole = command.source.text
    return whole[command.start : words.start] + text + whole[words.end : command.end]
