"""Code actions: proved fixes, suppression comments, and line info or debug info for a kernel."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from lsprotocol import types

from culens import limits
from culens.cuda.lexical import identifier_at
from culens.cuda.scan import Kind
from culens.fixes.adding import Remedy, build_for, remedy
from culens.fixes.applying import fix_all
from culens.fixes.offering import is_fixed_automatically, with_all_fixes
from culens.fixes.searching import naming_other_files
from culens.lsp.convert import Converter
from culens.model.change import Proposal
from culens.model.finding import Finding
from culens.model.variant import Origin, as_arguments
from culens.queries.snapshot import Snapshot, query
from culens.report.remedies import rebuild_command
from culens.rules.check import Bug, check
from culens.rules.suppression import ignoring
from culens.text.edits import edits_between
from culens.text.paths import CUDA_SUFFIXES, is_code, is_under
from culens.text.source import Edit, Source, Span
from culens.text.spelling import listing, uncapitalised
from culens.toolchain.meaning import Device
from culens.workspace.in_use import sources_compiling
from culens.workspace.projects import build_syntax_of, projects
from culens.workspace.references import named_by

FIX_ALL = "source.fixAll.culens"
_TELL = "culens.server.tell"
_PURPOSES = {Device.LINES: "Add line info", Device.DEBUG: "Debug this file"}


def code_actions(
    snapshot: Snapshot,
    source: Source,
    convert: Converter,
    params: types.CodeActionParams,
    report_bug: Callable[[Bug], None],
) -> list[types.CodeAction]:
    """Editors ask at every move of the cursor, so only what lies under it is proved."""
    kinds = [str(getattr(kind, "value", kind)) for kind in params.context.only or ()]
    place = Span(source, *(convert.offset(source, position) for position in (params.range.start, params.range.end)))
    actions: list[types.CodeAction] = []
    if not kinds or "quickfix" in kinds:
        if params.context.diagnostics or kinds or not _is_plain_cpp(snapshot, source):
            actions += _for_findings(snapshot, place, convert, report_bug)
        is_unasked = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        budget = limits.COMMANDS_FOR_A_LIGHT_BULB if is_unasked else limits.COMMANDS_TO_MAKE_FIXES
        actions += _for_a_kernel(snapshot, place, convert, budget)
    if any(FIX_ALL.startswith(kind) for kind in kinds):
        actions += _fix_all(snapshot, source, convert, FIX_ALL, at_least=1)
    return actions


def merged(answers: Iterable[list[types.CodeAction]]) -> list[types.CodeAction]:
    """Of several roots that use one file, the first that has actions for a finding, or of a kind, gives them."""

    def subject(action: types.CodeAction) -> tuple[object, ...]:
        return action.kind, [diagnostic.range.start for diagnostic in action.diagnostics or ()]

    actions: list[types.CodeAction] = []
    for answer in answers:
        taken = list(map(subject, actions))
        actions += [action for action in answer if subject(action) not in taken]
    return actions


def _is_plain_cpp(snapshot: Snapshot, source: Source) -> bool:
    """The name does not settle it: a project may include `flags.inc` as a build file."""
    has_its_name = is_code(source.path) and not source.path.lower().endswith(CUDA_SUFFIXES)
    return has_its_name and build_syntax_of(snapshot, source) is None


def _at(findings: Sequence[Finding], place: Span) -> list[int]:
    """The numbers of those that touch a range, or else of those on its first line."""
    here = {number: finding.span for number, finding in enumerate(findings) if finding.span.path == place.path}
    touching = [number for number, span in here.items() if span.start <= place.end and place.start <= span.end]
    return touching or [number for number, span in here.items() if span.line == place.line]


def _for_findings(
    snapshot: Snapshot, place: Span, convert: Converter, report_bug: Callable[[Bug], None]
) -> Iterator[types.CodeAction]:
    findings, has_a_safe_fix = check(snapshot).findings, False
    for number in _at(findings, place)[: limits.FINDINGS_WITH_ACTIONS]:
        ((finding, fixes, _),), bugs = with_all_fixes(snapshot, number)
        for bug in bugs:
            report_bug(bug)
        has_a_safe_fix |= any(fix.safe for fix in fixes[:1])
        proposals = [Proposal(fix.title, fix.edits) for fix in fixes]
        for proposal in (*proposals, *filter(None, [ignoring(snapshot, finding)])):
            if edit := convert.edit(proposal.edits):
                diagnostics, is_preferred = [convert.diagnostic(finding)], proposal in proposals[:1]
                yield types.CodeAction(
                    proposal.title, types.CodeActionKind.QuickFix, diagnostics, is_preferred=is_preferred, edit=edit
                )
    in_this_file = [f for f in findings if f.span.path == place.path and is_fixed_automatically(snapshot, f)]
    if has_a_safe_fix and 1 < len(in_this_file) <= limits.FINDINGS_WITH_ACTIONS:
        yield from _fix_all(snapshot, place.source, convert, types.CodeActionKind.QuickFix, at_least=2)


def _fix_all(
    snapshot: Snapshot, source: Source, convert: Converter, kind: str, at_least: int
) -> list[types.CodeAction]:
    applied, edits = _safe_edits(snapshot, source.path)
    edit = convert.edit(edits)
    if not edits or applied < at_least or edit is None:
        return []
    title = naming_other_files(snapshot, "Apply all safe culens fixes in this file", edits, source.path)
    return [types.CodeAction(title, kind=kind, edit=edit)]


@query
def _safe_edits(snapshot: Snapshot, path: str) -> tuple[int, tuple[Edit, ...]]:
    """How many findings of a file have a safe fix, and the edits of all those."""
    fixed = fix_all(snapshot, False, lambda other: other == path or is_under(other, snapshot.base), only_in=path)
    return fixed.applied, tuple(edit for old, new in fixed.changes.items() for edit in edits_between(old, new))


def _for_a_kernel(snapshot: Snapshot, place: Span, convert: Converter, budget: int) -> Iterator[types.CodeAction]:
    word = identifier_at(place.source, place.start) if is_code(place.path) else None
    functions = named_by(snapshot, word) if word and word.text else []
    paths = {function.extent.path for function in functions if function.kind is Kind.KERNEL}
    for project in projects(snapshot) if paths else ():
        for state, purpose in _PURPOSES.items():
            build = build_for(snapshot, project, state, "")
            is_editable = build.variant.origin not in (Origin.RECORD, Origin.COMMENT)
            if is_editable and (sources := sources_compiling(snapshot, build, paths)):
                found = remedy(snapshot, project.path, state, "", frozenset(sources), budget)
                yield from _applying(snapshot, found, purpose, place.path, convert)


def _applying(snapshot: Snapshot, found: Remedy, purpose: str, here: str, convert: Converter) -> list[types.CodeAction]:
    """The command that rebuilds is shown once the user has chosen the action."""
    command = rebuild_command(snapshot, found)
    if found.switch:
        title = f"{purpose}: configure with {as_arguments([found.switch])}"
        telling = types.Command(title, _TELL, arguments=[f"The project has a switch for it. Run: {command}"])
        return [types.CodeAction(title, types.CodeActionKind.QuickFix, command=telling)]
    edit = convert.edit(found.fix.edits) if found.fix else None
    if found.fix is None or edit is None:
        return []
    title = naming_other_files(snapshot, f"{purpose}: {uncapitalised(found.fix.title)}", found.fix.edits, here)
    files = listing(snapshot.name(own.span.path) for own in found.fix.edits)
    telling = types.Command(title, _TELL, arguments=[f"Save {files}, and then run: {command}"])
    return [types.CodeAction(title, types.CodeActionKind.QuickFix, edit=edit, command=telling)]
