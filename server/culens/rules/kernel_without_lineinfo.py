"""A kernel of the project has no line info, while others in the same binary do.

Level: warning.

The profiler then has source for every kernel but this one. Other people's kernels in the binary do not count, and
neither does a flag that was chosen for a single file.

```sh
nvcc -c kernel.cu && nvcc -c -lineinfo main.cu && nvcc kernel.o main.o -o app
```

If CMake built the binary, the fix adds `-lineinfo` to the kernel's target.
"""

from collections.abc import Iterator

from culens.binary.model import DEBUG, LINES, NONE
from culens.model import wording
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support import kernels
from culens.workspace.freshness import is_mended
from culens.workspace.pathmap import path_map

NAME = "kernel-without-lineinfo"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for binary in kernels.judged_binaries(snapshot):
        if NONE not in binary.states or len(binary.states) == 1:
            continue
        without = dict(kernels.own_kernels(snapshot, binary, NONE))
        if not without or kernels.is_chosen_per_file(snapshot, binary):
            continue
        with_lines = {kernel for kernel, _ in kernels.own_kernels(snapshot, binary, LINES, DEBUG)}
        if not with_lines and not path_map(snapshot, binary.path):  # only other people's kernels have lines
            continue
        for kernel, copy in without.items():
            if kernel not in with_lines and not is_mended(snapshot, binary, copy, kernel.extent.path):
                advice, changes = kernels.how_to_give_lines(snapshot, binary, kernel, copy)
                message = (
                    f"{kernel.name} has no line info in {snapshot.name(binary.path)}, while other kernels there do, "
                    f"so for this one {wording.NO_LINES}. {advice}"
                )
                brief = f"No line info in {snapshot.name(binary.path)}. {advice}"
                yield Finding(NAME, Severity.WARNING, kernel.name_span, message, changes, brief=brief)
