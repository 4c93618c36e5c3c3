"""find_package and the other searches. CUDA and REQUIRED packages are taken as found; the rest is undecided."""

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from culens.model import heuristics
from culens.systems.cmake.commands import fetchcontent
from culens.systems.cmake.commands.config_files import Keywords, config_files
from culens.systems.cmake.commands.flow import find_module, include_source, load
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.package_versions import offer_of, request_variables, version_variables
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.commands.project import enable_languages, nvcc_path
from culens.systems.cmake.commands.searching import find_in_the_project
from culens.systems.cmake.conditions import is_false, is_true, truth_of
from culens.systems.cmake.errors import at_least
from culens.systems.cmake.evaluation import Reach
from culens.systems.cmake.interpreter import Exit, Handler, Interpreter
from culens.systems.cmake.uncertain import negation
from culens.text.source import Source
from culens.toolchain.command_line import ALWAYS, Guard
from culens.toolchain.toolkit import dotted

_ONLY_FOR_CONFIG_FILES = frozenset(
    """CONFIG NO_MODULE NAMES CONFIGS HINTS PATHS PATH_SUFFIXES NO_DEFAULT_PATH NO_PACKAGE_ROOT_PATH NO_CMAKE_PATH
    NO_CMAKE_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_PACKAGE_REGISTRY
    NO_CMAKE_INSTALL_PREFIX NO_CMAKE_SYSTEM_PACKAGE_REGISTRY CMAKE_FIND_ROOT_PATH_BOTH ONLY_CMAKE_FIND_ROOT_PATH
    NO_CMAKE_FIND_ROOT_PATH""".split()  # noqa: SIM905
)
_BEFORE_A_VERSION = ("", "EXACT", "QUIET", "MODULE", "CONFIG", "NO_MODULE", "GLOBAL", "NO_POLICY_SCOPE")
_PACKAGE_KEYWORDS = _ONLY_FOR_CONFIG_FILES | {
    *_BEFORE_A_VERSION, "REQUIRED", "OPTIONAL", "COMPONENTS", "OPTIONAL_COMPONENTS", "BYPASS_PROVIDER", "REGISTRY_VIEW",
}  # fmt: skip


class _Request(NamedTuple):
    """One call of find_package()."""

    name: str
    given: Keywords
    required: bool
    version: str
    exact: bool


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
    request = _request(run, name, sections(arguments[1:], _PACKAGE_KEYWORDS))
    _fetch_or_search(run, request)
    if request.required:
        _mark_found(run, name, True)
    if name in ("Torch", "Caffe2"):  # a CUDA build of PyTorch enables the language for its users
        enable_languages(run, ["CUDA"])


def _request(run: Interpreter, name: str, given: Keywords) -> _Request:
    by_default = "OPTIONAL" not in given and is_true(run.value("CMAKE_FIND_REQUIRED"))
    required = "REQUIRED" in given or by_default or is_true(run.value(f"CMAKE_REQUIRE_FIND_PACKAGE_{name}"))
    version = next((given[keyword][0] for keyword in _BEFORE_A_VERSION if given.get(keyword)), "")
    exact = "EXACT" in given
    if not version and f"{name}_FIND_MODULE" in run.variables:  # a module's own call inherits what it was asked for
        version = run.variables.get(f"{name}_FIND_VERSION_COMPLETE", "")
        exact = run.variables.get(f"{name}_FIND_VERSION_EXACT") == "1"
    return _Request(name, given, required, version, exact)


def _fetch_or_search(run: Interpreter, request: _Request) -> None:
    """FetchContent goes before all else, if it was told to."""
    for name in request.given.get("NAMES") or [request.name]:
        content = fetchcontent.declared(run, name)
        if content.overrides_find_package and not content.guard & negation(run.guard):
            is_declared = run.uncertainty.holds(content.guard - run.guard)
            run.branch(is_declared, partial(_fetch, run, request, name), partial(_search, run, request))
            return
        if not content.overrides_find_package and fetchcontent.redirected_config_file(run, name):
            _use_what_is_fetched(run, request, name)
            return
    _search(run, request)


def _fetch(run: Interpreter, request: _Request, name: str) -> None:
    fetchcontent.make_available(run, [name])
    _use_what_is_fetched(run, request, name)


def _use_what_is_fetched(run: Interpreter, request: _Request, name: str) -> None:
    if path := fetchcontent.redirected_config_file(run, name):
        _try_config_files(run, request, [(ALWAYS, path)])
    else:
        _search(run, request)


def _search(run: Interpreter, request: _Request) -> None:
    name, given = request.name, request.given
    module = None if given.keys() & _ONLY_FOR_CONFIG_FILES else find_module(run, "Find" + name)
    prefers_config = is_true(run.value("CMAKE_FIND_PACKAGE_PREFER_CONFIG"))
    wants_config = "MODULE" not in given and (module is None or prefers_config)
    _try_config_files(run, request, config_files(run, name, given) if wants_config else [], module)


