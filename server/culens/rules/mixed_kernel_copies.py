"""One binary holds copies of a kernel with different debug information.

Level: warning.

A template or `static` kernel in a header is compiled once for each file that uses it, with that file's flags. The
message says which copy runs: with CUDA 13, that of the file which launches it; before, that of the first object on
the link line. Copies for different architectures depend on the GPU.

```sh
nvcc -c -Xcompiler -fPIC -lineinfo a.cu && nvcc -c -Xcompiler -fPIC b.cu && nvcc -shared a.o b.o -o libfill.so
```

If CMake built the binary, the fix adds `-lineinfo` to the target that lacks it.
"""

from collections.abc import Iterator

from culens.binary.model import DEBUG, LINES, NONE, Copy
from culens.cuda.scan import Function
from culens.model.change import Change
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support import kernels
from culens.text.spelling import listing
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary
from culens.workspace.freshness import is_mended
from culens.workspace.matching import which_copy_runs

NAME = "mixed-kernel-copies"
_KINDS = {Device.NONE: "without line info", Device.LINES: "with line info", Device.DEBUG: "with -G"}


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for binary in kernels.judged_binaries(snapshot):
        if len(binary.states) < 2 or kernels.is_chosen_per_file(snapshot, binary):
            continue
        for kernel, own in _copies_by_kernel(snapshot, binary).items():
            states = dict.fromkeys(copy.device for copy in own)
            if len(states) < 2 or any(is_mended(snapshot, binary, copy, kernel.extent.path) for copy in own):
                continue
            advice, changes = "Give all its files the same flag.", tuple[Change, ...]()
            if bare := next((copy for copy in own if copy.device is Device.NONE), None):
                advice, changes = kernels.how_to_give_lines(snapshot, binary, kernel, bare)
            message = (
                f"{snapshot.name(binary.path)} holds copies of {kernel.name} "
                f"{listing(_KINDS[state] for state in states)}. {which_copy_runs(own)} {advice}"
            )
            brief = f"Its copies in {snapshot.name(binary.path)} differ in debug info. {advice}"
            yield Finding(NAME, Severity.WARNING, kernel.name_span, message, changes, brief=brief)


def _copies_by_kernel(snapshot: Snapshot, binary: Binary) -> dict[Function, list[Copy]]:
    """The poorest state first: if no kernel of the workspace has it, the rest of a library need not be matched."""
    poorest, *others = (state for state in (NONE, LINES, DEBUG) if state in binary.states)
    own = list(kernels.own_kernels(snapshot, binary, poorest))
    if own:
        own += kernels.own_kernels(snapshot, binary, *others)
    found: dict[Function, list[Copy]] = {}
    for kernel, copy in own:
        found.setdefault(kernel, []).append(copy)
    return found
