"""Writes conditions, as generator expressions and as the tests of an `if`; and reads those around a flag."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from culens.model.variant import Define
from culens.systems.cmake import genex
from culens.systems.cmake.channels import config_named_by
from culens.systems.cmake.evaluation import Site, Write
from culens.systems.cmake.syntax import Block, Command, command_of
from culens.text.source import Edit, Span
from culens.text.traced import offset_of

FOR_CUDA = "$<COMPILE_LANGUAGE:CUDA>"


class Condition(NamedTuple):
    expression: str = ""
    """Empty if it always holds."""
    test: str = ""
    """Empty if no `if` can test it."""
    config: str = ""
    """The one configuration that it stands for, if so."""

    def negated(self) -> "Condition":
        if self.expression.startswith("$<NOT:"):
            return Condition(self.expression[len("$<NOT:") : -1], _negated(self.test))
        return Condition(f"$<NOT:{self.expression}>", _negated(self.test))


ALWAYS = Condition()


def _is_compound(test: str) -> bool:
    return re.search(r"\s(?:AND|OR)\s", test) is not None


def _negated(test: str) -> str:
    if _is_compound(test):
        return f"NOT ({test})"
    return test.removeprefix("NOT ") if test.startswith("NOT ") or not test else f"NOT {test}"


def joined_tests(operator: str, tests: Sequence[str]) -> str:
    if len(tests) == 1:
        return tests[0]
    return f" {operator} ".join(f"({test})" if _is_compound(test) else test for test in tests)


def combined(operator: str, conditions: Iterable[Condition]) -> Condition:
    """By AND or OR. One that always holds is left out."""
    given = [condition for condition in dict.fromkeys(conditions) if condition.expression]
    if len(given) < 2:
        return given[0] if given else ALWAYS
    tests = [condition.test for condition in given]
    expression = f"$<{operator}:{','.join(condition.expression for condition in given)}>"
    return Condition(expression, joined_tests(operator, tests) if all(tests) else "")


def in_configs(configs: Iterable[str]) -> Condition:
    """A list in `$<CONFIG:...>` needs CMake 3.19, so each gets its own."""
    return combined("OR", (Condition(f"$<CONFIG:{c}>", f'CMAKE_BUILD_TYPE STREQUAL "{c}"', c) for c in configs))


def for_targets(names: Iterable[str]) -> Condition:
    return combined("OR", (Condition(f"$<STREQUAL:$<TARGET_PROPERTY:NAME>,{name}>") for name in names))


def with_switch(switch: Define) -> Condition:
    name, value = switch
    if value not in ("ON", "OFF"):
        return Condition(f"$<STREQUAL:${{{name}}},{value}>", f'{name} STREQUAL "{value}"')
    is_on = Condition(f"$<BOOL:${{{name}}}>", name)
    return is_on if value == "ON" else is_on.negated()


IN_DEBUG = in_configs(["Debug"])


def all_of(*expressions: str) -> str:
    return combined("AND", map(Condition, expressions)).expression


def under(condition: str, flag: str) -> str:
    return f"$<{condition}:{flag}>" if condition else flag


def sole_value_of(text: str, start: int, end: int) -> genex.Expression | None:
    """The `$<condition:...>` whose whole value is this range."""
    around = genex.expressions_around(text, start)
    inner = around[-1] if around else None
    return inner if inner and inner.parameters == [[(start, end)]] else None


def wrap(word: Span, condition: str, text: str = "") -> Edit:
    """Puts a word, or `text` in its place, under a generator condition. One that holds just that word is merged."""
    command = command_of(word)
    assert command is not None
    around = sole_value_of(command.span.text, word.start - command.start, word.end - command.start)
    if around and isinstance(around.head[0], genex.Expression) and not text:
        head = Span(word.source, command.start + around.start + len("$<"), word.start - 1)
        only_configs = re.fullmatch(r"(?:\$<OR:)?(?:\$<CONFIG:[\w,]+>,?)+>?", head.text)
        is_narrower = only_configs and condition == IN_DEBUG.expression
        parts = head.text[len("$<AND:") : -1] if head.text.startswith("$<AND:") else head.text
        return Edit(head, condition if is_narrower else all_of(condition, parts))
    return Edit(word, under(condition, text or word.text))


def condition_on(word: Span, write: Write) -> Condition:
    """What a flag is kept to by its variable's name and by generator expressions, apart from languages and links."""
    command = write.site.command
    if command_of(word) is command:
        text, at = command.span.text, word.start - command.start
    else:
        text, at = write.new, offset_of(write.new, word)
    conditions = [in_configs(filter(None, [config_named_by(write.name)]))]
    for expression in genex.expressions_around(text, at):
        conditions += _conditions_in(text, expression, at)
    return combined("AND", conditions)


def _conditions_in(text: str, expression: genex.Expression, at: int) -> Iterator[Condition]:
    is_choice = text.startswith("$<IF:", expression.start) and len(expression.parameters) == 3
    test = expression.parameters[0] if is_choice else expression.head
    if len(test) != 1 or not isinstance(test[0], genex.Expression):
        return
    parts = [test[0]]
    if text.startswith("$<AND:", test[0].start) and not is_choice:
        parts = [node for parameter in test[0].parameters for node in parameter if isinstance(node, genex.Expression)]
    for written in (text[part.start : part.end] for part in parts):
        config = re.fullmatch(r"\$<CONFIG:(\w+)>", written)
        condition = in_configs([config[1]]) if config else Condition(written)
        if "_LANG" not in written:
            is_otherwise = is_choice and any(node[0] <= at for node in expression.parameters[2])
            yield condition.negated() if is_otherwise else condition


def branches_around(site: Site) -> list[tuple[Block, int]]:
    """Each `if` that a command ran under, with the number of the branch; in whichever file, and outermost first."""
    commands: list[Command] = []
    current: Site | None = site
    while current:
        commands[:0] = (*current.callers, current.command)
        current = current.directory.entered
    return [
        (block, sum(branch.head.start < command.start for branch in block.branches) - 1)
        for command in commands
        for block in reversed(command.enclosing())
        if block.name == "if"
    ]


def test_of(block: Block, branch: int) -> str:
    """When a branch runs."""
    tests = [" ".join(argument.span.text for argument in own.head.arguments) for own in block.branches[: branch + 1]]
    tests = [test.replace("( ", "(").replace(" )", ")") for test in tests]
    own = [] if block.branches[branch].head.name == "else" else tests[-1:]
    return joined_tests("AND", [*map(_negated, tests[:-1]), *own])
