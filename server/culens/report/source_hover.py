"""What is under the cursor in a CUDA source, and the hints beside its kernels."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from culens.binary.cubin import Use
from culens.cuda.lexical import code_of
from culens.cuda.scan import Function, Kind
from culens.report.document import Line, Literal, Strong
from culens.report.kernel_hover import describe, leading, unknown_reason, verdict_of
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.toolchain.meaning import Device
from culens.workspace.code import code
from culens.workspace.freshness import freshness
from culens.workspace.matching import Match, matcher
from culens.workspace.snapshot import Input, Snapshot, part

_LAUNCH = lazy(r"\s*(?:<[^;{}]{0,300}?>\s*)?<<\s*<")
_PASSED = lazy(r"\s*(?:<[^;{}()]{0,300}>\s*)?[,);]")


class Hover(NamedTuple):
    span: Span | None
    lines: list[Line]


class Hint(NamedTuple):
    kernel: Function
    verdict: str
    label: str


@part(Input.ALL)
def _descriptions(snapshot: Snapshot) -> dict[tuple[Function, ...], list[Line]]:
    return {}


def hover_in_source(snapshot: Snapshot, source: Source, offset: int) -> Hover | None:
    text = code_of(source)
    if text[offset : offset + 1] != source.text[offset : offset + 1]:
        return None
    start = offset - len(re.match(r"\w*", text[max(offset - 200, 0) : offset][::-1])[0])  # type: ignore[index]
    word = Span(source, start, re.compile(r"\w*").match(text, offset).end())  # type: ignore[union-attr]
    if functions := tuple(_named(snapshot, word)):
        known = _descriptions(snapshot)
        if functions not in known:
            known[functions] = describe(snapshot, functions[0], [m for f in functions for m in _matches(snapshot, f)])
        return Hover(word, known[functions])
    around = code(snapshot).innermost(source, offset)
    lines = (
        _in_body(snapshot, around[0], source.position(offset)[0] + 1) if around and snapshot.settings.body_hover else []
    )
    return Hover(None, lines) if lines else None


def _matches(snapshot: Snapshot, function: Function) -> list[Match]:
    found = matcher(snapshot)
    return found.of_kernel(function) if function.kind is Kind.KERNEL else found.holders(function)[0]


def _named(snapshot: Snapshot, word: Span) -> list[Function]:
    """The kernels, or the device function, that a word defines, declares, launches or passes."""
    sources, source, name = code(snapshot), word.source, word.text
    here = [
        f
        for f in sources.functions(source)
        if f.name_span.start == word.start and f.on_device and f.kind is not Kind.LAMBDA
    ]
    if not name or (here and here[0].defined):
        return here
    text = code_of(source)
    if not here and not _LAUNCH.match(text, word.end):
        around = sources.innermost(source, word.start)
        before = text[around[-1].extent.start if around else max(word.start - 200, 0) : word.start]
        is_operand = re.search(r"[(,&=){]\s*(?:\w+::)*$", before[-100:]) and _PASSED.match(text, word.end)
        if not is_operand or re.search(rf"(?:\w[\s*&]+|[>*&]\s*){name}\s*[=,;)\[]", before):
            return []
    elif here and any(function.name != name for function in here):
        name = here[0].name
    visible = [
        f
        for file in sources.with_includes(source)
        if name in file.text or file is source
        for f in sources.functions(file)
        if f.kind is Kind.KERNEL and f.name == name
    ]
    kernels = [kernel for kernel in visible if kernel.defined] or (
        sources.definitions(name) if visible or _LAUNCH.match(text, word.end) else []
    )
    return _narrowed(kernels, here[0] if here else None, word) or visible[:1]


def _narrowed(kernels: list[Function], declaration: Function | None, word: Span) -> list[Function]:
    """Of several kernels of one name, those that a declaration or a qualified use can mean."""
    if declaration:
        kernels = [k for k in kernels if k.scope == declaration.scope] or kernels
        return [k for k in kernels if len(k.parameters) == len(declaration.parameters)] or kernels
    qualifier = re.search(r"(\w+)\s*::\s*$", word.source.text[max(word.start - 100, 0) : word.start])
    return [kernel for kernel in kernels if qualifier and qualifier[1] in kernel.scope] or kernels


def _in_body(snapshot: Snapshot, function: Function, line: int) -> list[Line]:
    found, path = matcher(snapshot), function.extent.path
    if not function.on_device:
        # Unmarked code, such as a constexpr function, is device code only where a line table says so.
        nested = [
            f.extent
            for f in code(snapshot).functions(function.extent.source)
            if f.on_device and f.extent.overlaps(function.extent)
        ]
        if any(e.line <= line <= e.source.position(e.end)[0] + 1 for e in nested) or not any(
            use.line == line for _, use in found.uses(path)
        ):
            return []
    lead = leading(_matches(snapshot, function))
    answer = verdict_of(lead)
    symbols = {match.copy.symbol: match for match in lead}
    first, last = function.extent.line, function.extent.source.position(function.extent.end)[0] + 1
    binaries = {match.binary for match in lead}
    uses = [
        use
        for binary, use in found.uses(path)
        if binary in binaries and use.kernel in symbols and first <= use.line <= last
    ]
    shown = next((symbols[use.kernel] for use in uses if use.line == line), lead[0] if lead else None)
    name = shown.name.short(70) if shown else function.name
    heading: Line = [
        Strong(f"Line info: {answer}"),
        " \u00b7 in ",
        Literal(name),
        f" and {len(symbols) - 1:,} more" * (len(symbols) > 1),
    ]
    if answer == "unknown":
        return [heading, [unknown_reason(snapshot, function, lead)]]
    if answer == "no":
        return [heading, ["No line has code to stop on: breakpoints will not bind."]]
    if not all(found.is_as_built(binary, path) for binary in binaries):
        return [heading, ["This file differs from the one that was built: rebuild to see which lines have code."]]
    return [heading, [_line_answer(uses, line, len(symbols))]]


def _line_answer(uses: Sequence[Use], line: int, kernels: int) -> str:
    here = [use for use in uses if use.line == line]
    if not here:
        nearest = min((use.line for use in uses), key=lambda other: (other < line, abs(other - line)), default=None)
        return "This line has no code to stop on." + f" The nearest that has is line {nearest}." * (nearest is not None)
    holding = len({use.kernel for use in here})
    calls = [use.calls[0] for use in here if use.calls]
    inlined = f", inlined at {os.path.basename(calls[0][0])}:{calls[0][1]}" if len(calls) == len(here) else ""
    others = len(set(calls)) - 1 if inlined else 0
    return (
        "This line has code to stop "
        f"on{f' in {holding} of them' * (holding < kernels)}{inlined}{f' and {others} more' * bool(others)}."
    )


def hints(snapshot: Snapshot, source: Source, start: int, end: int) -> Iterator[Hint]:
    """One for each place that defines kernels."""
    places: dict[Span, list[Function]] = {}
    for kernel in (kernel for named in code(snapshot).kernels(source).values() for kernel in named):
        if start <= kernel.name_span.start <= end:
            places.setdefault(kernel.name_span, []).append(kernel)
    for kernels in places.values():
        lead = leading([match for kernel in kernels for match in matcher(snapshot).of_kernel(kernel)])
        answer = verdict_of(lead)
        is_debug = answer == "yes" and all(match.copy.device is Device.DEBUG for match in lead)
        stale = any(map(freshness(snapshot).of, {match.binary for match in lead}))
        yield Hint(kernels[0], answer, f"line info: {answer}" + " (-G)" * is_debug + ", out of date" * stale)
