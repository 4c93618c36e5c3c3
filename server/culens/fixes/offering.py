"""Finds and proves the fixes of findings. It is done on demand, and diagnostics never wait for it."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from culens import limits
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot, query
from culens.rules.check import Bug, check
from culens.text.source import Source

if TYPE_CHECKING:
    from culens.fixes.searching import Fix, Refusal


class Wanted(Enum):
    """Which fixes are worth their proof."""

    NONE = auto()
    TO_APPLY = auto()
    """The first of each finding that --fix cares about."""
    TO_SHOW = auto()
    """The same, as far as a report can wait for them."""
    ALL = auto()
    """Every one of every finding, as far as a report can wait for them."""


class FindingWithFixes(NamedTuple):
    finding: Finding
    fixes: "Sequence[Fix]" = ()
    """The preferred one first."""
    refusal: "Refusal | None" = None
    """Why there is none, if edits were proposed."""


class CheckedWithFixes(NamedTuple):
    findings: Sequence[FindingWithFixes]
    bugs: Sequence[Bug]


class Fixed(NamedTuple):
    changes: dict[Source, Source]
    """Each file as it was read, and as it should be."""
    applied: int
    snapshot: Snapshot
    """With the new texts."""
    out_of_reach: frozenset[str]
    """The files that a fix is for, and that must not be edited."""


def is_fixed_automatically(snapshot: Snapshot, finding: Finding) -> bool:
    """A hint is fixed only if its rule was named."""
    return finding.severity is not Severity.INFO or finding.rule in snapshot.settings.select


@query
def check_with_fixes(snapshot: Snapshot, wanted: Wanted, only_in: str) -> CheckedWithFixes:
    """`only_in` is the path of one file, or empty for all."""
    checked = check(snapshot)
    findings = [finding for finding in checked.findings if only_in in ("", finding.span.path)]
    if wanted in (Wanted.TO_APPLY, Wanted.TO_SHOW):
        asked = [finding for finding in findings if is_fixed_automatically(snapshot, finding)]
    else:
        asked = findings if wanted is Wanted.ALL else []
    budget = limits.COMMANDS_TO_MAKE_FIXES if wanted is Wanted.TO_APPLY else limits.COMMANDS_TO_SHOW_FIXES
    proved, bugs = _with_fixes(snapshot, asked, budget, alternatives=wanted is Wanted.ALL)
    by_finding = {found.finding: found for found in proved}
    every = tuple(by_finding.get(finding) or FindingWithFixes(finding) for finding in findings)
    return CheckedWithFixes(every, (*checked.bugs, *bugs))


@query
def with_all_fixes(snapshot: Snapshot, number: int) -> CheckedWithFixes:
    """One finding, by its place among those of the check."""
    return _with_fixes(snapshot, [check(snapshot).findings[number]], limits.COMMANDS_TO_MAKE_FIXES, alternatives=True)


def _with_fixes(snapshot: Snapshot, findings: Sequence[Finding], budget: int, alternatives: bool) -> CheckedWithFixes:
    if not any(finding.changes for finding in findings):
        return CheckedWithFixes(tuple(map(FindingWithFixes, findings)), ())
    from culens.fixes.batches import Prover
    from culens.fixes.searching import Fix, naming_other_files

    prover, found = Prover(snapshot, budget), {finding: FindingWithFixes(finding) for finding in findings}
    for rank in range(max(len(finding.changes) for finding in findings)):
        pending = [f for f, fixes, _ in found.values() if rank < len(f.changes) and (alternatives or not fixes)]
        for finding, result in prover.prove([(finding, finding.changes[rank]) for finding in pending]).items():
            _, fixes, refusal = found[finding]
            if isinstance(result, Fix):
                title = naming_other_files(snapshot, result.title, result.edits, finding.span.path)
                found[finding] = FindingWithFixes(finding, (*fixes, result._replace(title=title)))
            elif not fixes:
                found[finding] = FindingWithFixes(finding, (), refusal or result)
    return CheckedWithFixes(tuple(found.values()), tuple(prover.bugs.values()))
