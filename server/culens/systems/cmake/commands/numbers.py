"""math(): C's operators on 64-bit integers."""

import operator
from collections.abc import Callable

from culens import limits
from culens.systems.cmake.errors import BadArguments, at_least, integer
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import is_certain
from culens.text.pattern import lazy

_TOKEN = lazy(r"0[xX][0-9a-fA-F]+|[0-9]+|<<|>>|[-+*/%|&^~()]")


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise BadArguments
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "|": (1, operator.or_),
    "^": (2, operator.xor),
    "&": (3, operator.and_),
    "<<": (4, lambda left, right: left << (right & 63)),
    ">>": (4, lambda left, right: left >> (right & 63)),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda left, right: left - _divide(left, right) * right),
}
_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "+": operator.pos, "~": operator.invert}


def _expression(tokens: list[str], weakest: int = 1) -> int:
    """Consumes tokens from the end of the list."""
    at_least(1, tokens)
    token = tokens.pop()
    if token in _UNARY:
        value = _UNARY[token](_expression(tokens, 7))
    elif token == "(":
        value = _expression(tokens)
        at_least(1, tokens)
        tokens.pop()
    else:
        value = integer(token, 16 if token[:2] in ("0x", "0X") else 10)
    while tokens and tokens[-1] in _BINARY and _BINARY[tokens[-1]][0] >= weakest:
        strength, apply = _BINARY[tokens.pop()]
        value = (apply(value, _expression(tokens, strength + 1)) + 2**63) % 2**64 - 2**63
    return value


def _math(run: Interpreter, arguments: list[str]) -> None:
    at_least(3, arguments)
    _, name, text, *options = arguments
    tokens = _TOKEN.findall(text)[::-1]
    if not is_certain(text) or len(tokens) > limits.MATH_TOKENS:
        run.set(name, run.uncertainty.harmless())
        return
    value = (_expression(tokens) + 2**63) % 2**64 - 2**63
    run.set(name, hex(value % 2**64) if "HEXADECIMAL" in options else str(value))


COMMANDS: dict[str, Handler | None] = {"math": _math}
