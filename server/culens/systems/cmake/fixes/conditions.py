"""Writes conditions, as generator expressions and as the tests of an `if`; and reads those around a flag."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from culens.model.compile import Compile
from culens.systems.cmake import genex
from culens.systems.cmake.evaluation import Write
from culens.systems.cmake.syntax import argument_of, command_of
from culens.text.source import Edit, Span
from culens.text.traced import offset_of

FOR_CUDA = "$<COMPILE_LANGUAGE:CUDA>"


class Condition(NamedTuple):
    expression: str
    test: str
    config: str = ""
    """The one configuration that it stands for, if so."""

    def negated(self) -> "Condition":
        if self.test.startswith("NOT ") and " AND " not in self.test:
            test = self.test.removeprefix("NOT ")
        elif " OR " in self.test or " AND " in self.test:
            test = f"NOT ({self.test})"
        else:
            test = f"NOT {self.test}"
        return Condition(f"$<NOT:{self.expression}>", test)


def in_configs(configs: Iterable[str]) -> Condition:
    """A list in `$<CONFIG:...>` needs CMake 3.19, so each gets its own."""
    names = list(dict.fromkeys(configs))
    tests = " OR ".join(f'CMAKE_BUILD_TYPE STREQUAL "{name}"' for name in names)
    expressions = ",".join(f"$<CONFIG:{name}>" for name in names)
    return Condition(expressions, tests, names[0]) if len(names) == 1 else Condition(f"$<OR:{expressions}>", tests)


IN_DEBUG = in_configs(["Debug"])


def all_of(*expressions: str) -> str:
    given = [expression for expression in expressions if expression]
    return f"$<AND:{','.join(given)}>" if len(given) > 1 else "".join(given)


def under(condition: str, flag: str) -> str:
    return f"$<{condition}:{flag}>" if condition else flag


def picking_out(compiles: Sequence[Compile], others: Iterable[Compile]) -> Condition | None:
    """The condition that tells the builds of these compiles from those of the others, if there is one."""
    variant = compiles[0].variant
    configs = [compile.build_type for compile in compiles if compile.variant == variant and compile.build_type]
    spared = {other.build_type for other in others if other.variant == variant} - set(configs)
    by_config = in_configs(configs) if spared and configs else None
    if variant.switch is None:
        return by_config
    name, value = variant.switch
    by_switch = Condition(f"$<BOOL:${{{name}}}>", name)
    if value == "OFF":
        by_switch = by_switch.negated()
    elif value != "ON":
        by_switch = Condition(f"$<STREQUAL:${{{name}}},{value}>", f'{name} STREQUAL "{value}"')
    if by_config is None:
        return by_switch
    return Condition(all_of(by_switch.expression, by_config.expression), f"{by_switch.test} AND ({by_config.test})")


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
        return Edit(head, condition if is_narrower else all_of(condition, head.text))
    return Edit(word, under(condition, text or word.text))


def conditions_on(word: Span, write: Write) -> str:
    """The generator conditions around a flag, other than those about languages and links."""
    command = write.site.command
    if command_of(word) is command:
        text, at = command.span.text, word.start - command.start
    else:
        text, at = write.new, offset_of(write.new, word)
    heads = [expression.head[0] for expression in genex.expressions_around(text, at) if expression.head]
    written = [text[head.start : head.end] for head in heads if isinstance(head, genex.Expression)]
    return all_of(*[head for head in written if "CONFIG" in head or "BOOL" in head])


def config_guarding(word: Span) -> str:
    """The configuration that a generator expression keeps a flag to, if it is one."""
    argument = argument_of(word)
    named = re.findall(r"\$<CONFIG:(\w+)>", argument.text) if argument and "NOT" not in argument.text else []
    return named[0] if len(named) == 1 else ""
