"""What a fix is for, and whether the edited project does that."""

from collections.abc import Sequence
from typing import NamedTuple

from culens.fixes.comparing import Difference, has_option, line_info_of
from culens.model.change import AddSwitch, Aim, Change
from culens.model.compile import Compile
from culens.model.finding import Finding
from culens.model.outcome import Job, Predicted, Tool, Trial
from culens.queries.snapshot import Snapshot
from culens.toolchain.options import DEVICE_DEBUG, LINE_INFO, NAMES
from culens.workspace.projects import project_at


class Goal(NamedTuple):
    change: Change
    aims: Sequence[Aim]
    finding: Finding | None = None
    """The one that must be gone."""
    view: int = 0
    """Its compiles are those of this one of the proof's views."""
    spared: Sequence[Aim] = ()
    """More that must hold, and is no part of what the change intends."""

    @classmethod
    def of(cls, snapshot: Snapshot, change: Change, finding: Finding | None = None, view: int = 0) -> "Goal":
        builds = project_at(snapshot, change.project).builds(snapshot)
        return cls.among([compile for build in builds for compile in build.compiles], change, finding, view)

    @classmethod
    def among(cls, judged: Sequence[Compile], change: Change, finding: Finding | None, view: int = 0) -> "Goal":
        return cls(change, change.aims(judged), None if isinstance(change, AddSwitch) else finding, view)

    def yielding(self) -> "Goal":
        """For when another fix goes with it, which may have to give a flag to compiles that this one spares."""
        return self._replace(aims=[aim if aim.reaches else aim._replace(compiles=()) for aim in self.aims], spared=())

    def intends(self, difference: Difference) -> bool:
        if difference.flag == "-G" and difference.is_gain != difference.in_debug:
            return False
        flags = (NAMES.get(aim.flag, aim.flag) for aim in self.aims)
        return difference.flag in flags or difference.flag.startswith(self.change.alters)

    def forbids(self, difference: Difference) -> bool:
        """Aims name only judged compiles. A -G that is meant for Debug must stay there in all the others too."""
        leaves_debug = difference.flag == "-G" and difference.in_debug and not difference.is_gain
        return leaves_debug and any(aim.reaches and aim.flag in DEVICE_DEBUG for aim in self.aims)

    def missed_in(self, after: Snapshot) -> str:
        """The first aim that does not hold; empty if all do."""
        for aim in (*self.aims, *self.spared):
            by_trial: dict[tuple[str, Trial], list[Job]] = {}
            for compile in aim.compiles:
                trial = Trial(compile.variant, compile.config, (aim.switch,) if aim.switch else ())
                jobs = by_trial.setdefault((compile.project, trial), [])
                jobs += (Job(Tool.CUDA, compile.target, path) for path in compile.sources)
            missed = []
            for (project, trial), jobs in by_trial.items():
                commands = project_at(after, project).outcome(after, trial).commands
                missed += [(trial, job) for job in jobs if _reaches(aim, commands.get(job)) != aim.reaches]
            if missed and (aim.all_of_them or len(missed) == sum(map(len, by_trial.values()))):
                trial, job = missed[0]
                outcome = "still goes without" if aim.reaches else "also gets"
                return f"{after.name(job.source)} {outcome} {aim.flag}{trial.where}"
        return ""


def _reaches(aim: Aim, command: Predicted | None) -> bool:
    if command is None:
        return False
    if aim.reaches and aim.flag in LINE_INFO and line_info_of(command.line) > 0:
        return True
    return has_option(command.line, aim.flag)
