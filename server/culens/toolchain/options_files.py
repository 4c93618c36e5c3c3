"""`--options-file`, which makes nvcc read more arguments from a file."""

from collections.abc import Callable, Sequence

from culens import limits
from culens.text.source import Source
from culens.toolchain.arguments import parse_arguments
from culens.toolchain.command_line import UNKNOWN_FLAGS, Flag, Route
from culens.toolchain.shell import split_recorded
from culens.toolchain.words import literal


def with_options_files(given: Sequence[Flag], read: Callable[[str], Source | None]) -> list[Flag]:
    """A file that cannot be read, or is past the limit, may hold any flags."""
    flags = list(given)
    for _ in range(limits.OPTIONS_FILES):
        if not any(flag.text.startswith(("--options-file", "-optf")) for flag in flags):
            break
        option = next(
            (option for option in parse_arguments([flag.text for flag in flags]) if option.name == "-optf"), None
        )
        if option is None:
            break
        inner: list[Flag] = []
        for source in map(read, option.value.split(",")):
            inner += map(Flag.of, split_recorded(literal(source, 0, len(source.text)))) if source else [UNKNOWN_FLAGS]
        flags[option.at : option.value_at + 1] = [
            flag._replace(via="an options file", route=Route.OPTIONS_FILE, guard=flags[option.at].guard)
            for flag in inner
        ]
    else:
        flags.append(UNKNOWN_FLAGS)
    return flags
