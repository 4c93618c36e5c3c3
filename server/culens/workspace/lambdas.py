"""Which lambda of a host function a kernel's symbol names.

A symbol has the function, the lambda's parameter types, and its number among those of the function with these types.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from culens.binary.names import Name, demangle, parse_demangled, split_outside_brackets
from culens.cuda.lexical import IF, closing, code_of
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot
from culens.text.pattern import lazy
from culens.workspace.code import functions_around, functions_in
from culens.workspace.signatures import has_types, written_types

_LAMBDA = lazy(r"::'lambda(\d*)'\(")
_CALL_OPERATOR = lazy(r"::operator\(\)(?:<[^()]*>)?\(")


class Numbered(NamedTuple):
    number: int
    parameters: Sequence[str]


class NamedLambda(NamedTuple):
    function: Name
    chain: Sequence[Numbered]
    """From the lambda that lies directly in the function, inwards."""


def lambdas_in(symbol: str) -> Iterator[NamedLambda]:
    text, done = demangle(symbol), 0
    for first in _LAMBDA.finditer(text):
        if first.start() >= done:
            chain, done = _chain_at(text, first.start())
            yield NamedLambda(parse_demangled(text[_start_of_name(text, first.start()) : first.start()]), chain)


def _chain_at(text: str, at: int) -> tuple[list[Numbered], int]:
    chain = []
    while (match := _LAMBDA.match(text, at)) and (end := closing(text, match.end() - 1)) > 0:
        number = int(match[1]) + 1 if match[1] else 0
        chain.append(Numbered(number, split_outside_brackets(text[match.end() : end - 1])))
        at = end
        if (call := _CALL_OPERATOR.match(text, at)) and (end := closing(text, call.end() - 1)) > 0:
            at = end + len(" const") if text.startswith(" const", end) else end
    return chain, at


def _start_of_name(text: str, end: int) -> int:
    """Of the function whose name and parameters end here."""
    if text.endswith(" const", 0, end):
        end -= len(" const")
    depth = 0
    for at in range(end - 1, -1, -1):
        if depth == 0 and text[at] in "<(, ":
            return at + 1
        depth += (text[at] in ">)") - (text[at] in "<(")
    return 0


def enclosing(snapshot: Snapshot, function: Function) -> list[Function]:
    """From the named function around a lambda down to the lambda. Empty if it lies in no function."""
    around = functions_around(snapshot, function.extent.path, function.extent.start)
    named = next((at for at, outer in enumerate(around) if outer.kind is not Kind.LAMBDA), None)
    return [] if named is None else around[named::-1]


def possible_lambdas(snapshot: Snapshot, function: Function, chain: Sequence[Numbered]) -> list[Function]:
    """Those within a function that a symbol may mean: one, unless the tokens cannot number them."""
    found = [function]
    for wanted in chain:
        found = [inner for outer in found for inner in _numbered(_lambdas_directly_in(snapshot, outer), wanted)]
    return found


def _lambdas_directly_in(snapshot: Snapshot, function: Function) -> list[Function]:
    found: list[Function] = []
    for inner in functions_in(snapshot, function.extent.path):
        is_inside = function.extent.start < inner.extent.start < function.extent.end
        if is_inside and inner.kind is Kind.LAMBDA and not (found and found[-1].extent.holds(inner.extent.start)):
            found.append(inner)
    return found


def _numbered(lambdas: list[Function], wanted: Numbered) -> list[Function]:
    """A type may be an alias, so only those lambdas are left out of the count that certainly have other types."""
    possible = [each for each in lambdas if has_types(each.parameters, wanted.parameters) is not False]
    if len(possible) < 2:
        return possible
    code = code_of(possible[0].extent.source)
    may_be_switched_off = IF in code[possible[0].extent.start : possible[-1].extent.start]
    are_alike = len({written_types(each.parameters) for each in possible}) == 1
    if are_alike and not may_be_switched_off:
        return possible[wanted.number : wanted.number + 1]
    return possible[wanted.number :]
