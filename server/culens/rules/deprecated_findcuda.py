"""The project builds with FindCUDA's `cuda_add_*` commands.

Level: info; error once policy CMP0146 hides the module.

FindCUDA has been deprecated since CMake 3.10. With a minimum version of 3.27, or a range that reaches it, CMake no
longer finds the module. There is no automatic fix: enable the CUDA language, use `add_library` and `add_executable`,
and move `CUDA_NVCC_FLAGS` to `target_compile_options`.

```cmake
cmake_minimum_required(VERSION 3.10)
project(demo)
find_package(CUDA REQUIRED)
cuda_add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.rules.finding import Finding, Severity
from culens.workspace.projects import projects
from culens.workspace.snapshot import Snapshot

NAME = "deprecated-findcuda"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        for wrapped in project.first.wrapped[:1]:
            command, hidden = wrapped.site.command, project.first.findcuda_hidden
            state = (
                "policy CMP0146 hides FindCUDA at this CMake version, so the project does not configure"
                if hidden
                else "FindCUDA is deprecated, and ignores CMAKE_CUDA_FLAGS and compile options"
            )
            message = (
                f"{command.name}() comes from FindCUDA: {state}. Enable the CUDA language, "
                "and use add_library or add_executable."
            )
            yield Finding(NAME, Severity.ERROR if hidden else Severity.INFO, command.name_span, message)
