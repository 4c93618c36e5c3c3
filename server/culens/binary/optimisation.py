"""Which functions of a cubin are not optimised.

Debug info can be suppressed, and a device link mixes objects, so no one sign will do: see docs/binary-formats.md.
"""

from collections.abc import Collection

from culens.binary.elf import Elf
from culens.binary.model import BinaryError
from culens.text.pattern import lazy

_NOTE_OWNER = b"NVIDIA Corp\0"
_DEBUG_OPTION = lazy(rb"(?<![^\0 ])(?:-g|--device-debug)(?![^\0 ])")
_NO_OPTIMISER = lazy(rb"(?<![^\0 ])(?:(?:-O|--opt-level)[ =]*0|(?:-Ofc|--Ofast-compile)[ =]+max)(?![^\0 ])")
_FRAME_START = b"\xff" * 8 + b"\x03\0"
"""How the common entry starts that each function has for itself in `.debug_frame`."""
_DEBUG_FRAME = b"\x08\xff\x81\x80\x28\x07"
"""With -g, its first rules are followed by one that leaves a register undefined."""
_OPTIMISED_FRAME = b"\x08\xff\x81\x80\x28\x08"
_FIRST_RULES_BYTES = 40
_ADDRESS_AT = 20
"""Where the entry that follows the common one names the function."""


def turns_optimiser_off(ptxas_options: bytes) -> bool:
    return bool(_DEBUG_OPTION.search(ptxas_options) or _NO_OPTIMISER.search(ptxas_options))


def unoptimised(elf: Elf, functions: Collection[int], marked_debug: bool) -> set[int]:
    """Those among the symbols of its `functions`. `marked_debug` is what the fatbin says of the cubin."""
    section = elf.named(b".note.nv.tkinfo")
    notes = section.split(_NOTE_OWNER)[1:]
    if section and not notes:
        raise BinaryError("a cubin in it has a corrupted note")
    compiles = [note for note in notes if b"\0nvlink\0" not in note]
    is_linked = len(compiles) < len(notes)
    # Nothing ties a function to the note of its object, and -O0 leaves no other trace.
    if any(_NO_OPTIMISER.search(note) for note in compiles):
        return set(functions)
    if compiles and not is_linked and (marked_debug or _DEBUG_OPTION.search(section)):
        return set(functions)
    frames = elf.named(b".debug_frame")
    info = elf.index(b".debug_info")
    if marked_debug or info or _DEBUG_FRAME in frames or _DEBUG_OPTION.search(section):
        described = {symbol for _, symbol in elf.relocations(info)} if info else set()
        return set(functions) - (_with_optimised_frame(elf, frames) - described)
    return set()


def _with_optimised_frame(elf: Elf, frames: bytes) -> set[int]:
    """In a cubin with -G code, these are the functions that are known not to be part of it."""
    index = elf.index(b".debug_frame")
    found = set()
    for offset, symbol in elf.relocations(index) if index else ():
        start = frames.rfind(_FRAME_START, 0, offset)
        length = int.from_bytes(frames[start - 8 : start], "little")
        is_its_own = start >= 0 and offset <= start + length + _ADDRESS_AT
        if is_its_own and _OPTIMISED_FRAME in frames[start : start + _FIRST_RULES_BYTES]:
            found.add(symbol)
    return found
