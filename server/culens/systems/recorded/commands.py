"""A recorded compiler command, as a compile."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from culens import limits
from culens.model.compile import Compile
from culens.model.gap import Gap
from culens.model.variant import Origin, Variant
from culens.queries.files import Files
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine, Flag, compiler_named, options_and_sources
from culens.toolchain.meaning import Device
from culens.toolchain.options_files import with_options_files
from culens.toolchain.toolkit import Version

RECORD = Variant(Origin.RECORD)


class ParsedCommand(NamedTuple):
    line: CommandLine
    sources: list[str]
    output: str


def parse_command(words: list[str], folder: str, files: Files, toolkit: Version) -> ParsedCommand | None:
    """None unless it compiles CUDA. A launcher such as ccache may stand before the compiler."""
    at = next((at for at, word in enumerate(words[: limits.LAUNCHER_WORDS]) if compiler_named(word)), None)
    if at is None:
        return None
    given = [Flag.of(word) for word in words[at + 1 :]]
    given = with_options_files(given, lambda name: files.read(os.path.normpath(os.path.join(folder, name))))
    flags, sources, output = options_and_sources(given)
    if not sources:
        return None
    return ParsedCommand(CommandLine(flags, compiler_named(words[at]) or "nvcc", toolkit), sources, output)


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
