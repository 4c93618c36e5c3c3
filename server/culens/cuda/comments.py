"""nvcc commands written in comments, as single-file programs often have."""

from __future__ import annotations

import re

from culens.cuda.lexical import comments
from culens.nvcc.compile import Flag, options_and_sources
from culens.nvcc.options import parse
from culens.nvcc.shell import split_command
from culens.nvcc.words import intended_spelling, literal
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.text.traced import join

_CALL = lazy(r"nvcc(?<![\w-]nvcc)(?:\.exe)?[ \t]+(?=[^\s\w]|\S*\.\w)")
_PIECE = lazy(r"((?:[^\r\n`;&|#*\\]|\*(?!/)|\\(?![ \t]*\r?\n))*)(\\[ \t]*\r?\n[ \t]*(?://+|\*)?)?")


def commands_in_comments(source: Source) -> list[list[Flag]]:
    """The flags of each. A sentence about nvcc is no command: a command names a CUDA source before any plain word."""
    calls = list(_CALL.finditer(source.text)) if "nvcc" in source.text else []
    spans = comments(source) if calls else []
    commands = []
    for call in calls[:100]:
        if any(span.holds(call.start()) for span in spans):
            flags = [Flag.of(word, "a comment") for word in split_command(_line(source, call.end()))]
            inputs = [option for option in parse([flag.text for flag in flags]) if not option.name]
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
