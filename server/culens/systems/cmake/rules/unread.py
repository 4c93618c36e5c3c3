"""Decides that nothing reads a variable, and says why."""

import os
import re
from collections.abc import Sequence

from culens.model import heuristics
from culens.systems.cmake.channels import Kind
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.rules import text_search
from culens.systems.cmake.syntax import Command, command_of
from culens.systems.cmake.traces import CMakeTrace, TracedWrite
from culens.systems.cmake.uncertain import readable
from culens.text.pattern import lazy
from culens.text.spelling import near_miss
from culens.toolchain.arguments import UNKNOWN_MARK, parse_arguments
from culens.toolchain.options import fails_on_host
from culens.toolchain.words import has_watched, watched_in

_FLAGS_NAME = lazy(r"(?i)(?=.*(?:CUDA|NVCC))(?:CMAKE|CUDA|NVCC)_?\w*(?:FLAG|OPTION|OPTS)\w*")
_HOST_VARIABLE = lazy(r"CMAKE_(?:C|CXX|EXE_LINKER|SHARED_LINKER)_FLAGS\w*")
_REAL_NAMES = ("CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS", "CMAKE_CUDA_FLAGS_DEBUG", "CUDA_NVCC_FLAGS_DEBUG")
_FINDCUDA_COMMAND = r"(?i)\bcuda_(?:add_[le]|compile|wrap)"
_ENABLES_CUDA = r"(?i)\b(?:enable_language|project)\s*\([^)]*\sCUDA\b|enable_language\s*\(CUDA"
_GIVES_FLAGS = lazy(r"(?i)compile_(?:options|flags)|cuda|nvcc")
_READ_BY_MODULES = ("CMAKE_", "CPACK_", "CTEST_", "SWIG_", "DOXYGEN_")
_FOR_OTHER_PROJECTS = lazy(r"Find\w+\.cmake|.*(?:Config|-config)\.cmake")


def why_unread(project: EvaluatedProject, store: TracedWrite, meant_for: list[CMakeCompile]) -> str:
    """For a variable that is named like one of the build's. Empty unless it is certain that nothing reads it."""
    write, evaluation = store
    name = write.name
    if evaluation.last_foreign_step > write.site.step or text_search.is_read(project, name):
        return ""
    if name.startswith("ENV{"):
        return _in_the_environment(project, store)
    configs = "|".join(re.escape(config.upper()) for config in project.configs)
    if re.fullmatch(rf"CUDA_NVCC_FLAGS(?:_(?:{configs}))?", name):
        if any(text_search.commands_matching(project, _FINDCUDA_COMMAND)):
            return ""
        return f"only FindCUDA's cuda_add_* commands read {name}, and this project has none"
    if re.fullmatch(rf"CMAKE_CUDA_(?:FLAGS(?:_(?:{configs}))?(?:_INIT)?|ARCHITECTURES)", name):
        if any(compile.kind is Kind.NATIVE for compile in project.compiles()) or may_go_native(project, store):
            return ""
        return f"FindCUDA's targets do not read {name}" if any(c.kind is Kind.FINDCUDA for c in meant_for) else ""
    if _HOST_VARIABLE.fullmatch(name):
        if evaluation.nvcc_scripts:
            return ""
        return f"{name} is for the host {'linker' if 'LINKER' in name else 'compiler'}"
    if _FLAGS_NAME.fullmatch(name) or near_miss(name, _REAL_NAMES):
        return f"nothing reads a variable called {name}"
    typo = _misspelt_read(project, name) if write.place is Place.VARIABLE else ""
    if not typo or (_may_be_another_tools(write) and not _is_read_for_compiles(project, typo)):
        return ""
    return f"nothing reads {name}, while ${{{typo}}} is read and never set"


def _may_be_another_tools(write: Write) -> bool:
    """Whether a value's only debug flag is -G, and neither its neighbours nor any name around it points to nvcc."""
    if not has_watched(write.new) or any(word.text != "-G" for word in watched_in(write.new)):
        return False
    words = set(re.split(r"[\s;=:>]+", readable(write.new))) - {"-G"}
    if "-g" in words or any(map(fails_on_host, words)):
        return False
    heads = [block.head.inner_text for block in write.site.command.enclosing()]
    names = re.findall(r"\w+", " ".join([write.name, *heads, readable(write.new)]))
    return not any(map(heuristics.may_be_for_kernels, names))


