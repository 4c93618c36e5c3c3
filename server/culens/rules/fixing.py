"""Applies fixes in memory until nothing changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from culens import limits
from culens.cmake.syntax import parse
from culens.rules.check import Checked, check
from culens.rules.finding import Finding, Fix, Severity
from culens.rules.registry import NAMES
from culens.text.paths import is_cmake
from culens.text.source import Edit, Source, Span, apply_edits
from culens.workspace.snapshot import Input, Snapshot


class Fixed(NamedTuple):
    changes: dict[Source, Source]
    """Each file as it was read, and as it should be."""
    applied: int
    snapshot: Snapshot
    left: Checked


def eligible_fix(finding: Finding, unsafe: bool, selected: tuple[str, ...]) -> Fix | None:
    """The preferred fix of an error, a warning or a rule that was asked for by name."""
    wanted = finding.severity is not Severity.INFO or finding.rule in selected
    return finding.fixes[0] if wanted and finding.fixes and (unsafe or finding.fixes[0].safe) else None


def fix_all(snapshot: Snapshot, unsafe: bool, may_edit: Callable[[str], bool], only_from: str = "") -> Fixed:
    """A round that would break the syntax, or raise the number of errors, is taken back."""
    originals: dict[str, Source] = {}
    checked, count, refused, singly = check(snapshot), 0, set(), False
    for _ in range(limits.FIX_ROUNDS):
        findings = [finding for finding in checked.findings if only_from in ("", finding.span.path)]
        candidates = [(f, fix) for f in findings if (fix := eligible_fix(f, unsafe, snapshot.settings.select))]
        usable = [
            (f, fix)
            for f, fix in candidates
            if _identity(f) not in refused and all(may_edit(e.span.path) for e in fix.edits)
        ]
        chosen = _compatible(usable)[: 1 if singly else None]
        if not chosen:
            break
        texts = _applied([edit for _, fix in chosen for edit in fix.edits])
        following = snapshot.after(
            Input.CMAKE_TEXT | Input.CUDA_TEXT, snapshot.files.unsaved | {s.path: s for s in texts.values()}
        )
        after = check(following)
        if _is_worse(texts, checked, after, [finding for finding, _ in chosen]):
            refused.update([_identity(chosen[0][0])] if len(chosen) == 1 else [])
            singly = len(chosen) > 1
            continue
        originals = {source.path: source for source in texts} | originals
        snapshot, checked, count = following, after, count + len(chosen)
    changes = {old: new for path, old in originals.items() if (new := snapshot.files.unsaved[path]).text != old.text}
    return Fixed(changes, count, snapshot, checked)


def _identity(finding: Finding) -> tuple[str, str, str]:
    return finding.rule, finding.span.path, finding.span.source.line_span(finding.span.line - 1).text


def _compatible(candidates: list[tuple[Finding, Fix]]) -> list[tuple[Finding, Fix]]:
    """A fix waits for the next round if it touches the line of another, or if its cause is about to be fixed."""
    chosen, taken, causes = [], set[tuple[Source, int]](), set[Span]()
    for finding, fix in sorted(candidates, key=lambda candidate: NAMES.index(candidate[0].rule)):
        waits = any(related.span in causes for related in finding.related)
        causes.add(finding.span)
        lines = {
            (edit.span.source, line)
            for edit in fix.edits
            for line in range(edit.span.line, edit.span.source.position(edit.span.end)[0] + 2)
        }
        if not (waits or lines & taken):
            chosen.append((finding, fix))
            taken |= lines
    return chosen


def _applied(edits: list[Edit]) -> dict[Source, Source]:
    by_source: dict[Source, list[Edit]] = {}
    for edit in edits:
        by_source.setdefault(edit.span.source, []).append(edit)
    return {source: Source(source.path, apply_edits(source, own)) for source, own in by_source.items()}


def _is_worse(texts: dict[Source, Source], before: Checked, after: Checked, fixed: list[Finding]) -> bool:
    if any(is_cmake(old.path) and len(parse(new).errors) > len(parse(old).errors) for old, new in texts.items()):
        return True
    was, now = (Counter(map(_identity, checked.findings)) for checked in (before, after))
    useless = any(now[key] >= was[key] for key in map(_identity, fixed)) and len(after.findings) >= len(before.findings)
    errors = [sum(finding.severity is Severity.ERROR for finding in checked.findings) for checked in (before, after)]
    return useless or errors[1] > errors[0] or len(after.crashes) > len(before.crashes)
