"""The DWARF 2 line table of a cubin, with NVIDIA's extension for inlined calls."""

import posixpath
import struct
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from culens.binary.model import SourceFile
from culens.text.pattern import lazy

_FILE = lazy(rb"([^\0]+)\0" + rb"([\x80-\xff]*[\0-\x7f])" * 3)
_END_SEQUENCE, _INLINED = 1, 0x90


class Unit(NamedTuple):
    start: int
    end: int
    step: int
    line_base: int
    line_range: int
    opcode_base: int
    operand_counts: bytes
    files: list[SourceFile]


class Row(NamedTuple):
    address: int
    file: int
    """An index into its unit's files."""
    line: int
    caller: int
    """The index of the row that holds the call which was inlined here; -1 in the function's own code."""


def _unsigned(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        shift, at = shift + 7, at + 1
        if shift > 70:
            raise ValueError("endless number")
    return value | data[at] << shift, at + 1


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape").replace("\\", "/")


class LineTable:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.units: list[Unit] = []
        at = 0
        while at + 15 < len(data):
            self.units.append(self._unit(at))
            at = self.units[-1].end

    def _unit(self, at: int) -> Unit:
        data = self.data
        length, _, header, step, _, line_base, line_range, opcode_base = struct.unpack_from("<IHIBBbBB", data, at)
        position = at + 14 + opcode_base
        folders = [""]
        while data[position]:
            end = data.index(b"\0", position)
            folders.append(_text(data[position:end]))
            position = end + 1
        files, position = [], position + 1
        while match := _FILE.match(data, position, at + 10 + header):
            folder, mtime, size = (_unsigned(number, 0)[0] for number in match.group(2, 3, 4))
            files.append(SourceFile(posixpath.normpath(posixpath.join(folders[folder], _text(match[1]))), mtime, size))
            position = match.end()
        counts = data[at + 15 : at + 14 + opcode_base]
        return Unit(at, at + 4 + length, step, line_base, line_range or 1, opcode_base, counts, files)

    def unit_at(self, offset: int) -> Unit:
        return self.units[bisect_right(self.units, offset, key=lambda unit: unit.start) - 1]

    def rows(self, operand: int) -> Iterator[Row]:
        """The sequence whose address operand, which a relocation names, lies at this offset.

        The last row marks the end of the code, and has line 0.
        """
        data, unit = self.data, self.unit_at(operand)
        _, end, step, line_base, line_range, opcode_base, operand_counts, _ = unit
        at, address, file, line, caller = operand + 8, 0, 0, 1, -1
        while at < end:
            opcode = data[at]
            at += 1
            if opcode >= opcode_base:
                advance, delta = divmod(opcode - opcode_base, line_range)
                address += advance * step
                line += line_base + delta
                yield Row(address, file, line, caller)
            elif opcode == 1:
                yield Row(address, file, line, caller)
            elif opcode <= 4:
                value, start = data[at], at
                value, at = (value, at + 1) if value < 0x80 else _unsigned(data, at)
                if opcode == 2:
                    address += value * step
                elif opcode == 3:
                    line += value - (1 << 7 * (at - start)) if data[at - 1] & 0x40 else value
                elif opcode == 4:
                    file = value - 1
                elif data[at] == _END_SEQUENCE:
                    yield Row(address, file, 0, -1)
                    return
                else:
                    caller = _unsigned(data, at + 1)[0] - 1 if data[at] == _INLINED else caller
                    at += value
            elif opcode == 8:
                address += (255 - opcode_base) // line_range * step
            elif opcode == 9:
                address, at = address + int.from_bytes(data[at : at + 2], "little"), at + 2
            else:
                for _ in range(operand_counts[opcode - 1]):
                    at = _unsigned(data, at)[1]

    def may_name(self, operand: int, end: int, file: int) -> bool:
        """A quick test of whether a sequence can have rows in a file. The first file needs no opcode."""
        number = file + 1
        encoded = bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80, number >> 7 & 0xFF])
        return file == 0 or self.data.find(b"\x04" + encoded, operand, end) >= 0
