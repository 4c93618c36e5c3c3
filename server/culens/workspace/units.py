"""The sources that were compiled for a binary: by its build tree, or else by its symbols."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from culens import limits
from culens.discovery.layout import layout
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import stem
from culens.workspace.binaries import binary_at
from culens.workspace.code import kernels_in
from culens.workspace.matching import copies_of_kernel

_COMPILED = (".cu", ".cpp", ".cc", ".cxx")


@query
def units_of(snapshot: Snapshot, binary_path: str) -> Sequence[str]:
    """For a binary that names none, as a stripped one does not, only those whose kernels it holds are found."""
    binary = binary_at(snapshot, binary_path)
    if binary.compiles:
        return tuple(compile.sources[0] for compile in binary.compiles)
    if not binary.contents.units:
        return _units_by_kernels(snapshot).get(binary_path, ())
    found: list[str] = []
    for unit in binary.contents.units:
        named = _by_stem(snapshot).get(stem(unit), ())
        if len(named) > 1:
            named = [path for path in named if path.endswith(".cu")] or named
            with_its_kernels = [path for path in named if binary_path in binaries_with_kernels_of(snapshot, path)]
            named = with_its_kernels or [path for path in named if not kernels_in(snapshot, path)]
        found += named
    return tuple(found)


@query
def _by_stem(snapshot: Snapshot) -> Mapping[str, Sequence[str]]:
    found: dict[str, tuple[str, ...]] = {}
    for path in layout(snapshot).code:
        if path.endswith(_COMPILED):
            found[stem(path)] = (*found.get(stem(path), ()), path)
    return MappingProxyType(found)


@query
def _units_by_kernels(snapshot: Snapshot) -> Mapping[str, Sequence[str]]:
    found: dict[str, tuple[str, ...]] = {}
    sources = [path for path in layout(snapshot).code if path.endswith(".cu")]
    for source in sources[: limits.SOURCES_SEARCHED]:
        for binary_path in binaries_with_kernels_of(snapshot, source):
            found[binary_path] = (*found.get(binary_path, ()), source)
    return MappingProxyType(found)


@query
def binaries_with_kernels_of(snapshot: Snapshot, source: str) -> frozenset[str]:
    kernels = [kernel for named in kernels_in(snapshot, source).values() for kernel in named]
    return frozenset(match.binary.path for kernel in kernels for match in copies_of_kernel(snapshot, kernel))
