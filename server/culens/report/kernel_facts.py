"""Facts in a kernel's hover that are read on demand: its host side, its resources, and the GPUs that it runs on."""

import math
import re
from collections.abc import Sequence

from culens import limits
from culens.binary.cubin import Resources
from culens.binary.host_debug import HostDebug
from culens.binary.model import SASS
from culens.queries.snapshot import Snapshot
from culens.report.document import Line
from culens.report.kernels import by_architecture
from culens.text.spelling import counted
from culens.toolchain.meaning import Device
from culens.workspace.lines import host_debug_of, preference, resources_of
from culens.workspace.matching import Match

_WARP, _LARGEST_BLOCK = 32, 1024
_QUARTERS, _REGISTERS_IN_A_QUARTER, _ALLOCATION_UNIT = 4, 16384, 256
"""A multiprocessor has four quarters, each of which gives its registers to whole warps, in units."""


def largest_block(registers: int) -> int:
    units_per_warp = math.ceil(max(registers, 1) * _WARP / _ALLOCATION_UNIT)
    warps_per_quarter = _REGISTERS_IN_A_QUARTER // (units_per_warp * _ALLOCATION_UNIT)
    return min(warps_per_quarter * _QUARTERS * _WARP, _LARGEST_BLOCK)


def host_side(snapshot: Snapshot, matches: Sequence[Match]) -> list[Line]:
    """Where the device code promises more than the host code around it gives."""
    for match in matches[: limits.HOVER_COPIES]:
        if match.copy.device.has_lines and not match.copy.image.member:
            found, name = host_debug_of(snapshot, match.binary.path), snapshot.name(match.binary.path)
            if found is HostDebug.STRIPPED:
                return [[f"The host side of {name} is stripped: host code has no lines, and takes no breakpoints."]]
            if found is HostDebug.SYMBOLS and match.copy.device is Device.DEBUG:
                return [[f"The host side of {name} has no debug info: breakpoints in host code need -g."]]
    return []


def resources(snapshot: Snapshot, matches: Sequence[Match]) -> list[Line]:
    machine_code = [match for match in matches if match.copy.image.kind == SASS]
    if not machine_code:
        return []
    newest = max(machine_code, key=lambda match: preference(match.copy.image))
    image = newest.copy.image
    symbols = frozenset(match.copy.symbol for match in machine_code if match.copy.image is image)
    found = resources_of(snapshot, newest.binary, image, symbols)
    if not found:
        return []
    most = Resources(*map(max, zip(*found, strict=True)))
    registers = counted(most.registers, "register")
    parts = [
        f"up to {registers}" if len(set(found)) > 1 else registers,
        f"{most.stack:,} bytes of stack" if most.stack else "no stack",
        f"{most.shared:,} bytes of shared memory" if most.shared else "no shared memory",
    ]
    notes = []
    if any(match.copy.image.arch != image.arch for match in machine_code):
        notes.append(image.arch)
    if any(match.copy.symbol not in symbols for match in machine_code):
        notes.append(f"for {len(symbols)} of them")
    text = " \u00b7 ".join(parts)
    lines: list[Line] = [[f"{text} ({', '.join(notes)})" if notes else text]]
    block = largest_block(most.registers)
    if block < (most.launch_bound or _LARGEST_BLOCK):
        lines.append([f"With so many registers, a block of more than {block} threads fails to launch."])
    return lines


def gpus(matches: Sequence[Match]) -> list[Line]:
    """Machine code runs on its own major version, from its minor one up. PTX runs on everything newer."""
    parts = []
    for arch in sorted({match.copy.image.arch for match in matches}, key=by_architecture):
        if name := re.fullmatch(r"(sm|compute)_(\d+)(\d)([af]?)", arch):
            kind, major, minor, suffix = name.groups()
            if kind == "compute" and not suffix:
                return []
            parts.append(f"{major}.{minor}" if suffix == "a" else f"{major}.{minor} and later {major}.x")
    if not parts:
        return []
    return [[f"Runs only on compute capability {'; '.join(dict.fromkeys(parts))}: there is no PTX for other GPUs."]]
