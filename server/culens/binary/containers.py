"""Walks a file and the files within it to their device code."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from culens import limits
from culens.binary import archives, embedded, fatbin, hosts, ptx, sniff
from culens.binary.budget import Budget, OverBudget
from culens.binary.cubin import Cubin
from culens.binary.model import ARCHIVE, CORRUPTION, LINKED, PACKED, PTX, SASS, BinaryError, Image, Payload, Route, Step
from culens.binary.region import Region
from culens.binary.routes import opened
from culens.binary.wiped import is_wiped
from culens.queries.disk import Stamp, stamp

_ZIP_END, _ZIP_END_BYTES = b"PK\x05\x06", 22
_BITCODE = b"BC\xc0\xde"
_NO_DEVICE_CODE = "it registers device code, but has none that can be read"


class Place(NamedTuple):
    """Where the walk is."""

    name: str
    member: str
    depth: int
    route: Route
    images: list[Image]
    """Those of the file that is open, which the members of a static library share."""

    def inside(self, name: str, step: Step | None = None) -> "Place":
        name = name[-limits.RECORDED_TEXT_BYTES :]
        member = f"{self.member}({name})" if self.member else name
        if step is None:
            return Place(name, member, self.depth + 1, self.route, self.images)
        return Place(name, member, self.depth + 1, (*self.route, step), [])


class Finder:
    """Hands each file's images, not yet read, to `read` while that file is open."""

    def __init__(self, path: str, file: Region, read: Callable[[Region, list[Image]], None], problems: list[str]):
        self.path = path
        self.file = file
        self.read = read
        self.problems = problems
        self.units: set[str] = set()
        self.outside: dict[str, Stamp | None] = {}
        """The members of a thin archive."""
        self._budget = Budget(file.size)
        self._groups = 0

    def walk(self) -> int:
        """Returns the file's rank."""
        place, rank = Place(os.path.basename(self.path), "", 0, (), []), PACKED
        try:
            rank = self._visit(self.file, place)
        except OverBudget as error:
            self._report(place, str(error))
        self.read(self.file, place.images)
        return rank

    def _report(self, place: Place, problem: str) -> None:
        self.problems.append(f"{place.member}: {problem}" if place.member else problem)

    @contextmanager
    def _surviving_damage(self, place: Place) -> Iterator[None]:
        """It costs only the answer for this place."""
        try:
            yield
        except OverBudget:
            raise
        except BinaryError as error:
            self._report(place, str(error))
        except CORRUPTION:
            self._report(place, "it is cut off or corrupted")

    def _add(self, place: Place, images: list[Image], device_linked: bool = False) -> None:
        self._groups += 1
        for image in images:
            place.images.append(
                image._replace(member=place.member, group=self._groups, route=place.route, device_linked=device_linked)
            )

    def _visit(self, region: Region, place: Place) -> int:
        head = region.head(sniff.HEAD_BYTES)
        kind = sniff.kind_by_name_too(head, place.name)
        if kind in ("elf", "pe", "coff"):
            return self._host(region, place, hosts.of_elf(region) if kind == "elf" else hosts.of_coff(region))
        if kind == "fatbin":
            self._fatbins(place, hosts.FatbinSection(region, region.size))
        elif kind == "cubin":
            self._cubin(region, place)
        elif kind == "ptx":
            for start, end in ptx.modules(region.read(0, region.size)):
                self._add(place, [Image(PTX, "", Payload(region.start + start, end - start))])
        elif kind is None:
            self._unknown(region, head, place)
            return PACKED
        else:
            self._container(kind, region, place)
            if not sniff.is_packed(kind):
                return ARCHIVE
            return LINKED if place.name.lower().endswith(".whl") else PACKED
        return LINKED

    def _cubin(self, region: Region, place: Place) -> None:
        cubin = Cubin(region.read)
        self._add(place, [Image(SASS, cubin.arch, Payload(region.start, region.size))])
        end = cubin.elf.extent()
        region.check(0, end)
        self._appended(region, end, place)

    def _fatbins(self, place: Place, section: hosts.FatbinSection, device_linked: bool = False) -> None:
        for images, problem in fatbin.section(section.region, section.padding):
            self._add(place, images, device_linked)
            if problem:
                self._report(place, problem)

    def _host(self, region: Region, place: Place, host: hosts.Host) -> int:
        self.units |= host.units
        before = len(place.images)
        for section in host.fatbins:
            self._fatbins(place, section, host.device_linked)
        for data in host.data:
            self._search(data, place, host.device_linked)
        if host.registers_code and not host.fatbins and len(place.images) == before:
            self._report(place, _NO_DEVICE_CODE)
        self._appended(region, host.end, place)
        return host.rank

    def _unknown(self, region: Region, head: bytes, place: Place) -> None:
        if is_wiped(region, head, place.name):
            self._report(place, "it is corrupted: a part of it is zeroed or cut off" if head else "it is empty")
        before = len(place.images)
        payload = embedded.payload_of_script(region) if head.startswith(b"#!") else None
        if payload:
            self._search(region.part(0, payload), place)
        self._appended(region, payload or 0, place)
        # clang -flto keeps the fatbin in a stream of bits, where it seldom starts on a byte.
        if head.startswith(_BITCODE) and len(place.images) == before and region.find(hosts.REGISTRATION, 0) >= 0:
            self._report(place, _NO_DEVICE_CODE)

    def _appended(self, region: Region, start: int, place: Place) -> None:
        """What follows the known part of a file: an installer has its goods there."""
        rest = region.after(start)
        if not rest.size:
            return
        kind = sniff.kind_of(rest.head(sniff.HEAD_BYTES)) if start else None
        if kind in (None, "zip") and (zip_start := _start_of_last_zip(region)) is not None and zip_start >= start:
            self._search(region.part(start, zip_start - start), place)
            self._container("zip", region, place)
        elif kind is None:
            self._search(rest, place)
        elif self._may_enter(place):
            with self._surviving_damage(place):
                self._visit(rest, place._replace(depth=place.depth + 1))

    def _search(self, region: Region, place: Place, device_linked: bool = False) -> None:
        for _, images, problem in embedded.search(region):
            self._add(place, images, device_linked)
            if problem:
                self._report(place, problem)

    def _may_enter(self, place: Place) -> bool:
        if place.depth >= limits.ARCHIVE_DEPTH:
            self._report(place, f"it lies deeper than the limit of {limits.ARCHIVE_DEPTH} archives within each other")
        return place.depth < limits.ARCHIVE_DEPTH

    def _container(self, kind: str, region: Region, place: Place) -> None:
        if not self._may_enter(place):
            return
        with self._surviving_damage(place):
            if kind in sniff.CLOSED.values():
                raise BinaryError(f"it is packed with {kind}, which culens cannot open")
            if kind == "thin":
                self._thin_archive(region, place)
            elif kind in ("archive", "deb"):
                self._archive(region, place)
            else:
                self._packed(kind, region, place)

    def _archive(self, region: Region, place: Place) -> None:
        for name, part in archives.members(region, thin=False):
            self._budget.count_member()
            inner = place.inside(name)
            with self._surviving_damage(inner):
                self._visit(part, inner)

    def _thin_archive(self, region: Region, place: Place) -> None:
        if place.depth:
            raise BinaryError("it is a thin archive, whose members lie elsewhere")
        for name, _ in archives.members(region, thin=True):
            self._budget.count_member()
            path = os.path.join(os.path.dirname(self.path), name)
            if path in self.outside:  # an archive within it is named once for each of its own members
                continue
            self.outside[path] = stamp(path)
            inner = place.inside(name, Step("thin", name=name))
            try:
                with self._surviving_damage(inner), opened(path) as file:
                    self._own_file(file, inner)
            except OSError as error:
                self._report(inner, f"it cannot be read: {error.strerror or error}")

    def _packed(self, kind: str, region: Region, place: Place) -> None:
        from culens.binary import packed

        with closing(packed.members(kind, region, place.name, self._budget)) as members:
            for number, (name, unpack) in enumerate(members):
                inner = place.inside(name, Step(kind, region.start, region.size, number))
                with self._surviving_damage(inner), unpack() as file:
                    self._own_file(file, inner)

    def _own_file(self, file: Region, place: Place) -> None:
        try:
            self._visit(file, place)
        finally:
            self.read(file, place.images)


def _start_of_last_zip(region: Region) -> int | None:
    """A zip file is known by its end: a record, with the length of the comment that closes the file."""
    tail = region.after(max(0, region.size - _ZIP_END_BYTES - 0xFFFF))
    data = tail.read(0, tail.size)
    at = data.rfind(_ZIP_END)
    comment = int.from_bytes(data[at + _ZIP_END_BYTES - 2 : at + _ZIP_END_BYTES], "little")
    if at < 0 or at + _ZIP_END_BYTES + comment != len(data):
        return None
    from culens.binary import packed

    return packed.zip_start(region)
