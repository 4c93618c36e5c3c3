"""Small edits to CMake text, in the file's own style."""

from __future__ import annotations

import re
from collections.abc import Sequence
from os.path import commonprefix

from culens.cmake import genex
from culens.cmake.arguments import Argument
from culens.cmake.syntax import Command, parse
from culens.cmake.targetflags import OPTIONS, SOURCE_FLAGS, SOURCE_OPTIONS
from culens.text.paths import is_cmake
from culens.text.pattern import lazy
from culens.text.source import Edit, Source, Span
from culens.toolchain.compile import System

LIST_CHANNELS = (OPTIONS, SOURCE_OPTIONS, System.CUSTOM)
_KEYWORDS = frozenset({"PRIVATE", "PUBLIC", "INTERFACE", "BEFORE"})
_TAKES_A_LIST = lazy(r"set|list|string|foreach|set_property|add_\w+|target_\w+|cuda_\w+|link_libraries")
_PAIRS = lazy(r"set_\w+_properties")


def command_of(word: Span) -> Command | None:
    return parse(word.source).command_at(word.start) if is_cmake(word.path) else None


def argument_of(word: Span) -> Argument | None:
    command = command_of(word)
    return command.argument_at(word.start) if command else None


def cased(name: str, like: Command) -> str:
    return name.upper() if like.name_span.text.isupper() else name


def call(name: str, arguments: str, like: Command) -> str:
    gap = like.source.text[like.start + len(like.name) : like.open - 1]
    return f"{cased(name, like)}{gap}({arguments})"


def _before_on_line(span: Span) -> str:
    return span.source.text[span.source.line_span(span.line - 1).start : span.start]


def _rest_of_line(span: Span) -> Span:
    return Span(span.source, span.end, span.source.line_span(span.source.position(span.end)[0]).end)


def indentation(span: Span) -> str:
    before = _before_on_line(span)
    return before[: len(before) - len(before.lstrip())]


def _indent_step(source: Source) -> str:
    inner = next(
        (c for c in parse(source).commands if c.block and not c.block.head.block and indentation(c.span)), None
    )
    return indentation(inner.span) if inner else "  "


def _joined(lines: Sequence[str], at: Span) -> str:
    return (at.source.newline + indentation(at)).join(lines)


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
        return Edit(Span(rest.source, rest.end, rest.end), _joined(["", *lines], statement))
    return Edit(Span(rest.source, rest.start, rest.start), _joined(["", *lines, ""], statement))


def insert_before(statement: Span, lines: Sequence[str]) -> Edit:
    """Above the comment lines that introduce the statement."""
    source, line = statement.source, statement.line - 1
    if _before_on_line(statement).strip():
        return Edit(Span(source, statement.start, statement.start), _joined(["", *lines, ""], statement))
    while (
        line
        and re.match(r"\s*#(?![\[\]])[^\]]*$", source.line_span(line - 1).text)
        and not parse(source).command_at(source.line_starts[line - 1])
    ):
        line -= 1
    at = source.line_starts[line]
    return Edit(Span(source, at, at), indentation(statement) + _joined(lines, statement) + source.newline)


def replace(statement: Span, lines: Sequence[str]) -> Edit:
    """With no lines, removes the statement, and its line if nothing else is on it."""
    source, rest = statement.source, _rest_of_line(statement)
    if lines or _before_on_line(statement).strip() or rest.text.strip():
        return _smallest(statement, _joined(lines, statement))
    following = source.line_span(source.position(rest.end)[0] + 1).start
    return Edit(Span(source, statement.start - len(_before_on_line(statement)), following), "")


def _smallest(span: Span, text: str) -> Edit:
    old = span.text
    head = len(commonprefix((old, text)))
    tail = len(commonprefix((old[head:][::-1], text[head:][::-1])))
    head -= old[head - 1 : head + 1] == "\r\n"
    tail -= bool(tail) and old[len(old) - tail - 1 : len(old) - tail + 1] == "\r\n"
    return Edit(Span(span.source, span.start + head, span.end - tail), text[head : len(text) - tail])


def sole_value_of(text: str, start: int, end: int) -> genex.Expression | None:
    """The `$<condition:...>` whose whole value is this range."""
    around = genex.expressions_around(text, start)
    inner = around[-1] if around else None
    return inner if inner and inner.parameters == [[(start, end)]] else None


def _cut_out(text: str, start: int, end: int, placeholder: bool = False, quoted: bool = False) -> str:
    """Removes a word with one of its separators, and what held nothing else."""
    if text[:start].endswith("SHELL:") and text[end] in '">':
        start -= len("SHELL:")
    while expression := sole_value_of(text, start, end):
        start, end = expression.start, expression.end
    if text[start - 1 : start] == '"' == text[end : end + 1] and not placeholder:
        start, end = start - 1, end + 1
    before, after = text[:start], text[end:]
    if placeholder and not quoted and before[-1:] in " \t\n(" and after[:1] in " \t\r\n)":
        return before + '""' + after
    around = genex.expressions_around(text, start)
    separators = (";",) if around and text.startswith("$<IF:", around[-1].start) else (";", ",")
    if before[-1:] in separators:
        return before[:-1] + after
    if after[:1] == "," and "," in separators:
        return before + after[1:]
    trimmed = before.rstrip(" \t")
    if trimmed.endswith("\n") and not after.lstrip(" \t").startswith(("\n", "\r")):
        return before + after.lstrip(" \t")
    if trimmed != before or trimmed.endswith("\n"):
        return trimmed.removesuffix("\n").removesuffix("\r") + after
    return before + (after[1:] if after[:1] == ";" else after.lstrip() if "#" not in after else after.lstrip(" \t"))


