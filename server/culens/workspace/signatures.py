"""Tells overloads and specialisations apart, by comparing a definition with a demangled symbol."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from culens.binary.names import Name
from culens.cuda.scan import Function
from culens.text.pattern import lazy

_QUALIFIERS = lazy(r"\b(?:const|volatile|struct|class|enum|signed|__restrict(?:__)?|__grid_constant__)\b|\w*::")


class _Fit(NamedTuple):
    """How well a definition explains a symbol. The fields are in the order of their weight."""

    same_scope: bool
    same_parameter_count: bool = False
    specialisation: int = 0
    """1 for the very specialisation, 0 for the primary template, -1 for another specialisation."""
    agreeing_parameters: int = 0


def best_fitting(kernels: Iterable[Function], name: Name) -> list[Function]:
    fits = [(fit, kernel) for kernel in kernels if (fit := _fit(kernel, name))]
    top = max((fit for fit, _ in fits), default=None)
    return [kernel for fit, kernel in fits if fit == top]


def _fit(kernel: Function, name: Name) -> _Fit | None:
    """None if the definition cannot be that of the symbol."""
    if name.parameters is None:  # extern "C"
        return None if kernel.is_template else _Fit(same_scope=True)
    scope = iter(name.scope)
    if bool(name.template) != kernel.is_template or not all(part in scope for part in kernel.scope):
        return None
    may_be_several = any("..." in text or re.fullmatch(r"[A-Z_]+(?:\(.*)?", text, re.S) for text in kernel.parameters)
    pairs = zip(name.parameters, kernel.parameters, strict=False)
    agreeing = sum(_type_words(built) <= _type_words(written) for built, written in pairs)
    if not kernel.specialisation:
        specialisation = 0
    elif kernel.specialisation == "<>":  # its arguments are deduced from its parameters
        specialisation = 1 if agreeing == len(name.parameters) else -1
    else:
        arguments = re.sub(r"\s|(?<=\d)[ul]+\b", "", name.template)
        specialisation = 1 if re.sub(r"\s", "", kernel.specialisation) == arguments else -1
    same_count = len(name.parameters) == len(kernel.parameters) or may_be_several
    return _Fit(name.scope == kernel.scope, same_count, specialisation, agreeing)


@lru_cache(maxsize=4096)
def _type_words(parameter: str) -> frozenset[str]:
    text = re.sub(r"unsigned\s+int\b", "unsigned", parameter.partition("=")[0]).replace("[", "*")
    return frozenset(re.findall(r"\w+|[*&]", _QUALIFIERS.sub(" ", text)))
