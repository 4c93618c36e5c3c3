"""The answers behind an editor's status bar and list of kernels, and when the editor must ask for them again."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from culens.report import overview
from culens.workspace.live import Workspace

_PAUSE_SECONDS = 0.3
"""The least time between the last keystroke and a comparison, and between two comparisons."""


class Overview:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._thread = ThreadPoolExecutor(1)
        """Answers and comparisons take turns, so an answer from an old snapshot is never recorded after a newer one."""
        self._known: dict[str, list[Any] | None] = {}
        """The last answer to each command: the client has it, or has been told to ask for it."""
        self._is_due = asyncio.Event()
        self._edited_at = 0.0

    async def answer(self, command: str) -> list[Any]:
        """For `status` or `kernels`."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._answer, command)

    def may_have_changed(self) -> None:
        self._is_due.set()

    def edited(self) -> None:
        self._edited_at = time.monotonic()
        self._is_due.set()

    async def watch(self, announce: Callable[[], None]) -> None:
        """Runs until it is cancelled. Most edits move no kernel, and are not announced."""
        while True:
            await self._is_due.wait()
            while time.monotonic() - self._edited_at < _PAUSE_SECONDS:
                await asyncio.sleep(_PAUSE_SECONDS)
            self._is_due.clear()
            if await asyncio.get_running_loop().run_in_executor(self._thread, self._has_changed):
                announce()
            await asyncio.sleep(_PAUSE_SECONDS)

    def _answer(self, command: str) -> list[Any]:
        self._known[command] = None  # in case it fails
        answer: list[Any] = []
        for root in self._workspace.roots.values():
            if command == "status":
                answer.append(self._workspace.ask(root, overview.status))
            else:
                answer += self._workspace.ask(root, overview.kernels_by_file)
        self._known[command] = answer
        return answer

    def _has_changed(self) -> bool:
        before = dict(self._known)
        for command in ("status", "kernels"):
            with contextlib.suppress(Exception):  # the client is told to ask, and then gets the error
                self._answer(command)
        return self._known != before
