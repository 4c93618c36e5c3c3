"""Unpacks the members of a zip, tar or compressed file, one after the other."""

import io
import lzma
import posixpath
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import IO, NamedTuple, Self

from culens.binary.budget import Budget
from culens.binary.compression import decompressed
from culens.binary.model import BinaryError
from culens.binary.region import CHUNK_BYTES, Region
from culens.binary.sniff import HEAD_BYTES, kind_of

_IN_MEMORY_BYTES = 32 << 20
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)
_ZIP_ENCRYPTED = 1
_ZIP_HEADER = struct.Struct("<26xHH")
_ZIP_DESCRIPTOR_BYTES = 24
"""What may follow a member's data, if it was written to a pipe."""
_ANDROID_SIGNATURE = b"APK Sig Block 42"


class Member(NamedTuple):
    name: str
    unpack: Callable[[], AbstractContextManager[Region]]
    """Works only until the next member is asked for."""


def members(kind: str, region: Region, name: str, budget: Budget) -> Generator[Member, None, None]:
    """Always in the same order. Damage is raised when it is reached, after the members that lie before it."""
    with _reporting_damage(f"it is a damaged {kind} file"):
        if kind == "zip":
            yield from _zip_members(region, budget)
        elif kind == "tar":
            yield from _tar_members(region.stream(), budget)
        else:
            with decompressed(kind, region, budget) as stream:
                if kind_of(stream.peek()[:HEAD_BYTES]) == "tar":
                    yield from _tar_members(stream, budget)
                else:
                    yield Member(posixpath.splitext(posixpath.basename(name))[0], partial(_copied, stream))


@contextmanager
def _reporting_damage(what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        if getattr(error, "errno", None) is not None:  # gzip and bz2 raise OSError too, without a number
            raise
        raise BinaryError(f"{what}: {error or 'it ends too early'}") from None


@contextmanager
def _copied(stream: IO[bytes], step: int = CHUNK_BYTES) -> Iterator[Region]:
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as copy:
        with _reporting_damage("it cannot be unpacked"):
            while data := stream.read(step):
                copy.write(data)
        yield Region(copy, 0, copy.tell())


class _CheckedHeader(tarfile.TarInfo):
    """tarfile takes a damaged header for the end of the archive, or passes over it."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tar)
        except tarfile.InvalidHeaderError:  # type: ignore[attr-defined]
            raise tarfile.ReadError("the header of a member is corrupted") from None


def _tar_members(stream: io.BufferedReader, budget: Budget) -> Iterator[Member]:
    # Zeros do not end it: they may be damage, or lie between two archives that were joined.
    with tarfile.open(fileobj=stream, mode="r|", ignore_zeros=True, tarinfo=_CheckedHeader) as tar:
        end = 0
        for info in tar:
            end = tar.offset
            budget.count_member()
            if info.issparse():
                budget.spend(info.size)
            if not (info.islnk() or info.issym()) and (data := tar.extractfile(info)):
                yield Member(info.name, partial(_copied, data))
        if tar.offset == end:
            raise tarfile.ReadError("it is cut off")  # no block of zeros follows the last member


def zip_start(region: Region) -> int | None:
    """Where a zip file starts that ends with the region, as in a program that unpacks itself."""
    try:
        with _reporting_damage("it is no zip file"), zipfile.ZipFile(region.stream()) as archive:
            return min((info.header_offset for info in archive.infolist()), default=None)
    except BinaryError:
        return None


def _zip_members(region: Region, budget: Budget) -> Iterator[Member]:
    with zipfile.ZipFile(region.stream()) as archive:
        for info in archive.infolist():
            budget.count_member()
            if info.file_size or not info.filename.endswith("/"):
                yield Member(info.filename, partial(_zip_member, archive, info, budget))
        if _has_unlisted_data(archive, region):
            raise zipfile.BadZipFile("it holds data that its directory does not list")


@contextmanager
def _zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo, budget: Budget) -> Iterator[Region]:
    if info.flag_bits & _ZIP_ENCRYPTED:
        raise BinaryError("it is encrypted")
    if info.compress_type == zipfile.ZIP_STORED and info.file_size != info.compress_size:
        raise BinaryError("it cannot be unpacked: its sizes differ")
    budget.spend(info.file_size)
    with _reporting_damage("it cannot be unpacked"):
        stream = archive.open(info)
    # With other methods, zipfile unpacks all that it has read, however much that gives.
    is_bounded = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    with stream, _copied(stream, CHUNK_BYTES if is_bounded else 1 << 12) as copy:
        yield copy


def _has_unlisted_data(archive: zipfile.ZipFile, region: Region) -> bool:
    """A damaged directory loses members without an error, and so does one zip file appended to another."""
    infos = sorted(archive.infolist(), key=lambda info: info.header_offset)
    if not infos or (infos[0].header_offset > _ZIP_DESCRIPTOR_BYTES and region.head(2) == b"PK"):
        return True
    end, gaps = infos[0].header_offset, []
    for info in infos:
        gaps.append((end, info.header_offset))
        name, extra = _ZIP_HEADER.unpack(region.read(info.header_offset, _ZIP_HEADER.size))
        end = info.header_offset + _ZIP_HEADER.size + name + extra + info.compress_size
    gaps.append((end, archive.start_dir))
    wide = (region.part(start, end - start) for start, end in gaps if end - start > _ZIP_DESCRIPTOR_BYTES)
    return not all(_is_leftover(gap, archive) for gap in wide)


def _is_leftover(gap: Region, archive: zipfile.ZipFile) -> bool:
    """What tools leave that align, sign or update a zip file: zeros, a signature, an old directory or member."""
    head = gap.head(HEAD_BYTES)
    if head.startswith(b"PK\x03\x04") and len(head) > _ZIP_HEADER.size:
        length, _ = _ZIP_HEADER.unpack_from(head)
        return head[_ZIP_HEADER.size :][:length].decode("utf-8", "replace") in archive.NameToInfo
    is_signature = gap.after(gap.size - len(_ANDROID_SIGNATURE)).find(_ANDROID_SIGNATURE, 0) == 0
    return is_signature or head.startswith(b"PK\x01\x02") or gap.is_zeros()
