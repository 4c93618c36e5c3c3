"""What a command line does to the device code."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise

from culens.text.pattern import lazy
from culens.toolchain.arguments import GivenOption, parse_arguments
from culens.toolchain.options import (
    BY_SPELLING,
    CLANG_DEVICE_DEBUG,
    CLANG_LINE_INFO,
    DEVICE_FLAGS,
    FAIL_ON_HOST,
    NAMES,
    REMOVED,
    Effect,
    OnHost,
    spellings,
)
from culens.toolchain.toolkit import Version, refusal
from culens.toolchain.words import CLANG_DEBUG_LEVEL, intended_spelling

MALFORMED = "it is not the name of an architecture"
DEVICE_STAGES = ("-Xptxas", "-Xcicc")
"""The options whose values can turn device optimisation off."""

_ARCHITECTURE = lazy(r"(?:sm|compute|lto)_(\d{2,3})[af]?")
_LEVEL = lazy(r"(?<![\w-])(?:-O|--opt-level)[= ,]?(\d)")
_FILE_NAME = lazy(r"\.\w+$")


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


class Meaning:
    """An argument that is not certain is given as an empty string, so that the others keep their index."""

    def __init__(self, arguments: tuple[str, ...], compiler: str, toolkit: Version) -> None:
        self.arguments = arguments
        self.compiler = compiler
        self.toolkit = toolkit
        self.options = parse_arguments(arguments)
        self._by_name: dict[str, list[GivenOption]] = {}
        for option in self.options:
            self._by_name.setdefault(option.name, []).append(option)
        self.refused_architectures = list(self._refused_architectures())
        """Each option that names a bad architecture, with the name and the reason."""
        self.intended = self._clang_state() if compiler == "clang" else self._nvcc_state()
        """What the options ask for, whether or not the command fails."""
        fails = self._clang_fails() if compiler == "clang" else self._fails()
        self.device = Device.ERROR if fails else self.intended

    def named(self, *names: str) -> list[GivenOption]:
        """The options that are certainly given. Any spelling finds all the others."""
        return [option for name in names for option in self._by_name.get(NAMES.get(name, name), ())]

    def passed(self, stage: str, *wanted: str) -> list[tuple[GivenOption, str]]:
        return [(option, word) for option in self.named(stage) for word in option.passed_on() if word in wanted]

    @property
    def full_debug(self) -> list[GivenOption]:
        """Each `-G` that turns device optimisation off."""
        return [] if self.compiler == "clang" or self.named("-dopt") else self.named("-G")

    @property
    def warnings_are_errors(self) -> bool:
        all_warnings = any("all-warnings" in option.value for option in self.named("-Werror"))
        return all_warnings or bool(self.passed("-Xptxas", *spellings(Effect.WARNINGS_AS_ERRORS, tool="ptxas")))

    @property
    def defines_ndebug(self) -> bool:
        return any(option.value == "NDEBUG" for option in self.named("-D"))

    @property
    def optimised(self) -> bool:
        levels = self.named("-O")
        return self.defines_ndebug or (bool(levels) and levels[-1].value in ("1", "2", "3"))

    @property
    def device_lto(self) -> list[GivenOption]:
        return self.named("-dlto", "-lto") + [o for o in self.named("-gencode", "-code", "-arch") if "lto_" in o.value]

    def _last_level(self, stage: str) -> list[tuple[GivenOption, str, str]]:
        """The -O that is in force for a stage: the option that passes it, its text and its digit."""
        levels = [
            (option, match[0], match[1]) for option in self.named(stage) for match in _LEVEL.finditer(option.value)
        ]
        return levels[-1:]

    @property
    def optimising_assembler(self) -> list[tuple[GivenOption, str]]:
        """The `-Xptxas -O1` to `-O3` that is in force."""
        return [(option, text) for option, text, level in self._last_level("-Xptxas") if level != "0"]

    @property
    def optimises_device_code(self) -> bool:
        if self.compiler == "clang":
            return self._clang_optimises() and not self._clang_passes_level_zero()
        if self.full_debug or self.passed("-Xptxas", *spellings(Effect.DEVICE_DEBUG, tool="ptxas")):
            return False
        return all(level != "0" for stage in DEVICE_STAGES for _, _, level in self._last_level(stage))

    @property
    def embeds_ptx(self) -> bool:
        """Whether GPUs that are newer than its architectures have something to run."""
        codes = [option.value.partition("code=")[2] for option in self.named("-gencode")]
        codes += [option.value for option in self.named("-code")]
        by_arch = [option.value != "native" for option in self.named("-arch")[-1:] if not self.named("-code")]
        return any("compute_" in code for code in codes) or any(by_arch) or not (codes or by_arch)

    @property
    def suppression(self) -> list[tuple[GivenOption, str]]:
        return self.passed("-Xptxas", *spellings(Effect.SUPPRESSES_DEBUG_INFO, tool="ptxas"))

    def _refused_architectures(self) -> Iterator[tuple[GivenOption, str, str]]:
        for option in self.named("-arch")[-1:] + self.named("-code", "-gencode"):
            if not option.value.isascii() or re.search(r"\$|;-", option.value):
                continue
            value = re.sub(r"\b(?:arch|code)=", "", option.value) if option.name == "-gencode" else option.value
            for name in re.findall(r"""[^,\[\]"'\\]+""", value):
                if match := _ARCHITECTURE.fullmatch(name):
                    if reason := refusal(int(match[1]), self.toolkit):
                        yield option, name, reason
                elif name not in ("all", "all-major", "native") and not re.search(r"\s-", name):
                    yield option, name, MALFORMED

    def _nvcc_state(self) -> Device:
        if self.suppression:
            return Device.NONE
        if self.full_debug:
            return Device.DEBUG
        return Device.LINES if self.named("-G", "-lineinfo") else Device.NONE

    def _fails(self) -> bool:
        forwards = bool(self.named("-forward-unknown-to-host-compiler", "-forward-unknown-opts"))
        if any(_refused(option, forwards) for option in self.options) or self.refused_architectures:
            return True
        if self.passed("-Xcompiler", *FAIL_ON_HOST):
            return True
        if self.named("-dlto", "-lto") and self.named("-gencode", "-code"):  # it wants code=lto_* instead
            return True
        if self.named("-code") and not self.named("-arch") and "" not in self.arguments:
            return True
        return bool(self.full_debug) and self.refuses_full_debug

    @property
    def refuses_full_debug(self) -> bool:
        """Whether it holds an option that does not go with -G."""
        conflict = bool(self.named("-lineinfo")) and self.warnings_are_errors
        return conflict or bool(self.device_lto or self.optimising_assembler)

    def _clang_fails(self) -> bool:
        refused = DEVICE_FLAGS if "-Werror" in self.arguments else FAIL_ON_HOST
        return not refused.isdisjoint(self.arguments)

    def _clang_optimises(self) -> bool:
        levels = [argument for argument in self.arguments if argument.startswith("-O")]
        return bool(levels) and levels[-1] != "-O0" and CLANG_DEVICE_DEBUG.isdisjoint(self.arguments)

    def _clang_passes_level_zero(self) -> bool:
        return ("-Xcuda-ptxas", "-O0") in pairwise(self.arguments)

    def _clang_state(self) -> Device:
        arguments = self.arguments
        debug = [word for word in arguments if CLANG_DEBUG_LEVEL.fullmatch(word) or word in CLANG_LINE_INFO]
        if not debug or debug[-1] == "-g0":
            return Device.NONE
        if debug[-1] in CLANG_LINE_INFO:
            return Device.LINES
        return Device.LINES if self._clang_optimises() else Device.DEBUG


