"""culens --explain."""

from argparse import Namespace

from culens.cli.console import Console
from culens.cli.status import CLEAN
from culens.report import manual
from culens.report.terminal import table
from culens.systems.registry import SYSTEMS


def explain(options: Namespace, console: Console) -> int:
    if options.explain:
        console.write([manual.explanation(options.explain, SYSTEMS)])
    else:
        console.print(
            table(
                ("rule", "finds"),
                [(name, text.replace("`", "")) for name, text in manual.index(SYSTEMS)],
                console.style,
            )
        )
    return CLEAN
