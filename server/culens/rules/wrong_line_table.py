"""A kernel's line table was made for other code.

Level: warning.

When a template kernel is compiled with `-rdc` in two files, nvlink keeps one copy. It can attach the table of the
copy that it discarded, and the profiler then counts instructions on the wrong lines. The sign is a table that runs
past the end of the kernel.

There is no automatic fix: compile every file that uses the kernel with the same flags.
"""

from __future__ import annotations

from collections.abc import Iterator

from culens import limits
from culens.binary.model import DEBUG, LINES, BinaryError, Image, copies_holding
from culens.rules.finding import Finding, Severity
from culens.rules.support import kernels
from culens.workspace.binaries import Binary
from culens.workspace.matching import matcher
from culens.workspace.snapshot import Input, Snapshot, part

NAME = "wrong-line-table"


@part(Input.INDEX)
def _misfits(snapshot: Snapshot) -> list[tuple[Binary, Image, str, int, int]]:
    found = []
    for binary in kernels.judged_binaries(snapshot):
        room = limits.CHECKED_BINARY_BYTES
        for image in binary.images:
            size = image.payload.size or image.payload.stored
            if (
                image.device_linked
                and image.abi
                and (LINES in image.states or DEBUG in image.states)
                and size <= min(room, limits.CHECKED_CUBIN_BYTES)
            ):
                from culens.binary.reader import read_misfits

                room -= size
                try:
                    found += [(binary, image, *misfit) for misfit in read_misfits(binary.path, image)]
                except BinaryError:  # it has changed under us, and the next index will tell
                    break
    return found


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for binary, image, symbol, covered, size in _misfits(snapshot):
        for copy in copies_holding(image, symbol):
            for kernel in matcher(snapshot).owners(binary, copy)[:1] if copy.symbol == symbol else ():
                message = (
                    f"The line table of {kernel.name} in {snapshot.name(binary.path)} covers {covered} bytes, "
                    "and its code has "
                    f"{size}: the device link kept one copy and another's table, so the profiler shows wrong lines. "
                    "Compile every file that uses it with the same flags."
                )
                yield Finding(NAME, Severity.WARNING, kernel.name_span, message)
