"""The answers to requests: functions of one snapshot, safe to run on any thread."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from lsprotocol import types

from culens.fixes.applying import fix_all
from culens.fixes.offering import FindingWithFixes, check_with_fixes
from culens.lsp.convert import Converter
from culens.queries.snapshot import Snapshot
from culens.report import document
from culens.report.hints import hints
from culens.report.hover import hover_at
from culens.rules.check import Bug
from culens.rules.suppression import ignoring
from culens.text.paths import CUDA_SUFFIXES, is_code, is_under
from culens.text.source import Edit, Source, Span
from culens.workspace.projects import build_syntax_of

FIX_ALL = "source.fixAll.culens"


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


def code_actions(
    snapshot: Snapshot,
    source: Source,
    convert: Converter,
    params: types.CodeActionParams,
    report_bug: Callable[[Bug], None],
) -> list[types.CodeAction]:
    kinds = [str(getattr(kind, "value", kind)) for kind in params.context.only or ()]
    if not (params.context.diagnostics or kinds) and _is_plain_cpp(snapshot, source):  # asked at every cursor move
        return []
    findings, bugs = check_with_fixes(snapshot, source.path)
    for bug in bugs:
        report_bug(bug)
    actions: list[types.CodeAction] = []
    if not kinds or "quickfix" in kinds:
        start, end = (convert.offset(source, position) for position in (params.range.start, params.range.end))
        for found in _at(findings, Span(source, start, end)):
            actions += _quick_fixes(snapshot, found, convert)
    fixes = filter(None, (found.automatic_fix(snapshot.settings.select) for found in findings))
    safe = sum(fix.safe for fix in fixes)
    if any(FIX_ALL.startswith(kind) for kind in kinds):
        actions += _fix_all(snapshot, source, convert, FIX_ALL) if safe else []
    elif actions and safe > 1:
        actions += _fix_all(snapshot, source, convert, types.CodeActionKind.QuickFix)
    return actions


def _is_plain_cpp(snapshot: Snapshot, source: Source) -> bool:
    """The name does not settle it: a project may include `flags.inc` as a build file."""
    has_its_name = is_code(source.path) and not source.path.lower().endswith(CUDA_SUFFIXES)
    return has_its_name and build_syntax_of(snapshot, source) is None


def _at(findings: Sequence[FindingWithFixes], place: Span) -> list[FindingWithFixes]:
    """Those that touch a range, or else those on its first line."""
    touching = [
        found for found in findings if found.finding.span.start <= place.end and place.start <= found.finding.span.end
    ]
    return touching or [found for found in findings if found.finding.span.line == place.line]


def _quick_fixes(snapshot: Snapshot, found: FindingWithFixes, convert: Converter) -> Iterator[types.CodeAction]:
    finding, fixes = found
    for fix in (*fixes, *filter(None, [ignoring(snapshot, finding)])):
        if edit := convert.edit(fix.edits):
            diagnostics = [convert.diagnostic(finding)]
            yield types.CodeAction(
                fix.title, types.CodeActionKind.QuickFix, diagnostics, is_preferred=fix in fixes[:1], edit=edit
            )


def _fix_all(snapshot: Snapshot, source: Source, convert: Converter, kind: str) -> list[types.CodeAction]:
    fixed = fix_all(snapshot, False, lambda path: is_under(path, snapshot.base), only_in=source.path)
    edit = convert.edit(edit for old, new in fixed.changes.items() for edit in _line_edits(old, new))
    if not fixed.changes or edit is None:
        return []
    return [types.CodeAction("Apply all safe culens fixes in this file", kind=kind, edit=edit)]


def _line_edits(old: Source, new: Source) -> Iterator[Edit]:
    before, after = (source.text.splitlines(keepends=True) for source in (old, new))
    offsets = [0, *accumulate(map(len, before))]
    for tag, first, last, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            yield Edit(Span(old, offsets[first], offsets[last]), "".join(after[start:end]))
