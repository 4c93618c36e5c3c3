"""FetchContent. Sources inside the project are followed; what would be downloaded is taken to add no debug flags."""

import os
from functools import partial

from culens.systems.cmake.commands.config_files import is_there, usual_names
from culens.systems.cmake.commands.flow import add_subdirectory, note_missing_folder
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.commands.searching import own_folder, own_path
from culens.systems.cmake.conditions import truth_of
from culens.systems.cmake.errors import at_least
from culens.systems.cmake.file_names import LISTS_NAME
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.state import Content
from culens.systems.cmake.uncertain import Truth
from culens.text.paths import is_under
from culens.toolchain.command_line import ALWAYS

DOWNLOADS = ("URL", "GIT_REPOSITORY", "SVN_REPOSITORY", "HG_REPOSITORY", "CVS_REPOSITORY", "DOWNLOAD_COMMAND")
_KEYWORDS = ("SOURCE_DIR", "BINARY_DIR", "SOURCE_SUBDIR", "OVERRIDE_FIND_PACKAGE", *DOWNLOADS)
_UNDECLARED = Content({}, ALWAYS)


def _declare(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    run.hand_over(arguments)
    end = arguments.index("FIND_PACKAGE_ARGS") if "FIND_PACKAGE_ARGS" in arguments else len(arguments)
    given = {keyword: values[0] for keyword, values in sections(arguments[1:end], _KEYWORDS).items() if values}
    overrides, mode = "OVERRIDE_FIND_PACKAGE" in arguments, run.value("FETCHCONTENT_TRY_FIND_PACKAGE_MODE")
    searches = not overrides and mode != "NEVER" and (mode == "ALWAYS" or end < len(arguments))
    content = Content(given, run.guard, overrides, arguments[end + 1 :] if searches else None)
    run.declared_content.setdefault(arguments[0].lower(), content)  # the first declaration counts


def declared(run: Interpreter, name: str) -> Content:
    return run.declared_content.get(name.lower(), _UNDECLARED)


def _chosen_sources(run: Interpreter, name: str) -> str:
    """The folder that is given in place of all that is declared."""
    variable = f"FETCHCONTENT_SOURCE_DIR_{name.upper()}"
    return run.variables.get(variable) or run.cache.get(variable, "")


def has_sources(run: Interpreter, folder: str) -> bool:
    """A folder that is yet to be filled may hold a .git or a .gitkeep."""
    files, folders, _ = run.host.files.listing(folder)
    return any(not name.startswith(".") for name in (*files, *folders))


def local_sources(run: Interpreter, given: dict[str, str]) -> str | None:
    """The project's folder that a declaration takes its sources from. It is empty if a submodule is missing."""
    named, url = given.get("SOURCE_DIR"), given.get("URL", "").removeprefix("file://")
    folder = own_path(run, named) if named else None
    if folder and has_sources(run, folder):
        return folder
    if url and (original := own_folder(run, url)):
        return original
    is_filled_later = bool(given.keys() & DOWNLOADS) or is_under(folder or "", run.result.root.binary_dir)
    return None if is_filled_later else folder


def _tell_about(run: Interpreter, name: str) -> str | None:
    """Sets the variables that describe some content, and returns its folder if that is in the project."""
    lower, chosen = name.lower(), _chosen_sources(run, name)
    folder = local_sources(run, {"SOURCE_DIR": chosen} if chosen else declared(run, name).given)
    if folder is None or not has_sources(run, folder):
        run.package_prefixes += (name.upper() + "_",)
    if folder is None:
        run.result.outside_packages.add(name)
        run.unsettled.setdefault(f"{lower}_POPULATED", run.uncertainty.harmless())
    elif lower in run.populated_content:
        run.set(f"{lower}_SOURCE_DIR", slashed(folder))
        run.set(f"{lower}_BINARY_DIR", declared(run, name).given.get("BINARY_DIR", usual_binary_dir(run, name)))
        run.set(f"{lower}_POPULATED", "True")
    return folder


def usual_binary_dir(run: Interpreter, name: str) -> str:
    return f"{slashed(run.result.root.binary_dir)}/_deps/{name.lower()}-build"


def _get_properties(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    _tell_about(run, arguments[0])


def _populate(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    if len(arguments) > 1:
        _declare(run, arguments)
    run.populated_content.add(arguments[0].lower())
    _tell_about(run, arguments[0])


def make_available(run: Interpreter, names: list[str]) -> None:
    for name in names:
        search = declared(run, name).find_package_arguments
        if search is None or _chosen_sources(run, name) or name.lower() in run.populated_content:
            _fetch(run, name)
        else:
            run.branch(is_installed(run, name, search), lambda: None, partial(_fetch, run, name))


def is_installed(run: Interpreter, name: str, find_package_arguments: list[str]) -> Truth:
    if find_package := run.handlers["find_package"]:
        run.invoke(find_package, [name, *find_package_arguments, "QUIET"])
    return truth_of(run, run.value(f"{name}_FOUND"))


def _fetch(run: Interpreter, name: str) -> None:
    content, is_new = declared(run, name), name.lower() not in run.populated_content
    run.populated_content.add(name.lower())
    folder = _tell_about(run, name)
    if is_new and (content.overrides_find_package or content.find_package_arguments is not None):
        redirect_find_package(run, name)
    if folder is None:
        run.escape_cuda_settings()
        run.result.last_foreign_step = run.result.steps
    elif is_new:
        add_sources(run, name, folder, content.given.get("SOURCE_SUBDIR", ""), run.value(f"{name.lower()}_BINARY_DIR"))


def add_sources(run: Interpreter, name: str, folder: str, subfolder: str, binary_dir: str) -> None:
    """Sources with no CMakeLists.txt, such as headers, are only made available."""
    top = os.path.normpath(os.path.join(folder, subfolder))
    if not has_sources(run, folder):
        note_missing_folder(run, folder, name)
    elif run.host.files.read(os.path.join(top, LISTS_NAME)):
        add_subdirectory(run, [top, binary_dir])


def redirected_config_file(run: Interpreter, name: str) -> str | None:
    """The file in the folder where find_package() looks before all else. Each configure empties that folder."""
    paths = (os.path.join(run.result.redirects_dir, file) for file in usual_names(name))
    return next((path for path in paths if path in run.written_files), None)


def redirect_find_package(run: Interpreter, name: str) -> None:
    """Writes the files with which find_package() finds what has been fetched, whichever version it asks for."""
    folder, lower = run.result.redirects_dir, name.lower()
    config = redirected_config_file(run, name) or os.path.join(folder, f"{lower}-config.cmake")
    extras = (f"{lower}-extra.cmake", f"{name}Extra.cmake")
    run.written_files.setdefault(config, "".join(f'include("{slashed(folder)}/{file}" OPTIONAL)\n' for file in extras))
    stem = config.removesuffix(".cmake")
    if not is_there(run, f"{stem}Version.cmake"):
        run.written_files.setdefault(f"{stem}-version.cmake", "set(PACKAGE_VERSION_EXACT TRUE)\n")


COMMANDS: dict[str, Handler | None] = {
    "fetchcontent_declare": _declare,
    "fetchcontent_getproperties": _get_properties,
    "fetchcontent_populate": _populate,
    "fetchcontent_makeavailable": make_available,
}
