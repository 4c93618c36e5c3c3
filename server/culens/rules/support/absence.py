"""What the two rules about an absent flag share."""

from collections.abc import Container

from culens.model.compile import Build
from culens.model.system import Project
from culens.model.trace import FlagTrace
from culens.queries.snapshot import Snapshot
from culens.toolchain.options import DEVICE_DEBUG, LINE_INFO
from culens.toolchain.words import intended_spelling


def goes_without(snapshot: Snapshot, project: Project, build: Build, flag: str) -> bool:
    """Whether a build certainly has the flag nowhere, and no other rule will say why."""
    if not build.compiles or not build.complete or project.nested:
        return False
    for compile in build.compiles:
        is_forced = compile.build_type.upper() != build.config.upper()
        if is_forced or compile.line.meaning.compiler != "nvcc" or not compile.line.lacks(flag):
            return False
    family = DEVICE_DEBUG if flag in DEVICE_DEBUG else LINE_INFO
    return not any(_is_a_failed_attempt(trace, family) for trace in project.traces(snapshot).values())


def _is_a_failed_attempt(trace: FlagTrace, family: Container[str]) -> bool:
    if trace.reached:
        return intended_spelling(trace.word.text) in family
    return not trace.accounted_for and (intended_spelling(trace.word.text) or trace.word.text) in family
