"""The verdict in a few words, for an inlay hint after each kernel's name."""

from collections.abc import Iterator
from typing import NamedTuple

from culens.cuda.scan import Function
from culens.queries.snapshot import Snapshot
from culens.report.states import verdict_of
from culens.text.source import Source, Span
from culens.toolchain.meaning import Device
from culens.workspace.code import kernels_in
from culens.workspace.freshness import staleness
from culens.workspace.matching import in_leading_build, matches_of


class Hint(NamedTuple):
    kernel: Function
    verdict: str
    label: str


def hints(snapshot: Snapshot, source: Source, start: int, end: int) -> Iterator[Hint]:
    """One for each place that defines kernels: a macro can make several."""
    places: dict[Span, list[Function]] = {}
    for named in kernels_in(snapshot, source.path).values():
        for kernel in named:
            if start <= kernel.name_span.start <= end:
                places.setdefault(kernel.name_span, []).append(kernel)
    for kernels in places.values():
        leading = in_leading_build(match for kernel in kernels for match in matches_of(snapshot, kernel))
        answer = verdict_of(leading)
        label = f"line info: {answer}"
        if answer == "yes" and all(match.copy.device is Device.DEBUG for match in leading):
            label += " (-G)"
        if any(staleness(snapshot, path) for path in {match.binary.path for match in leading}):
            label += ", out of date"
        yield Hint(kernels[0], answer, label)
