"""The workspace's binaries, grouped into builds."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from culens import limits
from culens.binary.model import DEBUG, DEVICES, LINES, LTO, NONE, Contents, Image
from culens.model.compile import Compile
from culens.model.tree import BuildTree
from culens.queries.frozen import Frozen
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_under, stem
from culens.workspace.candidates import usual_choice
from culens.workspace.opening import INDEX
from culens.workspace.trees import tree_that_made


class BuildKey(NamedTuple):
    """A configuration of a build tree; or one binary that belongs to none."""

    path: str
    config: str = ""


class Binary(Frozen):
    path: str
    built_at: int
    contents: Contents
    tree: BuildTree | None = None
    config: str = ""
    compiles: Sequence[Compile] = ()
    """As its build tree records them."""

    @property
    def build(self) -> BuildKey:
        return BuildKey(self.tree.folder, self.config) if self.tree else BuildKey(self.path)

    @property
    def images(self) -> list[Image]:
        return self.contents.images

    @cached_property
    def states(self) -> frozenset[str]:
        return frozenset(state for image in self.images for state in set(image.states))

    @cached_property
    def has_line_tables(self) -> bool:
        return any(image.files for image in self.images)

    @cached_property
    def has_code_without_lines(self) -> bool:
        return NONE in self.states or any(NONE in image.function_states for image in self.images)

    @cached_property
    def objects(self) -> frozenset[str]:
        return frozenset(compile.output for compile in self.compiles)

    @cached_property
    def groups_with_lto(self) -> frozenset[int]:
        return frozenset(image.group for image in self.images if image.kind == LTO)


def candidates(snapshot: Snapshot) -> Sequence[str]:
    """The files to index."""
    return usual_choice(snapshot).binaries


class Built(NamedTuple):
    by_path: Mapping[str, Binary]
    """Those with device code: the leading build's first, then by age."""
    problems: Mapping[str, str]
    pending: int
    """How many files are still to be read."""
    host_only: frozenset[str]
    """Those that were read in full, and hold no device code."""

    @property
    def binaries(self) -> list[Binary]:
        return list(self.by_path.values())

    def builds(self) -> list[BuildKey]:
        return list(dict.fromkeys(binary.build for binary in self.binaries))


@query
def built(snapshot: Snapshot) -> Built:
    return read_binaries(snapshot, candidates(snapshot))


def read_binaries(snapshot: Snapshot, paths: Sequence[str]) -> Built:
    known = INDEX(snapshot)(snapshot.files, paths)
    binaries, problems = [], {}
    for path, (stamp, contents, problem) in known.items():
        if problem:
            problems[path] = problem
        elif contents and contents.problems:
            problems[path] = "; ".join(contents.problems[: limits.PROBLEMS_SHOWN])
        if contents and contents.images:
            binaries.append(_in_its_tree(snapshot, Binary(path=path, built_at=stamp.modified, contents=contents)))
    by_path = {binary.path: binary for binary in _leading_first(snapshot, binaries)}
    host_only = frozenset(known.keys() - by_path.keys() - problems.keys())
    return Built(MappingProxyType(by_path), MappingProxyType(problems), len(paths) - len(known), host_only)


def _in_its_tree(snapshot: Snapshot, binary: Binary) -> Binary:
    tree = tree_that_made(snapshot, binary.path, {DEVICES[state] for state in binary.states})
    if tree is None:
        return binary
    compiles = tree.records(snapshot).compiles_in(binary.path)
    if tree.folder == tree.source_dir and not compiles:  # in a build among the sources, it only happens to lie there
        return binary
    return binary.replace(tree=tree, config=tree.config_of(snapshot, binary.path), compiles=tuple(compiles))


def _leading_first(snapshot: Snapshot, binaries: list[Binary]) -> list[Binary]:
    """The leading build is the one that the user chose, else the newest."""
    newest: dict[BuildKey, int] = {}
    for binary in binaries:
        newest[binary.build] = max(newest.get(binary.build, 0), binary.built_at)
    settings, named = snapshot.settings, snapshot.paths
    chosen, config = settings.leading_build, (settings.leading_config or settings.config).upper()

    def precedence(binary: Binary) -> tuple[bool, bool, bool, bool, int, int, int]:
        is_chosen = binary.build.path == chosen
        lies_in_it = bool(chosen) and (is_under(binary.build.path, chosen) or is_under(binary.path, chosen))
        fits = bool(config) and binary.config.upper() == config
        is_named = binary.path in named
        age = -newest[binary.build], binary.contents.rank, -binary.built_at
        return not is_chosen, not lies_in_it, not fits, not is_named, *age

    return sorted(binaries, key=precedence)


def binary_at(snapshot: Snapshot, path: str) -> Binary:
    return built(snapshot).by_path[path]


@query
def inputs_of(snapshot: Snapshot, binary_path: str) -> frozenset[str]:
    """The sources and headers that its build tree says went into a binary."""
    binary = binary_at(snapshot, binary_path)
    return binary.tree.inputs_of(snapshot, binary.compiles) if binary.tree else frozenset()


def may_hold(snapshot: Snapshot, binary: Binary, source: str) -> bool:
    """Whether a source went into a binary, as far as its build or its names tell."""
    if binary.compiles:
        return source in inputs_of(snapshot, binary.path)
    return stem(source) in (stem(binary.path), *binary.contents.units, *(stem(image.member) for image in binary.images))


class LinkedTables(NamedTuple):
    checked: Sequence[Image]
    is_cut_short: bool


def linked_tables(binary: Binary) -> LinkedTables:
    """The cubins whose line table a device link may have mixed up, as far as the limits let them be checked."""
    checked, room, is_cut_short = [], limits.CHECKED_BINARY_BYTES, False
    for image in binary.images:
        if image.device_linked and image.abi and (LINES in image.states or DEBUG in image.states):
            size = image.payload.size or image.payload.stored
            if size > min(room, limits.CHECKED_CUBIN_BYTES):
                is_cut_short = True
            else:
                checked.append(image)
                room -= size
    return LinkedTables(checked, is_cut_short)


def build_label(snapshot: Snapshot, key: BuildKey) -> str:
    return f"{key.config} ({snapshot.name(key.path)})" if key.config else snapshot.name(key.path)


def asked_binaries(snapshot: Snapshot) -> list[Binary]:
    """Those of the configuration that was asked for, and those that belong to none."""
    wanted = snapshot.settings.config.upper()
    return [binary for binary in built(snapshot).binaries if not wanted or binary.config.upper() in ("", wanted)]
