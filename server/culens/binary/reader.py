"""Reads a binary's kernels; and, on demand, their lines and resources."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from culens.binary import fatbin, ptx
from culens.binary.containers import CORRUPTION, Finder, Opened
from culens.binary.cubin import Cubin, Resources, Use
from culens.binary.model import LTO, PTX, BinaryError, Contents, Image, SourceFile
from culens.binary.region import Region

_WORTH_THREADS = 16 << 20
_LARGE_IMAGE = 48 << 20
_MOST_THREADS = 4


@contextmanager
def _opening(path: str) -> Iterator[Opened]:
    try:
        with Opened(path) as opened:
            yield opened
    except OSError as error:
        raise BinaryError(f"it cannot be read: {error.strerror or error}") from None
    except (MemoryError, *CORRUPTION):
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
    """Raises BinaryError if nothing can be read."""
    images: list[Image] = []
    with _opening(path) as opened:
        finder = Finder(opened)
        for batch in finder.batches():
            if batch:
                images += _describe_all(opened.region(batch[0].payload.path), batch, finder.problems, progress)
    shared: dict[Any, Any] = {}  # architectures repeat the same names and files, and one object is stored once
    images = [
        image._replace(
            symbols=shared.setdefault(image.symbols, image.symbols), files=shared.setdefault(image.files, image.files)
        )
        for image in images
        if image.states or image.unoptimised or image.kind == LTO
    ]
    return Contents(
        finder.rank, images, tuple(sorted(finder.units)), tuple(dict.fromkeys(finder.problems)), tuple(opened.outside)
    )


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
    try:
        if image.kind == PTX:
            return ptx.describe(fatbin.unpack(file, image.payload, reuse=True), image)
        return image if image.kind == LTO else _cubin(file, image, reuse=True).describe(image)
    except (BinaryError, *CORRUPTION) as error:
        problem = str(error) if isinstance(error, BinaryError) else f"its {image.arch} code is corrupted"
        problems.append(f"{image.member}: {problem}" if image.member else problem)
        return image


def read_uses(path: str, wanted: list[tuple[Image, Collection[SourceFile]]]) -> list[list[Use]]:
    with _opening(path) as opened:
        found = []
        for image, files in wanted:
            file = opened.region(image.payload.path)
            is_text = image.kind == PTX
            uses = ptx.uses(fatbin.unpack(file, image.payload), files) if is_text else _cubin(file, image).uses(files)
            found.append(list(uses))
        return found


def read_resources(path: str, image: Image, symbols: Collection[str]) -> list[Resources]:
    with _opening(path) as opened:
        return _cubin(opened.region(image.payload.path), image).resources(symbols)


def read_misfits(path: str, image: Image) -> list[tuple[str, int, int]]:
    with _opening(path) as opened:
        return list(_cubin(opened.region(image.payload.path), image).misfits())
