"""culens --flags."""

from argparse import Namespace

from culens import limits
from culens.cli.console import Console
from culens.cli.opening import open_snapshot
from culens.cli.status import CLEAN, FAILED
from culens.report import flags as report
from culens.report.places import looked_in
from culens.report.terminal import printable
from culens.text.source import Span
from culens.workspace.compiles import asked_compiles
from culens.workspace.projects import projects


def flags(options: Namespace, console: Console) -> int:
    snapshot = open_snapshot(options, lists_every_flag=options.format == "json")
    compiles = asked_compiles(snapshot)
    if options.format == "json":
        console.print([report.as_json(snapshot, compiles)])
    elif compiles:
        console.print(report.as_text(snapshot, compiles, console.style))
    else:
        advice = "If a switch turns CUDA on, give it with -D."
        console.print([printable(f"No CUDA compiles were found in {looked_in(snapshot)}. {advice}")])
    bugs: dict[Span, Exception] = {}
    for project in projects(snapshot):
        first = project.first_build(snapshot)
        for gap in () if first.complete else first.gaps[: limits.PROBLEMS_SHOWN]:
            console.complain(f"{snapshot.place(gap.span)}: {gap.message}")
        for build in (first, *project.shown_builds(snapshot)):
            bugs |= {gap.span: gap.bug for gap in build.gaps if gap.bug}
    for span, error in bugs.items():
        console.report_bug(f"reading {snapshot.place(span)}", error)
    return FAILED if bugs else CLEAN
