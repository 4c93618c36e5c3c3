"""--require: a gate on the state of every kernel."""

from __future__ import annotations

from argparse import Namespace

from culens.binary.model import LTO
from culens.binary.names import parse_name
from culens.cli.opening import looked_in
from culens.cmake.generate import Planned
from culens.errors import InputError
from culens.report.kernels import LINK_TIME, NameFilter
from culens.report.states import LONG
from culens.rules.finding import Finding, Severity
from culens.text.source import Span
from culens.text.spelling import counted, listing
from culens.toolchain.meaning import Device
from culens.workspace.binaries import asked_binaries, built
from culens.workspace.compiles import asked_compiles
from culens.workspace.snapshot import Snapshot

NAME = "require"
_ACCEPTED = {
    "lineinfo": (Device.LINES, Device.DEBUG),
    "debug": (Device.DEBUG,),
    "optimized": (Device.NONE, Device.LINES),
}


def unmet(snapshot: Snapshot, options: Namespace) -> list[Finding]:
    """What cannot be read does not pass."""
    wanted, names = options.require, NameFilter(options.name, options.exclude_name)
    binaries = asked_binaries(snapshot)
    messages = {
        Span.of_file(path): f"it cannot be read whole: {problem}" for path, problem in built(snapshot).problems.items()
    }
    total = 0
    for binary in binaries:
        # LTO IR cannot go with -G, so it is optimised whatever the link does.
        copies = [copy for image in binary.images for copy in names.copies(image)]
        failing = [
            c for c in copies if c.device not in _ACCEPTED[wanted] and (wanted != "optimized" or c.image.kind != LTO)
        ]
        total += len(copies)
        if failing:
            examples = listing(
                parse_name(symbol).base or LINK_TIME for symbol in dict.fromkeys(copy.symbol for copy in failing[:2000])
            )
            messages[Span.of_file(binary.path)] = (
                f"{len(failing):,} of {counted(len(copies), 'kernel copy', 'kernel copies')} fail: {examples}"
            )
    compiles = [] if binaries else asked_compiles(snapshot)
    for compile in compiles:
        if compile.device not in _ACCEPTED[wanted]:
            span = (
                compile.site.outermost.name_span if isinstance(compile, Planned) else Span.of_file(compile.sources[0])
            )
            text = f"{compile.target or 'it'} has {LONG[compile.device]}" + f" in {compile.config}" * bool(
                compile.config
            )
            messages[span] = f"{messages[span]}; {text}" if span in messages else text
    if not total and not compiles:
        raise InputError(
            f"--require {wanted}: no "
            f"{'kernel has such a name' if binaries else 'kernels or CUDA compiles were found'} in "
            f"{looked_in(snapshot)}"
        )
    return [
        Finding(NAME, Severity.ERROR, span, f"--require {wanted} is not met: {text}.")
        for span, text in messages.items()
    ]
