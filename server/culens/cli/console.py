"""Standard output and standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from culens.report.terminal import Style, printable

_WIDEST = 120
_CALLS_BEFORE_SHOWING = 50


class Console:
    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty()
        wanted = (self.is_terminal and os.environ.get("TERM") != "dumb") or bool(os.environ.get("FORCE_COLOR"))
        self.style = Style(wanted and not os.environ.get("NO_COLOR"))
        self.width = min(os.get_terminal_size().columns or _WIDEST, _WIDEST) if self.is_terminal else _WIDEST

    def write(self, pieces: Iterable[str]) -> None:
        """A reader that has gone, such as `head`, is no error."""
        with (
            suppress(BrokenPipeError),
            open(sys.stdout.fileno(), "w", 1 << 16, "utf-8", "surrogateescape", "", False) as output,
        ):
            output.writelines(pieces)

    def print(self, lines: Iterable[str]) -> None:
        self.write(line + "\n" for line in lines)

    def complain(self, message: str) -> None:
        print(printable(f"culens: {message}"), file=sys.stderr)

    def note(self, lines: Iterable[str]) -> None:
        """Beside output that is meant for another program."""
        print(*lines, sep="\n", file=sys.stderr)

    def report_bug(self, where: str, error: Exception) -> None:
        if os.environ.get("CULENS_DEBUG"):
            raise error
        self.complain(f"internal error in {where}: {error!r}. Set CULENS_DEBUG=1 for a traceback.")


class ProgressBar:
    """Appears on a terminal only, and only once there is something to wait for."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._calls = 0

    def __call__(self, path: str, share: float) -> None:
        self._calls += 1
        if self._calls == _CALLS_BEFORE_SHOWING and sys.stderr.isatty():
            from rich import console, progress

            columns = (
                progress.TextColumn("Reading {task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
            )
            self._bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
            self._bar.add_task("", total=1)
            self._bar.start()
        if self._bar and self._bar.task_ids:
            self._bar.update(self._bar.task_ids[0], description=printable(os.path.basename(path)), completed=share)

    @contextmanager
    def shown(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self._bar:
                self._bar.stop()
            self._bar, self._calls = None, 0
