"""The record of what one query read."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NoReturn

from culens.text.source import Source


class _Ended(dict[Any, Any]):
    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise RuntimeError("a result kept the snapshot of its query, and read through it after the query had ended")


class Reads:
    """Each question with the answer that it got. A result is good for as long as all the answers stay the same."""

    __slots__ = ("disk", "inputs", "results", "unsaved")

    def __init__(self) -> None:
        self.disk: dict[tuple[Callable[..., Any], tuple[Any, ...]], Any] = {}
        """By a method of `Disk` and its arguments."""
        self.unsaved: dict[str, Source | None] = {}
        self.inputs: dict[Hashable, Any] = {}
        self.results: dict[Any, None] = {}
        """Those of other queries."""

    def include(self, other: Reads) -> None:
        self.disk.update(other.disk)
        self.unsaved.update(other.unsaved)
        self.inputs.update(other.inputs)
        self.results.update(other.results)

    def end(self) -> Reads:
        """Returns the record, and makes any later read fail: nothing would notice when its answer changes."""
        record = Reads()
        record.disk, record.unsaved, record.inputs, record.results = self.disk, self.unsaved, self.inputs, self.results
        self.disk = self.unsaved = self.inputs = self.results = _Ended()
        return record
