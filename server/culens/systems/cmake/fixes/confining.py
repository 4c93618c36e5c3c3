"""Keeps a flag to some builds."""

import re
from collections.abc import Sequence

from culens.systems.cmake.channels import FINDCUDA_OPTIONS, OPTIONS, SOURCE_FLAGS, SOURCE_OPTIONS, Kind
from culens.systems.cmake.evaluation import Place
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.conditions import Condition, wrap
from culens.systems.cmake.fixes.removing import does_nothing, remove, without
from culens.systems.cmake.syntax import Command, command_of
from culens.systems.cmake.traces import CMakeTrace
from culens.text.source import Edit, Span

_EVALUATING_CHANNELS = (OPTIONS, SOURCE_OPTIONS, SOURCE_FLAGS, FINDCUDA_OPTIONS, "CUDA_NVCC_FLAGS")


def evaluates_expressions(trace: CMakeTrace) -> bool:
    """Whether a generator expression in the flag's place would be evaluated wherever the flag goes."""
    in_strings = any(re.match(r"CMAKE_\w+_FLAGS|LINK_FLAGS|DEFINITIONS", store.write.name) for store in trace.stores)
    channels = all(flag.via.startswith(_EVALUATING_CHANNELS) for _, flag in trace.reached)
    return channels and not in_strings and command_of(trace.word) is not None


def confine(trace: CMakeTrace, when: Condition, words: Sequence[Span] = (), text: str = "") -> list[Edit]:
    """Keeps a flag to the builds where a condition holds. `words` and `text` are for a flag with a value."""
    words = words or [trace.word]
    command = command_of(words[0])
    if command is None or any(command_of(word) is not command for word in words):
        return []
    flag = text or trace.word.text
    if when.config and (variable := _variable_of_config(trace, command, when.config)):
        started_empty = all(not store.write.old for store in trace.stores)
        return remove(words, [edits.append(variable, flag, command)], started_empty)
    if evaluates_expressions(trace):
        whole = Span(command.source, words[0].start, words[-1].end)
        return [] if '"' in whole.text else [wrap(whole, when.expression, text)]
    if trace.reached and all(c.site.command is command and c.kind is Kind.CUSTOM for c in trace.compiles):
        return [wrap(words[0], when.expression, text), *edits.expanding_lists(command)]
    only_sets_a_value = command.name.startswith(("set", "string", "list", "add_definitions"))
    if not only_sets_a_value and len(command.arguments) > len(words):
        return []
    rest = without(command, words)
    if does_nothing(rest):
        return [edits.replace(command.span, edits.conditional(when.test, [command.span.text], command))]
    write = next((write for write in trace.writes() if write.site.command is command), None)
    if write and write.place is Place.VARIABLE and write.name.startswith("CMAKE_CUDA_FLAGS"):
        return remove(words, edits.conditional(when.test, [edits.append(write.name, flag, command)], command))
    return [edits.replace(command.span, edits.conditional(when.test, [command.span.text], command, [rest]))]


def _variable_of_config(trace: CMakeTrace, command: Command, config: str) -> str:
    """The configuration's own variable, if the flag can simply move there."""
    writes = [store.write for store in trace.stores]
    if not writes or writes[0].name not in ("CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS") or "$<" in command.inner_text:
        return ""
    base = writes[0].name
    if not all(write.site.command is command and write.place is Place.VARIABLE for write in writes):
        return ""
    if base == "CMAKE_CUDA_FLAGS" and (writes[0].site.local or not all(write.site.cuda_enabled for write in writes)):
        return ""
    for compile, flag in trace.reached:
        # FindCUDA gives its other outputs no flags of a configuration.
        if flag.via != base or compile.line.meaning.named("-ptx", "-cubin", "-fatbin"):
            return ""
    variable = f"{base}_{config.upper()}"
    for stored, evaluation in trace.stores:
        later = (write for write in evaluation.writes if write.site.step > stored.site.step)
        if any(write.name == variable and write.overwrites for write in later):
            return ""
    return variable


def to_debug_in_preset(word: Span) -> list[Edit]:
    """A cache entry replaces CMake's default, so the new one repeats its -g."""
    source = word.source
    if not word.path.endswith(".json") or "CMAKE_CUDA_FLAGS_DEBUG" in source.text:
        return []
    entries = re.finditer(r'"CMAKE_CUDA_FLAGS"\s*:\s*"[^"]*"', source.text)
    entry = next((Span(source, *match.span()) for match in entries if match.start() < word.start < match.end()), None)
    if entry is None:
        return []
    added = f'"CMAKE_CUDA_FLAGS_DEBUG": "-g {word.text}"'
    if entry.text.endswith((f'"{word.text}"', f'"-g {word.text}"')):
        return [Edit(entry, added)]
    has_own_line = source.line_span(entry.line - 1).text.lstrip().startswith(entry.text)
    separator = source.newline + entry.indentation if has_own_line else " "
    return [Edit(entry.just_before, f"{added},{separator}"), *remove([word])]
