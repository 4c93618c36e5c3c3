"""The verdict in a few words, for an inlay hint after each kernel's name."""

from collections.abc import Iterator
from typing import NamedTuple

from culens.cuda.scan import Function
from culens.queries.snapshot import Snapshot
from culens.text.source import Source, Span
from culens.toolchain.meaning import Device
from culens.workspace.code import kernels_defined_in
from culens.workspace.freshness import staleness
from culens.workspace.verdicts import Verdict, verdict_for


class Hint(NamedTuple):
    kernel: Function
    verdict: str
    label: str


def hints(snapshot: Snapshot, source: Source, start: int, end: int) -> Iterator[Hint]:
    """One for each place that defines kernels: a macro can make several."""
    places: dict[Span, list[Function]] = {}
    for kernel in kernels_defined_in(snapshot, source.path):
        if start <= kernel.name_span.start <= end:
            places.setdefault(kernel.name_span, []).append(kernel)
    for kernels in places.values():
        verdict = verdict_for(snapshot, kernels)
        yield Hint(kernels[0], verdict.answer, label_of(snapshot, verdict))


def label_of(snapshot: Snapshot, verdict: Verdict) -> str:
    label = f"line info: {verdict.answer}"
    if verdict.answer == "yes" and all(match.copy.device is Device.DEBUG for match in verdict.leading):
        label += " (-G)"
    if any(staleness(snapshot, path) for path in {match.binary.path for match in verdict.leading}):
        label += ", out of date"
    return label
