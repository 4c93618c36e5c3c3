"""The section table of a little-endian ELF64 file: a host binary or a cubin."""

import struct
from array import array
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import compress
from typing import NamedTuple

from culens.binary.model import BinaryError

MAGIC = b"\x7fELF"
MACHINE_CUDA = 190
PROGBITS, SYMTAB, STRTAB, RELA, NOBITS, REL, DYNSYM = 1, 2, 3, 4, 8, 9, 11
_VENDOR_TYPES = 0x70000000
_ALLOCATED, EXECUTABLE = 2, 4
_IS_CODE = bytes(1 if flags & EXECUTABLE else 0 for flags in range(256))
_SECTION = struct.Struct("<IIQQQQIIQ8x")


class Section(NamedTuple):
    name_at: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int

    @property
    def is_stored(self) -> bool:
        """Before the device link, shared and global memory have types of NVIDIA's own, and no bytes either."""
        return self.type != NOBITS and not (self.type > _VENDOR_TYPES and self.flags & _ALLOCATED)


class Elf:
    """A library has thousands of cubins with thousands of sections each, so the table is searched, not unpacked."""

    def __init__(self, read: Callable[[int, int], bytes]) -> None:
        self.read = read
        self.header = read(0, 64)
        self.type, self.machine = struct.unpack_from("<HH", self.header, 16)
        offset, self.flags, count, names = struct.unpack_from("<QI8xHH", self.header, 40)
        if offset == 0:
            raise BinaryError("it has no section table")
        if count == 0 or names == 0xFFFF:  # too many to fit in the header
            first = Section._make(_SECTION.unpack(read(offset, 64)))
            count, names = count or first.size, first.link if names == 0xFFFF else names
        self.table_at = offset
        self.table = read(offset, count * 64)
        words = array("I", self.table)
        self._name_offsets, self._types, self._infos = words[0::16], words[1::16], words[11::16]
        self.names = self.data(self.section(names))
        if not self.name(self.section(names)).endswith(b"strtab"):
            raise BinaryError("it is corrupted: its sections have no names")

    def __len__(self) -> int:
        return len(self._types)

    def section(self, index: int) -> Section:
        return Section._make(_SECTION.unpack_from(self.table, index * 64))

    def data(self, section: Section) -> bytes:
        return b"" if section.type == NOBITS else self.read(section.offset, section.size)

    def name(self, section: Section) -> bytes:
        return string_at(self.names, section.name_at)

    def index(self, name: bytes) -> int | None:
        at = self.names.find(name + b"\0")
        while at >= 0:
            if at in self._name_offsets:
                return self._name_offsets.index(at)
            at = self.names.find(name + b"\0", at + 1)
        return None

    def named(self, name: bytes) -> bytes:
        index = self.index(name)
        return b"" if index is None else self.data(self.section(index))

    def extent(self) -> int:
        """The size of a cubin, which nothing states."""
        segments_at, segments = struct.unpack_from("<Q16xH", self.header, 32)
        stored = (section for section in map(self.section, range(len(self))) if section.is_stored)
        ends = (section.offset + section.size for section in stored)
        return max(self.table_at + len(self.table), segments_at + segments * 56, *ends)

    def code_sections(self) -> set[int]:
        executable = compress(range(len(self)), self.table[8::64].translate(_IS_CODE))
        return {index for index in executable if self._types[index] == PROGBITS}

    def has_holes(self) -> bool:
        """Whether a section but the first has no type, or no name."""
        return self._types.count(0) > 1 or not all(map(self.names.__getitem__, self._name_offsets[1:]))

    def first_of_type(self, kind: int) -> Section | None:
        return self.section(self._types.index(kind)) if kind in self._types else None

    def relocations(self, target: int) -> Iterator[tuple[int, int]]:
        """The offset and the symbol's index of each relocation applied to a section."""
        index = -1
        for _ in range(self._infos.count(target)):
            index = self._infos.index(target, index + 1)
            yield from self._relocations_in(index)

    def all_relocations(self, targets: Container[int]) -> Iterator[tuple[int, int]]:
        """The section and the symbol's index of each relocation applied to one of these sections."""
        for index, target in enumerate(self._infos):
            if target in targets:
                yield from ((target, symbol) for _, symbol in self._relocations_in(index))

    def _relocations_in(self, index: int) -> Iterable[tuple[int, int]]:
        if self._types[index] not in (REL, RELA):
            return ()
        step = 4 if self._types[index] == REL else 6
        words = array("I", self.data(self.section(index)))
        return zip(words[0::step], words[3::step], strict=False)


def string_at(table: bytes, offset: int) -> bytes:
    return table[offset : table.index(b"\0", offset)]
