"""What the names in a specialisation's arguments stand for: enumerators, constants and aliases of types."""

import re
from collections.abc import Mapping

from culens import limits
from culens.binary.names import split_outside_brackets
from culens.cuda import macros
from culens.cuda.lexical import code_of
from culens.text.pattern import lazy
from culens.text.source import Source

UNKNOWN = "?"

_ENUM = lazy(r"\benum\b[^{};()]*\{([^{}]*)\}")
_CONSTANT = lazy(r"\b(?:const(?:expr)?\s[\w: ]{1,60}?|using)\s(?P<name>\w+)\s*=(?P<value>[^;{}]{1,200});")
_TYPEDEF = lazy(r"\btypedef\s(?P<value>[^;{}]{1,200}?)\b(?P<name>\w+)\s*;")
_QUALIFIED_WORD = lazy(r"(?:\w*::)*\b([A-Za-z_]\w*)")


def defined_in(source: Source) -> list[tuple[str, str]]:
    code = code_of(source)
    found = [(macro.name, macro.body) for macro in source.derived(macros.defined_in) if macro.parameters is None]
    found += [(m["name"], m["value"].strip()) for pattern in (_CONSTANT, _TYPEDEF) for m in pattern.finditer(code)]
    for enum in _ENUM.finditer(code):
        value = "-1"
        for name, _, given in (item.partition("=") for item in enum[1].split(",")):
            value = given.strip() or _next_value(value)
            found.append((name.strip(), value))
    return found


def _next_value(previous: str) -> str:
    return str(int(previous) + 1) if re.fullmatch(r"-?\d{1,20}", previous) else UNKNOWN


def by_name(definitions: list[tuple[str, str]]) -> dict[str, str]:
    """A name with several meanings has none that is known."""
    found: dict[str, str] = {}
    for name, value in definitions:
        found[name] = value if found.get(name, value) == value else UNKNOWN
    return found


def spelled_out(arguments: str, meanings: Mapping[str, str]) -> tuple[str, ...]:
    """`arguments` has its angle brackets."""
    text = arguments[1:-1]
    for _ in range(limits.MACRO_DEPTH):
        text = _QUALIFIED_WORD.sub(lambda word: meanings.get(word[1], word[1]), text[: limits.DECLARATION_BYTES])
    return tuple(split_outside_brackets(text))
