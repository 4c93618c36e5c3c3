"""A kernel's line table was made for other code.

Level: warning.

When a template kernel is compiled with `-rdc` in two files, nvlink keeps one copy. It can attach the table of the
copy that it discarded, and the profiler then counts instructions on the wrong lines. The sign is a table that runs
past the end of the kernel.

There is no automatic fix: compile every file that uses the kernel with the same flags.
"""

from collections.abc import Iterator
from typing import NamedTuple

from culens.binary.model import BinaryError, Copy, copies_holding
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot, query
from culens.rules.support import kernels
from culens.workspace.binaries import binary_at, linked_tables
from culens.workspace.definitions import definitions_of

NAME = "wrong-line-table"


class _Misfit(NamedTuple):
    copy: Copy
    covered: int
    """The bytes that its table covers."""
    size: int


@query
def _misfits(snapshot: Snapshot, binary_path: str) -> tuple[_Misfit, ...]:
    found: list[_Misfit] = []
    for image in linked_tables(binary_at(snapshot, binary_path)).checked:
        from culens.binary.reader import read_misfits

        try:
            misfits = read_misfits(binary_path, image)
        except BinaryError:  # it has changed under us, and the next index will tell
            break
        for symbol, covered, code_size in misfits:
            found += [
                _Misfit(copy, covered, code_size) for copy in copies_holding(image, symbol) if copy.symbol == symbol
            ]
    return tuple(found)


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for binary in kernels.judged_binaries(snapshot):
        for copy, covered, size in _misfits(snapshot, binary.path):
            for kernel in definitions_of(snapshot, binary, copy)[:1]:
                message = (
                    f"The line table of {kernel.name} in {snapshot.name(binary.path)} covers {covered} bytes, and its "
                    f"code has {size}: the device link kept one copy and another's table, so the profiler shows wrong "
                    "lines. Compile every file that uses it with the same flags."
                )
                brief = (
                    f"The profiler shows wrong lines for it in {snapshot.name(binary.path)}. "
                    "Compile every file that uses it with the same flags."
                )
                yield Finding(NAME, Severity.WARNING, kernel.name_span, message, brief=brief)
