"""Programs that call nvcc: those that stand in for the C++ compiler, such as nvcc_wrapper, and those before it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, groupby

from culens.text.pattern import lazy
from culens.toolchain.command_line import Flag
from culens.toolchain.shell import split_command

_WRAPPER = lazy(r"(?i)(?:.*[/\\])?nvcc[-_]?wrap(?:per)?(?:\.\w+)?")
_FOR_THE_HOST = lazy(r"-(?:W|f(?!tz|mad|atbin|orward)|m(?!axrregcount)|O\D|g(?!encode).|std=|pedantic|pthread|ansi)")
_LAUNCHER = lazy(r"(?i)(?:.*[/\\])?(?:env|s?ccache|distcc|time|nice|timeout)(?:\.exe)?")
_FOR_THE_LAUNCHER = lazy(r"-|\w+=|\d")
_SHELL = lazy(r"(?:.*/)?(?:ba|da|z)?sh")
_BETWEEN_COMMANDS = ("&&", "||", "|", ";")


def simple_commands(words: Sequence[str]) -> Iterator[list[str]]:
    """Each program of a shell command with its arguments, without launchers such as `env` and `ccache`."""
    for is_operator, group in groupby(words, key=lambda word: word in _BETWEEN_COMMANDS):
        command = _without_launchers(list(group))
        if is_operator or not command:
            continue
        if len(command) == 3 and _SHELL.fullmatch(command[0]) and command[1] == "-c":
            yield from simple_commands(split_command(command[2]))
        else:
            yield command


def _without_launchers(command: list[str]) -> list[str]:
    while command:
        if _LAUNCHER.fullmatch(command[0]):
            rest = command[1:]
        elif command[1:3] in (["-E", "env"], ["-E", "time"]):
            rest = command[3:]
        elif command[1:3] == ["-E", "chdir"]:
            rest = command[4:]
        else:
            break
        command = list(dropwhile(_FOR_THE_LAUNCHER.match, rest))
    return command


def is_nvcc_wrapper(program: str) -> bool:
    return _WRAPPER.fullmatch(program) is not None


def names_a_wrapper(text: str) -> bool:
    return any(name in text for name in ("nvcc_wrap", "nvcc-wrap", "nvccwrap"))


def launches_nvcc(programs: Sequence[str], arguments: Iterable[str]) -> bool:
    """Whether what stands before a C++ compile's arguments makes it a CUDA compile."""
    if not any(map(is_nvcc_wrapper, programs)):
        return False
    if any(program.endswith("kokkos_launch_compiler") for program in programs):  # it leaves other targets to gcc
        return "-DKOKKOS_DEPENDENCE" in arguments
    return True


def as_nvcc_flags(flags: Iterable[Flag]) -> list[Flag]:
    """A wrapper keeps gcc's options from nvcc, which has a -Werror and a -O of its own."""
    found = [Flag("-forward-unknown-to-host-compiler")]
    for flag in flags:
        if _FOR_THE_HOST.match(flag.text) and not found[-1].text.startswith("-X"):
            found.append(Flag("-Xcompiler", guard=flag.guard))
        found.append(flag)
    return found
