"""What is said about a kernel, or about a device function, at its name."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from culens import limits
from culens.binary.cubin import Resources
from culens.binary.model import LTO, SASS
from culens.cuda.scan import Function, Kind
from culens.report.document import Line, Literal, Strong, link
from culens.report.kernels import by_architecture
from culens.report.states import LONG, verdict
from culens.report.why import prediction, why
from culens.text.spelling import counted, listing
from culens.toolchain.meaning import Device
from culens.workspace.binaries import BuildKey, built
from culens.workspace.freshness import freshness
from culens.workspace.matching import Match, by_build, matcher, preference, which_copy_runs
from culens.workspace.snapshot import Snapshot

_REGISTERS_IN_A_QUARTER_SM, _ALLOCATION_UNIT, _LARGEST_BLOCK = 16384, 256, 1024
_EFFECTS = {
    Device.NONE: "Nsight Compute and compute-sanitizer will show no source lines, and breakpoints will not bind.",
    Device.LINES: (
        "Nsight Compute and compute-sanitizer will show source lines, and breakpoints will bind. "
        "Printing variables needs -G."
    ),
    Device.DEBUG: (
        "Full debug info (-G): breakpoints will bind and variables print. The code is not optimised, so do not time it."
    ),
}


def leading(matches: Sequence[Match]) -> list[Match]:
    return next(iter(by_build(matches).values()), [])


def verdict_of(matches: Sequence[Match]) -> str:
    return verdict(Device.UNKNOWN if match.awaits_link else match.copy.device for match in matches)


def headline(name: str, answer: str) -> Line:
    return [Literal(name), " \u00b7 ", Strong(f"Line info: {answer}")]


def describe(snapshot: Snapshot, function: Function, matches: Sequence[Match]) -> list[Line]:
    builds = by_build(matches)
    lead = leading(matches)
    if not lead or verdict_of(lead) == "unknown":
        return [
            headline(function.name, "unknown"),
            [unknown_reason(snapshot, function, lead)],
            *prediction(snapshot, function.extent.source),
        ]
    is_kernel, path = function.kind is Kind.KERNEL, function.extent.path
    symbols, states = {match.copy.symbol for match in lead}, {match.copy.device for match in lead}
    lines = [headline(lead[0].name.short() if is_kernel and len(symbols) == 1 else function.name, verdict_of(lead))]
    lines += [_whereabouts(snapshot, lead), [_effect(lead, states)]]
    if len(symbols) > 1 or len(states) > 1 or not is_kernel:
        lines += _names(lead, "instantiation" if is_kernel else "kernel")
    lines += staleness(snapshot, lead, path) + why(snapshot, lead, path) + _recorded_elsewhere(snapshot, lead, path)
    if is_kernel:
        lines += _ambiguity(snapshot, function, lead) + _resources(snapshot, lead) + _gpus(lead)
    others = [
        f"{_label(snapshot, key, lead)} has {listing(LONG[m.copy.device] for m in found)}"
        for key, found in list(builds.items())[1:]
    ]
    return lines + [
        [f"Other builds: {'; '.join(others[:3])}" + f"; {len(others) - 3} more" * (len(others) > 3)]
    ] * bool(others)


def _label(snapshot: Snapshot, key: BuildKey, lead: Sequence[Match]) -> str:
    return key.config if key.config and key.config != lead[0].binary.config else snapshot.name(key.path)


def unknown_reason(snapshot: Snapshot, function: Function, lead: Sequence[Match]) -> str:
    found = built(snapshot)
    path = function.extent.path
    with_ir = (b for b in found.binaries if any(image.kind == LTO for image in b.images) and b.may_hold(path))
    if binary := lead[0].binary if lead else next(with_ir, None):
        asked = any("line-info" in image.options for image in binary.images if image.kind == LTO)
        hint = (
            "It was compiled with -lineinfo, so expect lines."
            if asked
            else "It gets lines if any object of that link has -lineinfo."
        )
        return f"Decided at link time: {snapshot.name(binary.path)} holds it as LTO IR. {hint}"
    if found.pending:
        return f"Still reading {counted(found.pending, 'binary', 'binaries')}."
    damaged = "".join(
        f" {snapshot.name(path)} cannot be read: {problem}." for path, problem in list(found.problems.items())[:1]
    )
    if not found.binaries:
        folders = listing(
            "the workspace" if name == "." else name
            for name in map(snapshot.name, (*snapshot.folders, *snapshot.settings.product_folders))
        )
        return f"Not built yet: there is no CUDA binary in {folders}.{damaged}"
    if function.kind is not Kind.KERNEL:
        return f"No built kernel is known to hold its code.{damaged}"
    if function.is_template:
        return f"No binary holds it: it is never instantiated, or its file is not built yet.{damaged}"
    return f"No binary holds it: it is not built yet, or a device link dropped it as unused.{damaged}"


def _whereabouts(snapshot: Snapshot, lead: Sequence[Match]) -> Line:
    archs = sorted({match.copy.image.arch for match in lead}, key=by_architecture)
    binaries = listing((snapshot.name(match.binary.path) for match in lead), most=2)
    parts = (lead[0].binary.config, binaries, ", ".join(arch + " (PTX)" * arch.startswith("compute") for arch in archs))
    return [" \u00b7 ".join(filter(None, parts))]


def _effect(lead: Sequence[Match], states: set[Device]) -> str:
    if len(states) == 1:
        return _EFFECTS[lead[0].copy.device]
    in_one = [match.copy for match in lead if match.binary is lead[0].binary]
    runs = which_copy_runs(in_one) if len({copy.device for copy in in_one}) > 1 else "Each binary runs its own."
    return f"Its copies differ, so what the profiler and debugger show depends on the copy. {runs}"


def _names(lead: Sequence[Match], noun: str) -> list[Line]:
    groups: dict[Device, dict[str, Match]] = {}
    for match in sorted(lead, key=lambda match: match.copy.device.has_lines):
        groups.setdefault(match.copy.device, {})[match.copy.symbol] = match
    lines: list[Line] = []
    for device, symbols in groups.items():
        room = limits.HOVER_ROWS // len(groups)
        names = sorted({match.name.short(70) for match in list(symbols.values())[: room * 4]})[:room]
        lines.append([f"{'In ' * (noun == 'kernel')}{counted(len(symbols), noun)} with {LONG[device]}:"])
        lines += [["  ", Literal(name)] for name in names]
        lines[-1] += [f" and {len(symbols) - len(names):,} more"] * (len(symbols) > len(names))
    return lines


def staleness(snapshot: Snapshot, lead: Sequence[Match], path: str) -> list[Line]:
    stale = next(
        filter(None, (freshness(snapshot).of(binary) for binary in dict.fromkeys(match.binary for match in lead))), None
    )
    if stale:
        return [[Strong("Out of date"), f": {stale.reason} since the build, so rebuild."]]
    return [["This file has unsaved changes: save it and rebuild."]] if snapshot.files.is_edited(path) else []


def _recorded_elsewhere(snapshot: Snapshot, lead: Sequence[Match], path: str) -> list[Line]:
    recorded = [file.path for file in matcher(snapshot).recorded(lead[0].binary, path) if not os.path.exists(file.path)]
    return [
        ["Recorded as ", Literal(name), ", which does not exist here: map it in the profiler and debugger."]
        for name in recorded[:1]
    ]


def _ambiguity(snapshot: Snapshot, kernel: Function, lead: Sequence[Match]) -> list[Line]:
    rivals = {
        owner.name_span: None
        for match in lead[:50]
        for owner in matcher(snapshot).owners(*match)
        if owner.name_span != kernel.name_span
    }
    return [
        ["Matched by name alone, and it may be the kernel at ", link(snapshot, span), " instead."]
        for span in list(rivals)[:2]
    ]


def largest_block(registers: int) -> int:
    per_warp = -(-max(registers, 1) * 32 // _ALLOCATION_UNIT) * _ALLOCATION_UNIT
    return min(_REGISTERS_IN_A_QUARTER_SM // per_warp * 4 * 32, _LARGEST_BLOCK)


def _resources(snapshot: Snapshot, lead: Sequence[Match]) -> list[Line]:
    machine_code = [match for match in lead if match.copy.image.kind == SASS]
    if not machine_code:
        return []
    binary, (_, _, image, _) = max(machine_code, key=lambda match: preference(match.copy.image))
    symbols = frozenset(match.copy.symbol for match in machine_code if match.copy.image is image)
    found = matcher(snapshot).resources(binary, image, symbols)
    if not found:
        return []
    most = Resources(*map(max, zip(*found, strict=True)))
    parts = [
        "up to " * (len(set(found)) > 1) + counted(most.registers, "register"),
        f"{most.stack:,} bytes of stack" if most.stack else "no stack",
        f"{most.shared:,} bytes of shared memory" if most.shared else "no shared memory",
    ]
    partial = len(symbols) < len({match.copy.symbol for match in machine_code})
    notes = [image.arch] * (len({match.copy.image.arch for match in machine_code}) > 1) + [
        f"for {len(symbols)} of them"
    ] * partial
    line: Line = [" \u00b7 ".join(parts) + f" ({', '.join(notes)})" * bool(notes)]
    block = largest_block(most.registers)
    if block < (most.launch_bound or _LARGEST_BLOCK):
        return [line, [f"With so many registers, a block of more than {block} threads fails to launch."]]
    return [line]


def _gpus(lead: Sequence[Match]) -> list[Line]:
    """Machine code runs on its own major version, from its minor one up. PTX runs on everything newer."""
    parts = []
    for arch in sorted({match.copy.image.arch for match in lead}, key=by_architecture):
        if match := re.fullmatch(r"(sm|compute)_(\d+)(\d)([af]?)", arch):
            kind, major, minor, suffix = match.groups()
            if kind == "compute" and not suffix:
                return []
            parts.append(f"{major}.{minor}" + f" and later {major}.x" * (suffix != "a"))
    return (
        [[f"Runs only on compute capability {'; '.join(dict.fromkeys(parts))}: there is no PTX for other GPUs."]]
        if parts
        else []
    )
