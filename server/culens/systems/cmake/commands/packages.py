"""find_package and the other searches. CUDA and REQUIRED packages are taken as found; the rest is undecided."""

import os

from culens.model import heuristics
from culens.systems.cmake.commands.flow import find_module, include_source
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.commands.project import enable_languages, nvcc_path
from culens.systems.cmake.commands.searching import find_config_file, find_in_the_project
from culens.systems.cmake.conditions import is_false, is_true
from culens.systems.cmake.errors import at_least
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.text.source import Source
from culens.toolchain.toolkit import dotted

_ONLY_FOR_CONFIG_FILES = frozenset(("CONFIG", "NO_MODULE", "NAMES", "CONFIGS", "HINTS", "PATHS", "PATH_SUFFIXES"))
_PACKAGE_KEYWORDS = _ONLY_FOR_CONFIG_FILES | frozenset(
    """EXACT QUIET MODULE REQUIRED OPTIONAL COMPONENTS OPTIONAL_COMPONENTS GLOBAL NO_POLICY_SCOPE BYPASS_PROVIDER
    REGISTRY_VIEW NO_DEFAULT_PATH NO_PACKAGE_ROOT_PATH NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH
    NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_PACKAGE_REGISTRY NO_CMAKE_INSTALL_PREFIX NO_CMAKE_SYSTEM_PACKAGE_REGISTRY
    CMAKE_FIND_ROOT_PATH_BOTH ONLY_CMAKE_FIND_ROOT_PATH NO_CMAKE_FIND_ROOT_PATH""".split()  # noqa: SIM905
)


