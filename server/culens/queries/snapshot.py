"""Everything that is known at one moment, and the queries that work it out."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Mapping
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from culens.errors import Cancelled
from culens.queries.disk import Disk
from culens.queries.files import Files
from culens.queries.memo import History, Key, Result, Revision
from culens.queries.reads import Reads
from culens.queries.settings import Settings
from culens.text.paths import is_under, shown
from culens.text.source import Source, Span

T = TypeVar("T")
Arguments = ParamSpec("Arguments")


class Input(Generic[T]):
    """A value that the program hands to a snapshot. Calling it with a snapshot reads it."""

    def __call__(self, snapshot: Snapshot) -> T:
        value: T = snapshot._revision.inputs[self]
        snapshot._reads.inputs[self] = value
        return value


PATHS = Input[tuple[str, ...]]()
BASE = Input[str]()
SETTINGS = Input[Settings]()
_OPEN_PATHS = Input[tuple[str, ...]]()
_MOMENT = Input[object]()
"""Differs in every snapshot."""


class Snapshot:
    """It never changes, and any thread may ask it. Each query gets a copy of its own, which records the reads."""

    __slots__ = ("_key", "_reads", "_revision", "files")

    def __init__(self, revision: Revision, key: Key | None = None) -> None:
        self._revision = revision
        self._key = key
        self._reads = Reads()
        self.files = Files(revision.disk, revision.unsaved, self._reads)

    @classmethod
    def first(cls, inputs: Mapping[Any, Any]) -> Snapshot:
        """`inputs` has a value for each `Input`."""
        return cls._of(Disk(), {}, inputs, History({}))

    @classmethod
    def _of(
        cls, disk: Disk, unsaved: Mapping[str, Source], inputs: Mapping[Hashable, Any], history: History
    ) -> Snapshot:
        open_paths = tuple(sorted(path for path in unsaved if is_under(path, inputs[BASE])))
        return cls(Revision(disk, dict(unsaved), {**inputs, _OPEN_PATHS: open_paths, _MOMENT: object()}, history))

    def after(
        self,
        unsaved: Mapping[str, Source] | None = None,
        inputs: Mapping[Any, Any] | None = None,
        look_again: bool = False,
    ) -> Snapshot:
        """The snapshot that replaces this one. Results carry over if nothing that they read has changed."""
        now = self._revision
        disk = Disk(now.disk) if look_again else now.disk
        return self._of(
            disk, now.unsaved if unsaved is None else unsaved, {**now.inputs, **(inputs or {})}, now.history
        )

    def supposing(self, texts: Mapping[str, Source], inputs: Mapping[Any, Any] | None = None) -> Snapshot:
        """How things would be with these texts. It neither replaces this snapshot nor disturbs its results.

        What is read through it is not recorded, so a query that calls this holds for no later snapshot.
        """
        _MOMENT(self)
        now = self._revision
        history = History(now.history.results | now.results)
        return self._of(now.disk, {**now.unsaved, **texts}, {**now.inputs, **(inputs or {})}, history)

    def disk_has_changed(self) -> bool:
        """Whether anything that a query has asked of the disk would get another answer now."""
        return self._revision.disk.has_changed()

    def forget_outdated(self) -> None:
        self._revision.forget_outdated()

    def stop_if_outdated(self) -> None:
        """A long query calls this now and then."""
        if self._revision.is_pointless(self._key, self._reads):
            raise Cancelled

    @property
    def paths(self) -> tuple[str, ...]:
        """The absolute files and folders to look at."""
        return PATHS(self)

    @property
    def base(self) -> str:
        """The folder that messages name files relative to."""
        return BASE(self)

    @property
    def settings(self) -> Settings:
        return SETTINGS(self)

    @property
    def open_paths(self) -> tuple[str, ...]:
        """The editor's documents under `base`. They need not be on the disk."""
        return _OPEN_PATHS(self)

    @property
    def folders(self) -> list[str]:
        return [path if self.files.is_folder(path) else os.path.dirname(path) for path in self.paths]

    def name(self, path: str) -> str:
        return shown(path, self.base)

    def place(self, span: Span) -> str:
        return f"{self.name(span.path)}:{span.line}" if os.path.isabs(span.path) else span.path.strip("<>")

    def _run(self, key: Key) -> Result:
        own, (compute, arguments) = Snapshot(self._revision, key), key
        try:
            value = compute(own, *arguments)
        except Exception:
            self._reads.include(own._reads)  # the caller may catch it, and then depends on what led to it
            raise
        return Result(key, value, own._reads.end(), self._revision.disk)


def query(compute: Callable[Concatenate[Snapshot, Arguments], T]) -> Callable[Concatenate[Snapshot, Arguments], T]:
    """Makes a function of a snapshot run once for each set of arguments, until something that it read changes.

    Arguments are positional, plain values, such as paths and names. A result of another query is no argument: ask for
    it inside, so that the dependency is recorded. What is returned is shared between threads, so it is never changed
    afterwards, and it does not keep the snapshot.
    """

    @wraps(compute)
    def ask(snapshot: Snapshot, *arguments: Any) -> Any:
        result = snapshot._revision.result((compute, arguments), snapshot._run)
        snapshot._reads.results[result] = None
        return result.value

    return cast("Callable[Concatenate[Snapshot, Arguments], T]", ask)
