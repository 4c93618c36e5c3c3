"""Adds, moves and rewrites whole statements, for the faults that are not in one flag."""

import re
from collections.abc import Iterator

from culens.systems.cmake.changes import (
    EnableCuda,
    GiveByConfiguration,
    MakeDefaultBuildType,
    PassProjectFlags,
    SetArchitecturesInTime,
)
from culens.systems.cmake.compiles import only_cmake
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.conditions import in_configs, under
from culens.systems.cmake.fixes.placing import Addition, Placer
from culens.systems.cmake.fixes.relocation import placements_at
from culens.systems.cmake.fixes.removing import does_nothing, remove, without
from culens.systems.cmake.syntax import command_of, parse
from culens.text.source import Edit

_VARIABLE = "nvcc_debug_flags"


def make_default_build_type(change: MakeDefaultBuildType) -> Iterator[list[Edit]]:
    command = change.command
    yield [edits.replace(command.span, edits.conditional("NOT CMAKE_BUILD_TYPE", [command.span.text], command))]


def enable_cuda(project: EvaluatedProject, change: EnableCuda) -> Iterator[list[Edit]]:
    source = project.snapshot.files.read(change.top_file)
    calls = [command for command in parse(source).commands if command.name == "project"] if source else []
    if calls and project.first.minimum >= (3, 8):
        yield [edits.insert_after(calls[0].top_statement(), [edits.call("enable_language", "CUDA", calls[0])])]


def set_architectures_in_time(change: SetArchitecturesInTime) -> Iterator[list[Edit]]:
    """Moves the statement, if it is about nothing else and needs nothing that is set later."""
    command, statement = change.command, change.command.top_statement()
    others = [other for other in parse(command.source).between(statement.start, statement.end) if other is not command]
    is_alone = all(other.name in ("endif", "message") or "CUDA_ARCHITECTURES" in other.inner_text for other in others)
    is_literal = re.fullmatch(
        r"\s*\w+(?:[\s;\"]+\d+[af]?(?:-real|-virtual)?)+\"?(?:\s+CACHE.*|\s*)", command.inner_text, re.S
    )
    if is_alone and is_literal and change.taker.source is command.source:
        yield edits.move_above([statement], change.taker.top_statement())


def give_by_configuration(project: EvaluatedProject, change: GiveByConfiguration) -> Iterator[list[Edit]]:
    """Takes the flag out of the `if`, and gives it by configuration after it."""
    word, command, block = change.word, command_of(change.word), change.branch.block
    write = next((write for write in project.trace_of(word).writes() if write.site.command is command), None)
    if command is None or write is None or command.block is not block:
        return
    is_alone = len(block.branches) == 1 and block.branches[0].body == [command]
    placer = Placer([Addition(word.text, in_configs([change.config]))], only_cmake(change.compiles))
    for placement in placements_at(placer, write, write.site):
        if is_alone and does_nothing(without(command, [word])):
            yield [edits.replace(block.span, placement.lines)]
        else:
            yield [*remove([word]), edits.insert_after(block.span, placement.lines)]


def pass_project_flags(change: PassProjectFlags) -> Iterator[list[Edit]]:
    """As they are, or by configuration, or else picked out of CMAKE_CUDA_FLAGS."""
    command = change.command
    configs: dict[str, list[str]] = {}
    for compile, flag in zip(change.compiles, change.flags, strict=True):
        if flag:
            configs.setdefault(flag.text, []).append(compile.build_type)
    given = {
        (compile.build_type, flag and flag.text) for compile, flag in zip(change.compiles, change.flags, strict=True)
    }
    if len(configs) == 1 and all(change.flags):
        yield edits.give_to_nvcc(command, *configs)
    if len(given) == len(dict(given)) and only_cmake(change.compiles)[0].evaluation.minimum >= (3, 8):
        options = [under(in_configs(configs[text]).expression, text) for text in sorted(configs)]
        yield edits.give_to_nvcc(command, " ".join(options))
    if passing := edits.give_to_nvcc(command, f"${{{_VARIABLE}}}"):
        lines = [
            edits.call("separate_arguments", f'{_VARIABLE} UNIX_COMMAND "${{CMAKE_CUDA_FLAGS}}"', command),
            edits.call("list", f'FILTER {_VARIABLE} INCLUDE REGEX "^({"|".join(sorted(configs))})$"', command),
        ]
        yield [edits.insert_before(command.span, lines), *passing]
