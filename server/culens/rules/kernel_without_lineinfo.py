"""A kernel of the project has no line info, while others in the same binary do.

Level: warning.

The profiler then has source for every kernel but this one. Other people's kernels in the binary do not count, and
neither does a flag that was chosen for a single file.

```sh
nvcc -c kernel.cu && nvcc -c -lineinfo main.cu && nvcc kernel.o main.o -o app
```

If CMake built the binary, the fix (safe) adds `-lineinfo` to the kernel's target.
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.binary.model import DEBUG, LINES, NONE
from culens.rules.finding import Finding, Severity
from culens.rules.support import kernels, wording
from culens.workspace.freshness import freshness
from culens.workspace.pathmap import path_map
from culens.workspace.snapshot import Snapshot

NAME = "kernel-without-lineinfo"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for binary in kernels.judged_binaries(snapshot):
        if NONE not in binary.states or len(binary.states) == 1:
            continue
        bare = dict(kernels.own_kernels(snapshot, binary, NONE))
        if not bare or kernels.is_chosen_per_file(snapshot, binary):
            continue
        mapped = {kernel for kernel, _ in kernels.own_kernels(snapshot, binary, LINES + DEBUG)}
        for kernel, copy in bare.items() if mapped or path_map(snapshot).of(binary) else ():
            if kernel not in mapped and not freshness(snapshot).is_mended(binary, copy, kernel.extent.path):
                advice, fixes = kernels.remedy(snapshot, binary, kernel)
                message = (
                    f"{kernel.name} has no line info in {snapshot.name(binary.path)}, while other kernels there do, "
                    f"so for this one {wording.NO_LINES}. {advice}"
                )
                yield Finding(NAME, Severity.WARNING, kernel.name_span, message, fixes)
