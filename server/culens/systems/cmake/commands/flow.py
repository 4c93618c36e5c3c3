"""Includes, subdirectories, early exits and indirect calls."""

import os
import re

from culens import limits
from culens.model import heuristics
from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.errors import at_least, value_after
from culens.systems.cmake.evaluation import GENERATED_CODE, Directory, Reach
from culens.systems.cmake.file_names import LISTS_NAME
from culens.systems.cmake.interpreter import Exit, Handler, Interpreter
from culens.systems.cmake.syntax import parse
from culens.systems.cmake.uncertain import Cause, has_opaque, has_unknown, is_certain, is_guarded, readable
from culens.text.paths import is_under, shown
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.text.traced import join

_BUNDLED_MODULE = lazy(
    r"(?:Check|CMake|CPack|CTest|Test|Use|Write|Get|Android|Deploy|Fortran)[A-Z]\w*|CPack|CTest|Dart|Documentation"
    r"|GNUInstallDirs|FetchContent|ExternalProject|ExternalData|FeatureSummary|GenerateExportHeader|GoogleTest"
    r"|InstallRequiredSystemLibraries|ProcessorCount|SelectLibraryConfigurations|BundleUtilities|AddFileDependencies"
    r"|FindPackage\w+|FindCUDA/select_compute_arch|MacroAddFileDependencies|Compiler/.*|Platform/.*"
)
_INHERITED = (
    "COMPILE_OPTIONS",
    "COMPILE_DEFINITIONS",
    "DEFINITIONS",
    "INCLUDE_DIRECTORIES",
    "LINK_OPTIONS",
    "LINK_LIBRARIES",
)


def find_module(run: Interpreter, name: str) -> Source | None:
    folders = [readable(folder) for folder in split_list(run.value("CMAKE_MODULE_PATH"))]
    return next(filter(None, (load(run, os.path.join(folder, name + ".cmake")) for folder in folders)), None)


def load(run: Interpreter, path: str) -> Source | None:
    full = run.directory.resolve(path)
    if full in run.written_files:
        text = run.written_files[full]
        return None if has_opaque(text) or is_guarded(text) else Source(GENERATED_CODE, _as_code(run, text))
    return run.host.files.read(full)


def _as_code(run: Interpreter, text: str) -> str:
    """Code cannot hold an unknown, so it refers to a variable that does."""
    for unknown in filter(has_unknown, set(text)):
        name = f"__unknown_{ord(unknown):x}"
        run.unsettled[name] = unknown
        text = text.replace(unknown, f"${{{name}}}")
    return readable(text)[:]


def include_source(run: Interpreter, source: Source, own_policies: bool = True, path: str = "") -> None:
    callers = run.callers
    run.callers += (run.command,)
    try:
        run.run_source(source, own_policies, path)
    finally:
        run.callers = callers


def _for_each_form(run: Interpreter, arguments: list[str], handler: Handler) -> bool:
    """Runs a command once for each form of a guarded first argument. False if there is only the one."""
    forms = run.uncertainty.alternatives(arguments[0]) if is_guarded(arguments[0]) else None
    for guard, form in forms or ():
        run.under(guard, lambda: handler(run, [form, *arguments[1:]]))  # noqa: B023
    return forms is not None


