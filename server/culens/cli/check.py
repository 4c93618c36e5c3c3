"""culens --check, with --fix and --diff."""

from __future__ import annotations

import os
from argparse import Namespace
from collections import Counter

from culens.cli.console import Console
from culens.cli.main import CLEAN, FAILED, FOUND
from culens.cli.opening import looked_in, open_snapshot, read_binaries
from culens.report import findings as report
from culens.report.terminal import printable
from culens.rules import check as rules
from culens.rules.finding import Finding, Severity
from culens.rules.fixing import Fixed, eligible_fix, fix_all
from culens.text.paths import is_under
from culens.text.spelling import counted, listing
from culens.text.writing import rewrite
from culens.workspace.binaries import built
from culens.workspace.compiles import databases
from culens.workspace.layout import layout
from culens.workspace.projects import projects
from culens.workspace.settings import LEVELS
from culens.workspace.snapshot import Snapshot


def check(options: Namespace, console: Console) -> int:
    snapshot = open_snapshot(options)
    read_binaries(snapshot)
    fixed = None
    if options.fix or options.diff:
        fixed = _fix(snapshot, options.unsafe_fixes)
        if options.diff:
            return _show_diff(snapshot, fixed, console)
        rewrite(fixed.changes)
        snapshot = fixed.snapshot
    findings, crashes = rules.check(snapshot)
    if options.require:
        from culens.cli.require import unmet

        findings = findings + unmet(snapshot, options)
    _show(snapshot, findings, fixed, options.format, console)
    for rule, error in crashes:
        if os.environ.get("CULENS_DEBUG"):
            raise error
        console.complain(f"internal error in the rule {rule}: {error!r}. Set CULENS_DEBUG=1 for a traceback.")
    failing = () if snapshot.settings.fail_on == "never" else LEVELS[: LEVELS.index(snapshot.settings.fail_on) + 1]
    return (
        FAILED if crashes else FOUND if any(f.severity in failing or f.rule == "require" for f in findings) else CLEAN
    )


def _fix(snapshot: Snapshot, unsafe: bool) -> Fixed:
    folders = [os.path.realpath(folder) for folder in layout(snapshot).tops]
    return fix_all(snapshot, unsafe, lambda path: any(is_under(os.path.realpath(path), folder) for folder in folders))


def _show_diff(snapshot: Snapshot, fixed: Fixed, console: Console) -> int:
    lines = [line for old, new in fixed.changes.items() for line in report.diff(snapshot, old, new)]
    if console.is_terminal:
        console.print(
            console.style(printable(line.rstrip()), {"+": "green", "-": "red"}.get(line[0], "")) for line in lines
        )
    else:
        console.write(lines)
    held_back = sum(bool(eligible_fix(f, True, snapshot.settings.select)) for f in fixed.left.findings)
    console.complain(
        f"would fix {counted(fixed.applied, 'finding')}" + f"; {held_back} more need --unsafe-fixes" * bool(held_back)
    )
    return FOUND if lines else CLEAN


def _show(snapshot: Snapshot, findings: list[Finding], fixed: Fixed | None, form: str, console: Console) -> None:
    if form == "json":
        console.print([report.as_json(snapshot, findings)])
    elif form == "sarif":
        from culens.report.sarif import as_sarif

        console.print([as_sarif(snapshot, findings)])
    elif form == "github":
        console.print(report.as_github(snapshot, findings))
    else:
        style = console.style
        lines = (
            report.as_concise(snapshot, findings, style)
            if form == "concise"
            else report.as_text(snapshot, findings, style, console.width)
        )
        console.print([*lines, *map(printable, _closing(snapshot, findings, fixed))])


def _closing(snapshot: Snapshot, findings: list[Finding], fixed: Fixed | None) -> list[str]:
    levels = Counter(finding.severity for finding in findings)
    found = [
        counted(levels[level], noun)
        for level, noun in zip(Severity, ("error", "warning", "hint"), strict=True)
        if levels[level]
    ]
    lines = (
        [f"Fixed {counted(fixed.applied, 'finding')} in {listing(snapshot.name(s.path) for s in fixed.changes)}."]
        if fixed and fixed.changes
        else []
    )
    lines.append(f"{listing(found) + ' found' if found else 'No findings'}. {_looked_at(snapshot)}")
    fixes = [fix for finding in findings if (fix := eligible_fix(finding, True, snapshot.settings.select))]
    safe = sum(fix.safe for fix in fixes)
    if fixes and not (fixed and safe):
        ways = [f"{safe} with --fix"] * bool(safe) + [f"{len(fixes) - safe} with --fix --unsafe-fixes"] * (
            safe < len(fixes)
        )
        lines.append(f"Can be fixed: {', '.join(ways)}.")
    return lines


def _looked_at(snapshot: Snapshot) -> str:
    with_cuda = [project for project in projects(snapshot) if project.compiles]
    compiles = [compile for project in with_cuda for compile in project.compiles] + databases(snapshot).compiles
    sources = {source for compile in compiles for source in compile.sources} or [
        p for p in layout(snapshot).code if p.endswith(".cu")
    ]
    binaries = built(snapshot).binaries
    configs = listing((compile.config for compile in compiles if compile.config), most=4)
    parts = [counted(len(sources), "CUDA source") + f" in {configs}" * bool(configs)] * bool(sources)
    parts += [f"with {project.cuda_switch}" for project in with_cuda[:1] if project.cuda_switch]
    copies = sum(len(image.states) for binary in binaries for image in binary.images)
    if not parts and not binaries:
        return f"No CUDA sources or binaries were found in {looked_in(snapshot)}."
    held = f"{counted(copies, 'kernel copy', 'kernel copies')} in {counted(len(binaries), 'binary', 'binaries')}"
    return (
        "Checked "
        f"{' '.join(parts)}{', and ' * bool(parts and binaries)}{held if binaries else '; nothing is built yet'}."
    )
