"""The sources and headers that may have gone into the binaries. Only those are searched for calls."""

import re
from collections.abc import Sequence

from culens import limits
from culens.cuda import macros
from culens.cuda.classes import statement_around
from culens.cuda.lexical import ELSE, ENDIF, IF, code_of
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot, query
from culens.text.source import Source
from culens.workspace.binaries import binary_at, built, inputs_of
from culens.workspace.code import all_sources, functions_in, included_paths, kernels_defined_in, may_define_kernels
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


def is_named_by_a_macro(snapshot: Snapshot, function: Function) -> bool:
    """As with `void NAME(...)` under a `#define`; or with `TEST(a, b)`, which has no result type."""
    place = function.name_span
    if not function.name.isupper():
        return False
    if not code_of(place.source)[statement_around(place).start : place.start].strip(f" \t\r\n{IF}{ELSE}{ENDIF}"):
        return True
    sources = sources_naming(snapshot, function.name)
    return any(macro.name == function.name for source in sources for macro in source.derived(macros.defined_in))


@query
def pasting_macros(snapshot: Snapshot) -> Sequence[macros.Macro]:
    sources = [source for source in _built_sources(snapshot) if "##" in source.text]
    return tuple(macro for source in sources for macro in source.derived(macros.defined_in) if "##" in macro.body)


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
    paths = [source.path for source in sources if source in with_kernels]
    return tuple(kernel for path in paths for kernel in kernels_defined_in(snapshot, path))
