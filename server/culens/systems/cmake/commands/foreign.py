"""Commands whose results only a real configure knows, commands that do not matter, and unknown ones."""

import itertools
import os
from functools import partial

from culens.model import heuristics
from culens.model.variant import Origin
from culens.systems.cmake.commands import cpm
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.conditions import is_false, is_true
from culens.systems.cmake.evaluation import HiddenBuild, Place, Reach
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.missing_targets import is_named_after, missing_namesake
from culens.systems.cmake.uncertain import Cause, readable
from culens.text.pattern import lazy
from culens.text.traced import join
from culens.toolchain.command_line import compiler_named
from culens.toolchain.launchers import is_nvcc_wrapper
from culens.toolchain.toolkit import dotted
from culens.toolchain.words import has_watched

_NAME = lazy(r"[A-Za-z_][\w.-]*")
_NO_BEARING = """
    install export enable_testing add_test set_tests_properties add_dependencies link_directories source_group
    target_link_directories target_compile_features
    target_precompile_headers mark_as_advanced define_property variable_watch
    include_regular_expression include_external_msproject cmake_file_api cmake_print_variables cmake_print_properties
    generate_export_header gtest_discover_tests
    gtest_add_tests catch_discover_tests doctest_discover_tests feature_summary add_feature_info set_package_properties
    cmake_push_check_state cmake_pop_check_state cmake_reset_check_state doxygen_add_docs
    cpack_add_component cpack_add_component_group cpack_add_install_type select_library_configurations
    find_package_message find_package_check_version set_and_check check_required_components check_pie_supported
    externalproject_add_step externalproject_add_stepdependencies externalproject_add_steptargets
    ament_target_dependencies ament_export_dependencies ament_export_targets ament_export_libraries ament_package
    ament_export_include_directories catkin_package pybind11_extension pybind11_strip qt5_use_modules
""".split()  # noqa: SIM905
_RESULT_KEYWORDS = ("RESULT_VARIABLE", "RESULTS_VARIABLE", "RESULT", "OUTPUT", "COMPILE_OUTPUT_VARIABLE")
_OUTPUT_KEYWORDS = ("OUTPUT_VARIABLE", "ERROR_VARIABLE", "RUN_OUTPUT_VARIABLE", "RUN_OUTPUT_STDOUT_VARIABLE")
_PROCESS_KEYWORDS = frozenset(
    """COMMAND WORKING_DIRECTORY TIMEOUT RESULT_VARIABLE RESULTS_VARIABLE OUTPUT_VARIABLE ERROR_VARIABLE INPUT_FILE
    OUTPUT_FILE ERROR_FILE OUTPUT_QUIET ERROR_QUIET COMMAND_ECHO OUTPUT_STRIP_TRAILING_WHITESPACE ENCODING
    ERROR_STRIP_TRAILING_WHITESPACE ECHO_OUTPUT_VARIABLE ECHO_ERROR_VARIABLE COMMAND_ERROR_IS_FATAL""".split()  # noqa: SIM905
)
_CHECK_KEYWORDS = ("FAIL_REGEX", "SRC_EXT", "LANGUAGE", "BUILTIN_TYPES_ONLY")
_CHECK = lazy(
    r"check_(?:\w+_)?(?:compiler_flag|linker_flag|source_compiles|source_runs|exists|include_files?(?:_cxx)?"
    r"|type_size|struct_has_member|prototype_definition)|processorcount|site_name|test_big_endian"
)


def _probe(run: Interpreter, arguments: list[str]) -> None:
    """Something is run or compiled. Its status holds no flags, and neither does a version or a path that it prints."""
    run.hand_over(arguments)
    harmless = heuristics.prints_no_flags(argument for argument in arguments if argument != "WORKING_DIRECTORY")
    reason = f"{run.command.name}() is never run, so what it prints is not known"
    for keyword, name in itertools.pairwise(arguments):
        if keyword in _RESULT_KEYWORDS or keyword in _OUTPUT_KEYWORDS:
            is_status = keyword in _RESULT_KEYWORDS
            run.set(name, run.uncertainty.harmless() if is_status or harmless else run.opaque(reason))


def _execute_process(run: Interpreter, arguments: list[str]) -> None:
    """Projects ask nvcc for its version to learn which compiler they have, and that answer is known."""
    _probe(run, arguments)
    given = sections(arguments, _PROCESS_KEYWORDS)
    words = given.get("COMMAND", [])
    is_nvcc = any(compiler_named(readable(word)) == "nvcc" or is_nvcc_wrapper(readable(word)) for word in words[:2])
    if is_nvcc and words[-1] in ("--version", "-V") and arguments.count("COMMAND") == 1:
        toolkit = run.result.toolkit or run.choose_toolkit("" if is_nvcc_wrapper(words[0]) else words[0])
        release = dotted(toolkit[:2]) or run.uncertainty.harmless()
        version = dotted((*toolkit, 0, 0)[:3]) if toolkit else release
        for name in given.get("OUTPUT_VARIABLE", [])[:1]:
            run.set(
                name, f"nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release {release}, V{version}\n"
            )
        for name in given.get("RESULT_VARIABLE", [])[:1]:
            run.set(name, "0")


