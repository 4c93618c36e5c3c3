"""Keyword arguments: `cmake_parse_arguments`, and the same parse for the commands here."""

from collections.abc import Container, Iterable

from culens import limits
from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.errors import Exhausted, at_least, integer
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import is_guarded
from culens.text.traced import join, split


def sections(arguments: Iterable[str], keywords: Container[str]) -> dict[str, list[str]]:
    """The values after each keyword; those before any are under the empty string."""
    found: dict[str, list[str]] = {"": []}
    current = found[""]
    for argument in arguments:
        if argument in keywords:
            current = found.setdefault(argument, [])
        else:
            current.append(argument)
    return found


def _parse_arguments(run: Interpreter, arguments: list[str]) -> None:
    at_least(4, arguments)
    if arguments[0] == "PARSE_ARGV":
        at_least(6, arguments)
        prefix, *kinds = arguments[2:6]
        first, count = max(integer(arguments[1]), 0), integer(run.value("ARGC"))
        if count > limits.FUNCTION_ARGUMENTS:
            raise Exhausted(f"a function has more than {limits.FUNCTION_ARGUMENTS:,} arguments")
        given = [run.value(f"ARGV{index}") for index in range(first, count)]
        values = [join("\\;", split(value, ";")) for value in given]
    else:
        prefix, *kinds = arguments[:4]
        given = values = [item for argument in arguments[4:] for item in split_list(argument)]
    switches, singles, multiples = (split_list(kind) for kind in kinds)
    keywords = {*switches, *singles, *multiples}
    found: dict[str, list[str]] = {}
    unparsed: list[str] = []
    empty: set[str] = set()
    current = ""
    for raw, value in zip(given, values, strict=True):
        keyword, true = _keyword(run, value) if is_guarded(value) else (value, "TRUE")
        if keyword in keywords:
            current = "" if keyword in switches else keyword
            found.setdefault(keyword, [] if current else [true])
            if current:
                empty.add(keyword)
        elif current in singles:
            found[current] = [raw] if raw else []
            empty.discard(current)
            current = ""
        else:
            (found[current] if current else unparsed).append(value)
            empty.discard(current)
    for keyword in switches:
        run.set(f"{prefix}_{keyword}", found.get(keyword, ["FALSE"])[0])
    results = {keyword: found.get(keyword) for keyword in (*singles, *multiples)}
    for suffix, items in (results | {"UNPARSED_ARGUMENTS": unparsed, "KEYWORDS_MISSING_VALUES": sorted(empty)}).items():
        name = f"{prefix}_{suffix}"
        if items or name in run.variables:
            run.set(name, join(";", items) if items else None)


def _keyword(run: Interpreter, value: str) -> tuple[str, str]:
    """A word that may be absent, and the TRUE that goes with it."""
    forms = run.uncertainty.alternatives(value) or []
    return (forms[0][1], run.uncertainty.guarded("TRUE", forms[0][0])) if len(forms) == 1 else (value, "")


COMMANDS: dict[str, Handler | None] = {"cmake_parse_arguments": _parse_arguments}
