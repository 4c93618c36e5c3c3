"""The workspace's CUDA sources, scanned with the macros that their headers define."""

import os
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from culens import limits
from culens.cuda import aliases, macros
from culens.cuda.macros import Macro
from culens.cuda.scan import Function, Kind, scan
from culens.discovery.layout import layout
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_code
from culens.text.source import Source


@query
def _direct_includes(snapshot: Snapshot, path: str) -> tuple[Source, ...]:
    """Include folders are not known here, so a header is found beside the file, or else by the tail of its path."""
    files, folder, found = snapshot.files, os.path.dirname(path), []
    source, by_name = files.read(path), layout(snapshot).code_by_name
    for name in source.derived(macros.includes) if source else ():
        tail = os.sep + os.path.normpath(name)
        header = files.read(os.path.normpath(folder + tail))
        if header is None and (
            alike := [other for other in by_name.get(os.path.basename(tail), ()) if other.endswith(tail)]
        ):
            header = files.read(max(alike, key=lambda other: len(os.path.commonprefix((other, folder)))))
        if header:
            found.append(header)
    return tuple(found)


def with_includes(snapshot: Snapshot, source: Source) -> list[Source]:
    reached, seen = [source], {source}
    for including in reached:
        if len(reached) >= limits.INCLUDED_FILES:
            break
        for header in _direct_includes(snapshot, including.path):
            if header not in seen:
                seen.add(header)
                reached.append(header)
    return reached


@query
def included_paths(snapshot: Snapshot, path: str) -> frozenset[str]:
    """With the file itself."""
    source = snapshot.files.read(path)
    return frozenset(file.path for file in with_includes(snapshot, source)) if source else frozenset()


def _scanned(source: Source, marking: tuple[Macro, ...]) -> tuple[Function, ...]:
    return tuple(scan(source, {macro.name: macro for macro in marking}))


@query
def functions_in(snapshot: Snapshot, path: str) -> tuple[Function, ...]:
    """In the order of the text."""
    source = snapshot.files.read(path)
    if source is None:
        return ()
    files = with_includes(snapshot, source)
    defined = [macro for file in files for macro in file.derived(macros.defined_in)]
    found = source.derived(_scanned, tuple(macros.leading_to(defined, "__global__", "__device__").values()))
    if not any(function.specialisation for function in found):
        return found
    meanings = aliases.by_name([pair for file in files for pair in file.derived(aliases.defined_in)])
    return tuple(f._replace(specialised_for=aliases.spelled_out(f.specialisation, meanings)) for f in found)


def functions_around(snapshot: Snapshot, path: str, offset: int) -> list[Function]:
    """From the inside out."""
    return [function for function in reversed(functions_in(snapshot, path)) if function.extent.holds(offset)]


@query
def kernels_in(snapshot: Snapshot, path: str) -> Mapping[str, Sequence[Function]]:
    """Those that a file defines, by name."""
    found: dict[str, list[Function]] = {}
    for function in functions_in(snapshot, path):
        if function.kind is Kind.KERNEL and function.defined:
            found.setdefault(function.name, []).append(function)
    return MappingProxyType(found)


class _KernelFiles(NamedTuple):
    """The files that may define kernels."""

    plain: Sequence[Source]
    """A kernel's name stands in the text of these, so they are scanned only if that name is asked for."""
    with_macros: Sequence[Source]
    """In these, a macro may make up the names."""


def _says_global(source: Source) -> bool:
    return "__global__" in source.text


@query
def all_sources(snapshot: Snapshot) -> Sequence[Source]:
    paths = dict.fromkeys((*layout(snapshot).code, *filter(is_code, snapshot.open_paths)))
    return tuple(filter(None, map(snapshot.files.read, paths)))


@query
def _kernel_files(snapshot: Snapshot) -> _KernelFiles:
    sources = all_sources(snapshot)
    defined = [
        macro for source in sources if source.derived(_says_global) for macro in source.derived(macros.defined_in)
    ]
    makers = macros.leading_to(defined, "__global__")
    uses_a_maker = re.compile("|".join(makers) or "(?!)").search
    found = [source for source in sources if source.derived(_says_global) or (makers and uses_a_maker(source.text))]
    naming = [name for name, macro in makers.items() if "##" in macro.body or "{" in macro.body]
    if naming:
        naming += macros.leading_to([macro for source in found for macro in source.derived(macros.defined_in)], *naming)
    with_macros = dict.fromkeys(source for source in found if any(name in source.text for name in naming))
    return _KernelFiles(tuple(source for source in found if source not in with_macros), tuple(with_macros))


def may_define_kernels(snapshot: Snapshot) -> list[Source]:
    plain, with_macros = _kernel_files(snapshot)
    return [*plain, *with_macros]


def sources_with_kernels(snapshot: Snapshot) -> list[Source]:
    return [source for source in may_define_kernels(snapshot) if kernels_in(snapshot, source.path)]


@query
def _made_by_macros(snapshot: Snapshot) -> Mapping[str, Sequence[Function]]:
    found: dict[str, list[Function]] = {}
    for source in _kernel_files(snapshot).with_macros:
        for name, kernels in kernels_in(snapshot, source.path).items():
            found.setdefault(name, []).extend(kernels)
    return MappingProxyType(found)


@query
def kernels_named(snapshot: Snapshot, name: str) -> tuple[Function, ...]:
    """Every kernel of this name that the workspace defines."""
    holding = [source for source in _kernel_files(snapshot).plain if name in source.text]
    written = [kernel for source in holding for kernel in kernels_in(snapshot, source.path).get(name, ())]
    return (*written, *_made_by_macros(snapshot).get(name, ()))
