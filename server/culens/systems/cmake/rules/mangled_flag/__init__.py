"""The ways in which CMake itself breaks a flag. `culens.rules.mangled_flag` has the others, and the documentation."""

from collections.abc import Iterator

from culens.model.finding import Finding
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.evaluated import evaluated_projects
from culens.systems.cmake.rules.mangled_flag import device_link, duplicates, expressions, strings
from culens.systems.cmake.syntax import Command


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        reported: set[Command | None] = set()  # a command gets one finding, however many builds it breaks
        for build in project.judged:
            yield from strings.check(project, build, reported)
            yield from duplicates.check(build, reported)
            yield from device_link.check(build, reported)
        yield from expressions.check(project)
