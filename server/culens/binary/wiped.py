"""Tells a binary that has lost its first bytes from a file that never was one."""

import codecs
import re

from culens.binary import elf
from culens.binary.region import Region
from culens.binary.sniff import SIGNATURES
from culens.text.pattern import lazy

_BINARY_NAME = lazy(
    r"\.(o|obj|a|lib|so(\.\d+)*|dll|pyd|cubin|fatbin|whl|zip|jar|conda|deb|tar|t?gz|t?bz2?|t?xz|t?zst)$", re.I
)
_STARTS = (*(signature[:4] for signature in SIGNATURES), b"MZ", b"\x64\x86", b"\x64\xaa")
_IMPORT_STUB = b"\0\0\xff\xff"
_WRAPPER_SECTION = b".nvFatBinSegment\0"


def has_a_binarys_name(name: str) -> bool:
    return _BINARY_NAME.search(name) is not None


def is_wiped(region: Region, head: bytes, name: str) -> bool:
    """For a file of no known kind. Linker scripts, 3D models and Mach-O files have such names too, and are not."""
    name = name.lower()
    if name.endswith(".ptx"):
        starts_like_ptx = head.removeprefix(codecs.BOM_UTF8).lstrip()[:1] in b"\0/."
        return not head or (starts_like_ptx and region.find(b"\0", 0) >= 0)
    if head.startswith(_IMPORT_STUB):
        return False
    if name.endswith(".tar") and head[:4] != b"\0\x05\x16\x07":  # macOS keeps attributes in a file of a like name
        return True
    if has_a_binarys_name(name):
        return any(_could_have_been(head, start) for start in _STARTS)
    return _could_have_been(head, elf.MAGIC) and region.find(_WRAPPER_SECTION, 0) >= 0


def _could_have_been(head: bytes, signature: bytes) -> bool:
    return all(byte in (0, wanted) for byte, wanted in zip(head, signature, strict=False))
