"""Timing, and the table of results."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

CULENS = str(Path(sys.executable).with_name("culens"))


class Run(NamedTuple):
    seconds: float
    megabytes: float
    status: int


def run(*command: str | Path, cwd: Path | None = None) -> Run:
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Run(time.perf_counter() - started, usage.ru_maxrss / 1024, process.returncode)


def median(action: Callable[[], Run], times: int = 5, within: float = 6) -> Run:
    """Of up to so many runs; fewer if they take long."""
    runs = [action()]
    while len(runs) < times and sum(run.seconds for run in runs) < within:
        runs.append(action())
    return Run(statistics.median(r.seconds for r in runs), max(r.megabytes for r in runs), runs[0].status)


def culens(*arguments: str | Path, cwd: Path | None = None) -> Run:
    result = median(lambda: run(CULENS, *arguments, cwd=cwd))
    if result.status not in (0, 1):
        raise SystemExit(f"culens {' '.join(map(str, arguments))} failed in {cwd}")
    return result


def p90(seconds: Sequence[float]) -> float:
    return sorted(seconds)[int(len(seconds) * 0.9)]


class Table:
    def __init__(self) -> None:
        self.missed = 0
        print(f"{'work':<66}{'culens':>12}{'against':>12}{'ratio':>9}  goal")

    def _row(self, work: str, ours: str, theirs: str = "", ratio: str = "", goal: str = "", met: bool = True) -> None:
        self.missed += not met
        print(f"{work:<66}{ours:>12}{theirs:>12}{ratio:>9}  {goal}{'' if met else '  MISSED'}", flush=True)

    def faster(self, work: str, ours: float, theirs: float, goal: float = 0) -> None:
        wanted = f"at least {goal:g}" if goal else ""
        self._row(work, _time(ours), _time(theirs), f"{theirs / ours:.1f}", wanted, theirs / ours >= goal)

    def at_most(self, work: str, ours: float, theirs: float, goal: float) -> None:
        self._row(work, _time(ours), _time(theirs), f"{ours / theirs:.2f}", f"at most {goal:g}", ours / theirs <= goal)

    def memory(self, work: str, megabytes: float, goal: float = 0) -> None:
        wanted = f"at most {goal:g} MB" if goal else ""
        self._row(work, f"{megabytes:.0f} MB", goal=wanted, met=not goal or megabytes <= goal)

    def time(self, work: str, seconds: float) -> None:
        self._row(work, _time(seconds))


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"
