"""Debug has no `-G`.

Level: info, once a project.

`-g` and `-O0` are for host code only, so kernels stay optimised, and cuda-gdb cannot print their variables. `-G`
slows kernels several times and raises their use of registers, so leaving it out is often deliberate. If the project has
a switch or another configuration for it, the message names that instead of offering a fix.

```cmake
add_library(kernels kernel.cu)
```

The fix adds it. The alternative adds it for one file, which is the cheap way in a large library; `culens --add debug`
does that for any file.

```cmake
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```
"""

import os
from collections.abc import Iterator

from culens.model.change import AddToConfigurations, AddToSources, Change
from culens.model.compile import Build
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support.absence import by_configuration, by_switch, goes_without, is_misspelt
from culens.toolchain.meaning import Device
from culens.workspace.projects import best_switch, projects

NAME = "missing-device-debug"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        baseline = project.first_build(snapshot).variant
        build = next((b for b in project.builds(snapshot) if b.variant == baseline and b.config == "Debug"), None)
        if build is None or build.cuda_enabled_at is None or not goes_without(snapshot, project, build, "-G"):
            continue
        if all(compile.line.intended.has_lines for compile in build.compiles):
            cost = "cuda-gdb cannot print a kernel's variables"
        else:
            cost = "breakpoints in kernels do not bind"
        switch = best_switch(snapshot, build.compiles, Device.DEBUG)
        if is_misspelt(snapshot, switch):
            continue
        advice = by_switch(switch, "it") if switch else by_configuration(snapshot, build, Device.DEBUG, "it")
        changes = () if advice else _changes(build)
        advice = advice or "Add -G to debug them; it slows them several times."
        message = f"Debug has no -G, so {cost}: -g is for host code only. {advice}"
        yield Finding(NAME, Severity.INFO, build.cuda_enabled_at, message, changes)


def _changes(build: Build) -> tuple[Change, ...]:
    first = build.compiles[0].only_for(build.compiles[0].sources[:1])
    source = os.path.relpath(first.sources[0], first.folder).replace(os.sep, "/")
    return (
        AddToConfigurations(title="Add -G to Debug", compiles=build.compiles, flag="-G"),
        AddToSources(title=f"Add -G to Debug for {source} only", compiles=[first], flag="-G"),
    )
