"""Custom commands and targets, as far as they call nvcc."""

import itertools
import os
import re

from culens.model import heuristics
from culens.systems.cmake.arguments import Argument
from culens.systems.cmake.commands.targets import make_target
from culens.systems.cmake.errors import at_least
from culens.systems.cmake.evaluation import HiddenBuild, NvccCall, Reach
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.uncertain import is_certain, readable
from culens.text.paths import is_code
from culens.text.pattern import lazy
from culens.toolchain.command_line import compiler_named
from culens.toolchain.launchers import simple_commands

_KEYWORDS = frozenset(
    """OUTPUT COMMAND MAIN_DEPENDENCY DEPENDS BYPRODUCTS IMPLICIT_DEPENDS WORKING_DIRECTORY COMMENT DEPFILE JOB_POOL
    VERBATIM APPEND USES_TERMINAL COMMAND_EXPAND_LISTS TARGET PRE_BUILD PRE_LINK POST_BUILD SOURCES ALL CODEGEN
    DEPENDS_EXPLICIT_ONLY JOB_SERVER_AWARE""".split()  # noqa: SIM905
)
_NVCC_BEHIND_A_LAUNCHER = lazy(r"\bnvcc(?:\.exe)?(?:\s|$)|CUDA_COMPILER\}|NVCC(?:_EXECUTABLE)?\}")


def _add_custom_command(run: Interpreter, arguments: list[str]) -> None:
    groups: list[list[str]] = [["COMMAND"]]
    for argument in arguments:
        if argument in _KEYWORDS:
            groups.append(["COMMAND" if argument == "ALL" else argument])
        elif argument != "ARGS":
            groups[-1].append(argument)
    outputs = [group[1] for group in groups if group[0] == "OUTPUT" and len(group) > 1]
    output = os.path.normpath(os.path.join(run.directory.binary_dir, outputs[0])) if outputs else ""
    for keyword, *words in groups:
        if words and not (keyword == "COMMAND" and compiler_named(words[0]) == "nvcc"):
            run.hand_over(words)
            run.result.handled_sources.update(_sources_among(run, words))
        for program, *given in simple_commands(words) if keyword == "COMMAND" else ():
            if compiler_named(program) == "nvcc":
                run.result.custom_calls.append(NvccCall(run.site(), given, output, "COMMAND_EXPAND_LISTS" in arguments))
            elif (sources := _sources_among(run, given)) and heuristics.may_be_a_compiler(readable(program)):
                run.note_that_it_may_compile("this command is not followed", Reach.PROJECT, sources)
                if output and is_certain(output) and not is_code(output):
                    run.result.hidden_builds.append(HiddenBuild(run.site(), output))


def _sources_among(run: Interpreter, words: list[str]) -> list[str]:
    return [run.directory.resolve(word) for word in words if word.endswith(".cu")]


def _add_custom_target(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    make_target(run, arguments[0], "UTILITY", [])
    _add_custom_command(run, arguments[1:])


def program_of(command: Command) -> Argument:
    """The argument of a custom command that names nvcc; the first one if that cannot be told."""
    arguments = command.arguments
    programs = [second for first, second in itertools.pairwise(arguments) if first.text == "COMMAND"]
    named = [argument for argument in programs if re.search(r"(?i)nvcc|CUDA_COMPILER", argument.text)]
    named += [argument for argument in arguments if _NVCC_BEHIND_A_LAUNCHER.search(argument.text)]
    return (named or [argument for argument in programs if "CMAKE_COMMAND" not in argument.text] or arguments)[0]


COMMANDS: dict[str, Handler | None] = {
    "add_custom_command": _add_custom_command,
    "add_custom_target": _add_custom_target,
}
