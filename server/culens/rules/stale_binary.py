"""The source or the flags have changed since a binary was built.

Level: info.

For a CMake build, culens compares the binary with its dependency files and its commands. For any other, it compares
the sizes that the line table records, allowing for other line ends, and the times of files compiled in place. Code
without a line table is compared by time with the sources that define its kernels, and their headers. Only the leading
build tree and binaries outside any tree are judged.

A debug or profiling flag that only `NVCC_APPEND_FLAGS` or `NVCC_PREPEND_FLAGS` gives counts too, if a build tree's
binary was built without it. The build tool sees no change there, so that takes a clean rebuild.

```sh
nvcc -c -lineinfo kernel.cu && echo '// edited' >> kernel.cu
```

There is no automatic fix: rebuild.
"""

from collections.abc import Iterator

from culens.binary.model import NONE
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support import kernels
from culens.text.paths import is_code
from culens.text.source import Span
from culens.text.spelling import listing
from culens.workspace.binaries import Binary
from culens.workspace.code import kernels_defined_in
from culens.workspace.freshness import Stale, how_to_refresh, is_mended, staleness

NAME = "stale-binary"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    found: dict[Span, tuple[str, str, list[str]]] = {}
    leading: dict[str, object] = {}
    for binary in kernels.judged_binaries(snapshot):
        if binary.tree and leading.setdefault(binary.tree.source_dir, binary.build) != binary.build:
            continue
        if stale := staleness(snapshot, binary.path) or _mended(snapshot, binary):
            span = stale.declared or _start_of(snapshot, stale.source) or Span.of_file(binary.path)
            step = how_to_refresh(snapshot, binary, stale.source)
            found.setdefault(span, (stale.reason, step, []))[2].append(snapshot.name(binary.path))
    for span, (reason, step, names) in found.items():
        verb = "is" if len(names) == 1 else "are"
        message = (
            f"{listing(names)} {verb} out of date: {reason} since the build. The profiler and debugger still see the "
            f"old code; {step}."
        )
        brief = f"{listing(names)} {verb} out of date; {step}." if _is_a_kernels_name(snapshot, span) else ""
        yield Finding(NAME, Severity.INFO, span, message, brief=brief)


def _is_a_kernels_name(snapshot: Snapshot, span: Span) -> bool:
    if not is_code(span.path):
        return False
    return any(kernel.name_span == span for kernel in kernels_defined_in(snapshot, span.path))


def _mended(snapshot: Snapshot, binary: Binary) -> Stale | None:
    """A kernel without lines beside others that have them, whose target has since been given the flag."""
    if not binary.compiles or len(binary.states) < 2:
        return None
    for kernel, copy in kernels.own_kernels(snapshot, binary, NONE):
        if is_mended(snapshot, binary, copy, kernel.extent.path):
            return Stale(f"the flags of {snapshot.name(kernel.extent.path)} have changed", kernel.extent.path)
    return None


def _start_of(snapshot: Snapshot, path: str) -> Span | None:
    """The first kernel of a source, or else its first line."""
    source = snapshot.files.read(path) if is_code(path) else None
    if source is None:
        return None
    defined = kernels_defined_in(snapshot, path)
    return defined[0].name_span if defined else source.line_span(0)
