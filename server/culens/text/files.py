"""The one place where text files are read."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from contextlib import suppress

from culens import limits
from culens.text.source import Source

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
    """The texts that an analysis sees: unsaved documents first, then the disk. Paths are absolute and normalised.

    A file is read at most once. An unchanged file keeps its `Source` from `previous`, and with it its parse.
    """

    def __init__(self, unsaved: Mapping[str, Source] | None = None, previous: Files | None = None) -> None:
        self.unsaved = dict(unsaved or {})
        self.stamps: dict[str, Stamp | None] = {}
        """Of each file that was asked for, as it was then."""
        self._earlier: dict[str, tuple[Stamp, Source]] = previous._loaded if previous else {}
        self._loaded: dict[str, tuple[Stamp, Source]] = {}
        self._asked: set[str] = set()
        self._entries: dict[str, list[tuple[str, bool]]] = {}

    def with_unsaved(self, unsaved: Mapping[str, Source]) -> Files:
        """Other unsaved texts over the same view of the disk."""
        files = Files(unsaved)
        files.stamps, files._earlier = self.stamps, self._earlier
        files._loaded, files._asked, files._entries = self._loaded, self._asked, self._entries
        return files

    def read(self, path: str) -> Source | None:
        """None unless the path is a regular, readable file within the size limit."""
        return self.unsaved.get(path) or self.saved(path)

    def saved(self, path: str) -> Source | None:
        if path not in self._asked:
            self._load(path)
        loaded = self._loaded.get(path)
        return loaded[1] if loaded else None

    def stamp(self, path: str) -> Stamp | None:
        if path not in self.stamps:
            self.stamps[path] = stamp(path)
        return self.stamps[path]

    def have_changed(self) -> bool:
        """Whether any file that was asked about is different now."""
        return any(stamp(path) != known for path, known in list(self.stamps.items()))

    def is_edited(self, path: str) -> bool:
        """Whether the editor's text differs from the disk's in more than encoding and line ends."""
        if path not in self.unsaved:
            return False
        saved = self.saved(path)
        return saved is None or saved.derived(_essence) != self.unsaved[path].derived(_essence)

    def entries(self, folder: str) -> list[tuple[str, bool]]:
        """The names in a folder, each with whether it is a folder itself. Empty if it cannot be listed."""
        if folder not in self._entries:
            try:
                with os.scandir(folder) as found:
                    self._entries[folder] = [
                        (e.name, os.path.isdir(e) if e.is_symlink() else e.is_dir()) for e in found
                    ]
            except (OSError, ValueError):
                self._entries[folder] = []
        return self._entries[folder]

    def _load(self, path: str) -> None:
        current, known = self.stamp(path), self._earlier.get(path)
        if known and known[0] == current:
            self._loaded[path] = known
        elif current and current[0] <= limits.TEXT_FILE_BYTES:
            with suppress(OSError), open(path, "rb") as file:
                self._loaded[path] = current, Source(path, decode(file.read()))
        self._asked.add(path)


def _essence(source: Source) -> bytes:
    return source.text.encode("ascii", "ignore").replace(b"\r", b"").rstrip()