def without(command: Command, words: Sequence[Span]) -> str:
    """A command's text less some words."""
    text = command.span.text
    for word in sorted(words, key=lambda word: -word.start):
        beside_flags = sum(argument.text.startswith("-") for argument in command.arguments) > len(words)
        positional = bool(_PAIRS.fullmatch(command.name)) or not (_TAKES_A_LIST.fullmatch(command.name) or beside_flags)
        positional |= command.name == "set" and len(command.arguments) == 2  # or it would unset
        argument = command.argument_at(word.start)
        shares_quotes = argument is not None and argument.quoted and argument.text != word.text
        text = _cut_out(text, word.start - command.start, word.end - command.start, positional, shares_quotes)
    return text


def does_nothing(text: str, may_drop_assignment: bool = False) -> bool:
    """Whether a command that has lost some words has nothing left to do."""
    command = parse(Source("", text)).commands[0]
    values = [argument.text.strip(" \t;") for argument in command.arguments]
    if command.name == "set":
        own, given = f"${{{values[0]}}}", values[1 : values.index("CACHE") if "CACHE" in values else None]
        left = set(given) - {""}
        return (left == {own} and "CACHE" not in values) or (may_drop_assignment and left <= {own})
    if command.name in ("list", "string"):
        return values[0] in ("APPEND", "PREPEND") and not any(values[2:])
    if command.name.startswith("target_"):
        return _KEYWORDS.issuperset(filter(None, values[1:]))
    if command.name == "set_property" or _PAIRS.fullmatch(command.name):
        at = next((at for at, value in enumerate(values) if value.startswith("PROPERT")), len(values))
        return not any(values[at + 2 :]) and (may_drop_assignment or any(v.startswith("APPEND") for v in values[:at]))
    return not any(values)


def remove(words: Sequence[Span], instead: Sequence[str] = (), may_drop_assignment: bool = False) -> list[Edit]:
    """Removes words of one command, and puts lines after it, or in its place if it is left empty."""
    command = command_of(words[0])
    if command is None:  # JSON, or a comment in a CUDA source
        source = words[0].source
        line = Span(source, source.line_span(words[0].line - 1).start, _rest_of_line(words[-1]).end)
        text = line.text
        for word in reversed(words):
            text = _cut_out(
                text,
                word.start - line.start,
                word.end - line.start,
                placeholder=line.path.endswith(".json") and f'"{word.text}"' in text,
            )
        return [_smallest(line, text)]
    text = without(command, words)
    if does_nothing(text, may_drop_assignment):
        return [replace(command.span, instead)]
    return [_smallest(command.span, text), *([insert_after(command.span, instead)] if instead else ())]


def append(variable: str, flags: str, like: Command) -> str:
    """A command that adds flags to a variable, written the way its neighbour is."""
    if variable.startswith("CUDA_NVCC_FLAGS"):
        by_set = like.name == "set"
        return (
            call("set", f"{variable} ${{{variable}}} {flags}", like)
            if by_set
            else call("list", f"APPEND {variable} {flags}", like)
        )
    if like.name == "set":
        return call("set", f'{variable} "${{{variable}}} {flags}"', like)
    return call("string", f'APPEND {variable} " {flags}"', like)


def beside(word: Span, flag: str, via: str) -> list[Edit]:
    """Puts another flag before a word, with the separator that its way to the command line needs."""
    argument, at, as_list = argument_of(word), Span(word.source, word.start, word.start), via in LIST_CHANNELS
    if argument and not argument.quoted and via.startswith(("CMAKE_CUDA_FLAGS", "COMPILE_FLAGS", SOURCE_FLAGS)):
        return [*_quotes(argument), Edit(at, flag + " ")]
    if argument is None or "SHELL:" in argument.text or not (as_list and (argument.quoted or "$<" in argument.text)):
        return [Edit(at, flag + " ")]
    if argument.quoted or not genex.expressions_around(argument.text, word.start - argument.start):
        return [Edit(at, flag + ";")]
    return [*_quotes(argument), Edit(at, flag + ";")]


def _quotes(argument: Argument) -> list[Edit]:
    return [Edit(Span(argument.source, offset, offset), '"') for offset in (argument.start, argument.end)]


def expanding_lists(command: Command) -> list[Edit]:
    """Without this, a custom command passes an expression that comes out empty as an empty argument."""
    end = command.arguments[-1].end
    return [Edit(Span(command.source, end, end), " COMMAND_EXPAND_LISTS")] * (
        "COMMAND_EXPAND_LISTS" not in command.inner_text
    )


def move_above(statements: Sequence[Span], anchor: Span) -> list[Edit]:
    lines = [line.removeprefix(indentation(span)) for span in statements for line in re.split(r"\r?\n", span.text)]
    return [insert_before(anchor, lines), *(replace(span, []) for span in statements)]


def top_statement(command: Command) -> Span:
    """The statement at the top level of its file that holds a command."""
    blocks = command.enclosing()
    return blocks[-1].span if blocks else command.span
