"""Compares what a project would do before and after an edit. All that makes a fix safe or harmful is decided here."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from culens.model.outcome import Job, Outcome, Predicted, Tool
from culens.text.pattern import lazy
from culens.toolchain.arguments import parse_arguments
from culens.toolchain.command_line import CommandLine, Guard
from culens.toolchain.meaning import Device, interpret
from culens.toolchain.options import (
    BY_SPELLING,
    CLANG_LINE_INFO,
    DEBUG_OR_LINES,
    DEVICE_DEBUG,
    DEVICE_FLAGS,
    NAMES,
    REMOVED,
    Effect,
    spellings,
)
from culens.toolchain.words import intended_spelling

_ABOUT_LINES = frozenset(
    (
        *spellings(Effect.LINE_INFO, Effect.SOURCE_IN_PTX),
        *spellings(Effect.SUPPRESSES_DEBUG_INFO, tool="ptxas"),
        *CLANG_LINE_INFO,
        *(flag for flag, option in REMOVED.items() if not option.replacement),
    )
)
"""None of these changes an instruction."""
_OPTION_OF_A_VALUE = lazy(r".*-O(?=\w+$)|[^=]+(?==)")


class Difference(NamedTuple):
    """One that keeps a fix from being safe."""

    text: str
    job: Job | None = None
    """The command that it is in, if it is in one."""
    flag: str = ""
    """The one that is gained or lost, if it is that."""
    is_gain: bool = False
    in_debug: bool = False
    breaks: bool = False
    """It keeps the fix from being offered at all."""


class Argument(NamedTuple):
    """An option with its value in one spelling; or one word that an option passes on."""

    text: str
    guard: Guard
    is_input: bool = False
    number: int = 0


def differences(before: Outcome, after: Outcome) -> Iterator[Difference]:
    for error in Counter(after.errors) - Counter(before.errors):
        yield Difference(error.rstrip("."), breaks=True)
    known: dict[tuple[Tool, Predicted | None, Predicted | None], list[Difference]] = {}
    for job in {**before.commands, **after.commands}:
        key = job.tool, before.commands.get(job), after.commands.get(job)
        if key not in known:
            known[key] = list(_in_a_command(*key))
        for difference in known[key]:
            yield difference._replace(text=f"{_named(job)} {difference.text}", job=job)
    if before.settings != after.settings:
        yield from _in_settings(before, after)
    if before.unfollowed != after.unfollowed:
        was, now = Counter(before.unfollowed), Counter(after.unfollowed)
        for statement in (was - now) + (now - was):
            yield Difference(f"{statement.partition('(')[0]}() runs differently")


def _named(job: Job) -> str:
    if job.tool is Tool.CUDA:
        return os.path.basename(job.source)
    return f"the {job.tool} of {job.target}"


def _in_a_command(tool: Tool, before: Predicted | None, after: Predicted | None) -> Iterator[Difference]:
    if after is None:
        yield Difference("is no longer built")
        return
    fails_anew = _failure(tool, after) > (_failure(tool, before) if before else 0)
    if fails_anew or (before and _worked(tool, before) and not _worked(tool, after)):
        yield Difference("fails", breaks=True)
    if before is None:
        yield Difference("is built too")
        return
    was, now = arguments_of(before.line), arguments_of(after.line)
    if was == now:
        return
    gained = [argument for argument in now if argument not in was]
    if tool is Tool.CUDA and before.build_type == after.build_type:
        yield from _losses(before.line, after.line)
    yield from _debris(tool, was, gained)
    if _worked(tool, before):
        in_debug = after.build_type.upper() == "DEBUG"
        yield from (difference._replace(in_debug=in_debug) for difference in _in_arguments(tool, was, now))
        is_by_clang = tool is Tool.CUDA and before.line.meaning.compiler == "clang"  # its -g is for device code too
        if is_by_clang and (before.line.device is Device.DEBUG) != (after.line.device is Device.DEBUG):
            yield Difference("is optimised differently")


def _failure(tool: Tool, command: Predicted) -> int:
    """2 if it fails, 1 if that depends on what only a configure can decide, and else 0."""
    if tool not in (Tool.CUDA, Tool.DEVICE_LINK):
        return 2 * command.host_refuses
    return 2 if command.line.device is Device.ERROR else int(Device.ERROR in command.line.possible_states())


def _worked(tool: Tool, command: Predicted) -> bool:
    """An architecture that this toolkit refuses is built by others."""
    if _failure(tool, command) < 2:
        return True
    meaning = command.line.meaning
    return bool(meaning.refused_architectures) and interpret(meaning.arguments, meaning.compiler).device != Device.ERROR


def _losses(before: CommandLine, after: CommandLine) -> Iterator[Difference]:
    """What even a command that failed was meant to have, and must keep."""
    if line_info_of(after) < line_info_of(before):
        yield Difference("loses its source lines", breaks=True)
    elif (
        not line_info_of(after)
        and not before.meaning.suppression
        and _spells_lineinfo(before)
        and not _spells_lineinfo(after)
    ):
        yield Difference("loses the source lines that it was meant to have", breaks=True)
    if before.meaning.embeds_ptx and not after.meaning.embeds_ptx:
        yield Difference("loses the PTX that newer GPUs need", breaks=True)


def _spells_lineinfo(line: CommandLine) -> bool:
    """Rightly or wrongly, as an option of nvcc itself."""
    spelt = (intended_spelling(argument.text) or argument.text for argument in arguments_of(line))
    return line.meaning.compiler != "clang" and any(NAMES.get(text, text) == "-lineinfo" for text in spelt)


def line_info_of(line: CommandLine) -> int:
    """2 if its flags ask for source lines, 1 if that depends on what only a configure can decide, and else 0."""
    meaning = line.meaning
    if meaning.compiler == "clang":
        return 2 if line.device.has_lines else int(line.device is Device.UNKNOWN)
    if meaning.suppression:
        return 0
    if line.device.has_lines or meaning.named(*DEBUG_OR_LINES):
        return 2
    if not any(argument.text in DEBUG_OR_LINES for argument in arguments_of(line)):
        return 0
    deciding = CommandLine([flag for flag in line.flags if flag.text in DEBUG_OR_LINES])
    return 2 if all(state.has_lines for state in deciding.possible_states()) else 1


def _debris(tool: Tool, was: tuple[Argument, ...], gained: list[Argument]) -> Iterator[Difference]:
    """What a tool would stumble over, though its name is not among those that are known to fail."""
    pieces = {piece for argument in was for piece in re.split(r"[\s;]", argument.text)}
    is_host = tool not in (Tool.CUDA, Tool.DEVICE_LINK)
    for text, _, is_input, _ in gained:
        is_stray = is_input and not is_host and text not in pieces and text.isascii()
        if is_stray or "$<" in text or (is_host and text in DEVICE_FLAGS):
            yield Difference(f"is given '{text}'", breaks=True)


def _in_arguments(tool: Tool, was: tuple[Argument, ...], now: tuple[Argument, ...]) -> Iterator[Difference]:
    was, now = (tuple(a for a in arguments if _has_an_effect(tool, a.text)) for arguments in (was, now))
    lost = [argument.text for argument in was if argument not in now]
    gained = [argument.text for argument in now if argument not in was and argument.text != "-g"]
    yield from (Difference(f"gains {text}", flag=text, is_gain=True) for text in gained)
    yield from (Difference(f"loses {text}", flag=text) for text in lost)
    if not lost and not gained:
        in_force = _in_force(was)
        for option, text in _in_force(now).items():
            if in_force.get(option) != text:
                yield Difference(f"has {text} in force instead of {in_force.get(option)}")


def _has_an_effect(tool: Tool, text: str) -> bool:
    """Whether an argument does more than give or withhold line info."""
    if tool is Tool.DEVICE_LINK and text in DEVICE_DEBUG:  # each object keeps its own state
        return False
    stage, _, passed = text.partition(" ")
    word = (passed if stage in spellings(Effect.PASSES_ON) else text).strip(" ,")
    return (intended_spelling(word) or word) not in _ABOUT_LINES


def _in_force(arguments: tuple[Argument, ...]) -> dict[str, str]:
    """Of several values for one option, the last one counts."""
    matches = ((_OPTION_OF_A_VALUE.match(argument.text), argument.text) for argument in arguments)
    return {match[0]: text for match, text in matches if match}


def arguments_of(line: CommandLine) -> tuple[Argument, ...]:
    return _parsed(tuple((flag.text, flag.guard) for flag in line.flags))


@lru_cache(maxsize=2048)
def _parsed(flags: tuple[tuple[str, Guard], ...]) -> tuple[Argument, ...]:
    found = []
    for option in parse_arguments([text for text, _ in flags]):
        name, value, guard = option.name, option.value, flags[option.at][1] | flags[option.value_at][1]
        if name in BY_SPELLING and BY_SPELLING[name].effect is Effect.PASSES_ON:
            found += [Argument(f"{name} {word}", guard) for word in option.passed_on()]
        elif value and len(name) > len("-D"):
            found.append(Argument(f"{name}={value}", guard))
        else:
            found.append(Argument(name + value, guard, is_input=not name))
    unknown = [at for at, argument in enumerate(found) if not argument.text.isascii()]
    for count, at in enumerate(unknown):  # two that look alike need not be
        found[at] = found[at]._replace(number=sum(found[other].text == found[at].text for other in unknown[:count]))
    return tuple(found)


def has_option(line: CommandLine, flag: str) -> bool:
    """Whether it may have it, in any spelling."""
    return any(argument.text == NAMES.get(flag, flag) for argument in arguments_of(line))


def _in_settings(before: Outcome, after: Outcome) -> Iterator[Difference]:
    nothing: Mapping[str, str] = {}
    for kind, owner in {**before.settings, **after.settings}:
        was, now = (outcome.settings.get((kind, owner), nothing) for outcome in (before, after))
        for name in {**was, **now} if was != now else ():
            if _apart_from_debug_flags(was.get(name, "")) != _apart_from_debug_flags(now.get(name, "")):
                text = f"a {kind} gets other {name}" if kind != "target" else f"target {owner} gets other {name}"
                yield Difference(text)


def _apart_from_debug_flags(value: str) -> list[str]:
    """Where those have any effect, it shows in the commands. Of a condition around one, nothing need be left."""
    words = re.split(r"[\s;]+", re.sub(r"\$<(?:\$<[^;]*?>:)?|>|[^\0-\x7f]", " ", value))
    return [word for word in words if word and word not in DEVICE_FLAGS and word != "-g"]
