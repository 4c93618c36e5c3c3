"""Decides whether edited texts do what was asked, and what else they do."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from types import MappingProxyType
from typing import NamedTuple

from culens import limits
from culens.discovery.layout import layout
from culens.fixes.comparing import Difference, arguments_of, differences
from culens.fixes.goals import Goal
from culens.model.change import Change
from culens.model.finding import Finding, Severity
from culens.model.outcome import Job, Outcome, Tool, Trial
from culens.model.system import BUILD_SYSTEMS, Project
from culens.queries.snapshot import SETTINGS, Snapshot, query
from culens.rules.check import findings_of
from culens.rules.registry import TEXT_RULES
from culens.rules.suppression import is_suppressed
from culens.text.source import Source
from culens.workspace.projects import project_at, projects, syntax_of

_TRIALS_BEFORE_COMPARING = 6
"""What checking the aims and running the rules cost together."""
_CUT_SHORT = "the project cannot be followed to its end"

Texts = Mapping[str, Source]
"""Edited files, by path."""


Subject = str | tuple[str, str] | None
"""What a difference is in: a CUDA source, in whichever project; or a project's target; or neither."""


def subject_of(project: str, job: Job | None) -> Subject:
    if job is None:
        return None
    return job.source if job.tool is Tool.CUDA else (project, job.target)


class NextFault(NamedTuple):
    """One that stands in the way of a fix, and might be mended along with it."""

    finding: Finding
    snapshot: Snapshot
    view: int
    is_new: bool
    """False for what is left of the fault that was to be mended."""


class Effect(NamedTuple):
    """A difference, in the first trial that showed it."""

    project: str
    difference: Difference
    where: str

    @property
    def subject(self) -> Subject:
        return subject_of(self.project, self.difference.job)

    def __str__(self) -> str:
        return self.difference.text + self.where


class Verdict(NamedTuple):
    objection: str = ""
    """Why the edits must not be offered; empty if they may be."""
    next_fault: NextFault | None = None
    effects: Sequence[Effect] = ()
    """What keeps them from being safe."""
    uneven: frozenset[Subject] = frozenset()
    """What comes out differently under a multi-config generator, and did not before."""
    is_too_costly: bool = False


