"""string(JSON), as far as it reads."""

import json
from typing import Any

from culens import limits
from culens.systems.cmake.errors import BadArguments, at_least, integer, item_at, value_after
from culens.systems.cmake.interpreter import Interpreter
from culens.systems.cmake.uncertain import is_certain

_TYPES = {dict: "OBJECT", list: "ARRAY", str: "STRING", bool: "BOOLEAN", type(None): "NULL"}


def query_json(run: Interpreter, arguments: list[str]) -> None:
    at_least(2, arguments)
    output, *rest = arguments
    error_variable = ""
    if rest[0] == "ERROR_VARIABLE":
        error_variable, rest = value_after("ERROR_VARIABLE", rest), rest[2:]
    at_least(2, rest)
    action, text, *path = rest
    run.escape(text)
    run.result.steps += len(text) // limits.PARSED_CHARACTERS_PER_COMMAND
    try:
        if action not in ("GET", "TYPE", "LENGTH", "MEMBER") or not all(map(is_certain, (text, *path))):
            raise BadArguments
        answer, error = _answer(action, _parsed(text), path)
    except BadArguments:  # CMake's reader is laxer, so it may well have an answer
        answer, error = run.opaque("this string(JSON) is not followed"), run.uncertainty.harmless()
    run.set(output, answer)
    if error_variable:
        run.set(error_variable, error)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise BadArguments from None


def _answer(action: str, value: Any, path: list[str]) -> tuple[str, str]:
    """The result, and what the error variable gets."""
    keys = path[:-1] if action == "MEMBER" else path
    for depth, key in enumerate(keys, 1):
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and integer(key) < len(value):
            value = item_at(value, key)
        else:
            return "-".join([*path[:depth], "NOTFOUND"]), f"member '{' '.join(path[:depth])}' not found"
    if action == "TYPE":
        return _TYPES.get(type(value), "NUMBER"), "NOTFOUND"
    if action == "GET":
        return _as_text(value), "NOTFOUND"
    if action == "LENGTH" and isinstance(value, dict | list):
        return str(len(value)), "NOTFOUND"
    if action == "MEMBER" and isinstance(value, dict) and path:
        return item_at(sorted(value), path[-1]), "NOTFOUND"
    raise BadArguments


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "ON" if value else "OFF"
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)
