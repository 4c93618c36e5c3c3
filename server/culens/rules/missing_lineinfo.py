"""RelWithDebInfo, or the leading optimised build, has no line info.

Level: info, once a project.

CMake gives nvcc `-g`, which is for host code only. `-lineinfo` changes no instruction, but it can triple the size of
a library, so leaving it out is often deliberate. If the project has a switch for it, the message names that.

```cmake
add_library(kernels kernel.cu)
```

The fix (safe) adds it. The alternative adds an option that is off by default.

```cmake
string(APPEND CMAKE_CUDA_FLAGS_RELWITHDEBINFO " -lineinfo")
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.cmake.generate import Build
from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import advice, edits, remedies, wording
from culens.toolchain.compile import is_optimised
from culens.toolchain.options import LINE_INFO
from culens.workspace.projects import fates
from culens.workspace.snapshot import Snapshot

NAME = "missing-lineinfo"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project, known in fates(snapshot).items():
        leading = project.request.trees[:1]
        builds = [
            b for b in project.judged if b.variant in leading and is_optimised(b.config) and not b.variant.multi_config
        ]
        wanted = project.request.config if is_optimised(project.request.config) else "RelWithDebInfo"
        builds += [b for b in project.judged if b.variant == project.baseline and b.config == wanted]
        build = next((build for build in builds if advice.goes_without(known, build, "-lineinfo", LINE_INFO)), None)
        if build is None:
            continue
        switch = project.switch_that_gives_lines(build.compiles[0])
        action = f"Configure with {switch} to get them." if switch else "-lineinfo adds them, and costs no speed."
        message = f"Kernels have no line info in {build.config}, so {wording.NO_LINES}. {action}"
        fixes = [] if switch else advice.add_for_config(build, "-lineinfo", safe=True)
        fixes += [_option(build)] if fixes else []
        yield Finding(NAME, Severity.INFO, advice.anchor(build).command.name_span, message, tuple(fixes))


def _option(build: Build) -> Fix:
    command = advice.anchor(build).outermost
    append = edits.append(remedies.flags_variable(build.compiles[0].system), "-lineinfo", command)
    declaration = edits.call("option", 'CUDA_LINEINFO "Give kernels line info for profilers" OFF', command)
    lines = [declaration, *edits.conditional("CUDA_LINEINFO", [append], command)]
    return Fix("Add an option CUDA_LINEINFO, off by default", (edits.insert_after(command.span, lines),), safe=True)
