"""Tells overloads and specialisations apart, by comparing a definition with a demangled symbol."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from culens.binary.names import Name, split_outside_brackets
from culens.binary.printed_names import common_spelling
from culens.cuda.aliases import UNKNOWN
from culens.cuda.scan import Function
from culens.text.pattern import lazy

_QUALIFIERS = lazy(r"\b(?:const|volatile|struct|class|enum|signed|__restrict(?:__)?|__grid_constant__)\b|\w*::")
_BUILT_IN = frozenset("* & auto bool char short int long unsigned float double void".split())  # noqa: SIM905
_SYSTEM_ALIAS = lazy(r"_t\b|\b(?:uint|uchar|ushort|ulong|half2?|nv_bfloat162?|cu\w*Complex)\b")
_PARAMETER_NAME = lazy(r"(?<=[\w>*&])(?<!\bconst)\s*\b(?!(?:char|short|int|long|double)\b)(?<!:)\w+\s*$")


class _Fit(NamedTuple):
    """How well a definition explains a symbol. The fields are in the order of their weight."""

    same_scope: bool
    same_parameter_count: bool = False
    specialisation: int = 0
    """1 for the very specialisation, -1 for another; 0 for the primary template, and where that is not known."""
    agreeing_parameters: int = 0


def best_fitting(kernels: Iterable[Function], name: Name) -> list[Function]:
    fits = [(fit, kernel) for kernel in kernels if (fit := _fit(kernel, name))]
    top = max((fit for fit, _ in fits), default=None)
    return [kernel for fit, kernel in fits if fit == top]


def _fit(kernel: Function, name: Name) -> _Fit | None:
    """None if the definition cannot be that of the symbol."""
    if name.parameters is None:  # extern "C"
        return None if kernel.is_template else _Fit(same_scope=True)
    scope, written_scope = iter(name.scope), kernel.scope
    if kernel.owner and kernel.owner not in kernel.scope:
        written_scope = (*kernel.scope, kernel.owner)
    if not all(part in scope for part in written_scope):
        return None
    if bool(name.template) != kernel.is_template and not kernel.owner:  # a method may be a template by its class
        return None
    may_be_several = any("..." in text or re.fullmatch(r"[A-Z_]+(?:\(.*)?", text, re.S) for text in kernel.parameters)
    pairs = zip(name.parameters, kernel.parameters, strict=False)
    agreeing = sum(_type_words(built) <= _type_words(written) for built, written in pairs)
    specialisation = _as_a_specialisation(kernel, name, agreeing == len(name.parameters))
    same_count = len(name.parameters) == len(kernel.parameters) or may_be_several
    return _Fit(name.scope == written_scope, same_count, specialisation, agreeing)


def _as_a_specialisation(kernel: Function, name: Name, has_its_parameters: bool) -> int:
    if not kernel.specialisation:
        return 0
    if kernel.specialisation == "<>":  # its arguments are deduced from its parameters
        return 1 if has_its_parameters else -1
    built = split_outside_brackets(name.template[1:-1])
    answers = {_is_the_same_argument(*pair) for pair in zip(kernel.specialised_for, built, strict=False)}
    if len(built) > len(kernel.specialised_for):
        answers.add(has_types(kernel.parameters, name.parameters or ()))
    if False in answers:
        return -1
    return 0 if None in answers else 1


def _is_the_same_argument(written: str, built: str) -> bool | None:
    """None for an expression, and for a name that a system header may define."""
    written, built = (common_spelling(f"<{_QUALIFIERS.sub(' ', text)}>") for text in (written, built))
    if written.replace("unsignedint", "unsigned") == built.replace("unsignedint", "unsigned"):
        return True
    is_a_number = re.fullmatch(r"<-?\d+>", built) is not None
    if is_a_number:
        return False if re.fullmatch(r"<-?(?:0|[1-9]\d*)>", written) else None
    return None if UNKNOWN in written or _SYSTEM_ALIAS.search(written) else False


def written_types(parameters: Sequence[str]) -> tuple[frozenset[str], ...]:
    """Equal for two lists that differ only in the names of their parameters."""
    return tuple(_type_words(_PARAMETER_NAME.sub("", text)) for text in parameters)


def has_types(written: Sequence[str], built: Sequence[str]) -> bool | None:
    """None where an alias or a template parameter leaves it open."""
    if any("..." in text for text in written):
        return None
    if len(written) != len(built):
        return False
    pairs = list(zip(written_types(written), map(_type_words, built), strict=True))
    if any(one != other and one <= _BUILT_IN for one, other in pairs):
        return False
    return True if all(one == other for one, other in pairs) else None


@lru_cache(maxsize=4096)
def _type_words(parameter: str) -> frozenset[str]:
    text = re.sub(r"unsigned\s+int\b", "unsigned", parameter.partition("=")[0]).replace("[", "*")
    return frozenset(re.findall(r"\w+|[*&]", _QUALIFIERS.sub(" ", text)))
