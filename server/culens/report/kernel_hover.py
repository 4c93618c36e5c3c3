"""What is said about a kernel, or about a device function, at its name."""

from collections.abc import Sequence
from itertools import chain

from culens import limits
from culens.binary.model import LTO
from culens.cuda.scan import Function, Kind
from culens.discovery.layout import layout
from culens.queries.snapshot import Snapshot
from culens.report import kernel_facts
from culens.report.document import Line, Literal, Strong, link
from culens.report.kernels import arch_label, by_architecture
from culens.report.states import LONG
from culens.report.why import prediction, why
from culens.text.spelling import counted, listing
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary, BuildKey, build_label, built, may_hold
from culens.workspace.built_sources import is_named_by_a_macro
from culens.workspace.definitions import definitions_of
from culens.workspace.freshness import how_to_refresh, staleness
from culens.workspace.lines import recorded_as
from culens.workspace.matching import Match, which_copy_runs
from culens.workspace.trees import trees
from culens.workspace.verdicts import Verdict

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


def describe(snapshot: Snapshot, function: Function, verdict: Verdict) -> list[Line]:
    """Each line of the hover comes from one call here, in this order."""
    leading, path = verdict.leading, function.extent.path
    answer, is_kernel = verdict.answer, function.kind is Kind.KERNEL
    if answer == "unknown":
        opening: list[Line] = [_headline(function.name, answer), [unknown_reason(snapshot, function, verdict)]]
        if verdict.undecided:
            return opening + _names(leading, is_kernel)
        return opening + prediction(snapshot, function.extent.source)
    symbols, states = {match.copy.symbol for match in leading}, {match.copy.device for match in leading}
    name = leading[0].name.short() if is_kernel and len(symbols) == 1 else function.name
    lines: list[Line] = [_headline(name, answer), _whereabouts(snapshot, leading), [_effect(leading, states)]]
    if is_kernel and len(symbols) == 1 and len(states) > 1 and len({match.binary for match in leading}) > 1:
        lines += _places_by_state(snapshot, leading)
    elif len(symbols) > 1 or len(states) > 1 or not is_kernel:
        lines += _names(leading, is_kernel)
    lines += kernel_facts.host_side(snapshot, leading)
    out_of_date = _out_of_date(snapshot, leading, path)
    lines += out_of_date
    lines += why(snapshot, leading, path, says_to_rebuild=not out_of_date)
    lines += _recorded_elsewhere(snapshot, leading[0].binary, path)
    if is_kernel:
        lines += _ambiguity(snapshot, function, leading)
        lines += kernel_facts.resources(snapshot, leading)
        lines += kernel_facts.gpus(leading)
    return lines + _other_builds(snapshot, verdict)


def _headline(name: str, answer: str) -> Line:
    return [Literal(name), " \u00b7 ", Strong(f"Line info: {answer}")]


def unknown_reason(snapshot: Snapshot, function: Function, verdict: Verdict) -> str:
    if verdict.undecided:
        return _undecided(verdict.undecided)
    found, leading = built(snapshot), verdict.leading
    with_ir = (b for b in found.binaries if b.groups_with_lto and may_hold(snapshot, b, function.extent.path))
    if binary := leading[0].binary if leading else next(with_ir, None):
        if any("line-info" in image.options for image in binary.images if image.kind == LTO):
            hint = "It was compiled with -lineinfo, so expect lines."
        else:
            hint = "It gets lines if any object of that link has -lineinfo."
        return f"Decided at link time: {snapshot.name(binary.path)} holds it as LTO IR. {hint}"
    if found.pending:
        return f"Still reading {counted(found.pending, 'binary', 'binaries')}."
    if verdict.lacking:
        state = _why_it_lacks(snapshot, verdict.lacking, verdict)
        return f"The leading build, {build_label(snapshot, verdict.lacking)}, {state}. {_in_others(snapshot, verdict)}."
    if not found.binaries:
        names = map(snapshot.name, (*snapshot.folders, *layout(snapshot).product_folders))
        folders = listing("the workspace" if name == "." else name for name in names)
        reason = f"Not built yet: there is no CUDA binary in {folders}."
    elif function.kind is not Kind.KERNEL:
        reason = "No built kernel is known to hold its code."
    elif is_named_by_a_macro(snapshot, function):
        reason = "A macro makes its name, so its copies are not found. culens --kernels lists them."
    elif function.is_template:
        reason = "No binary holds it: it is never instantiated, or its file is not built yet."
    else:
        reason = "No binary holds it: it is not built yet, or a device link dropped it as unused."
    if damaged := next(iter(found.problems), None):
        reason += f" {snapshot.name(damaged)} cannot be read: {found.problems[damaged]}."
    return reason


def _why_it_lacks(snapshot: Snapshot, build: BuildKey, verdict: Verdict) -> str:
    tree = next((tree for tree in trees(snapshot) if tree.folder == build.path), None)
    for match in chain.from_iterable(verdict.by_other_build.values()):
        if tree and build.config in tree.records(snapshot).configs_making(match.binary.path):
            return f"shares {snapshot.name(match.binary.path)} with another, which wrote it last"
    return "does not hold its code" if build in built(snapshot).builds() else "is not built yet"


