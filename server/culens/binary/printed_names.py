"""Kernel names as compute-sanitizer, Nsight Compute and cuda-gdb print them, brought into one spelling with ours."""

import re
from functools import lru_cache

from culens.text.pattern import lazy

_NO_PART_OF_THE_NAME = lazy(r"^void |<unnamed>::|\bunnamed>::|\(anonymous namespace\)::|\+0x[0-9a-f]+$|<<<.*")
_LAUNCH_SIZE = lazy(r" \(\d+, \d+, \d+\)x\(.*")
_CAST = lazy(r"\((?:\w+::)*\w+(?: \w+){0,3}\)(?=-?\d)")
_NUMBER_SUFFIX = lazy(r"\b(\d+)[ul]+\b")
_LEADING_CONST = lazy(r"(?<=[(<,])\s*const\s+")
_LAMBDA = lazy(r"([\[{]?)\blambda\((.*?)\)(?: \(instance |#)(\d+)(?:\)\]|\})")
_POINTER = lazy(r"(?<=[\w>] )\*+|(?<=\*const )\*+")
_TEMPLATE_PARAMETER = lazy(r"\bT\d+(?=const|\b)")


def without_types_of_values(text: str) -> str:
    """`4` for `(unsigned int)4` and `4u`, and `1` for `true`."""
    text = _NUMBER_SUFFIX.sub(r"\1", _CAST.sub("", text))
    return re.sub(r"\bfalse\b", "0", re.sub(r"\btrue\b", "1", text))


def common_spelling(name: str) -> str:
    text = without_types_of_values(_NO_PART_OF_THE_NAME.sub("", name))
    while const := _LEADING_CONST.search(text):
        end = _end_of_type(text, const.end())
        text = f"{text[: const.start()]}{text[const.end() : end]} const{text[end:]}"
    return text.replace(" ", "")


def _end_of_type(text: str, start: int) -> int:
    depth = 0
    for at in range(start, len(text)):
        if depth == 0 and text[at] in "*&,)>[":
            return at
        depth += (text[at] in "<(") - (text[at] in ">)")
    return len(text)


@lru_cache(maxsize=256)
def as_glob(printed: str) -> str:
    """For `common_spelling`. A `*` after a type and a space is a pointer, and `T1` is any type."""
    text = _LAMBDA.sub(_our_lambda, _LAUNCH_SIZE.sub("", printed.strip()))
    text = _POINTER.sub(lambda stars: "[*]" * len(stars[0]), text)
    return _TEMPLATE_PARAMETER.sub("*", common_spelling(text))


def _our_lambda(printed: re.Match[str]) -> str:
    """Nsight Compute drops the bracket and the function before it."""
    bracket, parameters, instance = printed[1], printed[2], int(printed[3])
    function = "" if bracket else "*"
    return f"{function}'lambda{instance - 2 if instance > 1 else ''}'({parameters})"
