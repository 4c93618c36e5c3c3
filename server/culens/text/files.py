"""The one place where text files are read."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping

from culens.text.source import Source

MAX_TEXT_BYTES = 128 << 20

Stamp = tuple[int, int, int]


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive as lone surrogates, so a fix writes them back unchanged."""
    return data.decode("utf-8-sig", "surrogateescape")


def stamp(path: str) -> Stamp | None:
    """Size, modification time and inode of a regular file; None for anything else."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns, status.st_ino) if stat.S_ISREG(status.st_mode) else None


class Files:
    """The texts that one analysis sees: unsaved documents first, then the disk. Paths are absolute and normalised.

    A file is read at most once. An unchanged file keeps its `Source` from `previous`, and with it its parse.
    """

    def __init__(self, unsaved: Mapping[str, Source] | None = None, previous: Files | None = None) -> None:
        self.unsaved = dict(unsaved or {})
        self._on_disk: dict[str, tuple[Stamp, Source]] = previous._on_disk if previous else {}
        self._seen: dict[str, Source | None] = dict(self.unsaved)

    def read(self, path: str) -> Source | None:
        """None unless the path is a regular, readable file within the size limit."""
        if path not in self._seen:
            self._seen[path] = self._read_disk(path)
        return self._seen[path]

    def _read_disk(self, path: str) -> Source | None:
        current = stamp(path)
        if current is None or current[0] > MAX_TEXT_BYTES:
            return None
        known = self._on_disk.get(path)
        if known and known[0] == current:
            return known[1]
        try:
            with open(path, "rb") as file:
                source = Source(path, decode(file.read()))
        except OSError:
            return None
        self._on_disk[path] = current, source
        return source