def _find_package(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name = arguments[0]
    if is_true(run.value(f"CMAKE_DISABLE_FIND_PACKAGE_{name}")):
        run.set(f"{name}_FOUND", None)
        return
    run.result.packages.add(name)
    if name in ("CUDA", "CUDAToolkit"):
        _find_toolkit(run, name)
        return
    required = "REQUIRED" in arguments or is_true(run.value(f"CMAKE_REQUIRE_FIND_PACKAGE_{name}"))
    given = sections(arguments[1:], _PACKAGE_KEYWORDS)
    module = None if given.keys() & _ONLY_FOR_CONFIG_FILES else find_module(run, "Find" + name)
    config = None if module or "MODULE" in given else find_config_file(run, name, given)
    file = module or config
    if file and all(caller.source is not file for caller in (*run.callers, run.command)):
        if config:
            run.set_cache(f"{name}_DIR", slashed(os.path.dirname(config.path)))
            run.set(f"{name}_FOUND", "1")
        _include_package_file(run, file, _find_variables(name, given, required))
    else:
        prefix = name.upper() + "_"
        if prefix not in run.package_prefixes:
            run.package_prefixes += (prefix,)
        if heuristics.may_know_cuda(name):
            run.result.last_foreign_step = run.result.steps
        _mark_found(run, name, required)
    if required:
        _mark_found(run, name, True)
    if name in ("Torch", "Caffe2"):  # a CUDA build of PyTorch enables the language for its users
        enable_languages(run, ["CUDA"])


def _find_variables(name: str, given: dict[str, list[str]], required: bool) -> dict[str, str]:
    """What a package's file is told about the call."""
    needed, optional = given.get("REQUIRED", []) + given.get("COMPONENTS", []), given.get("OPTIONAL_COMPONENTS", [])
    facts = {"COMPONENTS": ";".join(needed + optional)}
    facts |= {f"REQUIRED_{component}": str(int(component in needed)) for component in needed + optional}
    if required:
        facts["REQUIRED"] = "1"
    if "QUIET" in given:
        facts["QUIETLY"] = "1"
    for wanted in given[""][:1]:
        version = wanted.partition("...")[0]
        parts = version.split(".")
        facts |= {"VERSION": version, "VERSION_COMPLETE": wanted, "VERSION_COUNT": str(len(parts))}
        facts |= zip(
            ("VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH", "VERSION_TWEAK"), [*parts, "0", "0", "0"], strict=False
        )
        facts["VERSION_EXACT"] = str(int("EXACT" in given))
    return {"CMAKE_FIND_PACKAGE_NAME": name} | {f"{name}_FIND_{key}": value for key, value in facts.items()}


def _include_package_file(run: Interpreter, file: Source, variables: dict[str, str]) -> None:
    """The variables last as long as the call."""
    outer = {name: run.variables[name] for name in variables if name in run.variables}
    run.variables.update(variables)
    include_source(run, file)
    for name in variables:
        run.variables.pop(name, None)
    run.variables.update(outer)


def _mark_found(run: Interpreter, name: str, required: bool) -> None:
    found = "TRUE" if required else run.unsettled.setdefault(f"{name}_FOUND", run.uncertainty.harmless())
    for spelling in {name, name.upper()}:
        run.set(f"{spelling}_FOUND", found)


def _find_toolkit(run: Interpreter, name: str) -> None:
    named = run.value("CUDA_TOOLKIT_ROOT_DIR") or run.value("CUDAToolkit_ROOT") or run.value("CMAKE_CUDA_COMPILER")
    version = run.result.toolkit if "CUDA" in run.result.languages else run.choose_toolkit(named)
    nvcc = nvcc_path(run)
    root = nvcc.removesuffix("/bin/nvcc")
    parts = [str(number) for number in (*version, 0, 0)[:3]] if version else [root] * 3
    facts = dict(zip(("VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH"), parts, strict=True))
    facts |= {
        "FOUND": "TRUE",
        "INCLUDE_DIRS": root + "/include",
        "BIN_DIR": root + "/bin",
        "LIBRARY_DIR": root + "/lib",
    }
    facts["VERSION"] = facts["VERSION_STRING"] = dotted(version[:2] if name == "CUDA" else version) or root
    run.variables.update({f"{name}_{key}": value for key, value in facts.items()})
    run.cache.setdefault(f"{name}_NVCC_EXECUTABLE", nvcc)
    if name == "CUDAToolkit":
        run.variables.update(CUDATOOLKIT_FOUND="TRUE", CUDAToolkit_LIBRARY_ROOT=root, CUDAToolkit_TARGET_DIR=root)
        return
    run.variables["CUDA_LIBRARIES"] = root + "/lib/libcudart.so"
    for key, value in {"NVCC_FLAGS": "", "PROPAGATE_HOST_FLAGS": "ON", "TOOLKIT_ROOT_DIR": root + "/"}.items():
        run.cache.setdefault("CUDA_" + key, value)
    if run.result.findcuda is None:
        run.result.findcuda = run.site()
        run.result.findcuda_hidden = run.policy(146) and find_module(run, "FindCUDA") is None


def _find(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name = arguments[0]
    if is_false(run.value(name)) or name in run.unsettled:
        run.variables.pop(name, None)
        if run.command.name == "find_program" and "nvcc" in arguments:
            run.cache[name] = nvcc_path(run)
        elif found := find_in_the_project(run, arguments):
            run.cache[name] = found
        elif "REQUIRED" in arguments:
            run.cache[name] = run.uncertainty.harmless() + "/found"  # with a slash, an unknown counts as true
        else:
            run.cache[name] = run.uncertainty.harmless()


def _handle_standard_arguments(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    _mark_found(run, arguments[0], run.value(f"{arguments[0]}_FIND_REQUIRED") == "1")


def _pkg_config(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    run.package_prefixes += (arguments[0].upper() + "_",)
    _mark_found(run, arguments[0], "REQUIRED" in arguments)


COMMANDS: dict[str, Handler | None] = {
    "find_package": _find_package,
    "find_dependency": _find_package,
    **dict.fromkeys(("find_library", "find_path", "find_file", "find_program"), _find),
    "find_package_handle_standard_args": _handle_standard_arguments,
    **dict.fromkeys(("pkg_check_modules", "pkg_search_module"), _pkg_config),
}
