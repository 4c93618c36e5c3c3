"""Searches plain data for fatbins, cubins and PTX.

Compilers and libraries hold the same signatures as constants and templates, so each find has to prove itself.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from culens import limits
from culens.binary import elf, fatbin, ptx
from culens.binary.cubin import Cubin
from culens.binary.model import CORRUPTION, PTX, SASS, BinaryError, Image, Payload
from culens.binary.region import CHUNK_BYTES, Region
from culens.binary.sniff import HEAD_BYTES, kind_of
from culens.text.pattern import lazy

_CUBIN = elf.MAGIC + b"\x02\x01\x01"
_PTX = b".target"
_KERNEL_SECTION = b"\0.nv.info."
_NOT_TEXT = lazy(rb"[\0-\x06\x0e-\x1a\x1c-\x1f]")
_LONGEST_SIGNATURE = 16


class Find(NamedTuple):
    end: int
    images: list[Image]
    problem: str = ""


def search(region: Region) -> Iterator[Find]:
    """One pass, which jumps over what it finds."""
    readers = {fatbin.MAGIC: _fatbin, _CUBIN: _cubin, _PTX: _ptx, _KERNEL_SECTION: _remains_of_cubin}
    start = done = 0
    while start < region.size:
        chunk = region.head(CHUNK_BYTES + _LONGEST_SIGNATURE, start)
        places = {signature: chunk.find(signature) for signature in readers}
        while pending := [(at, signature) for signature, at in places.items() if 0 <= at < CHUNK_BYTES]:
            at, signature = min(pending)
            if start + at >= done and (found := readers[signature](region, start + at)):
                done = found.end
                yield found
            places[signature] = chunk.find(signature, max(at + 1, done - start))
        start = max(start + CHUNK_BYTES, done)


def _fatbin(region: Region, at: int) -> Find | None:
    if not fatbin.has_first_entry(region, at):
        return None
    try:
        return Find(*fatbin.container(region, at))
    except BinaryError:
        return Find(at + 1, [], "a fatbin in its data is cut off or corrupted")


def _cubin(region: Region, at: int) -> Find | None:
    if kind_of(region.head(64, at)) != "cubin":
        return None
    try:
        cubin = Cubin(region.after(at).read)
        size, arch = min(cubin.elf.extent(), region.size - at), cubin.arch
    except (BinaryError, *CORRUPTION):
        return None  # a template for a header; or a damaged cubin, whose remains are found next
    return Find(at + size, [Image(SASS, arch, Payload(region.start + at, size), embedded=True)])


def _remains_of_cubin(region: Region, at: int) -> Find | None:
    """A cubin names a function's section of code, and then its section of facts."""
    name = region.head(limits.RECORDED_TEXT_BYTES, at + len(_KERNEL_SECTION)).partition(b"\0")[0]
    code = b"\0.text." + name
    if not name or at < len(code) or region.read(at - len(code), len(code)) != code:
        return None
    return Find(at + 1, [], "a cubin in it is cut off or corrupted")


def _ptx(region: Region, target: int) -> Find | None:
    before = min(target, HEAD_BYTES)
    nearby = region.head(before + 64, target - before)
    version = nearby.rfind(b".version", 0, before)
    header = ptx.HEADER.match(nearby, version) if version >= 0 else None
    if not header or header.end() < before:
        return None
    start = target - before + version
    end = _end_of_module(region, target)
    text = region.read(start, end - start)
    if not ptx.is_program(text):
        return Find(end, [])
    return Find(end, [Image(PTX, ptx.arch_of(text), Payload(region.start + start, end - start), embedded=True)])


def _end_of_module(region: Region, at: int) -> int:
    """Where the text ends, or the next module starts. The step grows, since most are short."""
    step = 4 * HEAD_BYTES
    while at < region.size:
        chunk = region.head(step + HEAD_BYTES, at)
        ends = [match.start() for pattern in (_NOT_TEXT, ptx.HEADER) if (match := pattern.search(chunk))]
        if ends:
            return at + min(ends)
        at, step = at + step, min(2 * step, CHUNK_BYTES)
    return region.size


def payload_of_script(region: Region) -> int | None:
    """Where the file starts that a script has after its last line, to unpack it."""
    for start, chunk in region.chunks(0, 0):
        if binary := _NOT_TEXT.search(chunk):
            first = max(0, start + binary.start() - 128)  # a tar file starts with a name
            lines = re.finditer(b"\n", region.read(first, start + binary.start() - first))
            starts = (first + line.end() for line in lines)
            return next((at for at in starts if kind_of(region.head(HEAD_BYTES, at))), None)
    return None
