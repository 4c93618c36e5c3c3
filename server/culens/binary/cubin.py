"""A cubin: its kernels, their verdicts, their rows and their resources.

A kernel has line info if a relocation on `.debug_line` names it, and full debug info if one on `.debug_info` does.
"""

import math
import re
import struct
from array import array
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from culens import limits
from culens.binary.elf import MACHINE_CUDA, MAGIC, SYMTAB, Elf
from culens.binary.linetable import LineTable
from culens.binary.model import DEBUG, LINES, NONE, BinaryError, Image, SourceFile
from culens.binary.optimisation import unoptimised

_KERNEL = 0x10
_FUNCTION = 2
_IS_FUNCTION = bytes(1 if byte & 0xF == _FUNCTION else 0 for byte in range(256))
_HELPERS = ("$", "__cuda_")
"""What ptxas adds to a function of the user's: a callee within its section, or a routine such as division."""
_REGISTERS, _FRAME, _STACK, _LAUNCH_BOUND = 0x2F, 0x11, 0x12, 0x05
_RESERVED_SHARED = 1024
_SECTION_ELSEWHERE = 0xFFFF
"""Stands for the number of a symbol's section, where there are too many for its field."""


class Resources(NamedTuple):
    registers: int
    stack: int
    shared: int
    launch_bound: int


class Use(NamedTuple):
    """Code that a kernel has from one line."""

    kernel: str
    """For a device function that no kernel of its cubin calls, that function."""
    function: str
    """The one whose code it is: the kernel, or a function that is not inlined."""
    line: int
    calls: tuple[tuple[str, int], ...]
    """The inlined calls that lead to it, innermost first."""


