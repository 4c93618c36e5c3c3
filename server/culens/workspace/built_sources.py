"""The sources and headers that may have gone into the binaries. Only those are searched for calls."""

import re
from collections.abc import Sequence

from culens import limits
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot, query
from culens.text.source import Source
from culens.workspace.binaries import binary_at, built, inputs_of
from culens.workspace.code import all_sources, functions_in, included_paths, kernels_in, may_define_kernels
from culens.workspace.units import units_of


@query
def files_in(snapshot: Snapshot, binary_path: str) -> frozenset[str] | None:
    """Its sources with their headers. None if they are not all known."""
    binary = binary_at(snapshot, binary_path)
    if not (binary.compiles or binary.contents.units):
        return None
    units, recorded = units_of(snapshot, binary_path), inputs_of(snapshot, binary_path)
    if len(recorded) > len(units):
        return recorded
    if not units or len(units) > limits.SOURCES_SEARCHED:
        return None
    return frozenset[str]().union(*(included_paths(snapshot, unit) for unit in units))


@query
def _built_sources(snapshot: Snapshot) -> Sequence[Source]:
    paths: set[str] = set()
    for binary in built(snapshot).binaries:
        own = files_in(snapshot, binary.path)
        if own is None:
            return all_sources(snapshot)
        paths |= own
    return tuple(source for source in all_sources(snapshot) if source.path in paths)


@query
def sources_naming(snapshot: Snapshot, word: str) -> Sequence[Source]:
    whole_word = re.compile(rf"{re.escape(word)}(?<!\w{re.escape(word)})(?!\w)")
    return tuple(
        source for source in _built_sources(snapshot) if word in source.text and whole_word.search(source.text)
    )


@query
def functions_named(snapshot: Snapshot, name: str) -> Sequence[Function]:
    """The definitions that are no kernels, as far as the limit lets them be searched for."""
    found, room = [], limits.CALL_SEARCH_BYTES
    for source in sources_naming(snapshot, name):
        room -= len(source.text)
        if room < 0:
            break
        found += [f for f in functions_in(snapshot, source.path) if f.name == name and f.kind is Kind.FUNCTION]
    return tuple(found)


@query
def kernels_seeing(snapshot: Snapshot, path: str) -> Sequence[Function]:
    """Those that may be compiled together with a file's functions."""
    sources = _built_sources(snapshot)
    units = [source.path for source in sources if source.path.endswith(".cu")]
    if len(units) <= limits.SOURCES_SEARCHED:
        seen = [included_paths(snapshot, unit) for unit in (path, *units)]
        together = frozenset[str]().union(*(paths for paths in seen if path in paths))
        sources = [source for source in sources if source.path in together]
    with_kernels = set(may_define_kernels(snapshot))
    by_name = [kernels_in(snapshot, source.path) for source in sources if source in with_kernels]
    return tuple(kernel for kernels in by_name for named in kernels.values() for kernel in named)
