"""string(JSON), as far as it reads."""

from __future__ import annotations

import json
from typing import Any

from culens.cmake.interpreter import Interpreter
from culens.cmake.uncertain import is_certain

_TYPES = {dict: "OBJECT", list: "ARRAY", str: "STRING", bool: "BOOLEAN", type(None): "NULL"}


def query_json(run: Interpreter, arguments: list[str]) -> None:
    output, *rest = arguments
    error_variable, (action, text, *path) = (rest[1], rest[2:]) if rest[0] == "ERROR_VARIABLE" else ("", rest)
    run.escape(text)
    run.result.steps += len(text) >> 8
    try:
        if action not in ("GET", "TYPE", "LENGTH", "MEMBER") or not all(map(is_certain, (text, *path))):
            raise ValueError(action)
        answer, error = _answer(action, json.loads(text), path)
    except (ValueError, TypeError, RecursionError):  # CMake's reader is laxer, so it may well have an answer
        answer, error = run.opaque("this string(JSON) is not followed"), run.uncertainty.harmless()
    run.set(output, answer)
    if error_variable:
        run.set(error_variable, error)


def _answer(action: str, value: Any, path: list[str]) -> tuple[str, str]:
    """The result, and what the error variable gets."""
    for depth, key in enumerate(path[:-1] if action == "MEMBER" else path):
        if key not in value if isinstance(value, dict) else not (isinstance(value, list) and int(key) < len(value)):
            return "-".join([*path[: depth + 1], "NOTFOUND"]), f"member '{' '.join(path[: depth + 1])}' not found"
        value = value[key if isinstance(value, dict) else int(key)]
    if action == "TYPE":
        return _TYPES.get(type(value), "NUMBER"), "NOTFOUND"
    if action == "GET":
        return _as_text(value), "NOTFOUND"
    if not isinstance(value, dict | list):
        raise TypeError(action)
    return str(len(value)) if action == "LENGTH" else sorted(value)[int(path[-1])], "NOTFOUND"


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "ON" if value else "OFF"
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
