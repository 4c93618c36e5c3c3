"""Keeps what has been read from binaries, for as long as they do not change."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from culens.binary.model import BinaryError, Contents, Unreadable
from culens.queries.disk import Stamp, stamp
from culens.queries.files import Files

Progress = Callable[[str, float], None]
"""The file being read, and the share of all the work that is done."""
Reader = Callable[[str, Callable[[float], None] | None], Contents]


class Indexed(NamedTuple):
    stamp: Stamp
    contents: Contents | None
    problem: str = ""

    def is_current(self, path: str, stamp_of: Callable[[str], Stamp | None]) -> bool:
        files = ((path, self.stamp), *(self.contents.members if self.contents else ()))
        return all(stamp_of(file) == known for file, known in files)


Lookup = Callable[[Files, Sequence[str]], dict[str, Indexed]]
"""What a snapshot knows about these binaries. Those that are left out are still to be read."""


def read_here(path: str, progress: Callable[[float], None] | None) -> Contents:
    from culens.binary.reader import read_contents

    return read_contents(path, progress=progress)


class Index:
    def __init__(self, use_cache: bool = True, reader: Reader = read_here, progress: Progress | None = None) -> None:
        self.use_cache = use_cache
        self.reader = reader
        self.progress = progress
        self.known: dict[str, Indexed] = {}
        self._to_retry: set[str] = set()
        """Their problem lies outside them. They are not outdated, or a server would read them without a pause."""

    def outdated(self, paths: Iterable[str]) -> dict[str, Stamp]:
        stale = (path for path in paths if path not in self.known or not self.known[path].is_current(path, stamp))
        return {path: now for path in stale if (now := stamp(path))}

    def read_now(self, files: Files, paths: Sequence[str]) -> dict[str, Indexed]:
        """The `Lookup` of a caller that waits."""
        self.update(paths)
        return {path: self.known[path] for path in paths if path in self.known}

    def read_so_far(self) -> Lookup:
        """The `Lookup` of a caller that never waits. What is read later does not show in it."""
        known = self.known.copy()

        def lookup(files: Files, paths: Sequence[str]) -> dict[str, Indexed]:
            return {path: known[path] for path in paths if path in known and known[path].is_current(path, files.stamp)}

        return lookup

    def update(self, paths: Collection[str]) -> None:
        failed = {path: now for path in self._to_retry.intersection(paths) if (now := stamp(path))}
        self._to_retry.difference_update(paths)
        pending = failed | self.outdated(paths)
        if not pending:
            return
        cache = None
        if self.use_cache:
            from culens.binary.cache import Cache

            cache = Cache()
            for path, contents in cache.load(pending).items():
                self.known[path] = Indexed(pending.pop(path), contents)
        total, done, fresh = sum(before.size for before in pending.values()) or 1, 0, []
        for path, before in sorted(pending.items(), key=lambda item: item[1].size):
            self.known[path] = known = self._read(path, before, done / total, before.size / total)
            done += before.size
            if known.contents and not known.contents.members:
                fresh.append((path, before, known.contents))
        if cache:
            cache.store(fresh)

    def _read(self, path: str, before: Stamp, done: float, share: float) -> Indexed:
        report = self.progress
        try:
            contents = self.reader(path, (lambda part: report(path, done + share * part)) if report else None)
        except BinaryError as error:
            if isinstance(error, Unreadable):
                self._to_retry.add(path)
            return Indexed(before, None, str(error))
        return Indexed(before, contents) if stamp(path) == before else Indexed(before, None, "it is being rewritten")

    def keep_only(self, paths: set[str]) -> None:
        self.known = {path: known for path, known in self.known.items() if path in paths}
