"""Compiles, and the builds that they make up."""

import os
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from culens.model import heuristics
from culens.model.variant import Variant
from culens.queries.files import Files
from culens.queries.frozen import NOTHING, Frozen
from culens.text.source import Source, Span
from culens.toolchain.command_line import CommandLine, Flag
from culens.toolchain.meaning import Device
from culens.toolchain.options import FAIL_ON_HOST

USUAL_CONFIGS = ("Debug", "Release", "RelWithDebInfo")
STANDARD_CONFIGS = (*USUAL_CONFIGS, "MinSizeRel")


class Compile(Frozen):
    """Sources that are compiled with the same flags."""

    project: str
    """The `path` of its project. Empty only in the records of a build tree."""
    sources: tuple[str, ...]
    """Absolute paths."""
    target: str
    line: CommandLine
    variant: Variant
    config: str = ""
    """The configuration that was asked for."""
    build_type: str = ""
    """The configuration that is built: a project can force another. It decides whether -G is out of place."""
    recorded: bool = False
    """Its flags are read from a record, and not predicted."""
    output: str = ""
    """The file that it makes, where that is known."""
    folder: str = ""
    """That of the build file which declares it."""

    @property
    def declared(self) -> Span | None:
        """The statement that makes its target."""
        return None

    @property
    def target_name(self) -> Span | None:
        """Where its target's name is written, or else the statement."""
        return self.declared

    @property
    def build_key(self) -> tuple[str, Variant, str]:
        """Equal for the compiles of one build."""
        return self.project, self.variant, self.config

    @property
    def device(self) -> Device:
        return self.line.device

    @property
    def optimised(self) -> bool:
        if is_optimised(self.build_type):
            return True
        is_custom = bool(self.build_type) and not heuristics.asks_for_debugging(self.build_type)
        return is_custom and self.line.meaning.optimised

    @property
    def is_debug(self) -> bool:
        return self.build_type.upper() == "DEBUG"

    def only_for(self, sources: Container[str]) -> Self:
        return self.replace(sources=tuple(source for source in self.sources if source in sources))

    @property
    def chosen_per_file(self) -> bool:
        """Whether it owes its lines to a setting for its source alone."""
        flag = self.line.deciding_flag()
        return flag is not None and flag.is_for_one_source


class Build(Frozen):
    """One variant of a project in one configuration."""

    project: str
    variant: Variant
    config: str
    compiles: Sequence[Compile]
    build_files: Mapping[str, Source] = NOTHING
    """The project's own texts that led to it, by path. Only these get hovers, and warnings about -G."""
    left_without_lines: Mapping[str, Compile] = NOTHING
    """As the function of this name gives it."""
    complete: bool = True
    """All of the project's own code was followed, so a flag that is not here is really missing."""
    cuda_enabled_at: Span | None = None

    @property
    def is_recorded(self) -> bool:
        """Whether a build tree's records settle its compiles, whatever could not be followed in the text."""
        return any(compile.recorded for compile in self.compiles)

    @cached_property
    def _by_target(self) -> dict[str, list[Compile]]:
        return by_target(self.compiles)

    def compiles_of(self, target: str) -> Sequence[Compile]:
        return self._by_target.get(target, ())


class HostUse(NamedTuple):
    """A device flag on a command line of the host's tools."""

    build: Build
    target: str
    flag: Flag
    tool: str
    """For messages: 'C compiler', 'C++ compiler' or 'host link'."""
    is_link: bool

    @property
    def fails(self) -> bool:
        """When it only compiles, gcc takes -lineinfo for a library and says nothing."""
        return self.is_link or self.flag.text in FAIL_ON_HOST


def is_optimised(config: str) -> bool:
    """By its name alone."""
    return config.lower() in ("release", "relwithdebinfo", "minsizerel")


def by_target(compiles: Iterable[Compile]) -> dict[str, list[Compile]]:
    found: dict[str, list[Compile]] = {}
    for compile in compiles:
        found.setdefault(compile.target, []).append(compile)
    return found


def left_without_lines(compiles: Sequence[Compile], linked_by: Callable[[str], Iterable[str]]) -> dict[str, Compile]:
    """Each target without line info that one with line info links, and a compile of the latter."""
    found: dict[str, Compile] = {}
    if all(compile.line.intended is not Device.NONE for compile in compiles):
        return found
    pending = [(c.target, c) for c in compiles if c.line.intended.has_lines and not c.chosen_per_file]
    targets, seen = by_target(compiles), {target for target, _ in pending}
    for target, consumer in pending:
        for linked in linked_by(target):
            if linked in seen:
                continue
            seen.add(linked)
            pending.append((linked, consumer))
            own = targets.get(linked)
            if own and all(c.line.intended is Device.NONE and c.line.lacks("-lineinfo") for c in own):
                found[linked] = consumer
    return found


def last_changed(build_files: Iterable[str], files: Files) -> float:
    """When one of these last changed, in nanoseconds; infinity if one has unsaved changes."""
    paths = [path for path in build_files if os.path.isabs(path)]
    if any(map(files.is_edited, paths)):
        return float("inf")
    return max(map(files.modified, paths), default=0)
