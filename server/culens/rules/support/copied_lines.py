"""The lines that -src-in-ptx copies into the PTX."""

import re
from collections.abc import Iterator

from culens.cuda.lexical import code_of
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.workspace.code import functions_around, with_includes

_HAS_EFFECT = lazy(
    r"\]\s*[-+*/|&^]?=[^=]|^\s*\*\w+\s*[-+*/|&^]?=[^=]|(?:\+\+|--)\s*\*|__syncthreads|atomic[A-Z]|printf"
    r"|return\s+[^;]|\b(?:if|for|while)\b|=.*[\[(]|Idx\."
)
"""Only a line that has code is copied."""


def copied_non_ascii(snapshot: Snapshot, compiled: Source) -> Iterator[Span]:
    """The first such character of a source, and of each of its headers."""
    for file in with_includes(snapshot, compiled):
        if character := _first_copied(snapshot, file, compiled):
            yield character


def _first_copied(snapshot: Snapshot, file: Source, compiled: Source) -> Span | None:
    """`file` is the source that is compiled, or one of its headers."""
    if file.text.isascii():
        return None
    for match in re.finditer(r"[^\0-\x7f]", file.text):
        line = file.line_span(file.position(match.start())[0])
        around = functions_around(snapshot, file.path, line.start) or functions_around(
            snapshot, file.path, match.start()
        )
        has_code = around and around[0].on_device and _HAS_EFFECT.search(code_of(file)[line.start : line.end])
        if has_code and _is_built(around[0], compiled):
            return Span(file, *match.span())
    return None


def _is_built(function: Function, compiled: Source) -> bool:
    if function.kind is Kind.KERNEL and not function.is_template:
        return True
    mentions = len(re.findall(rf"\b{re.escape(function.name)}\b", code_of(compiled)))
    return mentions > (1 if function.extent.source is compiled else 0)  # its definition is no use of it
