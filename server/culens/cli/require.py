"""--require: a gate on the state of every kernel."""

from argparse import Namespace

from culens import limits
from culens.binary.model import LTO
from culens.binary.names import parse_name
from culens.errors import InputError
from culens.model.compile import Compile
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.report.kernels import LINK_TIME, NameFilter
from culens.report.places import looked_in
from culens.report.states import LONG
from culens.text.source import Span
from culens.text.spelling import counted, listing
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary, asked_binaries, built
from culens.workspace.compiles import asked_compiles

NAME = "require"
_ACCEPTED = {
    "lineinfo": (Device.LINES, Device.DEBUG),
    "debug": (Device.DEBUG,),
    "optimized": (Device.NONE, Device.LINES),
}


def unmet_requirement(snapshot: Snapshot, options: Namespace) -> list[Finding]:
    """Binaries are judged if there are any, and else the compiles. What cannot be read does not pass."""
    wanted, names = options.require, NameFilter(options.name, options.exclude_name)
    binaries = asked_binaries(snapshot)
    problems = built(snapshot).problems
    failures = {Span.of_file(path): f"it cannot be read whole: {problem}" for path, problem in problems.items()}
    if binaries:
        if not any(names.counts(image) for binary in binaries for image in binary.images):
            raise InputError(f"--require {wanted}: no kernel has such a name in {looked_in(snapshot)}")
        for binary in binaries:
            if failure := _failing_copies(binary, names, wanted):
                failures[Span.of_file(binary.path)] = failure
    elif compiles := asked_compiles(snapshot):
        failures |= _failing_compiles(compiles, wanted)
    else:
        raise InputError(f"--require {wanted}: no kernels or CUDA compiles were found in {looked_in(snapshot)}")
    return [
        Finding(NAME, Severity.ERROR, span, f"--require {wanted} is not met: {text}.")
        for span, text in failures.items()
    ]


def _failing_copies(binary: Binary, names: NameFilter, wanted: str) -> str:
    copies = [copy for image in binary.images for copy in names.copies(image)]
    failing = [copy for copy in copies if copy.device not in _ACCEPTED[wanted]]
    if wanted == "optimized":  # LTO IR cannot go with -G, so it is optimised whatever the link does
        failing = [copy for copy in failing if copy.image.kind != LTO]
    if not failing:
        return ""
    symbols = dict.fromkeys(copy.symbol for copy in failing[: limits.NAMED_FAILURES])
    examples = listing(parse_name(symbol).base or LINK_TIME for symbol in symbols)
    return f"{len(failing):,} of {counted(len(copies), 'kernel copy', 'kernel copies')} fail: {examples}"


def _failing_compiles(compiles: list[Compile], wanted: str) -> dict[Span, str]:
    found: dict[Span, list[str]] = {}
    for compile in compiles:
        if compile.device not in _ACCEPTED[wanted]:
            text = f"{compile.target or 'it'} has {LONG[compile.device]}"
            span = compile.declared or Span.of_file(compile.sources[0])
            found.setdefault(span, []).append(f"{text} in {compile.config}" if compile.config else text)
    return {span: "; ".join(texts) for span, texts in found.items()}
