"""Where find_package() looks for a config file, as far as that lies in the project or is written by it."""

import os
import re
from collections.abc import Iterator, Sequence

from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.commands.searching import own_path
from culens.systems.cmake.conditions import is_false
from culens.systems.cmake.interpreter import Interpreter
from culens.systems.cmake.uncertain import is_certain
from culens.text.paths import is_under
from culens.toolchain.command_line import Guard

Keywords = dict[str, list[str]]
"""The arguments of find_package() by their keywords."""

_BELOW_A_PREFIX = (
    "",
    "<cmake>",
    "<name>",
    "<name>/<cmake>",
    "<name>/<cmake>/<name>",
    "<lib>/cmake/<name>",
    "<lib>/<name>",
    "<lib>/<name>/<cmake>",
    "<name>/<lib>/cmake/<name>",
    "<name>/<lib>/<name>",
    "<name>/<lib>/<name>/<cmake>",
)
"""In CMake's order. `<name>` is any folder whose name starts with the package's."""


def is_there(run: Interpreter, path: str) -> bool:
    return path in run.written_files or run.host.files.read(path) is not None


def usual_names(package: str) -> tuple[str, str]:
    return f"{package}Config.cmake", f"{package.lower()}-config.cmake"


def config_files(run: Interpreter, package: str, given: Keywords) -> list[tuple[Guard, str]]:
    """In the order in which CMake tries them, each with the conditions under which it looks there."""
    names = given.get("NAMES") or [package]
    files = given.get("CONFIGS") or [file for name in names for file in usual_names(name)]
    ignored = {os.path.normpath(path) for path in _listed(run, "CMAKE_IGNORE_PATH")}
    ignored_prefixes = ignored | {os.path.normpath(path) for path in _listed(run, "CMAKE_IGNORE_PREFIX_PATH")}
    folders = list(_known_folders(run, _listed(run, f"{package}_DIR")))
    for guard, prefix in _known_folders(run, _prefixes(run, package, given)):
        if prefix in ignored_prefixes:
            continue
        for folder in _below(run, prefix, names):
            for suffix in ("", *given.get("PATH_SUFFIXES", ())):
                folders.append((guard, os.path.normpath(os.path.join(folder, suffix.lstrip("/")))))
    paths = [
        (guard, os.path.join(folder, file)) for guard, folder in folders if folder not in ignored for file in files
    ]
    return [(guard, path) for guard, path in dict.fromkeys(paths) if is_there(run, path)]


def _listed(run: Interpreter, variable: str) -> list[str]:
    """A variable that only an installed package would set names no folder of the project's."""
    is_set = variable in run.variables or variable in run.cache
    return split_list(run.value(variable)) if is_set else []


def _from_the_environment(run: Interpreter, variable: str) -> list[str]:
    return [path for path in (run.getenv(variable) or "").split(os.pathsep) if os.path.isabs(path)]


def _prefixes(run: Interpreter, package: str, given: Keywords) -> list[str]:
    def uses(kind: str) -> bool:
        switch = run.get(f"CMAKE_FIND_USE_{kind}")
        is_turned_off = switch is not None and is_false(switch)
        return not (is_turned_off or "NO_DEFAULT_PATH" in given or f"NO_{kind}" in given)

    prefixes: list[str] = []
    if uses("PACKAGE_ROOT_PATH") and run.policy(74):
        roots = [f"{package}_ROOT", f"{package.upper()}_ROOT"] if run.policy(144) else [f"{package}_ROOT"]
        prefixes += [path for root in roots for path in _listed(run, root)]
        prefixes += [path for root in roots for path in _from_the_environment(run, root)]
    if uses("CMAKE_PATH"):
        prefixes += _listed(run, "CMAKE_PREFIX_PATH")
    if uses("CMAKE_ENVIRONMENT_PATH"):
        prefixes += _from_the_environment(run, f"{package}_DIR") + _from_the_environment(run, "CMAKE_PREFIX_PATH")
    prefixes += given.get("HINTS", ())
    if uses("CMAKE_SYSTEM_PATH"):
        prefixes += _listed(run, "CMAKE_SYSTEM_PREFIX_PATH")
    return prefixes + given.get("PATHS", [])


def _known_folders(run: Interpreter, paths: Sequence[str]) -> Iterator[tuple[Guard, str]]:
    for path in paths:
        for guard, form in run.uncertainty.alternatives(path) or ():
            folder = run.directory.resolve(form)
            if own_path(run, form) or (is_certain(form) and is_under(folder, run.result.root.binary_dir)):
                yield guard, folder


def _below(run: Interpreter, prefix: str, names: list[str]) -> Iterator[str]:
    for pattern in _BELOW_A_PREFIX:
        folders = [prefix]
        for part in filter(None, pattern.split("/")):
            folders = [os.path.join(folder, name) for folder in folders for name in _matches(run, folder, part, names)]
        yield from folders


def _matches(run: Interpreter, folder: str, part: str, names: list[str]) -> list[str]:
    inner = _subfolders(run, folder)
    if part == "<name>":
        starts = tuple(name.lower() for name in names)
        return _in_search_order(run, [name for name in inner if name.lower().startswith(starts)])
    if part == "<lib>":
        return _for_this_processor(run, folder) + [name for name in ("lib64", "lib", "share") if name in inner]
    spellings = ("cmake", "CMake") if part == "<cmake>" else (part,)
    return [name for name in spellings if name in inner]


def _subfolders(run: Interpreter, folder: str) -> set[str]:
    """Those on the disk, and those that the configure has written a file into."""
    start = os.path.join(folder, "")
    below = [path.removeprefix(start) for path in run.written_files if path.startswith(start)]
    return {*run.host.files.listing(folder).folders, *(path.partition(os.sep)[0] for path in below if os.sep in path)}


def _for_this_processor(run: Interpreter, prefix: str) -> list[str]:
    """Folders such as lib/x86_64-linux-gnu."""
    processor, named = run.value("CMAKE_SYSTEM_PROCESSOR"), run.value("CMAKE_LIBRARY_ARCHITECTURE")
    start = f"{processor}-linux-" if is_certain(processor) else ""
    folders = sorted(_subfolders(run, os.path.join(prefix, "lib")))
    if named:
        return [os.path.join("lib", name) for name in folders if name == named]
    return [os.path.join("lib", name) for name in folders if "-linux-" in name and name.startswith(start)]


def _in_search_order(run: Interpreter, folders: list[str]) -> list[str]:
    """The highest version comes first. CMake before 4.2 has no order unless the project asks for one."""

    def naturally(name: str) -> str:
        return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name)

    key = str if run.value("CMAKE_FIND_PACKAGE_SORT_ORDER") == "NAME" else naturally
    direction = run.value("CMAKE_FIND_PACKAGE_SORT_DIRECTION")
    if not direction and run.value("CMAKE_FIND_PACKAGE_SORT_ORDER") and run.cmake_version() < (4, 2):
        direction = "ASC"
    return sorted(folders, key=key, reverse=direction != "ASC")
