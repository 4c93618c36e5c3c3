"""PTX text. A kernel has line info if its body has a `.loc`."""

import posixpath
import re
from collections.abc import Collection, Iterator

from culens.binary.cubin import Use
from culens.binary.model import DEBUG, LINES, NONE, Image, SourceFile
from culens.binary.optimisation import turns_optimiser_off
from culens.binary.sniff import PTX_HEADER
from culens.text.pattern import lazy

Text = bytes | memoryview

HEADER = lazy(PTX_HEADER + rb"\s*(?:\w+\s*,\s*)*?(?:sm|compute)_(\d\w*)(?:\s*,\s*\w+)*", re.S)
_DEBUG_TARGET = lazy(rb"\bdebug\b")
_UP_TO_BODY = rb"""[^{;"]*+(?:"[^"]*+"\s*;[^{;"]*+)*+([{;]?)"""
"""Parameters and directives, and then what ends them. A pragma among them has a semicolon of its own."""
_ENTRY = lazy(rb"\.entry\s+([\w$%]+)" + _UP_TO_BODY)
_FUNCTION = lazy(rb"\.(entry|func)\s+(?:\([^()]*\)\s*)?([\w$%]+)" + _UP_TO_BODY)
_NOT_CODE = lazy(rb'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"', re.S)
_UNFINISHED = lazy(rb"\.(?:entry|func|visible|weak|extern|global|const|section)\b")
_RETURN = lazy(rb"\b(?:ret|exit|trap)(?:\.uni)?\s*;")
_PLACEHOLDER = lazy(rb"%(?:s|l*[dux])\b(?!<)|\$\{|\{\d*\}|@\w+@")
_END = lazy(rb"\n}")
_FILE = lazy(rb'\.file\s+(\d+)\s+"([^"\n]*)"(?:,\s*(\d+),\s*(\d+))?')
_LOC = lazy(rb"\.loc\s+(\d+)\s+(\d+)(?:[^\n]*inlined_at\s+(\d+)\s+(\d+))?")


def arch_of(head: Text) -> str:
    match = HEADER.search(head)
    return "compute_" + (match[1].decode() if match else "?")


def _is_debug(text: Text) -> bool:
    header = HEADER.search(text)
    return bool(header and _DEBUG_TARGET.search(header[0].rpartition(b".target")[2]))


def modules(text: bytes) -> list[tuple[int, int]]:
    """The start and the end of each. A file can be several that were joined."""
    starts = [header.start() for header in HEADER.finditer(text)][1:]
    return list(zip([0, *starts], [*starts, len(text)], strict=True))


def is_program(text: bytes) -> bool:
    """For text that starts like PTX, among other data: whether it is more than a template or a fragment."""
    first = next((function for function in _FUNCTION.finditer(text) if function[3] == b"{"), None)
    if first is None or b"%" in first[2]:
        return False
    if _is_debug(text):  # even a part of it is -G code
        return True
    last = text.rfind(b"}")
    if not _RETURN.search(text, first.end(), max(last, 0)):
        return False
    # Its second half may be the source file that it stands in, so only the first function is held to account.
    return not _PLACEHOLDER.search(_NOT_CODE.sub(b"", text[first.start() : _body_end(text, first.end())]))


def damage(text: Text) -> str:
    """What shows that a module is not whole."""
    data = bytes(text).rstrip(b"\0")
    if b"\0" in data or not HEADER.search(data):
        return "its PTX is corrupted"
    # Comments can hold anything, but taking them out is slow.
    return "its PTX is cut off" if _is_unfinished(data) and _is_unfinished(_NOT_CODE.sub(b"", data)) else ""


def _is_unfinished(data: bytes) -> bool:
    last_statement = max(data.rfind(b"}"), data.rfind(b";"), 0)
    return data.count(b"{") != data.count(b"}") or bool(_UNFINISHED.search(data, last_statement))


def _files(text: Text) -> dict[bytes, SourceFile]:
    return {
        number: SourceFile(
            posixpath.normpath(re.sub(r"\\+", "/", path.decode("utf-8", "surrogateescape"))),
            int(mtime or 0),
            int(size or 0),
        )
        for number, path, mtime, size in _FILE.findall(text)
    }


def _body_end(text: Text, start: int) -> int:
    end = _END.search(text, start)
    return end.start() if end else len(text)


def describe(text: Text, image: Image) -> Image:
    is_debug = _is_debug(text)
    with_lines = DEBUG if is_debug else LINES
    if is_debug or image.marked_debug or turns_optimiser_off(image.options.encode()):
        defined = [function[2] for function in _FUNCTION.finditer(text) if function[3] == b"{"]
        image = image._replace(unoptimised=b"\n".join(defined).decode())
    files = _files(text)
    numbers = {number: at for at, number in enumerate(files)}
    names, states, origins = [], [], []
    position = 0
    while entry := _ENTRY.search(text, position):
        position = entry.end()
        if entry[2] == b"{":
            first = None
            if files:
                position = _body_end(text, position)
                first = _LOC.search(text, entry.end(), position)
            names.append(entry[1].decode())
            states.append(with_lines if first else NONE)
            origins += [numbers.get(first[1], -1), int(first[2])] if first else [-1, 0]
    image = image._replace(arch=image.arch or arch_of(text), symbols="\n".join(names), states="".join(states))
    return image._replace(files=tuple(files.values()), origins=tuple(origins)) if files else image


def uses(text: Text, wanted: Collection[SourceFile]) -> Iterator[Use]:
    files = _files(text)
    own: dict[bytes, set[tuple[int, tuple[tuple[str, int], ...]]]] = {}
    calls: dict[bytes, set[bytes]] = {}
    kernels, position = [], 0
    while function := _FUNCTION.search(text, position):
        kind, name, opening = function.groups()
        position = _body_end(text, function.end()) if opening == b"{" else function.end()
        body = bytes(text[function.end() : position])
        if kind == b"entry" and opening == b"{":
            kernels.append(name)
        calls[name] = set(re.findall(rb"\bcall[.\w]*\s+(?:\([^)]*\),\s*)?([\w$]+)", body))
        own[name] = {
            (int(line), ((files[outer].path, int(at)),) if outer in files else ())
            for number, line, outer, at in _LOC.findall(body)
            if files.get(number) in wanted and int(line)
        }
    for kernel in kernels:
        reached = [kernel]
        for name in reached:
            reached += calls.get(name, set()).difference(reached)
        for line, inlined in sorted({use for name in reached for use in own.get(name, ())}):
            yield Use(kernel.decode(), kernel.decode(), line, inlined)
