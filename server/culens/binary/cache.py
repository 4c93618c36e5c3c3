"""The index cache: SQLite in the user's cache folder. It is never needed, so no failure of it is an error."""

import contextlib
import marshal
import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterable

from culens import __version__, limits
from culens.binary.model import Contents, Image, Payload, SourceFile, Step
from culens.queries.disk import Stamp
from culens.text.paths import cache_path

_FORMAT = f"{__version__}-4-{sys.implementation.cache_tag}"
_KEPT_SECONDS = 30 * 24 * 3600
_SCHEMA = "CREATE TABLE IF NOT EXISTS binaries (path BLOB PRIMARY KEY, key TEXT, written INT, checksum INT, data BLOB)"
_SHRINKS = 1
"""The value of `auto_vacuum` with which the file gives back what is deleted."""
_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL")
_FAILURES = (sqlite3.Error, OSError, ValueError, EOFError, TypeError, OverflowError, MemoryError)
_PAYLOAD, _ROUTE, _FILES = (Image._fields.index(name) for name in ("payload", "route", "files"))


def encode(contents: Contents) -> bytes:
    plain: dict[int, tuple[tuple[str, int, int], ...]] = {}
    for image in contents.images:
        if id(image.files) not in plain:
            plain[id(image.files)] = tuple((file.path, file.mtime, file.size) for file in image.files)
    images = []
    for image in contents.images:
        row: list[object] = list(image)
        row[_PAYLOAD] = tuple(image.payload)
        row[_ROUTE] = tuple(map(tuple, image.route))
        row[_FILES] = plain[id(image.files)]
        images.append(row)
    members = tuple((path, stamp and tuple(stamp)) for path, stamp in contents.members)
    return marshal.dumps((contents.rank, images, contents.units, contents.problems, members))


def decode(data: bytes) -> Contents:
    rank, rows, units, problems, members = marshal.loads(data)
    files: dict[int, tuple[SourceFile, ...]] = {}
    for plain in [row[_FILES] for row in rows]:
        if id(plain) not in files:
            files[id(plain)] = tuple(map(SourceFile._make, plain))
    for row in rows:
        row[_PAYLOAD] = Payload._make(row[_PAYLOAD])
        row[_ROUTE] = tuple(map(Step._make, row[_ROUTE]))
        row[_FILES] = files[id(row[_FILES])]
    images = list(map(Image._make, rows))
    return Contents(rank, images, units, problems, tuple((path, stamp and Stamp(*stamp)) for path, stamp in members))


def _key(stamp: Stamp) -> str:
    return f"{_FORMAT} {tuple(stamp)}"


def _checksum(path: str, stamp: Stamp, data: bytes) -> int:
    """It covers the question too, since a damaged index can lead to another row."""
    return zlib.crc32(data, zlib.crc32(os.fsencode(path + _key(stamp))))


class Cache:
    def __init__(self) -> None:
        self.path = cache_path("index.sqlite")

    def _connect(self) -> contextlib.closing[sqlite3.Connection]:
        return contextlib.closing(sqlite3.connect(self.path, timeout=2))

    def load(self, wanted: dict[str, Stamp]) -> dict[str, Contents]:
        found: dict[str, Contents] = {}
        if not os.path.isfile(self.path):
            return found
        try:
            with self._connect() as database:
                for path, stamp in wanted.items():
                    query = "SELECT checksum, data FROM binaries WHERE path = ? AND key = ?"
                    row = database.execute(query, (os.fsencode(path), _key(stamp))).fetchone()
                    if row and _checksum(path, stamp, row[1]) == row[0]:
                        found[path] = decode(row[1])
        except _FAILURES as error:
            self._discard_after(error)
        return found

    def store(self, entries: Iterable[tuple[str, Stamp, Contents]]) -> None:
        now = int(time.time())
        encoded = [(path, stamp, encode(contents)) for path, stamp, contents in entries]
        rows = [
            (os.fsencode(path), _key(stamp), now, _checksum(path, stamp, data), data)
            for path, stamp, data in encoded
            if len(data) < limits.CACHE_BYTES
        ]
        for _ in range(2 if rows else 0):
            try:
                self._write(rows, now)
                return
            except _FAILURES as error:
                if not self._discard_after(error):
                    return

    def _write(self, rows: list[tuple[bytes, str, int, int, bytes]], now: int) -> None:
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        if os.path.lexists(self.path) and not os.path.isfile(self.path):
            raise OSError("it is no regular file")
        with self._connect() as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(f"PRAGMA auto_vacuum = {_SHRINKS}")
            database.execute(_SCHEMA)
            if _setting(database, "auto_vacuum") != _SHRINKS:
                raise sqlite3.DatabaseError("it has another format")
            database.execute("DELETE FROM binaries WHERE written < ?", (now - _KEPT_SECONDS,))
            database.executemany("REPLACE INTO binaries VALUES (?, ?, ?, ?, ?)", rows)
            _trim(database)

    def _discard_after(self, error: Exception) -> bool:
        """Unless the failure is one that passes, as when another process is writing."""
        if getattr(error, "sqlite_errorname", "").startswith(_PASSING):
            return False
        for path in (self.path, self.path + "-journal"):
            if os.path.isdir(path):
                import shutil

                shutil.rmtree(path, ignore_errors=True)
            with contextlib.suppress(OSError):
                os.remove(path)
        return True


def _setting(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _trim(database: sqlite3.Connection) -> None:
    """Drops what was written longest ago. A row that is written again gets a new number."""

    def is_too_large() -> bool:
        pages = _setting(database, "page_count") - _setting(database, "freelist_count")
        return pages * _setting(database, "page_size") > limits.CACHE_BYTES

    while is_too_large():
        if not database.execute("DELETE FROM binaries WHERE rowid = (SELECT min(rowid) FROM binaries)").rowcount:
            return
