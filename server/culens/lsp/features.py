"""The answers to requests: functions of one snapshot, safe to run on any thread."""

from lsprotocol import types

from culens.lsp.convert import Converter
from culens.queries.snapshot import Snapshot
from culens.report import document
from culens.report.hints import hints
from culens.report.hover import hover_at
from culens.text.paths import is_code
from culens.text.source import Source


def hover(
    snapshot: Snapshot, source: Source, convert: Converter, position: types.Position, markdown: bool
) -> types.Hover | None:
    found = hover_at(snapshot, source, convert.offset(source, position))
    if found is None:
        return None
    kind, render = (
        (types.MarkupKind.Markdown, document.as_markdown)
        if markdown
        else (types.MarkupKind.PlainText, document.as_plain)
    )
    return types.Hover(
        types.MarkupContent(kind, render(found.lines)), convert.range(found.span) if found.span else None
    )


def inlay_hints(snapshot: Snapshot, source: Source, convert: Converter, within: types.Range) -> list[types.InlayHint]:
    if not (snapshot.settings.inlay_hints and is_code(source.path)):
        return []
    return [
        types.InlayHint(
            convert.position(source, hint.kernel.name_span.end), hint.label, padding_left=True, padding_right=True
        )
        for hint in hints(snapshot, source, convert.offset(source, within.start), convert.offset(source, within.end))
    ]
