"""What a file is, by its first bytes."""

import re

from culens.queries.files import Files
from culens.text.pattern import lazy

HEAD_BYTES = 1024
_PREFIXES = {
    b"\x7fELF": "elf",
    b"!<arch>\n": "archive",
    b"!<thin>\n": "thin",
    b"\x50\xed\x55\xba": "fatbin",
    b"PK\x03\x04": "zip",
    b"\0\0\xff\xff\x02\0": "coff",
}
_PTX = lazy(rb"^\s*\.version\s+\d+\.\d+\s+(?://.*\s+)*\.target\s", re.M)


def kind_of(head: bytes) -> str | None:
    kind = next((kind for prefix, kind in _PREFIXES.items() if head.startswith(prefix)), None)
    if kind:
        return "cubin" if kind == "elf" and head[18:20] == b"\xbe\0" else kind
    if head[:2] == b"MZ" and head[int.from_bytes(head[60:64], "little") :][:4] == b"PE\0\0":
        return "pe"
    if head[:2] in (b"\x64\x86", b"\x64\xaa") and head[16:18] == b"\0\0":
        return "coff"
    return "ptx" if _PTX.search(head) else None


def kind_of_file(files: Files, path: str) -> str | None:
    return kind_of(files.head(path, HEAD_BYTES))
