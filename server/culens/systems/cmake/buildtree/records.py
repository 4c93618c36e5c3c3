"""Collects the compiles and links from a generator's files."""

import os
import re
from collections.abc import Sequence

from culens.model.compile import Compile
from culens.model.tree import Link
from culens.queries.files import Files
from culens.systems.recorded.commands import parse_command, recorded_compile
from culens.toolchain.command_line import CommandLine
from culens.toolchain.shell import split_recorded
from culens.toolchain.toolkit import Version

SOURCE, OBJECT = "SOURCE.cu", "OBJECT.o"
"""Stand-ins, so that the sources of a target share one parse of their command."""


class RecordReader:
    def __init__(self, folder: str, files: Files, toolkit: Version, moves: Sequence[tuple[str, str]]) -> None:
        self.folder = folder
        self.files = files
        self.toolkit = toolkit
        self.moves = moves
        self.compiles: list[Compile] = []
        self.links: dict[str, Link] = {}
        self._lines: dict[tuple[str, str], CommandLine | None] = {}

    def text(self, *parts: str) -> str:
        source = self.files.saved(os.path.join(self.folder, *parts))
        return source.text.replace("\r\n", "\n") if source else ""

    def path(self, name: str, folder: str = "") -> str:
        """A recorded path as it is here, even if the tree was made in another place."""
        path = os.path.normpath(os.path.join(folder or self.folder, name))
        for recorded, local in self.moves:
            if os.path.isabs(name) and (path + os.sep).startswith(recorded + os.sep):
                return local + path[len(recorded) :]
        return path

    def add_compile(self, command: str, folder: str, source: str, output: str, config: str) -> None:
        if (command, folder) not in self._lines:
            parsed = parse_command(split_recorded(command), folder, self.files, self.toolkit)
            self._lines[command, folder] = parsed.line if parsed else None
        if line := self._lines[command, folder]:
            for path in self._members(source):
                self.compiles.append(recorded_compile(path, line, output, config))

    def _members(self, source: str) -> list[str]:
        """A unity build compiles a generated file that includes the real sources."""
        text = self.text(source) if f".dir{os.sep}Unity{os.sep}unity_" in source else ""
        return [self.path(name) for name in re.findall(r'#include "(.+)"', text)] if text else [source]