def _is_read_for_compiles(project: EvaluatedProject, name: str) -> bool:
    commands = text_search.commands_naming(project, name)
    return any(_GIVES_FLAGS.search(command.span.text) for command in commands)


def _misspelt_read(project: EvaluatedProject, name: str) -> str:
    text = "\n".join(source.text for source in text_search.sources_of(project))
    alike = (other for other in dict.fromkeys(re.findall(r"\$\{(\w+)\}", text)) if near_miss(other, [name]))
    return next((other for other in alike if not re.search(rf"(?<![\w{{]){other}\b", text)), "")


def may_go_native(project: EvaluatedProject, store: TracedWrite) -> bool:
    if "CUDA" in store.evaluation.languages:
        return text_search.may_make_targets_after(store.evaluation, store.write.site)
    return any(text_search.commands_matching(project, _ENABLES_CUDA))


def _in_the_environment(project: EvaluatedProject, store: TracedWrite) -> str:
    write, evaluation = store
    variable, enabled = write.name[4:-1], evaluation.languages.get("CUDA")
    for command in text_search.commands_matching(project, r"(?i)\b(?:execute_process|exec_program)\b"):
        if not heuristics.prints_no_flags(_program_words(command.inner_text)):
            return ""  # it inherits the environment, and may be a build
    if variable not in ("CUDAFLAGS", "CUDAARCHS"):
        return f"set({write.name}) lasts only while CMake configures, so the build never sees it"
    if enabled is None:
        may_be_enabled = any(text_search.commands_matching(project, _ENABLES_CUDA))
        return "" if may_be_enabled else f"only CMake's own CUDA language reads {variable}, and it is not enabled"
    if not write.site.cuda_enabled or not enabled.guard <= write.site.guard:
        return ""
    place = project.snapshot.place(enabled.command.span)
    return f"CMake reads {variable} only when CUDA is enabled, which {enabled.command.name}() at {place} has done"


def _program_words(arguments: str) -> list[str]:
    """Without the keywords and the names of variables, which say nothing about what is run."""
    return re.sub(r"\$\{\w+_DIR\}|\b\w+_(?:VARIABLE|DIRECTORY)\s+\S+", " ", arguments).split()


def may_be_for_another_tool(trace: CMakeTrace) -> bool:
    """Linkers, `ls` and CMake itself have a -G too."""
    return all(_may_be_another_tools(write) for write, _ in trace.stores)


def is_left_in_own_variables(project: EvaluatedProject, trace: CMakeTrace, apart_from: Sequence[Command] = ()) -> bool:
    """Whether a flag only ever goes into variables of the project's own, from which nothing could take it on."""
    carriers = {write.site.command for write in trace.writes()}
    if command_of(trace.word) not in carriers or not all(_is_private(project, store) for store in trace.stores):
        return False
    names = {write.name for write, _ in trace.stores}
    return not any(
        text_search.is_read(project, name, apart_from={*carriers, *apart_from})
        or text_search.may_be_computed(project, name)
        for name in names
    )


def _is_private(project: EvaluatedProject, store: TracedWrite) -> bool:
    """A variable of flags that neither CMake, nor a package, nor a project around this one can be meant to read."""
    write, evaluation = store
    name, site = write.name, write.site
    if write.place not in (Place.VARIABLE, Place.PARENT, Place.CACHE) or not name.isidentifier():
        return False
    packages = tuple(package.upper() + "_" for package in evaluation.packages - {"CUDA"})
    if name.upper().startswith((*_READ_BY_MODULES, *packages, "CUDA_NVCC_")):
        return False
    if evaluation.last_foreign_step > site.step or _FOR_OTHER_PROJECTS.fullmatch(
        os.path.basename(site.command.source.path)
    ):
        return False
    if write.place is Place.CACHE and (project.nested or "INTERNAL" in site.command.inner_text):
        return False
    if write.place is Place.PARENT and not site.local and site.directory.has_project:
        return False
    return _holds_only_options(write.new)


def _holds_only_options(value: str) -> bool:
    """Not a sentence about a flag, and not CMake's own `-G Ninja`."""
    words = re.sub(r"\$<[^;\s]*:|SHELL:|[>;]", " ", readable(value)).split()
    return all(option.name or UNKNOWN_MARK in option.value for option in parse_arguments(words)) and not re.search(
        rf"-G[;\s\"]+{UNKNOWN_MARK}", readable(value)
    )
