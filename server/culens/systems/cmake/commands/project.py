"""project(), languages and policies: the variables that CMake itself would set."""

import os
import sys

from culens.model import heuristics
from culens.model.variant import SOME_PATH, SOME_VALUE, Origin
from culens.systems.cmake.commands.flow import include
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.errors import BadArguments, at_least, integer
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.state import Policies
from culens.systems.cmake.uncertain import readable, true_unknown
from culens.text.paths import is_under
from culens.text.source import Source
from culens.text.traced import cut, join, split
from culens.toolchain.command_line import compiler_named
from culens.toolchain.launchers import is_nvcc_wrapper
from culens.toolchain.toolkit import default_architecture, dotted, parse_version
from culens.toolchain.words import literal

DEFAULT_FLAGS = {
    "DEBUG": "-g",
    "RELEASE": "-O3 -DNDEBUG",
    "RELWITHDEBINFO": "-O2 -g -DNDEBUG",
    "MINSIZEREL": "-O1 -DNDEBUG",
}
_DEFAULT_COMPILE_RULE = "<CMAKE_CUDA_COMPILER> <DEFINES> <INCLUDES> <FLAGS> -x cu -c <SOURCE> -o <OBJECT>"
_ENVIRONMENT_FLAGS = {"C": "CFLAGS", "CXX": "CXXFLAGS", "CUDA": "CUDAFLAGS"}
_PLATFORMS = {
    "linux": ("Linux", ("UNIX", "LINUX"), "GNU"),
    "darwin": ("Darwin", ("UNIX", "APPLE"), "AppleClang"),
    "win32": ("Windows", ("WIN32",), "MSVC"),
}
SYSTEM, _SYSTEM_SWITCHES, _HOST_COMPILER = _PLATFORMS.get(sys.platform, _PLATFORMS["linux"])


def given_value(origin: str, text: str) -> str:
    """A value from the command line or the environment, marked so that it can be told from the project's own."""
    return literal(Source(f"<{origin}>", text), 0, len(text))


def start(run: Interpreter) -> None:
    """What is set before the first line runs."""
    root, variant = run.result.root, run.result.variant
    processor = os.uname().machine if hasattr(os, "uname") else "AMD64"
    if variant.on_any_machine:
        processor = run.uncertainty.harmless()
    run.variables.update(
        {name: "1" for switch in _SYSTEM_SWITCHES for name in (switch, "CMAKE_HOST_" + switch)},
        CMAKE_SOURCE_DIR=slashed(root.source_dir),
        CMAKE_HOME_DIRECTORY=slashed(root.source_dir),
        CMAKE_BINARY_DIR=slashed(root.binary_dir),
        CMAKE_FIND_PACKAGE_REDIRECTS_DIR=slashed(run.result.redirects_dir),
        CMAKE_GENERATOR=variant.generator or "Unix Makefiles",
        CMAKE_HOST_SYSTEM_NAME=SYSTEM,
        CMAKE_HOST_SYSTEM_PROCESSOR=processor,
        CMAKE_COMMAND="cmake",
        CMAKE_FILES_DIRECTORY="/CMakeFiles",
        CMAKE_CFG_INTDIR=".",
    )
    run.cache.update((name, value) for name, value in variant.defines if name != "CMAKE_BUILD_TYPE")
    for number, (name, value) in enumerate(variant.defines):
        if value == SOME_PATH:
            run.cache[name] = run.uncertainty.harmless() + "/given"  # with a slash, an unknown counts as true
        elif value == SOME_VALUE:
            run.cache[name] = true_unknown(number)
    if variant.origin is not Origin.BUILD_TREE:
        run.untyped.update(run.cache)
    if variant.multi_config:
        run.cache.setdefault("CMAKE_CONFIGURATION_TYPES", "Debug;Release;RelWithDebInfo")
        run.cache.update((name, value) for name, value in variant.defines if name == "CMAKE_BUILD_TYPE")


def imply_project(run: Interpreter) -> None:
    """What CMake does for a top-level file that never calls project()."""
    _project(run, ["Project"])
    run.directory.has_project = False


def _set_policy_version(run: Interpreter, text: str) -> None:
    lowest, _, highest = text.partition("...")
    version = min(parse_version(highest), run.cmake_version()) if highest else parse_version(lowest)
    run.policies = Policies(max(version, parse_version(lowest)))


def _minimum_required(run: Interpreter, arguments: list[str]) -> None:
    at_least(2, arguments)
    if run.directory.parent is None and not run.callers:
        run.result.minimum = parse_version(arguments[1])
    run.variables["CMAKE_MINIMUM_REQUIRED_VERSION"] = arguments[1].partition("...")[0]
    _set_policy_version(run, arguments[1])


