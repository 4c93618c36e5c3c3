"""The lines that -src-in-ptx copies into the PTX: each one that has code, and the two above it, whatever they hold."""

import codecs
import re
from collections.abc import Iterator

from culens.cuda.lexical import ENDIF, IF, code_of
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.workspace.code import functions_in, with_includes

_LINES_ABOVE = 2
_INCLUDE_GUARD = lazy(r"#\s*ifndef\s+(\w+)\s+#\s*define\s+\1[ \t]*\r?\n")
_DECIDED_WHEN_COMPILED = lazy(r"\bif\s*(?:constexpr\b|\(\s*(?:sizeof|false|true|\d))")
_MAY_FORCE_INLINING = lazy(r"forceinline|always_inline|[A-Z_]{2}[A-Z]")
_HAS_EFFECT = lazy(
    r"\]\s*[-+*/|&^]?=[^=]|^\s*\*\w+\s*[-+*/|&^]?=[^=]|(?:\+\+|--)\s*\*|__syncthreads|atomic[A-Z]|printf"
    r"|return\s+[^;]|\b(?:if|for|while)\b|=.*[\[(]|Idx\."
)
_ASSIGNS = lazy(r"(?:^|;)(?!.*\b(?:const|constexpr|static|using|enum)\b)[^=;]*\w\s*[-+*/|&^]?=[^=]")
"""With -G, this has code even if nothing uses the value."""


def copied_non_ascii(snapshot: Snapshot, compiled: Source, is_optimised: bool) -> Iterator[Span]:
    """The first such character of a source, and of each of its headers. A byte order mark is an empty span."""
    for file in with_includes(snapshot, compiled):
        characters = [Span(file, *match.span()) for match in re.finditer(r"[^\0-\x7f]", file.text)]
        if snapshot.files.head(file.path, len(codecs.BOM_UTF8)) == codecs.BOM_UTF8:
            characters.insert(0, Span(file, 0, 0))
        if not characters:
            continue
        functions = [own for own in functions_in(snapshot, file.path) if own.defined and _is_built(own, compiled)]
        with_code = {line for function in functions for line in _lines_with_code(function, is_optimised)}
        copied = {line - above for line in with_code for above in range(_LINES_ABOVE + 1)}
        if first := next((character for character in characters if character.line in copied), None):
            yield first


def _lines_with_code(function: Function, is_optimised: bool) -> Iterator[int]:
    """A function that is inlined leaves no trace of its name or of its closing brace."""
    extent, file = function.extent, function.extent.source
    code = code_of(file)
    open_conditionals = code.count(IF, 0, extent.start) - code.count(ENDIF, 0, extent.start)
    if open_conditionals > (1 if _INCLUDE_GUARD.search(file.text) else 0):
        return
    if function.kind is Kind.KERNEL:
        yield from (function.name_span.line, extent.last_line)
    elif function.kind is Kind.FUNCTION and not is_optimised:
        declaration = code[max(code.rfind(end, 0, extent.start) for end in ";{}") + 1 : extent.start]
        if not _MAY_FORCE_INLINING.search(declaration):
            yield function.name_span.line
    open_conditionals = 0
    for number in range(extent.line, extent.last_line + 1):
        line = file.line_span(number - 1)
        text = code[max(line.start, extent.start) : min(line.end, extent.end)]
        if _DECIDED_WHEN_COMPILED.search(text) or (function.is_template and re.search(r"\bif\b", text)):
            return  # either branch may be dropped
        open_conditionals += text.count(IF) - text.count(ENDIF)
        if open_conditionals:
            continue
        if _HAS_EFFECT.search(text) or (not is_optimised and number > extent.line and _ASSIGNS.search(text)):
            yield number


def _is_built(function: Function, compiled: Source) -> bool:
    if not function.on_device:
        return False
    if function.kind is Kind.KERNEL and not function.is_template:
        return True
    mentions = len(re.findall(rf"\b{re.escape(function.name)}\b", code_of(compiled)))
    return mentions > (1 if function.extent.source is compiled else 0)  # its definition is no use of it
