"""file() and its relatives. What a project writes is kept in memory; nothing reaches the disk."""

import itertools
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from culens import limits
from culens.systems.cmake import patterns
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.paths import absolute, relative, slashed, tidy
from culens.systems.cmake.commands.strings import configure, from_bytes, to_bytes
from culens.systems.cmake.errors import Exhausted, at_least, exactly, integer, value_after
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import is_certain
from culens.text.paths import is_under
from culens.text.traced import concat, join

_SOURCE_SUFFIXES = (".c", ".C", ".c++", ".cc", ".cpp", ".cxx", ".cu", ".m", ".M", ".mm", ".hip")
_STRINGS_OPTIONS = (
    "LENGTH_MAXIMUM", "LENGTH_MINIMUM", "LIMIT_COUNT", "LIMIT_INPUT", "LIMIT_OUTPUT", "NEWLINE_CONSUME", "REGEX",
    "NO_HEX_CONVERSION", "ENCODING",
)  # fmt: skip
_FEWEST_ARGUMENTS = {
    "GLOB": 1, "GLOB_RECURSE": 1, "WRITE": 1, "APPEND": 1, "READ": 2, "STRINGS": 2, "REAL_PATH": 2, "TO_CMAKE_PATH": 2,
    "TO_NATIVE_PATH": 2, "RELATIVE_PATH": 3, "COPY_FILE": 2,
}  # fmt: skip
_DIGESTS = ("MD5", "SHA", "TIMESTAMP", "SIZE", "READ_SYMLINK")
_PACKAGE_FILE_KEYWORDS = (
    "INSTALL_DESTINATION", "INSTALL_PREFIX", "PATH_VARS", "NO_SET_AND_CHECK_MACRO",
    "NO_CHECK_REQUIRED_COMPONENTS_MACRO",
)  # fmt: skip
_PACKAGE_INIT = """
get_filename_component(PACKAGE_PREFIX_DIR "${CMAKE_CURRENT_LIST_DIR}/<way up>" ABSOLUTE)
macro(set_and_check variable path)
  set(${variable} "${path}")
endmacro()
"""


