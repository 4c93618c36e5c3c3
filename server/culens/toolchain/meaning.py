"""What a command line does to the device code."""

from enum import StrEnum
from functools import lru_cache

from culens.text.pattern import lazy
from culens.toolchain import architectures, clang, nvcc, outputs
from culens.toolchain.arguments import GivenOption
from culens.toolchain.given import Given
from culens.toolchain.options import REMOVED, Effect, spellings
from culens.toolchain.refusal import Fault, Refusal
from culens.toolchain.toolkit import Version
from culens.toolchain.words import intended_spelling

DEVICE_STAGES = ("-Xptxas", "-Xcicc")
"""The options whose values can turn device optimisation off."""

_BETWEEN_FLAGS = lazy(r"[\s;]+|,(?=-)|(?<=\w)(?=-(?:G|lineinfo)\b)|(?<=-G)(?=-)")
_SLIPS = (Fault.MANGLED, Fault.MISSPELLED, Fault.REMOVED)


class Device(StrEnum):
    """What the device code carries."""

    NONE = "none"
    LINES = "lines"
    DEBUG = "debug"
    UNKNOWN = "unknown"
    ERROR = "error"

    @property
    def has_lines(self) -> bool:
        return self in (Device.LINES, Device.DEBUG)


class Meaning(Given):
    def __init__(self, arguments: tuple[str, ...], compiler: str, toolkit: Version, broken: bool) -> None:
        """`broken`: a semicolon or a generator expression stops the build tool before the compiler starts."""
        super().__init__(arguments, compiler, toolkit)
        self.refused_architectures = [] if compiler == "clang" else architectures.refused_names(self)
        self.refusals = tuple(self._refusals(broken))
        """Every reason why it certainly fails."""
        self.state = self._state()
        """What the options give as they stand, if the command does not fail."""
        self.device = Device.ERROR if self.refusals else self.state

    def _refusals(self, broken: bool) -> list[Refusal]:
        found = [self._for_the_build_tool()] if broken else []
        if self.compiler == "clang":
            return [*found, *clang.refusals(self)]
        found += [*nvcc.refusals(self), *architectures.refusals(self, self.refused_architectures)]
        return [*found, *outputs.refusals(self)]

    def _for_the_build_tool(self) -> Refusal:
        texts = {option: self.arguments[option.value_at] for option in self.options}
        if options := tuple(option for option, text in texts.items() if "$<" in text):
            reason, advice = (
                "a generator expression is not evaluated in a string of flags",
                "Give it as a compile option",
            )
        else:
            options = tuple(option for option, text in texts.items() if ";" in text)
            reason, advice = "a semicolon among the flags ends the shell command", "Separate the flags with spaces"
        last_item = texts[options[0]].rpartition(";")[2] if options else ""
        return Refusal(Fault.MANGLED, options, reason, advice, last_item)

    def _state(self) -> Device:
        if self.compiler == "clang":
            if not clang.debug_option(self.arguments):
                return Device.NONE
            return Device.DEBUG if clang.gives_full_debug(self.arguments) else Device.LINES
        if self.suppression:
            return Device.NONE
        if self.full_debug:
            return Device.DEBUG
        return Device.LINES if self.named("-G", "-lineinfo") else Device.NONE

    @property
    def as_meant(self) -> "Meaning":
        """With the slips mended that make it fail, such as `-g;-G` or `--lineinfo`."""
        slips = [option for refusal in self.refusals if refusal.fault in _SLIPS for option in refusal.options]
        if not slips or self.compiler == "clang":
            return self
        faulty = {at for option in slips for at in (option.at, option.value_at)}
        arguments: list[str] = []
        for at, argument in enumerate(self.arguments):
            arguments += map(_respelled, _BETWEEN_FLAGS.split(argument.strip())) if at in faulty else [argument]
        return interpret(tuple(arguments), self.compiler, self.toolkit)

    @property
    def intended(self) -> Device:
        """What the options ask for, whether or not the command fails."""
        return self.as_meant.state

    @property
    def optimises_device_code(self) -> bool:
        if self.compiler == "clang":
            return clang.optimises(self.arguments)
        return not self.against_optimisation

    @property
    def against_optimisation(self) -> list[GivenOption]:
        """nvcc's options that turn device optimisation off."""
        passed = self.passed("-Xptxas", *spellings(Effect.DEVICE_DEBUG, tool="ptxas"))
        found = [*self.full_debug, *(option for option, _ in passed)]
        found += [option for option in self.named("-Ofc")[-1:] if option.value == "max"]
        found += [option for stage in DEVICE_STAGES for option, _, level in self.last_level(stage) if level == "0"]
        return found


def _respelled(word: str) -> str:
    if word in REMOVED:
        return REMOVED[word].replacement or word
    return intended_spelling(word) or word


@lru_cache(maxsize=2048)
def interpret(
    arguments: tuple[str, ...], compiler: str = "nvcc", toolkit: Version = (), broken: bool = False
) -> Meaning:
    return Meaning(arguments, compiler, toolkit, broken)
