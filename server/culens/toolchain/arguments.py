"""Parses nvcc's arguments by the table of options."""

from collections.abc import Sequence
from typing import NamedTuple

from culens.toolchain.options import SWITCHES, VALUE_MAY_BE_LEFT_OUT, WITH_VALUE

UNKNOWN_MARK = "\u2026"
"""Stands in an argument for a part that only a configure can tell."""
_VALUE_MAY_BE_ATTACHED = ("-D", "-I", "-U", "-L", "-O", "-l")


class GivenOption(NamedTuple):
    """An option on a command line."""

    name: str
    """Its name in the table; as written if nvcc does not know it; empty for an input file."""
    value: str
    at: int
    """The index of the argument that names it."""
    value_at: int

    def passed_on(self) -> list[str]:
        """What `-Xptxas` and its like hand to their stage."""
        return self.value.replace(",", " ").replace('"', " ").split()


def is_literal(text: str) -> bool:
    """False if a configure, a shell or a build tool has yet to fill a part in."""
    return UNKNOWN_MARK not in text and "$" not in text and "`" not in text


def parse_arguments(arguments: Sequence[str]) -> list[GivenOption]:
    options, at = [], 0
    while at < len(arguments):
        argument = arguments[at]
        name, equals, value = argument.partition("=")
        if argument in SWITCHES:
            options.append(GivenOption(SWITCHES[argument], "", at, at))
        elif argument in VALUE_MAY_BE_LEFT_OUT and (at + 1 == len(arguments) or arguments[at + 1].startswith("-")):
            options.append(GivenOption(WITH_VALUE[argument], "", at, at))
        elif argument in WITH_VALUE and at + 1 < len(arguments):
            options.append(GivenOption(WITH_VALUE[argument], arguments[at + 1], at, at + 1))
            at += 1
        elif equals and name in WITH_VALUE:
            options.append(GivenOption(WITH_VALUE[name], value, at, at))
        elif argument.startswith(_VALUE_MAY_BE_ATTACHED) and not (equals and name in SWITCHES):
            options.append(GivenOption(argument[:2], argument[2:], at, at))
        elif argument.startswith("-t") and argument[2:].isdigit():
            options.append(GivenOption("-t", argument[2:], at, at))
        elif argument.startswith("-"):
            options.append(GivenOption(argument, "", at, at))
        elif argument:
            options.append(GivenOption("", argument, at, at))
        at += 1
    return options
