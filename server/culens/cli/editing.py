"""What --fix and --add have in common."""

from culens.cli.console import Console
from culens.discovery.layout import layout
from culens.queries.snapshot import Snapshot
from culens.report.findings import patch
from culens.report.terminal import printable
from culens.text.paths import is_under
from culens.text.source import Source

_COLOURS = {"+": "green", "-": "red"}


def may_edit(snapshot: Snapshot, path: str) -> bool:
    """Only inside the workspace, and never through a link that leaves it."""
    real_path = snapshot.files.real_path
    return any(is_under(real_path(path), real_path(folder)) for folder in layout(snapshot).tops)


def show_diff(snapshot: Snapshot, changes: dict[Source, Source], console: Console) -> None:
    lines = [line for old, new in changes.items() for line in patch(snapshot, old, new)]
    if console.is_terminal:
        console.print(console.style(printable(line.rstrip()), _COLOURS.get(line[0], "")) for line in lines)
    else:
        console.write(lines)
