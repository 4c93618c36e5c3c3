"""An optimised build holds `-G` code, and the CMake text does not explain it.

Level: warning.

The flag came from the cache, from `NVCC_APPEND_FLAGS` or `NVCC_PREPEND_FLAGS`, from a compiler wrapper, or from an
object that was not rebuilt. Neither the text nor `compile_commands.json` need show it.

```sh
cmake -B build -GNinja -DCMAKE_BUILD_TYPE=Release && NVCC_APPEND_FLAGS=-G ninja -C build
```

There is no automatic fix: remove the flag where it comes from, and rebuild from clean.
"""

from collections.abc import Iterator

from culens.binary.model import DEBUG
from culens.cuda.scan import Function
from culens.model import wording
from culens.model.compile import Build, is_optimised
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support import kernels
from culens.text.source import Span
from culens.toolchain.command_line import Flag, Route
from culens.workspace.binaries import Binary
from culens.workspace.freshness import staleness
from culens.workspace.origins import build_behind, compiles_behind, real_build_type

NAME = "debug-kernel-in-release"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for binary in kernels.judged_binaries(snapshot):
        if DEBUG not in binary.states or not binary.compiles or not is_optimised(real_build_type(snapshot, binary)):
            continue
        stale = staleness(snapshot, binary.path)
        if stale and not stale.source:  # its flags have changed, which stale-binary says
            continue
        first_in_file: dict[str, Function] = {}
        for kernel, _ in kernels.own_kernels(snapshot, binary, DEBUG):
            first_in_file.setdefault(kernel.extent.path, kernel)
        for path, kernel in first_in_file.items():
            yield from _finding(snapshot, binary, path, kernel.name, kernel.name_span)
        if not first_in_file:
            yield from _finding(
                snapshot, binary, binary.compiles[0].sources[0], "Device code", Span.of_file(binary.path)
            )


def _finding(snapshot: Snapshot, binary: Binary, path: str, name: str, span: Span) -> Iterator[Finding]:
    compiles, build = compiles_behind(snapshot, binary.path, path) or binary.compiles, build_behind(snapshot, binary)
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
    yield Finding(NAME, Severity.WARNING, span, message)


def _comes_from_outside(flag: Flag, build: Build | None) -> bool:
    if flag.span is None:
        return flag.route is Route.ENVIRONMENT
    return build is None or flag.span.path not in build.build_files
