"""The values of -arch, -code and -gencode that nvcc refuses."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from culens.text.pattern import lazy
from culens.toolchain.arguments import GivenOption, is_literal
from culens.toolchain.given import Given
from culens.toolchain.refusal import Fault, Refusal
from culens.toolchain.toolkit import Version, is_newer_than_known, refusal

MALFORMED = "it is not the name of an architecture"

_SETS = ("all", "all-major", "native")
_ARCHITECTURE = lazy(r"(sm|compute|lto)_([1-9]\d{1,2})([af]?)")
_NAME = lazy(r"""[^,\[\]"'\\]+""")
_PLACEHOLDER = lazy(r"(?i)(?:.*_(?:\d?[xyn?*]+|<.*)?)?")
"""With no number, or as in sm_XX, a name is waiting for the user to give one."""
_HOLDS_FLAGS = lazy(r"[\s;]-")
_ITEM = lazy(r"""(?:\[[^\]]*\]|"[^"]*"|[^,])+""")


class RefusedName(NamedTuple):
    option: GivenOption
    name: str
    reason: str

    @property
    def is_placeholder(self) -> bool:
        return _PLACEHOLDER.fullmatch(self.name) is not None


def refused_names(given: Given) -> list[RefusedName]:
    """Each name that is malformed, or that the toolkit does not have."""
    return [
        RefusedName(option, name, reason)
        for option in _judged(given)
        for name, reason in _bad_names(option.name, option.value, given.toolkit)
    ]


def refusals(given: Given, names: list[RefusedName]) -> Iterator[Refusal]:
    """One for each option at most. `names` are its refused names."""
    by_option = {refused.option: refused for refused in reversed(names)}
    architecture = next(iter(given.named("-arch")[-1:]), None)
    for option in _judged(given):
        if option in by_option:
            yield _of_name(by_option[option])
        elif option.name == "-gencode":
            if problem := _in_gencode(option.value, given.toolkit):
                yield problem._replace(options=(option,))
        elif option.name == "-code" and architecture and architecture not in by_option and "" not in given.arguments:
            codes = _NAME.findall(option.value)
            if is_literal(architecture.value) and (problem := _in_pair(architecture.value, codes, given.toolkit)):
                yield problem._replace(options=(architecture, option))


def _judged(given: Given) -> list[GivenOption]:
    options = given.named("-arch")[-1:] + given.named("-code", "-gencode")
    return [o for o in options if given.arguments[o.value_at] and is_literal(o.value) and ";-" not in o.value]


@lru_cache(maxsize=1024)
def _bad_names(option: str, value: str, toolkit: Version) -> tuple[tuple[str, str], ...]:
    names = _NAME.findall(re.sub(r"\s*\b(?:arch|code)=", "", value) if option == "-gencode" else value)
    if option == "-arch" and len(names) != 1 and not _HOLDS_FLAGS.search(value):
        return ((value, MALFORMED),)
    found = []
    for name in names:
        if match := _ARCHITECTURE.fullmatch(name):
            if reason := refusal(int(match[2]), toolkit, match[3]):
                found.append((name, reason))
        elif not (option == "-arch" and name in _SETS) and not _HOLDS_FLAGS.search(name):
            found.append((name, MALFORMED))
    return tuple(found)


def _of_name(refused: RefusedName) -> Refusal:
    if refused.is_placeholder:
        reason, advice = f"the architecture '{refused.name}' has no number", "Give one, as in sm_86"
    elif refused.reason == MALFORMED:
        reason, advice = f"'{refused.name}' is not the name of an architecture", "Write a name such as sm_86"
    else:
        reason = f"nvcc refuses the architecture {refused.name} ({refused.reason})"
        advice = "Drop it, or build with a toolkit that has it"
    options = (refused.option,)
    return Refusal(Fault.ARCHITECTURE, options, reason, advice, refused.name, awaits_value=refused.is_placeholder)


@lru_cache(maxsize=1024)
def _in_gencode(value: str, toolkit: Version) -> Refusal | None:
    """For one whose names are all good. Quotes that a shell has yet to take off leave its form open."""
    if _HOLDS_FLAGS.search(value) or "\\" in value or "'" in value or value.startswith('"'):
        return None
    items = [item.strip().partition("=") for item in _ITEM.findall(value)]
    if sorted(keyword for keyword, _, _ in items) != ["arch", "code"] or not all(text for _, _, text in items):
        reason = f"-gencode wants one arch= and one code=, and is given '{value}'"
        return Refusal(Fault.ARCHITECTURE, (), reason, "Write it like arch=compute_86,code=[sm_86,compute_86]")
    values = {keyword: text for keyword, _, text in items}
    return _in_pair(values["arch"], _NAME.findall(values["code"]), toolkit)


def _in_pair(architecture: str, codes: list[str], toolkit: Version) -> Refusal | None:
    """Whether nvcc can make each code from the PTX of this architecture."""
    source = _ARCHITECTURE.fullmatch(architecture)
    if architecture in _SETS:
        return Refusal(Fault.ARCHITECTURE, (), f"nvcc refuses -code beside -arch={architecture}", "Drop one of them")
    if source is None:
        return None
    if source[1] == "sm":
        virtual = architecture.replace("sm", "compute")
        reason = f"the architecture beside a code must be a virtual one, and {architecture} is real"
        return Refusal(Fault.ARCHITECTURE, (), reason, f"Write {virtual}", architecture, virtual)
    for code in filter(None, map(_ARCHITECTURE.fullmatch, codes)):
        if not _can_be_made(code, source, toolkit):
            fitting = f"compute_{code[2]}{code[3]}"
            reason = f"nvcc cannot make {code[0]} code from {architecture}"
            advice = f"Write {fitting}, or ask for the code of {architecture}"
            return Refusal(Fault.ARCHITECTURE, (), reason, advice, architecture, fitting if code[1] == "sm" else "")
    return None


def _can_be_made(code: re.Match[str], source: re.Match[str], toolkit: Version) -> bool:
    number, source_number = int(code[2]), int(source[2])
    if number < source_number:
        return False
    if is_newer_than_known(toolkit):
        return True
    if code[1] == "compute" or source[3] == "a":
        return (number, code[3]) == (source_number, source[3])
    is_for_a_family = "f" in (source[3], code[3])
    return not is_for_a_family or number // 10 == source_number // 10
