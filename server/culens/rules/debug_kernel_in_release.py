"""An optimised build holds `-G` code, and the CMake text does not explain it.

Level: warning.

The flag came from the cache, from `NVCC_APPEND_FLAGS` or `NVCC_PREPEND_FLAGS`, from a compiler wrapper, or from an
object that was not rebuilt. Neither the text nor `compile_commands.json` need show it.

```sh
cmake -B build -GNinja -DCMAKE_BUILD_TYPE=Release && NVCC_APPEND_FLAGS=-G ninja -C build
```

There is no automatic fix: remove the flag where it comes from, and rebuild from clean.
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.binary.model import DEBUG
from culens.rules.finding import Finding, Severity
from culens.rules.support import kernels, wording
from culens.text.paths import is_cmake
from culens.text.source import Span
from culens.toolchain.compile import is_optimised
from culens.workspace.binaries import Binary
from culens.workspace.freshness import freshness
from culens.workspace.snapshot import Snapshot

NAME = "debug-kernel-in-release"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    fresh = freshness(snapshot)
    for binary in kernels.judged_binaries(snapshot):
        if DEBUG not in binary.states or not binary.compiles or not is_optimised(fresh.build_type(binary)):
            continue
        stale = fresh.of(binary)
        if stale and not stale.source:
            continue
        first = {
            kernel.extent.path: kernel for kernel, _ in reversed(list(kernels.own_kernels(snapshot, binary, DEBUG)))
        }
        for path, kernel in first.items():
            yield from _finding(snapshot, binary, path, kernel.name, kernel.name_span)
        if not first:
            yield from _finding(
                snapshot, binary, binary.compiles[0].sources[0], "Device code", Span.of_file(binary.path)
            )


def _finding(snapshot: Snapshot, binary: Binary, path: str, name: str, span: Span) -> Iterator[Finding]:
    fresh = freshness(snapshot)
    compiles = fresh.compiles_behind(binary, path) or binary.compiles
    flags = [compile.line.flag(option) for compile in compiles for option in compile.line.meaning.full_debug]
    from_outside = [
        flag for flag in flags if flag.via.startswith("NVCC_") or (flag.span and not is_cmake(flag.span.path))
    ]
    if len(from_outside) < len(flags) or any(compile.line.is_open for compile in compiles):
        return
    cause = "No recorded command has it, so look at NVCC_APPEND_FLAGS, NVCC_PREPEND_FLAGS and compiler wrappers"
    if flags:
        cause = f"It comes from {flags[0].via}" + (f" in {snapshot.place(flags[0].span)}" if flags[0].span else "")
    message = (
        f"{name} is built with -G in {binary.config} ({snapshot.name(binary.path)}), which {wording.SLOW}. "
        f"{cause}; remove it, and rebuild from clean."
    )
    yield Finding(NAME, Severity.WARNING, span, message)
