"""The workspace's binaries, grouped into builds."""

from __future__ import annotations

import glob
import os
from functools import cached_property
from typing import NamedTuple

from culens.binary.model import Contents, Image
from culens.binary.sniff import kind_of_file
from culens.buildtree.tree import BuildTree
from culens.text.paths import is_under, stem
from culens.toolchain.compile import Compile
from culens.workspace.layout import layout
from culens.workspace.snapshot import Input, Snapshot, part
from culens.workspace.trees import trees


class BuildKey(NamedTuple):
    """A configuration of a build tree; or one binary that belongs to none."""

    path: str
    config: str = ""


class Binary:
    def __init__(self, path: str, built_at: int, contents: Contents, tree: BuildTree | None) -> None:
        self.path = path
        self.built_at = built_at
        self.contents = contents
        self.tree = tree
        self.config = tree.config_of(path) if tree else ""
        self.build = BuildKey(tree.folder, self.config) if tree else BuildKey(path)

    @property
    def images(self) -> list[Image]:
        return self.contents.images

    @cached_property
    def compiles(self) -> list[Compile]:
        """Empty unless CMake built it."""
        return self.tree.compiles_in(self.path) if self.tree else []

    @cached_property
    def inputs(self) -> set[str]:
        return self.tree.inputs_of(self.compiles) if self.tree else set()

    def may_hold(self, source: str) -> bool:
        """Whether a source went into it, as far as its build or its names tell."""
        if self.compiles:
            return source in self.inputs
        return stem(source) in (stem(self.path), *self.contents.units, *(stem(image.member) for image in self.images))

    @cached_property
    def states(self) -> set[str]:
        return {state for image in self.images for state in set(image.states)}


@part(Input.DISK_ONLY)
def candidates(snapshot: Snapshot) -> list[str]:
    """The files to index. An object whose link has been done is left to the linked file."""
    found = trees(snapshot).found
    paths = dict.fromkeys(layout(snapshot).other_files)
    for pattern in snapshot.settings.binaries:
        paths |= dict.fromkeys(glob.glob(pattern, recursive=True) or [pattern])
    linked: set[str] = set()
    for tree in found if paths else ():
        is_asked = any(is_under(tree.folder, path) for path in (*snapshot.paths, *snapshot.settings.product_folders))
        for output, link in tree.records.links.items():
            if built := snapshot.files.stamp(output):
                paths |= {output: None} if is_asked else {}
                linked.update(name for name in link.inputs if name.endswith((".o", ".obj")) and built[0])
    named = [path for path in snapshot.paths if path not in paths and not os.path.isdir(path)]
    kinds = {
        path: kind_of_file(path)
        for path in (*paths, *named)
        if (path not in linked or path in snapshot.paths) and snapshot.files.stamp(path)
    }
    return [
        path
        for path, kind in kinds.items()
        if kind and (kind != "zip" or path.endswith(".whl") or path in snapshot.paths)
    ]


class Built(NamedTuple):
    binaries: list[Binary]
    """Those with device code: the leading build's first, then by age."""
    problems: dict[str, str]
    pending: int
    """How many files are still to be read."""

    def builds(self) -> list[BuildKey]:
        return list(dict.fromkeys(binary.build for binary in self.binaries))


@part(Input.INDEX)
def built(snapshot: Snapshot) -> Built:
    paths = candidates(snapshot)
    if snapshot.waits_for_index:
        snapshot.index.update(paths)
    known = snapshot.index.current(paths)
    binaries, problems = [], {}
    for path, ((_, modified, _), contents, problem) in known.items():
        if problem or (contents and contents.problems):
            problems[path] = problem or "; ".join(contents.problems[:3] if contents else ())
        if contents and contents.images:
            tree = trees(snapshot).holding(path)
            in_source = tree is not None and tree.folder == tree.source_dir and not tree.compiles_in(path)
            binaries.append(Binary(path, modified, contents, None if in_source else tree))
    newest: dict[BuildKey, int] = {}
    for binary in binaries:
        newest[binary.build] = max(newest.get(binary.build, 0), binary.built_at)
    chosen, config = (
        snapshot.settings.leading_build,
        (snapshot.settings.leading_config or snapshot.settings.config).upper(),
    )

    def precedence(binary: Binary) -> tuple[bool, bool, bool, int, int, int]:
        is_chosen = bool(chosen) and (is_under(binary.build.path, chosen) or is_under(binary.path, chosen))
        fits = bool(config) and binary.config.upper() == config
        is_named = binary.path in snapshot.paths
        return not is_chosen, not fits, not is_named, -newest[binary.build], binary.contents.rank, -binary.built_at

    return Built(sorted(binaries, key=precedence), problems, len(paths) - len(known))


def build_label(snapshot: Snapshot, key: BuildKey) -> str:
    return f"{key.config} ({snapshot.name(key.path)})" if key.config else snapshot.name(key.path)


def asked_binaries(snapshot: Snapshot) -> list[Binary]:
    """Those of the configuration that was asked for, and those that belong to none."""
    wanted = snapshot.settings.config.upper()
    return [binary for binary in built(snapshot).binaries if not wanted or binary.config.upper() in ("", wanted)]
