"""Which kernel or device function a word in a CUDA source stands for."""

import re

from culens import limits
from culens.cuda.lexical import code_of
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.workspace.code import functions_around, functions_in, kernels_named, with_includes

_LAUNCH = lazy(rf"\s*(?:<[^;{{}}]{{0,{limits.LOOK_AROUND}}}?>\s*)?<<\s*<")
_ENDS_AN_OPERAND = lazy(rf"\s*(?:<[^;{{}}()]{{0,{limits.LOOK_AROUND}}}>\s*)?[,);]")
_STARTS_AN_OPERAND = lazy(r"[(,&=){]\s*(?:\w+::)*$")


def named_by(snapshot: Snapshot, word: Span) -> list[Function]:
    """The kernels, or the device function, that a word defines, declares, launches or passes."""
    source = word.source
    on_device = [f for f in functions_in(snapshot, source.path) if f.on_device and f.kind is not Kind.LAMBDA]
    here = [function for function in on_device if function.name_span.start == word.start]
    if not word.text or (here and here[0].defined):
        return here
    is_launch = _LAUNCH.match(code_of(source), word.end) is not None
    if not here and not is_launch and not is_passed(snapshot, word):
        return []
    name = here[0].name if here else word.text  # a macro may make the declared name
    visible = []
    for file in with_includes(snapshot, source):
        if name in file.text or file is source:
            visible += [f for f in functions_in(snapshot, file.path) if f.kind is Kind.KERNEL and f.name == name]
    kernels = [kernel for kernel in visible if kernel.defined]
    if not kernels and (visible or is_launch):
        kernels = list(kernels_named(snapshot, name))
    narrowed = _as_declared(kernels, here[0]) if here else _as_qualified(kernels, word)
    return narrowed or visible[:1]


def is_passed(snapshot: Snapshot, word: Span) -> bool:
    """Whether a word is a whole operand, and no local variable or parameter of that name hides the kernel."""
    text, around = code_of(word.source), functions_around(snapshot, word.path, word.start)
    start = around[-1].extent.start if around else max(word.start - limits.LOOK_AROUND, 0)
    before = text[start : word.start]
    if not (_ENDS_AN_OPERAND.match(text, word.end) and _STARTS_AN_OPERAND.search(before[-limits.LOOK_AROUND :])):
        return False
    return not re.search(rf"(?:\w[\s*&]+|[>*&]\s*){word.text}\s*[=,;)\[]", before)


def _as_declared(kernels: list[Function], declaration: Function) -> list[Function]:
    kernels = [kernel for kernel in kernels if kernel.scope == declaration.scope] or kernels
    return [kernel for kernel in kernels if len(kernel.parameters) == len(declaration.parameters)] or kernels


def _as_qualified(kernels: list[Function], word: Span) -> list[Function]:
    qualifier = re.search(r"(\w+)\s*::\s*$", word.source.text[max(word.start - limits.LOOK_AROUND, 0) : word.start])
    return [kernel for kernel in kernels if qualifier and qualifier[1] in kernel.scope] or kernels
