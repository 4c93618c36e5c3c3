"""Splits CMake text into commands and blocks. It always yields a tree: half-typed text is normal.

Arguments are split on first use, since most commands of a project never bear on a flag.
"""

import os
import re
from bisect import bisect_right
from typing import NamedTuple

from culens import limits
from culens.systems.cmake.arguments import Argument, split_arguments
from culens.text.pattern import lazy
from culens.text.source import Source, Span

_BETWEEN = r"(?:[\s\ufeff]++|\#\[(=*)\[.*?\]\1\]|\#(?!\[=*\[)[^\n]*+)*+"
_COMMAND = lazy(_BETWEEN + r"(?:([A-Za-z_][A-Za-z0-9_]*+)[ \t]*+\()?", re.S)
_UP_TO_PARENTHESIS = lazy(
    r"""(?: [^()"\#\\\[]++ | "(?:[^"\\]++|\\.)*+" | \\.
      | (?:\#|(?<![^\s()"]))\[(=*)\[.*?\]\1\] | \#(?!\[=*\[)[^\n]*+
      | \[(?!=*\[) | (?<=[^\s()"])\[ )*+""",
    re.S | re.X,
)
_NEXT_COMMAND = lazy(r"\n[ \t]*[A-Za-z_]\w*[ \t]*\(")
_OPENERS = {"if", "foreach", "while", "function", "macro", "block"}
_CLOSERS = {"end" + name: name for name in _OPENERS}


class Command:
    __slots__ = ("_arguments", "block", "broken", "constant", "end", "name", "open", "source", "start")

    def __init__(self, source: Source, name: str, start: int, open: int, end: int, broken: bool = False) -> None:
        self.source = source
        self.name = name
        """In lower case."""
        self.start = start
        self.open = open
        """Just past the opening parenthesis."""
        self.end = end
        self.broken = broken
        self.block: Block | None = None
        """The innermost block that holds it."""
        self.constant: list[str] | None = None
        """Its expanded arguments, once they have turned out to hold no variable."""
        self._arguments: list[Argument] | None = None

    @property
    def arguments(self) -> list[Argument]:
        if self._arguments is None:
            arguments = split_arguments(self.source, self.open, self.end if self.broken else self.end - 1)
            if self._arguments is None:  # or another thread was faster, and its objects are in use
                self._arguments = arguments
        return self._arguments

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    @property
    def name_span(self) -> Span:
        return Span(self.source, self.start, self.start + len(self.name))

    @property
    def inner_text(self) -> str:
        return self.source.text[self.open : self.end - 1]

    def argument_at(self, offset: int) -> Argument | None:
        return next((argument for argument in self.arguments if argument.start <= offset < argument.end), None)

    def top_statement(self) -> Span:
        """The statement at the top level of its file that holds it."""
        blocks = self.enclosing()
        return blocks[-1].span if blocks else self.span

    def enclosing(self) -> list["Block"]:
        """Innermost first."""
        blocks, block = [], self.block
        while block:
            blocks.append(block)
            block = block.head.block
        return blocks


NO_COMMAND = Command(Source("", ""), "", 0, 0, 0)


class Branch(NamedTuple):
    head: Command
    body: list["Command | Block"]


class Block:
    """`if`, with a branch for each `elseif` and `else`; or a loop, function, macro or `block`, with one."""

    __slots__ = ("branches", "end", "head", "name")

    def __init__(self, head: Command) -> None:
        self.head = head
        self.name = head.name
        self.branches = [Branch(head, [])]
        self.end = len(head.source.text)

    @property
    def span(self) -> Span:
        return Span(self.head.source, self.head.start, self.end)

    def extent(self, index: int) -> tuple[int, int]:
        """The offsets between which a branch's body lies."""
        last = index + 1 == len(self.branches)
        return self.branches[index].head.end, self.end if last else self.branches[index + 1].head.start


