"""The places where a name stands in a source, and what the tokens around each one tell."""

import re
from typing import NamedTuple

from culens import limits
from culens.binary.names import split_outside_brackets
from culens.cuda.lexical import ELSE, ENDIF, IF, closing, code_of
from culens.text.pattern import lazy
from culens.text.source import Source, Span

_CALL = lazy(rf"\s*(?:<[^;{{}}]{{0,{limits.LOOK_AROUND}}}?>\s*)?\(")
_QUALIFIER = lazy(r"(\w+)\s*(?:<[^<>;]*>\s*)?::\s*(?:template\s+)?$")
_RECEIVER = lazy(r"(\w*)\s*(?:\.|->)\s*(?:template\s+)?$")
_DIRECTIVE = lazy(f"[{IF}{ELSE}{ENDIF}]")
_ONLY_ON_THE_DEVICE = lazy(r"#\s*if(?:def\s+|\s+defined[\s(]*|\s+)__CUDA(?:_ARCH|CC)__[ \t)]*(?://.*)?\r?\n")
_IF_CONSTEXPR = lazy(r"\bif\s+constexpr\b")
_NEARBY = 100


class Mention(NamedTuple):
    span: Span
    is_call: bool
    arguments: int | None
    """How many a call has, where that can be counted."""
    qualifier: str
    """`a` in `a::name`."""
    receiver: str | None
    """`a` in `a.name` and `a->name`. Empty after any other expression, and None if it is no member."""


def mentions(source: Source, name: str) -> tuple[Mention, ...]:
    code, found = code_of(source), []
    word = re.escape(name)
    for match in re.finditer(rf"{word}(?<!\w{word})(?!\w)", code):
        before = code[max(match.start() - _NEARBY, 0) : match.start()]
        qualifier = _QUALIFIER.search(before) if "::" in before else None
        receiver = _RECEIVER.search(before) if before.rstrip().endswith((".", "->", "template")) else None
        call = _CALL.match(code, match.end())
        found.append(
            Mention(
                Span(source, *match.span()),
                is_call=call is not None,
                arguments=_count_arguments(code, call.end() - 1) if call else None,
                qualifier=qualifier[1] if qualifier else "",
                receiver=receiver[1] if receiver else None,
            )
        )
    return tuple(found)


def _count_arguments(code: str, opening: int) -> int | None:
    """A comma between angle brackets may or may not part two of them, and a pack may stand for any number."""
    end = closing(code, opening)
    text = code[opening + 1 : end - 1].replace("->", ".")
    if end < 0 or "..." in text or ("," in text and re.search("[<>]", text)):
        return None
    return len(split_outside_brackets(text))


def is_conditional(place: Span, function: Span) -> bool:
    """Whether `#if` or `if constexpr` may take a place out of the function that it lies in."""
    code = code_of(place.source)
    may_be_off: list[bool] = []
    for directive in _DIRECTIVE.finditer(code, function.start, place.start):
        if directive[0] == IF:
            may_be_off.append(not _ONLY_ON_THE_DEVICE.match(place.source.text, directive.start()))
        elif directive[0] == ELSE:
            may_be_off[-1:] = [True]
        elif may_be_off:
            may_be_off.pop()
    return any(may_be_off) or _IF_CONSTEXPR.search(code, function.start, place.start) is not None
