"""The index cache: SQLite in the user's cache folder. It is never needed, so no failure of it is an error."""

import contextlib
import marshal
import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterable

from culens import __version__
from culens.binary.model import Contents, Image, Payload, SourceFile
from culens.queries.disk import Stamp
from culens.text.paths import cache_path

_FORMAT = f"{__version__}-2-{sys.implementation.cache_tag}"
_KEPT_SECONDS = 30 * 24 * 3600
_SCHEMA = "CREATE TABLE IF NOT EXISTS binaries (path BLOB PRIMARY KEY, key TEXT, written INT, checksum INT, data BLOB)"


def encode(contents: Contents) -> bytes:
    plain: dict[int, tuple[tuple[str, int, int], ...]] = {}
    for image in contents.images:
        if id(image.files) not in plain:
            plain[id(image.files)] = tuple((file.path, file.mtime, file.size) for file in image.files)
    images = [(*i[:4], tuple(i.payload), *i[5:7], plain[id(i.files)], *i[8:]) for i in contents.images]
    members = tuple((path, stamp and tuple(stamp)) for path, stamp in contents.members)
    return marshal.dumps((contents.rank, images, contents.units, contents.problems, members))


def decode(data: bytes) -> Contents:
    rank, rows, units, problems, members = marshal.loads(data)
    files: dict[int, tuple[SourceFile, ...]] = {}
    for row in rows:
        if id(row[7]) not in files:
            files[id(row[7])] = tuple(map(SourceFile._make, row[7]))
    images = [Image._make((*r[:4], Payload._make(r[4]), *r[5:7], files[id(r[7])], *r[8:])) for r in rows]
    return Contents(rank, images, units, problems, tuple((path, stamp and Stamp(*stamp)) for path, stamp in members))


class Cache:
    def __init__(self) -> None:
        self.path = cache_path("index.sqlite")

    def _connect(self) -> contextlib.closing[sqlite3.Connection]:
        return contextlib.closing(sqlite3.connect(self.path, timeout=2))

    def load(self, wanted: dict[str, Stamp]) -> dict[str, Contents]:
        found = {}
        if os.path.isfile(self.path):
            with contextlib.suppress(sqlite3.Error, ValueError, EOFError, TypeError), self._connect() as database:
                for path, stamp in wanted.items():
                    query = "SELECT checksum, data FROM binaries WHERE path = ? AND key = ?"
                    row = database.execute(query, (os.fsencode(path), f"{_FORMAT} {tuple(stamp)}")).fetchone()
                    if row and zlib.crc32(row[1]) == row[0]:
                        found[path] = decode(row[1])
        return found

    def store(self, entries: Iterable[tuple[str, Stamp, Contents]]) -> None:
        now = int(time.time())
        encoded = [(path, stamp, encode(contents)) for path, stamp, contents in entries]
        rows = [
            (os.fsencode(path), f"{_FORMAT} {tuple(stamp)}", now, zlib.crc32(data), data)
            for path, stamp, data in encoded
        ]
        for _ in range(2 if rows else 0):
            try:
                os.makedirs(os.path.dirname(self.path), exist_ok=True)
                with self._connect() as database, database:
                    database.execute("PRAGMA synchronous = OFF")
                    database.execute(_SCHEMA)
                    database.execute("DELETE FROM binaries WHERE written < ?", (now - _KEPT_SECONDS,))
                    database.executemany("REPLACE INTO binaries VALUES (?, ?, ?, ?, ?)", rows)
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorname", "").startswith(
                    ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
                ):
                    with contextlib.suppress(OSError):
                        os.remove(self.path)
                    continue
            except OSError:
                pass
            return
