"""Fatbin containers and their entries."""

import struct
import threading
from collections.abc import Iterator
from typing import NamedTuple

from culens import limits
from culens.binary.model import LTO, PTX, SASS, BinaryError, Image, Payload
from culens.binary.region import Region

MAGIC = b"\x50\xed\x55\xba\x01\x00\x10\x00"
_CONTAINER_BYTES = 16
_ENTRY = struct.Struct("<HHIQII4xIIIQ8xQ")
_ENTRY_VERSION = 0x0101
_KINDS = {1: (PTX, "compute"), 2: (SASS, "sm"), 8: (LTO, "lto")}
_TILE_IR, _CONCATENATED = 0x80, 0x100
_DEBUG, _LZ4, _ZSTD, _SUFFIX_A, _SUFFIX_F = 0x2, 0x2000, 0x8000, 0x100000, 0x200000
_MOST_COMPRESSED = {"lz4": limits.LZ4_RATIO, "zstd": limits.ZSTD_RATIO}
_CORRUPTED = "a fatbin in it is corrupted"
_scratch = threading.local()


class Header(NamedTuple):
    """That of an entry. Its offsets count from its own start."""

    kind: int
    version: int
    length: int
    """Within a concatenated entry, where the member starts in the unpacked stream."""
    stored: int
    compressed: int
    options_at: int
    number: int
    identifier_at: int
    identifier_length: int
    flags: int
    unpacked: int


def section(region: Region, padding: int) -> Iterator[tuple[list[Image], str]]:
    """The images and the problem of each container. Between them lie only zeros, and fewer than `padding`."""
    at = 0
    while at < region.size:
        start = region.find(MAGIC, at)
        gap = region.part(at, (region.size if start < 0 else start) - at)
        if gap.size >= min(padding, region.size) or not gap.is_zeros():
            yield [], _CORRUPTED
        if start < 0:
            return
        try:
            at, images, problem = container(region, start)
        except BinaryError as error:
            yield [], str(error)
            at = region.find(MAGIC, start + 1)
            if at < 0:
                return
        else:
            yield images, problem


def has_first_entry(region: Region, at: int) -> bool:
    """Programs that read or write fatbins hold the magic number too."""
    start = region.head(_CONTAINER_BYTES + 4, at)
    return int.from_bytes(start[_CONTAINER_BYTES + 2 :], "little") == _ENTRY_VERSION and not any(start[13:16])


def container(region: Region, start: int) -> tuple[int, list[Image], str]:
    """Its end, its images, and what it holds that cannot be read."""
    (size,) = struct.unpack("<Q", region.read(start + 8, 8))
    entries = region.part(start + _CONTAINER_BYTES, size)
    if not size and has_first_entry(region, start):
        raise BinaryError(_CORRUPTED)
    images, problem, at = [], "", 0
    while at < size:
        header = _header(entries, at)
        if header.length < _ENTRY.size or header.compressed > header.stored:
            raise BinaryError(_CORRUPTED)
        entries.check(at + header.length, header.stored)
        codec = _by_flag(header.flags, {_ZSTD: "zstd", _LZ4: "lz4"})
        stored = header.compressed if codec else header.stored
        payload = Payload(entries.start + at + header.length, stored, codec, header.unpacked)
        if header.kind == _CONCATENATED:
            members = list(_concatenated(entries.part(at, header.length), payload))
        else:
            members = [(header, _options(entries, at, header), payload)]
        for member, options, place in members:
            if member.kind in _KINDS:
                images.append(_image(member, options, place))
            elif member.kind == _TILE_IR:
                problem = "it holds Tile IR, which culens cannot read"
            else:
                problem = f"it holds device code of an unknown kind ({member.kind:#x})"
        at += header.length + header.stored
    return start + _CONTAINER_BYTES + size, images, problem


def _header(region: Region, at: int) -> Header:
    return Header._make(_ENTRY.unpack(region.read(at, _ENTRY.size)))


def _options_place(region: Region, at: int, header: Header) -> tuple[int, int]:
    return struct.unpack("<II", region.read(at + header.options_at, 8)) if header.options_at else (0, 0)


def _options(region: Region, at: int, header: Header) -> str:
    if header.kind not in _KINDS or _KINDS[header.kind][0] == SASS:  # a cubin's are no text
        return ""
    start, length = _options_place(region, at, header)
    return region.read(at + start, min(length, limits.RECORDED_TEXT_BYTES)).decode("ascii", "replace").strip("\0 ")


def _concatenated(region: Region, whole: Payload) -> Iterator[tuple[Header, str, Payload]]:
    """nvcc --concat compresses several images as one. Their headers follow its own, and do not state their length."""
    (count,) = struct.unpack("<I", region.read(_ENTRY.size, 4))
    at, covered = _ENTRY.size + 8, 0
    for _ in range(count):
        header = _header(region, at)
        if header.version != _ENTRY_VERSION or header.length != covered:
            raise BinaryError(_CORRUPTED)
        covered += header.stored
        yield header, _options(region, at, header), whole._replace(part=(header.length, covered))
        texts = ((header.identifier_at, header.identifier_length), _options_place(region, at, header))
        at += max(_ENTRY.size, *(_after_text(start, length) for start, length in texts if start), 0)
    if covered != whole.size or not whole.codec:
        raise BinaryError(_CORRUPTED)


def _after_text(start: int, length: int) -> int:
    """It is closed with a zero, and padded to 8 bytes."""
    return (start + length + 8) // 8 * 8


def _image(header: Header, options: str, payload: Payload) -> Image:
    kind, prefix = _KINDS[header.kind]
    arch = f"{prefix}_{header.number}" + _by_flag(header.flags, {_SUFFIX_A: "a", _SUFFIX_F: "f"})
    return Image(kind, arch, payload, options=options, marked_debug=bool(header.flags & _DEBUG))


def _by_flag(flags: int, meanings: dict[int, str]) -> str:
    for bit, meaning in meanings.items():
        if flags & bit:
            return meaning
    return ""


def unpack(file: Region, payload: Payload, reuse: bool = False) -> memoryview:
    """With `reuse`, the result is valid until this thread's next call: fresh memory costs more than decompression.

    Call `release_scratch` before going on to another file.
    """
    if not payload.codec:
        return memoryview(file.read(payload.offset, payload.stored))
    start, end = payload.part or (0, payload.size)
    if reuse and getattr(_scratch, "offset", None) == payload.offset:
        return memoryview(_scratch.buffer)[start:end]
    if payload.size > min(limits.IMAGE_BYTES, payload.stored * _MOST_COMPRESSED[payload.codec]):
        raise BinaryError(f"a part of it claims to unpack to {payload.size:,} bytes, which is not plausible")
    import cramjam

    data = file.read(payload.offset, payload.stored)
    _scratch.offset = None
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
        size = -1
    if size != payload.size:
        raise BinaryError(f"a {payload.codec} stream in it is corrupted")
    _scratch.offset = payload.offset if reuse else None
    return memoryview(buffer)[start:end]


def release_scratch() -> None:
    _scratch.buffer = _scratch.offset = None
