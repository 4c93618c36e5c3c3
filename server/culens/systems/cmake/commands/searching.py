"""What the find commands find inside the project. Whatever is installed on the machine is left undecided."""

import os
from collections.abc import Iterable, Iterator

from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.interpreter import Interpreter
from culens.systems.cmake.uncertain import has_unknown, readable
from culens.text.paths import is_under

_KEYWORDS = ("NAMES", "HINTS", "PATHS", "PATH_SUFFIXES", "DOC", "REQUIRED", "NO_DEFAULT_PATH", "NO_CACHE", "ENV")


def own_path(run: Interpreter, path: str) -> str | None:
    """The full path, if it lies in the project or the project names it relative to itself."""
    if has_unknown(path):
        return None
    root, written = run.result.root.source_dir, os.path.join(run.directory.source_dir, readable(path))
    full = os.path.normpath(written)
    return full if is_under(full, root) or is_under(slashed(written), slashed(root)) else None


def own_folder(run: Interpreter, path: str) -> str | None:
    folder = own_path(run, path)
    return folder if folder and run.host.files.is_folder(folder) else None


def _own_folders(run: Interpreter, paths: Iterable[str]) -> Iterator[str]:
    return filter(None, (own_folder(run, path) for path in paths))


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