class Cubin:
    def __init__(self, read: Callable[[int, int], bytes]) -> None:
        if read(0, 5) != MAGIC + b"\x02":
            raise BinaryError("a cubin in it is corrupted, or is for 32-bit code")
        self.elf = elf = Elf(read)
        if elf.machine != MACHINE_CUDA:
            raise BinaryError("a cubin in it is corrupted")
        table = elf.first_of_type(SYMTAB)
        self.symbols = elf.data(table) if table else b""
        self.strings = elf.data(elf.section(table.link)) if table else b""
        symbols = self.symbols
        self._sections = sections = array("H", symbols)[3::12]
        declared = compress(range(len(sections)), symbols[4::24].translate(_IS_FUNCTION))
        self.functions = [at for at in declared if sections[at]]
        self.kernels = [at for at in self.functions if symbols[at * 24 + 5] & _KERNEL]

    def names(self, indexes: Collection[int]) -> str:
        offsets, strings = array("I", self.symbols), self.strings
        names = [strings[(start := offsets[at * 6]) : strings.index(0, start)] for at in indexes]
        if not all(names):
            raise BinaryError("a kernel in it has no name")
        joined = b"\0".join(names).replace(b"\n", b" ").replace(b"\0", b"\n")
        return joined.decode("utf-8", "replace")

    @property
    def arch(self) -> str:
        """For a bare cubin. In a fatbin, the entry says."""
        elf = self.elf
        if elf.header[8] < 8:
            return f"sm_{elf.flags & 0xFF}" + ("a" if elf.flags & 0x800 else "")
        arch = f"sm_{elf.flags >> 8 & 0xFF}"
        if re.search(rb"-arch sm_\d+f", elf.named(b".note.nv.tkinfo")):
            return arch + "f"
        specific = any(attribute == 9 and value[0] == 1 for attribute, value in _records(elf.named(b".nv.compat")))
        return arch + "a" if specific else arch

    @cached_property
    def sequences(self) -> list[tuple[int, int]]:
        """The offset of each sequence's address in the line table, and its function's symbol."""
        index = self.elf.index(b".debug_line")
        found = sorted(self.elf.relocations(index)) if index else []
        return [(offset, symbol) for offset, symbol in found if self.symbols[symbol * 24 + 4] & 0xF == _FUNCTION]

    @cached_property
    def table(self) -> LineTable:
        return LineTable(self.elf.named(b".debug_line"))

    def describe(self, image: Image) -> Image:
        self._check_whole()
        slow = self._unoptimised(image.marked_debug)
        image = image._replace(symbols=self.names(self.kernels), abi=self.elf.header[8], unoptimised=slow)
        separate = self._separate_functions()
        image = image._replace(functions="\n".join(separate.values()))
        if not self.sequences:
            return image._replace(states=NONE * len(self.kernels), function_states=NONE * len(separate))
        starts = {symbol: offset for offset, symbol in reversed(self.sequences)}
        info = self.elf.index(b".debug_info")
        debug = {symbol for _, symbol in self.elf.relocations(info)} if info else set()
        states = dict.fromkeys(starts, LINES) | dict.fromkeys(debug.intersection(starts), DEBUG)
        image = image._replace(states="".join([states.get(kernel, NONE) for kernel in self.kernels]))
        image = image._replace(function_states="".join([states.get(function, NONE) for function in separate]))
        files = {file: None for unit in self.table.units for file in unit.files}
        numbers = {file: number for number, file in enumerate(files)}
        origins: list[int] = []
        for kernel in self.kernels:
            row = next(self.table.rows(starts[kernel]), None) if kernel in starts else None
            origins += (numbers[self.table.unit_at(starts[kernel]).files[row.file]], row.line) if row else (-1, 0)
        linked = image.device_linked or b"nvlink" in self.elf.named(b".note.nv.tkinfo")
        return image._replace(files=tuple(files), origins=tuple(origins), device_linked=linked)

    def _separate_functions(self) -> dict[int, str]:
        """The user's device functions that lie in no kernel's section, with their names."""
        if len(self.functions) == len(self.kernels):
            return {}
        with_a_kernel = {self._sections[kernel] for kernel in self.kernels}
        found = [at for at in self.functions if self._sections[at] not in with_a_kernel]
        names = self.names(found).split("\n") if found else []
        return {at: name for at, name in zip(found, names, strict=True) if not name.startswith(_HELPERS)}

    def _check_whole(self) -> None:
        """Zeros in its tables would make functions vanish without an error."""
        with_function = set(map(self._sections.__getitem__, self.functions))
        if self.elf.has_holes() or not self.symbols:
            raise BinaryError("a cubin in it has a corrupted table of sections")
        if _SECTION_ELSEWHERE not in with_function and with_function != self.elf.code_sections():
            raise BinaryError("a cubin in it has symbols that do not match its code")

    def _unoptimised(self, marked_debug: bool) -> str:
        found = sorted(unoptimised(self.elf, self.functions, marked_debug))
        if not found:
            return ""
        named = zip(found, self.names(found).split("\n"), strict=True)
        kernels = set(self.kernels)
        return "\n".join(name for at, name in named if at in kernels or not name.startswith(_HELPERS))

    def uses(self, wanted: Collection[SourceFile]) -> Iterator[Use]:
        """The lines of these files that have code, kernel by kernel."""
        table, kernels = self.table, set(self.kernels)
        ends = [offset for offset, _ in self.sequences[1:]] + [len(table.data)]
        numbers = {unit.start: {at for at, file in enumerate(unit.files) if file in wanted} for unit in table.units}
        for (offset, symbol), end in zip(self.sequences, ends, strict=False):
            unit = table.unit_at(offset)
            files = numbers[unit.start]
            if not any(table.may_name(offset, end, file) for file in files):
                continue
            rows = list(table.rows(offset))
            found = set()
            for line, caller in {(row.line, row.caller) for row in rows if row.file in files and row.line}:
                calls: list[tuple[str, int]] = []
                while 0 <= caller < len(rows) and len(calls) < limits.CALLERS:
                    calls.append((unit.files[rows[caller].file].path, rows[caller].line))
                    caller = rows[caller].caller
                found.add((line, tuple(calls)))
            if not found:
                continue
            holders = [symbol] if symbol in kernels else kernels & self._all_callers(symbol)
            function = self.names([symbol])
            for name in self.names(holders or [symbol]).split("\n"):
                yield from (Use(name, function, line, calls) for line, calls in sorted(found))

    def _section_of(self, symbol: int) -> int:
        return self._sections[symbol]

    @cached_property
    def _callers(self) -> dict[int, set[int]]:
        """Without inlining, a device function is a section of its own that its callers relocate against."""
        functions = [at for at, info in enumerate(self.symbols[4::24]) if info & 0xF == _FUNCTION]
        owners: dict[int, list[int]] = {}
        for function in functions:
            owners.setdefault(self._section_of(function), []).append(function)
        callers = {function: set(owners[self._section_of(function)]) for function in functions}
        for section, callee in self.elf.all_relocations(owners):
            if callee in callers:
                callers[callee].update(owners[section])
        return callers

    def _all_callers(self, function: int) -> set[int]:
        seen, pending = {function}, [function]
        for callee in pending:
            new = self._callers.get(callee, set()) - seen
            seen |= new
            pending += new
        return seen

    def misfits(self) -> Iterator[tuple[str, int, int]]:
        """Each kernel whose table was made for other code, with the bytes that the table covers and that it has."""
        kernels = set(self.kernels)
        for offset, symbol in self.sequences:
            if symbol in kernels:
                covered = max((row.address for row in self.table.rows(offset)), default=0)
                size = self.elf.section(self._section_of(symbol)).size
                if covered > size:
                    yield self.names([symbol]), covered, size

    def resources(self, wanted: Collection[str]) -> dict[str, Resources]:
        shared_info = list(_records(self.elf.named(b".nv.info")))
        values = {(attribute, value[:4]): int.from_bytes(value[4:8], "little") for attribute, value in shared_info}
        named = zip(self.kernels, self.names(self.kernels).split("\n"), strict=False)
        return {name: self._resources(symbol, name.encode(), values) for symbol, name in named if name in wanted}

    def _resources(self, symbol: int, name: bytes, values: dict[tuple[int, bytes], int]) -> Resources:
        registers, frame, stack = (values.get((a, struct.pack("<I", symbol)), 0) for a in (_REGISTERS, _FRAME, _STACK))
        own = _records(self.elf.named(b".nv.info." + name))
        bound = next((math.prod(struct.unpack("<3I", value)) for a, value in own if a == _LAUNCH_BOUND), 0)
        index = self.elf.index(b".nv.shared." + name)
        shared = self.elf.section(index).size if index else 0
        if shared >= _RESERVED_SHARED and int(re.sub(r"\D", "", self.arch)) >= 90 and self.elf.type == 2:
            shared -= _RESERVED_SHARED  # the system's share, which the kernel did not declare
        return Resources(registers, max(frame, stack if stack < 1 << 31 else 0), shared, bound)


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 4 <= len(data):
        form, attribute, value = struct.unpack_from("<BBH", data, at)
        yield attribute, data[at + 4 : at + 4 + value] if form == 4 else data[at + 2 : at + 4]
        at += 4 + (value if form == 4 else 0)
