"""The members of an `ar` archive: a static library, or a Debian package."""

import os
import re
import struct
from collections.abc import Iterator

from culens import limits
from culens.binary.model import BinaryError
from culens.binary.region import Region

_SYMBOL_TABLES = {b"/": "I", b"/SYM64/": "Q"}
_LONG_NAMES = b"//"
_FIRST_HEADER, _HEADER_BYTES = 8, 60


def members(region: Region, thin: bool) -> Iterator[tuple[str, Region]]:
    """A thin archive holds only their names."""
    at, long_names, last_listed = _FIRST_HEADER, b"", 0
    while at < region.size:
        header = region.read(at, _HEADER_BYTES)
        name, size = header[:16].rstrip(), int(header[48:58])
        is_table = name in _SYMBOL_TABLES or name == _LONG_NAMES
        stored = 0 if thin and not is_table else size
        part = region.part(at + _HEADER_BYTES, stored)
        if name in _SYMBOL_TABLES and at == _FIRST_HEADER and size:
            last_listed = _last_listed(part, _SYMBOL_TABLES[name])
        at += _HEADER_BYTES + stored + stored % 2
        if name == _LONG_NAMES:
            long_names = part.read(0, size)
        elif name.startswith(b"#1/"):  # BSD: the name comes first in the data
            length = int(name[3:])
            yield os.fsdecode(part.read(0, length).rstrip(b"\0")), part.part(length, size - length)
        elif not is_table:
            if reference := re.match(rb"/(\d+)", name):
                start = int(reference[1])
                name = re.split(b"[\n\0]", long_names[start : start + limits.RECORDED_TEXT_BYTES], maxsplit=1)[0]
            yield os.fsdecode(name.removesuffix(b"/")), part
    if last_listed >= region.size:
        raise BinaryError("it is cut off: its symbol table lists a member that is not there")


def _last_listed(table: Region, number: str) -> int:
    """The offset of the last member that defines a symbol. Nothing else shows a cut between two members."""
    width = struct.calcsize(">" + number)
    count = int.from_bytes(table.read(0, width), "big")
    offsets: tuple[int, ...] = struct.unpack(f">{count}{number}", table.read(width, count * width))
    return max(offsets, default=0)
