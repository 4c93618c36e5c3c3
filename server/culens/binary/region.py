"""Bounded, positional reads. A build output is never mapped: a linker that truncates it would kill the process."""

from __future__ import annotations

import io
import os
import threading
from collections.abc import Iterator
from typing import IO, Any

from culens import limits
from culens.binary.model import BinaryError

CHUNK_BYTES = 1 << 20


class Region:
    def __init__(self, file: IO[bytes], start: int, size: int, lock: threading.Lock | None = None) -> None:
        self.file = file
        self.start = start
        self.size = size
        self._lock = lock or threading.Lock()

    def check(self, offset: int, size: int) -> None:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise BinaryError("it is cut off or corrupted: it points past its own end")

    def part(self, offset: int, size: int) -> Region:
        self.check(offset, size)
        return Region(self.file, self.start + offset, size, self._lock)

    def after(self, offset: int) -> Region:
        return self.part(offset, self.size - offset)

    def stream(self) -> io.BufferedReader:
        return io.BufferedReader(_Stream(self))

    def read(self, offset: int, size: int) -> bytes:
        self.check(offset, size)
        if size > limits.IMAGE_BYTES:
            raise BinaryError(f"a part of it claims {size:,} bytes, over the limit of 1 GiB")
        with self._lock:
            self.file.seek(self.start + offset)
            data = self.file.read(size)
        if len(data) != size:
            raise BinaryError("it became shorter while it was read")
        return data

    def head(self, size: int, offset: int = 0) -> bytes:
        return self.read(offset, min(size, self.size - offset))

    def chunks(self, offset: int, overlap: int) -> Iterator[tuple[int, bytes]]:
        for start in range(offset, self.size, CHUNK_BYTES):
            yield start, self.head(CHUNK_BYTES + overlap, start)

    def is_zeros(self) -> bool:
        return not any(chunk.strip(b"\0") for _, chunk in self.chunks(0, 0))

    def find(self, wanted: bytes, offset: int) -> int:
        nearby = self.head(64, min(offset, self.size)).find(wanted)
        if nearby >= 0:
            return offset + nearby
        return next(
            (start + at for start, data in self.chunks(offset, len(wanted)) if (at := data.find(wanted)) >= 0), -1
        )


class _Stream(io.RawIOBase):
    """A region as a file with a position of its own, for the libraries that unpack."""

    def __init__(self, region: Region) -> None:
        self._region = region
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._region.size}[whence]
        if origin + offset < 0:
            raise OSError("it points before its own start")
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._region.head(len(buffer), min(self._position, self._region.size))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
