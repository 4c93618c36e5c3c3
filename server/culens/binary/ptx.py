"""PTX text. A kernel has line info if its body has a `.loc`."""

import posixpath
import re
from collections.abc import Collection, Iterator

from culens.binary.cubin import Use
from culens.binary.model import DEBUG, LINES, NONE, Image, SourceFile
from culens.binary.optimisation import turns_optimiser_off
from culens.text.pattern import lazy

Text = bytes | memoryview

_TARGET = lazy(rb"\.target\s+(?:sm|compute)_(\w+)((?:\s*,\s*\w+)*)")
_ENTRY = lazy(rb"\.entry\s+([\w$%]+)[^{;]*([{;])")
_FUNCTION = lazy(rb"\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$%]+)[^{;]*([{;])")
_END = lazy(rb"\n}")
_FILE = lazy(rb'\.file\s+(\d+)\s+"([^"\n]*)"(?:,\s*(\d+),\s*(\d+))?')
_LOC = lazy(rb"\.loc\s+(\d+)\s+(\d+)(?:[^\n]*inlined_at\s+(\d+)\s+(\d+))?")


def arch_of(head: bytes) -> str:
    match = _TARGET.search(head)
    return "compute_" + (match[1].decode() if match else "?")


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
    target = _TARGET.search(text)
    is_debug = bool(target and b"debug" in target[2])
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
    image = image._replace(symbols="\n".join(names), states="".join(states))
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
            yield Use(kernel.decode(), line, inlined)
