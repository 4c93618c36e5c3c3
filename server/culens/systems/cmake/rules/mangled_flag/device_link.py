"""FindCUDA splits its variables at spaces for a compile, and not for its device link."""

from collections.abc import Iterator

from culens.model.finding import Finding
from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.changes import SplitVariable
from culens.systems.cmake.compiles import CMakeBuild
from culens.systems.cmake.rules.mangled_flag.finding import mangled
from culens.systems.cmake.syntax import Command, command_of
from culens.systems.cmake.uncertain import is_certain
from culens.text.traced import marks_of
from culens.toolchain.meaning import Device, interpret
from culens.toolchain.words import watched_in


def check(build: CMakeBuild, reported: set[Command | None]) -> Iterator[Finding]:
    for call in build.evaluation.findcuda_calls:
        command = call.site.command
        if call.phase != "-dc" or not command.name.startswith("cuda_add"):
            continue
        for name in ("CUDA_NVCC_FLAGS", f"CUDA_NVCC_FLAGS_{build.config.upper()}"):
            item = next(filter(_fails_as_one_argument, split_list(call.variables.get(name, ""))), None)
            if item is None:
                continue
            first_word = marks_of(item)[0][1]
            if command_of(first_word) not in reported:
                reported.add(command_of(first_word))
                problem = (
                    f"FindCUDA's device link is given '{item.strip()}' as one argument, "
                    f"so the build fails for target {call.target}."
                )
                change = SplitVariable(title=f"Make {name} a list", compiles=build.compiles, name=name, reader=command)
                yield mangled([*watched_in(item), first_word][0], problem, change)


def _fails_as_one_argument(item: str) -> bool:
    holds_several = " " in item.rstrip() and is_certain(item) and "$<" not in item and bool(marks_of(item))
    return holds_several and interpret((item[:],)).device is Device.ERROR
