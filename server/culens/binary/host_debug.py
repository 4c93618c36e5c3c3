"""What a debugger will find of the host code in a binary."""

from enum import Enum, auto

from culens.binary.model import CORRUPTION, BinaryError
from culens.binary.routes import opened


class HostDebug(Enum):
    STRIPPED = auto()
    SYMBOLS = auto()
    """Names of functions, and no lines."""
    FULL = auto()
    UNKNOWN = auto()
    """It is no ELF file, or its debug info lies in a file of its own."""


def host_debug(path: str) -> HostDebug:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        with opened(path) as file:
            elf = ELFFile(file.stream())
            if elf["e_machine"] == "EM_CUDA" or elf.has_dwarf_link():
                return HostDebug.UNKNOWN
            if elf.has_dwarf_info(strict=True):
                return HostDebug.FULL
            return HostDebug.SYMBOLS if elf.has_section(".symtab") else HostDebug.STRIPPED
    except (ELFError, BinaryError, OSError, *CORRUPTION):
        return HostDebug.UNKNOWN