class Tree(NamedTuple):
    body: list[Command | Block]
    commands: list[Command]
    """All of them, in the order of the text."""
    errors: list[tuple[Span, str]]

    def command_at(self, offset: int) -> Command | None:
        index = bisect_right(self.commands, offset, key=lambda command: command.start) - 1
        return self.commands[index] if index >= 0 and offset < self.commands[index].end else None

    def between(self, start: int, end: int) -> list[Command]:
        first, last = (bisect_right(self.commands, at - 1, key=lambda command: command.start) for at in (start, end))
        return self.commands[first:last]


def has_cmake_name(path: str) -> bool:
    name = os.path.basename(path).lower()
    return name == "cmakelists.txt" or name.endswith(".cmake")


def is_cmake(source: Source) -> bool:
    """`include` takes a file of any name. JSON, a cache, an options file or a CUDA source does not parse as CMake."""
    return has_cmake_name(source.path) or (os.path.isabs(source.path) and not parse(source).errors)


def command_of(word: Span) -> Command | None:
    """None for a word that is not written in CMake text."""
    return parse(word.source).command_at(word.start) if is_cmake(word.source) else None


def argument_of(word: Span) -> Argument | None:
    command = command_of(word)
    return command.argument_at(word.start) if command else None


def parse(source: Source) -> Tree:
    return source.derived(_parse)


def _parse(source: Source) -> Tree:
    errors: list[tuple[Span, str]] = []
    commands = _commands(source, errors)
    return Tree(_nest(commands, errors), commands, errors)


def _commands(source: Source, errors: list[tuple[Span, str]]) -> list[Command]:
    text, position, commands = source.text, 0, list[Command]()
    while len(errors) < limits.SYNTAX_ERRORS:
        match = _COMMAND.match(text, position)
        assert match is not None
        position = match.end()
        if match[2] is None:
            if position == len(text):
                break
            line_end = source.line_span(source.position(position)[0]).end
            errors.append((Span(source, position, line_end), "this is not a command"))
            position = line_end
            continue
        if commands and text.find("\n", commands[-1].end, position) < 0:
            errors.append((Span(source, *match.span(2)), "a command must start a line, and lines end in LF or CRLF"))
        end = _closing(text, position)
        if broken := end is None:
            following = _NEXT_COMMAND.search(text, position)
            end = following.start() if following else len(text)
            errors.append((Span(source, *match.span(2)), "a parenthesis, quote or bracket is not closed"))
        assert end is not None
        commands.append(Command(source, match[2].lower(), match.start(2), position, end, broken))
        position = end
    return commands


def _closing(text: str, position: int) -> int | None:
    depth = 1
    while depth:
        match = _UP_TO_PARENTHESIS.match(text, position)
        assert match is not None
        position = match.end() + 1
        character = text[position - 1 : position]
        if character not in ("(", ")"):
            return None
        depth += 1 if character == "(" else -1
    return position


def _nest(commands: list[Command], errors: list[tuple[Span, str]]) -> list[Command | Block]:
    top: list[Command | Block] = []
    body = top
    stack: list[Block] = []
    for command in commands:
        name = command.name
        inner = command.block = stack[-1] if stack else None
        if name in _OPENERS:
            if len(stack) == limits.BLOCK_DEPTH:
                errors.append((command.name_span, f"blocks are nested more than {limits.BLOCK_DEPTH} deep"))
                return top
            stack.append(Block(command))
            body.append(stack[-1])
            body = stack[-1].branches[0].body
        elif name in _CLOSERS or name in ("elseif", "else"):
            if inner is None or inner.name != _CLOSERS.get(name, "if"):
                errors.append((command.name_span, f"{name}() has no matching block"))
            elif name in _CLOSERS:
                command.block = inner.head.block
                stack.pop().end = command.end
                body = stack[-1].branches[-1].body if stack else top
            else:
                command.block, body = inner.head.block, []
                inner.branches.append(Branch(command, body))
        else:
            body.append(command)
    errors += [(block.head.name_span, f"{block.name}() has no end{block.name}()") for block in stack]
    return top
