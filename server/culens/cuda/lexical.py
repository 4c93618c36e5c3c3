"""Tells code from comments, strings and preprocessor lines."""

import re

from culens import limits
from culens.text.pattern import lazy
from culens.text.source import Source, Span

_COMMENT = r"//(?:[^\\\n]++|\\\r?\n?)*+|/\*.*?(?:\*/|\Z)"
_NOT_CODE = lazy(
    rf"""(?=[/"'\#R])(?: (?P<comment>{_COMMENT})
       | R"(?P<tag>[^\s()\\]{{0,16}})\(.*?(?:\)(?P=tag)"|\Z)
       | "(?:[^"\\\n]++|\\.)*+"? | (?<![0-9A-Fa-f])'(?:[^'\\\n]|\\[^\n][^'\n]{{0,8}})'
       | (?P<directive>\#(?:[^\\\n/]++|\\\r?\n?|/\*.*?\*/|/(?![/*]))*+) )""",
    re.S | re.X,
)
_CONDITIONAL = lazy(r"#\s*(if|el|endif)\w*\s*(0\b)?")
_WORD_CHARACTER = lazy(r"\w")
_PARENTHESIS = lazy(r"[()]")
_GLOBAL_ATTRIBUTE = "__attribute__((global))"
IF, ELSE, ENDIF = "\x01", "\x02", "\x03"
"""What conditional directives become, so that the scanner can keep braces in balance across their branches."""


def code_of(source: Source) -> str:
    """The text with all but code turned into spaces, `#if 0` blocks included. Offsets stay as they are."""
    return source.derived(_code)


def _code(source: Source) -> str:
    text, pieces, done = source.text, [], 0
    disabled_depth = 0
    for match in _NOT_CODE.finditer(text):
        start, end = match.span()
        pieces.append(" " * (start - done) if disabled_depth else text[done:start])
        mark = '"' if text[start] == '"' and not disabled_depth else " "
        if match.lastgroup == "directive" and (conditional := _CONDITIONAL.match(text, start)):
            kind = conditional[1]
            if disabled_depth:
                disabled_depth += (kind == "if") - (kind == "endif" or (kind == "el" and disabled_depth == 1))
                mark = IF if kind == "el" and not disabled_depth else " "
            elif kind == "if" and conditional[2]:
                disabled_depth = 1
            else:
                mark = {"if": IF, "el": ELSE, "endif": ENDIF}[kind]
        pieces.append(mark.ljust(end - start))
        done = end
    return ("".join(pieces) + text[done:]).replace(_GLOBAL_ATTRIBUTE, "__global__".ljust(len(_GLOBAL_ATTRIBUTE)))


def identifier_at(source: Source, offset: int) -> Span | None:
    """The one that an offset lies in or ends; an empty span between tokens, and None outside code."""
    code = code_of(source)
    if code[offset : offset + 1] != source.text[offset : offset + 1]:
        return None
    start = end = offset
    while start > max(offset - limits.LOOK_AROUND, 0) and _WORD_CHARACTER.match(code, start - 1):
        start -= 1
    while end < offset + limits.LOOK_AROUND and _WORD_CHARACTER.match(code, end):
        end += 1
    return Span(source, start, end)


def comments(source: Source) -> list[Span]:
    return [Span(source, *match.span()) for match in _NOT_CODE.finditer(source.text) if match.lastgroup == "comment"]


def without_comments(text: str) -> str:
    return re.sub(_COMMENT, " ", text, flags=re.S)


def closing(code: str, opening: int) -> int:
    """Just past the parenthesis that closes the one at this offset; -1 if there is none nearby."""
    depth = 0
    for match in _PARENTHESIS.finditer(code, opening, opening + limits.PARENTHESES_BYTES):
        depth += 1 if match[0] == "(" else -1
        if depth == 0:
            return match.end()
    return -1
