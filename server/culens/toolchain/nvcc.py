"""Why nvcc, or a tool that it runs, certainly stops at a command line."""

import re
from collections.abc import Iterator
from functools import lru_cache

from culens.text.pattern import lazy
from culens.text.spelling import listing, near_miss
from culens.toolchain.arguments import GivenOption, is_literal
from culens.toolchain.given import Given
from culens.toolchain.options import (
    BY_SPELLING,
    CLANG_LINE_INFO,
    DEVICE_DEBUG,
    FAIL_ON_HOST,
    REMOVED,
    SWITCHES,
    VALUE_MAY_BE_LEFT_OUT,
    WITH_VALUE,
    Effect,
    OnHost,
    Option,
    fails_on_host,
    spellings,
)
from culens.toolchain.refusal import Fault, Refusal
from culens.toolchain.toolkit import Version, dotted, has_known_options, is_newer_than_known
from culens.toolchain.words import intended_spelling

_FILE_NAME = lazy(r"\.\w+$")
_NUMBER = lazy(r"\s*[-+]?(?:0[xX][\da-fA-F]+|\d+)|")
_FOR_THE_SHELL = lazy(r"\d?[<>|&]|;$|`|\$\(")
_NO_FILE = lazy(r"[\w=,+]+")
_RUN_TOGETHER = lazy(r"-\w+-(?:G|lineinfo)|-G-\w+|-G ")
_HOLDS_A_FLAG = lazy(r"[\s,;]-[-A-Za-z]|\w-(?:G|lineinfo)|,$")
_SEPARATE = "Pass the flags separately"


def refusals(given: Given) -> Iterator[Refusal]:
    """All but those of architectures."""
    # What follows a shell operator is another command, and what a substitution prints is not known.
    end = next((o.at for o in given.options if not o.name and _FOR_THE_SHELL.match(o.value)), len(given.arguments))
    options = [option for option in given.options if option.at < end]
    is_whole = end == len(given.arguments) and _is_whole(given)
    for option in options:
        argument = given.arguments[option.at]
        if option.name in WITH_VALUE:
            found = _in_value(option.name, argument, option.value, given.toolkit) if _has_value(given, option) else None
        elif option.name in SWITCHES:
            continue
        elif option.name:
            found = _in_unknown_option(argument, given.forwards, given.toolkit if is_whole else ())
        else:
            found = _in_input(argument, is_whole and _stands_alone(given, option))
        if found:
            yield found._replace(options=(option,))
    if is_whole and options and (missing := _missing_value(given, options[-1])):
        yield missing
    yield from _in_passed_options(given)
    yield from _conflicts(given, is_whole)
    yield from _conflicts_with_full_debug(given)


def _is_whole(given: Given) -> bool:
    """Whether every argument is known for what it is, so that an option that is not there is really absent."""
    if "" in given.arguments:
        return False
    # With an option in the place of a value, the value that was meant is missing, and all that follows is shifted.
    is_shifted = any(option.value_at != option.at and option.value in WITH_VALUE for option in given.options)
    return not is_shifted and all(is_literal(option.value[:1]) for option in given.options if not option.name)


def _has_value(given: Given, option: GivenOption) -> bool:
    """False if it is not certain, or is missing at the end of the command."""
    is_attached = given.arguments[option.at] not in WITH_VALUE
    return is_attached or (option.value_at != option.at and given.arguments[option.value_at] != "")


@lru_cache(maxsize=4096)
def _in_value(name: str, argument: str, value: str, toolkit: Version) -> Refusal | None:
    option = BY_SPELLING[name]
    if name == "-O" and argument.startswith("-Ofc"):  # older toolkits read it as a level
        return None
    if not is_literal(value) or ">" in value or ";" in value or _accepts(option, value):
        return None
    if value and _HOLDS_A_FLAG.search(value):
        return Refusal(Fault.MANGLED, (), f"nvcc reads '{value}' as the value of {name}", _SEPARATE)
    if not _is_sure_of_values(option, toolkit):
        return None
    if value.startswith("-"):
        return _without_a_value(name, f"nvcc's {name} needs a value, and takes {value} for it")
    wanted = "a number" if option.is_number else listing(option.choices, most=len(option.choices), last=" or ")
    advice = f"Give it {wanted}"
    if name in ("-O", "-Werror"):
        advice = "To give it to the host compiler, put -Xcompiler before it"
    fault = Fault.MISSPELLED if name == "-dopt" else Fault.OTHER
    return Refusal(fault, (), f"{name} takes {wanted}, and is given '{value}'", advice, awaits_value=not value)


