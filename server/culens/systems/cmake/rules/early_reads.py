"""Finds a variable of the project's own that is handed to the compiles before a flag is put into it."""

import re

from culens.systems.cmake.channels import Kind
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Place
from culens.systems.cmake.file_names import LISTS_NAME
from culens.systems.cmake.rules import text_search, unread
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.traces import CMakeTrace

_ONLY_ONCE = ("if", "block")


def early_read(project: EvaluatedProject, trace: CMakeTrace) -> tuple[Command, list[CMakeCompile]] | None:
    """The first command that reads it too early, with its compiles. None if any read could be in time."""
    write = trace.last_store().write
    setter = write.site.command
    # A cache entry is there at the next configure, and an included file may run again.
    if write.place is not Place.VARIABLE or not setter.source.path.endswith(LISTS_NAME) or not _runs_once(setter):
        return None
    earlier = [
        command
        for command in text_search.commands_naming(project, write.name)
        if command.source is setter.source and command.start < setter.start and _runs_once(command)
    ]
    readers = [command for command in earlier if f"${{{write.name}}}" in command.inner_text]
    if not readers or not unread.is_left_in_own_variables(project, trace, apart_from=earlier):
        return None
    lacking = project.meant_for(trace, write)
    folder = write.site.directory.source_dir
    for reader in readers:
        if compiles := [compile for compile in lacking if _gives_flags_to(reader, folder, compile)]:
            return reader, compiles
    return None


def _runs_once(command: Command) -> bool:
    return all(block.name in _ONLY_ONCE for block in command.enclosing())


def _gives_flags_to(reader: Command, folder: str, compile: CMakeCompile) -> bool:
    words = [argument.text for argument in reader.arguments]
    directory = compile.evaluation.directories.get(folder, compile.site.directory)
    declaring = compile.site.seen_from(directory).outermost
    is_declared_later = declaring.source is reader.source and declaring.start > reader.start
    if compile.kind is Kind.FINDCUDA:
        if reader is compile.site.command:
            return "OPTIONS" in words
        return is_declared_later and _assigns(reader, "CUDA_NVCC_FLAGS", compile)
    if reader.name == "target_compile_options":
        project_name = compile.evaluation.final(directory, "PROJECT_NAME")
        return words[0].replace("${PROJECT_NAME}", project_name) == compile.target and "INTERFACE" not in words
    if reader.name == "add_compile_options":
        return is_declared_later
    return _assigns(reader, "CMAKE_CUDA_FLAGS", compile)


def _assigns(command: Command, variable: str, compile: CMakeCompile) -> bool:
    """To the variable, or to its twin for the compile's configuration."""
    pattern = rf"{variable}(?:_{re.escape(compile.build_type.upper())})?"
    return re.fullmatch(pattern, text_search.assigned_by(command)) is not None
