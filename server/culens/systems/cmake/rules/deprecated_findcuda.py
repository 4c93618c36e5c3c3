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

from collections.abc import Iterator

from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.evaluated import evaluated_projects

NAME = "deprecated-findcuda"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        if not project.first.findcuda_calls:
            continue
        if project.first.findcuda_hidden:
            severity = Severity.ERROR
            state = "policy CMP0146 hides FindCUDA at this CMake version, so the project does not configure"
        else:
            severity = Severity.INFO
            state = "FindCUDA is deprecated, and ignores CMAKE_CUDA_FLAGS and compile options"
        command = project.first.findcuda_calls[0].site.command
        message = (
            f"{command.name}() comes from FindCUDA: {state}. Enable the CUDA language, "
            "and use add_library or add_executable."
        )
        yield Finding(NAME, severity, command.name_span, message)
