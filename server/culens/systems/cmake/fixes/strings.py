"""Mends the strings of flags that CMake pastes into a command as they are."""

import re
from collections.abc import Iterator, Sequence

from culens.systems.cmake import genex
from culens.systems.cmake.arguments import Argument
from culens.systems.cmake.changes import EvaluateExpression, KeepDefaults, UseSpaces
from culens.systems.cmake.compiles import only_cmake
from culens.systems.cmake.evaluation import Place
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.conditions import in_configs
from culens.systems.cmake.fixes.placing import Addition, Placer
from culens.systems.cmake.fixes.relocation import placements_like
from culens.systems.cmake.fixes.removing import moves
from culens.systems.cmake.syntax import argument_of, command_of
from culens.text.source import Edit, Span


def use_spaces(change: UseSpaces) -> Iterator[list[Edit]]:
    word, write = change.word, change.write
    if write is None:
        text = word.source.text
        value = Span(word.source, text.rfind('"', 0, word.start) + 1, text.find('"', word.end))
        yield [Edit(value, value.text.replace(";", " "))]
        return
    command, name = write.site.command, write.name
    texts = [argument.text for argument in command.arguments]
    first = 2 if command.name == "list" else 1
    last = next((at for at, text in enumerate(texts) if text in ("CACHE", "PARENT_SCOPE")), len(texts))
    values = " ".join(texts[first:last]).replace(";", " ")
    if '"' not in values and "#" not in command.inner_text:
        if command.name == "list" and texts[0] == "APPEND":
            yield [edits.replace(command.span, [edits.append(name, values, command)])]
        if command.name == "set" and first < last:
            yield [_as_one_argument(command.arguments[first:last])]
    if command.name == "set_property" and name in texts[:-1]:
        yield [_as_one_argument(command.arguments[texts.index(name) + 1 :])]
    lists = [argument for argument in command.arguments if argument.quoted and ";" in argument.text]
    yield [Edit(argument.content, argument.text.replace(";", " ")) for argument in lists if "-" in argument.text]
    if write.place is Place.VARIABLE:
        replacing = edits.call("string", f'REPLACE ";" " " {name} "${{{name}}}"', command)
        yield [edits.insert_after(command.span, [replacing])]


def _as_one_argument(arguments: Sequence[Argument]) -> Edit:
    text = " ".join(argument.text for argument in arguments).replace(";", " ")
    return Edit(Span(arguments[0].source, arguments[0].start, arguments[-1].end), f'"{text}"')


def evaluate_expression(change: EvaluateExpression) -> Iterator[list[Edit]]:
    """Moves it to a configuration's variable, or to compile options."""
    write, command = change.write, change.write.site.command
    nodes = [node for node in genex.parse(command.span.text) if isinstance(node, genex.Expression)]
    spans = [command.span.part(node.start, node.end) for node in nodes]
    additions = [_as_addition(span.text) for span in spans]
    if additions:
        placer = Placer(additions, only_cmake(change.compiles), write.site)
        for placement in placements_like(placer, write, write.site):
            yield from moves(spans, placement)


def _as_addition(expression: str) -> Addition:
    by_config = re.fullmatch(r"\$<\$<CONFIG:(\w+)>:([^$<>]*)>", expression)
    flags = by_config[2] if by_config else expression
    when = in_configs([by_config[1]] if by_config else [])
    return Addition(re.sub(r"[\s;]+", ";", flags), when)


def keep_defaults(change: KeepDefaults) -> Iterator[list[Edit]]:
    word, write, defaults = change.word, change.write, " ".join(change.defaults)
    argument = argument_of(word)
    if argument is None or argument.quoted:
        yield [Edit(word.just_before, defaults + " ")]
    elif write and command_of(word) is write.site.command:
        yield [Edit(argument.span, f'"{defaults} {argument.text}"')]
    if write:
        command = write.site.command
        yield [edits.insert_after(command.span, [edits.append(write.name, defaults, command)])]
