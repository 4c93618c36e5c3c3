"""Tries a build system's proposals for a change until one is proved."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from culens import limits
from culens.fixes.goals import Goal
from culens.fixes.proof import Effect, NextFault, Proof, Texts, Verdict
from culens.model.change import Change, Proposal
from culens.queries.snapshot import Snapshot
from culens.rules.wanted import is_the_users_own
from culens.text.edits import edited_texts, edits_between, overlap
from culens.text.source import Edit
from culens.text.spelling import listing, uncapitalised
from culens.workspace.projects import project_at, syntax_of


class Fix(NamedTuple):
    """Edits that were proved to make a change."""

    title: str
    edits: tuple[Edit, ...]
    goal: Goal
    risk: str = ""
    """The first thing, other than debug info, that it changes in a command that worked."""
    has_side_effects: bool = False
    """That is something which nobody asked for."""

    @property
    def safe(self) -> bool:
        return not self.risk


class Refusal(NamedTuple):
    reason: str
    """What was wrong with the best proposal; empty if there was none."""
    is_too_costly: bool = False


def proposals_for(snapshot: Snapshot, change: Change) -> Iterator[Proposal]:
    """Those that can be applied, laid out as the project wants, and each once."""
    seen = set()
    for proposal in project_at(snapshot, change.project).propose(snapshot, change):
        edits = _laid_out(snapshot, proposal.edits)
        if edits and edits not in seen and not overlap(edits):
            seen.add(edits)
            yield proposal._replace(edits=edits)


def proposals_for_own_files(snapshot: Snapshot, change: Change) -> Iterator[Proposal]:
    """Less those that edit vendored or excluded files."""
    for proposal in proposals_for(snapshot, change):
        if all(is_the_users_own(snapshot, edit.span.path) for edit in proposal.edits):
            yield proposal


def _laid_out(snapshot: Snapshot, edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """None at all if one touches what cannot be edited: generated text, a record, or the command line."""
    laid_out = []
    for edit in edits:
        syntax = syntax_of(snapshot, edit.span.source) if os.path.isabs(edit.span.path) else None
        if syntax is None:
            return ()
        laid_out.append(syntax.laid_out(snapshot.files, edit))
    return tuple(laid_out)


def naming_other_files(snapshot: Snapshot, title: str, edits: Iterable[Edit], here: str) -> str:
    """A title that says so if the edits are to other files than the one at hand."""
    paths = dict.fromkeys(edit.span.path for edit in edits)
    others = listing(snapshot.name(path) for path in paths if path != here)
    return f"{title} ({'also ' if here in paths else ''}edits {others})" if others else title


def by_path(edits: Sequence[Edit]) -> Texts:
    return {new.path: new for new in edited_texts(edits).values()}


def risk_of(effects: Sequence[Effect], goals: Sequence[Goal]) -> str:
    """What nobody asked for is named first."""
    return next(map(str, (*side_effects(effects, goals), *effects)), "")


def side_effects(effects: Sequence[Effect], goals: Sequence[Goal]) -> list[Effect]:
    return [effect for effect in effects if not any(goal.intends(effect.difference) for goal in goals)]


class _Attempt(NamedTuple):
    """A proposal, with those that mend what it brings to light."""

    steps: tuple[Proposal, ...]
    texts: Texts
    goals: tuple[Goal, ...]


def best_fix(proof: Proof, goal: Goal, proposals: Iterable[Proposal]) -> Fix | Refusal:
    """The first that does nothing else and holds under every generator; or else the first that comes nearest."""
    passed: list[tuple[tuple[bool, bool], _Attempt, Verdict]] = []
    objections = []
    attempts = (_Attempt((proposal,), by_path(proposal.edits), (goal,)) for proposal in proposals)
    for attempt, verdict in islice(_judged(proof, attempts), limits.PROPOSALS):
        if verdict.is_too_costly:
            return Refusal(verdict.objection, is_too_costly=True)
        if verdict.objection:
            objections.append(verdict.objection)
            continue
        flaws = bool(side_effects(verdict.effects, attempt.goals)), bool(verdict.uneven)
        passed.append((flaws, attempt, verdict))
        if not any(flaws):
            break
    if not passed:
        return Refusal(objections[0] if objections else "")
    (has_side_effects, _), attempt, verdict = min(passed, key=lambda entry: entry[0])
    first, *others = dict.fromkeys(step.title for step in attempt.steps)
    title = "; ".join((first, *map(uncapitalised, others)))
    edits = attempt.steps[0].edits if len(attempt.steps) == 1 else _as_one_step(proof.snapshot, attempt.texts)
    return Fix(title, edits, attempt.goals[0], risk_of(verdict.effects, attempt.goals), has_side_effects)


def _judged(proof: Proof, attempts: Iterator[_Attempt]) -> Iterator[tuple[_Attempt, Verdict]]:
    """One that mends its fault only in part is gone on with last, since another may mend all of it."""
    unfinished = []
    for attempt in attempts:
        verdict = proof.judge(attempt.texts, attempt.goals)
        yield attempt, verdict
        fault = verdict.next_fault if len(attempt.steps) <= limits.FOLLOW_UPS else None
        if fault and fault.is_new:
            yield from _judged(proof, _going_on(attempt, fault))
        elif fault:
            unfinished.append(_going_on(attempt, fault))
    yield from _judged(proof, chain(*unfinished)) if unfinished else ()


def _going_on(attempt: _Attempt, fault: NextFault) -> Iterator[_Attempt]:
    """Only by the fault's preferred change: its alternatives are for the user to choose."""
    for preferred in fault.finding.changes[:1]:
        for change in dict.fromkeys((preferred.as_follow_up(), preferred)):
            goal = Goal.of(fault.snapshot, change, view=fault.view)
            for proposal in proposals_for_own_files(fault.snapshot, change):
                texts = {**attempt.texts, **by_path(proposal.edits)}
                yield _Attempt((*attempt.steps, proposal), texts, (*map(Goal.yielding, attempt.goals), goal))


def _as_one_step(snapshot: Snapshot, texts: Texts) -> tuple[Edit, ...]:
    originals = filter(None, map(snapshot.files.read, texts))
    return tuple(edit for old in originals for edit in edits_between(old, texts[old.path]))
