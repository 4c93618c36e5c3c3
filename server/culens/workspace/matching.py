"""From a kernel or a device function in the sources to its copies in the binaries."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from culens import limits
from culens.binary.model import Copy, copies, copies_holding
from culens.binary.names import Name, parse_name
from culens.cuda.lexical import code_of
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot
from culens.workspace.binaries import Binary, BuildKey, built, inputs_of
from culens.workspace.code import functions_around
from culens.workspace.definitions import definitions_of
from culens.workspace.lines import is_as_built, uses_of

_ABI_BEFORE_CUDA_13 = 7


class Match(NamedTuple):
    binary: Binary
    copy: Copy

    @property
    def name(self) -> Name:
        return parse_name(self.copy.symbol)

    @property
    def awaits_link(self) -> bool:
        """Its PTX stands beside LTO IR, which the device link will compile anew."""
        return self.copy.image.group in self.binary.groups_with_lto


def matches_of(snapshot: Snapshot, function: Function) -> list[Match]:
    """A kernel's copies, or those of the kernels that hold a device function's or a lambda's code; in all builds."""
    if function.kind is Kind.KERNEL:
        named = (match for match in _naming(snapshot, function.name) if match.name.base == function.name)
        return [match for match in named if function in definitions_of(snapshot, *match)]
    found = _holders_by_line_table(snapshot, function)
    for match in _holders_by_name(snapshot, function):
        if match.copy.origin is None or not is_as_built(snapshot, match.binary, function.extent.path):
            found.append(match)
    unique = {(match.binary, id(match.copy.image), match.copy.symbol): match for match in found}
    order = {binary: at for at, binary in enumerate(built(snapshot).binaries)}
    return sorted(unique.values(), key=lambda match: order[match.binary])


def _naming(snapshot: Snapshot, word: str) -> Iterator[Match]:
    """The copies whose symbol holds an identifier."""
    mangled = f"{len(word)}{word}"
    for binary in built(snapshot).binaries:
        for image in binary.images:
            for copy in copies_holding(image, word) if word in image.symbols else ():
                if mangled in copy.symbol or copy.symbol.endswith(word):
                    yield Match(binary, copy)


def _holders_by_line_table(snapshot: Snapshot, function: Function) -> list[Match]:
    first, last = function.extent.line, function.extent.last_line
    wanted: dict[Binary, set[str]] = {}
    for binary, use in uses_of(snapshot, function.extent.path):
        if first <= use.line <= last:
            wanted.setdefault(binary, set()).add(use.kernel)
    found = []
    for binary, symbols in wanted.items():
        for image in binary.images:
            if not symbols.isdisjoint(image.kernels()):
                found += [Match(binary, copy) for copy in copies(image) if copy.symbol in symbols]
    return found


def _holders_by_name(snapshot: Snapshot, function: Function) -> list[Match]:
    """Without rows: a lambda or functor is named in its kernel's symbol, and a function in its callers' text."""
    word, found = function.name if function.kind is Kind.LAMBDA else function.owner, []
    for match in _naming(snapshot, word) if word and function.on_device else ():
        arguments = match.name.template + "".join(match.name.parameters or ())
        is_named = re.search(rf"\b{re.escape(word)}\b", arguments) and (function.owner or "lambda" in arguments)
        if is_named and (not match.binary.compiles or function.extent.path in inputs_of(snapshot, match.binary.path)):
            found.append(match)
    for kernel in _calling_kernels(snapshot, function):
        found += matches_of(snapshot, kernel)
    return found


def _calling_kernels(snapshot: Snapshot, function: Function) -> list[Function]:
    """Those of the same file whose text leads to a function."""
    path, text = function.extent.path, code_of(function.extent.source)
    reached = [function]
    for callee in reached:
        callers: list[Function] = []
        if callee.kind is Kind.LAMBDA:
            callers = functions_around(snapshot, path, callee.extent.start)[1:2]
        elif callee.kind is Kind.FUNCTION and callee.name.isidentifier() and len(reached) < limits.CALLERS:
            for call in re.finditer(rf"{callee.name}(?<!\w{callee.name})\s*[(<]", text):
                callers += functions_around(snapshot, path, call.start())[:1]
        reached += [caller for caller in dict.fromkeys(callers) if caller.on_device and caller not in reached]
    return [caller for caller in reached if caller.kind is Kind.KERNEL]


def by_build(matches: Iterable[Match]) -> dict[BuildKey, list[Match]]:
    """The leading build first. Within a build, linked binaries stand for archives and objects."""
    builds: dict[BuildKey, list[Match]] = {}
    for match in matches:
        builds.setdefault(match.binary.build, []).append(match)
    ranks = {key: min(match.binary.contents.rank for match in found) for key, found in builds.items()}
    return {key: [m for m in found if m.binary.contents.rank == ranks[key]] for key, found in builds.items()}


def in_leading_build(matches: Iterable[Match]) -> list[Match]:
    """Those that decide the verdict: of the first build that has any."""
    return next(iter(by_build(matches).values()), [])


def which_copy_runs(found: list[Copy]) -> str:
    """A sentence, for copies of one kernel that differ within one binary."""
    by_arch: dict[str, set[str]] = {}
    for copy in found:
        by_arch.setdefault(copy.image.arch, set()).add(copy.device)
    symbols = {copy.symbol for copy in found}
    if all(len(states) == 1 for states in by_arch.values()) and len(symbols) == 1:
        return "Which one runs depends on the GPU's architecture."
    if len(symbols) == len({(copy.symbol, copy.device) for copy in found}):
        return "Each instantiation has the flags of the file that made it."
    if not any(parse_name(symbol).template for symbol in symbols):
        return "Each file launches its own copy."
    if any(copy.image.abi == _ABI_BEFORE_CUDA_13 for copy in found):
        return "Before CUDA 13, the copy of the first object on the link line runs, whichever file launches it."
    return "Each file launches its own copy (CUDA 13's default for templates)."
