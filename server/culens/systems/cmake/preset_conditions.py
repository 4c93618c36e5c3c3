"""The `condition` of a preset."""

from collections.abc import Callable
from typing import Any

from culens.systems.cmake import patterns
from culens.systems.cmake.errors import Exhausted

_NEGATED = {"notEquals": "equals", "notInList": "inList", "notMatches": "matches"}


def condition_holds(condition: Any, expand: Callable[[str], str]) -> bool | None:
    """None where it depends on the environment, which differs from shell to shell."""
    if condition is None or isinstance(condition, bool):
        return condition is not False
    kind = condition["type"]
    if kind == "const":
        return bool(condition["value"])
    if kind in ("anyOf", "allOf"):
        answers = {condition_holds(inner, expand) for inner in condition["conditions"]}
        deciding = bool(kind == "anyOf")
        if deciding in answers:
            return deciding
        return None if None in answers else not deciding
    if kind == "not" or kind in _NEGATED:
        inner = condition["condition"] if kind == "not" else condition | {"type": _NEGATED[kind]}
        answer = condition_holds(inner, expand)
        return None if answer is None else not answer
    return _compare(kind, condition, expand)


def _compare(kind: str, condition: dict[str, Any], expand: Callable[[str], str]) -> bool | None:
    if kind == "equals":
        written = [condition["lhs"], condition["rhs"]]
    else:
        written = [condition["string"], *(condition["list"] if kind == "inList" else [condition["regex"]])]
    if any("env{" in text for text in written):
        return None
    subject, *others = map(expand, written)
    if kind != "matches":
        return subject in others
    try:
        return patterns.search(others[0], subject) is not None
    except (patterns.BadPattern, Exhausted):
        return None
