"""What a file is, by its first bytes."""

import codecs
import re

from culens.queries.files import Files
from culens.text.pattern import lazy

HEAD_BYTES = 1024
COMPRESSED = ("gzip", "bzip2", "xz", "zstd")
CLOSED = {
    b"7z\xbc\xaf\x27\x1c": "7z",
    b"Rar!\x1a\x07": "rar",
    b"\xed\xab\xee\xdb": "rpm",
    b"hsqs": "squashfs",
    b"\x04\x22\x4d\x18": "lz4",
    b"\x02\x21\x4c\x18": "lz4",
    b"LZIP\x01": "lzip",
    b"\x89LZO\0": "lzop",
    b"\x1f\x9d\x90": "compress",
    b"MSCF\0\0\0\0": "cab",
    b"xar!\0": "xar",
    b"07070100": "cpio",
    b"07070200": "cpio",
}
"""Packed files that culens knows and cannot open."""
SIGNATURES = {
    b"\x7fELF": "elf",
    b"!<arch>\ndebian-binary": "deb",
    b"!<arch>\n": "archive",
    b"!<thin>\n": "thin",
    b"\x50\xed\x55\xba": "fatbin",
    b"PK\x03\x04": "zip",
    b"\x1f\x8b\x08": "gzip",
    **{b"BZh%d1AY&SY" % level: "bzip2" for level in range(1, 10)},
    **{b"BZh%d\x17rE8P\x90" % level: "bzip2" for level in range(1, 10)},  # of an empty file
    b"\xfd7zXZ\0": "xz",
    b"\x5d\0\0\x80\0" + b"\xff" * 8: "xz",  # its forerunner, .lzma
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # pzstd starts with a frame to skip
    **CLOSED,
}
_PREFIXES = tuple(SIGNATURES)
_PACKED = frozenset(("zip", "tar", "deb", *COMPRESSED, *CLOSED.values()))
_BIG_OBJECT = b"\xc7\xa1\xba\xd1"
"""Tells /bigobj from the stubs of an import library, and from /GL."""
_TAR_CHECKSUM = lazy(rb" *([0-7]{1,7})[\0 ]")
_PTX_GAP = rb"(?:\s|//[^\n]*+|/\*.*?\*/)*+"
PTX_HEADER = rb"\.version\s+\d+\.\d+\s*+(?:(?://[^\n]{0,200}+|/\*.{0,200}?\*/)\s*+){0,4}+\.target\s"
"""The comments within it are bounded, so that a search for it takes linear time."""
_PTX = lazy(_PTX_GAP + PTX_HEADER, re.S)
_ONLY_COMMENTS = lazy(_PTX_GAP + rb"(?:\Z|/\*|/\Z|\.)", re.S)


def kind_of(head: bytes) -> str | None:
    if _is_tar(head):  # first, since it starts with a name, which can be anything
        return "tar"
    if head.startswith(_PREFIXES):
        kind = next(kind for prefix, kind in SIGNATURES.items() if head.startswith(prefix))
        return "cubin" if kind == "elf" and head[18:20] == b"\xbe\0" else kind
    if head[:2] == b"MZ" and head[int.from_bytes(head[60:64], "little") :][:4] == b"PE\0\0":
        return "pe"
    if head[:2] in (b"\x64\x86", b"\x64\xaa") and head[16:18] == b"\0\0":
        return "coff"
    if head[:4] == b"\0\0\xff\xff" and head[12:16] == _BIG_OBJECT:
        return "coff"
    return "ptx" if b".target" in head and _PTX.match(head.removeprefix(codecs.BOM_UTF8)) else None


def _is_tar(head: bytes) -> bool:
    if head[257:265] in (b"ustar\x0000", b"ustar  \0"):
        return True
    if head[257:265] != bytes(8):
        return False
    checksum = _TAR_CHECKSUM.match(head, 148, 156)  # the oldest format has no signature
    return bool(checksum and int(checksum[1], 8) == sum(head[:148] + b" " * 8 + head[156:512]))


def kind_by_name_too(head: bytes, name: str) -> str | None:
    """A comment can push the header of PTX past the first bytes."""
    kind = kind_of(head)
    if kind is None and name.lower().endswith(".ptx") and len(head) == HEAD_BYTES:
        return "ptx" if _ONLY_COMMENTS.match(head.removeprefix(codecs.BOM_UTF8)) else None
    return kind


def kind_of_file(files: Files, path: str) -> str | None:
    return kind_by_name_too(files.head(path, HEAD_BYTES), path)


def is_packed(kind: str | None) -> bool:
    """Whether it wraps files for shipping, as a wheel or a tar file does. A static library does not."""
    return kind in _PACKED
