"""Every kernel copy, as tables and as JSON."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from culens import limits
from culens.binary.model import DEVICES, LTO, Copy, Image, copies
from culens.binary.names import demangle, parse_name
from culens.queries.snapshot import Snapshot
from culens.report.states import SHORT
from culens.report.terminal import Cell, Style, printable, table
from culens.text.spelling import counted
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary
from culens.workspace.definitions import definitions_of
from culens.workspace.pathmap import path_map

_REMEMBERED_NAMES = 20_000
"""Demangled names are kept for the next architecture, within this much memory."""
_OTHER_COLUMNS_WIDTH, _NARROWEST_NAME = 50, 40
LINK_TIME = "(LTO IR: decided at link time)"


class NameFilter:
    """A glob is tried on the symbol, the full name, and the name with and without its namespaces."""

    def __init__(self, wanted: Sequence[str], unwanted: Sequence[str]) -> None:
        self.wanted = wanted
        self.unwanted = unwanted
        self._known: dict[str, bool] = {}

    def __bool__(self) -> bool:
        return bool(self.wanted or self.unwanted)

    def accepts(self, symbol: str) -> bool:
        if symbol not in self._known:
            self._known[symbol] = self._passes(_forms_of(symbol))
        return self._known[symbol]

    def excludes(self, symbol: str) -> bool:
        return _fits(_forms_of(symbol), self.unwanted)

    def accepts_definition(self, name: str, scope: Sequence[str]) -> bool:
        """For a kernel in a source, by its name alone."""
        return self._passes((name, "::".join((*scope, name))))

    def may_accept(self, name: str, scope: Sequence[str]) -> bool:
        """The same, but a wanted glob may also hold the symbol, template arguments or parameter types."""
        wanted = [re.split(r"[<(]", glob)[0] for glob in self.wanted]
        if any(f"{len(name)}{name}" in glob for glob in wanted):
            wanted = []
        return NameFilter(wanted, self.unwanted).accepts_definition(name, scope)

    def _passes(self, forms: Sequence[str]) -> bool:
        return (not self.wanted or _fits(forms, self.wanted)) and not _fits(forms, self.unwanted)

    def copies(self, image: Image) -> Iterable[Copy]:
        if image.kind == LTO:
            return [] if self.wanted else [Copy("", Device.UNKNOWN, image, None)]
        return (copy for copy in copies(image) if self.accepts(copy.symbol)) if self else copies(image)

    def counts(self, image: Image) -> Counter[Device]:
        if self or image.kind == LTO:
            return Counter(copy.device for copy in self.copies(image))
        return Counter({DEVICES[state]: image.states.count(state) for state in set(image.states)})


def _forms_of(symbol: str) -> Sequence[str]:
    name = parse_name(symbol)
    qualified = "::".join((*name.scope, name.base))
    return symbol, demangle(symbol), name.base, qualified, name.base + name.template, qualified + name.template


def _fits(forms: Sequence[str], globs: Sequence[str]) -> bool:
    return any(fnmatchcase(form, glob) for glob in globs for form in forms)


def by_architecture(arch: str) -> tuple[bool, int, str]:
    return not arch.startswith("sm"), int(re.sub(r"\D", "", arch) or 0), arch


def arch_label(arch: str) -> str:
    return f"{arch} (PTX)" if arch.startswith("compute") else arch


def as_json(snapshot: Snapshot, binaries: Sequence[Binary], names: NameFilter) -> Iterator[str]:
    """In pieces, since a library can hold 150,000 copies."""
    separator = "\n"
    yield '{"kernels": ['
    for binary in binaries:
        heads: dict[str, str] = {}
        for image in binary.images:
            if len(heads) > _REMEMBERED_NAMES:
                heads.clear()
            place = json.dumps(
                {"binary": snapshot.name(binary.path), "member": image.member or None, "arch": image.arch}
            )[1:-1]
            for symbol, device, _, origin in names.copies(image):
                if symbol not in heads:
                    heads[symbol] = (
                        f'  {{"symbol": {json.dumps(symbol)}, "name": {json.dumps(demangle(symbol) or LINK_TIME)}'
                    )
                source = (
                    f'"source": {json.dumps(origin[0].path)}, "line": {origin[1]}'
                    if origin
                    else '"source": null, "line": null'
                )
                yield f'{separator}{heads[symbol]}, {place}, "device": "{device}", {source}}}'
                separator = ",\n"
    yield "\n]}\n"


def _counts(binary: Binary, names: NameFilter) -> dict[str, Counter[Device]]:
    found: dict[str, Counter[Device]] = {}
    for image in binary.images:
        found.setdefault(image.arch, Counter()).update(names.counts(image))
    return {arch: found[arch] for arch in sorted(found, key=by_architecture) if found[arch]}


def summary_as_json(snapshot: Snapshot, binaries: Sequence[Binary], names: NameFilter) -> str:
    rows = []
    for binary in binaries:
        name = snapshot.name(binary.path)
        for arch, counts in _counts(binary, names).items():
            rows += [{"binary": name, "arch": arch, "device": device, "copies": n} for device, n in counts.items()]
    return json.dumps({"summary": rows}, indent=2)


def _summary(counts: dict[str, Counter[Device]], style: Style) -> Iterator[str]:
    machine_code = sum((own for arch, own in counts.items() if arch.startswith("sm")), Counter[Device]())
    labelled = {arch_label(arch): own for arch, own in counts.items()}
    if sum(arch.startswith("sm") for arch in counts) > 1:
        labelled["all machine code"] = machine_code
    rows = []
    for label, own in labelled.items():
        numbers = (own.total(), own[Device.LINES] + own[Device.DEBUG], own[Device.DEBUG], own[Device.NONE])
        rows.append([label, *(f"{number:,}" for number in numbers)])
    return iter(
        table(("architecture", "kernel copies", "line info", "of those, -G", "no line info"), rows, style, "  ")
    )


def _source_of(snapshot: Snapshot, binary: Binary, copy: Copy) -> tuple[str, int]:
    if copy.origin:
        mapped = path_map(snapshot, binary.path).get(copy.origin[0])
        return snapshot.name(mapped.local) if mapped else copy.origin[0].path, copy.origin[1]
    definitions = definitions_of(snapshot, binary, copy) if copy.symbol else []
    if len(definitions) == 1:
        return snapshot.name(definitions[0].extent.path), definitions[0].name_span.line
    return os.path.basename(copy.image.member) or "(source not recorded)", 0


def _listing(snapshot: Snapshot, binary: Binary, names: NameFilter, style: Style, width: int) -> Iterator[str]:
    found: dict[tuple[str, Device, int, str], set[str]] = {}
    for copy in (copy for image in binary.images for copy in names.copies(image)):
        source, line = _source_of(snapshot, binary, copy)
        found.setdefault((source, copy.device, line, copy.symbol), set()).add(copy.image.arch)
    rows: list[Sequence[Cell]] = []
    previous = None
    for (source, device, line, symbol), archs in sorted(found.items()):
        if source != previous:
            rows.append([(source, "bold")])
        name = parse_name(symbol).short(max(width - _OTHER_COLUMNS_WIDTH, _NARROWEST_NAME)) or LINK_TIME
        rows.append(["  " + name, str(line or ""), SHORT[device], " ".join(sorted(archs, key=by_architecture))])
        previous = source
    return iter(table(("kernel", "at", "line info", "architectures"), rows, style, "  "))


def as_text(
    snapshot: Snapshot, binaries: Sequence[Binary], names: NameFilter, summary: bool, style: Style, width: int
) -> Iterator[str]:
    for binary in binaries:
        counts = _counts(binary, names)
        total = sum(own.total() for own in counts.values())
        if not total:
            continue
        config = f" ({binary.config})" if binary.config else ""
        yield (
            style(printable(snapshot.name(binary.path) + config), "bold")
            + f": {counted(total, 'kernel copy', 'kernel copies')}"
        )
        too_many = max(own.total() for own in counts.values()) > limits.LISTED_KERNELS and not names.wanted
        yield from _summary(counts, style) if summary or too_many else _listing(snapshot, binary, names, style, width)
        if too_many and not summary:
            yield "  Too many to list. Narrow them with --name GLOB, or use --format json."
        yield ""
