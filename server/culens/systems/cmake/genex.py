"""Generator expressions."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from culens import limits
from culens.systems.cmake import patterns
from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.commands.lists import list_expression
from culens.systems.cmake.commands.strings import CONVERSIONS
from culens.systems.cmake.conditions import COMPARISONS, compare, is_false
from culens.systems.cmake.errors import BadArguments, Exhausted
from culens.systems.cmake.evaluation import Directory, Evaluation, Target
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.uncertain import (
    ANY_FLAGS,
    Truth,
    Uncertainty,
    has_true_unknown,
    is_certain,
    is_guarded,
    negate,
)
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.text.traced import concat, cut, join

_TOKEN = lazy(r"\$<|[>:,]")
_CONSTANTS = {"COMMA": ",", "SEMICOLON": ";", "ANGLE-R": ">", "QUOTE": '"'}
_TRANSPARENT = frozenset({"BUILD_INTERFACE", "BUILD_LOCAL_INTERFACE", "COMPILE_ONLY", "SHELL_PATH", "TARGET_NAME"})
_EMPTY = frozenset({"INSTALL_INTERFACE", "LINK_ONLY", "TARGET_OBJECTS"})
_PARAMETERS = {"IF": 3, "NOT": 1, "BOOL": 1, "STREQUAL": 2}
_CASE = {"LOWER_CASE": CONVERSIONS["TOLOWER"], "UPPER_CASE": CONVERSIONS["TOUPPER"]}


class Expression(NamedTuple):
    start: int
    end: int
    head: list["Node"]
    parameters: list[list["Node"]]


Node = Expression | tuple[int, int]
"""An expression, or a range of literal text."""


@lru_cache(maxsize=4096)
def parse(text: str) -> list[Node]:
    """What is not closed stays literal, as in CMake. What is nested too deeply has no nodes at all."""
    top: list[Node] = []
    stack: list[tuple[int, list[list[Node]]]] = []
    position = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token != "$<" and (not stack or (token != ">" and (token == ":") != (len(stack[-1][1]) == 1))):
            continue
        if match.start() > position:
            (stack[-1][1][-1] if stack else top).append((position, match.start()))
        position = match.end()
        if token == "$<":
            stack.append((match.start(), [[]]))
            if len(stack) > limits.EXPRESSION_DEPTH:
                return []
        elif token == ">":
            start, (head, *parameters) = stack.pop()
            (stack[-1][1][-1] if stack else top).append(Expression(start, position, head, parameters))
        else:
            stack[-1][1].append([])
    rest = stack[0][0] if stack else position
    if rest < len(text):
        top.append((rest, len(text)))
    return top


def expressions_around(text: str, offset: int) -> list[Expression]:
    """Outermost first."""
    found, nodes = [], parse(str(text))
    while inner := next((n for n in nodes if isinstance(n, Expression) and n.start <= offset < n.end), None):
        found.append(inner)
        nodes = [node for part in (inner.head, *inner.parameters) for node in part]
    return found


def split_expressions(command: Command) -> list[Span]:
    """Those that lack the quotes to stay one argument."""
    spans = [
        command.span.part(node.start, node.end) for node in parse(command.span.text) if isinstance(node, Expression)
    ]
    bare = [span for span in spans if '"' not in span.text and span.source.text[span.start - 1] != '"']
    return [span for span in bare if re.search(r"[\s;]|\$\{", span.text)]


def misuses(text: str, knows_the_language: bool) -> Iterator[str]:
    """What CMake refuses in the expressions of a value."""
    pending = list(parse(str(text)))
    for node in pending:
        if not isinstance(node, Expression):
            continue
        pending += [inner for part in (node.head, *node.parameters) for inner in part]
        name = "" if len(node.head) != 1 or isinstance(node.head[0], Expression) else text[slice(*node.head[0])]
        if len(node.parameters) != _PARAMETERS.get(name, len(node.parameters)):
            yield f"$<{name}> has the wrong number of parameters"
        if name.startswith("COMPILE_LANG") and not knows_the_language:
            yield f"$<{name}> is not allowed there"


class Context:
    """Where an expression is evaluated."""

    def __init__(
        self,
        result: Evaluation,
        uncertainty: Uncertainty,
        directory: Directory,
        config: str,
        language: str,
        target: Target | None = None,
    ) -> None:
        self.result = result
        self.uncertainty = uncertainty
        self.directory = directory
        self.config = config
        self.language = language
        """A language, or HOST_LINK."""
        self.target = target
        self._reading: set[tuple[str, str]] = set()
        self._work = 0

    def evaluate(self, value: str) -> str:
        if "$<" not in value:
            return value
        nodes = parse(str(value))
        return self._nodes(value, nodes) if nodes else self._unfollowed([value])

    def items(self, entries: list[str]) -> list[str]:
        return [item for entry in entries for item in split_list(self.evaluate(entry))]

    def _nodes(self, value: str, nodes: list[Node]) -> str:
        return join("", [self._expression(value, n) if isinstance(n, Expression) else cut(value, *n) for n in nodes])

    def _expression(self, value: str, node: Expression) -> str:
        name = self._nodes(value, node.head)
        if name == "0" or name in _EMPTY or name == "DEVICE_LINK":
            return ""
        if name == "IF" and len(node.parameters) == 3:
            truth = self._truth(self._nodes(value, node.parameters[0]))
            if isinstance(truth, bool):
                return self._nodes(value, node.parameters[1 if truth else 2])
            return self._choose(truth, *[self._nodes(value, parameter) for parameter in node.parameters[1:]])
        parameters = [self._nodes(value, parameter) for parameter in node.parameters]
        if name == "1" or name in _TRANSPARENT or name == "HOST_LINK":
            return join(",", parameters)
        if not is_certain(name):
            return self._choose(self._truth(name), join(",", parameters), "")
        answer = self._test(name, parameters)
        return self._text(name, parameters) if answer is None else self._choose(answer, "1", "0")

    def _choose(self, truth: Truth, yes: str, no: str) -> str:
        if isinstance(truth, bool):
            return yes if truth else no
        guarded = self.uncertainty.guarded
        return concat(guarded(yes, frozenset((truth,))), guarded(no, frozenset((-truth,))))

    def _decide(self, test: Callable[[str], bool], value: str, key: object) -> Truth:
        if is_guarded(value):
            return self.uncertainty.decide(lambda form: self._decide(test, form, key), value, key)
        return test(value) if is_certain(value) else self.uncertainty.condition((key, value) if key else str(value))

    def _truth(self, value: str) -> Truth:
        return value == "1" if value.isascii() else self._decide(lambda form: form == "1", value, "1")

    def _variable(self, name: str) -> str:
        return self.result.final(self.directory, "CMAKE_" + name)

    def _test(self, name: str, parameters: list[str]) -> Truth | None:
        if not parameters:
            return None
        first = parameters[0]
        if name == "COMPILE_LANGUAGE":
            return self.language in parameters
        if name == "CONFIG":
            wanted = [parameter.upper() for parameter in parameters]
            return self._decide(lambda config: config.upper() in wanted, self.config, tuple(wanted))
        if name == "BOOL":
            if has_true_unknown(first) and not is_guarded(first):
                return True
            return self._decide(lambda form: not is_false(form), first, None)
        if name == "NOT":
            return negate(self._truth(first))
        if name in ("AND", "OR"):
            truth: Truth = name == "AND"
            combine = self.uncertainty.both if name == "AND" else self.uncertainty.either
            for parameter in parameters:
                truth = combine(truth, self._truth(parameter))
            return truth
        if name == "COMPILE_LANG_AND_ID":
            return self.language == first and self._variable(first + "_COMPILER_ID") in parameters[1:]
        if name in ("LINK_LANGUAGE", "LINK_LANG_AND_ID"):
            return self.uncertainty.condition((name, *parameters))
        if name.endswith("_COMPILER_ID") or name == "PLATFORM_ID":
            return self._variable("SYSTEM_NAME" if name == "PLATFORM_ID" else name) in parameters
        if name == "TARGET_EXISTS":
            return bool(self.result.targets_named(first)) or ("::" in first and self.uncertainty.condition(first))
        if name.endswith("_COMPILER_VERSION"):
            name, parameters = "VERSION_EQUAL", [self._text(name, []), first]
        if len(parameters) == 2 and (name in COMPARISONS or name == "IN_LIST"):
            left, right = parameters
            if not is_certain(right):
                return self.uncertainty.condition((left, name, right))
            if name == "IN_LIST":
                return self._decide(lambda form: form in split_list(right), left, (name, right))
            return self._decide(lambda form: compare(name, form, right), left, (name, right))
        return None

    def _text(self, name: str, parameters: list[str]) -> str:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in ("CONFIG", "CONFIGURATION", "COMPILE_LANGUAGE"):
            return self.language if name == "COMPILE_LANGUAGE" else self.config
        if name.endswith(("_COMPILER_ID", "_COMPILER_VERSION", "PLATFORM_ID")):
            return self._variable("SYSTEM_NAME" if name == "PLATFORM_ID" else name) or self.uncertainty.harmless()
        if not parameters:
            return self.uncertainty.harmless()
        first = parameters[0]
        if name in _CASE:
            return _CASE[name](first)
        if name == "JOIN":
            return join(join(",", parameters[1:]), split_list(first))
        if name == "REMOVE_DUPLICATES":
            return join(";", list(dict.fromkeys(split_list(first))))
        if name == "LIST" and len(parameters) > 1:
            with suppress(BadArguments, Exhausted):
                return list_expression(first, parameters[1], parameters[2:], self.uncertainty)
        if name == "FILTER" and len(parameters) == 3:
            return self._filter(split_list(first), parameters[1] == "INCLUDE", parameters[2])
        if name == "TARGET_NAME_IF_EXISTS":
            return first if self.result.targets_named(first) else ""
        if name == "LINK_LIBRARY":
            return join(";", parameters[1:])
        if name == "TARGET_PROPERTY":
            return self._property(parameters)
        if name in ("GENEX_EVAL", "TARGET_GENEX_EVAL"):
            return self._again((name, parameters[-1]), parameters[-1])
        return self._unfollowed(parameters)

    def _unfollowed(self, parameters: list[str]) -> str:
        return self.uncertainty.unfollowed(parameters, "a generator expression is not followed")

    def _filter(self, items: list[str], include: bool, pattern: str) -> str:
        try:
            return join(";", [item for item in items if bool(patterns.search(pattern, item)) == include])
        except (patterns.BadPattern, Exhausted):
            return self._unfollowed(items)

    def _property(self, parameters: list[str]) -> str:
        targets = self.result.targets_named(parameters[0]) if len(parameters) > 1 else [self.target]
        target, name = targets[-1] if targets else None, parameters[-1]
        if target is None or target.kind == "FOREIGN":
            return self.uncertainty.harmless()
        value = {"NAME": target.name, "TYPE": target.kind}.get(name) or join(";", target.properties.get(name, []))
        return self._again((target.name, name), value)

    def _again(self, key: tuple[str, str], value: str) -> str:
        """Evaluates a result once more, unless that would never end."""
        self._work += 1
        if key in self._reading:
            return ""
        if len(self._reading) > limits.PROPERTY_DEPTH or self._work > limits.PROPERTY_READS:
            return ANY_FLAGS if "$<" in value else value
        self._reading.add(key)
        try:
            return self.evaluate(value)
        finally:
            self._reading.discard(key)
