"""Reads a gzip, bzip2, xz or zstd file as a stream, within a budget."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from culens.binary.budget import Budget
from culens.binary.model import BinaryError
from culens.binary.region import CHUNK_BYTES, Region

_ZSTD_FRAME, _ZSTD_SKIPPED_FRAMES = 0xFD2FB528, range(0x184D2A50, 0x184D2A60)
_ZSTD_REPEAT, _ZSTD_COMPRESSED = 1, 2
_ZSTD_BLOCK_BYTES = 128 << 10


class _Counted(io.RawIOBase):
    def __init__(self, stream: IO[bytes] | io.BufferedIOBase, budget: Budget) -> None:
        self._stream = stream
        self._budget = budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._budget.spend(len(data))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def decompressed(kind: str, region: Region, budget: Budget) -> Iterator[io.BufferedReader]:
    opening: Any = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}.get(kind)
    with opening(region.stream()) if opening else _zstd(region, budget) as stream:
        yield io.BufferedReader(_Counted(stream, budget), CHUNK_BYTES)


@contextmanager
def _zstd(region: Region, budget: Budget) -> Iterator[IO[bytes]]:
    """cramjam unpacks only from one whole file to another, and cannot be stopped. So the size is bounded beforehand."""
    import cramjam

    budget.check_room(_zstd_bound(region))
    with tempfile.TemporaryDirectory(prefix="culens-") as folder:
        packed, plain = os.path.join(folder, "packed"), os.path.join(folder, "plain")
        with open(packed, "wb") as copy:
            shutil.copyfileobj(region.stream(), copy, CHUNK_BYTES)
        try:
            cramjam.zstd.decompress_into(cramjam.File(packed), cramjam.File(plain))
        except cramjam.DecompressionError as error:
            if "os error" in str(error):
                raise OSError(0, str(error)) from None
            raise BinaryError(f"it is a zstd file that cannot be unpacked: {error}") from None
        with open(plain, "rb") as file:
            yield file


def _zstd_bound(region: Region) -> int:
    """The most that its blocks can unpack to (RFC 8878). A frame need not state its size."""
    stream, bound = region.stream(), 0

    def number(size: int) -> int:
        region.check(stream.tell(), size)
        return int.from_bytes(stream.read(size), "little")

    while stream.tell() < region.size:
        magic = number(4)
        if magic in _ZSTD_SKIPPED_FRAMES:
            stream.seek(number(4), os.SEEK_CUR)
            continue
        if magic != _ZSTD_FRAME:
            raise BinaryError("it is a damaged zstd file: a frame is missing")
        flags = number(1)
        one_segment, has_checksum = flags >> 5 & 1, flags >> 2 & 1
        window, dictionary, size = 1 - one_segment, (0, 1, 2, 4)[flags & 3], (one_segment, 2, 4, 8)[flags >> 6]
        stream.seek(window + dictionary + size, os.SEEK_CUR)
        is_last = False
        while not is_last:
            header = number(3)
            is_last, form, size = bool(header & 1), header >> 1 & 3, header >> 3
            bound += _ZSTD_BLOCK_BYTES if form == _ZSTD_COMPRESSED else size
            stream.seek(1 if form == _ZSTD_REPEAT else size, os.SEEK_CUR)
        stream.seek(4 * has_checksum, os.SEEK_CUR)
    return bound
