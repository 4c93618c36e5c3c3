"""A custom command calls nvcc without the project's debug flags.

Level: warning.

`CMAKE_CUDA_FLAGS` and `add_compile_options` apply to targets only, so the kernels of a fatbin, cubin or PTX file
made by hand have no lines while all others do.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
add_custom_command(OUTPUT module.fatbin
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -o module.fatbin ${CMAKE_SOURCE_DIR}/kernel.cu)
add_custom_target(module ALL DEPENDS module.fatbin)
```

The fix passes the debug flags, and no others.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
add_custom_command(OUTPUT module.fatbin
  COMMAND ${CMAKE_CUDA_COMPILER} -lineinfo -fatbin -o module.fatbin ${CMAKE_SOURCE_DIR}/kernel.cu)
add_custom_target(module ALL DEPENDS module.fatbin)
```
"""

from collections.abc import Iterator
from typing import NamedTuple

from culens.model import wording
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.changes import PassProjectFlags
from culens.systems.cmake.channels import OPTIONS, Kind, flags_variable
from culens.systems.cmake.commands.custom import program_of
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluated import evaluated_projects
from culens.systems.cmake.syntax import Command
from culens.text.spelling import listing
from culens.toolchain.command_line import Flag
from culens.toolchain.options import DEBUG_OR_LINES, DEVICE_DEBUG

NAME = "bypassed-flags"


class _Call(NamedTuple):
    compile: CMakeCompile
    project_flag: Flag | None
    """The debug flag that its directory gives to targets."""


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        by_command: dict[Command, list[_Call]] = {}
        for build in project.judged:
            for compile in build.compiles:
                if compile.kind is Kind.CUSTOM:
                    by_command.setdefault(compile.site.command, []).append(
                        _Call(compile, _project_flag(build, compile))
                    )
        for command, calls in by_command.items():
            missed = [(compile, flag) for compile, flag in calls if flag]
            if not missed or not all(c.line.lacks("-lineinfo") and not c.line.watched() for c, _ in calls):
                continue
            (first, flag), program = missed[0], program_of(command)
            configs = listing(c.config for c, other in missed if c.variant == first.variant and other.text == flag.text)
            message = (
                f"This calls nvcc without the {flag.text} that targets get in "
                f"{wording.with_variant(configs, first.variant)}. "
                f"For the kernels of {first.target}, {wording.cost_of_missing(flag.text)}. Pass it here too."
            )
            change = PassProjectFlags(
                title="Pass the project's debug flags",
                compiles=[call.compile for call in calls],
                command=command,
                flags=[call.project_flag for call in calls],
            )
            related = (Related(flag.span, "targets get it from here"),) if flag.span else ()
            yield Finding(NAME, Severity.WARNING, program.span, message, (change,), related)


def _project_flag(build: CMakeBuild, compile: CMakeCompile) -> Flag | None:
    target_flags, site, evaluation = build.target_flags(), compile.site, build.evaluation
    maker = target_flags.maker(site)
    flags = list(target_flags.of_variables(site, "CUDA").flags) if "CUDA" in evaluation.languages else []
    flags += maker.each(target_flags.context(site, "CUDA").items(site.directory.properties.get(OPTIONS, [])), OPTIONS)
    if evaluation.findcuda_calls:
        for name in (flags_variable(Kind.FINDCUDA), flags_variable(Kind.FINDCUDA, compile.build_type)):
            flags += maker.reread(evaluation.final(site.directory, name), name)
    found = [flag for flag in flags if flag.text in DEBUG_OR_LINES and not flag.guard]
    return max(found, key=lambda flag: flag.text in DEVICE_DEBUG, default=None)