def _accepts(option: Option, value: str) -> bool:
    items = filter(None, value.split(",")) if option.is_list else [value]
    if option.is_number:
        return all(map(_NUMBER.fullmatch, items))
    return not option.choices or all(item in option.choices for item in items)


def _is_sure_of_values(option: Option, toolkit: Version) -> bool:
    """Numbers and truth values are the same in every known release. Lists of choices grow and shrink."""
    if option.is_number or option.name == "-dopt" or "true" in option.choices:
        return not is_newer_than_known(toolkit)
    return has_known_options(toolkit)


def _missing_value(given: Given, last: GivenOption) -> Refusal | None:
    """The build system's own arguments follow, and an option that takes any value swallows one of those unharmed."""
    argument = given.arguments[last.at]
    option = BY_SPELLING.get(argument)
    if option is None or not option.takes_value or last.value_at != last.at or argument in VALUE_MAY_BE_LEFT_OUT:
        return None
    if not (option.is_number or option.choices or option.name in ("-arch", "-code", "-gencode")):
        return None
    return _without_a_value(argument, f"nvcc's {argument} needs a value")._replace(options=(last,))


def _without_a_value(name: str, reason: str) -> Refusal:
    """gcc's options of two of these names need none. For any other, a variable is likely to have been empty."""
    advice = {"-Werror": "Write -Werror=all-warnings, or -Xcompiler=-Werror", "-O": "Give it a level"}
    return Refusal(Fault.OTHER, (), reason, advice.get(name, "Give it one"), awaits_value=name not in advice)


@lru_cache(maxsize=4096)
def _in_unknown_option(argument: str, forwards: bool, toolkit: Version) -> Refusal | None:
    """`toolkit` is empty where something unknown may yet turn forwarding on."""
    name = argument.partition("=")[0]
    if " " in argument.strip():
        pieces = [piece.partition("=")[0] for piece in argument.split()]
        if not forwards or any(piece in BY_SPELLING and _stops_the_host(piece) for piece in pieces):
            return Refusal(Fault.MANGLED, (), f"nvcc is given '{argument}' as one argument", _SEPARATE)
        return None
    if _RUN_TOGETHER.fullmatch(argument):
        return Refusal(Fault.MANGLED, (), f"flags have run together in '{argument}'", _SEPARATE)
    if forwards and argument.startswith("-d") and name not in SWITCHES:  # gcc reads it as a list of dump letters
        return None
    if argument in REMOVED:
        today = REMOVED[argument].replacement
        advice = f"Write {today}" if today else "Delete it"
        return Refusal(Fault.REMOVED, (), f"nvcc no longer has {argument}", advice, argument, today)
    if right := intended_spelling(argument):
        return Refusal(Fault.MISSPELLED, (), f"nvcc has no option {argument}", f"Write {right}", argument, right)
    if not is_literal(argument) or ";" in argument or ">" in argument:
        return None
    if name in SWITCHES and not is_newer_than_known(toolkit):
        return Refusal(Fault.OTHER, (), f"nvcc's {name} takes no value", "Take the value off")
    return _not_in_the_table(name, forwards, toolkit) if has_known_options(toolkit) else None


def _stops_the_host(spelling: str) -> bool:
    """Where the table does not say, only nvcc's long spellings are sure to."""
    is_open = BY_SPELLING[spelling].on_host is OnHost.NOT_KNOWN
    return fails_on_host(spelling) or (is_open and spelling.startswith("--"))


def _not_in_the_table(name: str, forwards: bool, toolkit: Version) -> Refusal | None:
    reason = f"nvcc {dotted(toolkit[:2])} has no option {name}"
    candidates = [spelling for spelling, option in BY_SPELLING.items() if option.on_host is OnHost.REFUSED]
    right = near_miss(name, candidates) if name.startswith("--") or not forwards else None
    if right:
        return Refusal(Fault.OTHER, (), reason, f"Write {right}", name, right)
    if forwards:
        return None
    if name in CLANG_LINE_INFO:
        return Refusal(Fault.MISSPELLED, (), reason, "Write -lineinfo", name, "-lineinfo")
    if "," in name and _HOLDS_A_FLAG.search(name) and not name.startswith("-W"):
        return Refusal(Fault.MANGLED, (), f"commas do not separate the flags in '{name}'", _SEPARATE)
    return Refusal(Fault.OTHER, (), reason, "If it is for the host compiler, put -Xcompiler before it")


