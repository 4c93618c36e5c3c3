"""Applies fixes in memory until nothing changes."""

from collections.abc import Callable

from culens import limits
from culens.fixes.offering import Fixed, Wanted, check_with_fixes
from culens.fixes.proof import Proof
from culens.fixes.searching import Fix, by_path
from culens.model.finding import Finding
from culens.queries.snapshot import Snapshot
from culens.rules.registry import NAMES
from culens.text.edits import lines_of
from culens.text.source import Source, Span


def fix_all(snapshot: Snapshot, unsafe: bool, may_edit: Callable[[str], bool], only_in: str = "") -> Fixed:
    """Each round is proved as a whole, since two fixes that are right alone may not be so together."""
    start, latest, applied = snapshot, dict[str, Source](), 0
    for _ in range(limits.FIX_ROUNDS):
        usable, out_of_reach = [], set[str]()
        for found in check_with_fixes(snapshot, Wanted.TO_APPLY, only_in).findings:
            for fix in found.fixes[:1]:
                forbidden = {edit.span.path for edit in fix.edits if not may_edit(edit.span.path)}
                out_of_reach |= forbidden
                if (unsafe or fix.safe) and not forbidden:
                    usable.append((found.finding, fix))
        chosen = _provable(snapshot, _compatible(usable))
        if not chosen:
            break
        texts = by_path([edit for fix in chosen for edit in fix.edits])
        latest |= texts
        snapshot, applied = snapshot.supposing(texts), applied + len(chosen)
    originals = filter(None, map(start.files.read, latest))
    changes = {old: latest[old.path] for old in originals if latest[old.path].text != old.text}
    return Fixed(changes, applied, snapshot, frozenset(out_of_reach))


def _compatible(candidates: list[tuple[Finding, Fix]]) -> list[Fix]:
    """A fix waits for the next round if it touches the line of another, or if its cause is about to be fixed."""
    chosen, taken, causes = [], set[tuple[Source, int]](), set[Span]()
    for finding, fix in sorted(candidates, key=lambda candidate: NAMES.index(candidate[0].rule)):
        waits = any(related.span in causes for related in finding.related)
        causes.add(finding.span)
        lines = lines_of(fix.edits)
        if not (waits or lines & taken):
            chosen.append(fix)
            taken |= lines
    return chosen


def _provable(snapshot: Snapshot, fixes: list[Fix]) -> list[Fix]:
    """All of them, or else a part; the rest get their turn in a later round."""
    if not fixes or _hold_together(snapshot, fixes):
        return fixes
    half = len(fixes) // 2
    return (_provable(snapshot, fixes[:half]) or _provable(snapshot, fixes[half:])) if half else []


def _hold_together(snapshot: Snapshot, fixes: list[Fix]) -> bool:
    texts = by_path([edit for fix in fixes for edit in fix.edits])
    verdict = Proof(snapshot).judge(texts, [fix.goal.yielding() for fix in fixes])
    return not verdict.objection and not (verdict.effects and all(fix.safe for fix in fixes))
