"""Whether a binary still stands for its sources and its flags."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from culens.binary.model import DEVICES, Copy, copies
from culens.discovery.layout import layout
from culens.model.compile import Compile, last_changed
from culens.queries.snapshot import Snapshot, query
from culens.text.source import Span
from culens.text.spelling import listing
from culens.toolchain.command_line import CommandLine, Flag, Route
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary, binary_at, inputs_of
from culens.workspace.code import included_paths
from culens.workspace.definitions import definitions_of
from culens.workspace.origins import build_behind, build_of_tree, compiles_behind, counterparts
from culens.workspace.pathmap import is_toolkit_header, is_unchanged, path_map
from culens.workspace.units import units_of

_NO_STATE = (Device.UNKNOWN, Device.ERROR)


class Stale(NamedTuple):
    reason: str
    source: str = ""
    """The file that changed, if one did."""
    declared: Span | None = None
    """The target whose flags changed, if that is the reason."""


def how_to_refresh(snapshot: Snapshot, binary: Binary, source: str = "") -> str:
    """A build sees only what is saved."""
    build = build_behind(snapshot, binary)
    paths = (*(build.build_files if build else ()), source)
    unsaved = [snapshot.name(path) for path in paths if os.path.isabs(path) and snapshot.files.is_edited(path)]
    if unsaved:
        return f"save {listing(unsaved)}, and then build"
    if _missed_the_environment(snapshot, binary.path):
        return "rebuild from clean, since the build tool sees no change in the environment"
    return "rebuild"


@query
def staleness(snapshot: Snapshot, binary_path: str) -> Stale | None:
    if stale := _missed_the_environment(snapshot, binary_path) or _changed_flags(
        snapshot, binary_at(snapshot, binary_path)
    ):
        return stale
    changed = _changed_source(snapshot, binary_path)
    return Stale(f"{snapshot.name(changed)} has changed", changed) if changed else None


def is_mended(snapshot: Snapshot, binary: Binary, copy: Copy, source_path: str) -> bool:
    """Whether the flags have changed since this copy was built, so that a rebuild would change it."""
    compiles = compiles_behind(snapshot, binary.path, source_path, copy.symbol)
    now = {compile.device for compile in compiles} - {Device.UNKNOWN}
    if not now or copy.device in now:
        return False
    return _configured_since(snapshot, binary) or _owed_to_the_environment(compiles, copy.device) is not None


def _owed_to_the_environment(compiles: Sequence[Compile], built_as: Device) -> Flag | None:
    """The flag of nvcc's environment without which the compiles give this state, and with which they give another."""
    for compile in compiles:
        line, flag = compile.line, compile.line.deciding_flag()
        if flag and flag.route is Route.ENVIRONMENT and line.device not in (built_as, *_NO_STATE):
            others = [other for other in line.flags if other.route is not Route.ENVIRONMENT]
            if CommandLine(others, line.meaning.compiler, line.meaning.toolkit).device is built_as:
                return flag
    return None


@query
def _missed_the_environment(snapshot: Snapshot, binary_path: str) -> Stale | None:
    """NVCC_APPEND_FLAGS and NVCC_PREPEND_FLAGS are on no command line, so setting them outdates no object."""
    if not any(map(snapshot.files.getenv, ("NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS"))):
        return None
    binary = binary_at(snapshot, binary_path)
    build = build_behind(snapshot, binary)
    if build is None:
        return None
    for state, record in _states_of_own_code(snapshot, binary):
        current = counterparts(build, record)
        if flag := _owed_to_the_environment(current, state):
            return Stale(f"{flag.via} has gained {flag.text}", declared=current[0].declared)
    return None


def _states_of_own_code(snapshot: Snapshot, binary: Binary) -> list[tuple[Device, Compile]]:
    """Each recorded compile with the state that it was built in, where that can be told."""
    held = {DEVICES[state] for state in binary.states}
    if len(held) == 1:
        return [(state, record) for state in held for record in binary.compiles]
    # Prebuilt libraries add kernels too, so with several states each must be traced to its source.
    by_source = {record.sources[0]: record for record in binary.compiles}
    found = []
    for image in binary.images:
        for copy in copies(image):
            paths = [kernel.extent.path for kernel in definitions_of(snapshot, binary, copy)]
            if len(paths) == 1 and paths[0] in by_source:
                found.append((copy.device, by_source[paths[0]]))
    return list(dict.fromkeys(found))


@query
def _configured_at(snapshot: Snapshot, folder: str, config: str) -> float:
    build = build_of_tree(snapshot, folder, config)
    return last_changed(build.build_files, snapshot.files) if build else 0


def _configured_since(snapshot: Snapshot, binary: Binary) -> bool:
    tree = binary.tree
    return (
        tree is not None
        and max(tree.generated_at, _configured_at(snapshot, tree.folder, binary.config)) > binary.built_at
    )


def _changed_flags(snapshot: Snapshot, binary: Binary) -> Stale | None:
    if not binary.compiles or not _configured_since(snapshot, binary):
        return None
    build = build_behind(snapshot, binary)
    pairs = [(record, now) for record in binary.compiles for now in counterparts(build, record)] if build else []
    changed = [now for record, now in pairs if now.device not in (record.device, *_NO_STATE) and not now.recorded]
    current = [now for _, now in pairs]
    if not changed and not _differs(binary, {compile.device for compile in current or binary.compiles}):
        return None
    concerned = changed or current
    return Stale("its flags have changed", declared=concerned[0].declared if concerned else None)


def _differs(binary: Binary, expected: set[Device]) -> bool:
    held = {DEVICES[state] for state in binary.states}
    if not held or not expected.isdisjoint(_NO_STATE):
        return False
    # Prebuilt libraries add kernels without lines, so only the other states prove a change.
    return held.isdisjoint(expected) or bool(held - expected - {Device.NONE})


@query
def _changed_source(snapshot: Snapshot, binary_path: str) -> str:
    changed = _changed_sources(snapshot, binary_at(snapshot, binary_path))
    return min(changed, default="", key=lambda path: (not path.endswith(".cu"), path))


def _changed_sources(snapshot: Snapshot, binary: Binary) -> list[str]:
    files = snapshot.files

    def modified(path: str) -> int:
        return 0 if is_toolkit_header(path) else files.modified(path)

    if binary.compiles:
        since_compiled = [c.sources[0] for c in binary.compiles if 0 < modified(c.output) < modified(c.sources[0])]
        return since_compiled + [path for path in inputs_of(snapshot, binary.path) if modified(path) > binary.built_at]
    recorded = path_map(snapshot, binary.path)
    changed = [
        mapped.local
        for file, mapped in recorded.items()
        if not is_toolkit_header(file.path)
        and files.stamp(mapped.local)
        and not is_unchanged(files, binary, file, mapped)
    ]
    if changed or not binary.has_code_without_lines or any(image.route for image in binary.images):
        return changed
    return _newer_sources(snapshot, binary, {mapped.local for mapped in recorded.values()})


def _newer_sources(snapshot: Snapshot, binary: Binary, recorded: set[str]) -> list[str]:
    """Code without lines records no file, so its sources are known by their kernels and names, and judged by time."""
    if _last_edit(snapshot) <= binary.built_at:
        return []
    paths = {path for unit in units_of(snapshot, binary.path) for path in included_paths(snapshot, unit)}
    return [path for path in paths - recorded if snapshot.files.modified(path) > binary.built_at]


@query
def _last_edit(snapshot: Snapshot) -> int:
    return max(map(snapshot.files.modified, layout(snapshot).code), default=0)
