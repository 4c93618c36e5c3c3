"""Build trees, and what they record."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from culens.model.compile import Compile
from culens.model.gap import Gap
from culens.queries.frozen import Frozen
from culens.queries.snapshot import Snapshot

ARCHIVE_SUFFIXES = (".a", ".lib")


class Link(NamedTuple):
    config: str
    inputs: Sequence[str]


class Records(Frozen):
    """What a tree's build files say will be compiled and linked."""

    compiles: Sequence[Compile]
    links: Mapping[str, Link]
    """By the file that each makes."""
    gaps: Sequence[Gap] = ()
    """Files of the tree that are damaged, so that compiles may be missing."""

    @cached_property
    def by_output(self) -> Mapping[str, Sequence[Compile]]:
        found: dict[str, list[Compile]] = {}
        for compile in self.compiles:
            found.setdefault(compile.output, []).append(compile)
        return found

    def configs_making(self, path: str) -> list[str]:
        """Empty for a file that no recorded command makes."""
        if path in self.links:
            return [self.links[path].config]
        return [compile.config for compile in self.by_output.get(path, ())]

    def compiles_in(self, binary: str) -> list[Compile]:
        """The CUDA compiles whose code may be in a built file: its own, and those of the archives that it links."""
        found: list[Compile] = []
        seen, pending = {binary}, [binary]
        for path in pending:
            if path in self.by_output:
                found += self.by_output[path]
            elif (link := self.links.get(path)) and (path == binary or path.endswith(ARCHIVE_SUFFIXES)):
                pending += [name for name in link.inputs if name not in seen]
                seen.update(link.inputs)
        return found


class BuildTree(Frozen):
    """A folder that a build system has configured."""

    folder: str
    source_dir: str
    configs: tuple[str, ...]
    """Never empty: a tree with no configuration has the empty name."""
    generated_at: int
    """When its build files were last written, in nanoseconds."""

    @abstractmethod
    def records(self, snapshot: Snapshot) -> Records: ...

    @abstractmethod
    def inputs_of(self, snapshot: Snapshot, compiles: Sequence[Compile]) -> frozenset[str]:
        """The sources and headers that these compiles read when they last ran."""

    def config_of(self, snapshot: Snapshot, binary: str) -> str:
        if configs := self.records(snapshot).configs_making(binary):
            return configs[0]
        parts = binary[len(self.folder) :].split(os.sep)
        return next((config for config in self.configs if config in parts), self.configs[0])


Tree = TypeVar("Tree", bound=BuildTree)


def leading_first(snapshot: Snapshot, trees: Iterable[Tree]) -> tuple[Tree, ...]:
    """The one that the user chose, and then the newest."""
    chosen = snapshot.settings.leading_build
    return tuple(sorted(trees, key=lambda tree: (tree.folder != chosen, -tree.generated_at)))
