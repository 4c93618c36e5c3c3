"""What a query may ask of the disk, the editor's unsaved texts and the environment."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from culens.queries.disk import Disk, Listing, Stamp, read_bytes, stamp
from culens.queries.reads import Reads
from culens.text.source import Source

T = TypeVar("T")


class Files:
    """Every answer is recorded for the running query. Paths are absolute and normalised."""

    __slots__ = ("_disk", "_reads", "_unsaved")

    def __init__(self, disk: Disk, unsaved: Mapping[str, Source], reads: Reads) -> None:
        self._disk = disk
        self._unsaved = unsaved
        self._reads = reads

    @classmethod
    def on_disk(cls) -> Files:
        """For a look that no result depends on, before there is a snapshot."""
        return cls(Disk(), {}, Reads())

    def _recorded(self, method: Callable[..., T], *arguments: Any) -> T:
        answer = self._reads.disk[method, arguments] = method(self._disk, *arguments)
        return answer

    def _ask(self, question: Callable[[str], T], name: str) -> T:
        answer: T = self._recorded(Disk.ask, question, name)
        return answer

    def read(self, path: str) -> Source | None:
        """The editor's text if it has one, or else the disk's."""
        return self._edited(path) or self.saved(path)

    def _edited(self, path: str) -> Source | None:
        source = self._reads.unsaved[path] = self._unsaved.get(path)
        return source

    def saved(self, path: str) -> Source | None:
        """None unless the path is a regular, readable file within the size limit."""
        return self._recorded(Disk.text, path)

    def is_edited(self, path: str) -> bool:
        """Whether the editor's text differs from the disk's in more than encoding and line ends."""
        edited = self._edited(path)
        if edited is None:
            return False
        saved = self.saved(path)
        return saved is None or saved.derived(_essence) != edited.derived(_essence)

    def head(self, path: str, size: int) -> bytes:
        """The first bytes of a regular file; none if it cannot be read."""
        found = self.stamp(path)
        return (read_bytes(path, min(size, found.size)) or b"") if found else b""

    def listing(self, folder: str) -> Listing:
        return self._recorded(Disk.listing, folder)

    def stamp(self, path: str) -> Stamp | None:
        return self._ask(stamp, path)

    def modified(self, path: str) -> int:
        """In nanoseconds; 0 for anything but a regular file."""
        found = self.stamp(path)
        return found.modified if found else 0

    def exists(self, path: str) -> bool:
        return self._ask(os.path.exists, path)

    def is_folder(self, path: str) -> bool:
        return self._ask(os.path.isdir, path)

    def is_link(self, path: str) -> bool:
        return self._ask(os.path.islink, path)

    def is_readable(self, path: str) -> bool:
        return self._ask(_is_readable, path)

    def leads_nowhere(self, path: str) -> bool:
        """Unlike `exists`, it tells what is not there from what may not be looked at."""
        return self._ask(_leads_nowhere, path)

    def is_writable(self, path: str) -> bool:
        return self._ask(_is_writable, path)

    def is_executable(self, path: str) -> bool:
        return self._ask(_is_executable, path)

    def real_path(self, path: str) -> str:
        return path if "\0" in path else self._ask(os.path.realpath, path)

    def glob(self, pattern: str) -> tuple[str, ...]:
        return self._ask(_glob, pattern)

    def getenv(self, name: str) -> str | None:
        return self._ask(os.getenv, name)

    def ancestors(self, folder: str) -> Iterator[str]:
        """A folder and those above it, up to the top of its repository."""
        while True:
            yield folder
            parent = os.path.dirname(folder)
            if parent == folder or self.exists(os.path.join(folder, ".git")):
                return
            folder = parent


def _glob(pattern: str) -> tuple[str, ...]:
    from glob import glob

    return tuple(sorted(glob(pattern, recursive=True, include_hidden=True)))


def _is_readable(path: str) -> bool:
    return os.access(path, os.R_OK)


def _leads_nowhere(path: str) -> bool:
    try:
        os.stat(path)
    except PermissionError:
        return False
    except (OSError, ValueError):
        return True
    return False


def _is_writable(path: str) -> bool:
    return os.access(path, os.W_OK)


def _is_executable(path: str) -> bool:
    return os.access(path, os.X_OK)


def _essence(source: Source) -> bytes:
    return source.text.encode("ascii", "ignore").replace(b"\r", b"").rstrip()