def _file(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    action, rest = arguments[0], arguments[1:]
    at_least(2 if action.startswith(_DIGESTS) else _FEWEST_ARGUMENTS.get(action, 0), rest)
    if action in ("GLOB", "GLOB_RECURSE"):
        _glob(run, rest[0], rest[1:], recurse=action == "GLOB_RECURSE")
    elif action in ("READ", "STRINGS"):
        _read(run, action, *rest)
    elif action in ("WRITE", "APPEND"):
        path = run.directory.resolve(rest[0])
        _write(run, path, concat(run.written_files.get(path, "") if action == "APPEND" else "", *rest[1:]))
    elif action == "CONFIGURE":
        _configure_content(run, rest)
    elif action == "RELATIVE_PATH":
        path = relative(rest[2], rest[1]) if is_certain(rest[1] + rest[2]) else run.uncertainty.harmless()
        run.set(rest[0], "" if path == "." else path)
    elif action == "REAL_PATH":
        path = absolute(run, rest[0], value_after("BASE_DIRECTORY", rest) if rest[2:3] == ["BASE_DIRECTORY"] else "")
        run.set(rest[1], slashed(run.host.files.real_path(path)) if is_certain(path) else path)
    elif action in ("TO_CMAKE_PATH", "TO_NATIVE_PATH"):
        run.set(rest[1], ";".join(map(tidy, rest[0].split(os.pathsep))))
    elif action.startswith(_DIGESTS):
        run.set(rest[1], run.uncertainty.harmless())
    else:
        run.escape(*rest)
        if action == "COPY_FILE":
            _copy(run, rest[0], rest[1])
        elif action in ("COPY", "INSTALL") and "DESTINATION" in rest[:-1]:
            _copy_files(run, rest)
        for keyword, name in itertools.pairwise(rest):
            if keyword in ("STATUS", "LOG", "RESULT", "RESULT_VARIABLE"):
                run.set(name, run.uncertainty.harmless())
            elif keyword == "INPUT":
                run.result.templates.append(run.directory.resolve(name))


def _write(run: Interpreter, path: str, text: str) -> None:
    run.escape(text)
    run.charge(text)
    run.result.steps += len(text) // limits.SEARCHED_CHARACTERS_PER_COMMAND
    run.written_files[path] = text


def _read(run: Interpreter, action: str, path: str, name: str, *rest: str) -> None:
    full = run.directory.resolve(path)
    text = run.read(full) if is_certain(path) else None
    if text is None or not is_certain(text) or "HEX" in rest:
        if path.endswith((".h", ".hpp", ".cuh", ".json")) or not is_under(full, run.result.root.source_dir):
            run.set(name, run.uncertainty.harmless())
        else:
            run.set(name, run.opaque(f"{os.path.basename(path)} is not there to read"))
        return
    run.result.steps += len(text) // limits.SEARCHED_CHARACTERS_PER_COMMAND
    given = {key: values[0] for key, values in sections(rest, (*_STRINGS_OPTIONS, "OFFSET", "LIMIT")).items() if values}
    if action == "READ":
        data = to_bytes(text)[integer(given.get("OFFSET", "0")) :][
            : integer(given["LIMIT"]) if "LIMIT" in given else None
        ]
        run.set(name, from_bytes(data).replace("\r\n", "\n"))
        return
    lines = text.replace("\r", "").removesuffix("\n").split("\n")
    lines = [line for line in lines if len(line) >= integer(given.get("LENGTH_MINIMUM", "0"))]
    if "REGEX" in given:
        lines = [line for line in lines if patterns.search(given["REGEX"], line)]
    if "LIMIT_COUNT" in given:
        lines = lines[: integer(given["LIMIT_COUNT"])]
    run.set(name, ";".join(line.replace(";", "\\;") for line in lines))


def _glob(run: Interpreter, name: str, arguments: list[str], recurse: bool) -> None:
    base, with_folders, found = "", not recurse, set()
    remaining = iter(arguments)
    unknown = []
    for argument in remaining:
        if argument == "RELATIVE":
            base = absolute(run, next(remaining, ""))
        elif argument == "LIST_DIRECTORIES":
            with_folders = next(remaining, "").upper() in ("TRUE", "ON", "1", "YES")
        elif argument not in ("CONFIGURE_DEPENDS", "FOLLOW_SYMLINKS"):
            for guard, form in run.uncertainty.alternatives(argument) or []:
                on_the_system = (
                    recurse and os.path.isabs(form) and not form.startswith(slashed(run.result.root.source_dir))
                )
                if on_the_system or not is_certain(form):
                    unknown.append(run.uncertainty.harmless() + "/" + form.rpartition("/")[2])
                    continue
                pattern = form if os.path.isabs(form) else f"{slashed(run.directory.source_dir)}/{form}"
                for path in _Glob(run, recurse, with_folders).matches(pattern):
                    found.add(run.uncertainty.guarded(relative(path, base) if base else path, guard))
    run.set(name, ";".join([*sorted(found), *unknown]))


class _Glob:
    def __init__(self, run: Interpreter, recurse: bool, with_folders: bool) -> None:
        self.run = run
        self.recurse = recurse
        self.with_folders = with_folders
        self.seen = 0

    def matches(self, pattern: str) -> Iterator[str]:
        root = slashed(self.run.directory.source_dir)
        if pattern.startswith(root + "/"):  # the project's own folder is never a pattern
            first, *parts = root, *pattern[len(root) + 1 :].split("/")
        else:
            first, *parts = pattern.split("/")
        *middle, last = [part for part in parts if part] or [""]
        folders = [first]
        for part in middle:
            if re.search(r"[*?[]", part):
                inner = (entry for folder in folders for entry in self._entries(folder))
                folders = [path for path, name, is_folder in inner if is_folder and _fits(name, part)]
            else:
                folders = [f"{folder}/{part}" for folder in folders]
        while folders:
            for path, name, is_folder in self._entries(folders.pop()):
                if is_folder and self.recurse and not self.run.host.files.is_link(path):
                    if name != ".git":
                        folders.append(path)
                    if self.with_folders:
                        yield path
                elif _fits(name, last) and (self.with_folders or not is_folder):
                    yield path

    def _entries(self, folder: str) -> list[tuple[str, str, bool]]:
        """Each path, its name, and whether it is a folder."""
        files, folders, _ = self.run.host.files.listing(folder or "/")
        entries = [(f"{folder}/{name}", name, False) for name in files]
        entries += [(f"{folder}/{name}", name, True) for name in folders]
        self.seen += len(entries)
        self.run.result.steps += len(entries) // limits.ITEMS_PER_COMMAND
        if self.seen > limits.GLOB_ENTRIES:
            raise Exhausted(f"a glob looked at more than {limits.GLOB_ENTRIES:,} files")
        return entries


def _fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern.replace("[^", "[!"))


