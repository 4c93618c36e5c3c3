"""Keeps what has been read from binaries, for as long as they do not change."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from culens.binary.model import BinaryError, Contents
from culens.text.files import Stamp, stamp

Progress = Callable[[str, float], None]
"""The file being read, and the share of all the work that is done."""
Reader = Callable[[str, Callable[[float], None] | None], Contents]


class Indexed(NamedTuple):
    stamp: Stamp
    contents: Contents | None
    problem: str = ""

    def is_current(self, path: str) -> bool:
        files = ((path, self.stamp), *(self.contents.members if self.contents else ()))
        return all(stamp(file) == known for file, known in files)


def read_here(path: str, progress: Callable[[float], None] | None) -> Contents:
    from culens.binary.reader import read_contents

    return read_contents(path, progress=progress)


class Index:
    def __init__(self, use_cache: bool = True, reader: Reader = read_here, progress: Progress | None = None) -> None:
        self.use_cache = use_cache
        self.reader = reader
        self.progress = progress
        self.known: dict[str, Indexed] = {}

    def outdated(self, paths: Iterable[str]) -> dict[str, Stamp]:
        stale = (path for path in paths if path not in self.known or not self.known[path].is_current(path))
        return {path: now for path in stale if (now := stamp(path))}

    def current(self, paths: Iterable[str]) -> dict[str, Indexed]:
        """What is known now, without reading anything."""
        return {path: known for path in paths if (known := self.known.get(path)) and known.is_current(path)}

    def update(self, paths: Iterable[str]) -> None:
        pending = self.outdated(paths)
        if not pending:
            return
        cache = None
        if self.use_cache:
            from culens.binary.cache import Cache

            cache = Cache()
            for path, contents in cache.load(pending).items():
                self.known[path] = Indexed(pending.pop(path), contents)
        total, done, fresh = sum(size for size, _, _ in pending.values()) or 1, 0, []
        for path, before in sorted(pending.items(), key=lambda item: item[1][0]):
            self.known[path] = known = self._read(path, before, done / total, before[0] / total)
            done += before[0]
            if known.contents and not known.contents.members:
                fresh.append((path, before, known.contents))
        if cache:
            cache.store(fresh)

    def _read(self, path: str, before: Stamp, done: float, share: float) -> Indexed:
        report = self.progress
        try:
            contents = self.reader(path, (lambda part: report(path, done + share * part)) if report else None)
        except BinaryError as error:
            return Indexed(before, None, str(error))
        return Indexed(before, contents) if stamp(path) == before else Indexed(before, None, "it is being rewritten")

    def keep_only(self, paths: set[str]) -> None:
        self.known = {path: known for path, known in self.known.items() if path in paths}
