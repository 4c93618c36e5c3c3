"""culens --flags."""

from argparse import Namespace

from culens import limits
from culens.cli.console import Console
from culens.cli.opening import open_snapshot
from culens.cli.status import CLEAN, FAILED
from culens.model.gap import Hides
from culens.report import flags as report
from culens.report.places import looked_in
from culens.report.terminal import printable
from culens.workspace.compiles import asked_compiles
from culens.workspace.gaps import gaps_in_compiles


def flags(options: Namespace, console: Console) -> int:
    snapshot = open_snapshot(options, lists_every_flag=options.format == "json")
    compiles, found = asked_compiles(snapshot), gaps_in_compiles(snapshot)
    if options.format == "json":
        console.print([report.as_json(snapshot, compiles)])
    elif compiles:
        console.print(report.as_text(snapshot, compiles, console.style))
    else:
        advice = "" if found else " If a switch turns CUDA on, give it with -D."
        console.print([printable(f"No CUDA compiles were found in {looked_in(snapshot)}.{advice}")])
    hiding = [gap for gap in found if gap.hides is Hides.COMPILES and not gap.is_ordinary]
    for gap in hiding[: limits.PROBLEMS_SHOWN] if compiles or hiding else found[: limits.PROBLEMS_SHOWN]:
        console.complain(f"{snapshot.place(gap.span)}: {gap.message}")
    if len(hiding) > limits.PROBLEMS_SHOWN:
        console.complain(f"culens --check lists {len(hiding) - limits.PROBLEMS_SHOWN} more that could not be followed.")
    bugs = {gap.span: gap.bug for gap in found if gap.bug}
    for span, error in bugs.items():
        console.report_bug(f"reading {snapshot.place(span)}", error)
    return FAILED if bugs else CLEAN
