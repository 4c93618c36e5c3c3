"""RelWithDebInfo, or the leading optimised build, has no line info.

Level: info, once a project.

CMake gives nvcc `-g`, which is for host code only. `-lineinfo` changes no instruction, but it can triple the size of
a library, so leaving it out is often deliberate. If the project has a switch for it, or another
configuration or a preset that has it, the message names that instead of offering a fix.

Where a switch is on, gives lines to some targets and misses others, the message names those. Lines that were chosen for
a file, or for a target with no switch, get no hint.

```cmake
add_library(kernels kernel.cu)
```

The fix adds it to each of the two that lacks it. The alternative adds an option that is off by default.

```cmake
string(APPEND CMAKE_CUDA_FLAGS_RELWITHDEBINFO " -lineinfo")
add_library(kernels kernel.cu)
```
"""

from collections.abc import Iterator
from typing import NamedTuple

from culens.model import heuristics, wording
from culens.model.change import AddSwitch, AddToConfigurations, AddToTargets, Change
from culens.model.compile import STANDARD_CONFIGS, Build, Compile, is_optimised
from culens.model.finding import Finding, Severity
from culens.model.system import Project
from culens.model.variant import Origin, Variant, as_arguments
from culens.queries.snapshot import Snapshot
from culens.rules.support.absence import by_configuration, by_switch, certainly_lacks, goes_without, is_misspelt
from culens.rules.wanted import is_the_users_own
from culens.text.spelling import listing
from culens.toolchain.meaning import Device
from culens.workspace.binaries import built
from culens.workspace.projects import best_switch, config_that_gives, projects

NAME = "missing-lineinfo"
_SWITCH = "CUDA_LINEINFO"


class _Hint(NamedTuple):
    message: str
    changes: tuple[Change, ...] = ()


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        profiled = [build for build in _profiled_builds(snapshot, project) if build.cuda_enabled_at]
        hint = _hint(snapshot, project, profiled)
        if hint and (place := profiled[0].cuda_enabled_at):
            yield Finding(NAME, Severity.INFO, place, hint.message, hint.changes)


def _hint(snapshot: Snapshot, project: Project, profiled: list[Build]) -> _Hint | None:
    """For the first of the builds that gives cause."""
    lacking = [build for build in profiled if goes_without(snapshot, project, build, "-lineinfo")]
    for build in profiled:
        if lacking and build is lacking[0]:
            return _none_at_all(snapshot, project, lacking)
        if hint := _missed_by_a_switch(snapshot, project, build):
            return hint
    return None


def _profiled_builds(snapshot: Snapshot, project: Project) -> list[Build]:
    """The leading build if a build tree holds it, and then the baseline's configuration for profiling."""
    builds, asked = project.builds(snapshot), project.asked_config(snapshot)
    baseline, config = project.first_build(snapshot).variant, asked if is_optimised(asked) else "RelWithDebInfo"
    found = [build for build in builds if build.variant == baseline and build.config == config]
    if project.tree_variants(snapshot):
        leading = _leading_build(snapshot, project)
        judged = [build for build in builds if (build.variant, build.config) == (leading.variant, leading.config)]
        found[:0] = [build for build in judged if _may_be_profiled(snapshot, build)]
    return found


def _leading_build(snapshot: Snapshot, project: Project) -> Build:
    from culens.workspace.in_use import build_in_use

    return build_in_use(snapshot, project, "")


def _may_be_profiled(snapshot: Snapshot, build: Build) -> bool:
    if build.variant.origin is not Origin.BUILD_TREE:
        return False
    if is_optimised(build.config) and not build.variant.multi_config:
        return True
    # Otherwise it only counts as a slip: the user may have meant to build the configuration that has lines.
    was_chosen = not build.variant.multi_config or bool(built(snapshot).by_path)
    if not was_chosen or heuristics.asks_for_debugging(build.config):
        return False
    return bool(config_that_gives(snapshot, build, Device.LINES))


