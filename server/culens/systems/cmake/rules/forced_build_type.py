"""A project with CUDA sources changes the build type that the user asked for.

Level: warning if it forces Debug or cuts off a debug flag, else info.

`-DCMAKE_BUILD_TYPE=Release` then has no effect, and the cache still says Release. A subdirectory that sets the type
for itself alone does so on purpose, and gets only info.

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

from collections.abc import Iterator

from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.changes import MakeDefaultBuildType
from culens.systems.cmake.channels import config_named_by
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.switches import flags_in
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.traces import config_guarding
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
            yield _finding(project, write, compiles)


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


def _cut_off(project: EvaluatedProject) -> Span | None:
    """A flag that is written for a configuration which can no longer be built."""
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


def _finding(project: EvaluatedProject, write: Write, compiles: list[CMakeCompile]) -> Finding:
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
    message = (
        f"This makes {builds} {forced or 'one with no type'}, "
        f"even when {listing(configs, last=' or ')} is asked for: {cost}. Make it a default."
    )
    change = MakeDefaultBuildType(title="Make it the default build type", compiles=compiles, command=command)
    severity = Severity.WARNING if (is_debug or lost) and not for_a_part else Severity.INFO
    related = (Related(lost, "cut off"),) if lost else ()
    return Finding(NAME, severity, command.arguments[0].span, message, (change,), related)
