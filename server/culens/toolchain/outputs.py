"""A PTX, cubin or OptiX IR file holds code for one architecture, so nvcc refuses to be asked for more."""

import re
from collections.abc import Iterator

from culens.text.pattern import lazy
from culens.toolchain.arguments import GivenOption, is_literal
from culens.toolchain.given import Given
from culens.toolchain.refusal import Fault, Refusal
from culens.toolchain.toolkit import is_newer_than_known

_PHASES = ("-ptx", "-optix-ir", "-cubin")
"""Of several, nvcc stops at the first in this order."""
_COMPILES_NOTHING = ("-E", "-M", "-MM", "-dlink")
_SETS = ("all", "all-major")
_NAME = lazy(r"\b(?:sm|compute|lto)_\d+[af]?\b")

Asked = dict[str, GivenOption]
"""Names, each with the first option that asks for it."""


def single_architecture_phase(given: Given) -> GivenOption | None:
    """The option that makes a command write such a file."""
    return None if given.named(*_COMPILES_NOTHING) else next(iter(given.named(*_PHASES)), None)


def refusals(given: Given) -> Iterator[Refusal]:
    phase = single_architecture_phase(given)
    if phase is None or is_newer_than_known(given.toolkit):
        return
    architectures, codes = _asked_for(given)
    sets = [option for name, option in architectures.items() if name in _SETS]
    if sets or len(architectures) > 1:
        culprit = sets[0] if sets else list(architectures.values())[1]
        reason = f"nvcc refuses {phase.name} for more than one architecture"
        yield Refusal(Fault.CONFLICT, (culprit, phase), reason, "Give this compile only one")
    elif phase.name == "-cubin":
        advice = "Ask for one real architecture alone: -arch=sm_86, or 86-real in a list of architectures"
        if virtual := [option for name, option in codes.items() if name.startswith("compute_")]:
            reason = "nvcc refuses -cubin for a virtual architecture"
            yield Refusal(Fault.CONFLICT, (virtual[0], phase), reason, advice)
        elif len(codes) > 1:
            reason = "nvcc refuses -cubin for more than one code"
            yield Refusal(Fault.CONFLICT, (list(codes.values())[1], phase), reason, advice)


def _asked_for(given: Given) -> tuple[Asked, Asked]:
    """The virtual architectures and the codes that are certain. What is unknown can only add to them."""
    architectures: Asked = {}
    codes: Asked = {}

    def add(option: GivenOption, architecture: str, own_codes: list[str]) -> None:
        architectures.setdefault(architecture.rpartition("_")[2], option)
        for code in own_codes:
            codes.setdefault(code.removesuffix("f"), option)  # sm_100f is sm_100's code

    for option in given.named("-gencode"):
        architecture = re.search(r"\barch=(compute_\d+[af]?)\b", option.value)
        if architecture and is_literal(option.value):
            add(option, architecture[1], _NAME.findall(option.value.replace(architecture[0], "")))
    for option in given.named("-arch")[-1:] if _has_no_unknown_option(given) else ():
        listed = [name for code in given.named("-code") for name in _NAME.findall(code.value)]
        if option.value in _SETS or _NAME.fullmatch(option.value):
            add(option, option.value, listed if given.named("-code") else [option.value])
    return architectures, codes


def _has_no_unknown_option(given: Given) -> bool:
    """One could be a later -arch, which wins, or a -code."""
    return "" not in given.arguments and all(is_literal(o.value[:1]) for o in given.options if not o.name)