def _policy(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    action = arguments[0]
    if action == "SET":
        at_least(3, arguments)
        setting = integer(arguments[1][3:]), arguments[2] == "NEW"
        others = tuple(pair for pair in run.policies.explicit if pair[0] != setting[0])
        run.policies = Policies(run.policies.version, (setting, *others))
    elif action == "VERSION":
        at_least(2, arguments)
        _set_policy_version(run, arguments[1])
    elif action == "PUSH":
        run.policy_stack.append(run.policies)
    elif action == "POP":
        if not run.policy_stack:
            raise BadArguments
        run.policies = run.policy_stack.pop()
    else:
        at_least(3, arguments)
        run.set(arguments[2], run.uncertainty.harmless())


def _project(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name, directory, variables = arguments[0], run.directory, run.variables
    given = sections(arguments[1:], ("VERSION", "DESCRIPTION", "HOMEPAGE_URL", "LANGUAGES", "COMPAT_VERSION"))
    is_top = directory.parent is None
    directory.has_project = True
    version = "".join(given.get("VERSION", [])[:1])
    facts = {"SOURCE_DIR": slashed(directory.source_dir), "BINARY_DIR": slashed(directory.binary_dir)}
    facts["IS_TOP_LEVEL"] = "ON" if is_top else "OFF"
    run.cache.update({f"{name}_{key}": value for key, value in facts.items()})
    if version:
        parts = zip(("MAJOR", "MINOR", "PATCH", "TWEAK"), [*version.split("."), "", "", ""], strict=False)
        facts |= {"VERSION": version} | {f"VERSION_{key}": part for key, part in parts}
        variables.update({f"{name}_{key}": value for key, value in facts.items()})
    facts["NAME"] = name
    variables.update({f"PROJECT_{key}": value for key, value in facts.items()})
    if is_top:
        run.cache.update({f"CMAKE_PROJECT_{key}": value for key, value in facts.items()})
    _include_named_by(run, "CMAKE_PROJECT_INCLUDE_BEFORE")
    if "CMAKE_SIZEOF_VOID_P" not in variables:
        _detect_system(run)
    enable_languages(run, given[""] + given.get("LANGUAGES", []) or ["C", "CXX"])
    _include_named_by(run, "CMAKE_PROJECT_INCLUDE", f"CMAKE_PROJECT_{name}_INCLUDE")


def _include_named_by(run: Interpreter, *variables: str) -> None:
    for variable in variables:
        for path in filter(None, run.value(variable).split(";")):
            include(run, [path])


def _detect_system(run: Interpreter) -> None:
    _include_named_by(run, "CMAKE_TOOLCHAIN_FILE")
    variables = run.variables
    variables["CMAKE_CROSSCOMPILING"] = "TRUE" if run.get("CMAKE_SYSTEM_NAME") else "FALSE"
    defaults = {
        "CMAKE_SYSTEM_NAME": SYSTEM,
        "CMAKE_SYSTEM_PROCESSOR": variables.get("CMAKE_HOST_SYSTEM_PROCESSOR", ""),
        "CMAKE_SIZEOF_VOID_P": "8",
    }
    variables.update({name: value for name, value in defaults.items() if run.get(name) is None})
    for name, switches, _ in _PLATFORMS.values():
        if name != SYSTEM and name == run.get("CMAKE_SYSTEM_NAME"):  # a cross build
            for switch in _SYSTEM_SWITCHES:
                variables.pop(switch, None)
            variables.update(dict.fromkeys(switches, "1"))
    run.cache.setdefault("CMAKE_INSTALL_PREFIX", "/usr/local")
    _include_named_by(run, "CMAKE_PROJECT_TOP_LEVEL_INCLUDES")


def enable_languages(run: Interpreter, languages: list[str]) -> None:
    for language in map(readable, languages):
        if language in ("NONE", "OPTIONAL") or f"CMAKE_{language}_COMPILER_LOADED" in run.variables:
            continue
        run.result.languages.setdefault(language, run.site())
        run.variables[f"CMAKE_{language}_COMPILER_LOADED"] = "1"
        if language == "CUDA":
            _detect_cuda(run)
        elif language in _ENVIRONMENT_FLAGS:
            _detect_host_compiler(run, language)
        if language in _ENVIRONMENT_FLAGS:
            _initialise_flags(run, language)


def _detect_host_compiler(run: Interpreter, language: str) -> None:
    named = run.value(f"CMAKE_{language}_COMPILER") or run.getenv("CC" if language == "C" else "CXX") or ""
    if "clang" in named:
        identity = "Clang"
    elif named.endswith(("g++", "gcc")):
        identity = "GNU"
    elif "nvc+" in named:
        identity = "NVHPC"
    elif os.path.basename(named).lower() in ("cl", "cl.exe"):
        identity = "MSVC"
    else:
        identity = _HOST_COMPILER
    run.cache.setdefault(f"CMAKE_{language}_COMPILER", named or ("/usr/bin/cc" if language == "C" else "/usr/bin/c++"))
    if language == "CXX" and _wraps_nvcc(run, readable(named)):
        run.result.cxx_wraps_nvcc = True
        run.choose_toolkit("")
    is_unknown = run.result.variant.on_any_machine
    run.variables[f"CMAKE_{language}_COMPILER_ID"] = run.uncertainty.harmless() if is_unknown else identity
    if identity == "GNU":
        run.variables["CMAKE_COMPILER_IS_GNUCC" if language == "C" else "CMAKE_COMPILER_IS_GNUCXX"] = "1"
    elif identity == "MSVC":
        run.variables.update(MSVC="1", MSVC_VERSION=run.uncertainty.harmless())


def _wraps_nvcc(run: Interpreter, compiler: str) -> bool:
    """By its name; or, for a script of the project's own, by its text."""
    if is_nvcc_wrapper(compiler):
        return True
    path = run.directory.resolve(compiler)
    if not is_under(path, run.result.root.source_dir) or run.host.files.head(path, 2) != b"#!":
        return False
    script = run.host.files.read(path)
    return script is not None and heuristics.compiles_cxx_with_nvcc(script)


def nvcc_path(run: Interpreter) -> str:
    return run.unsettled.setdefault("<toolkit>", run.uncertainty.harmless()) + "/bin/nvcc"


def _detect_cuda(run: Interpreter) -> None:
    named = run.value("CMAKE_CUDA_COMPILER") or (run.getenv("CUDACXX") or "").replace(" -", ";-") or nvcc_path(run)
    compiler, *arguments = split(named, ";")
    run.result.compiler_arguments = join(" ", arguments)
    run.cache.setdefault("CMAKE_CUDA_COMPILER", compiler)
    run.result.compiler = compiler_named(compiler) or "nvcc"
    is_nvcc, toolkit = run.result.compiler == "nvcc", run.choose_toolkit(compiler)
    run.variables["CMAKE_CUDA_COMPILER_ID"] = "NVIDIA" if is_nvcc else "Clang"
    run.variables["CMAKE_CUDA_COMPILER_VERSION"] = (is_nvcc and dotted(toolkit)) or run.uncertainty.harmless()
    run.variables["CMAKE_CUDA_COMPILER_TOOLKIT_VERSION"] = run.variables["CMAKE_CUDA_COMPILER_VERSION"]
    run.variables.setdefault("CMAKE_CUDA_COMPILE_OBJECT", _DEFAULT_COMPILE_RULE)
    if from_environment := run.getenv("CUDAARCHS"):
        run.cache.setdefault("CMAKE_CUDA_ARCHITECTURES", given_value("CUDAARCHS", from_environment))
    if not run.value("CMAKE_CUDA_ARCHITECTURES") and run.policy(104):
        run.cache["CMAKE_CUDA_ARCHITECTURES"] = default_architecture(toolkit) or run.uncertainty.harmless()


def _initialise_flags(run: Interpreter, language: str) -> None:
    variable = _ENVIRONMENT_FLAGS[language]
    from_environment = run.environment.get(variable) or given_value(variable, run.getenv(variable) or "")
    defaults = DEFAULT_FLAGS if language == "CUDA" else DEFAULT_FLAGS | {"MINSIZEREL": "-Os -DNDEBUG"}
    for config, flags in {"": "", **defaults}.items():
        name = f"CMAKE_{language}_FLAGS_{config}".removesuffix("_")
        value = join(" ", [*filter(None, ("" if config else from_environment, run.value(name + "_INIT"), flags))])
        run.cache.setdefault(name, cut(value, len(value) - len(value.lstrip()), len(value.rstrip())))
        run.untyped.discard(name)


def _check_language(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name = f"CMAKE_{arguments[0]}_COMPILER"
    if run.get(name) is None:
        run.cache[name] = nvcc_path(run) if arguments[0] == "CUDA" else run.uncertainty.harmless()


COMMANDS: dict[str, Handler | None] = {
    "cmake_minimum_required": _minimum_required,
    "cmake_policy": _policy,
    "project": _project,
    "enable_language": enable_languages,
    "check_language": _check_language,
}
