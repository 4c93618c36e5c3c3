"""What the index knows about a built file."""

import struct
from collections.abc import Collection, Iterator
from typing import NamedTuple

from culens.errors import InputError
from culens.queries.disk import Stamp
from culens.toolchain.meaning import Device

SASS, PTX, LTO = "sass", "ptx", "lto"
NONE, LINES, DEBUG = "n", "l", "d"
DEVICES = {NONE: Device.NONE, LINES: Device.LINES, DEBUG: Device.DEBUG}
LINKED, ARCHIVE, OBJECT, PACKED = 0, 1, 2, 3


class BinaryError(InputError):
    """The file is cut off, corrupted, or not a binary."""


class Unreadable(BinaryError):
    """The cause lies outside the file, as with a full disk, so another try may work."""


CORRUPTION = (struct.error, IndexError, ValueError, OverflowError, KeyError)
"""How a parser fails on bytes that are not what they claim to be."""


class Step(NamedTuple):
    """From one file to a member that has to be opened or unpacked."""

    kind: str
    """That of the container, which lies at `start`."""
    start: int = 0
    size: int = 0
    number: int = 0
    """Names can repeat, so members are counted."""
    name: str = ""
    """The path of a thin archive's member."""


Route = tuple[Step, ...]


class Payload(NamedTuple):
    """Where a cubin or PTX text lies, within the file that its route leads to."""

    offset: int
    stored: int
    codec: str = ""
    size: int = 0
    """All that the stored bytes unpack to."""
    part: tuple[int, int] | None = None
    """Its start and end in that, if several images were compressed as one."""


class SourceFile(NamedTuple):
    path: str
    mtime: int
    size: int
    """0 where the compiler did not know."""


class Image(NamedTuple):
    """One cubin, PTX text or piece of LTO IR."""

    kind: str
    arch: str
    payload: Payload
    route: Route = ()
    member: str = ""
    """Its file in an archive; with archives inside each other, as in `lib/libx.a(k.o)`."""
    group: int = 0
    """The images of one group are the same code for different architectures."""
    symbols: str = ""
    """One kernel a line. Kept as one string: it is stored, loaded and searched far faster than a list."""
    states: str = ""
    """One letter a kernel."""
    files: tuple[SourceFile, ...] = ()
    origins: tuple[int, ...] = ()
    """For each kernel, an index into `files` (or -1) and the line of its name. Empty if no kernel has one."""
    options: str = ""
    """How LTO IR was compiled, or how the driver is to compile PTX."""
    device_linked: bool = False
    abi: int = 0
    unoptimised: str = ""
    """The kernels and device functions whose code is not optimised, one a line. The image may have no kernel."""
    marked_debug: bool = False
    """Its fatbin entry says -G. So does that of a device link with -G, whatever it links."""
    embedded: bool = False
    """It was found among other data, with no fatbin to say where it ends."""
    functions: str = ""
    """The device functions that have code of their own, as separate compilation and -G leave them; one a line."""
    function_states: str = ""

    def kernels(self) -> list[str]:
        return self.symbols.split("\n") if self.symbols else []

    def only_with(self, wanted: Collection[str]) -> "Image":
        kept = {at: symbol for at, symbol in enumerate(self.kernels()) if symbol in wanted}
        return self._replace(
            symbols="\n".join(kept.values()),
            states="".join(self.states[at] for at in kept),
            origins=tuple(number for at in kept for number in self.origins[2 * at : 2 * at + 2]),
        )


class Contents(NamedTuple):
    rank: int
    """LINKED, ARCHIVE, OBJECT or PACKED: the lower one stands for the higher. A wheel counts as linked."""
    images: list[Image]
    units: tuple[str, ...] = ()
    """The stems of the CUDA sources that were compiled into it, where its symbols tell."""
    problems: tuple[str, ...] = ()
    """Parts that could not be read."""
    members: tuple[tuple[str, Stamp | None], ...] = ()
    """The files of a thin archive, which can change while it does not."""


class Copy(NamedTuple):
    """One kernel, or one device function with code of its own, in one image."""

    symbol: str
    device: Device
    image: Image
    origin: tuple[SourceFile, int] | None
    is_kernel: bool = True


def copy_at(image: Image, index: int, symbol: str) -> Copy:
    file = image.origins[2 * index] if image.origins else -1
    origin = (image.files[file], image.origins[2 * index + 1]) if file >= 0 else None
    return Copy(symbol, DEVICES[image.states[index]], image, origin)


def copies(image: Image) -> Iterator[Copy]:
    return (copy_at(image, index, symbol) for index, symbol in enumerate(image.kernels()))


def function_copies(image: Image) -> Iterator[Copy]:
    for symbol, state in zip(image.functions.split("\n"), image.function_states, strict=False):
        yield Copy(symbol, DEVICES[state], image, None, is_kernel=False)


def copies_holding(image: Image, text: str) -> Iterator[Copy]:
    """Those whose symbol holds a text."""
    symbols, index, start = image.symbols, 0, 0
    while (at := symbols.find(text, start)) >= 0:
        index += symbols.count("\n", start, at)
        end = symbols.find("\n", at)
        start = len(symbols) if end < 0 else end
        yield copy_at(image, index, symbols[symbols.rfind("\n", 0, at) + 1 : start])
