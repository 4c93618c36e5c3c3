"""What the find commands find inside the project. Whatever is installed on the machine is left undecided."""

import os
from collections.abc import Iterable, Iterator

from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.interpreter import Interpreter
from culens.systems.cmake.uncertain import has_unknown, readable
from culens.text.paths import is_under
from culens.text.source import Source

_PACKAGE = "<package>"
"""Stands for any folder whose name starts with the package's."""
_BELOW_A_PREFIX = (
    (),
    ("cmake",),
    ("CMake",),
    *(
        (library, *rest)
        for library in ("lib", "lib64", "share")
        for rest in (("cmake", _PACKAGE), (_PACKAGE,), (_PACKAGE, "cmake"))
    ),
)
_KEYWORDS = ("NAMES", "HINTS", "PATHS", "PATH_SUFFIXES", "DOC", "REQUIRED", "NO_DEFAULT_PATH", "NO_CACHE", "ENV")


def own_folder(run: Interpreter, path: str) -> str | None:
    """The folder, if the project holds it or names it relative to itself."""
    if has_unknown(path):
        return None
    root, written = run.result.root.source_dir, os.path.join(run.directory.source_dir, readable(path))
    folder = os.path.normpath(written)
    is_own = is_under(folder, root) or is_under(slashed(written), slashed(root))
    return folder if is_own and run.host.files.is_folder(folder) else None


def _own_folders(run: Interpreter, paths: Iterable[str]) -> Iterator[str]:
    return filter(None, (own_folder(run, path) for path in paths))


def find_config_file(run: Interpreter, package: str, given: dict[str, list[str]]) -> Source | None:
    """`given` has the arguments of find_package() by their keywords."""
    names = given.get("NAMES") or [package]
    files = given.get("CONFIGS") or [
        file for name in names for file in (f"{name}Config.cmake", f"{name.lower()}-config.cmake")
    ]

    def listed(*variables: str) -> list[str]:
        return [item for name in variables for item in split_list(run.variables.get(name) or run.cache.get(name, ""))]

    by_default = [] if "NO_DEFAULT_PATH" in given else listed(f"{package}_ROOT", "CMAKE_PREFIX_PATH")
    folders = list(_own_folders(run, listed(f"{package}_DIR")))
    for prefix in _own_folders(run, (*by_default, *given.get("HINTS", ()), *given.get("PATHS", ()))):
        for parts in (*_BELOW_A_PREFIX, *((_PACKAGE, *parts) for parts in _BELOW_A_PREFIX)):
            for folder in _below(run, prefix, parts, names):
                folders += [os.path.join(folder, suffix) for suffix in (*given.get("PATH_SUFFIXES", ()), "")]
    paths = (os.path.normpath(os.path.join(folder, file)) for folder in folders for file in files)
    return next(filter(None, map(run.host.files.read, paths)), None)


def _below(run: Interpreter, prefix: str, parts: tuple[str, ...], names: list[str]) -> list[str]:
    folders, starts = [prefix], tuple(name.lower() for name in names)
    for part in parts:
        folders = [
            os.path.join(folder, name)
            for folder in folders
            for name in run.host.files.listing(folder).folders
            if name == part or (part == _PACKAGE and name.lower().startswith(starts))
        ]
    return folders


def find_in_the_project(run: Interpreter, arguments: list[str]) -> str | None:
    """For find_program(), find_file() and find_path()."""
    given = sections(arguments[1:], _KEYWORDS)
    names = given.get("NAMES") or given[""][:1]
    for folder in _own_folders(run, (*given.get("HINTS", ()), *given.get("PATHS", ()), *given[""][1:])):
        for suffix in (*given.get("PATH_SUFFIXES", ()), ""):
            for name in names:
                inner = os.path.normpath(os.path.join(folder, suffix))
                if run.host.files.stamp(os.path.join(inner, name)):
                    return slashed(inner if run.command.name == "find_path" else os.path.join(inner, name))
    return None
