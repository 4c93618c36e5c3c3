"""Proves many fixes in one go, where they have nothing to do with each other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from culens.errors import Cancelled, InputError
from culens.fixes.goals import Goal
from culens.fixes.proof import Effect, Proof, Subject
from culens.fixes.searching import Fix, Refusal, best_fix, by_path, proposals_for_own_files, risk_of, side_effects
from culens.model.change import Change, Proposal, staying_without
from culens.model.compile import Compile
from culens.model.finding import Finding
from culens.queries.snapshot import Snapshot
from culens.rules.check import Bug
from culens.text.edits import lines_of
from culens.text.source import Edit
from culens.workspace.projects import project_at


class _Candidate(NamedTuple):
    finding: Finding
    change: Change
    proposal: Proposal
    """The one that is tried together with others."""
    is_the_only_one: bool

    @property
    def subjects(self) -> set[Subject]:
        """The sources and targets that its change is about."""
        found: set[Subject] = set()
        for compile in self.change.compiles:
            found.update(compile.sources, [(compile.project, compile.target)])
        return found


class Prover:
    def __init__(self, snapshot: Snapshot, budget: int) -> None:
        self.snapshot = snapshot
        self.proof = Proof(snapshot, budget)
        self.bugs: dict[str, Bug] = {}
        self._results: dict[Finding, Fix | Refusal] = {}

    def prove(self, changes: Sequence[tuple[Finding, Change]]) -> dict[Finding, Fix | Refusal]:
        """Each finding is given once."""
        self._results = {}
        alike: dict[tuple[str, tuple[Edit, ...]], list[_Candidate]] = {}
        for finding, change in changes:
            with self._costing_only_the_fix(finding):
                if candidate := self._candidate(finding, change, rank=0):
                    alike.setdefault((finding.rule, candidate.proposal.edits), []).append(candidate)
        for batch in _independent([first for first, *_ in alike.values()]):
            self._together(batch)
        for first, *others in alike.values():  # such as all the kernels of one target
            if first.finding in self._results:
                self._results |= {other.finding: self._results[first.finding] for other in others}
        return self._results

    def _candidate(self, finding: Finding, change: Change, rank: int) -> _Candidate | None:
        proposals = list(islice(proposals_for_own_files(self.snapshot, change), rank + 2))
        if not proposals:
            return None
        return _Candidate(finding, change, proposals[: rank + 1][-1], len(proposals) == 1)

    @contextmanager
    def _costing_only_the_fix(self, finding: Finding) -> Iterator[None]:
        try:
            yield
        except (Cancelled, InputError):
            raise
        except Exception as error:
            self.bugs.setdefault(finding.rule, Bug(f"a fix for {finding.rule}", error))

    def _alone(self, candidate: _Candidate) -> None:
        finding, change, _, _ = candidate
        with self._costing_only_the_fix(finding):
            self._results[finding] = best_fix(
                self.proof, Goal.of(self.snapshot, change, finding), proposals_for_own_files(self.snapshot, change)
            )

    def _together(self, batch: Sequence[_Candidate]) -> None:
        """The verdict must be one that can be shared out among them."""
        if len(batch) == 1:
            self._alone(batch[0])
            return
        with self._costing_only_the_fix(batch[0].finding):
            goals = self._goals(batch)
            verdict = self.proof.judge(by_path([edit for own in batch for edit in own.proposal.edits]), goals)
            if verdict.is_too_costly:
                self._results |= {candidate.finding: Refusal(verdict.objection, True) for candidate in batch}
                return
            effects = _shared_out(verdict.effects, batch)
            if verdict.objection or effects is None:
                self._in_parts(batch)
                return
            unharmed = []
            for candidate, goal, own in zip(batch, goals, effects, strict=True):
                is_flawed = side_effects(own, [goal]) or verdict.uneven & candidate.subjects
                if is_flawed and not candidate.is_the_only_one:
                    self._alone(candidate)
                elif verdict.effects and not own:
                    unharmed.append(candidate)
                else:
                    self._results[candidate.finding] = Fix(*candidate.proposal, goal, risk_of(own, [goal]))
            if unharmed:  # one of them may be the cause of an effect that was put down to another
                self._together(unharmed)

    def _goals(self, batch: Sequence[_Candidate]) -> list[Goal]:
        """Each answers for its own targets. All other targets must stay as they are."""
        by_target: dict[tuple[str, str], list[Compile]] = {}
        for path in dict.fromkeys(candidate.change.project for candidate in batch):
            for build in project_at(self.snapshot, path).builds(self.snapshot):
                for compile in build.compiles:
                    by_target.setdefault((path, compile.target), []).append(compile)
        goals = []
        for finding, change, _, _ in batch:
            targets = dict.fromkeys((compile.project, compile.target) for compile in change.compiles)
            goals.append(Goal.among([c for target in targets for c in by_target.pop(target, ())], change, finding))
        rest = [compile for compiles in by_target.values() for compile in compiles]
        goals[0] = goals[0]._replace(spared=[staying_without(flag, rest) for flag in ("-G", "-lineinfo")])
        return goals

    def _in_parts(self, batch: Sequence[_Candidate]) -> None:
        """Faults of one kind mostly need the same edit. If the first needs a later proposal, the rest try theirs."""
        first, *others = batch
        kin = [other for other in others if type(other.change) is type(first.change)]
        if len(kin) < len(others):
            parts = [[first, *kin], [other for other in others if type(other.change) is not type(first.change)]]
        else:
            self._alone(first)
            parts = [others[: len(others) // 2], others[len(others) // 2 :]]
            result = self._results.get(first.finding)
            if isinstance(result, Fix) and result.edits != first.proposal.edits:
                tried = [proposal.edits for proposal in proposals_for_own_files(self.snapshot, first.change)]
                if result.edits in tried:
                    rank = tried.index(result.edits)
                    parts = _independent([self._candidate(own.finding, own.change, rank) or own for own in others])
        for part in filter(None, parts):
            self._together(part)


def _shared_out(effects: Sequence[Effect], batch: Sequence[_Candidate]) -> list[list[Effect]] | None:
    """Each goes to the candidate that is about its subject, or else to its project's only one."""
    by_subject = {subject: at for at, candidate in enumerate(batch) for subject in candidate.subjects}
    projects = [candidate.change.project for candidate in batch]
    by_project = {project: projects.index(project) for project, count in Counter(projects).items() if count == 1}
    shares: list[list[Effect]] = [[] for _ in batch]
    for effect in effects:
        at = by_subject.get(effect.subject, by_project.get(effect.project))
        if at is None:
            return None
        shares[at].append(effect)
    return shares


def _independent(candidates: Sequence[_Candidate]) -> list[list[_Candidate]]:
    """In batches within which no two edit the same line, or are about the same source or target."""
    batches: list[tuple[list[_Candidate], set[object]]] = []
    alone = []
    for candidate in candidates:
        claims: set[object] = {*candidate.subjects, *lines_of(candidate.proposal.edits)}
        batch = next((batch for batch in batches if batch[1].isdisjoint(claims)), None)
        if not candidate.change.compiles:
            alone.append([candidate])
        elif batch:
            batch[0].append(candidate)
            batch[1].update(claims)
        else:
            batches.append(([candidate], claims))
    return [members for members, _ in batches] + alone
