"""The macros that mark device code or make kernels."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from culens import limits
from culens.binary.names import split_outside_brackets
from culens.cuda.lexical import closing, without_comments
from culens.text.pattern import lazy
from culens.text.source import Source

_DEFINE = lazy(r"#[ \t]*define[ \t]+(\w+)(?:\(([^)]*)\))?((?:[^\\\n]++|\\\r?\n?)*+)")
_INCLUDE = lazy(r'#[ \t]*include[ \t]*["<]([^">\n]+)[">]')
_PASTED = lazy(r"\b\w++(?:\s*##\s*\w++)+")


class Macro(NamedTuple):
    name: str
    parameters: tuple[str, ...] | None
    body: str


def includes(source: Source) -> list[str]:
    return _INCLUDE.findall(source.text)


def defined_in(source: Source) -> list[Macro]:
    return [
        Macro(
            match[1],
            None if match[2] is None else tuple(re.findall(r"\w+|\.\.\.", match[2])),
            re.sub(r"\\\r?\n", " ", without_comments(match[3]) if "/" in match[3] else match[3]).strip(),
        )
        for match in _DEFINE.finditer(source.text)
        if match[3].strip() and not match[1].startswith(("__global__", "__device__", "__host__"))
    ]


def leading_to(macros: Iterable[Macro], *keywords: str) -> dict[str, Macro]:
    """The macros that expand to one of these keywords. Of several definitions, the one that does so counts."""
    found: dict[str, Macro] = {}
    remaining, words = list(macros), list(keywords)
    for _ in range(limits.MACRO_DEPTH):
        if not words:
            break
        pattern = re.compile(rf"\b(?:{'|'.join(words)})\b")
        new = {macro.name: macro for macro in reversed(remaining) if pattern.search(macro.body)}
        found |= new
        remaining, words = [macro for macro in remaining if macro.name not in new], list(new)
    return found


def may_paste(macro: Macro, name: str) -> bool:
    """Whether it may make a name with `##`, from a fixed part and its arguments."""
    for pasted in _PASTED.findall(macro.body):
        parts = re.findall(r"\w+", pasted)
        fixed = [part for part in parts if part not in (*(macro.parameters or ()), "__VA_ARGS__")]
        if fixed and re.fullmatch("".join(part if part in fixed else r"\w*" for part in parts), name):
            return True
    return False


def expand(text: str, macros: dict[str, Macro], depth: int = 0) -> str:
    pieces: list[str] = []
    done = length = 0
    for match in re.finditer(r"\w+", text):
        macro = macros.get(match[0])
        if (
            macro is None
            or match.start() < done
            or depth > limits.MACRO_DEPTH
            or length > limits.MACRO_BYTES >> 2 * depth
        ):
            continue
        body, end = macro.body, match.end()
        if macro.parameters is not None:
            opening = len(text) - len(text[end:].lstrip())
            end = closing(text, opening) if text[opening : opening + 1] == "(" else -1
            if end < 0:
                continue
            body = _substitute(macro, split_outside_brackets(text[opening + 1 : end - 1]))
        others = {name: other for name, other in macros.items() if other is not macro}
        pieces += text[done : match.start()], " ", expand(body[: limits.MACRO_BYTES], others, depth + 1), " "
        done, length = end, length + len(pieces[-2])
    return "".join(pieces) + text[done:]


def _substitute(macro: Macro, arguments: list[str]) -> str:
    parameters = macro.parameters or ()
    values = dict(zip(parameters, arguments, strict=False)) | {
        "__VA_ARGS__": ", ".join(arguments[len(parameters) - 1 :])
    }
    body = re.sub(r"\w+", lambda word: values.get(word[0], word[0]), macro.body)
    return re.sub(r"\s*##\s*", "", body).replace("#", " ")
