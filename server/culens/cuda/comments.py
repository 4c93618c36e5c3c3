"""nvcc commands written in comments, as single-file programs often have."""

import re

from culens import limits
from culens.cuda.lexical import comments
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.text.traced import join
from culens.toolchain.arguments import parse_arguments
from culens.toolchain.command_line import Flag, options_and_sources
from culens.toolchain.shell import split_command
from culens.toolchain.words import intended_spelling, literal

_CALL = lazy(r"nvcc(?<![\w-]nvcc)(?:\.exe)?[ \t]+(?=[^\s\w]|\S*\.\w)")
_PIECE = lazy(r"((?:[^\r\n`;&|#*\\/]|/(?!/ culens:)|\*(?!/)|\\(?![ \t]*\r?\n))*)(\\[ \t]*\r?\n[ \t]*(?://+|\*)?)?")


def _calls(source: Source) -> list[re.Match[str]]:
    return list(_CALL.finditer(source.text)) if "nvcc" in source.text else []


def first_unread_call(source: Source) -> Span | None:
    """The mention of nvcc at which the limit is reached."""
    rest = _calls(source)[limits.COMMANDS_IN_COMMENTS :]
    return Span(source, *rest[0].span()) if rest else None


def commands_in_comments(source: Source) -> list[list[Flag]]:
    """The flags of each. A sentence about nvcc is no command: a command names a CUDA source before any plain word."""
    calls = _calls(source)
    spans = comments(source) if calls else []
    commands = []
    for call in calls[: limits.COMMANDS_IN_COMMENTS]:
        if any(span.holds(call.start()) for span in spans):
            flags = [Flag.of(word, "a comment") for word in split_command(_line(source, call.end()))]
            inputs = [option for option in parse_arguments([flag.text for flag in flags]) if not option.name]
            prose = next(
                (o.at for o in inputs if not re.search(r"[./$]\S", o.value) and not intended_spelling(o.value)), None
            )
            flags, sources, _ = options_and_sources(flags[:prose])
            if sources:
                commands.append([flag._replace(opaque=flag.text.startswith(("$", "["))) for flag in flags])
    return commands


def _line(source: Source, at: int) -> str:
    pieces = []
    while match := _PIECE.match(source.text, at):
        pieces.append(literal(source, *match.span(1)))
        at = match.end()
        if not match[2]:
            break
    return join(" ", pieces)
