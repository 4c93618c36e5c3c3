"""What is said in a CUDA source: about the function that is named under the cursor, or about the line."""

import os
from collections.abc import Sequence

from culens import limits
from culens.binary.cubin import Use
from culens.cuda.lexical import identifier_at
from culens.cuda.scan import Function
from culens.queries.snapshot import Snapshot, query
from culens.report.document import Hover, Line, Literal, Strong
from culens.report.kernel_hover import describe, unknown_reason
from culens.text.source import Source, Span
from culens.workspace.code import functions_around, functions_in
from culens.workspace.lines import is_as_built, uses_of
from culens.workspace.references import named_by
from culens.workspace.verdicts import verdict_for


def hover_in_source(snapshot: Snapshot, source: Source, offset: int) -> Hover | None:
    word = identifier_at(source, offset)
    if word is None:
        return None
    if description := _description(snapshot, source.path, word.start, word.end):
        return Hover(word, description)
    around = functions_around(snapshot, source.path, offset)
    if not around or not snapshot.settings.body_hover:
        return None
    lines = _in_body(snapshot, around[0], source.position(offset)[0] + 1)
    return Hover(None, lines) if lines else None


@query
def _description(snapshot: Snapshot, path: str, start: int, end: int) -> Sequence[Line]:
    """Empty unless the word there names a kernel or a device function."""
    source = snapshot.files.read(path)
    functions = named_by(snapshot, Span(source, start, end)) if source else []
    if not functions:
        return ()
    return tuple(describe(snapshot, functions[0], verdict_for(snapshot, functions)))


def _in_body(snapshot: Snapshot, function: Function, line: int) -> list[Line]:
    if not function.on_device and not _is_device_code_after_all(snapshot, function, line):
        return []
    path, first, last = function.extent.path, function.extent.line, function.extent.last_line
    verdict = verdict_for(snapshot, [function])
    answer, leading = verdict.answer, verdict.leading
    binaries = {match.binary for match in leading}
    kernels = {match.copy.symbol: match for match in leading}
    uses = [
        use
        for binary, use in uses_of(snapshot, path)
        if binary in binaries and (use.kernel in kernels or use.function in kernels) and first <= use.line <= last
    ]
    here = [kernels.get(use.kernel) or kernels[use.function] for use in uses if use.line == line]
    shown = next(iter(here or leading), None)
    name = shown.name.short(limits.NAME_WIDTH) if shown else function.name
    heading: Line = [Strong(f"Line info: {answer}"), " \u00b7 in ", Literal(name)]
    if len(kernels) > 1:
        heading.append(f" and {len(kernels) - 1:,} more")
    if answer == "unknown":
        return [heading, [unknown_reason(snapshot, function, verdict)]]
    if answer == "no":
        return [heading, ["No line has code to stop on: breakpoints will not bind."]]
    if not all(is_as_built(snapshot, binary, path) for binary in binaries):
        step = "save it and build" if snapshot.files.is_edited(path) else "rebuild"
        return [heading, [f"This file differs from the one that was built: {step} to see which lines have code."]]
    return [heading, [_line_answer(uses, line, len(kernels))]]


def _is_device_code_after_all(snapshot: Snapshot, function: Function, line: int) -> bool:
    """Unmarked code, such as a constexpr function, is device code only where a line table says so."""
    path = function.extent.path
    for inner in functions_in(snapshot, path):
        extent = inner.extent
        if inner.on_device and extent.overlaps(function.extent) and extent.line <= line <= extent.last_line:
            return False  # the line's rows are those of a device lambda on it
    return any(use.line == line for _, use in uses_of(snapshot, path))


def _line_answer(uses: Sequence[Use], line: int, kernels: int) -> str:
    if not uses:
        return "This line has no code to stop on."
    here = [use for use in uses if use.line == line]
    if not here:  # cuda-gdb moves a breakpoint down, so a later line comes first
        nearest = min((use.line for use in uses), key=lambda other: (other < line, abs(other - line)))
        return f"This line has no code to stop on. The nearest that has is line {nearest}."
    answer = "This line has code to stop on"
    holding = len({use.kernel for use in here})
    if holding < kernels:
        answer += f" in {holding} of them"
    if all(use.calls for use in here):
        calls = list(dict.fromkeys(use.calls[0] for use in here))
        path, call_line = calls[0]
        answer += f", inlined at {os.path.basename(path)}:{call_line}"
        if len(calls) > 1:
            answer += f" and {len(calls) - 1} more"
    return answer + "."
