"""The commands of FindCUDA, which reads its variables when a target is declared."""

import os
from functools import partial

from culens.model.compile import STANDARD_CONFIGS
from culens.systems.cmake.commands import select_architectures
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.targets import LIBRARY_KINDS, MODIFIERS, add_target
from culens.systems.cmake.conditions import is_true
from culens.systems.cmake.errors import at_least
from culens.systems.cmake.evaluation import FindCudaCall
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import has_unknown, readable
from culens.text.traced import join

OBJECT_SUFFIX = ".findcuda.o"
"""Marks a generated object, so that the target which lists it is known to hold the source."""

_READ = ("CUDA_NVCC_FLAGS", "CMAKE_CXX_FLAGS", "CUDA_PROPAGATE_HOST_FLAGS", "CUDA_BUILD_EMULATION")
_NO_BEARING = (
    "cuda_include_directories", "cuda_add_cublas_to_target", "cuda_add_cufft_to_target", "cuda_build_clean_target",
    "cuda_add_cuda_include_once", "cuda_find_helper_file", "cuda_include_nvcc_dependencies",
    "cuda_find_library_local_first", "cuda_find_host_program", "find_cuda_helper_libs",
)  # fmt: skip


def _wrap(run: Interpreter, target: str, kind: str, arguments: list[str]) -> list[str]:
    """Records the compiles, and returns the names of the files that they make."""
    given = sections(arguments, ("OPTIONS",))
    by_phase: dict[str, list[str]] = {}
    for name in given[""]:
        path = run.directory.resolve(readable(name))
        properties = run.directory.source_properties.get(path, {})
        own_kind = "".join(properties.get("CUDA_SOURCE_PROPERTY_FORMAT", ()))
        if has_unknown(name):
            run.escape_cuda_settings()
            run.escape(*arguments)
        elif (path.endswith(".cu") or own_kind) and not is_true("".join(properties.get("HEADER_FILE_ONLY", ()))):
            separable = is_true(run.value("CUDA_SEPARABLE_COMPILATION"))
            phase = "-" + (own_kind or kind).lower().replace("obj", "dc" if separable else "c")
            by_phase.setdefault(phase, []).append(path)
    variables = {name: run.value(name) for name in (*run.cache, *run.variables) if name.startswith(_READ)}
    options = [option for option in given.get("OPTIONS", []) if option not in (*LIBRARY_KINDS, *MODIFIERS)]
    for phase, paths in by_phase.items():
        run.result.findcuda_calls.append(FindCudaCall(run.site(), target, tuple(paths), phase, variables, options))
    return [path.replace(os.sep, "/") + OBJECT_SUFFIX for paths in by_phase.values() for path in paths]


def _add(run: Interpreter, arguments: list[str], executable: bool) -> None:
    at_least(1, arguments)
    generated = _wrap(run, arguments[0], "OBJ", arguments[1:])
    add_target(run, sections(arguments, ("OPTIONS",))[""] + generated, executable)


def _compile(kind: str, run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    run.set(arguments[0], ";".join(_wrap(run, "", kind, arguments[1:])))


def _wrap_sources(run: Interpreter, arguments: list[str]) -> None:
    at_least(3, arguments)
    run.set(arguments[2], ";".join(_wrap(run, arguments[0], arguments[1], arguments[3:])))


def _split_arguments(run: Interpreter, arguments: list[str]) -> None:
    at_least(3, arguments)
    given = sections(arguments[3:], ("OPTIONS",))
    words = [*given[""], *given.get("OPTIONS", [])]
    for_cmake = ("STATIC", "SHARED", "MODULE", *MODIFIERS)
    sources, options = ([word for word in given.get(key, []) if word not in for_cmake] for key in ("", "OPTIONS"))
    for name, items in zip(arguments, (sources, [word for word in words if word in for_cmake], options), strict=False):
        run.set(name, join(";", items) if items else None)


def _parse_options(run: Interpreter, arguments: list[str]) -> None:
    """Appends to PREFIX, or to PREFIX_DEBUG and its like after the name of a configuration."""
    at_least(1, arguments)
    configs = {*map(str.upper, STANDARD_CONFIGS), run.value("CMAKE_BUILD_TYPE").upper()}
    for config, items in sections(arguments[1:], configs - {""}).items():
        name = f"{arguments[0]}_{config}".removesuffix("_")
        if items:
            run.set(name, join(";", [*filter(None, [run.value(name)]), *items]))


def _name_a_file(run: Interpreter, arguments: list[str], at: int) -> None:
    """For the commands that only work out a path."""
    at_least(at + 1, arguments)
    run.set(arguments[at], run.uncertainty.harmless() + "/generated.o")


def _link_objects(run: Interpreter, arguments: list[str]) -> None:
    """The device link takes the same flags as the compiles, and changes no kernel's state."""
    run.hand_over(arguments)


COMMANDS: dict[str, Handler | None] = {
    "cuda_add_library": partial(_add, executable=False),
    "cuda_add_executable": partial(_add, executable=True),
    "cuda_compile": partial(_compile, "OBJ"),
    **{f"cuda_compile_{kind.lower()}": partial(_compile, kind) for kind in ("PTX", "CUBIN", "FATBIN")},
    "cuda_compile_base": _wrap_sources,
    "cuda_wrap_srcs": _wrap_sources,
    "cuda_get_sources_and_options": _split_arguments,
    "cuda_parse_nvcc_options": _parse_options,
    "cuda_compute_separable_compilation_object_file_name": partial(_name_a_file, at=0),
    "cuda_compute_build_path": partial(_name_a_file, at=1),
    "cuda_link_separable_compilation_objects": _link_objects,
    **select_architectures.COMMANDS,
    **dict.fromkeys(_NO_BEARING),
}
