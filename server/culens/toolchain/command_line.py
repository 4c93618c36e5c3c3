"""The flags of a compiler command, where each was written, and what they mean together."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import product
from typing import NamedTuple

from culens import limits
from culens.queries.files import Files
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.text.traced import Marks, marks_of
from culens.toolchain import clang, words
from culens.toolchain.arguments import UNKNOWN_MARK, GivenOption, parse_arguments
from culens.toolchain.meaning import DEVICE_STAGES, Device, Meaning, interpret
from culens.toolchain.options import BY_SPELLING, DEVICE_DEBUG, WITH_VALUE, Effect, spellings
from culens.toolchain.refusal import Refusal
from culens.toolchain.toolkit import Version

Guard = frozenset[int]
"""Undecided conditions that must all hold, negative where they must fail. The empty guard always holds."""

ALWAYS: Guard = frozenset()
_ARCH = tuple(BY_SPELLING["-arch"].spellings.split())
_MAY_SET_A_LEVEL = lazy(r"-O|opt-level|ptxas|cicc")
_COMPILER = lazy(r"(?:.*[/\\])?(?:(nvcc)|clang(?:\+\+)?(?:-\d+)?)(?:\.exe)?", re.I)


class Route(StrEnum):
    """The way by which a flag gets onto the command line, in terms that hold for any build system."""

    STRING = "in a string that the shell splits"
    CONFIGURATION = "among the flags of one configuration"
    LIST = "as an item of a list, which is passed as it is"
    SOURCE_STRING = "in a string for one source file"
    SOURCE_LIST = "in a list for one source file"
    ARCHITECTURES = "made by the build system from a list of architectures"
    ENVIRONMENT = "added by nvcc itself from the environment"
    OPTIONS_FILE = "read by nvcc from an options file"


class Flag(NamedTuple):
    """One argument of a command line."""

    text: str
    marks: Marks = ()
    via: str = ""
    """The variable or property that it was taken from. Only its build system may do more with this than show it."""
    guard: Guard = ALWAYS
    opaque: bool = False
    """Only a real configure can tell what stands here, and it may be any flags."""
    route: Route = Route.STRING

    @classmethod
    def of(cls, value: str, via: str = "") -> "Flag":
        return cls(value[:], marks_of(value), via)

    @property
    def span(self) -> Span | None:
        """Where it was written; None for what the build system adds by itself."""
        return self.marks[0][1] if self.marks else None

    @property
    def certain_text(self) -> str:
        """Empty if it may be any flags. A build system lowers a -std of its own making until the compiler has it."""
        if self.text.startswith("-std=") and not self.marks and not self.via:
            return "-std=" + UNKNOWN_MARK
        return "" if self.opaque else self.text

    @property
    def is_list_item(self) -> bool:
        return self.route in (Route.LIST, Route.SOURCE_LIST)

    @property
    def is_for_one_source(self) -> bool:
        return self.route in (Route.SOURCE_STRING, Route.SOURCE_LIST)

    def holds(self, word: Span) -> bool:
        return any(span == word for _, span in self.marks)

    def span_of(self, word: str) -> Span | None:
        return next((span for _, span in self.marks if span.text == word), None)


UNKNOWN_FLAGS = Flag(UNKNOWN_MARK, opaque=True)


class CommandLine:
    """Flags and what they mean together."""

    __slots__ = ("_broken", "_is_undecided", "device", "flags", "intended", "is_open", "meaning", "refusals")

    def __init__(self, flags: Sequence[Flag], compiler: str = "nvcc", toolkit: Version = (), broken: bool = False):
        self.flags = tuple(flags)
        self._broken = broken
        self.meaning = self._given(ALWAYS, compiler, toolkit)
        self.is_open = any(
            flag.opaque and not (at and flags[at - 1].text in WITH_VALUE) for at, flag in enumerate(flags)
        )
        """Some part is unknown, so nothing may be called missing."""
        deciding = [flag.guard for flag in self.flags if flag.guard and words.bears_on_state(flag.text, compiler)]
        if self.meaning.refused_architectures:  # the last -arch wins, and that may be a good one
            deciding += [flag.guard for flag in flags if flag.guard and flag.text.startswith(_ARCH)]
        meanings = self._meanings(deciding)
        tried = [meaning for meaning in meanings if meaning]
        self._is_undecided = self._agreed(m.state if m else None for m in meanings) is Device.UNKNOWN
        self.intended = self._agreed(m.intended if m else None for m in meanings)
        """What the flags ask for, even if the command fails. Never `ERROR`."""
        self.refusals: tuple[Refusal, ...] = ()
        """Why it fails. Empty unless it fails whichever way the undecided conditions go."""
        if all(meaning.refusals for meaning in tried):
            self.refusals = tuple(dict.fromkeys(refusal for meaning in tried for refusal in meaning.refusals))
        self.device = Device.ERROR if self.refusals else self._agreed(m.device if m else None for m in meanings)

    def _given(self, truths: Guard, compiler: str, toolkit: Version) -> Meaning:
        texts = [flag.certain_text if flag.guard <= truths else "" for flag in self.flags]
        return interpret(tuple(texts), compiler, toolkit, self._broken)

    def _meanings(self, guards: Sequence[Guard]) -> list[Meaning | None]:
        """One for each way in which these guards can go. None stands for the ways that were too many to try."""
        if not guards:
            return [self.meaning]
        compiler, toolkit = self.meaning.compiler, self.meaning.toolkit
        literals = frozenset[int]().union(*guards)
        conditions = sorted(set(map(abs, literals)))
        if len(conditions) > limits.CONDITIONS_IN_A_COMMAND:
            return [None, self._given(literals, compiler, toolkit), self.meaning]
        worlds = product(*((condition, -condition) for condition in conditions))
        return [self._given(frozenset(world), compiler, toolkit) for world in worlds]

    def _agreed(self, each: Iterable[Device | None]) -> Device:
        states = set(each)
        if len(states) > 1 or (self.is_open and states == {Device.NONE}):
            return Device.UNKNOWN
        return states.pop() or Device.UNKNOWN

    def possible_states(self) -> set[Device]:
        """One for each way in which the undecided conditions can go."""
        guards = [flag.guard for flag in self.flags if flag.guard]
        if self.device is not Device.UNKNOWN and (self.device is Device.ERROR or not guards):
            return {self.device}
        return {meaning.device if meaning else Device.UNKNOWN for meaning in self._meanings(guards)}

    @property
    def optimises_device_code(self) -> bool | None:
        """As the flags ask, even if the command fails. None where only a configure can tell."""
        compiler = self.meaning.compiler
        deciding = [
            flag.guard
            for flag in self.flags
            if flag.guard and (words.bears_on_state(flag.text, compiler) or _MAY_SET_A_LEVEL.search(flag.text))
        ]
        answers = {m.as_meant.optimises_device_code if m else None for m in self._meanings(deciding)}
        if len(answers) > 1:
            return None
        if answers == {True}:
            return None if self.is_open or self._passes_something_unknown() else True
        return None if self.is_open and compiler == "clang" else False  # clang's -O may be in the unknown part

    def _passes_something_unknown(self) -> bool:
        """Whether a stage that optimises device code gets options that are not known."""
        options = parse_arguments([flag.text for flag in self.flags])
        return any(option.name in DEVICE_STAGES and UNKNOWN_MARK in option.value for option in options)

    def certain_full_debug(self) -> list[Flag]:
        """Each `-G` that turns device optimisation off, whichever way the undecided conditions go."""
        debug = [self.flag(option) for option in self.meaning.full_debug]
        keeping = spellings(Effect.KEEPS_OPTIMISATION)
        if debug and any(flag.guard and flag.text.startswith(keeping) for flag in self.flags):
            return []
        return debug

    def lacks(self, flag: str) -> bool:
        """Whether it certainly goes without what -G, or -lineinfo, would give it."""
        names = ("-G",) if flag in DEVICE_DEBUG else ("-G", "-lineinfo")
        if self.meaning.compiler == "clang":
            return self.intended is Device.NONE
        return not (self.is_open or self._is_undecided or self.meaning.named(*names))

    def flag(self, option: GivenOption) -> Flag:
        return self.flags[option.at]

    def words_of(self, refusal: Refusal) -> list[Span]:
        """Where the options of a refusal are written, the word most to blame first."""
        found = []
        for option in refusal.options:
            words = [word for flag in self.flags[option.at : option.value_at + 1] for _, word in flag.marks]
            found += sorted(words, key=lambda word: not (refusal.word and refusal.word.endswith(word.text)))
        return found

    def deciding_flag(self) -> Flag | None:
        """The flag that gives the device code its state."""
        if self.meaning.compiler == "clang":
            text = clang.debug_option(self.meaning.arguments)
            return next((flag for flag in reversed(self.flags) if text and flag.text == text), None)
        options = self.meaning.full_debug or self.meaning.named("-lineinfo", "-G")
        return self.flag(options[0]) if options else None

    def flag_against_optimisation(self) -> Flag | None:
        """For an option with a value of its own, as in `-Xptxas -O0`, the value."""
        options = self.meaning.against_optimisation
        return self.flags[options[0].value_at] if options else None

    def watched(self) -> list[tuple[Flag, Span]]:
        """The debug and profiling words in its flags."""
        return [(flag, span) for flag in self.flags for _, span in flag.marks if words.is_watched(span.text)]


def compiler_named(program: str) -> str | None:
    """'nvcc' or 'clang', if the path names one."""
    match = _COMPILER.fullmatch(program)
    if match is None:
        return None
    return "nvcc" if match[1] else "clang"


def with_environment_flags(flags: Sequence[Flag], files: Files) -> list[Flag]:
    """With what nvcc adds by itself."""

    def read(name: str) -> list[Flag]:
        return [Flag(text, via=name, route=Route.ENVIRONMENT) for text in (files.getenv(name) or "").split()]

    return [*read("NVCC_PREPEND_FLAGS"), *flags, *read("NVCC_APPEND_FLAGS")]


def options_and_sources(flags: Sequence[Flag]) -> tuple[list[Flag], list[str], str]:
    """Splits a compiler's arguments into its flags, its CUDA sources and its output file."""
    options = parse_arguments([flag.text for flag in flags])
    as_cuda = any(option.name == "-x" and option.value in ("cu", "cuda") for option in options)
    suffixes = (".cu", ".c", ".cc", ".cpp", ".cxx") if as_cuda else (".cu",)
    sources = [option for option in options if not option.name and option.value.endswith(suffixes)]
    files = sources + [option for option in options if option.name in ("-o", "-c", "-MD", "-MF", "-MT")]
    taken = {at for option in files for at in (option.at, option.value_at)}
    output = next((option.value for option in options if option.name == "-o"), "")
    return [flag for at, flag in enumerate(flags) if at not in taken], [option.value for option in sources], output
