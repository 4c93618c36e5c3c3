"""RelWithDebInfo, or the leading optimised build, has no line info.

Level: info, once a project.

CMake gives nvcc `-g`, which is for host code only. `-lineinfo` changes no instruction, but it can triple the size of
a library, so leaving it out is often deliberate. If the project has a switch for it, the message names that.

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

from culens.model import wording
from culens.model.change import AddSwitch, AddToConfigurations, Change
from culens.model.compile import Build, is_optimised
from culens.model.finding import Finding, Severity
from culens.model.system import Project
from culens.queries.snapshot import Snapshot
from culens.rules.support.absence import goes_without
from culens.text.spelling import listing
from culens.toolchain.meaning import Device
from culens.workspace.projects import projects, switch_that_gives

NAME = "missing-lineinfo"
_SWITCH = "CUDA_LINEINFO"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        builds = [b for b in _profiled_builds(snapshot, project) if goes_without(snapshot, project, b, "-lineinfo")]
        build = next(iter(builds), None)
        if build is None or build.cuda_enabled_at is None:
            continue
        if switch := switch_that_gives(snapshot, build.compiles[0], Device.LINES):
            advice, changes = f"Configure with {switch} to get them.", tuple[Change, ...]()
        else:
            advice, changes = "-lineinfo adds them, and costs no speed.", _changes(builds)
        configs = listing(build.config for build in builds)
        message = f"Kernels have no line info in {configs}, so {wording.NO_LINES}. {advice}"
        yield Finding(NAME, Severity.INFO, build.cuda_enabled_at, message, changes)


def _profiled_builds(snapshot: Snapshot, project: Project) -> list[Build]:
    """The leading build tree if it is optimised, and then the baseline's configuration for profiling."""
    builds, asked = project.builds(snapshot), project.asked_config(snapshot)
    leading = [variant for variant in project.tree_variants(snapshot)[:1] if not variant.multi_config]
    baseline, config = project.first_build(snapshot).variant, asked if is_optimised(asked) else "RelWithDebInfo"
    in_tree = [build for build in builds if build.variant in leading and is_optimised(build.config)]
    return in_tree + [build for build in builds if build.variant == baseline and build.config == config]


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
