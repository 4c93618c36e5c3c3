"""culens --flags."""

from __future__ import annotations

from argparse import Namespace

from culens.cli.console import Console
from culens.cli.main import CLEAN
from culens.cli.opening import looked_in, open_snapshot
from culens.report import flags as report
from culens.report.terminal import printable
from culens.workspace.compiles import asked_compiles
from culens.workspace.projects import projects


def flags(options: Namespace, console: Console) -> int:
    snapshot = open_snapshot(options)
    snapshot.detailed = options.format == "json"
    compiles = asked_compiles(snapshot)
    if options.format == "json":
        console.print([report.as_json(snapshot, compiles)])
    elif compiles:
        console.print(report.as_text(snapshot, compiles, console.style))
    else:
        console.print(
            [
                printable(
                    f"No CUDA compiles were found in {looked_in(snapshot)}. If a switch turns CUDA on, give it with -D."
                )
            ]
        )
    for project in projects(snapshot):
        for span, message in list(project.first.gaps.items())[:3] if project.first.incomplete else ():
            console.complain(f"{snapshot.place(span)}: {message}")
    return CLEAN