def include(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    if _for_each_form(run, arguments, include):
        return
    name = arguments[0]
    source = None
    if is_certain(name):
        source = (None if os.path.isabs(name) else find_module(run, name)) or load(run, name)
    bundled = _BUNDLED_MODULE.fullmatch(name) or ("/Modules/" in name and not is_certain(name))
    if "RESULT_VARIABLE" in arguments:
        run.set(value_after("RESULT_VARIABLE", arguments), name if source or bundled else "NOTFOUND")
    if source:
        include_source(run, source, "NO_POLICY_SCOPE" not in arguments)
    elif name == "CTest":
        run.cache.setdefault("BUILD_TESTING", "ON")
    elif name == "GNUInstallDirs":
        run.package_prefixes += ("CMAKE_INSTALL",)
    elif re.fullmatch(r"Find\w+", name) and not bundled:
        run.invoke(run.handlers["find_package"] or include, [name[4:]])
    elif not bundled:
        run.result.last_foreign_step = run.result.steps
        if heuristics.sets_no_flags(os.path.basename(readable(name))):
            return
        if "OPTIONAL" not in arguments or (is_certain(name) and _is_out_of_reach(run, name)):
            _note_missing_file(run, name)


def _is_out_of_reach(run: Interpreter, name: str) -> bool:
    """Whether a file is there, or would be during a configure, and cannot be read here."""
    path = run.directory.resolve(name)
    return path in run.written_files or not run.host.files.leads_nowhere(path)


def _note_missing_file(run: Interpreter, name: str) -> None:
    file, first = os.path.basename(name), run.missing_code
    reason = f"{file if is_certain(file) else 'The file'} is not there to include"
    # Downloaded code brings more modules, which are then included by name or from a folder that it names.
    path, root = run.directory.resolve(name), run.result.root
    is_own_file = (
        is_certain(name) and "." in file and is_under(path, root.source_dir) and not is_under(path, root.binary_dir)
    )
    if first is None or is_own_file:
        first = run.missing_code = Cause(run.command.name_span, reason)
        run.note_missing_code(path, first, [os.path.splitext(readable(file))[0]])
    message = f"{first.reason}, so flags that it sets are not seen. Fetch it, or configure once."
    run.note_gap(message, Reach.DIRECTORY, at=first.span)


def _include_guard(run: Interpreter, arguments: list[str]) -> Exit | None:
    key = "__INCGUARD_" + run.value("CMAKE_CURRENT_LIST_FILE")
    if not arguments:
        seen = key in run.variables
        run.variables[key] = "TRUE"
        return Exit.RETURN if seen else None
    owner = run.result.root if arguments[0] == "GLOBAL" else run.directory
    directory: Directory | None = run.directory
    while directory and key not in directory.included:
        directory = directory.parent
    owner.included.add(key)
    return Exit.RETURN if directory else None


def add_subdirectory(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    if _for_each_form(run, arguments, add_subdirectory):
        return
    parent, name = run.directory, arguments[0]
    folder = parent.resolve(name)
    source = run.host.files.read(os.path.join(folder, LISTS_NAME)) if is_certain(name) else None
    if source is None:
        if is_certain(name):
            note_missing_folder(run, folder)
        else:
            run.escape_cuda_settings()
            run.result.last_foreign_step = run.result.steps
            run.note_that_it_may_compile("the folder that this adds is not known", Reach.PROJECT)
        return
    binary = [argument for argument in arguments[1:] if argument not in ("EXCLUDE_FROM_ALL", "SYSTEM")]
    if not binary:
        inside = is_under(folder, parent.source_dir)
        binary = [folder[len(parent.source_dir) + 1 :] if inside else os.path.basename(folder)]
    directory = Directory(folder, os.path.normpath(os.path.join(parent.binary_dir, binary[0])), parent, run.site())
    directory.properties = {key: list(parent.properties[key]) for key in _INHERITED if key in parent.properties}
    parent.children.append(directory)
    run.result.directories[folder] = directory
    callers, run.callers = run.callers, ()
    run.enter_scope()
    try:
        run_directory(run, directory, source)
    finally:
        run.leave_scope()
        run.directory, run.callers = parent, callers


def note_missing_folder(run: Interpreter, folder: str, package: str = "") -> None:
    run.escape_cuda_settings()
    run.result.last_foreign_step = run.result.steps
    path = shown(folder, run.directory.source_dir)
    cause = Cause(run.command.name_span, f"{path} has no CMakeLists.txt")
    run.note_missing_code(folder, cause, [package, *slashed(path).split("/")])
    run.note_gap(f"{cause.reason}, so its targets are not seen. Is a submodule missing?", Reach.OWN_TARGETS, [folder])


def run_directory(run: Interpreter, directory: Directory, source: Source) -> None:
    run.directory, directory.variables = directory, run.variables
    run.variables["CMAKE_CURRENT_SOURCE_DIR"] = slashed(directory.source_dir)
    run.variables["CMAKE_CURRENT_BINARY_DIR"] = slashed(directory.binary_dir)
    run.run_source(source)
    command = run.command
    for count, (run.command, call) in enumerate(directory.deferred):  # a call may defer another
        if count == limits.DEFERRED_CALLS:
            run.note_gap(f"Only the first {limits.DEFERRED_CALLS:,} deferred calls of a directory are followed.")
            break
        run.invoke(_call, call)
    run.command = command


def _return(run: Interpreter, arguments: list[str]) -> Exit:
    run.propagated = arguments[1:]
    for name in run.propagated:
        run.set_in_parent(name, run.variables.get(name))
    return Exit.RETURN


def _call(run: Interpreter, arguments: list[str]) -> Exit | None:
    at_least(1, arguments)
    handler = run.handlers.get(arguments[0].lower(), run.unknown_command)
    return None if handler is None else run.invoke(handler, arguments[1:])


def _cmake_language(run: Interpreter, arguments: list[str]) -> Exit | None:
    at_least(1, arguments)
    action = arguments[0]
    if action == "CALL":
        return _call(run, arguments[1:])
    if action == "EVAL":
        code = join(" ", arguments[2:])
        run.escape(code)
        if not is_certain(code):
            run.note_gap("The code that this evaluates is not known, so its effects are not seen.")
            return None
        try:
            run.descend()
            return run.run_body(parse(Source(GENERATED_CODE, str(code))).body)
        finally:
            run.depth -= 1
    if action == "DEFER" and "CALL" in arguments:
        folder = run.directory.resolve(arguments[2] if arguments[1] == "DIRECTORY" else ".")
        directory = run.result.directories.get(folder, run.directory)
        directory.deferred.append((run.command, arguments[arguments.index("CALL") + 1 :]))
    elif action.startswith("GET_"):
        run.set(arguments[-1], run.uncertainty.harmless())
    return None


COMMANDS: dict[str, Handler | None] = {
    "include": include,
    "include_guard": _include_guard,
    "add_subdirectory": add_subdirectory,
    "return": _return,
    "break": lambda run, arguments: Exit.BREAK,
    "continue": lambda run, arguments: Exit.CONTINUE,
    "cmake_language": _cmake_language,
    "message": None,
}
