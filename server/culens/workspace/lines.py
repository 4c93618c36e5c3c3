"""What is read from a binary only when it is asked for: lines that have code, resources, the host's debug info."""

import re
from collections.abc import Sequence

from culens.binary.cubin import Resources, Use
from culens.binary.host_debug import HostDebug, host_debug
from culens.binary.model import SASS, BinaryError, Image, SourceFile
from culens.queries.snapshot import Snapshot, query
from culens.workspace.binaries import Binary, binary_at, built
from culens.workspace.pathmap import is_unchanged, path_map


def preference(image: Image) -> tuple[bool, int]:
    """Of several architectures, the newest machine code speaks for all."""
    return image.kind == SASS, int(re.sub(r"\D", "", image.arch) or 0)


def recorded_as(snapshot: Snapshot, binary: Binary, path: str) -> list[SourceFile]:
    """A local file, as a binary's line tables name it."""
    return [file for file, mapped in path_map(snapshot, binary.path).items() if mapped.local == path]


def is_as_built(snapshot: Snapshot, binary: Binary, path: str) -> bool:
    """Whether the file's line numbers are those in the binary's table."""
    mapped, files = path_map(snapshot, binary.path), snapshot.files
    unchanged = all(is_unchanged(files, binary, file, mapped[file]) for file in recorded_as(snapshot, binary, path))
    return unchanged and not files.is_edited(path)


def uses_of(snapshot: Snapshot, path: str) -> list[tuple[Binary, Use]]:
    """The rows for a file, from the binaries that were built from its present text."""
    with_tables = [binary for binary in built(snapshot).binaries if binary.has_line_tables]
    usable = [binary for binary in with_tables if is_as_built(snapshot, binary, path)]
    return [(binary, use) for binary in usable for use in _uses_in(snapshot, binary.path, path)]


@query
def _uses_in(snapshot: Snapshot, binary_path: str, path: str) -> Sequence[Use]:
    binary = binary_at(snapshot, binary_path)
    recorded = set(recorded_as(snapshot, binary, path))
    if not recorded:
        return ()
    from culens.binary.reader import read_uses

    holding = [image for image in binary.images if not recorded.isdisjoint(image.files)]
    best_of_group = {image.group: image for image in sorted(holding, key=preference)}
    try:
        found = read_uses(binary_path, [(image, recorded) for image in best_of_group.values()])
    except BinaryError:  # it has changed under us, and the next index will tell
        return ()
    return tuple(use for uses in found for use in uses)


def resources_of(snapshot: Snapshot, binary: Binary, image: Image, symbols: frozenset[str]) -> Sequence[Resources]:
    at = next(at for at, other in enumerate(binary.images) if other is image)
    return _resources(snapshot, binary.path, at, symbols)


@query
def _resources(snapshot: Snapshot, binary_path: str, image_at: int, symbols: frozenset[str]) -> Sequence[Resources]:
    from culens.binary.reader import read_resources

    try:
        (found,) = read_resources(binary_path, [(binary_at(snapshot, binary_path).images[image_at], symbols)])
    except BinaryError:
        return ()
    return tuple(found.values())


@query
def host_debug_of(snapshot: Snapshot, binary_path: str) -> HostDebug:
    snapshot.files.stamp(binary_path)  # so that a new file is read anew
    return host_debug(binary_path)


@query
def symbols_in_object(snapshot: Snapshot, path: str) -> frozenset[str]:
    """Those of its device code. The index leaves out objects that have been linked."""
    from culens.binary.reader import read_contents

    snapshot.files.stamp(path)  # so that a new file is read anew
    try:
        images = read_contents(path).images
    except BinaryError:
        return frozenset()
    return frozenset(symbol for image in images for symbol in (*image.kernels(), *image.functions.split("\n")))
