"""The one answer for a piece of source. Hovers, hints, lists and counts only put it into words."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot, query
from culens.workspace.binaries import Binary, BuildKey, built
from culens.workspace.code import functions_in
from culens.workspace.holders import holders_of
from culens.workspace.leading import build_that_outranks
from culens.workspace.matching import Match, copies_of_kernel


class Verdict(NamedTuple):
    answer: str
    """yes, no, mixed or unknown."""
    leading: Sequence[Match]
    """The copies in the leading builds that hold the code for certain."""
    undecided: Sequence[Match]
    """Those that may hold it, and would change the answer."""
    by_other_build: Mapping[BuildKey, Sequence[Match]]
    lacking: BuildKey | None
    """The leading build, where only others hold the code."""


def verdict_for(snapshot: Snapshot, functions: Iterable[Function]) -> Verdict:
    """Several functions get one together where a word names them all: overloads at a launch, or a macro's kernels."""
    order = {binary: at for at, binary in enumerate(built(snapshot).binaries)}
    found = [match for function in functions for match in _matches(snapshot, function)]
    matches = _without_link_inputs(sorted(found, key=lambda match: order[match.binary]))
    leading: list[Match] = []
    others: dict[BuildKey, list[Match]] = {}
    lacking = None
    for match in matches:
        outranking = build_that_outranks(snapshot, match, matches)
        if outranking is None:
            leading.append(match)
        elif not match.doubt:
            others.setdefault(match.binary.build, []).append(match)
            lacking = lacking or outranking
    certain = [match for match in leading if not match.doubt]
    known = {match.copy.device.has_lines for match in certain}
    undecided = [match for match in leading if match.copy.device.has_lines not in known]
    answer = "unknown" if undecided else answer_of(certain)
    return Verdict(answer, certain, undecided, MappingProxyType(others), None if leading else lacking)


def answer_of(matches: Iterable[Match]) -> str:
    answers = set()
    for match in matches:
        if match.awaits_link:
            return "unknown"
        answers.add("yes" if match.copy.device.has_lines else "no")
    if len(answers) > 1:
        return "mixed"
    return answers.pop() if answers else "unknown"


def _matches(snapshot: Snapshot, function: Function) -> Sequence[Match]:
    if function.kind is Kind.KERNEL:
        return copies_of_kernel(snapshot, function)
    path = function.extent.path
    return _holders(snapshot, path, functions_in(snapshot, path).index(function))


@query
def _holders(snapshot: Snapshot, path: str, index: int) -> Sequence[Match]:
    return tuple(holders_of(snapshot, functions_in(snapshot, path)[index]))


def _without_link_inputs(matches: Sequence[Match]) -> list[Match]:
    """Within a build, a linked binary stands for the archives and objects that it took a kernel from."""
    holding: dict[tuple[BuildKey, str], set[Binary]] = {}
    for match in matches:
        holding.setdefault((match.binary.build, match.copy.symbol), set()).add(match.binary)
    return [
        match
        for match in matches
        if not any(_stands_for(other, match.binary) for other in holding[match.binary.build, match.copy.symbol])
    ]


def _stands_for(linked: Binary, part: Binary) -> bool:
    if linked.contents.rank >= part.contents.rank:
        return False
    return not (linked.compiles and part.compiles) or not linked.objects.isdisjoint(part.objects)
