"""Kernel names: demangled, taken apart, and shortened for people."""

import re
from functools import lru_cache
from typing import NamedTuple

from culens import limits
from culens.text.pattern import lazy

_STATIC = lazy(r"__nv_static_(\d{1,4})_")
_BRACKET = lazy(r"operator(?:\(\)|<<?=?|>>?=?|->)|->|[<>()]")
ANONYMOUS = "(anonymous namespace)"
_FILE_LOCAL = "_INTERNAL_"
"""The namespace that nvcc puts a static device function into."""


class Name(NamedTuple):
    scope: tuple[str, ...]
    """Named namespaces only."""
    base: str
    template: str
    """With its angle brackets."""
    parameters: tuple[str, ...] | None
    """None for extern "C", whose symbol does not tell."""

    def short(self, width: int = 80) -> str:
        qualified = "::".join((*self.scope, self.base))
        parameters = "" if self.parameters is None else f"({', '.join(self.parameters)})"
        template = _unqualified(self.template)
        for text in (
            qualified + self.template + parameters,
            self.base + template + _unqualified(parameters),
            self.base + template,
            self.base + _outer_arguments(template),
        ):
            if len(text) <= width:
                return text
        cut = text[: max(width - 2, len(self.base) + 1)] + "\u2026"
        return cut + ">" if template else cut


def demangle(symbol: str) -> str:
    if static := _STATIC.match(symbol):  # the module's id may itself hold "_Z", so it goes by its length
        symbol = symbol[static.end() + int(static[1]) + 1 :]
    if not symbol.startswith("_Z") or len(symbol) > limits.SYMBOL_BYTES:
        return symbol
    import pycxxfilt

    try:
        return pycxxfilt.demangle(symbol) or symbol
    except ValueError:
        return symbol


def module_stem(symbol: str) -> str:
    """The stem of the source that a file-local kernel was compiled in, where its symbol tells."""
    match = re.search(r"(?:__nv_static_\d+_|_GLOBAL__N_|_INTERNAL)_[0-9a-f]{8}_(\d{1,3})_", symbol)
    return symbol[match.end() : match.end() + int(match[1])].removesuffix("_cu") if match else ""


def split_outside_brackets(text: str) -> list[str]:
    items, depth, start = [], 0, 0
    for match in re.finditer(r"->|[<(\[{,}\])>]", text):
        depth += (match[0] in "<([{") - (match[0] in ">)]}")
        if match[0] == "," and depth == 0:
            items.append(text[start : match.start()].strip())
            start = match.end()
    return [*items, text[start:].strip()] if text.strip() else []


@lru_cache(maxsize=1 << 14)
def parse_name(symbol: str) -> Name:
    return parse_demangled(demangle(symbol))


def parse_demangled(text: str) -> Name:
    text = text.removeprefix("void ").removesuffix(" const").replace(ANONYMOUS + "::", "")
    groups, depth, start = [], 0, 0
    for match in _BRACKET.finditer(text):
        if match[0] in ("<", "("):
            start, depth = start if depth else match.start(), depth + 1
        elif match[0] in (">", ")") and depth:
            depth -= 1
            if depth == 0:
                groups.append((start, match.end()))
    if not groups or groups[-1][1] != len(text):
        return Name((), text, "", None)
    end = opening = groups[-1][0]
    if len(groups) > 1 and groups[-2][1] == opening:
        end = groups[-2][0]
    *scope, base = _without_arguments(text[:end], groups).rpartition(" ")[2].split("::")
    scope = [part for part in scope if not part.startswith(_FILE_LOCAL)]
    return Name(tuple(scope), base, text[end:opening], tuple(split_outside_brackets(text[opening + 1 : -1])))


def _without_arguments(text: str, groups: list[tuple[int, int]]) -> str:
    """`Vector::` for `Vector<unsigned int>::`, so that only a return type stands before a space."""
    for start, end in reversed(groups):
        text = text[:start] + text[end:]
    return text


def _unqualified(text: str) -> str:
    text = re.sub(r"'lambda\d*'", "lambda", text)
    return re.sub(r"\b\w+::(?=[\w(])", "", text)


def _outer_arguments(template: str) -> str:
    """Template arguments without their own brackets: `<update(...)::lambda(int)>` becomes `<update::lambda>`."""
    inner = template[1:-1]
    for _ in range(limits.TEMPLATE_DEPTH):
        inner, count = re.subn(r"<[^<>()]*>|\([^<>()]*\)(?: const)?", "", inner)
        if not count:
            break
    return f"<{inner.replace('void ', '')}>" if template else ""
