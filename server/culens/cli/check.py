"""culens --check, with --fix and --diff."""

from argparse import Namespace
from collections.abc import Sequence

from culens.cli.console import Console
from culens.cli.opening import open_snapshot, read_binaries
from culens.cli.status import CLEAN, FAILED, FOUND
from culens.discovery.layout import layout
from culens.fixes.applying import Fixed, fix_all
from culens.fixes.offering import FindingWithFixes, check_with_fixes
from culens.queries.settings import LEVELS
from culens.queries.snapshot import Snapshot
from culens.report import findings as report
from culens.report import summary
from culens.report.terminal import printable
from culens.text.paths import is_under
from culens.text.spelling import counted


def check(options: Namespace, console: Console) -> int:
    snapshot = open_snapshot(options)
    read_binaries(snapshot)
    fixed = None
    if options.fix or options.diff:
        fixed = _fix(snapshot, options.unsafe_fixes)
        if not options.diff:
            from culens.fixes.writing import rewrite

            rewrite(fixed.changes)
        snapshot = fixed.snapshot
    findings, bugs = check_with_fixes(snapshot, "")
    if fixed and options.diff:
        status = _show_diff(fixed, findings, console)
    else:
        status = _report(snapshot, findings, fixed, options, console)
    for where, error in bugs:
        console.report_bug(where, error)
    return FAILED if bugs else status


def _fix(snapshot: Snapshot, unsafe: bool) -> Fixed:
    """Never through a link that leaves the workspace."""
    real_path = snapshot.files.real_path
    folders = [real_path(folder) for folder in layout(snapshot).tops]
    return fix_all(snapshot, unsafe, lambda path: any(is_under(real_path(path), folder) for folder in folders))


def _show_diff(fixed: Fixed, left: Sequence[FindingWithFixes], console: Console) -> int:
    lines = [line for old, new in fixed.changes.items() for line in report.diff(fixed.snapshot, old, new)]
    if console.is_terminal:
        colours = {"+": "green", "-": "red"}
        console.print(console.style(printable(line.rstrip()), colours.get(line[0], "")) for line in lines)
    else:
        console.write(lines)
    message = f"would fix {counted(fixed.applied, 'finding')}"
    if held_back := sum(1 for found in left if found.automatic_fix(fixed.snapshot.settings.select)):
        message += f"; {held_back} more need --unsafe-fixes"
    console.complain(message)
    return FOUND if lines else CLEAN


def _report(
    snapshot: Snapshot, findings: Sequence[FindingWithFixes], fixed: Fixed | None, options: Namespace, console: Console
) -> int:
    unmet = []
    if options.require:
        from culens.cli.require import unmet_requirement

        unmet = [FindingWithFixes(finding) for finding in unmet_requirement(snapshot, options)]
    _show(snapshot, [*findings, *unmet], fixed, options.format, console)
    fail_on = snapshot.settings.fail_on
    failing = () if fail_on == "never" else LEVELS[: LEVELS.index(fail_on) + 1]
    return FOUND if unmet or any(found.finding.severity in failing for found in findings) else CLEAN


def _show(
    snapshot: Snapshot, findings: Sequence[FindingWithFixes], fixed: Fixed | None, form: str, console: Console
) -> None:
    if form == "json":
        console.print([report.as_json(snapshot, findings)])
    elif form == "sarif":
        from culens.report.sarif import as_sarif

        console.print([as_sarif(snapshot, findings)])
    elif form == "github":
        console.print(report.as_github(snapshot, findings))
    else:
        if form == "concise":
            lines = report.as_concise(snapshot, findings, console.style)
        else:
            lines = report.as_text(snapshot, findings, console.style, console.width)
        console.print([*lines, *map(printable, summary.closing_lines(snapshot, findings, fixed))])
