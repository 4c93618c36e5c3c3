"""Every kernel copy, as tables and as JSON."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from culens import limits
from culens.binary.cubin import Resources
from culens.binary.model import SASS, Copy, Image
from culens.binary.names import demangle, parse_name
from culens.queries.snapshot import Snapshot
from culens.report.name_filter import NameFilter
from culens.report.states import SHORT
from culens.report.terminal import Cell, Style, printable, table
from culens.text.spelling import counted
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary
from culens.workspace.definitions import definitions_of
from culens.workspace.pathmap import path_map

_REMEMBERED_NAMES = 20_000
"""Demangled names are kept for the next architecture, within this much memory."""
_OTHER_COLUMNS_WIDTH, _RESOURCES_WIDTH, _NARROWEST_NAME = 50, 26, 40
_RESOURCES = ("registers", "stack", "shared")
LINK_TIME = "(LTO IR: decided at link time)"


class Asked(NamedTuple):
    binaries: Sequence[Binary]
    names: NameFilter
    with_resources: bool


def by_architecture(arch: str) -> tuple[bool, int, str]:
    return not arch.startswith("sm"), int(re.sub(r"\D", "", arch) or 0), arch


def arch_label(arch: str) -> str:
    return f"{arch} (PTX)" if arch.startswith("compute") else arch


def _resources(binary: Binary, asked: Asked) -> dict[int, Mapping[str, Resources]]:
    """By the identity of each cubin, and then by symbol. PTX has none until the driver compiles it."""
    if not asked.with_resources:
        return {}
    from culens.binary.reader import read_resources

    wanted: list[tuple[Image, Collection[str]]] = []
    for image in binary.images:
        if image.kind == SASS and (symbols := {copy.symbol for copy in asked.names.copies(image)}):
            wanted.append((image, symbols))
    return {id(image): found for (image, _), found in zip(wanted, read_resources(binary.path, wanted), strict=True)}


def _resources_as_json(found: Resources | None) -> str:
    return "".join(f', "{key}": {getattr(found, key) if found else "null"}' for key in _RESOURCES)


def as_json(snapshot: Snapshot, asked: Asked) -> Iterator[str]:
    """In pieces, since a library can hold 150,000 copies."""
    separator = "\n"
    yield '{"kernels": ['
    for binary in asked.binaries:
        heads: dict[str, str] = {}
        resources = _resources(binary, asked)
        for image in binary.images:
            if len(heads) > _REMEMBERED_NAMES:
                heads.clear()
            place = json.dumps(
                {"binary": snapshot.name(binary.path), "member": image.member or None, "arch": image.arch}
            )[1:-1]
            for symbol, device, _, origin, _ in asked.names.copies(image):
                if symbol not in heads:
                    heads[symbol] = (
                        f'  {{"symbol": {json.dumps(symbol)}, "name": {json.dumps(demangle(symbol) or LINK_TIME)}'
                    )
                source = (
                    f'"source": {json.dumps(origin[0].path)}, "line": {origin[1]}'
                    if origin
                    else '"source": null, "line": null'
                )
                more = _resources_as_json(resources.get(id(image), {}).get(symbol)) if asked.with_resources else ""
                yield f'{separator}{heads[symbol]}, {place}, "device": "{device}", {source}{more}}}'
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


def _listing(snapshot: Snapshot, binary: Binary, asked: Asked, style: Style, width: int) -> Iterator[str]:
    found: dict[tuple[str, Device, int, str, tuple[str, ...]], set[str]] = {}
    resources, columns = _resources(binary, asked), _RESOURCES if asked.with_resources else ()
    for copy in (copy for image in binary.images for copy in asked.names.copies(image)):
        source, line = _source_of(snapshot, binary, copy)
        used = resources.get(id(copy.image), {}).get(copy.symbol)
        numbers = tuple(f"{getattr(used, key):,}" if used else "" for key in columns)
        found.setdefault((source, copy.device, line, copy.symbol, numbers), set()).add(copy.image.arch)
    headings = ("kernel", "at", "line info", "architectures", *columns)
    room = width - _OTHER_COLUMNS_WIDTH - (_RESOURCES_WIDTH if asked.with_resources else 0)
    rows: list[Sequence[Cell]] = []
    previous = None
    for (source, device, line, symbol, numbers), archs in sorted(found.items()):
        if source != previous:
            rows.append([(source, "bold")])
        name = parse_name(symbol).short(max(room, _NARROWEST_NAME)) or LINK_TIME
        in_order = " ".join(sorted(archs, key=by_architecture))
        rows.append(["  " + name, str(line or ""), SHORT[device], in_order, *numbers])
        previous = source
    return iter(table(headings, rows, style, "  "))


def as_text(snapshot: Snapshot, asked: Asked, summary: bool, style: Style, width: int) -> Iterator[str]:
    names = asked.names
    for binary in asked.binaries:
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
        yield from _summary(counts, style) if summary or too_many else _listing(snapshot, binary, asked, style, width)
        if too_many and not summary:
            yield "  Too many to list. Narrow them with --name GLOB, or use --format json."
        yield ""
