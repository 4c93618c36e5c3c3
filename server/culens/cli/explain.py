"""culens --explain."""

from __future__ import annotations

from argparse import Namespace

from culens.cli.console import Console
from culens.cli.main import CLEAN
from culens.report import manual
from culens.report.terminal import table


def explain(options: Namespace, console: Console) -> int:
    if options.explain:
        console.write([manual.explanation(options.explain)])
    else:
        console.print(
            table(("rule", "finds"), [(name, text.replace("`", "")) for name, text in manual.index()], console.style)
        )
    return CLEAN
