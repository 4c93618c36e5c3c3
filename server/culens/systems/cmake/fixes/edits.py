"""Writes commands and puts them into CMake text, in the file's own style."""

import os
import re
from collections.abc import Sequence

from culens.systems.cmake.arguments import Argument
from culens.systems.cmake.commands.custom import program_of
from culens.systems.cmake.syntax import Command, parse
from culens.systems.editing.words import smallest_edit
from culens.text.source import Edit, Source, Span

_NAMES_WIDTH = 80


def call(name: str, arguments: str, like: Command) -> str:
    gap = like.source.text[like.start + len(like.name) : like.open - 1]
    is_upper = like.name_span.text.isupper()
    return f"{name.upper() if is_upper else name}{gap}({arguments})"


def wrapped_call(name: str, words: Sequence[str], rest: str, like: Command) -> list[str]:
    """A command that lists names: on one line if they are few."""
    if sum(map(len, words)) + len(words) < _NAMES_WIDTH // 2:
        return [call(name, " ".join((*words, rest)), like)]
    step, lines = like.source.derived(_indent_step), [""]
    for word in words:
        if len(lines[-1] + word) > _NAMES_WIDTH:
            lines.append(step + word)
        else:
            lines[-1] += f" {word}" if lines[-1] else word
    return call(name, "\n".join((*lines, step + rest)), like).split("\n")


def _before_on_line(span: Span) -> str:
    return span.source.text[span.source.line_span(span.line - 1).start : span.start]


def _rest_of_line(span: Span) -> Span:
    return Span(span.source, span.end, span.source.line_span(span.last_line - 1).end)


def _indent_step(source: Source) -> str:
    inner = next((c for c in parse(source).commands if c.block and not c.block.head.block and c.span.indentation), None)
    return inner.span.indentation if inner else "  "


def _joined(lines: Sequence[str], at: Span) -> str:
    return (at.source.newline + at.indentation).join(lines)


def conditional(test: str, body: Sequence[str], like: Command, otherwise: Sequence[str] = ()) -> list[str]:
    step = like.source.derived(_indent_step)
    lines = [call("if", test, like), *(step + line for line in body)]
    if otherwise:
        lines += [call("else", "", like), *(step + line for line in otherwise)]
    return [*lines, call("endif", "", like)]


def insert_after(statement: Span, lines: Sequence[str]) -> Edit:
    """On lines of their own, past any comment that ends the statement's line."""
    rest = _rest_of_line(statement)
    if re.fullmatch(r"\s*(?:#(?!\[).*)?", rest.text):
        return Edit(rest.just_after, _joined(["", *lines], statement))
    return Edit(rest.just_before, _joined(["", *lines, ""], statement))


def insert_before(statement: Span, lines: Sequence[str]) -> Edit:
    """Above the comment lines that introduce the statement."""
    source, line = statement.source, statement.line - 1
    if _before_on_line(statement).strip():
        return Edit(statement.just_before, _joined(["", *lines, ""], statement))
    while (
        line
        and re.match(r"\s*#(?![\[\]])[^\]]*$", source.line_span(line - 1).text)
        and not parse(source).command_at(source.line_starts[line - 1])
    ):
        line -= 1
    at = source.line_starts[line]
    return Edit(Span(source, at, at), statement.indentation + _joined(lines, statement) + source.newline)


def replace(statement: Span, lines: Sequence[str]) -> Edit:
    """With no lines, removes the statement, and its line if nothing else is on it."""
    source, rest = statement.source, _rest_of_line(statement)
    if lines or _before_on_line(statement).strip():
        return smallest_edit(statement, _joined(lines, statement))
    if rest.text.strip():  # a comment, which takes the statement's place
        return Edit(Span(source, statement.start, rest.end - len(rest.text.lstrip())), "")
    following = source.line_span(rest.last_line).start
    return Edit(Span(source, statement.start - len(_before_on_line(statement)), following), "")


def append(variable: str, flags: str, like: Command) -> str:
    """A command that adds flags to a variable, written the way its neighbour is."""
    is_list = variable.startswith("CUDA_NVCC_FLAGS")
    flags = flags if is_list else flags.replace(";", " ")
    if like.name == "set" and "CACHE" not in like.inner_text:
        value = f"${{{variable}}} {flags}"
        return call("set", f"{variable} {value}" if is_list else f'{variable} "{value}"', like)
    if is_list:
        return call("list", f"APPEND {variable} {flags}", like)
    return call("string", f'APPEND {variable} " {flags}"', like)


def quotes_around(argument: Argument) -> list[Edit]:
    return [Edit(argument.span.just_before, '"'), Edit(argument.span.just_after, '"')]


def expanding_lists(command: Command) -> list[Edit]:
    """Without this, a custom command passes an expression that comes out empty as an empty argument."""
    if "COMMAND_EXPAND_LISTS" in command.inner_text:
        return []
    return [Edit(command.arguments[-1].span.just_after, " COMMAND_EXPAND_LISTS")]


def give_to_nvcc(command: Command, flags: str) -> list[Edit]:
    """In a custom command."""
    program = program_of(command)
    if program is command.arguments[0]:
        return []
    following = command.arguments[command.arguments.index(program) + 1 :][:1]
    at = following[0] if following and following[0].text == "ARGS" else program
    return [Edit(at.span.just_after, f" {flags}"), *(expanding_lists(command) if "$<" in flags else ())]


def give_to_findcuda(command: Command, flags: str) -> Edit:
    """Among the OPTIONS of `cuda_add_library` or its like."""
    if keyword := next((argument for argument in command.arguments if argument.text == "OPTIONS"), None):
        return Edit(keyword.span.just_after, f" {flags}")
    return Edit(command.arguments[-1].span.just_after, f" OPTIONS {flags}")


def quoted_path(path: str) -> str:
    text = path.replace(os.sep, "/")
    is_plain = re.fullmatch(r"[\w./+-]+", text) and "." in text
    return text if is_plain else '"' + re.sub(r'["$\\;]', r"\\\g<0>", text) + '"'


def move_above(statements: Sequence[Span], anchor: Span) -> list[Edit]:
    lines = [line.removeprefix(span.indentation) for span in statements for line in re.split(r"\r?\n", span.text)]
    return [insert_before(anchor, lines), *(replace(span, []) for span in statements)]
