"""Which parts of an ELF, PE or COFF file can hold device code."""

import struct
from typing import NamedTuple

from culens import limits
from culens.binary import elf
from culens.binary.model import LINKED, OBJECT, BinaryError
from culens.binary.region import Region
from culens.text.pattern import lazy

_UNIT = lazy(rb"tmpxft_[0-9a-f]+_[0-9a-f]+-\d+_([^\0]*?)(?:\.compute_\w+)?\.cudafe1\.cpp")
_FATBIN, _RELOCATABLE, _WRAPPER, _SKIPPED = "fatbin", "relocatable", "wrapper", "skipped"
_ROLES = {
    b".nv_fatb": _FATBIN,
    b"__nv_rel": _RELOCATABLE,
    b".nvFatBi": _WRAPPER,
    b".debug_": _SKIPPED,
    b".zdebug_": _SKIPPED,
    b".debug$": _SKIPPED,
}
"""By the start of a section's name, since PE keeps only 8 bytes of it."""
_NAMES = tuple(_ROLES)
_CONSTRUCTOR = b"__sti____cudaRegisterAll"
"""nvcc writes it for each source. Unlike `__cudaRegisterFatBinary`, it does not come with the CUDA runtime."""
REGISTRATION = b"__cudaRegisterFatBinary"
_LEAST_PADDING = 128
_ELF_OBJECT = 1
_ELF_TABLES = (elf.SYMTAB, elf.STRTAB, elf.RELA, elf.REL, elf.DYNSYM)


class FatbinSection(NamedTuple):
    region: Region
    padding: int
    """A run of this many zeros between its containers is no padding."""


class Host(NamedTuple):
    rank: int
    fatbins: list[FatbinSection]
    """Those with the code that runs."""
    data: list[Region]
    """All else in which a program can carry device code."""
    end: int
    """What follows was appended to it."""
    device_linked: bool = False
    registers_code: bool = False
    """It hands device code to the CUDA runtime, so it must have some."""
    units: frozenset[str] = frozenset()


class _Sections:
    def __init__(self, file: Region) -> None:
        self.file = file
        self.end = 0
        self.by_role: dict[str, list[FatbinSection]] = {}
        self._taken: list[tuple[int, int]] = []

    def add(self, role: str, offset: int, size: int, padding: int = 0) -> None:
        self.file.check(offset, size)
        self.end = max(self.end, offset + size)
        if role and size:
            self.by_role.setdefault(role, []).append(FatbinSection(self.file.part(offset, size), padding))
            self._taken.append((offset, offset + size))

    def host(self, rank: int) -> Host:
        loadable, relocatable = self.by_role.get(_FATBIN, []), self.by_role.get(_RELOCATABLE, [])
        # After the device link, the code from before it does not run. In an object, that link may be yet to come.
        device_linked = bool(loadable and relocatable) and rank == LINKED
        fatbins = loadable if device_linked else loadable + relocatable
        data, at = [], 0
        for start, end in (*sorted(self._taken), (self.end, self.end)):
            if start > at:
                data.append(self.file.part(at, start - at))
            at = max(at, end)
        return Host(rank, fatbins, data, self.end, device_linked, _WRAPPER in self.by_role)


def _role(name: bytes) -> str:
    if not name.startswith(_NAMES):
        return ""
    return next(role for start, role in _ROLES.items() if name.startswith(start))


def of_elf(file: Region) -> Host:
    head = file.head(64)
    is_64_bit = head[4:6] == b"\x02\x01"
    if 0 in head[4:7] or not any(head[20:24]) or (is_64_bit and not any(head[52:54])):
        raise BinaryError("it is cut off or corrupted: its ELF header is incomplete")
    if not is_64_bit or not any(head[40:48]):
        return Host(LINKED, [], [file], file.size)
    table = elf.Elf(file.read)
    if table.index(b".nv.info"):
        raise BinaryError("it is a corrupted cubin")
    sections, is_debug_file, registers_in_lto = _Sections(file), False, False
    sections.add(_SKIPPED, table.table_at, len(table.table))
    for section in map(table.section, range(1, len(table))):
        name = b"" if section.flags & elf.EXECUTABLE else table.name(section)
        if section.size and not table.names[section.name_at]:
            raise BinaryError("it is corrupted: a section has no name")
        if section.type == elf.NOBITS:
            is_debug_file |= _role(name) in (_FATBIN, _RELOCATABLE, _WRAPPER)
            continue
        role = _SKIPPED if section.type in _ELF_TABLES else _role(name)
        sections.add(role, section.offset, section.size, max(section.alignment, _LEAST_PADDING))
        if name.startswith(b".gnu.lto_.symtab"):  # gcc -flto keeps the fatbin in a form of its own
            registers_in_lto |= REGISTRATION in table.data(section)
    host = sections.host(OBJECT if table.type == _ELF_OBJECT else LINKED)
    symbols = table.first_of_type(elf.SYMTAB)
    if is_debug_file or not symbols:
        return host
    strings = table.section(symbols.link)
    names = file.part(strings.offset, strings.size)
    if not host.fatbins:
        return host._replace(registers_code=host.registers_code or registers_in_lto or names.find(_CONSTRUCTOR, 0) >= 0)
    stems = (stem for _, chunk in names.chunks(0, limits.LOOK_AROUND) for stem in _UNIT.findall(chunk))
    return host._replace(units=frozenset(stem.decode("utf-8", "surrogateescape") for stem in stems))


def of_coff(file: Region) -> Host:
    head = file.head(64)
    is_image, is_big = head[:2] == b"MZ", head[:4] == b"\0\0\xff\xff"
    at = struct.unpack_from("<I", head, 60)[0] + 4 if is_image else 0
    if is_big:
        count, symbols_at, symbols = struct.unpack_from("<III", head, 44)
        at, strings_at = 56, symbols_at + 20 * symbols
    else:
        count, symbols_at, symbols, optional = struct.unpack("<2xH4xIIH2x", file.read(at, 20))
        at, strings_at = at + 20 + optional, symbols_at + 18 * symbols
    if not count and not symbols:
        raise BinaryError("it is corrupted: it has no sections")
    sections = _Sections(file)
    for name, virtual, size, offset, flags in struct.iter_unpack("<8sI4xII12xI", file.read(at, count * 40)):
        name = name.rstrip(b"\0")
        if not flags and not offset:
            raise BinaryError("it is corrupted: its table of sections has a hole")
        if name[:1] == b"/" and name[1:].isdigit():
            name = file.head(64, strings_at + int(name[1:])).partition(b"\0")[0]
        if offset:
            # An incremental link leaves long runs of zeros.
            sections.add(_role(name), offset, min(virtual, size) if is_image else size, padding=file.size)
            sections.add("", offset, size)
    if symbols and not is_image:
        sections.add(_SKIPPED, symbols_at, strings_at - symbols_at + int.from_bytes(file.read(strings_at, 4), "little"))
    return sections.host(LINKED if is_image else OBJECT)