def _undecided(matches: Sequence[Match]) -> str:
    first = matches[0]
    alike = [match for match in matches if match.copy.device is first.copy.device]
    names = listing((match.name.base for match in alike), most=2)
    return f"Its code may be in {names}, with {LONG[first.copy.device]}. The text cannot tell: {first.doubt}."


def _whereabouts(snapshot: Snapshot, leading: Sequence[Match]) -> Line:
    archs = sorted({match.copy.image.arch for match in leading}, key=by_architecture)
    binaries = listing((snapshot.name(match.binary.path) for match in leading), most=2)
    return [" \u00b7 ".join(filter(None, (leading[0].binary.config, binaries, ", ".join(map(arch_label, archs)))))]


def _effect(leading: Sequence[Match], states: set[Device]) -> str:
    if len(states) == 1:
        return _EFFECTS[leading[0].copy.device]
    in_one = [match.copy for match in leading if match.binary is leading[0].binary]
    runs = which_copy_runs(in_one) if len({copy.device for copy in in_one}) > 1 else "Each binary runs its own."
    return f"Its copies differ, so what the profiler and debugger show depends on the copy. {runs}"


def _names(leading: Sequence[Match], is_kernel: bool) -> list[Line]:
    """A template's instantiations, or the kernels that hold a function, grouped by their state."""
    groups: dict[Device, dict[str, Match]] = {}
    for match in sorted(leading, key=lambda match: match.copy.device.has_lines):
        groups.setdefault(match.copy.device, {})[match.copy.symbol] = match
    lines: list[Line] = []
    for device, symbols in groups.items():
        room = limits.HOVER_ROWS // len(groups)
        some = list(symbols.values())[: room * 4]  # a few more than fit, since shortened names may coincide
        names = sorted({match.name.short(limits.NAME_WIDTH) for match in some})[:room]
        are_kernels = all(match.copy.is_kernel for match in symbols.values())
        holders = counted(len(symbols), "kernel" if are_kernels else "separately compiled function")
        count = counted(len(symbols), "instantiation") if is_kernel else f"In {holders}"
        lines.append([f"{count} with {LONG[device]}:"])
        lines += [["  ", Literal(name)] for name in names]
        if len(symbols) > len(names):
            lines[-1].append(f" and {len(symbols) - len(names):,} more")
    return lines


def _places_by_state(snapshot: Snapshot, leading: Sequence[Match]) -> list[Line]:
    places: dict[Device, list[str]] = {}
    for match in sorted(leading, key=lambda match: match.copy.device.has_lines):
        places.setdefault(match.copy.device, []).append(snapshot.name(match.binary.path))
    return [[f"With {LONG[device]}: in {listing(names)}"] for device, names in places.items()]


def _out_of_date(snapshot: Snapshot, leading: Sequence[Match], path: str) -> list[Line]:
    for binary in dict.fromkeys(match.binary for match in leading):
        if stale := staleness(snapshot, binary.path):
            return [
                [
                    Strong("Out of date"),
                    f": {stale.reason} since the build, so {how_to_refresh(snapshot, binary, path)}.",
                ]
            ]
    return [["This file has unsaved changes: save it, and then build."]] if snapshot.files.is_edited(path) else []


def _recorded_elsewhere(snapshot: Snapshot, binary: Binary, path: str) -> list[Line]:
    for file in recorded_as(snapshot, binary, path):
        if not snapshot.files.exists(file.path):
            return [
                [
                    "Recorded as ",
                    Literal(file.path),
                    ", which does not exist here: map it in the profiler and debugger.",
                ]
            ]
    return []


def _ambiguity(snapshot: Snapshot, kernel: Function, leading: Sequence[Match]) -> list[Line]:
    possible = [
        other
        for match in leading[: limits.HOVER_COPIES]
        for other in definitions_of(snapshot, match.binary, match.copy)
    ]
    others = dict.fromkeys(other.name_span for other in possible if other.name_span != kernel.name_span)
    return [
        ["Matched by name alone, and it may be the kernel at ", link(snapshot, span), " instead."]
        for span in list(others)[: limits.HOVER_NAMESAKES]
    ]


def _other_builds(snapshot: Snapshot, verdict: Verdict) -> list[Line]:
    return [[f"Other builds: {_in_others(snapshot, verdict)}"]] if verdict.by_other_build else []


def _in_others(snapshot: Snapshot, verdict: Verdict) -> str:
    """A configuration names a build, unless another one has it too."""
    others = list(verdict.by_other_build.items())
    leading = verdict.lacking or verdict.leading[0].binary.build
    configs = [leading.config, *(key.config for key, _ in others)]
    parts = []
    for key, found in others[: limits.HOVER_BUILDS]:
        name = key.config if key.config and configs.count(key.config) == 1 else snapshot.name(key.path)
        verb = "has it, with" if verdict.lacking else "has"
        parts.append(f"{name} {verb} {listing(LONG[match.copy.device] for match in found)}")
    if len(others) > len(parts):
        parts.append(f"{len(others) - len(parts)} more")
    return "; ".join(parts)