def _none_at_all(snapshot: Snapshot, project: Project, builds: list[Build]) -> _Hint | None:
    build = builds[0]
    configs = listing(build.config or "a build with no type" for build in builds)
    problem = f"Kernels have no line info in {configs}, so {wording.NO_LINES}."
    if tree := _tree_with_lines(snapshot, project, builds):
        problem = (
            f"The build tree {tree.name} is configured for line info. With the project's defaults, kernels have none "
            f"in {configs}, so {wording.NO_LINES}."
        )
    # Where nobody chose the configuration, -lineinfo in Release alone is an oversight in RelWithDebInfo.
    is_chosen = build.variant.origin is Origin.BUILD_TREE or bool(project.asked_config(snapshot))
    names_another = is_chosen or config_that_gives(snapshot, build, Device.LINES) not in STANDARD_CONFIGS
    if names_another and (advice := by_configuration(snapshot, build, Device.LINES, "them")):
        return _Hint(f"{problem} {advice}")
    switch = best_switch(snapshot, build.compiles, Device.LINES)
    if is_misspelt(snapshot, switch):
        return None
    if switch:
        return _Hint(f"{problem} {by_switch(switch, 'them')}")
    if preset := _preset_with_lines(snapshot, project):
        return _Hint(f"{problem} A preset has them: configure with --preset {preset.name}.")
    return _Hint(f"{problem} -lineinfo adds them, and costs no speed.", _changes(builds))


def _has_lines(build: Build) -> bool:
    return bool(build.compiles) and all(compile.device is Device.LINES for compile in build.compiles)


def _tree_with_lines(snapshot: Snapshot, project: Project, lacking: list[Build]) -> Variant | None:
    """The leading one, if its cache would give lines to the configurations that lack them by default."""
    if not project.tree_variants(snapshot) or any(build.variant.origin is not Origin.DEFAULT for build in lacking):
        return None
    leading = _leading_build(snapshot, project).variant
    has_them = all(_has_lines(project.build(snapshot, leading, build.config)) for build in lacking)
    return leading if leading.origin is Origin.BUILD_TREE and has_them else None


def _preset_with_lines(snapshot: Snapshot, project: Project) -> Variant | None:
    """One whose optimised builds all have them."""
    by_preset: dict[Variant, list[Build]] = {}
    for build in project.builds(snapshot):
        if build.variant.origin is Origin.PRESET and is_optimised(build.config):
            by_preset.setdefault(build.variant, []).append(build)
    return next((preset for preset, builds in by_preset.items() if all(map(_has_lines, builds))), None)


def _missed_by_a_switch(snapshot: Snapshot, project: Project, build: Build) -> _Hint | None:
    """The user has asked for lines with a switch, and some targets still have none."""
    with_lines = [compile for compile in build.compiles if compile.line.intended.has_lines]
    if not with_lines or not build.complete or project.nested or any(c.chosen_per_file for c in with_lines):
        return None
    missed = [compile for compile in build.compiles if _is_missed(snapshot, build, compile)]
    for without in project.builds_without_choices(snapshot, build) if missed else ():
        keeps_targets = all(without.compiles_of(compile.target) for compile in with_lines)
        if keeps_targets and all(compile.line.intended is Device.NONE for compile in without.compiles):
            switch = as_arguments(define for define in build.variant.defines if define not in without.variant.defines)
            return _Hint(
                f"{switch} gives line info to {wording.targets(compile.target for compile in with_lines)}, and misses "
                f"{wording.scope(missed)}. For the kernels there, {wording.NO_LINES}. Give them -lineinfo too.",
                (AddToTargets(title=_title(missed), compiles=missed, flag="-lineinfo"),),
            )
    return None


def _title(compiles: list[Compile]) -> str:
    return f"Add -lineinfo to {wording.targets(compile.target for compile in compiles)}"


def _is_missed(snapshot: Snapshot, build: Build, compile: Compile) -> bool:
    """partial-lineinfo speaks of the libraries that a target with lines links."""
    if compile.target in build.left_without_lines or not certainly_lacks(compile, "-lineinfo"):
        return False
    return compile.declared is None or is_the_users_own(snapshot, compile.declared.path)


def _changes(builds: list[Build]) -> tuple[Change, ...]:
    compiles = [compile for build in builds for compile in build.compiles]
    title = f"Add -lineinfo to {listing(build.config for build in builds)}"
    always = AddToConfigurations(title=title, compiles=compiles, flag="-lineinfo")
    on_request = AddSwitch(
        title=f"Add an option {_SWITCH}, off by default",
        compiles=compiles,
        name=_SWITCH,
        description="Give kernels line info for profilers",
        flag="-lineinfo",
    )
    return always, on_request