def _aux_source_directory(run: Interpreter, arguments: list[str]) -> None:
    exactly(2, arguments)
    folder, name = arguments
    files = run.host.files.listing(run.directory.resolve(folder)).files
    found = [f"{folder}/{file}" for file in files if file.endswith(_SOURCE_SUFFIXES)]
    run.set(name, join(";", [*filter(None, [run.value(name)]), *found]))


def _configure_file(run: Interpreter, arguments: list[str]) -> None:
    at_least(2, arguments)
    template = run.directory.resolve(arguments[0])
    output = os.path.normpath(os.path.join(run.directory.binary_dir, arguments[1]))
    if output in (run.directory.binary_dir, run.result.root.binary_dir):
        output = os.path.join(output, os.path.basename(template))
    run.result.templates.append(template)
    text = run.read(template) if output.endswith(".cmake") else None
    if text is None:
        _write_unknown(run, output)
    else:
        _write(run, output, text if "COPYONLY" in arguments else configure(run, text, "@ONLY" in arguments))


def _write_unknown(run: Interpreter, path: str) -> None:
    run.written_files[path] = run.opaque(f"{os.path.basename(path)} is generated")


def _configure_package_file(run: Interpreter, arguments: list[str]) -> None:
    at_least(2, arguments)
    given = sections(arguments[2:], _PACKAGE_FILE_KEYWORDS)
    prefix = absolute(run, "".join(given.get("INSTALL_PREFIX", ())) or run.value("CMAKE_INSTALL_PREFIX"))
    destination = os.path.join(prefix, "".join(given.get("INSTALL_DESTINATION", ())))
    way_up = relative(prefix, destination) if is_certain(destination) else run.uncertainty.harmless()
    run.enter_scope()
    try:
        run.variables["PACKAGE_INIT"] = _PACKAGE_INIT.replace("<way up>", way_up)
        for name in given.get("PATH_VARS", ()):
            path = os.path.join(prefix, run.value(name))
            run.variables[f"PACKAGE_{name}"] = slashed(path).replace(prefix, "${PACKAGE_PREFIX_DIR}")
        _configure_file(run, [*arguments[:2], "@ONLY"])
    finally:
        run.leave_scope()


def _write_version_file(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    run.hand_over(arguments)
    _write_unknown(run, os.path.normpath(os.path.join(run.directory.binary_dir, arguments[0])))


def _configure_content(run: Interpreter, arguments: list[str]) -> None:
    """file(CONFIGURE)."""
    output = os.path.normpath(os.path.join(run.directory.binary_dir, value_after("OUTPUT", arguments)))
    run.escape(*arguments)
    if output.endswith(".cmake"):
        _write(run, output, configure(run, value_after("CONTENT", arguments), "@ONLY" in arguments))


def _copy_files(run: Interpreter, arguments: list[str]) -> None:
    """file(COPY), for the files that it names one by one."""
    folder = os.path.join(run.directory.binary_dir, value_after("DESTINATION", arguments))
    for path in arguments[: arguments.index("DESTINATION")]:
        _copy(run, path, os.path.join(folder, os.path.basename(path)))


def _copy(run: Interpreter, original: str, copy: str) -> None:
    """Only CMake code is kept, since that may be included or found later."""
    text = run.read(run.directory.resolve(original)) if copy.endswith(".cmake") else None
    if text is not None:
        _write(run, run.directory.resolve(copy), text)


COMMANDS: dict[str, Handler | None] = {
    "file": _file,
    "aux_source_directory": _aux_source_directory,
    "configure_file": _configure_file,
    "configure_package_config_file": _configure_package_file,
    "write_basic_package_version_file": _write_version_file,
}
