"""Debug has no `-G`.

Level: info, once a project.

`-g` and `-O0` are for host code only, so kernels stay optimised, and cuda-gdb cannot print their variables. `-G`
slows kernels several times and raises their use of registers, so leaving it out is often deliberate.

```cmake
add_library(kernels kernel.cu)
```

The fix (unsafe: Debug's device code changes) adds it. The alternative adds it for one file, which is the cheap way
in a large library.

```cmake
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from culens.cmake.generate import Build
from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import advice, edits, remedies
from culens.toolchain.compile import System
from culens.toolchain.options import DEVICE_DEBUG
from culens.workspace.projects import fates
from culens.workspace.snapshot import Snapshot

NAME = "missing-device-debug"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project, known in fates(snapshot).items():
        build = next((b for b in project.judged if b.variant == project.baseline and b.config == "Debug"), None)
        if build is None or not advice.goes_without(known, build, "-G", DEVICE_DEBUG):
            continue
        switch = project.switches_giving(build.compiles[0]).get("debug")
        has_lines = all(compile.device.has_lines for compile in build.compiles)
        cost = "cuda-gdb cannot print a kernel's variables" if has_lines else "breakpoints in kernels do not bind"
        action = (
            f"Configure with {switch} to get it." if switch else "Add -G to debug them; it slows them several times."
        )
        message = f"Debug has no -G, so {cost}: -g is for host code only. {action}"
        meanings = [compile.line.meaning for compile in build.compiles]
        clashes = any(
            m.device_lto or m.optimising_assembler or (m.named("-lineinfo") and m.warnings_are_errors) for m in meanings
        )
        fixes = [] if switch or clashes else advice.add_for_config(build, "-G", safe=False) + _for_one_file(build)
        yield Finding(NAME, Severity.INFO, advice.anchor(build).command.name_span, message, tuple(fixes))


def _for_one_file(build: Build) -> list[Fix]:
    compile = build.compiles[0]
    if compile.system is not System.NATIVE or build.evaluation.minimum < (3, 11):
        return []
    command = compile.site.outermost
    name = os.path.relpath(compile.sources[0], compile.site.directory.source_dir).replace(os.sep, "/")
    setting = f'SOURCE "{name}" APPEND PROPERTY COMPILE_OPTIONS {remedies.under(remedies.IN_DEBUG.expression, "-G")}'
    change = edits.insert_after(command.span, [edits.call("set_property", setting, command)])
    return [Fix(f"Add -G to Debug for {name} only", (change,), safe=False)]
