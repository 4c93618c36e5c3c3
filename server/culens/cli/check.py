"""culens --check, with --fix and --diff."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial

from culens.cli.console import Console
from culens.cli.editing import may_edit, show_diff
from culens.cli.opening import open_snapshot, read_binaries
from culens.cli.status import CLEAN, FAILED, FOUND
from culens.fixes.offering import FindingWithFixes, Fixed, Wanted, check_with_fixes
from culens.model.finding import Finding
from culens.model.gap import Gap, Hides
from culens.queries.settings import LEVELS
from culens.queries.snapshot import Snapshot
from culens.report import findings as report
from culens.report import summary
from culens.report.terminal import printable
from culens.text.spelling import counted
from culens.workspace.gaps import gaps, one_for_each_place

_FIXES_SHOWN = {"json": Wanted.ALL, "sarif": Wanted.ALL, "github": Wanted.NONE}


def check(options: Namespace, console: Console) -> int:
    snapshot = open_snapshot(options)
    has_binaries = bool(read_binaries(snapshot).by_path)
    fixed = None
    if options.fix or options.diff:
        from culens.fixes.applying import fix_all
        from culens.fixes.writing import rewrite

        fixed = fix_all(snapshot, options.unsafe_fixes, partial(may_edit, snapshot))
        if not options.diff:
            rewrite(fixed.changes)
        # Whether a binary is out of date depends on what has been saved, and when.
        is_saved = has_binaries and fixed.changes and not options.diff
        snapshot = snapshot.after(look_again=True) if is_saved else fixed.snapshot
    wanted = _FIXES_SHOWN.get(options.format, Wanted.TO_SHOW)
    if fixed and (options.diff or wanted is Wanted.TO_SHOW):  # the last round has proved these
        wanted = Wanted.TO_APPLY
    findings, bugs = check_with_fixes(snapshot, wanted, "")
    if fixed and options.diff:
        show_diff(snapshot, fixed.changes, console)
        console.complain(
            " ".join(
                (f"would fix {counted(fixed.applied, 'finding')}.", *summary.what_is_left(snapshot, findings, fixed))
            )
        )
        status = FOUND if fixed.changes else CLEAN
    else:
        status = _report(snapshot, findings, fixed, options, console)
    for where, error in bugs:
        console.report_bug(where, error)
    return FAILED if bugs else status


def _report(
    snapshot: Snapshot, findings: Sequence[FindingWithFixes], fixed: Fixed | None, options: Namespace, console: Console
) -> int:
    if options.require:
        return _report_with_gate(snapshot, findings, fixed, options, console)
    closing = partial(summary.closing_lines, snapshot, findings, fixed)
    _show(snapshot, findings, gaps(snapshot), closing, options.format, console)
    return _status(snapshot, findings)


def _report_with_gate(
    snapshot: Snapshot, findings: Sequence[FindingWithFixes], fixed: Fixed | None, options: Namespace, console: Console
) -> int:
    from culens.cli.require import judge

    verdict = judge(snapshot, options)
    said = {(gap.span.path, gap.span.start) for gap in verdict.gaps}
    shown = [found for found in findings if not _repeats(found.finding, said)]
    shown += map(FindingWithFixes, verdict.findings)
    # The gate has looked into every file that a plain check passes over.
    unjudged = one_for_each_place((*verdict.gaps, *(gap for gap in gaps(snapshot) if gap.hides is not Hides.BINARIES)))
    closing = partial(summary.closing_lines, snapshot, shown, fixed, verdict.summary)
    _show(snapshot, shown, unjudged, closing, options.format, console)
    return verdict.status or _status(snapshot, findings)


def _repeats(finding: Finding, gaps_said: set[tuple[str, int]]) -> bool:
    return finding.rule == "not-analyzed" and (finding.span.path, finding.span.start) in gaps_said


def _status(snapshot: Snapshot, findings: Sequence[FindingWithFixes]) -> int:
    fail_on = snapshot.settings.fail_on
    failing = () if fail_on == "never" else LEVELS[: LEVELS.index(fail_on) + 1]
    return FOUND if any(found.finding.severity in failing for found in findings) else CLEAN


def _show(
    snapshot: Snapshot,
    findings: Sequence[FindingWithFixes],
    unjudged: Sequence[Gap],
    closing_lines: Callable[[], list[str]],
    form: str,
    console: Console,
) -> None:
    if form == "json":
        console.print([report.as_json(snapshot, findings, unjudged)])
    elif form == "sarif":
        from culens.report.sarif import as_sarif

        console.print([as_sarif(snapshot, findings)])
    elif form == "github":
        from culens.report.github import as_github

        console.print(as_github(snapshot, findings))
    else:
        if form == "concise":
            lines = report.as_concise(snapshot, findings, console.style)
        else:
            lines = report.as_text(snapshot, findings, console.style, console.width)
        console.print([*lines, *map(printable, closing_lines())])
