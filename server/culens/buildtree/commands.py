"""A recorded compiler command, as a compile."""

from __future__ import annotations

import os
from typing import NamedTuple

from culens.nvcc.compile import CommandLine, Flag, compiler_named, options_and_sources
from culens.nvcc.options import parse
from culens.nvcc.shell import split_command
from culens.nvcc.toolkit import Version
from culens.nvcc.words import literal
from culens.text.files import Files

_MOST_OPTIONS_FILES = 20


class Parsed(NamedTuple):
    line: CommandLine
    sources: list[str]
    output: str


def split_recorded(command: str) -> list[str]:
    return split_command(command, windows=os.name == "nt")


def parse_command(words: list[str], folder: str, files: Files, toolkit: Version) -> Parsed | None:
    """None unless it compiles CUDA. A launcher such as ccache may stand before the compiler."""
    at = next((at for at, word in enumerate(words[:8]) if compiler_named(word)), None)
    if at is None:
        return None
    flags, sources, output = options_and_sources(_with_options_files(words[at + 1 :], folder, files))
    if not sources:
        return None
    return Parsed(CommandLine(flags, compiler_named(words[at]) or "nvcc", toolkit), sources, output)


def _with_options_files(words: list[str], folder: str, files: Files) -> list[Flag]:
    flags = [Flag.of(word) for word in words]
    for _ in range(_MOST_OPTIONS_FILES):
        if not any(flag.text.startswith(("--options-file", "-optf")) for flag in flags):
            break
        option = next((option for option in parse([flag.text for flag in flags]) if option.name == "-optf"), None)
        if option is None:
            break
        inner: list[Flag] = []
        for name in option.value.split(","):
            source = files.read(os.path.normpath(os.path.join(folder, name)))
            text = literal(source, 0, len(source.text)) if source else None
            inner += [Flag("\u2026", opaque=True)] if text is None else map(Flag.of, split_recorded(text))
        flags[option.at : option.value_at + 1] = inner
    return flags


def target_of(output: str) -> str:
    """CMake keeps a target's objects in a folder named after it."""
    parts = output.replace("\\", "/").split("/")
    return next((part.removesuffix(".dir") for part in parts if part.endswith(".dir")), "")
