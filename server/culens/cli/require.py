"""--require: a gate that passes only if everything in its scope was judged, and is as required."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from culens import limits
from culens.binary.model import LTO, Image
from culens.binary.names import parse_name
from culens.cli.status import CLEAN, FAILED, FOUND
from culens.errors import InputError
from culens.model.compile import Compile
from culens.model.finding import Finding, Severity
from culens.model.gap import Gap, Hides
from culens.queries.snapshot import Snapshot
from culens.report.name_filter import NameFilter
from culens.report.places import looked_in
from culens.report.states import LONG
from culens.text.source import Span
from culens.text.spelling import counted, listing, uncapitalised
from culens.toolchain.command_line import CommandLine
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary
from culens.workspace.scope import CompileKey, Scope, scope_of

NAME = "require"
_ACCEPTED = {"lineinfo": (Device.LINES, Device.DEBUG), "debug": (Device.DEBUG,)}


class Verdict(NamedTuple):
    findings: Sequence[Finding]
    gaps: Sequence[Gap]
    """What it could not judge. Each has a finding too."""
    status: int
    summary: str


def judge(snapshot: Snapshot, options: Namespace) -> Verdict:
    wanted, names = options.require, NameFilter(options.name, options.exclude_name)
    scope = scope_of(snapshot, only_optimised=wanted == "optimized")
    binaries = [binary for binary in scope.binaries if any(_counts(image, names) for image in binary.images)]
    compiles = _to_judge_by_command(snapshot, scope, wanted, names)
    if not (binaries or compiles or scope.gaps):
        what = "no kernel has such a name" if names else "no kernels or CUDA compiles were found"
        where = f" for {snapshot.settings.config}" if snapshot.settings.config else ""
        raise InputError(f"--require {wanted}: {what}{where} in {looked_in(snapshot)}")
    failures = _failing_binaries(binaries, names, wanted)
    failures |= _failing_compiles(snapshot, compiles, wanted, _accounted_for(binaries, failures))
    gaps = [*scope.gaps, *_undecided_binaries(binaries, names, wanted), *_undecided_compiles(scope, compiles, wanted)]
    messages = [(span, f"--require {wanted} is not met: {text}.") for span, text in failures.items()]
    messages += [(gap.span, f"--require {wanted} cannot be judged: {_in_a_sentence(gap.message)}") for gap in gaps]
    findings = [Finding(NAME, Severity.ERROR, span, message) for span, message in messages]
    if failures:
        return Verdict(findings, gaps, FOUND, f"--require {wanted} is not met.")
    if gaps:
        return Verdict(findings, gaps, FAILED, f"--require {wanted} does not pass, since not everything was judged.")
    return Verdict(findings, gaps, CLEAN, f"--require {wanted} is met by {_extent(binaries, compiles, names)}.")


def _in_a_sentence(message: str) -> str:
    return uncapitalised(message) if message.startswith(("This ", "The ", "Some ", "Only ")) else message


def _extent(binaries: Sequence[Binary], compiles: Sequence[Compile], names: NameFilter) -> str:
    parts = []
    if binaries:
        copies = sum(names.counts(image).total() for binary in binaries for image in binary.images)
        held = counted(copies, "kernel copy", "kernel copies")
        parts.append(f"{held} in {counted(len(binaries), 'binary', 'binaries')}")
    if compiles:
        sources = counted(len({source for compile in compiles for source in compile.sources}), "source")
        configs = listing((compile.config for compile in compiles if compile.config), most=4)
        parts.append(f"the commands of {sources}" + (f" in {configs}" if configs else ""))
    return ", and ".join(parts)


def _counts(image: Image, names: NameFilter) -> bool:
    return bool(names.counts(image) or _unoptimised(image, names))


def _unoptimised(image: Image, names: NameFilter) -> list[str]:
    """Any kernel of an image may call its device functions, so those count as soon as one kernel does."""
    symbols = image.unoptimised.split("\n") if image.unoptimised else []
    if not (symbols and names):
        return symbols
    kernels = set(image.kernels())
    has_a_caller = any(map(names.accepts, kernels))
    return [s for s in symbols if names.accepts(s) or (has_a_caller and s not in kernels and not names.excludes(s))]


def _failing_binaries(binaries: Sequence[Binary], names: NameFilter, wanted: str) -> dict[Span, str]:
    """Where a linked file fails, its objects need no mention."""
    failing = [(binary, text) for binary in binaries if (text := _why_it_fails(binary, names, wanted))]
    objects = {c.output for binary, _ in failing for c in binary.compiles if c.output != binary.path}
    return {Span.of_file(binary.path): text for binary, text in failing if binary.path not in objects}


def _why_it_fails(binary: Binary, names: NameFilter, wanted: str) -> str:
    failing: list[tuple[Image, str]] = []
    for image in binary.images:
        if wanted == "optimized":
            failing += [(image, symbol) for symbol in _unoptimised(image, names)]
        elif image.kind != LTO and not names.counts(image).keys() <= set(_ACCEPTED[wanted]):
            failing += [(image, copy.symbol) for copy in names.copies(image) if copy.device not in _ACCEPTED[wanted]]
    if not failing:
        return ""
    first = failing[: limits.NAMED_FAILURES]
    examples = listing(parse_name(symbol).base or symbol for _, symbol in first)
    members = listing(image.member for image, _ in first if image.member)
    where = f", in {members}" if members else ""
    if wanted == "optimized":
        return f"the code of {examples} is not optimised{where}"
    total = counted(sum(names.counts(image).total() for image in binary.images), "kernel copy", "kernel copies")
    return f"{len(failing):,} of {total} fail: {examples}{where}"


def _undecided_binaries(binaries: Sequence[Binary], names: NameFilter, wanted: str) -> Iterator[Gap]:
    """LTO IR does not go with -G, so it is optimised. Whether it gets lines is up to its link."""
    if wanted == "optimized" or names.wanted:
        return
    linked = {compile.output for binary in binaries if not binary.groups_with_lto for compile in binary.compiles}
    for binary in binaries:
        if binary.groups_with_lto and not (binary.compiles and all(c.output in linked for c in binary.compiles)):
            message = "This holds LTO IR, whose debug info is decided when it is linked. Check the linked file."
            yield Gap(Span.of_file(binary.path), message, Hides.BINARIES)


def _meets(line: CommandLine, wanted: str) -> bool | None:
    if wanted == "optimized":
        return line.optimises_device_code
    if line.intended in _ACCEPTED[wanted]:
        return True
    return None if line.intended is Device.UNKNOWN or line.is_open else False


def _to_judge_by_command(snapshot: Snapshot, scope: Scope, wanted: str, names: NameFilter) -> list[Compile]:
    """A binary speaks for its compile. But a command with -G fails even so: the binary may be older than the flag."""
    built = {binary.path for binary in scope.binaries}
    found = []
    for compile in scope.compiles:
        if wanted == "optimized" and _meets(compile.line, wanted) is False:
            found.append(compile)
        elif compile.output not in built:
            key = partial(CompileKey, compile.variant.build_dir, compile.config, compile.target)
            found.append(compile.only_for({path for path in compile.sources if key(path) not in scope.built}))
    if names.wanted:
        found = _defining(snapshot, found, names)
    return [compile for compile in found if compile.sources]


def _defining(snapshot: Snapshot, compiles: Sequence[Compile], names: NameFilter) -> list[Compile]:
    """Narrowed to the sources that define a kernel of such a name, or include a file that does."""
    from culens.workspace.code import kernels_defined_in, with_includes

    def defines_one(path: str) -> bool:
        source = snapshot.files.read(path)
        if source is None:  # generated, perhaps
            return True
        files = with_includes(snapshot, source)
        for file in files:
            kernels = kernels_defined_in(snapshot, file.path)
            if any(names.may_accept(kernel.name, kernel.scope) for kernel in kernels):
                return True
        return len(files) >= limits.INCLUDED_FILES

    wanted = set(filter(defines_one, {path for compile in compiles for path in compile.sources}))
    return [compile.only_for(wanted) for compile in compiles]


def _accounted_for(binaries: Sequence[Binary], failures: dict[Span, str]) -> set[tuple[str, str, str]]:
    """The build tree, configuration and source of each compile whose binary fails."""
    paths = {span.path for span in failures}
    failing = [binary for binary in binaries if binary.path in paths]
    return {(b.build.path, c.config, c.sources[0]) for b in failing for c in b.compiles}


def _place_of(compile: Compile) -> Span:
    return compile.declared or Span.of_file(compile.sources[0])


def _failing_compiles(
    snapshot: Snapshot, compiles: Sequence[Compile], wanted: str, accounted_for: set[tuple[str, str, str]]
) -> dict[Span, str]:
    by_place: dict[Span, list[Compile]] = {}
    for compile in compiles:
        is_new = any((compile.variant.build_dir, compile.config, path) not in accounted_for for path in compile.sources)
        if is_new and _meets(compile.line, wanted) is False:
            by_place.setdefault(_place_of(compile), []).append(compile)
    return {span: _what_they_get(snapshot, own, wanted) for span, own in by_place.items()}


def _what_they_get(snapshot: Snapshot, compiles: Sequence[Compile], wanted: str) -> str:
    sources = listing(os.path.basename(path) for compile in compiles for path in compile.sources)
    state = "unoptimised device code" if wanted == "optimized" else LONG[compiles[0].line.intended]
    configs = listing((compile.config for compile in compiles if compile.config), most=4)
    text = f"the command for {sources} gives {state}" + (f" in {configs}" if configs else "")
    line = compiles[0].line
    flag = line.flag_against_optimisation() if wanted == "optimized" else line.deciding_flag()
    return f"{text} ({flag.text} at {snapshot.place(flag.span)})" if flag and flag.span else text


def _undecided_compiles(scope: Scope, compiles: Sequence[Compile], wanted: str) -> Iterator[Gap]:
    """Unless the gaps of their project say why."""
    explained = {gap.project for gap in scope.gaps if gap.project}
    by_place: dict[Span, list[str]] = {}
    for compile in compiles:
        if compile.project not in explained and _meets(compile.line, wanted) is None:
            by_place.setdefault(_place_of(compile), []).extend(compile.sources)
    for span, sources in by_place.items():
        message = f"Some flags of {listing(map(os.path.basename, sources))} are not known. Build once: binaries tell."
        yield Gap(span, message, sources=tuple(dict.fromkeys(sources)))
