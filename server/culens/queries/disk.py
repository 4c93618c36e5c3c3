"""One look at the disk and the environment."""

import os
import stat
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from culens import limits
from culens.text.source import Source

T = TypeVar("T")


class Stamp(NamedTuple):
    """Tells one version of a regular file from another."""

    size: int
    modified: int
    """In nanoseconds."""
    inode: int
    changed: int
    """When its inode last changed. A copy can keep the size, the time and the inode, but never this."""


class Listing(NamedTuple):
    """The names in a folder, sorted. A link is a file or a folder by what it points to."""

    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    links: frozenset[str] = frozenset()


UNREADABLE = Listing(links=frozenset({""}))
"""The listing of a folder that is there and cannot be listed. It is empty, and yet differs from an empty folder's."""


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive as lone surrogates, so a fix writes them back unchanged."""
    return data.decode("utf-8-sig", "surrogateescape")


def stamp(path: str) -> Stamp | None:
    """None for anything but a regular file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns)


def read_bytes(path: str, most: int) -> bytes | None:
    """The caller has made sure that it is a regular file: opening a pipe would wait for ever."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(most)
    except OSError:
        return None


def _folder_modified(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns
    except (OSError, ValueError):
        return 0


class Disk:
    """Each question is put to the system once, so every query of a snapshot gets the same answer."""

    def __init__(self, previous: "Disk | None" = None) -> None:
        self._answers: dict[tuple[Callable[[str], Any], str], Any] = {}
        self._texts: dict[str, Source | None] = {}
        self._listings: dict[str, Listing] = {}
        self._versions: dict[str, tuple[Stamp, Source]] = previous._versions if previous else {}
        """Shared with later looks: an unchanged file keeps its `Source`, and with it its parse."""

    def ask(self, question: Callable[[str], T], name: str) -> T:
        """For questions that are cheap enough to be put again by `has_changed`."""
        key = question, name
        if key not in self._answers:
            self._answers.setdefault(key, question(name))
        answer: T = self._answers[key]
        return answer

    def has_changed(self) -> bool:
        return any(question(name) != answer for (question, name), answer in self._answers.copy().items())

    def text(self, path: str) -> Source | None:
        """None unless the path is a regular, readable file within the size limit."""
        if path not in self._texts:
            self._texts.setdefault(path, self._load(path))
        return self._texts[path]

    def _load(self, path: str) -> Source | None:
        current, known = self.ask(stamp, path), self._versions.get(path)
        if known and known[0] == current:
            return known[1]
        self._versions.pop(path, None)
        if current is None or current.size > limits.TEXT_FILE_BYTES:
            return None
        data = read_bytes(path, -1)
        if data is None:
            return None
        source = Source(path, decode(data))
        self._versions[path] = current, source
        return source

    def listing(self, folder: str) -> Listing:
        """Empty if the folder cannot be listed."""
        if folder not in self._listings:
            self.ask(_folder_modified, folder)
            self._listings.setdefault(folder, _list(folder))
        return self._listings[folder]


def _list(folder: str) -> Listing:
    files, folders, links = [], [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink():
                    links.append(entry.name)
                    is_folder = os.path.isdir(entry)  # unlike the entry's own test, it bears a loop of links
                else:
                    is_folder = entry.is_dir()
                if is_folder:
                    folders.append(entry.name)
                else:
                    files.append(entry.name)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Listing()
    except OSError:
        return UNREADABLE
    return Listing(tuple(sorted(files)), tuple(sorted(folders)), frozenset(links))
