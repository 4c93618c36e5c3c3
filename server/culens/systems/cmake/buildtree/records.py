"""Collects the compiles and links from a generator's files."""

import os
import re
from collections.abc import Mapping, Sequence

from culens import limits
from culens.model.compile import Compile
from culens.model.tree import Link
from culens.queries.files import Files
from culens.systems.cmake.file_names import CACHE_NAME
from culens.systems.recorded.commands import parse_command, recorded_compile
from culens.toolchain.command_line import CommandLine
from culens.toolchain.launchers import is_nvcc_wrapper, names_a_wrapper
from culens.toolchain.shell import split_recorded
from culens.toolchain.toolkit import Version

SOURCE, OBJECT = "SOURCE.cu", "OBJECT.o"
"""Stand-ins, so that the sources of a target share one parse of their command."""


class RecordReader:
    def __init__(
        self, folder: str, files: Files, toolkit: Version, moves: Sequence[tuple[str, str]], aliases: Mapping[str, str]
    ) -> None:
        """`aliases` has the usual name for a compiler whose own name does not tell what it is."""
        self.aliases = aliases
        self.folder = folder
        self.files = files
        self.toolkit = toolkit
        self.moves = moves
        self.compiles: list[Compile] = []
        self.links: dict[str, Link] = {}
        self.problems: dict[str, str] = {}
        """By the path of a file that is not as CMake wrote it."""
        self._lines: dict[tuple[str, str], CommandLine | None] = {}

    def text(self, *parts: str) -> str:
        source = self.files.saved(os.path.join(self.folder, *parts))
        return source.text.replace("\r\n", "\n") if source else ""

    def whole_text(self, last_words: str, *parts: str) -> str:
        """Of a file that must be there. CMake ends it with a line that a cut would take away."""
        text = self.text(*parts)
        if not re.search(last_words, text[-limits.LOOK_AROUND :]) or "\0" in text:
            self.note_problem("it is missing, unreadable, cut off or damaged", *parts)
        return text

    def note_problem(self, problem: str, *parts: str) -> None:
        self.problems.setdefault(os.path.normpath(os.path.join(self.folder, *parts)), problem)

    def path(self, name: str, folder: str = "") -> str:
        """A recorded path as it is here, even if the tree was made in another place."""
        path = os.path.normpath(os.path.join(folder or self.folder, name))
        for recorded, local in self.moves:
            if os.path.isabs(name) and (path + os.sep).startswith(recorded + os.sep):
                return local + path[len(recorded) :]
        return path

    def may_be_wrapped(self, *texts: str) -> bool:
        """A quick test, since most trees have far more C++ compiles than CUDA ones."""
        return any(map(is_nvcc_wrapper, self.aliases.values())) or any(map(names_a_wrapper, texts))

    def add_compile(
        self, command: str, folder: str, source: str, output: str, config: str, is_cuda: bool = True
    ) -> None:
        """Without `is_cuda`, it is a C++ compile, which counts only if a wrapper hands it to nvcc."""
        if (command, folder) not in self._lines:
            words = [self.aliases.get(word, word) for word in split_recorded(command)]
            is_wanted = is_cuda or any(map(is_nvcc_wrapper, words))
            parsed = parse_command(words, folder, self.files, self.toolkit) if is_wanted else None
            if is_cuda and parsed is None:
                self.note_problem("the command for a CUDA source in it is not understood", CACHE_NAME)
            self._lines[command, folder] = parsed.line if parsed else None
        if line := self._lines[command, folder]:
            for path in self._members(source):
                self.compiles.append(recorded_compile(path, line, output, config))

    def _members(self, source: str) -> list[str]:
        """A unity build compiles a generated file that includes the real sources."""
        text = self.text(source) if f".dir{os.sep}Unity{os.sep}unity_" in source else ""
        return [self.path(name) for name in re.findall(r'#include "(.+)"', text)] if text else [source]
