"""From a kernel's copy in a binary to its definition in the sources."""

import os
from collections.abc import Iterable, Sequence

from culens.binary.model import OBJECT, Copy, SourceFile, copies_holding
from culens.binary.names import module_stem, parse_name
from culens.cuda.scan import Function
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import stem
from culens.workspace.binaries import Binary, binary_at, inputs_of
from culens.workspace.code import kernels_in, kernels_named
from culens.workspace.pathmap import has_recorded_size, path_map
from culens.workspace.signatures import best_fitting


def definitions_of(snapshot: Snapshot, binary: Binary, copy: Copy) -> Sequence[Function]:
    """Those that a copy may have been built from: one, unless only a line table could tell."""
    found = _by_line_table(snapshot, binary.path, copy.symbol, *copy.origin) if copy.origin else None
    return _by_name(snapshot, binary.path, copy.symbol, copy.image.member) if found is None else found


@query
def _by_line_table(
    snapshot: Snapshot, binary_path: str, symbol: str, file: SourceFile, line: int
) -> Sequence[Function] | None:
    """None if the table names no real file, as after `#line`."""
    name, mapped = parse_name(symbol), path_map(snapshot, binary_path).get(file)
    named = kernels_in(snapshot, mapped.local).get(name.base) if mapped else None
    if not mapped or not named:
        if not file.size:
            return None
        file_name = file.path.rpartition("/")[2]
        alike = [k for k in kernels_named(snapshot, name.base) if os.path.basename(k.extent.path) == file_name]
        return tuple(best_fitting(alike, name))
    exact = [kernel for kernel in named if kernel.name_span.line == line]
    files = snapshot.files
    if len(exact) == 1 and has_recorded_size(files, file, mapped.local) and not files.is_edited(mapped.local):
        return tuple(exact)
    return tuple(sorted(best_fitting(named, name), key=lambda kernel: abs(kernel.name_span.line - line))[:1])


@query
def _by_name(snapshot: Snapshot, binary_path: str, symbol: str, member: str) -> Sequence[Function]:
    name, binary = parse_name(symbol), binary_at(snapshot, binary_path)
    kernels = list(kernels_named(snapshot, name.base))
    if binary.compiles and kernels:
        inputs = inputs_of(snapshot, binary_path)
        knows_headers = len(inputs) > len(binary.compiles)
        kernels = [
            kernel
            for kernel in kernels
            if kernel.extent.path in inputs or not (knows_headers or kernel.extent.path.endswith(".cu"))
        ]
    kernels = best_fitting(kernels, name)
    if len({kernel.extent.source for kernel in kernels}) < 2:
        return tuple(kernels)
    object_name = member
    if not member and (binary.contents.rank == OBJECT or not binary.contents.units):
        object_name = binary_path
    kernels = _preferring(kernels, [module_stem(symbol), stem(object_name).rpartition("_generated_")[2]])
    kernels = _preferring(kernels, [unit.partition(".")[0] for unit in binary.contents.units])
    taken = _with_a_copy_that_has_lines(snapshot, binary, symbol)
    kernels = [kernel for kernel in kernels if kernel not in taken] or kernels
    return tuple(kernels if binary.compiles else _nearest_of_each_name(kernels, binary_path))


def _nearest_of_each_name(kernels: list[Function], binary_path: str) -> list[Function]:
    """Of files with one name, such as each sample's main.cu, a binary built by hand has the one that it lies by."""

    def shared_folders(path: str) -> int:
        return os.path.commonprefix([path, binary_path]).count(os.sep)

    nearest: dict[str, int] = {}
    for path in (kernel.extent.path for kernel in kernels):
        nearest[stem(path)] = max(nearest.get(stem(path), 0), shared_folders(path))
    return [kernel for kernel in kernels if shared_folders(kernel.extent.path) == nearest[stem(kernel.extent.path)]]


def _preferring(kernels: list[Function], stems: Iterable[str]) -> list[Function]:
    wanted = set(stems)
    return [kernel for kernel in kernels if stem(kernel.extent.path) in wanted] or kernels


def _with_a_copy_that_has_lines(snapshot: Snapshot, binary: Binary, symbol: str) -> list[Function]:
    """A source is compiled once, so a definition in it that has its copy with lines has none without."""
    found: list[Function] = []
    for image in binary.images:
        for copy in copies_holding(image, symbol):
            if copy.origin:
                found += _by_line_table(snapshot, binary.path, copy.symbol, *copy.origin) or ()
    return [kernel for kernel in found if kernel.extent.path.endswith(".cu")]
