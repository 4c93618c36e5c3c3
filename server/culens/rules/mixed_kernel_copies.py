"""One binary holds copies of a kernel with different debug information.

Level: warning.

A template or `static` kernel in a header is compiled once for each file that uses it, with that file's flags. The
message says which copy runs: with CUDA 13, that of the file which launches it; before, that of the first object on
the link line. Copies for different architectures depend on the GPU.

```sh
nvcc -c -Xcompiler -fPIC -lineinfo a.cu && nvcc -c -Xcompiler -fPIC b.cu && nvcc -shared a.o b.o -o libfill.so
```

If CMake built the binary, the fix (safe) adds `-lineinfo` to the target that lacks it.
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.binary.model import DEBUG, LINES, NONE, Copy
from culens.cuda.scan import Function
from culens.rules.finding import Finding, Severity
from culens.rules.support import kernels
from culens.text.spelling import listing
from culens.toolchain.meaning import Device
from culens.workspace.freshness import freshness
from culens.workspace.matching import which_copy_runs
from culens.workspace.snapshot import Snapshot

NAME = "mixed-kernel-copies"
_KINDS = {Device.NONE: "without line info", Device.LINES: "with line info", Device.DEBUG: "with -G"}


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for binary in kernels.judged_binaries(snapshot):
        if len(binary.states) < 2 or kernels.is_chosen_per_file(snapshot, binary):
            continue
        found: dict[Function, list[Copy]] = {}
        rare_first = sorted(binary.states, key=lambda state: state != NONE)
        for kernel, copy in kernels.own_kernels(snapshot, binary, rare_first[0]):
            found.setdefault(kernel, []).append(copy)
        for kernel, copy in (
            kernels.own_kernels(snapshot, binary, (LINES + DEBUG).replace(rare_first[0], "")) if found else ()
        ):
            found.setdefault(kernel, []).append(copy)
        for kernel, copies in found.items():
            states = dict.fromkeys(copy.device for copy in copies)
            if len(states) > 1 and not any(
                freshness(snapshot).is_mended(binary, c, kernel.extent.path) for c in copies
            ):
                advice, fixes = (
                    kernels.remedy(snapshot, binary, kernel)
                    if Device.NONE in states
                    else ("Give all its files the same flag.", ())
                )
                kinds = listing(_KINDS[state] for state in states)
                message = (
                    f"{snapshot.name(binary.path)} holds copies of {kernel.name} {kinds}. "
                    f"{which_copy_runs(copies)} {advice}"
                )
                yield Finding(NAME, Severity.WARNING, kernel.name_span, message, fixes)