class Proof:
    def __init__(self, snapshot: Snapshot, budget: int = limits.COMMANDS_TO_MAKE_FIXES) -> None:
        self.snapshot = snapshot
        self.budget = budget
        """The commands that are left for all that it is asked to judge."""
        self.views = [snapshot]
        """The workspace as the user asked for it; and as everyone else gets it, if that differs."""
        settings = snapshot.settings
        plain = settings._replace(config="", define=(), preset="")
        if plain != settings:
            self.views.append(snapshot.supposing({}, {SETTINGS: plain}))

    def judge(self, texts: Texts, goals: Sequence[Goal]) -> Verdict:
        """The cheap questions come first."""
        texts = _under_every_name(self.snapshot, texts)
        edited = [source for source in map(self.snapshot.files.read, texts) if source]
        for old in edited:
            syntax = syntax_of(self.snapshot, old)
            if syntax and syntax.count_errors(texts[old.path]) > syntax.count_errors(old):
                return Verdict(f"{self.snapshot.name(old.path)} gets a syntax error")
        if verdict := self._out_of_reach(goals):
            return verdict
        afters = [view.supposing(texts) for view in self.views]
        for goal in goals:
            if missed := goal.missed_in(afters[goal.view]):
                return Verdict(missed)
        if verdict := self._by_the_rules(afters, goals):
            return verdict
        comparison, retired = _Comparison(self), {goal.change.retires for goal in goals}
        for view, (before, after) in enumerate(zip(self.views, afters, strict=True)):
            own = [goal.change for goal in goals if goal.view == view]
            for project in _affected(before, edited, own):
                compiles = [compile for change in own if change.project == project.path for compile in change.compiles]
                meant = dict.fromkeys(Trial(compile.variant, compile.config) for compile in compiles)
                variants = list(dict.fromkeys(trial.variant for trial in meant))
                trials = _without(chain(meant, project.trials(before, variants, edited)), retired)
                if objection := comparison.compare(project, trials, before, after):
                    return Verdict(objection)
                for name in filter(None, retired):
                    comparison.note_retirement(project, name, meant, before, after)
        effects = list(comparison.effects.values())
        forbidden = (effect for effect in effects if any(goal.forbids(effect.difference) for goal in goals))
        return Verdict(next(map(str, forbidden), ""), effects=effects, uneven=frozenset(comparison.uneven))

    def _out_of_reach(self, goals: Sequence[Goal]) -> Verdict | None:
        """A proof that cannot be finished is not begun. Otherwise, its first two steps are paid for."""
        cost = 0
        for view, path in dict.fromkeys((goal.view, goal.change.project) for goal in goals):
            snapshot = self.views[view]
            project = project_at(snapshot, path)
            first = project.first_build(snapshot)
            outcome = project.outcome(snapshot, Trial(first.variant, first.config))
            if outcome.is_cut_short:
                return Verdict(_CUT_SHORT)
            cost += outcome.cost
        if cost * limits.TRIALS_EXPECTED > self.budget:
            return Verdict("its proof would pass the limit", is_too_costly=True)
        self.budget -= cost * _TRIALS_BEFORE_COMPARING
        return None

    def _by_the_rules(self, afters: Sequence[Snapshot], goals: Sequence[Goal]) -> Verdict | None:
        """No error or warning may be new, whichever rules the user has chosen; and those to be fixed must be gone."""
        for view, (before, after) in enumerate(zip(self.views, afters, strict=True)):
            had, has = _alarms(before), _alarms(after)
            # A word shows one warning. Another that was behind it is new to the user.
            more = (_count(has) - _count(had)) | (_count(_first_of_each_word(has)) - _count(_first_of_each_word(had)))
            if new := _changed([finding for finding in has if _identity(finding) in more], had):
                return Verdict(f"it causes this: {new[0].message.rstrip('.')}", NextFault(new[0], after, view, True))
        fixed = Counter(_identity(goal.finding) for goal in goals if goal.finding)
        for rule in dict.fromkeys(rule for rule, _, _ in fixed):
            had, has = findings_of(self.snapshot, rule), findings_of(afters[0], rule)
            stay = fixed - (_count(had) - _count(has))
            if left := [finding for finding in has if _identity(finding) in stay]:
                said = set(map(_gist, had))
                partly_mended = [finding for finding in left if _gist(finding) not in said]
                return Verdict(
                    "the fault stays", NextFault(partly_mended[0], afters[0], 0, False) if partly_mended else None
                )
        return None


@query
def _alarms(snapshot: Snapshot) -> tuple[Finding, ...]:
    loud = (
        finding for rule in TEXT_RULES for finding in findings_of(snapshot, rule) if finding.severity != Severity.INFO
    )
    return tuple(finding for finding in loud if not is_suppressed(snapshot, finding))


@query
def _names_by_file(snapshot: Snapshot) -> Mapping[str, Sequence[str]]:
    """Through links, projects can read one file by several paths."""
    read = (path for project in projects(snapshot) for path in project.build_files(snapshot) if os.path.isabs(path))
    found: dict[str, list[str]] = {}
    for path in dict.fromkeys((*layout(snapshot).build_files, *read)):
        found.setdefault(snapshot.files.real_path(path), []).append(path)
    return MappingProxyType(found)


def _under_every_name(snapshot: Snapshot, texts: Texts) -> Texts:
    names = _names_by_file(snapshot)
    others = ((name, new) for new in texts.values() for name in names.get(snapshot.files.real_path(new.path), ()))
    return {**{name: Source(name, new.text) for name, new in others if name not in texts}, **texts}


