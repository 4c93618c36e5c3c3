"""Reads a binary's kernels; and, on demand, their lines and resources."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from culens.binary import fatbin, ptx
from culens.binary.containers import Finder
from culens.binary.cubin import Cubin, Resources, Use
from culens.binary.model import CORRUPTION, LTO, PTX, BinaryError, Contents, Image, Route, SourceFile, Unreadable
from culens.binary.region import Region
from culens.binary.routes import opened, revisit

T = TypeVar("T")

_WORTH_THREADS = 16 << 20
_LARGE_IMAGE = 48 << 20
_MOST_THREADS = 4


@contextmanager
def _reporting_failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreadable(f"it cannot be read: {error.strerror or error}") from None
    except MemoryError:
        raise Unreadable("there is not enough memory to read it") from None
    except CORRUPTION:
        raise BinaryError("it is cut off or corrupted") from None


def _cubin(file: Region, image: Image, reuse: bool = False) -> Cubin:
    payload = image.payload
    if not payload.codec:
        return Cubin(file.part(payload.offset, payload.stored).read)
    data = fatbin.unpack(file, payload, reuse)

    def read(offset: int, size: int) -> bytes:
        if offset + size > len(data):
            raise BinaryError("a cubin in it is cut off")
        return data[offset : offset + size].tobytes()

    return Cubin(read)


def read_contents(path: str, progress: Callable[[float], None] | None = None) -> Contents:
    """Any file will do. Raises BinaryError if nothing can be read; what is read in part has `problems`."""
    images: list[Image] = []
    problems: list[str] = []

    def read(file: Region, found: list[Image]) -> None:
        if found:
            images.extend(_describe_all(file, found, problems, progress))

    with _reporting_failures(), opened(path) as file:
        finder = Finder(path, file, read, problems)
        rank = finder.walk()
    shared: dict[Any, Any] = {}  # architectures repeat the same names and files, and one object is stored once
    images = [
        image._replace(
            symbols=shared.setdefault(image.symbols, image.symbols), files=shared.setdefault(image.files, image.files)
        )
        for image in images
        if image.states or image.functions or image.unoptimised or image.kind == LTO
    ]
    units, members = tuple(sorted(finder.units)), tuple(finder.outside.items())
    return Contents(rank, images, units, tuple(dict.fromkeys(problems)), members)


def _describe_all(
    file: Region, images: list[Image], problems: list[str], progress: Callable[[float], None] | None
) -> list[Image]:
    total, done = sum(image.payload.stored for image in images) or 1, 0
    described = list(images)
    # Large images are left to one thread, so that only one large buffer exists.
    large = [at for at, image in enumerate(images) if image.payload.size > _LARGE_IMAGE]
    small = iter([at for at, image in enumerate(images) if image.payload.size <= _LARGE_IMAGE])
    failures: list[BaseException] = []

    def work(*queues: Collection[int] | Iterator[int]) -> None:
        nonlocal done
        try:
            for at in (at for queue in queues for at in queue):
                described[at] = _describe(file, images[at], problems)
                done += images[at].payload.stored
                if progress:
                    progress(done / total)
        except (OSError, MemoryError) as error:
            failures.append(error)
        finally:
            fatbin.release_scratch()

    helpers = min(os.cpu_count() or 1, _MOST_THREADS) - 1 if total > _WORTH_THREADS else 0
    threads = [threading.Thread(target=work, args=(small,), daemon=True) for _ in range(helpers)]
    for thread in threads:
        thread.start()
    work(sorted(large, key=lambda at: -images[at].payload.size), small)
    for thread in threads:
        thread.join()
    if failures:
        raise failures[0]
    return described


def _describe(file: Region, image: Image, problems: list[str]) -> Image:
    problem = ""
    try:
        if image.kind == PTX:
            text = fatbin.unpack(file, image.payload, reuse=True)
            problem = "" if image.embedded else ptx.damage(text)
            image = ptx.describe(text, image)
        elif image.kind != LTO:
            image = _cubin(file, image, reuse=True).describe(image)
    except BinaryError as error:
        problem = str(error)
    except CORRUPTION:
        problem = f"its {image.arch or 'device'} code is corrupted"
    if problem:
        problems.append(f"{image.member}: {problem}" if image.member else problem)
    return image


def _read_again(path: str, images: list[Image], read: Callable[[Region, int], T]) -> list[T]:
    """`read` gets the file that holds an image, and the image's index."""
    by_route: dict[Route, list[int]] = {}
    for at, image in enumerate(images):
        by_route.setdefault(image.route, []).append(at)
    with _reporting_failures():
        found = {at: read(file, at) for route, file in revisit(path, by_route) for at in by_route[route]}
        return [found[at] for at in range(len(images))]


def read_uses(path: str, wanted: list[tuple[Image, Collection[SourceFile]]]) -> list[list[Use]]:
    def read(file: Region, at: int) -> list[Use]:
        image, files = wanted[at]
        if image.kind == PTX:
            return list(ptx.uses(fatbin.unpack(file, image.payload), files))
        return list(_cubin(file, image).uses(files))

    return _read_again(path, [image for image, _ in wanted], read)


def read_resources(path: str, wanted: list[tuple[Image, Collection[str]]]) -> list[dict[str, Resources]]:
    """For each cubin, by the symbols that are wanted of it."""

    def read(file: Region, at: int) -> dict[str, Resources]:
        image, symbols = wanted[at]
        return _cubin(file, image).resources(symbols)

    return _read_again(path, [image for image, _ in wanted], read)


def read_misfits(path: str, image: Image) -> list[tuple[str, int, int]]:
    return _read_again(path, [image], lambda file, _: list(_cubin(file, image).misfits()))[0]