def _refused(option: GivenOption, forwards: bool) -> bool:
    """Whether nvcc, or the host compiler that it forwards unknown options to, stops at this one."""
    name, value = option.name, option.value
    if name == "":
        second_input = re.match(r"\s+-|arch=|\$<", value) is not None
        return second_input or (intended_spelling(value) is not None and not _FILE_NAME.search(value))
    if name == "-O":
        return value.isascii() and re.fullmatch(r"\d*|fc.*|\$.*", value) is None
    if name == "-dopt":
        return value == "off"
    if name in BY_SPELLING:
        return False
    if " " in name.strip():
        pieces = [piece.partition("=")[0] for piece in name.split()]
        known = [BY_SPELLING[piece] for piece in pieces if piece in BY_SPELLING]
        spelled_for_nvcc = any(piece.startswith("--") and piece in BY_SPELLING for piece in pieces)
        return not forwards or spelled_for_nvcc or any(option.on_host is not OnHost.ACCEPTED for option in known)
    if name in REMOVED or intended_spelling(name):
        return not (forwards and name.startswith("-d"))  # gcc reads -deviceemu as a list of dump letters
    return re.fullmatch(r"-\w+-(?:G|lineinfo)|-G-\w+|-G ", name) is not None


@lru_cache(maxsize=2048)
def interpret(arguments: tuple[str, ...], compiler: str = "nvcc", toolkit: Version = ()) -> Meaning:
    return Meaning(arguments, compiler, toolkit)