def _identity(finding: Finding) -> tuple[str, str, str]:
    """Stays the same when its word moves within the file."""
    return finding.rule, finding.span.path, finding.span.text


def _count(findings: Iterable[Finding]) -> Counter[tuple[str, str, str]]:
    return Counter(map(_identity, findings))


def _first_of_each_word(findings: Sequence[Finding]) -> Iterable[Finding]:
    return {(finding.span.path, finding.span.start): finding for finding in reversed(findings)}.values()


def _gist(finding: Finding) -> str:
    """Its message, less the numbers of lines."""
    return re.sub(r"(?<=:)\d+", "", finding.message)


def _changed(findings: list[Finding], earlier: Sequence[Finding]) -> list[Finding]:
    """The same findings; first those that say something new."""
    said = set(map(_gist, earlier)) if findings else set()
    return sorted(findings, key=lambda finding: _gist(finding) in said)


def _affected(snapshot: Snapshot, edited: Sequence[Source], changes: Sequence[Change]) -> list[Project]:
    paths = [source.path for source in edited]
    found = [project_at(snapshot, change.project) for change in changes]
    found += [project for system in BUILD_SYSTEMS(snapshot) for project in system.projects_reading(snapshot, paths)]
    return list({project.path: project for project in reversed(found)}.values())[::-1]


def _without(trials: Iterable[Trial], switches: set[str]) -> Iterator[Trial]:
    for trial in trials:
        if not trial.variant.switch or trial.variant.switch[0] not in switches:
            yield trial._replace(defines=tuple(define for define in trial.defines if define[0] not in switches))


class _Comparison:
    """Gathers the differences over all projects and trials."""

    def __init__(self, proof: Proof) -> None:
        self.proof = proof
        self.effects: dict[tuple[str, Subject, Difference], Effect] = {}
        self.uneven: set[Subject] = set()

    def compare(self, project: Project, trials: Iterable[Trial], before: Snapshot, after: Snapshot) -> str:
        """Returns the first objection."""
        done = set()
        for trial in trials:
            if trial in done:
                continue
            done.add(trial)
            self.proof.snapshot.stop_if_outdated()
            was = project.outcome(before, trial)
            if was.refused:
                continue
            now = project.outcome(after, trial)
            self.proof.budget -= now.cost
            if was.is_cut_short or now.is_cut_short:
                return _CUT_SHORT + trial.where
            for difference in differences(was, now):
                effect = Effect(project.path, difference, trial.where)
                if difference.breaks:
                    return str(effect)
                kind = difference._replace(text="", job=None)
                self.effects.setdefault((project.path, effect.subject, kind), effect)
            if trial.multi_config:
                twin = Trial(trial.variant, trial.config)
                jobs = _parted(project.outcome(before, twin), was, project.outcome(after, twin), now)
                self.uneven.update(subject_of(project.path, job) for job in jobs)
        return ""

    def note_retirement(
        self, project: Project, name: str, trials: Iterable[Trial], before: Snapshot, after: Snapshot
    ) -> None:
        """Taking a misspelt switch away is what the fix is for, and yet someone may be giving it with -D."""
        for trial in trials:
            given = trial._replace(defines=((name, "ON"),))
            for difference in differences(project.outcome(before, given), project.outcome(after, given)):
                if difference.breaks or (difference.flag and not difference.is_gain):
                    loss = Difference(f"-D{name}=ON no longer works", difference.job)
                    effect = Effect(project.path, loss, "")
                    self.effects.setdefault((project.path, effect.subject, loss), effect)


def _parted(one: Outcome, other: Outcome, one_after: Outcome, other_after: Outcome) -> Iterator[Job]:
    """The commands that were the same in two trials, and no longer are."""

    def agree(left: Outcome, right: Outcome, job: Job) -> bool:
        both = left.commands.get(job), right.commands.get(job)
        return len({command and arguments_of(command.line) for command in both}) == 1

    return (job for job in one.commands if not agree(one_after, other_after, job) and agree(one, other, job))
