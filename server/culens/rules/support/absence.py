"""What the two rules about an absent flag share."""

from collections.abc import Container, Sequence

from culens.model import wording
from culens.model.compile import Build, Compile
from culens.model.system import Project
from culens.model.trace import FlagTrace
from culens.model.variant import Origin, as_arguments
from culens.queries.snapshot import Snapshot
from culens.rules.check import findings_of
from culens.toolchain.meaning import Device
from culens.toolchain.options import DEVICE_DEBUG, LINE_INFO
from culens.toolchain.words import intended_spelling
from culens.workspace.projects import Switch, config_that_gives


def goes_without(snapshot: Snapshot, project: Project, build: Build, flag: str) -> bool:
    """Whether a build certainly has the flag nowhere, and no other rule will say why."""
    if not build.compiles or not build.complete or project.nested:
        return False
    if not all(certainly_lacks(compile, flag) for compile in build.compiles):
        return False
    family = DEVICE_DEBUG if flag in DEVICE_DEBUG else LINE_INFO
    return not any(_is_a_failed_attempt(trace, family) for trace in project.traces(snapshot).values())


def certainly_lacks(compile: Compile, flag: str) -> bool:
    """And is not even meant to have it, as a compile is that fails on `-g;-G`."""
    line, is_forced = compile.line, compile.build_type.upper() != compile.config.upper()
    without = (Device.NONE, Device.LINES) if flag in DEVICE_DEBUG else (Device.NONE,)
    return not is_forced and line.meaning.compiler == "nvcc" and line.lacks(flag) and line.intended in without


def _is_a_failed_attempt(trace: FlagTrace, family: Container[str]) -> bool:
    if trace.reached:
        return intended_spelling(trace.word.text) in family
    return not trace.accounted_for and (intended_spelling(trace.word.text) or trace.word.text) in family


def is_misspelt(snapshot: Snapshot, switch: Switch | None) -> bool:
    """Whether the project tests a name by mistake. Another rule then says so, and a hint would contradict it."""
    findings = findings_of(snapshot, "dead-condition") if switch else ()
    return any(switch and change.retires == switch.define[0] for finding in findings for change in finding.changes)


def by_switch(switch: Switch, pronoun: str) -> str:
    """Advice that is true of each compile: it names those that the switch leaves out."""
    advice = f"Configure with {as_arguments([switch.define])} to get {pronoun}"
    if not switch.missed:
        return f"{advice}."
    return f"{advice}, except for {_named(switch.missed, switch.reached)}, which the switch misses."


def _named(compiles: Sequence[Compile], others: Sequence[Compile]) -> str:
    targets = [compile.target for compile in compiles]
    is_partly = not set(targets).isdisjoint(compile.target for compile in others)
    return f"some sources of {wording.targets(targets)}" if is_partly else wording.targets(targets)


def by_configuration(snapshot: Snapshot, build: Build, state: Device, pronoun: str) -> str:
    """Advice that names another configuration which has what a build lacks; empty if none has."""
    config, variant = config_that_gives(snapshot, build, state), build.variant
    if not config:
        return ""
    if variant.multi_config:
        return f"{config} has {pronoun}: build with --config {config}."
    advice = f"{config} has {pronoun}: configure with -DCMAKE_BUILD_TYPE={config}."
    if variant.origin is Origin.BUILD_TREE:
        advice += f" The build tree {variant.name} holds one configuration, so cmake --build ignores --config."
    return advice
