"""What the user can ask for, in the same words in a settings file, on the command line and in the editor."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from culens.errors import InputError
from culens.queries.files import Files
from culens.text.spelling import suggestion

FILE_NAMES = (".culens.toml", "pyproject.toml")
LEVELS = ("error", "warning", "info", "never")
_PATHS = ("build_dirs", "binaries", "exclude", "leading_build")


class Settings(NamedTuple):
    """Paths and globs are absolute."""

    config: str = ""
    define: tuple[tuple[str, str], ...] = ()
    preset: str = ""
    toolkit: str = ""
    build_dirs: tuple[str, ...] = ()
    leading_build: str = ""
    leading_config: str = ""
    binaries: tuple[str, ...] = ()
    path_map: tuple[tuple[str, str], ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    vendored: bool = False
    fail_on: str = "warning"
    body_hover: bool = True
    inlay_hints: bool = True
    cache: bool = True

    def updated(self, values: Mapping[str, Any], folder: str, origin: str) -> "Settings":
        """Keys are in kebab or camel case. Relative paths start at `folder`; `origin` names the place for errors."""
        changes = {}
        for key, value in values.items():
            field = re.sub(r"-|(?=[A-Z])", "_", key).lower()
            if field not in self._fields:
                known = [name.replace("_", "-") for name in self._fields]
                raise InputError(f"{origin}: unknown setting '{key}'{suggestion(key, known)}")
            try:
                changes[field] = _convert(field, value, folder)
            except ValueError as error:
                raise InputError(f"{origin}: '{key}' must be {error}") from None
        return self._replace(**changes)


def _convert(field: str, value: Any, folder: str) -> Any:
    def located(path: str) -> str:
        return os.path.normpath(os.path.join(folder, os.path.expanduser(path))) if path else ""

    default = Settings._field_defaults[field]
    if field in ("define", "path_map"):
        if not isinstance(value, Mapping) or not all(isinstance(item, str | int | float) for item in value.values()):
            raise ValueError("a table of names and values")
        texts = {name: _as_text(item) for name, item in value.items()}
        return tuple((name, located(text) if field == "path_map" else text) for name, text in texts.items())
    if isinstance(default, tuple):
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise ValueError("a list of strings")
        return tuple(map(located, value) if field in _PATHS else value)
    if type(value) is not type(default):
        raise ValueError("true or false" if isinstance(default, bool) else "a string")
    if field == "fail_on" and value not in LEVELS:
        raise ValueError("one of " + ", ".join(LEVELS))
    if field == "toolkit" and not re.fullmatch(r"(?:\d+(?:\.\d+){0,2})?", value):
        raise ValueError("a CUDA version, such as 12.4")
    return located(value) if field in _PATHS else value


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "ON" if value else "OFF"
    return str(value)


def load_settings(start: str, files: Files) -> Settings:
    """From the nearest settings file at or above a folder, within its repository."""
    for folder in files.ancestors(start):
        for name in FILE_NAMES:
            source = files.saved(os.path.join(folder, name))
            if source is None or (name == "pyproject.toml" and "culens" not in source.text):
                continue
            import tomllib

            try:
                table = tomllib.loads(source.text)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{source.path}: not valid TOML: {error}") from None
            own: object = table
            if name == "pyproject.toml":
                tools = table.get("tool")
                own = tools.get("culens") if isinstance(tools, dict) else None
            if isinstance(own, dict):
                return Settings().updated(own, folder, source.path)
    return Settings()