def _settle(run: Interpreter, names: list[str]) -> None:
    """A check's result is cached, so an existing cache decides it."""
    run.escape_cuda_settings()
    for name in names:
        if name not in run.cache:
            run.cache[name] = run.uncertainty.harmless()


def _try(run: Interpreter, arguments: list[str]) -> None:
    _settle(run, arguments[: 2 if run.command.name == "try_run" else 1])
    _probe(run, arguments)


def _check(run: Interpreter, arguments: list[str]) -> None:
    run.hand_over(arguments)
    keyword = next((at for at, word in enumerate(arguments) if word in _CHECK_KEYWORDS), len(arguments))
    _settle(run, arguments[1:2] if run.command.name.startswith("check_include") else arguments[keyword - 1 : keyword])


def _external_properties(run: Interpreter, arguments: list[str]) -> None:
    for name in arguments[1:]:
        run.set(name, run.uncertainty.harmless())


def _external_project(run: Interpreter, arguments: list[str]) -> None:
    run.hand_over(arguments)
    if not any(map(has_watched, arguments)):
        return
    if run.result.variant.origin is Origin.BUILD_TREE:
        stamp = os.path.join(run.directory.binary_dir, "CMakeFiles", f"{arguments[0]}-complete")
        run.result.hidden_builds.append(HiddenBuild(run.site(), stamp))
    else:
        message = "This passes debug flags to a build of its own, which is not followed. Build once: binaries tell."
        run.note_gap(message, Reach.OWN_TARGETS)


def unknown_command(run: Interpreter, arguments: list[str]) -> None:
    """It may change what its arguments name, and nothing else."""
    if _CHECK.fullmatch(run.command.name):
        _check(run, arguments)
        return
    if run.command.name in cpm.COMMANDS and cpm.add_local_package(run, arguments):
        return
    run.hand_over(arguments)
    run.result.last_foreign_step = run.result.steps
    reason = f"{run.command.name}() is not defined in this project"
    run.result.errors.append(reason)
    # It comes from the code that is missing, and one cause gets one hint.
    namesake = missing_namesake(run.result.missing, run.command.name)
    missing = run.missing_code or (namesake.cause if namesake else None)
    cause = missing or Cause(run.command.name_span, reason)
    if cause.span not in run.result.origins:
        run.result.origins[cause.span] = _likely_package(run) or f"{run.command.name}()"
    if sources := [run.directory.resolve(readable(word)) for word in arguments if readable(word).endswith(".cu")]:
        run.escape_cuda_settings()
        run.result.handled_sources.update(map(run.directory.resolve, arguments))
        message = f"{reason}, so its CUDA sources are not followed. Configure once: a build tree tells."
        run.note_gap(message, Reach.OWN_TARGETS, sources, at=cause.span)
    elif not run.missing_code:
        run.note_that_it_may_compile(reason, Reach.DIRECTORY)
    unknown = partial(run.uncertainty.opaque, cause)
    for name in filter(_NAME.fullmatch, arguments):
        value = run.variables.get(name, run.cache.get(name))
        if targets := run.targets(name):
            for target in targets:
                run.escape(*[entry for entries in target.properties.values() for entry in entries])
                run.set_property(target.properties, "COMPILE_OPTIONS", unknown(), True, Place.TARGET, target)
                # A package's command is taken to set a library up for itself, and not for its users.
                if missing or target.kind == "INTERFACE_LIBRARY":
                    passed_on = "INTERFACE_COMPILE_OPTIONS"
                    run.set_property(target.properties, passed_on, unknown(), True, Place.TARGET, target)
        elif value is None:
            run.unsettled.setdefault(name, unknown())
            run.result.named_to_unknown_commands.setdefault(name, missing)
        elif not _is_a_switch(run, name, value):
            run.escape(value)
            run.set(name, join(" " if name.startswith("CMAKE_") else ";", [*filter(None, [value]), unknown()]))


def _is_a_switch(run: Interpreter, name: str, value: str) -> bool:
    """One that the project declares, or that the user turns on or off."""
    if name in run.untyped and name not in run.variables and value:
        return is_true(value) or is_false(value)
    return run.result.declared.get(name, ("",))[0] == "BOOL"


def _likely_package(run: Interpreter) -> str | None:
    """Which would define an unknown command: the one that it is named after, or else the only one that may."""
    packages = run.result.outside_packages
    likely = [name for name in packages if is_named_after(run.command.name, name)]
    likely = likely or [name for name in packages if heuristics.may_know_cuda(name)]
    return likely[0] if len(likely) == 1 else None


COMMANDS: dict[str, Handler | None] = {
    **dict.fromkeys(_NO_BEARING),
    **dict.fromkeys(("exec_program", "cmake_host_system_information", "check_ipo_supported"), _probe),
    "execute_process": _execute_process,
    "try_compile": _try,
    "try_run": _try,
    "externalproject_add": _external_project,
    "externalproject_get_property": _external_properties,
}
