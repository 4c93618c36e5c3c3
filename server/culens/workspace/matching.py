"""Ties the kernels in binaries to the code in sources."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from culens.binary.cubin import Resources, Use
from culens.binary.model import LTO, NONE, OBJECT, SASS, BinaryError, Copy, Image, SourceFile, copies, copies_holding
from culens.binary.names import Name, module_stem, parse_name
from culens.cuda.lexical import code_of
from culens.cuda.scan import Function, Kind
from culens.text.paths import stem
from culens.text.pattern import lazy
from culens.workspace.binaries import Binary, BuildKey, built
from culens.workspace.code import code
from culens.workspace.pathmap import path_map
from culens.workspace.snapshot import Input, Snapshot, part

_QUALIFIERS = lazy(r"\b(?:const|volatile|struct|class|enum|signed|__restrict(?:__)?|__grid_constant__)\b|\w*::")


class Match(NamedTuple):
    binary: Binary
    copy: Copy

    @property
    def name(self) -> Name:
        return parse_name(self.copy.symbol)

    @property
    def awaits_link(self) -> bool:
        """Its PTX stands beside LTO IR, which the device link will compile anew."""
        image = self.copy.image
        return any(other.kind == LTO and other.group == image.group for other in self.binary.images[:5000])


def _type_words(parameter: str) -> set[str]:
    text = re.sub(r"unsigned\s+int\b", "unsigned", parameter.partition("=")[0]).replace("[", "*")
    return set(re.findall(r"\w+|[*&]", _QUALIFIERS.sub(" ", text)))


def _fit(kernel: Function, name: Name) -> tuple[int, ...] | None:
    """How well a definition explains a symbol; None if it cannot."""
    if name.parameters is None:
        return None if kernel.is_template else (1,)
    scope = iter(name.scope)
    if bool(name.template) != kernel.is_template or not all(part in scope for part in kernel.scope):
        return None
    variadic = any(
        "..." in parameter or re.fullmatch(r"[A-Z_]+(?:\(.*)?", parameter, re.S) for parameter in kernel.parameters
    )
    same_count = len(name.parameters) == len(kernel.parameters)
    pairs = zip(name.parameters, kernel.parameters, strict=False)
    agreeing = sum(_type_words(built) <= _type_words(written) for built, written in pairs)
    arguments = re.sub(r"\s|(?<=\d)[ul]+\b", "", name.template)
    if kernel.specialisation == "<>":
        special = 1 if agreeing == len(name.parameters) else -1
    else:
        special = (1 if re.sub(r"\s", "", kernel.specialisation) == arguments else -1) * bool(kernel.specialisation)
    return name.scope == kernel.scope, same_count or variadic, special, agreeing


def _best(kernels: Iterable[Function], name: Name) -> list[Function]:
    fits = [(fit, kernel) for kernel in kernels if (fit := _fit(kernel, name))]
    top = max((fit for fit, _ in fits), default=None)
    return [kernel for fit, kernel in fits if fit == top]


def _narrowed(kernels: list[Function], stems: Iterable[str]) -> list[Function]:
    wanted = set(stems)
    return [kernel for kernel in kernels if stem(kernel.extent.path) in wanted] or kernels


class Matcher:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.binaries = built(snapshot).binaries
        self.code = code(snapshot)
        self.paths = path_map(snapshot)
        self._owners: dict[tuple[object, ...], list[Function]] = {}

    def owners(self, binary: Binary, copy: Copy) -> list[Function]:
        """The definitions that a copy may have been built from: one, unless only a line table could tell."""
        key = binary, copy.symbol, copy.origin, copy.image.member
        if key not in self._owners:
            self._owners[key] = (
                self._by_origin(binary, copy, *copy.origin) if copy.origin else self._by_name(binary, copy)
            )
        return self._owners[key]

    def _by_origin(self, binary: Binary, copy: Copy, file: SourceFile, line: int) -> list[Function]:
        name, mapped = parse_name(copy.symbol), self.paths.of(binary).get(file)
        source = self.snapshot.files.read(mapped.local) if mapped else None
        named = self.code.kernels(source).get(name.base, []) if source else []
        if not named:  # `#line` and generated files name a place that has no such definition
            same_name = [
                k
                for k in self.code.definitions(name.base)
                if os.path.basename(k.extent.path) == file.path.rpartition("/")[2]
            ]
            return _best(same_name, name) if file.size else self._by_name(binary, copy)
        exact = [kernel for kernel in named if kernel.name_span.line == line]
        if (
            len(exact) == 1
            and mapped
            and self.paths.same_size(file, mapped.local)
            and not self.snapshot.files.is_edited(mapped.local)
        ):
            return exact
        return sorted(_best(named, name), key=lambda kernel: abs(kernel.name_span.line - line))[:1]

    def _by_name(self, binary: Binary, copy: Copy) -> list[Function]:
        name = parse_name(copy.symbol)
        kernels = self.code.definitions(name.base)
        if binary.compiles and kernels:
            knows_headers = len(binary.inputs) > len(binary.compiles)
            paths = [(kernel, kernel.extent.path) for kernel in kernels]
            kernels = [k for k, path in paths if path in binary.inputs or not (knows_headers or path.endswith(".cu"))]
        kernels = _best(kernels, name)
        if len({kernel.extent.source for kernel in kernels}) > 1:
            own = copy.image.member or binary.path * (binary.contents.rank == OBJECT or not binary.contents.units)
            kernels = _narrowed(kernels, [module_stem(copy.symbol), stem(own).rpartition("_generated_")[2]])
            kernels = _narrowed(kernels, [unit.partition(".")[0] for unit in binary.contents.units])
            # A source is compiled once, so a definition that has its copy with lines does not have this one too.
            others = [c for image in binary.images for c in copies_holding(image, copy.symbol) if c.origin]
            taken = [
                owner for other in others for owner in self.owners(binary, other) if owner.extent.path.endswith(".cu")
            ]
            kernels = [kernel for kernel in kernels if kernel not in taken] or kernels
        return kernels

    def _holding(self, word: str) -> Iterable[Match]:
        mangled = f"{len(word)}{word}"
        for binary in self.binaries:
            for image in binary.images:
                for copy in copies_holding(image, word) if word in image.symbols else ():
                    if mangled in copy.symbol or copy.symbol.endswith(word):
                        yield Match(binary, copy)

    def of_kernel(self, kernel: Function) -> list[Match]:
        named = (match for match in self._holding(kernel.name) if match.name.base == kernel.name)
        return [match for match in named if kernel in self.owners(*match)]

    def named(self, name: str) -> list[Match]:
        return [match for match in self._holding(name) if match.name.base == name]

    def holders(self, function: Function) -> tuple[list[Match], list[tuple[Binary, Use]]]:
        """The kernels that hold a device function's or lambda's code, and the rows that say so."""
        extent = function.extent
        first, last = extent.line, extent.source.position(extent.end)[0] + 1
        uses = [(binary, use) for binary, use in self.uses(extent.path) if first <= use.line <= last]
        wanted: dict[Binary, set[str]] = {}
        for binary, use in uses:
            wanted.setdefault(binary, set()).add(use.kernel)
        found = [
            Match(binary, copy)
            for binary, symbols in wanted.items()
            for image in binary.images
            if not symbols.isdisjoint(image.kernels())
            for copy in copies(image)
            if copy.symbol in symbols
        ]
        guessed = [
            m
            for m in self._holders_by_name(function)
            if m.copy.origin is None or not self.is_as_built(m.binary, extent.path)
        ]
        unique = {(match.binary, id(match.copy.image), match.copy.symbol): match for match in found + guessed}
        order = {binary: at for at, binary in enumerate(self.binaries)}
        return sorted(unique.values(), key=lambda match: order[match.binary]), uses

    def _holders_by_name(self, function: Function) -> list[Match]:
        """Without rows: a lambda or functor is named in its kernel's symbol, and a function in its callers' text."""
        source, word = function.extent.source, function.name if function.kind is Kind.LAMBDA else function.owner
        found = []
        for match in self._holding(word) if word and function.on_device else ():
            name = match.name
            inside = name.template + "".join(name.parameters or ())
            in_build = not match.binary.compiles or source.path in match.binary.inputs
            if in_build and re.search(rf"\b{re.escape(word)}\b", inside) and (function.owner or "lambda" in inside):
                found.append(match)
        callers, text = [function], code_of(source)
        for callee in callers:
            if callee.kind is Kind.KERNEL:
                found += self.of_kernel(callee)
            elif callee.kind is Kind.LAMBDA:
                outer = self.code.innermost(source, callee.extent.start)[1:2]
                callers += [caller for caller in outer if caller.on_device and caller not in callers]
            elif callee.name.isidentifier() and len(callers) < 100:
                for call in re.finditer(rf"{callee.name}(?<!\w{callee.name})\s*[(<]", text):
                    outer = self.code.innermost(source, call.start())[:1]
                    callers += [caller for caller in outer if caller.on_device and caller not in callers]
        return found

    def resources(self, binary: Binary, image: Image, symbols: frozenset[str]) -> list[Resources]:
        known, key = _measured(self.snapshot), (binary, image.payload, symbols)
        if key not in known:
            from culens.binary.reader import read_resources

            try:
                known[key] = read_resources(binary.path, image, symbols)
            except BinaryError:
                known[key] = []
        return known[key]

    def recorded(self, binary: Binary, path: str) -> list[SourceFile]:
        return [file for file, mapped in self.paths.of(binary).items() if mapped.local == path]

    def is_as_built(self, binary: Binary, path: str) -> bool:
        """Whether the file's line numbers are those in the binary's table."""
        unchanged = all(self.paths.is_unchanged(file, binary, path) for file in self.recorded(binary, path))
        return unchanged and not self.snapshot.files.is_edited(path)

    def uses(self, path: str) -> list[tuple[Binary, Use]]:
        """The rows for a file, from the binaries that were built from its present text."""
        usable = [binary for binary in self.binaries if binary.states != {NONE} and self.is_as_built(binary, path)]
        return [(binary, use) for binary in usable for use in self._uses_in(binary, path)]

    def _uses_in(self, binary: Binary, path: str) -> list[Use]:
        known = _decoded(self.snapshot)
        if (binary, path) not in known:
            from culens.binary.reader import read_uses

            files = set(self.recorded(binary, path))
            chosen: dict[int, Image] = {}
            for image in sorted((i for i in binary.images if files and not files.isdisjoint(i.files)), key=preference):
                chosen[image.group] = image
            try:
                found = read_uses(binary.path, [(image, files) for image in chosen.values()]) if chosen else []
            except BinaryError:  # it has changed under us, and the next index will tell
                found = []
            known[binary, path] = [use for uses in found for use in uses]
        return known[binary, path]


def preference(image: Image) -> tuple[bool, int]:
    """Of several architectures, the newest machine code speaks for all."""
    return image.kind == SASS, int(re.sub(r"\D", "", image.arch) or 0)


def which_copy_runs(found: list[Copy]) -> str:
    """A sentence, for copies of one kernel that differ within one binary."""
    by_arch: dict[str, set[str]] = {}
    for copy in found:
        by_arch.setdefault(copy.image.arch, set()).add(copy.device)
    if all(len(states) == 1 for states in by_arch.values()) and len({copy.symbol for copy in found}) == 1:
        return "Which one runs depends on the GPU's architecture."
    is_template = any(parse_name(copy.symbol).template for copy in found)
    if len({copy.symbol for copy in found}) == len({(copy.symbol, copy.device) for copy in found}):
        return "Each instantiation has the flags of the file that made it."
    if is_template and any(copy.image.abi == 7 for copy in found):
        return "Before CUDA 13, the copy of the first object on the link line runs, whichever file launches it."
    return "Each file launches its own copy" + " (CUDA 13's default for templates)" * is_template + "."


def by_build(matches: Iterable[Match]) -> dict[BuildKey, list[Match]]:
    """The leading build first. Within a build, linked binaries stand for archives and objects."""
    builds: dict[BuildKey, list[Match]] = {}
    for match in matches:
        builds.setdefault(match.binary.build, []).append(match)
    ranks = {key: min(match.binary.contents.rank for match in found) for key, found in builds.items()}
    return {key: [m for m in found if m.binary.contents.rank == ranks[key]] for key, found in builds.items()}


@part(Input.INDEX)
def _decoded(snapshot: Snapshot) -> dict[tuple[Binary, str], list[Use]]:
    return {}


@part(Input.INDEX)
def _measured(snapshot: Snapshot) -> dict[object, list[Resources]]:
    return {}


@part(Input.INDEX | Input.CUDA_TEXT)
def matcher(snapshot: Snapshot) -> Matcher:
    return Matcher(snapshot)
