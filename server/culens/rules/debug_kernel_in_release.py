"""A binary holds `-G` code, and no build file explains it.

Level: warning in an optimised build; else info.

The flag came from the cache, from `NVCC_APPEND_FLAGS` or `NVCC_PREPEND_FLAGS`, from a compiler wrapper, or from an
object that was not rebuilt. Neither the text nor `compile_commands.json` need show it.

```sh
cmake -B build -GNinja -DCMAKE_BUILD_TYPE=Release && NVCC_APPEND_FLAGS=-G ninja -C build
```

A library or program that is wholly `-G` code, and that no build file here accounts for, gets one hint. Objects and
cubins get none, and neither does what lies in a Debug build tree or in a folder that is named for debugging.

There is no automatic fix: remove the flag where it comes from, and rebuild from clean.
"""

import os
from collections.abc import Iterator, Sequence

from culens.binary.model import DEBUG, OBJECT, Copy
from culens.binary.sniff import kind_of_file
from culens.cuda.scan import Function
from culens.model import heuristics, wording
from culens.model.compile import Build, Compile, is_optimised
from culens.model.finding import Finding, Severity
from culens.model.variant import Origin
from culens.queries.snapshot import Snapshot
from culens.rules.support import kernels
from culens.text.source import Span
from culens.toolchain.command_line import Flag, Route
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary
from culens.workspace.compiles import shown_compiles
from culens.workspace.freshness import staleness
from culens.workspace.origins import build_behind, compiles_behind, real_build_type
from culens.workspace.pathmap import path_map

NAME = "debug-kernel-in-release"
_ONLY_DEVICE_CODE = ("cubin", "fatbin", "ptx")


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for binary in kernels.judged_binaries(snapshot):
        if DEBUG not in binary.states:
            continue
        if not binary.compiles or not is_optimised(real_build_type(snapshot, binary)):
            if binary.states == {DEBUG} and _is_a_product(snapshot, binary) and not _is_explained(snapshot, binary):
                yield _hint(snapshot, binary)
            continue
        stale = staleness(snapshot, binary.path)
        if stale and not stale.source:  # its flags have changed, which stale-binary says
            continue
        first_in_file: dict[str, tuple[Function, Copy]] = {}
        for kernel, copy in kernels.own_kernels(snapshot, binary, DEBUG):
            first_in_file.setdefault(kernel.extent.path, (kernel, copy))
        for path, (kernel, copy) in first_in_file.items():
            compiles = compiles_behind(snapshot, binary.path, path, copy.symbol)
            yield from _finding(snapshot, binary, compiles, kernel.name, kernel.name_span)
        if not first_in_file:
            compiles = compiles_behind(snapshot, binary.path, binary.compiles[0].sources[0], "")
            yield from _finding(snapshot, binary, compiles, "Device code", Span.of_file(binary.path))


def _is_a_product(snapshot: Snapshot, binary: Binary) -> bool:
    """A library or a program."""
    return binary.contents.rank != OBJECT and kind_of_file(snapshot.files, binary.path) not in _ONLY_DEVICE_CODE


def _is_explained(snapshot: Snapshot, binary: Binary) -> bool:
    """By its configuration, by the name of its folder, or by a command that has -G or may have it."""
    folders = os.path.dirname(snapshot.name(binary.path)).split(os.sep)
    if any(map(heuristics.asks_for_debugging, (*folders, real_build_type(snapshot, binary)))):
        return True
    build = build_behind(snapshot, binary)
    compiles = [*binary.compiles, *(build.compiles if build else ())]
    sources = {mapped.local for mapped in path_map(snapshot, binary.path).values()}
    for compile in shown_compiles(snapshot):
        if compile.variant.origin is Origin.RECORD and not sources.isdisjoint(compile.sources):
            compiles.append(compile)
    return any(compile.device in (Device.DEBUG, Device.UNKNOWN) for compile in compiles)


def _hint(snapshot: Snapshot, binary: Binary) -> Finding:
    message = (
        f"All the device code in {snapshot.name(binary.path)} is built with -G, which {wording.SLOW}. "
        "Unless it is for debugging, build it with -lineinfo instead."
    )
    return Finding(NAME, Severity.INFO, Span.of_file(binary.path), message)


def _finding(snapshot: Snapshot, binary: Binary, behind: Sequence[Compile], name: str, span: Span) -> Iterator[Finding]:
    compiles, build = behind or binary.compiles, build_behind(snapshot, binary)
    flags = [compile.line.flag(option) for compile in compiles for option in compile.line.meaning.full_debug]
    if not all(_comes_from_outside(flag, build) for flag in flags) or any(compile.line.is_open for compile in compiles):
        return
    if not flags:
        cause = "No recorded command has it, so look at NVCC_APPEND_FLAGS, NVCC_PREPEND_FLAGS and compiler wrappers"
    elif flags[0].span:
        cause = f"It comes from {flags[0].via} in {snapshot.place(flags[0].span)}"
    else:
        cause = f"It comes from {flags[0].via}"
    message = (
        f"{name} is built with -G in {binary.config} ({snapshot.name(binary.path)}), which {wording.SLOW}. "
        f"{cause}; remove it, and rebuild from clean."
    )
    brief = ""
    if span.path != binary.path:  # so it stands at a kernel
        where = f"{binary.config} ({snapshot.name(binary.path)})"
        brief = f"Built with -G in {where}. {cause}; remove it, and rebuild from clean."
    yield Finding(NAME, Severity.WARNING, span, message, brief=brief)


def _comes_from_outside(flag: Flag, build: Build | None) -> bool:
    if flag.span is None:
        return flag.route is Route.ENVIRONMENT
    return build is None or flag.span.path not in build.build_files
