"""A project with CUDA sources changes the build type that the user asked for.

Level: warning if it forces Debug or cuts off a debug flag, else info.

`-DCMAKE_BUILD_TYPE=Release` then has no effect, and the cache still says Release. A subdirectory that sets the type
for itself alone does so on purpose, and gets only info.

A switch whose one purpose is to pick the build type is a way of asking for it. If the user gave the switch, there is no
finding; if its default decides, there is no fix, since that would disable the switch.

```cmake
set(CMAKE_BUILD_TYPE Debug)
add_library(kernels kernel.cu)
```

The fix makes it a default.

```cmake
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Debug)
endif()
add_library(kernels kernel.cu)
```
"""

import re
from collections.abc import Iterator

from culens.model import heuristics
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.changes import MakeDefaultBuildType
from culens.systems.cmake.channels import config_named_by
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.fixes.conditions import branches_around
from culens.systems.cmake.rules import text_search
from culens.systems.cmake.switches import all_switches, flags_in
from culens.systems.cmake.syntax import Block, Command, parse
from culens.systems.cmake.traces import config_guarding
from culens.systems.cmake.variants import builds_without_choices
from culens.text.source import Span
from culens.text.spelling import listing
from culens.toolchain.options import DEBUG_OR_LINES

NAME = "forced-build-type"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        found: dict[Command, tuple[Write, list[CMakeCompile]]] = {}
        for build in project.baseline_builds:
            for write, compile in _forcing(build):
                found.setdefault(write.site.command, (write, []))[1].append(compile)
        for write, compiles in found.values():
            switch = _picking_switch(project, write)
            if switch not in _chosen(compiles[0]) and not _follows_a_choice(project, write, compiles[0]):
                yield _finding(project, write, compiles, switch)


def _forcing(build: CMakeBuild) -> Iterator[tuple[Write, CMakeCompile]]:
    """For each compile that is built in another configuration, the write that certainly decides it."""
    writes = [w for w in build.evaluation.writes if w.name == "CMAKE_BUILD_TYPE" and w.place is not Place.KEPT_CACHE]
    if not writes or not build.config:
        return
    for compile in build.compiles:
        if compile.build_type.upper() == build.config.upper():
            continue
        in_force = [
            w for w in writes if w.place is not Place.VARIABLE or compile.site.directory.within(w.site.directory)
        ]
        setters = [write for write in in_force if write.new == compile.build_type]
        if setters and not setters[-1].site.guard:
            yield setters[-1], compile


def _chosen(compile: CMakeCompile) -> dict[str, str]:
    """The user's own defines."""
    return dict(define for define in compile.variant.defines if define not in compile.variant.cuda_switches)


def _picking_switch(project: EvaluatedProject, write: Write) -> str:
    """The switch that leads to a write, if it is named for debugging or does nothing else. Empty if there is none."""
    given = dict(project.first.variant.defines)
    for block, _ in reversed(branches_around(write.site)):
        heads = [branch.head for branch in block.branches]
        switches = {*given, *(name for name, _ in all_switches(project.first))}
        names: list[str] = re.findall(r"\w+", " ".join(head.inner_text for head in heads))
        for name in names:
            if name not in switches or name.startswith("CMAKE_"):
                continue
            if heuristics.asks_for_debugging(name) or heuristics.asks_for_debugging(given.get(name, "")):
                return name
            if _only_picks(block) and not text_search.is_read(project, name, apart_from=heads):
                return name
    return ""


def _only_picks(block: Block) -> bool:
    commands = parse(block.head.source).between(block.head.start, block.end)
    structure = ("if", "elseif", "else", "endif", "message")
    return all(command.name in structure or "CMAKE_BUILD_TYPE" in command.inner_text for command in commands)


def _follows_a_choice(project: EvaluatedProject, write: Write, compile: CMakeCompile) -> bool:
    """Whether the type comes, by whatever way, from a define of the user's that asks for it."""
    chosen = _chosen(compile)
    asking = {
        name
        for name, value in chosen.items()
        if heuristics.asks_for_debugging(name) or value.upper() == write.new.upper()
    }
    for other in (
        builds_without_choices(project.snapshot, project.root, compile.variant, compile.config) if asking else ()
    ):
        is_taken_back = not asking.issubset(dict(other.variant.defines))
        if is_taken_back and any(own.build_type != compile.build_type for own in other.compiles_of(compile.target)):
            return True
    return False


def _may_be_picked_otherwise(project: EvaluatedProject) -> bool:
    """Whether a branch that did not run sets another type, and not merely as a default."""
    for skipped in project.first.skipped.values():
        tests = " ".join(branch.head.inner_text for branch in skipped.block.branches)
        if "CMAKE_BUILD_TYPE" not in tests and "CONFIG" not in tests:
            setters = (command for command in skipped.commands() if command.name == "set")
            if any(command.inner_text.split()[:1] == ["CMAKE_BUILD_TYPE"] for command in setters):
                return True
    return False


def _cut_off(project: EvaluatedProject) -> Span | None:
    """A flag that is written for a configuration which can no longer be built."""
    if _may_be_picked_otherwise(project):
        return None
    for word, trace in project.traces.items():
        if word.text not in DEBUG_OR_LINES or trace.reached:
            continue
        if config_guarding(word) or any(config_named_by(write.name) for write in trace.writes()):
            return word
    for skipped in project.first.skipped.values():
        if "CMAKE_BUILD_TYPE" in skipped.block.head.inner_text:
            for word in flags_in(skipped):
                if word.text in DEBUG_OR_LINES and not project.trace_of(word).reached:
                    return word
    return None


def _finding(project: EvaluatedProject, write: Write, compiles: list[CMakeCompile], switch: str) -> Finding:
    command, forced, directory = write.site.command, write.new, write.site.directory
    for_a_part = write.place is Place.VARIABLE and directory.parent is not None and not directory.has_project
    is_debug, lost = forced.upper() == "DEBUG", _cut_off(project)
    if is_debug:
        cost = "timings then measure unoptimised host code, with device asserts on"
    elif lost:
        cost = f"{lost.text} (line {lost.line}) can never be given"
    else:
        cost = "the user's choice has no effect"
    configs = [compile.config for compile in compiles]
    builds = "every build of this folder" if for_a_part else "every build"
    advice = f"The default of {switch} decides that: change it, or give it with -D" if switch else "Make it a default"
    message = (
        f"This makes {builds} {forced or 'one with no type'}, "
        f"even when {listing(configs, last=' or ')} is asked for: {cost}. {advice}."
    )
    change = MakeDefaultBuildType(title="Make it the default build type", compiles=compiles, command=command)
    severity = Severity.WARNING if (is_debug or lost) and not for_a_part else Severity.INFO
    related = (Related(lost, "cut off"),) if lost else ()
    return Finding(NAME, severity, command.arguments[0].span, message, () if switch else (change,), related)
