"""The answers to requests: functions of one snapshot, safe to run on any thread."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from lsprotocol import types

from culens.lsp.convert import Converter
from culens.report import document
from culens.report.cmake_hover import hover_in_cmake
from culens.report.source_hover import hints, hover_in_source
from culens.rules.check import check
from culens.rules.finding import Finding
from culens.rules.fixing import eligible_fix, fix_all
from culens.rules.suppression import ignoring
from culens.text.paths import is_cmake, is_code, is_under
from culens.text.source import Edit, Source, Span
from culens.workspace.snapshot import Snapshot

FIX_ALL = "source.fixAll.culens"


def hover(
    snapshot: Snapshot, source: Source, convert: Converter, position: types.Position, markdown: bool
) -> types.Hover | None:
    find = hover_in_cmake if is_cmake(source.path) else hover_in_source if is_code(source.path) else None
    found = find(snapshot, source, convert.offset(source, position)) if find else None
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


def code_actions(
    snapshot: Snapshot, source: Source, convert: Converter, params: types.CodeActionParams
) -> list[types.CodeAction]:
    kinds = [str(getattr(kind, "value", kind)) for kind in params.context.only or ()]
    if (
        is_code(source.path)
        and not source.path.lower().endswith((".cu", ".cuh"))
        and not (params.context.diagnostics or kinds)
    ):
        return []
    start, end = (convert.offset(source, position) for position in (params.range.start, params.range.end))
    findings = [finding for finding in check(snapshot).findings if finding.span.path == source.path]
    here = [finding for finding in findings if finding.span.start <= end and start <= finding.span.end]
    line = source.position(start)[0] + 1
    actions: list[types.CodeAction] = []
    if not kinds or "quickfix" in kinds:
        for finding in here or [finding for finding in findings if finding.span.line == line]:
            actions += _quick_fixes(finding, convert)
    fixable = sum(bool(eligible_fix(finding, False, snapshot.settings.select)) for finding in findings)
    asked_for = any(FIX_ALL.startswith(kind) for kind in kinds)
    if fixable > (not asked_for) and (asked_for or actions):
        fixed = fix_all(snapshot, False, lambda path: is_under(path, snapshot.base), only_from=source.path)
        edit = convert.edit(edit for old, new in fixed.changes.items() for edit in _line_edits(old, new))
        kind = FIX_ALL if asked_for else types.CodeActionKind.QuickFix
        actions += [types.CodeAction("Apply all safe culens fixes in this file", kind=kind, edit=edit)] * bool(
            fixed.changes and edit
        )
    return actions


def _quick_fixes(finding: Finding, convert: Converter) -> Iterator[types.CodeAction]:
    for fix in (*finding.fixes, *filter(None, [ignoring(finding)])):
        if edit := convert.edit(fix.edits):
            preferred = fix in finding.fixes[:1]
            diagnostics = [convert.diagnostic(finding)]
            yield types.CodeAction(
                fix.title, types.CodeActionKind.QuickFix, diagnostics, is_preferred=preferred, edit=edit
            )


def _line_edits(old: Source, new: Source) -> Iterator[Edit]:
    before, after = (source.text.splitlines(keepends=True) for source in (old, new))
    offsets = [0, *accumulate(map(len, before))]
    for tag, first, last, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            yield Edit(Span(old, offsets[first], offsets[last]), "".join(after[start:end]))
