"""The conditions of `if` and `while`, in three-valued logic."""

import operator
import os
import re
from collections.abc import Callable, Container
from functools import lru_cache
from typing import Any

from culens import limits
from culens.model.variant import Origin
from culens.queries.files import Files
from culens.systems.cmake import patterns
from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.state import State
from culens.systems.cmake.uncertain import (
    Truth,
    certain_part,
    has_true_unknown,
    has_unknown,
    is_certain,
    is_guarded,
    negate,
)
from culens.text.paths import is_under
from culens.text.pattern import lazy
from culens.text.traced import cut

_TRUE = frozenset({"1", "ON", "YES", "TRUE", "Y"})
_FALSE = frozenset({"", "0", "OFF", "NO", "FALSE", "N", "IGNORE"})
_NUMBER = lazy(r"\s*[+-]?(?:0[xX][0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)")
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "LESS": operator.lt,
    "LESS_EQUAL": operator.le,
    "EQUAL": operator.eq,
    "GREATER_EQUAL": operator.ge,
    "GREATER": operator.gt,
}
COMPARISONS = frozenset(prefix + name for name in _ORDERS for prefix in ("", "STR", "VERSION_"))
BINARY = COMPARISONS | {"MATCHES", "IN_LIST", "IS_NEWER_THAN", "PATH_EQUAL"}
_FILE_TESTS: dict[str, Callable[[Files, str], bool]] = {
    "EXISTS": Files.exists,
    "IS_DIRECTORY": Files.is_folder,
    "IS_SYMLINK": Files.is_link,
    "IS_READABLE": Files.is_readable,
    "IS_WRITABLE": Files.is_writable,
    "IS_EXECUTABLE": Files.is_executable,
}
UNARY = frozenset({*_FILE_TESTS, "IS_ABSOLUTE", "COMMAND", "POLICY", "TARGET", "TEST", "DEFINED"})

Token = tuple[str, bool] | Truth
"""An argument and whether it is quoted, or a part of the condition that is already reduced."""


def is_false(value: str) -> bool:
    return (len(value) < 7 and value.upper() in _FALSE) or value == "NOTFOUND" or value.endswith("-NOTFOUND")


def is_true(value: str) -> bool:
    return len(value) < 5 and value.upper() in _TRUE


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~")) or (os.name == "nt" and path[1:2] == ":")


@lru_cache(maxsize=512)
def _version(text: str) -> tuple[int, ...]:
    match = re.match(r"[0-9]{1,30}(?:\.[0-9]{0,30})*|(?:\.[0-9]{0,30})*", text)
    parts = [int(part or 0) for part in match[0].split(".")] if match else []
    while parts and not parts[-1]:
        parts.pop()
    return tuple(parts)


def _number(match: re.Match[str]) -> float:
    return float.fromhex(match[0][: limits.NUMBER_DIGITS]) if "x" in match[0].lower() else float(match[0])


def compare(operation: str, left: str, right: str) -> bool:
    if operation.startswith("STR"):
        return _ORDERS[operation[3:]](left, right)
    if operation.startswith("VERSION_"):
        return _ORDERS[operation[8:]](_version(left), _version(right))
    one, other = _NUMBER.match(left), _NUMBER.match(right)
    return bool(one and other and _ORDERS[operation](_number(one), _number(other)))


def truth_of(state: State, value: str) -> Truth:
    """Whether a variable's value counts as true."""
    if is_certain(value):
        return not is_false(value)
    if is_guarded(value):
        return state.uncertainty.decide(lambda form: truth_of(state, form), value, "true")
    return "/" in value or has_true_unknown(value) or state.uncertainty.condition(str(value))


def store_match(state: State, match: re.Match[str] | None, subject: str = "") -> None:
    """Sets CMAKE_MATCH_n, as every use of a regular expression does."""
    variables = state.variables
    if count := variables.get("CMAKE_MATCH_COUNT"):
        for index in range(int(count) + 1 if count.isdecimal() and len(count) == 1 else 10):
            if variables.get(f"CMAKE_MATCH_{index}"):
                variables[f"CMAKE_MATCH_{index}"] = ""
        variables["CMAKE_MATCH_COUNT"] = "0"
    if match:
        filled = [index for index in range(min(match.re.groups, 9) + 1) if match[index]]
        for index in filled:
            variables[f"CMAKE_MATCH_{index}"] = cut(subject, *match.span(index)) if subject else match[index]
        variables["CMAKE_MATCH_COUNT"] = str(filled[-1]) if filled else ""


