"""Everything that is known at one moment. Each part is worked out when first asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from culens.text.files import Files
from culens.workspace.settings import Settings

T = TypeVar("T")


class Snapshot:
    def __init__(
        self,
        paths: tuple[str, ...],
        base: str,
        settings: Settings,
        files: Files,
        previous: Snapshot | None = None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        """`paths` are the absolute files and folders to look at; messages name files relative to `base`.

        Pass `previous` when only unsaved text has changed since it: what depends on the disk alone carries over.
        """
        self.paths = paths
        self.base = base
        self.settings = settings
        self.files = files
        self.cancelled = cancelled
        self._parts: dict[object, Any] = {}
        self._disk_parts: dict[object, Any] = previous._disk_parts if previous else {}

    def part(self, compute: Callable[[Snapshot], T]) -> T:
        """`compute(self)`, once for this snapshot."""
        return self._once(self._parts, compute)

    def disk_part(self, compute: Callable[[Snapshot], T]) -> T:
        """The same for a part that does not depend on unsaved text, so that keystrokes share it."""
        return self._once(self._disk_parts, compute)

    def _once(self, parts: dict[object, Any], compute: Callable[[Snapshot], T]) -> T:
        if compute not in parts:
            parts[compute] = compute(self)
        result: T = parts[compute]
        return result