def _try_config_files(
    run: Interpreter, request: _Request, files: Sequence[tuple[Guard, str]], module: Source | None = None
) -> None:
    """Runs the first whose version is accepted, or else the module."""
    for at, (guard, path) in enumerate(files):
        if guard & negation(run.guard):
            continue
        is_accepted, version = offer_of(run, path, request.name, request.version, request.exact)
        if is_accepted is False:
            continue
        others = files[at + 1 :]
        if request.required and not others and not module:  # it is taken as found, and no other is in sight
            is_accepted = True
        is_used = run.uncertainty.both(run.uncertainty.holds(guard - run.guard), is_accepted)
        use = partial(_use_config_file, run, request, path, version)
        run.branch(is_used, use, partial(_try_config_files, run, request, others, module))
        return
    if module and not _is_running(run, module):
        _include_package_file(run, module, _find_variables(run, request) | {f"{request.name}_FIND_MODULE": "1"})
    else:
        _leave_to_the_machine(run, request)


def _is_running(run: Interpreter, file: Source) -> bool:
    return any(caller.source is file for caller in (*run.callers, run.command))


def _use_config_file(run: Interpreter, request: _Request, path: str, version: str) -> None:
    name, source = request.name, load(run, path)
    run.set_cache(f"{name}_DIR", slashed(os.path.dirname(path)))
    run.set(f"{name}_CONFIG", slashed(path))
    run.set(f"{name}_FOUND", "1")
    for variable, value in version_variables(run, f"{name}_VERSION", version).items():
        run.set(variable, value or None)
    if source is None:
        _leave_to_the_machine(run, request)
        reason = f"{os.path.basename(path)} is made from values that are not known"
        run.note_gap(f"{reason}, so flags that it sets are not seen. Configure once.", Reach.DIRECTORY)
    elif not _is_running(run, source):
        _include_package_file(run, source, _find_variables(run, request), path)


def _leave_to_the_machine(run: Interpreter, request: _Request) -> None:
    prefix = request.name.upper() + "_"
    if prefix not in run.package_prefixes:
        run.package_prefixes += (prefix,)
    run.result.outside_packages.add(request.name)
    if heuristics.may_know_cuda(request.name):
        run.result.last_foreign_step = run.result.steps
    _mark_found(run, request.name, request.required)


def _find_variables(run: Interpreter, request: _Request) -> dict[str, str]:
    """What a package's file is told about the call."""
    name, given = request.name, request.given
    needed = [item for keyword in ("REQUIRED", "OPTIONAL", "COMPONENTS") for item in given.get(keyword, ())]
    components = needed + given.get("OPTIONAL_COMPONENTS", [])
    facts = {f"REQUIRED_{component}": str(int(component in needed)) for component in components}
    if components or f"{name}_FIND_MODULE" not in run.variables:
        facts["COMPONENTS"] = ";".join(components)
    if request.required:
        facts["REQUIRED"] = "1"
    if "QUIET" in given:
        facts["QUIETLY"] = "1"
    variables = {"CMAKE_FIND_PACKAGE_NAME": name} | {f"{name}_FIND_{key}": value for key, value in facts.items()}
    if request.version:
        variables |= request_variables(run, name, request.version)
        variables[f"{name}_FIND_VERSION_EXACT"] = str(int(request.exact))
    return variables


def _include_package_file(run: Interpreter, file: Source, variables: dict[str, str], path: str = "") -> None:
    """The variables last as long as the call."""
    outer = {name: run.variables[name] for name in variables if name in run.variables}
    run.variables.update(variables)
    include_source(run, file, path=path)
    for name in variables:
        run.variables.pop(name, None)
    run.variables.update(outer)


def _find_dependency(run: Interpreter, arguments: list[str]) -> Exit | None:
    """It searches as its own package is searched for, and leaves that package's file if it finds nothing."""
    at_least(1, arguments)
    package = run.value("CMAKE_FIND_PACKAGE_NAME")
    keywords = {"QUIET": f"{package}_FIND_QUIETLY", "REQUIRED": f"{package}_FIND_REQUIRED"}
    passed_on = [keyword for keyword, variable in keywords.items() if is_true(run.variables.get(variable, ""))]
    _find_package(run, arguments + passed_on)

    def give_up() -> Exit:
        run.set(f"{package}_FOUND", "False")
        return Exit.RETURN

    return run.branch(truth_of(run, run.value(f"{arguments[0]}_FOUND")), lambda: None, give_up)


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
    "find_dependency": _find_dependency,
    **dict.fromkeys(("find_library", "find_path", "find_file", "find_program"), _find),
    "find_package_handle_standard_args": _handle_standard_arguments,
    **dict.fromkeys(("pkg_check_modules", "pkg_search_module"), _pkg_config),
}
