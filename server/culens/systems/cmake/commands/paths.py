"""get_filename_component and cmake_path. Paths here use forward slashes on every system."""

import os
import posixpath
import re
from collections.abc import Callable

from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.variables import declare
from culens.systems.cmake.conditions import is_absolute
from culens.systems.cmake.errors import BadArguments, at_least, value_after
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import has_unknown, is_certain


def slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def tidy(path: str) -> str:
    """Forward slashes, none doubled and none at the end."""
    path = re.sub(r"(?<=.)/+", "/", path.replace("\\", "/"))
    return path.removesuffix("/") or path


def absolute(run: Interpreter, path: str, base: str = "") -> str:
    if has_unknown(path[:1]):
        return path
    return slashed(os.path.normpath(os.path.join(run.directory.source_dir, base, path)))


def relative(path: str, base: str) -> str:
    return posixpath.relpath(posixpath.join("/", path), posixpath.join("/", base))


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _split_extension(name: str, last: bool, skip: int = 0) -> tuple[str, str]:
    at = name.rfind(".", skip) if last else name.find(".", skip)
    return (name, "") if at < 0 or (skip and name == "..") else (name[:at], name[at:])


def _parent(path: str) -> str:
    head, slash, _ = path.rpartition("/")
    return head.rstrip("/") or slash


_COMPONENTS: dict[str, Callable[[str], str]] = {
    "DIRECTORY": lambda path: _parent(tidy(path)),
    "PATH": lambda path: _parent(tidy(path)),
    "NAME": _name,
    "EXT": lambda path: _split_extension(_name(path), last=False)[1],
    "NAME_WE": lambda path: _split_extension(_name(path), last=False)[0],
    "LAST_EXT": lambda path: _split_extension(_name(path), last=True)[1],
    "NAME_WLE": lambda path: _split_extension(_name(path), last=True)[0],
    "PROGRAM": lambda path: path,
}


def _get_filename_component(run: Interpreter, arguments: list[str]) -> None:
    at_least(3, arguments)
    name, path, mode, *rest = arguments
    if mode in ("ABSOLUTE", "REALPATH"):
        value = absolute(run, path, value_after("BASE_DIR", rest) if rest[:1] == ["BASE_DIR"] else "")
        if mode == "REALPATH" and is_certain(value):
            value = slashed(run.host.files.real_path(value))
    elif mode not in _COMPONENTS:
        raise BadArguments
    else:
        value = _COMPONENTS[mode](path) if is_certain(_name(path)) else run.uncertainty.harmless()
    if rest[-1:] == ["CACHE"]:
        declare(run, name, value, "STRING", force=True)
    else:
        run.set(name, value)


def _normal(path: str) -> str:
    normal = posixpath.normpath(re.sub("^/+", "/", path)) if path else ""
    is_folder = _name(path) in ("", ".", "..") and _name(normal) not in ("", ".", "..")
    return normal + "/" if is_folder else normal


def _part(path: str, part: str, last: bool) -> str:
    stem, extension = _split_extension(_name(path), last, skip=1)
    root = "/" if path.startswith("/") else ""
    parts = {"FILENAME": _name(path), "STEM": stem, "EXTENSION": extension, "PARENT_PATH": _parent(path)}
    parts |= {"ROOT_NAME": "", "ROOT_DIRECTORY": root, "ROOT_PATH": root, "RELATIVE_PART": path.lstrip("/")}
    if part not in parts:
        raise BadArguments
    return parts[part]


def _cmake_path(run: Interpreter, arguments: list[str]) -> None:
    at_least(2, arguments)
    action, name = arguments[:2]
    given = sections(arguments[2:], ("OUTPUT_VARIABLE", "BASE_DIRECTORY"))
    inputs = [value for value in given[""] if value not in ("NORMALIZE", "LAST_ONLY")]
    last, path = "LAST_ONLY" in arguments, run.value(name)
    if action.startswith(("GET", "HAS_", "IS_", "COMPARE", "CONVERT", "NATIVE_PATH", "HASH")):
        at_least(2 if action == "COMPARE" else 1, inputs)
        subject = name if action in ("COMPARE", "CONVERT") else path
        certain = is_certain(subject + "".join(inputs))
        run.set(inputs[-1], _inspect(action, subject, inputs, last) if certain else run.uncertainty.harmless())
        return
    base = (given.get("BASE_DIRECTORY") or [slashed(run.directory.source_dir)])[0]
    value = _change(action, path, inputs, last, base)
    run.set((given.get("OUTPUT_VARIABLE") or [name])[0], _normal(value) if "NORMALIZE" in arguments else value)


def _inspect(action: str, path: str, inputs: list[str], last: bool) -> str:
    if action == "GET":
        return _part(path, inputs[0], last)
    if action.startswith("HAS_"):
        answer = bool(_part(path, action[4:], last))
    elif action in ("IS_ABSOLUTE", "IS_RELATIVE"):
        answer = is_absolute(path) == (action == "IS_ABSOLUTE")
    elif action == "IS_PREFIX":
        answer = inputs[0] == path or inputs[0].startswith(path.removesuffix("/") + "/")
    elif action == "COMPARE":
        answer = (re.sub("/+", "/", path) == re.sub("/+", "/", inputs[1])) == (inputs[0] == "EQUAL")
    else:
        return path.replace(os.pathsep, ";") if inputs[0] == "TO_CMAKE_PATH_LIST" else path
    return "ON" if answer else "OFF"


def _change(action: str, path: str, inputs: list[str], last: bool, base: str) -> str:
    folder = path[: len(path) - len(_name(path))]
    if action == "SET":
        at_least(1, inputs)
        return inputs[0]
    if action == "APPEND":
        return posixpath.join(path, *inputs)
    if action == "APPEND_STRING":
        return path + "".join(inputs)
    if action in ("REMOVE_FILENAME", "REPLACE_FILENAME"):
        return folder + "".join(inputs) if _name(path) else path
    if action in ("REMOVE_EXTENSION", "REPLACE_EXTENSION"):
        extension = "".join(inputs)
        if extension and not extension.startswith("."):
            extension = "." + extension
        return folder + _part(path, "STEM", last) + extension
    if action == "RELATIVE_PATH":
        return relative(path, base)
    return _normal(path) if action == "NORMAL_PATH" else posixpath.join(base, path)


COMMANDS: dict[str, Handler | None] = {"get_filename_component": _get_filename_component, "cmake_path": _cmake_path}
