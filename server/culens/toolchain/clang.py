"""clang as the CUDA compiler. Unlike nvcc, it applies -g and -O to device code too."""

from collections.abc import Iterator
from itertools import pairwise

from culens.text.pattern import lazy
from culens.toolchain.given import Given
from culens.toolchain.options import (
    BY_SPELLING,
    CLANG_DEVICE_DEBUG,
    CLANG_LINE_INFO,
    DEVICE_FLAGS,
    FAIL_ON_HOST,
    Effect,
    OnHost,
    spellings,
)
from culens.toolchain.refusal import Fault, Refusal
from culens.toolchain.words import CLANG_DEBUG_LEVEL

FOR_CLANG = {
    flag: spellings(effect, tool="clang")[0]
    for effect in (Effect.LINE_INFO, Effect.DEVICE_DEBUG)
    for flag in spellings(effect)
}
"""clang's form of each of nvcc's debug and profiling flags."""

_NO_DEBUG_INFO = ("-g0", "-ggdb0")
_LINES_ONLY = CLANG_LINE_INFO.union(("-g1", "-ggdb1", "-gmlt"))
_KEEPS_OPTIMISATION = "--no-cuda-noopt-device-debug"
_LEVEL = lazy(r"(?:-O|--optimize=?)(\d*|[sgz]|fast)")
_SHORT_AND_REFUSED = ("-gencode", "-rdc", "-maxrregcount")


def _for_the_device(arguments: tuple[str, ...]) -> list[str]:
    others = ("-Xarch_host", "-Xcuda-ptxas", "-Xlinker")
    return [argument for before, argument in pairwise(("", *arguments)) if before not in others]


def debug_option(arguments: tuple[str, ...]) -> str:
    """The one that is in force for device code; empty if none asks for debug info."""
    given = [word for word in _for_the_device(arguments) if CLANG_DEBUG_LEVEL.fullmatch(word) or word in _LINES_ONLY]
    return given[-1] if given and given[-1] not in _NO_DEBUG_INFO else ""


def _front_end_optimises(arguments: tuple[str, ...]) -> bool:
    own = _for_the_device(arguments)
    levels = [match[1] for match in map(_LEVEL.fullmatch, own) if match]
    if not levels or levels[-1] == "0":
        return False
    switches = [word for word in own if word in CLANG_DEVICE_DEBUG or word == _KEEPS_OPTIMISATION]
    is_turned_off = bool(switches) and switches[-1] != _KEEPS_OPTIMISATION
    return not is_turned_off or debug_option(arguments) in ("", "-gline-directives-only")


def optimises(arguments: tuple[str, ...]) -> bool:
    passed = [word for before, word in pairwise(arguments) if before == "-Xcuda-ptxas" and word.startswith("-O")]
    return _front_end_optimises(arguments) and passed[-1:] != ["-O0"]


def gives_full_debug(arguments: tuple[str, ...]) -> bool:
    option = debug_option(arguments)
    return bool(option) and option not in _LINES_ONLY and not _front_end_optimises(arguments)


def refusals(given: Given) -> Iterator[Refusal]:
    """Only nvcc's options are judged: clang has thousands of its own."""
    device_flags = DEVICE_FLAGS if "-Werror" in given.arguments else FAIL_ON_HOST
    for option in given.options:
        # nvcc's -Werror takes the next argument for its value, and clang's does not.
        for at in dict.fromkeys((option.at, option.value_at if option.name == "-Werror" else option.at)):
            name = given.arguments[at].partition("=")[0]
            own, reason = (option._replace(at=at, value_at=at),), f"clang has no option {name}"
            if name in device_flags and name in FOR_CLANG:
                yield Refusal(Fault.MISSPELLED, own, reason, f"Write {FOR_CLANG[name]}", name, FOR_CLANG[name])
            elif name in device_flags or _is_only_for_nvcc(name):
                yield Refusal(Fault.OTHER, own, reason, "Give it to nvcc only")


def _is_only_for_nvcc(name: str) -> bool:
    """clang reads many of the short spellings as something else."""
    is_nvccs = name in BY_SPELLING and BY_SPELLING[name].on_host is OnHost.REFUSED
    return is_nvccs and (name.startswith("--") or name in _SHORT_AND_REFUSED)
