"""What the index knows about a built file."""

from collections.abc import Iterator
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


class Payload(NamedTuple):
    """Where a cubin or PTX text lies, within its file or within the wheel member that holds it."""

    path: str
    """A thin archive's member or a wheel's; empty for the file itself."""
    offset: int
    stored: int
    codec: str = ""
    size: int = 0


class SourceFile(NamedTuple):
    path: str
    mtime: int
    size: int
    """0 where the compiler did not know."""


class Image(NamedTuple):
    """One cubin, PTX text or piece of LTO IR."""

    kind: str
    arch: str
    member: str
    """Its object in an archive, or its file in a wheel."""
    group: int
    """The images of one group are the same code for different architectures."""
    payload: Payload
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

    def kernels(self) -> list[str]:
        return self.symbols.split("\n") if self.symbols else []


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
    """One kernel in one image."""

    symbol: str
    device: Device
    image: Image
    origin: tuple[SourceFile, int] | None


def copy_at(image: Image, index: int, symbol: str) -> Copy:
    file = image.origins[2 * index] if image.origins else -1
    origin = (image.files[file], image.origins[2 * index + 1]) if file >= 0 else None
    return Copy(symbol, DEVICES[image.states[index]], image, origin)


def copies(image: Image) -> Iterator[Copy]:
    return (copy_at(image, index, symbol) for index, symbol in enumerate(image.kernels()))


def copies_holding(image: Image, text: str) -> Iterator[Copy]:
    """Those whose symbol holds a text."""
    symbols, index, start = image.symbols, 0, 0
    while (at := symbols.find(text, start)) >= 0:
        index += symbols.count("\n", start, at)
        end = symbols.find("\n", at)
        start = len(symbols) if end < 0 else end
        yield copy_at(image, index, symbols[symbols.rfind("\n", 0, at) + 1 : start])
