"""Finds the device code in host files: ELF, PE, COFF, archives and wheels."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from culens import limits
from culens.binary import elf, fatbin, ptx
from culens.binary.cubin import Cubin
from culens.binary.model import ARCHIVE, LINKED, OBJECT, PTX, SASS, BinaryError, Image, Payload
from culens.binary.region import Region
from culens.binary.sniff import HEAD_BYTES, kind_of
from culens.queries.disk import Stamp, stamp
from culens.text.pattern import lazy

_UNIT = lazy(rb"tmpxft_[0-9a-f]+_[0-9a-f]+-\d+_([^\0]*?)(?:\.compute_\w+)?\.cudafe1\.cpp")
_ALLOCATED, _EXECUTABLE = 2, 4
_PE_CODE, _PE_DISCARDABLE = 0x20, 0x02000000
CORRUPTION = (struct.error, IndexError, ValueError, OverflowError, KeyError)
"""How a parser fails on bytes that are not what they claim to be."""


class Opened(ExitStack):
    """A binary, and the files that its payloads lie in."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path
        self.outside: list[tuple[str, Stamp | None]] = []
        self._regions: dict[str, Region] = {}

    def region(self, member: str = "") -> Region:
        if member not in self._regions:
            in_wheel = member and kind_of(self.region().head(HEAD_BYTES)) == "zip"
            file = self._extract(member) if in_wheel else self._open(member)
            self._regions[member] = Region(file, 0, file.seek(0, os.SEEK_END))
        return self._regions[member]

    def forget(self, member: str) -> None:
        """Closes a member: an archive can have more than a process may keep open."""
        if member and member in self._regions:
            self._regions.pop(member).file.close()

    def _open(self, member: str) -> IO[bytes]:
        path = os.path.join(os.path.dirname(self.path), member) if member else self.path
        found = stamp(path)
        if member:
            self.outside.append((path, found))
        if found is None:
            raise BinaryError(f"its member {member} is missing" if member else "it is not a regular file")
        return self.enter_context(open(path, "rb"))

    def _extract(self, member: str) -> IO[bytes]:
        import shutil
        import tempfile
        import zipfile
        import zlib

        copy = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        try:
            with zipfile.ZipFile(self.path) as wheel:
                info = wheel.getinfo(member)
                plausible = max(limits.UNPACKED_RATIO * info.compress_size, limits.UNPACKED_FREE_BYTES)
                if info.file_size > min(limits.UNPACKED_BYTES, plausible):
                    raise BinaryError(f"{member} claims to unpack to {info.file_size:,} bytes, which is not plausible")
                with wheel.open(info) as packed:
                    shutil.copyfileobj(packed, copy, 1 << 20)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise BinaryError(f"{member} cannot be unpacked: {error}") from None
        return copy


