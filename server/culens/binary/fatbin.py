"""Fatbin containers and their entries."""

import struct
import threading
from collections.abc import Iterator
from typing import NamedTuple

from culens import limits
from culens.binary.model import LTO, PTX, SASS, BinaryError, Payload
from culens.binary.region import Region

MAGIC = b"\x50\xed\x55\xba\x01\x00\x10\x00"
EMPTY_BYTES = 80
"""The headers of a container with one entry."""
_ENTRY = struct.Struct("<HHIQIIHHIIIQQQ")
_KINDS = {1: (PTX, "compute"), 2: (SASS, "sm"), 8: (LTO, "lto")}
_LZ4, _ZSTD, _SUFFIX_A, _SUFFIX_F = 0x2000, 0x8000, 0x100000, 0x200000
_MOST_COMPRESSED = {"lz4": limits.LZ4_RATIO, "zstd": limits.ZSTD_RATIO}
_scratch = threading.local()


class Entry(NamedTuple):
    kind: str
    arch: str
    offset: int
    stored: int
    codec: str
    size: int
    options: str
    marked_debug: bool


def containers(region: Region, strict: bool) -> Iterator[list[Entry]]:
    """Outside the sections made for them (`strict`), bytes that only look like a container are passed over."""
    at = region.find(MAGIC, 0)
    while at >= 0:
        try:
            (size,) = struct.unpack("<Q", region.read(at + 8, 8))
            entries = list(_entries(region.part(at + 16, size)))
        except BinaryError:
            if strict:
                raise
            size = 0
        else:
            yield entries
        at = region.find(MAGIC, at + 16 + size)


def _entries(region: Region) -> Iterator[Entry]:
    at = 0
    while at < region.size:
        kind, _, header, stored, exact, options_at, _, _, number, _, _, flags, _, size = _ENTRY.unpack(
            region.read(at, 64)
        )
        if header < 64 or exact > stored:
            raise BinaryError("a fatbin in it is corrupted")
        region.check(at + header, stored)
        if kind in _KINDS:
            name, prefix = _KINDS[kind]
            arch = f"{prefix}_{number}" + _by_flag(flags, {_SUFFIX_A: "a", _SUFFIX_F: "f"})
            codec = _by_flag(flags, {_ZSTD: "zstd", _LZ4: "lz4"})
            options = ""
            if name != SASS and options_at:
                start, length = struct.unpack("<II", region.read(at + options_at, 8))
                options = (
                    region.read(at + start, min(length, limits.RECORDED_TEXT_BYTES))
                    .decode("ascii", "replace")
                    .strip("\0 ")
                )
            yield Entry(
                name,
                arch,
                region.start + at + header,
                exact if codec else stored,
                codec,
                size,
                options,
                bool(flags & 2),
            )
        at += header + stored


def _by_flag(flags: int, meanings: dict[int, str]) -> str:
    for bit, meaning in meanings.items():
        if flags & bit:
            return meaning
    return ""


def unpack(file: Region, payload: Payload, reuse: bool = False) -> memoryview:
    """With `reuse`, the result is valid until this thread's next call: fresh memory costs more than decompression."""
    data = file.read(payload.offset, payload.stored)
    if not payload.codec:
        return memoryview(data)
    if payload.size > min(limits.IMAGE_BYTES, payload.stored * _MOST_COMPRESSED[payload.codec]):
        raise BinaryError(f"a part of it claims to unpack to {payload.size:,} bytes, which is not plausible")
    import cramjam

    buffer = getattr(_scratch, "buffer", None) if reuse else None
    if buffer is None or len(buffer) < payload.size:
        _scratch.buffer = buffer = None
        buffer = bytearray(payload.size)
        _scratch.buffer = buffer if reuse else None
    try:
        if payload.codec == "zstd":
            size = cramjam.zstd.decompress_into(data, buffer)
        else:
            size = cramjam.lz4.decompress_block_into(data, buffer, output_len=len(buffer))
    except cramjam.DecompressionError:
        raise BinaryError(f"a {payload.codec} stream in it is corrupted") from None
    return memoryview(buffer)[:size]


def release_scratch() -> None:
    _scratch.buffer = None
