"""A recorded compiler command, as a compile."""

import os
from collections.abc import Iterable
from itertools import dropwhile
from typing import NamedTuple

from culens.model.compile import Compile
from culens.model.gap import Gap
from culens.model.variant import Origin, Variant
from culens.queries.files import Files
from culens.text.paths import is_code
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine, Flag, compiler_named, options_and_sources
from culens.toolchain.launchers import as_nvcc_flags, is_nvcc_wrapper, launches_nvcc
from culens.toolchain.meaning import Device
from culens.toolchain.options_files import with_options_files
from culens.toolchain.toolkit import Version

RECORD = Variant(Origin.RECORD)


class ParsedCommand(NamedTuple):
    line: CommandLine
    sources: list[str]
    output: str


def parse_command(words: list[str], folder: str, files: Files, toolkit: Version) -> ParsedCommand | None:
    """None unless it compiles CUDA. Launchers such as ccache may stand before the compiler."""
    at = next((at for at, word in enumerate(words) if _is_a_cuda_compiler(word, words[at - 1] if at else "")), None)
    if at is None:
        return None
    given = [Flag.of(word) for word in words[at + 1 :]]
    if is_nvcc_wrapper(words[at]):
        if not launches_nvcc(words[: at + 1], words):
            return None
        # A launcher is also given the compilers that it stands in for.
        arguments = dropwhile(lambda flag: not flag.text.startswith("-") and not is_code(flag.text), given)
        given = [Flag("-x"), Flag("cu"), *as_nvcc_flags(arguments)]
    given = with_options_files(given, lambda name: files.read(os.path.normpath(os.path.join(folder, name))))
    flags, sources, output = options_and_sources(given)
    if not sources:
        return None
    return ParsedCommand(CommandLine(flags, compiler_named(words[at]) or "nvcc", toolkit), sources, output)


def _is_a_cuda_compiler(word: str, before: str) -> bool:
    """As a program, and not as the value of an option of another compiler."""
    if word.startswith("-") or before in ("-o", "-I", "-L", "-isystem", "-include", "-MT", "-MF", "-c"):
        return False
    return bool(compiler_named(word)) or is_nvcc_wrapper(word)


def recorded_compile(source: str, line: CommandLine, output: str, config: str, project: str = "") -> Compile:
    return Compile(
        sources=(source,),
        target=_target_of(output),
        line=line,
        variant=RECORD,
        config=config,
        build_type=config,
        project=project,
        recorded=True,
        output=output,
    )


def gaps_in_commands(compiles: Iterable[Compile], record: str) -> tuple[Gap, ...]:
    sources = tuple(compile.sources[0] for compile in compiles if compile.line.intended is Device.UNKNOWN)
    message = "Some commands recorded here take flags from a file that cannot be read. Configure again."
    return (Gap(Span.of_file(record), message, sources=sources),) if sources else ()


def _target_of(output: str) -> str:
    """CMake keeps a target's objects in a folder named after it."""
    parts = output.replace("\\", "/").split("/")
    return next((part.removesuffix(".dir") for part in parts if part.endswith(".dir")), "")