class Finder:
    """Walks a file and yields its images, not yet read."""

    def __init__(self, opened: Opened) -> None:
        self.opened = opened
        self.rank = LINKED
        self.units: set[str] = set()
        self.problems: list[str] = []
        self._groups = 0

    def batches(self) -> Iterator[list[Image]]:
        """One batch for each file that has to be open."""
        region = self.opened.region()
        kind = kind_of(region.head(HEAD_BYTES))
        if kind is None:
            raise BinaryError("it is not an executable, library, object, archive, wheel, cubin, fatbin or PTX file")
        if kind in ("zip", "thin"):
            for member in self._wheel_members() if kind == "zip" else [name for name, _ in _members(region, thin=True)]:
                yield self._member(member, member, None)
                self.opened.forget(member)
        else:
            yield list(self._images(region, "", ""))
        if kind in ("thin", "archive"):
            self.rank = ARCHIVE
        elif kind == "zip":
            self.rank = LINKED

    def _member(self, path: str, member: str, region: Region | None) -> list[Image]:
        """A damaged member costs only its own answer."""
        try:
            return list(self._images(region or self.opened.region(path), path, member))
        except (BinaryError, *CORRUPTION) as error:
            self.problems.append(f"{member}: {error if isinstance(error, BinaryError) else 'it is corrupted'}")
            return []

    def _wheel_members(self) -> list[str]:
        import zipfile
        import zlib

        try:
            with zipfile.ZipFile(self.opened.path) as wheel:
                heads = {
                    info.filename: wheel.open(info).read(HEAD_BYTES) for info in wheel.infolist() if info.file_size
                }
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise BinaryError(f"it is a damaged zip file: {error}") from None
        return [name for name, head in heads.items() if kind_of(head) not in (None, "zip", "thin")]

    def _images(self, region: Region, path: str, member: str) -> Iterator[Image]:
        head = region.head(HEAD_BYTES)
        kind = kind_of(head)
        if kind == "archive" and region.start == 0:
            for name, part in _members(region, thin=False):
                yield from self._member(path, f"{member}({name})" if member else name, part)
            return
        if kind in ("cubin", "ptx"):
            self._groups += 1
            arch = Cubin(region.read).arch if kind == "cubin" else ptx.arch_of(head)
            yield Image(
                SASS if kind == "cubin" else PTX, arch, member, self._groups, Payload(path, region.start, region.size)
            )
            return
        sections = {"elf": self._elf_sections, "pe": self._coff_sections, "coff": self._coff_sections}.get(kind or "")
        found = sections(region) if sections else {}
        if kind == "fatbin":
            found["fatbin"] = [region]
        # Code from before the device link is what runs only if nothing else is there.
        own = found.get("fatbin") or found.get("relocatable", [])
        linked = "fatbin" in found and "relocatable" in found
        for part, strict in [(part, True) for part in own] + [(part, False) for part in found.get("data", ())]:
            for entries in fatbin.containers(part, strict):
                self._groups += 1
                for entry in entries:
                    payload = Payload(path, entry.offset, entry.stored, entry.codec, entry.size)
                    yield Image(
                        entry.kind,
                        entry.arch,
                        member,
                        self._groups,
                        payload,
                        options=entry.options,
                        device_linked=linked,
                        marked_debug=entry.marked_debug,
                    )

    def _elf_sections(self, region: Region) -> dict[str, list[Region]]:
        head = region.head(64)
        if head[4:6] != b"\x02\x01" or head[40:48] == bytes(8):
            return {"data": [region]}
        host = elf.Elf(region.read)
        self.rank = OBJECT if host.type == 1 else LINKED
        found: dict[str, list[Region]] = {}
        for section in map(host.section, range(len(host))):
            if section.type == elf.PROGBITS and section.flags & (_ALLOCATED | _EXECUTABLE) == _ALLOCATED:
                role = _role(host.name(section))
                if role and (section.size > fatbin.EMPTY_BYTES or role != "data"):
                    found.setdefault(role, []).append(region.part(section.offset, section.size))
        if found.keys() - {"data"} and (symbols := host.first_of_type(elf.SYMTAB)):
            strings = host.section(symbols.link)
            for _, chunk in region.part(strings.offset, strings.size).chunks(0, limits.LOOK_AROUND):
                self.units.update(stem.decode("utf-8", "surrogateescape") for stem in _UNIT.findall(chunk))
        return found

    def _coff_sections(self, region: Region) -> dict[str, list[Region]]:
        head = region.read(0, 64)
        is_image, is_big = head[:2] == b"MZ", head[:4] == b"\0\0\xff\xff"
        self.rank = LINKED if is_image else OBJECT
        at = struct.unpack_from("<I", head, 60)[0] + 4 if is_image else 0
        if is_big:
            count, symbols_at, symbols = struct.unpack_from("<III", head, 44)
            at, strings_at = 56, symbols_at + 20 * symbols
        else:
            count, symbols_at, symbols, optional = struct.unpack("<2xH4xIIH2x", region.read(at, 20))
            at, strings_at = at + 20 + optional, symbols_at + 18 * symbols
        found: dict[str, list[Region]] = {}
        for name, virtual, size, offset, flags in struct.iter_unpack("<8sI4xII12xI", region.read(at, count * 40)):
            name = name.rstrip(b"\0")
            if name[:1] == b"/" and name[1:].isdigit():
                name = region.head(64, strings_at + int(name[1:])).partition(b"\0")[0]
            if offset and not flags & (_PE_CODE | _PE_DISCARDABLE) and (role := _role(name)):
                found.setdefault(role, []).append(region.part(offset, min(virtual, size) if is_image else size))
        return found


def _role(section: bytes) -> str:
    if section.startswith(b".nv_fatb"):
        return "fatbin"
    if section.startswith(b"__nv_rel"):
        return "relocatable"
    return "" if section.startswith((b".eh_frame", b".gcc_except", b".got", b".nvFatBi")) else "data"


def _members(region: Region, thin: bool) -> Iterator[tuple[str, Region]]:
    at, long_names = 8, b""
    while at < region.size:
        header = region.read(at, 60)
        name, size = header[:16].rstrip(), int(header[48:58])
        stored = 0 if thin and name not in (b"/", b"//", b"/SYM64/") else size
        part = region.part(at + 60, stored)
        at += 60 + stored + stored % 2
        if name == b"//":
            long_names = part.read(0, size)
        elif name.startswith(b"#1/"):  # BSD: the name comes first in the data
            length = int(name[3:])
            yield os.fsdecode(part.read(0, length).rstrip(b"\0")), part.part(length, size - length)
        elif name not in (b"/", b"/SYM64/"):
            if name[1:].isdigit() and name[:1] == b"/":
                name = re.split(b"[\n\0]", long_names[int(name[1:]) :][: limits.RECORDED_TEXT_BYTES], maxsplit=1)[0]
            yield os.fsdecode(name.removesuffix(b"/")), part
