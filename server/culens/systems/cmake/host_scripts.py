"""The programs that a project puts before, or in place of, the host's compiler and linker."""

from collections.abc import Iterator

from culens.model import heuristics
from culens.systems.cmake.evaluation import Evaluation, Target
from culens.systems.cmake.state import State
from culens.systems.cmake.uncertain import readable
from culens.text.paths import is_under
from culens.text.source import Source
from culens.toolchain.shell import split_command

_VARIABLES = (
    "CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER", "CMAKE_C_COMPILE_OBJECT", "CMAKE_CXX_COMPILE_OBJECT",
    "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_C_LINKER_LAUNCHER", "CMAKE_CXX_LINKER_LAUNCHER",
)  # fmt: skip
_OF_A_TARGET = ("C_COMPILER_LAUNCHER", "CXX_COMPILER_LAUNCHER", "C_LINKER_LAUNCHER", "CXX_LINKER_LAUNCHER")
_RULES = ("RULE_LAUNCH_COMPILE", "RULE_LAUNCH_LINK")


def host_programs(evaluation: Evaluation, target: Target) -> list[str]:
    """The words of all compilers and launchers for its C and C++ sources, and for its link."""
    directory = target.site.directory
    values = [evaluation.final(directory, name) for name in _VARIABLES]
    values += [target.get(name) for name in _OF_A_TARGET]
    for scope in (target.properties, directory.properties, evaluation.global_properties):
        values += [entry for name in _RULES for entry in scope.get(name, ())]
    return words_of(";".join(values))


def words_of(command: str) -> list[str]:
    """A list's item may be one path with spaces in it, or a line for the shell."""
    items = list(filter(None, readable(command)[:].split(";")))
    return items + [word for item in items if " " in item or '"' in item for word in split_command(item)]


def note_scripts(state: State) -> None:
    """Reads the project's own scripts among them, once all targets are there."""
    result, seen = state.result, set()
    for target in result.all_targets:
        for word in host_programs(result, target) if target.compiles else ():
            if word in seen:
                continue
            seen.add(word)
            path = target.site.directory.resolve(word)
            script = _own_script(state, path)
            if script and heuristics.may_call_nvcc(script):
                result.nvcc_scripts[word] = heuristics.compiles_cxx_with_nvcc(script)
            elif path in state.written_files and any(map(heuristics.may_call_nvcc, _templates_of_scripts(state))):
                result.nvcc_scripts[word] = False
    if any(result.nvcc_scripts.values()) and "CUDA" not in result.languages and not result.findcuda:
        state.choose_toolkit("")


def _own_script(state: State, path: str) -> Source | None:
    if path in state.written_files:
        return Source(path, readable(state.written_files[path])[:])
    files = state.host.files
    if is_under(path, state.result.root.source_dir) and (heuristics.is_a_script(path) or files.head(path, 2) == b"#!"):
        return files.read(path)
    return None


def _templates_of_scripts(state: State) -> Iterator[Source]:
    """The text that `configure_file` makes is not kept, so a script that it writes may come from any of these."""
    return filter(None, (_own_script(state, path) for path in state.result.templates))
