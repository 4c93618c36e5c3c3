"""Applies fixes in memory until nothing changes."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from culens import limits
from culens.fixes.offering import check_with_fixes
from culens.model.change import Fix
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.check import check
from culens.rules.registry import NAMES
from culens.text.source import Edit, Source, Span, apply_edits
from culens.workspace.projects import syntax_of


class Fixed(NamedTuple):
    changes: dict[Source, Source]
    """Each file as it was read, and as it should be."""
    applied: int
    snapshot: Snapshot
    """With the new texts."""


def fix_all(snapshot: Snapshot, unsafe: bool, may_edit: Callable[[str], bool], only_in: str = "") -> Fixed:
    """A round that would break the syntax, or raise the number of errors, is taken back."""
    originals: dict[str, Source] = {}
    latest: dict[str, Source] = {}
    refused: set[tuple[str, str, str]] = set()
    applied, one_at_a_time = 0, False
    for _ in range(limits.FIX_ROUNDS):
        usable = []
        for found in check_with_fixes(snapshot, only_in).findings:
            fix = found.automatic_fix(snapshot.settings.select)
            is_allowed = fix and (unsafe or fix.safe) and all(may_edit(edit.span.path) for edit in fix.edits)
            if fix and is_allowed and _identity(found.finding) not in refused:
                usable.append((found.finding, fix))
        chosen = _compatible(usable)[: 1 if one_at_a_time else None]
        if not chosen:
            break
        texts = edited_texts(edit for _, fix in chosen for edit in fix.edits)
        following = snapshot.supposing({new.path: new for new in texts.values()})
        if _is_worse(snapshot, following, texts, [finding for finding, _ in chosen]):
            one_at_a_time = len(chosen) > 1
            if not one_at_a_time:
                refused.add(_identity(chosen[0][0]))
            continue
        for old, new in texts.items():
            originals.setdefault(old.path, old)
            latest[old.path] = new
        snapshot, applied = following, applied + len(chosen)
    return Fixed(
        {old: latest[path] for path, old in originals.items() if latest[path].text != old.text}, applied, snapshot
    )


def edited_texts(edits: Iterable[Edit]) -> dict[Source, Source]:
    by_source: dict[Source, list[Edit]] = {}
    for edit in edits:
        by_source.setdefault(edit.span.source, []).append(edit)
    return {source: Source(source.path, apply_edits(source, own)) for source, own in by_source.items()}


def _identity(finding: Finding) -> tuple[str, str, str]:
    """Stays the same when other lines move."""
    return finding.rule, finding.span.path, finding.span.source.line_span(finding.span.line - 1).text


def _compatible(candidates: list[tuple[Finding, Fix]]) -> list[tuple[Finding, Fix]]:
    """A fix waits for the next round if it touches the line of another, or if its cause is about to be fixed."""
    chosen, taken, causes = [], set[tuple[Source, int]](), set[Span]()
    for finding, fix in sorted(candidates, key=lambda candidate: NAMES.index(candidate[0].rule)):
        waits = any(related.span in causes for related in finding.related)
        causes.add(finding.span)
        lines = {(span.source, line) for span, _ in fix.edits for line in range(span.line, span.last_line + 1)}
        if not (waits or lines & taken):
            chosen.append((finding, fix))
            taken |= lines
    return chosen


def _is_worse(before: Snapshot, after: Snapshot, texts: dict[Source, Source], fixed: list[Finding]) -> bool:
    for old, new in texts.items():
        syntax = syntax_of(before, old)
        if syntax and syntax.count_errors(new) > syntax.count_errors(old):
            return True
    was, now = check(before), check(after)
    if len(now.bugs) > len(was.bugs) or _count_errors(now.findings) > _count_errors(was.findings):
        return True
    had, has = Counter(map(_identity, was.findings)), Counter(map(_identity, now.findings))
    one_stays = any(has[key] >= had[key] for key in map(_identity, fixed))
    return one_stays and len(now.findings) >= len(was.findings)


def _count_errors(findings: Iterable[Finding]) -> int:
    return sum(finding.severity is Severity.ERROR for finding in findings)
