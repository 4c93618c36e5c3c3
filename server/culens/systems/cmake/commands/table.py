"""Every command that is followed, by its name."""

from culens.systems.cmake.commands import (
    custom,
    fetchcontent,
    files,
    findcuda,
    flow,
    foreign,
    keywords,
    lists,
    numbers,
    packages,
    paths,
    project,
    properties,
    strings,
    targets,
    variables,
)
from culens.systems.cmake.interpreter import Handler

_FAMILIES = (
    custom, fetchcontent, files, findcuda, flow, foreign, keywords, lists, numbers, packages, paths, project,
    properties, strings, targets, variables,
)  # fmt: skip

HANDLERS: dict[str, Handler | None] = {name: run for family in _FAMILIES for name, run in family.COMMANDS.items()}
