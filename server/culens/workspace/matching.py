"""From a kernel in the sources to its copies in the binaries."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from culens.binary.model import Copy, copies_holding
from culens.binary.names import Name, parse_name
from culens.cuda.scan import Function
from culens.queries.snapshot import Snapshot
from culens.workspace.binaries import Binary, built
from culens.workspace.code import kernels_in
from culens.workspace.definitions import definitions_of

_ABI_BEFORE_CUDA_13 = 7


class Match(NamedTuple):
    binary: Binary
    copy: Copy
    doubt: str = ""
    """Why it is not certain that the copy holds a device function's code."""

    @property
    def name(self) -> Name:
        return parse_name(self.copy.symbol)

    @property
    def awaits_link(self) -> bool:
        """Its PTX stands beside LTO IR, which the device link will compile anew."""
        return self.copy.image.group in self.binary.groups_with_lto


def copies_of_kernel(snapshot: Snapshot, kernel: Function) -> list[Match]:
    """In all builds."""
    named = (match for match in copies_naming(snapshot, kernel.name) if match.name.base == kernel.name)
    return [match for match in named if kernel in definitions_of(snapshot, match.binary, match.copy)]


def copies_naming(snapshot: Snapshot, word: str) -> Iterator[Match]:
    """The copies whose symbol holds an identifier."""
    mangled = f"{len(word)}{word}"
    for binary in built(snapshot).binaries:
        for image in binary.images:
            for copy in copies_holding(image, word) if word in image.symbols else ():
                if mangled in copy.symbol or copy.symbol.endswith(word):
                    yield Match(binary, copy)


def with_kernels_of(snapshot: Snapshot, binaries: Iterable[Binary], paths: Iterable[str]) -> list[Binary]:
    """Each cut down to the kernels that some files define."""
    kernels = [kernel for path in paths for named in kernels_in(snapshot, path).values() for kernel in named]
    wanted: dict[int, set[str]] = {}
    for kernel in kernels:
        for match in copies_of_kernel(snapshot, kernel):
            wanted.setdefault(id(match.copy.image), set()).add(match.copy.symbol)
    found = []
    for binary in binaries:
        if images := [image.only_with(wanted[id(image)]) for image in binary.images if id(image) in wanted]:
            found.append(binary.replace(contents=binary.contents._replace(images=images)))
    return found


def which_copy_runs(found: list[Copy]) -> str:
    """A sentence, for copies of one kernel that differ within one binary."""
    by_arch: dict[str, set[str]] = {}
    for copy in found:
        by_arch.setdefault(copy.image.arch, set()).add(copy.device)
    symbols = {copy.symbol for copy in found}
    if all(len(states) == 1 for states in by_arch.values()) and len(symbols) == 1:
        return "Which one runs depends on the GPU's architecture."
    if len(symbols) == len({(copy.symbol, copy.device) for copy in found}):
        return "Each instantiation has the flags of the file that made it."
    if not any(parse_name(symbol).template for symbol in symbols):
        return "Each file launches its own copy."
    if any(copy.image.abi == _ABI_BEFORE_CUDA_13 for copy in found):
        return "Before CUDA 13, the copy of the first object on the link line runs, whichever file launches it."
    return "Each file launches its own copy (CUDA 13's default for templates)."
