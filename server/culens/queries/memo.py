"""Keeps the results of queries, and decides which of them are still good after a change."""

import threading
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from culens.queries.disk import Disk
from culens.queries.reads import Reads
from culens.text.source import Source

Key = tuple[Callable[..., Any], tuple[Any, ...]]
"""A query's function, and its arguments after the snapshot."""


class Result:
    __slots__ = ("disk", "key", "reads", "value")

    def __init__(self, key: Key, value: Any, reads: Reads, disk: Disk) -> None:
        self.key = key
        self.value = value
        self.reads = reads
        self.disk = disk
        """The last look at the disk that agreed with its reads."""


class History:
    """What the successive revisions of one workspace share."""

    def __init__(self, results: dict[Key, Result]) -> None:
        self.results = results
        """The last result of each query, from whichever revision."""
        self.locks: dict[Key, threading.RLock] = {}
        self.newest: Revision | None = None


class Revision:
    """One state of all that queries can read, with the results that are known to hold for it."""

    def __init__(
        self, disk: Disk, unsaved: Mapping[str, Source], inputs: Mapping[Hashable, Any], history: History
    ) -> None:
        self.disk = disk
        self.unsaved = unsaved
        self.inputs = inputs
        self.history = history
        self.results: dict[Key, Result] = {}
        self._outdated: set[Result] = set()
        history.newest = self

    def result(self, key: Key, compute: Callable[[Key], Result]) -> Result:
        """All threads get the same object. One that asks while another computes it waits, even across revisions."""
        if key in self.results:
            return self.results[key]
        history = self.history
        with history.locks.setdefault(key, threading.RLock()):
            earlier = history.results.get(key)
            if key not in self.results and not (earlier and self._adopt(earlier)):
                history.results[key] = self.results.setdefault(key, compute(key))
            history.locks.pop(key, None)
        return self.results[key]

    def _adopt(self, result: Result) -> bool:
        """Makes an earlier result this revision's own, if it still holds."""
        if result.key in self.results:
            return self.results[result.key] is result
        if result in self._outdated or not self.agrees_with(result.reads, result.disk):
            self._outdated.add(result)
            return False
        result.disk = self.disk
        return self.results.setdefault(result.key, result) is result

    def agrees_with(self, reads: Reads, disk: Disk) -> bool:
        """Whether every question gets the same answer here. `disk` is a look that is known to agree."""
        unsaved, inputs = self.unsaved, self.inputs
        if any(unsaved.get(path) is not source for path, source in reads.unsaved.items()):
            return False
        if any(inputs[name] != value for name, value in reads.inputs.items()):
            return False
        if disk is not self.disk:
            for (method, arguments), answer in reads.disk.items():
                if method(self.disk, *arguments) != answer:
                    return False
        return all(map(self._adopt, reads.results))

    def is_pointless(self, key: Key | None, reads: Reads) -> bool:
        """Whether a running query has read something that a newer revision changes, or is likely to."""
        newest = self.history.newest
        if newest is None or newest is self:
            return False
        earlier = self.history.results.get(key) if key else None
        edited = (path for path, source in newest.unsaved.items() if self.unsaved.get(path) is not source)
        if earlier and any(path in earlier.reads.unsaved for path in edited):
            return True
        return not newest.agrees_with(reads, self.disk)

    def forget_outdated(self) -> None:
        """Frees the results that no longer hold, and that nothing has asked for again."""
        for key, result in self.history.results.copy().items():
            if key in self.results:
                self.history.results[key] = self.results[key]
            elif not self._adopt(result):
                self.history.results.pop(key, None)
        self._outdated.clear()
