"""Opens a binary, and finds the way back to a file within it."""

import os
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager

from culens.binary.budget import Budget
from culens.binary.model import BinaryError, Route, Step
from culens.binary.region import Region
from culens.queries.disk import stamp


@contextmanager
def opened(path: str) -> Iterator[Region]:
    if stamp(path) is None:  # opening a pipe would wait for ever
        raise BinaryError("it is missing, or not a regular file")
    with open(path, "rb") as file:
        yield Region(file, 0, file.seek(0, os.SEEK_END))


def revisit(path: str, routes: Collection[Route]) -> Iterator[tuple[Route, Region]]:
    """The files that these routes lead to, each open until the next. An archive is unpacked only once."""
    with opened(path) as file:
        yield from _follow(path, file, (), routes, Budget(file.size))


def _follow(
    path: str, file: Region, here: Route, routes: Collection[Route], budget: Budget
) -> Iterator[tuple[Route, Region]]:
    onward: dict[Step, list[Route]] = {}
    for route in routes:
        if route == here:
            yield route, file
        else:
            onward.setdefault(route[len(here)], []).append(route)
    for step, inner in _take_steps(path, file, onward, budget):
        yield from _follow(path, inner, (*here, step), onward[step], budget)


def _take_steps(path: str, file: Region, steps: Collection[Step], budget: Budget) -> Iterator[tuple[Step, Region]]:
    wanted: dict[tuple[str, int, int], dict[int, Step]] = {}
    for step in steps:
        if step.kind == "thin":
            with opened(os.path.join(os.path.dirname(path), step.name)) as inner:
                yield step, inner
        else:
            wanted.setdefault((step.kind, step.start, step.size), {})[step.number] = step
    for (kind, start, size), numbered in wanted.items():
        from culens.binary import packed

        with closing(packed.members(kind, file.part(start, size), "", budget)) as members:
            for number, member in zip(range(max(numbered) + 1), members, strict=False):
                if number in numbered:
                    with member.unpack() as inner:
                        yield numbered[number], inner
