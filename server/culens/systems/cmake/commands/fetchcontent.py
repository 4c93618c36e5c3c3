"""FetchContent. Sources inside the project are followed; what would be downloaded is taken to add no debug flags."""

import os

from culens.systems.cmake.commands.flow import add_subdirectory
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.commands.searching import own_folder
from culens.systems.cmake.errors import at_least
from culens.systems.cmake.file_names import LISTS_NAME
from culens.systems.cmake.interpreter import Handler, Interpreter

_KEYWORDS = ("SOURCE_DIR", "BINARY_DIR", "SOURCE_SUBDIR", "URL", "GIT_REPOSITORY", "SVN_REPOSITORY", "HG_REPOSITORY")


def _declare(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    run.hand_over(arguments)
    given = {keyword: values[0] for keyword, values in sections(arguments[1:], _KEYWORDS).items() if values}
    run.declared_content.setdefault(arguments[0].lower(), given)  # the first declaration counts


def _local_sources(run: Interpreter, name: str) -> str | None:
    given = run.declared_content.get(name.lower(), {})
    chosen = run.variables.get(variable := f"FETCHCONTENT_SOURCE_DIR_{name.upper()}") or run.cache.get(variable)
    for path in filter(None, (chosen, given.get("SOURCE_DIR"), given.get("URL", "").removeprefix("file://"))):
        folder = own_folder(run, path)
        if folder and any(run.host.files.listing(folder)[:2]):  # an empty one is yet to be filled
            return folder
    return None


def _tell_about(run: Interpreter, name: str) -> str | None:
    """Sets the variables that describe some content, and returns its folder if that is here."""
    lower, folder = name.lower(), _local_sources(run, name)
    if folder is None:
        run.package_prefixes += (name.upper() + "_",)
        run.unsettled.setdefault(f"{lower}_POPULATED", run.uncertainty.harmless())
    elif lower in run.populated_content:
        default = f"{slashed(run.result.root.binary_dir)}/_deps/{lower}-build"
        run.set(f"{lower}_SOURCE_DIR", slashed(folder))
        run.set(f"{lower}_BINARY_DIR", run.declared_content.get(lower, {}).get("BINARY_DIR", default))
        run.set(f"{lower}_POPULATED", "True")
    return folder


def _get_properties(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    _tell_about(run, arguments[0])


def _populate(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    if len(arguments) > 1:
        _declare(run, arguments)
    run.populated_content.add(arguments[0].lower())
    _tell_about(run, arguments[0])


def _make_available(run: Interpreter, arguments: list[str]) -> None:
    for name in arguments:
        is_new = name.lower() not in run.populated_content
        run.populated_content.add(name.lower())
        folder = _tell_about(run, name)
        if folder is None:
            run.escape_cuda_settings()
            run.result.last_foreign_step = run.result.steps
            continue
        subfolder = run.declared_content.get(name.lower(), {}).get("SOURCE_SUBDIR", "")
        top = os.path.normpath(os.path.join(folder, subfolder))
        if is_new and run.host.files.read(os.path.join(top, LISTS_NAME)):
            add_subdirectory(run, [top, run.value(f"{name.lower()}_BINARY_DIR")])


COMMANDS: dict[str, Handler | None] = {
    "fetchcontent_declare": _declare,
    "fetchcontent_getproperties": _get_properties,
    "fetchcontent_populate": _populate,
    "fetchcontent_makeavailable": _make_available,
}