def store_unknown_match(state: State, subject: str) -> None:
    for name in ("COUNT", *range(10)):
        state.variables[f"CMAKE_MATCH_{name}"] = state.uncertainty.derived(subject)


def evaluate_condition(state: State, values: list[str], quoted: list[bool], commands: Container[str]) -> Truth:
    if True in quoted and not state.policy(54):
        quoted = [False] * len(values)
    condition = _Condition(state, commands)
    if len(values) == 1:
        return condition.truth((values[0], quoted[0]))
    levels: list[list[Token]] = [[]]
    for token in zip(values, quoted, strict=True):
        if token == ("(", False):
            levels.append([])
        elif token == (")", False) and len(levels) > 1:
            inner = condition.reduce(levels.pop())
            levels[-1].append(inner)
        else:
            levels[-1].append(token)
    return len(levels) == 1 and condition.reduce(levels[0])


def _is_never_empty(value: str) -> bool:
    return bool(certain_part(value).strip("; ")) or (has_true_unknown(value) and not is_guarded(value))


def _keyword(token: Token) -> str:
    return token[0] if type(token) is tuple and not token[1] else ""


class _Condition:
    __slots__ = ("commands", "state")

    def __init__(self, state: State, commands: Container[str]) -> None:
        self.state = state
        self.commands = commands

    def reduce(self, tokens: list[Token]) -> Truth:
        """CMake's precedence: unary tests, binary tests, NOT, then AND and OR alike from the left."""
        keywords = set(map(_keyword, tokens))
        if not keywords.isdisjoint(UNARY):
            tokens = self._prefixes(tokens, UNARY, lambda name, token: self._unary(name, self._text(token)))
        if not keywords.isdisjoint(BINARY):
            if _keyword(tokens[0]) == "MATCHES" and len(tokens) > 1:
                tokens = [False, *tokens[2:]]
            tokens = self._infixes(tokens, BINARY, self._binary)
        if "NOT" in keywords:
            tokens = self._prefixes(tokens, ("NOT",), lambda _, token: negate(self.truth(token)))
        if len(tokens) > 1:
            tokens = self._infixes(tokens, ("AND", "OR"), self._logical)
        if len(tokens) == 1:
            return self.truth(tokens[0])
        uncertain = any(type(token) is int or not is_certain(self._text(token)) for token in tokens)
        return uncertain and self.state.uncertainty.condition(tuple(map(repr, tokens)))

    def _prefixes(
        self, tokens: list[Token], names: Container[str], apply: Callable[[str, Token], Truth]
    ) -> list[Token]:
        reduced: list[Token] = []
        for token in tokens:
            if reduced and (name := _keyword(reduced[-1])) in names:
                reduced[-1] = apply(name, token)
            else:
                reduced.append(token)
        return reduced

    def _infixes(
        self, tokens: list[Token], names: Container[str], apply: Callable[[Token, str, Token], Truth]
    ) -> list[Token]:
        """Sweeps left to right until nothing changes; within a sweep, a result is not an operand of its neighbour."""
        while True:
            reduced: list[Token] = []
            at, count = 0, len(tokens)
            while at < count:
                if at + 2 < count and (name := _keyword(tokens[at + 1])) in names:
                    reduced.append(apply(tokens[at], name, tokens[at + 2]))
                    at += 3
                else:
                    reduced.append(tokens[at])
                    at += 1
            if len(reduced) in (1, count):
                return reduced
            tokens = reduced

    def _logical(self, left: Token, name: str, right: Token) -> Truth:
        combine = self.state.uncertainty.both if name == "AND" else self.state.uncertainty.either
        return combine(self.truth(left), self.truth(right))

    def truth(self, token: Token) -> Truth:
        if not isinstance(token, tuple):
            return token
        text, quoted = token
        state = self.state
        if not is_certain(text):
            if is_guarded(text):
                return state.uncertainty.decide(lambda form: self.truth((form, quoted)), text, quoted)
            return has_true_unknown(text) or state.uncertainty.condition(str(text))
        if is_true(text):
            return True
        if is_false(text):
            return False
        if text[0] in "0123456789+-. " and (number := _NUMBER.fullmatch(text)):
            return _number(number) != 0
        if quoted:
            return False
        return (text == "CMAKE_BUILD_TYPE" and state.has_build_type()) or truth_of(state, state.value(text))

    def _text(self, token: Token) -> str:
        if isinstance(token, tuple):
            return token[0]
        return str(int(token)) if isinstance(token, bool) else self.state.uncertainty.harmless()

    def _operand(self, token: Token) -> str:
        """An unquoted argument stands for the variable of that name, if there is one."""
        value = self.state.get(name) if (name := _keyword(token)) else None
        return self._text(token) if value is None else value

    def _unary(self, name: str, text: str) -> Truth:
        state = self.state
        if is_guarded(text):
            return state.uncertainty.decide(lambda form: self._unary(name, form), text, name)
        if name in ("TARGET", "COMMAND") and "/" in text:  # a file, in a list that mixes files and targets
            return False
        undecided = (name, str(text))
        if has_unknown(text):
            return (name == "EXISTS" and text.endswith("/nvcc")) or state.uncertainty.condition(undecided)
        outside_code = state.result.last_foreign_step >= 0 or state.result.incomplete
        if name == "DEFINED":
            return self._defined(text)
        if name == "TARGET":
            if targets := state.targets(text):
                return len(targets) > 1 or state.uncertainty.holds(targets[0].site.guard - state.guard)
            if text.startswith("CUDA::"):
                return "CUDAToolkit" in state.result.packages
            imported = outside_code or text.partition("::")[0] in state.result.packages
            return imported and state.uncertainty.condition(undecided)
        if name == "COMMAND":
            return text.lower() in self.commands or (outside_code and state.uncertainty.condition(undecided))
        if name in _FILE_TESTS:
            path = os.path.normpath(text) if is_absolute(text) else state.directory.resolve(text)
            if name == "EXISTS" and path in state.written_files:
                return True
            if is_under(path, state.result.root.binary_dir) and state.result.variant.origin is not Origin.BUILD_TREE:
                return state.uncertainty.condition(undecided)
            return bool(text) and "\0" not in path and _FILE_TESTS[name](state.host.files, path)
        return is_absolute(text) if name == "IS_ABSOLUTE" else name == "POLICY"

    def _defined(self, name: str) -> Truth:
        state = self.state
        if name.endswith("}") and name.startswith(("ENV{", "CACHE{")):
            return state.getenv(name[4:-1]) is not None if name[0] == "E" else name[6:-1] in state.cache
        if name == "CMAKE_BUILD_TYPE" and state.has_build_type():
            return True
        value = state.get(name)
        if value is not None and is_guarded(value):
            return state.uncertainty.decide(bool, value, "defined")
        if value is not None and value is state.unsettled.get(name):
            return state.uncertainty.condition(("defined", name))
        return value is not None

    def _binary(self, one: Token, name: str, other: Token) -> Truth:
        if name in ("STREQUAL", "MATCHES") and _keyword(one) == "CMAKE_BUILD_TYPE" and self.state.has_build_type():
            wanted = self._text(other) if name == "MATCHES" else self._operand(other)
            if re.fullmatch(r"[\w^$|]*" if name == "MATCHES" else r"\w*", wanted):
                return self.state.result.config_matches(wanted if name == "MATCHES" else f"^{wanted}$")
        left = self._operand(one)
        if name == "IN_LIST":
            right = self.state.value(self._text(other))
        else:
            right = self._text(other) if name == "MATCHES" else self._operand(other)
        return self._test(left, name, right)

    def _test(self, left: str, name: str, right: str) -> Truth:
        if not (is_certain(left) and is_certain(right)):
            return self._test_uncertain(left, name, right)
        if name in COMPARISONS:
            return compare(name, left, right)
        if name == "IN_LIST":
            return left in split_list(right, keep_empty=True)
        if name == "MATCHES":
            try:
                match = patterns.search(right, left)
            except patterns.BadPattern:
                return False
            store_match(self.state, match, left)
            return match is not None
        if name == "PATH_EQUAL":
            return re.sub("/+", "/", left) == re.sub("/+", "/", right)
        return self.state.uncertainty.condition((left, name, right))

    def _test_uncertain(self, left: str, name: str, right: str) -> Truth:
        uncertainty = self.state.uncertainty
        if name == "STREQUAL" and (left == right or ("" in (left, right) and _is_never_empty(left + right))):
            return left == right
        if name == "IN_LIST" and left in split_list(right):
            return True
        truth: Truth
        if is_guarded(left):
            truth = uncertainty.decide(lambda form: self._test(form, name, right), left, (name, right))
        elif is_guarded(right):
            truth = uncertainty.decide(lambda form: self._test(left, name, form), right, (left, name))
        else:
            truth = uncertainty.condition((str(left), name, str(right)))
        if name == "MATCHES":
            unanchored = is_certain(right) and not re.search(r"[$^]", right)
            if unanchored and self._test(certain_part(left), name, right) is True:
                truth = True
            store_unknown_match(self.state, left)
        return truth