def _stands_alone(given: Given, word: GivenOption) -> bool:
    """Whether a word is surely no part of the program's name, and no value that a wrapper would hand to gcc."""
    before = [option.name for option in given.options if option.at < word.at and option.name]
    return bool(before) and before[-1] in BY_SPELLING and before[-1] != "-Xcompiler"


def _in_input(word: str, stands_alone: bool) -> Refusal | None:
    right = intended_spelling(word)
    if right and not _FILE_NAME.search(word):
        return Refusal(Fault.MISSPELLED, (), f"nvcc has no option {word}", f"Write {right}", word, right)
    if re.match(r"\s+-|arch=|\$<", word) or (stands_alone and word.isascii() and _NO_FILE.fullmatch(word)):
        reason = f"nvcc is given '{word}' without an option, and takes it for another input file"
        return Refusal(Fault.MANGLED, (), reason, "Join it to its option, or delete it")
    return None


def _in_passed_options(given: Given) -> Iterator[Refusal]:
    for option, word in given.passed("-Xcompiler", *FAIL_ON_HOST):
        reason = f"-Xcompiler hands {word} to the host compiler, which fails on it"
        yield Refusal(Fault.ON_HOST, (option,), reason, "Give it to nvcc itself", word)
    only_for_nvcc = DEVICE_DEBUG.difference(spellings(Effect.DEVICE_DEBUG, tool="ptxas"))
    for option, word in given.passed("-Xptxas", *only_for_nvcc):
        if given.runs_ptxas:
            yield Refusal(Fault.OTHER, (option,), f"ptxas has no option {word}", "Give it to nvcc itself", word)


def _conflict(one: GivenOption, other: GivenOption, names: str, advice: str = "Drop one of them") -> Refusal:
    return Refusal(Fault.CONFLICT, (one, other), f"nvcc refuses {names}", advice)


def _conflicts(given: Given, is_whole: bool) -> Iterator[Refusal]:
    for lto in given.named("-dlto", "-lto")[:1]:
        is_for_lto = any(option.value.startswith("lto_") for option in given.named("-arch")[-1:])
        for code in (given.named("-gencode") if is_for_lto else given.named("-gencode", "-code"))[:1]:
            names = f"{given.arguments[lto.at]} together with {code.name}"
            yield _conflict(lto, code, names, "Ask for code=lto_<number> instead, or use -arch alone")
    if not is_whole:
        return
    for code in [] if given.named("-arch") else given.named("-code")[:1]:
        yield Refusal(Fault.ARCHITECTURE, (code,), "nvcc refuses -code without -arch", "Add -arch, or use -gencode")
    if not has_known_options(given.toolkit):
        return
    last_rdc = given.named("-rdc")[-1:]
    relocatable = [option for option in last_rdc if option.value == "true"]
    for phase, value in (("-dc", "false"), ("-dw", "true")):
        if given.named(phase) and last_rdc and last_rdc[0].value == value:
            yield _conflict(last_rdc[0], given.named(phase)[0], f"-rdc={value} together with {phase}")
    for whole_program in given.named("-ewp")[:1]:
        for other in (relocatable + given.named("-dc", "-dlto"))[:1]:
            yield _conflict(whole_program, other, f"-ewp together with {other.name}")
    is_only_compiled = given.forwards  # CMake's own rule; a command that also links implies -rdc
    if is_only_compiled and not relocatable and not given.named("-dc", "-dlto", "-lto", "-dlink", "-ltoir"):
        for code in [o for o in given.named("-gencode", "-code") if "lto_" in o.value.rpartition("code=")[2]][:1]:
            reason = "nvcc refuses lto_ code without relocatable device code"
            yield Refusal(Fault.CONFLICT, (code,), reason, "Turn separable compilation on")


def _conflicts_with_full_debug(given: Given) -> Iterator[Refusal]:
    for debug in given.full_debug[:1]:
        others = [(option, f"-Xptxas {text}") for option, text in given.optimising_assembler]
        for option, name in (others + [(option, "device LTO") for option in given.device_lto])[:1]:
            yield _conflict(debug, option, f"-G together with {name}", f"Keep {name} out of the builds that have -G")
        for lines in given.named("-lineinfo")[:1]:
            if given.warnings_are_errors and given.runs_ptxas:
                reason = "-G overrides -lineinfo while warnings are errors"
                yield Refusal(Fault.OVERRIDDEN, (lines, debug), reason, "Give each build only one of the two")
