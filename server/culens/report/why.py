"""Why a kernel has the state that it has, and what the flags predict for one that is not built."""

from __future__ import annotations

from collections.abc import Sequence

from culens import limits
from culens.cmake.generate import Planned
from culens.report.document import Line, Literal, link
from culens.report.states import LONG
from culens.text.source import Source
from culens.text.spelling import listing
from culens.toolchain.meaning import Device
from culens.workspace.code import code
from culens.workspace.freshness import freshness
from culens.workspace.matching import Match
from culens.workspace.projects import project_of, projects
from culens.workspace.snapshot import Snapshot


def why(snapshot: Snapshot, matches: Sequence[Match], path: str) -> list[Line]:
    worst = min(matches, key=lambda match: match.copy.device.has_lines)
    binary, built = worst.binary, worst.copy.device
    fresh = freshness(snapshot)
    compiles = fresh.compiles_behind(binary, path)
    if not compiles:
        return [[fresh.how_to_add(binary)]] if built is Device.NONE else []
    compile = next((compile for compile in compiles if compile.device is built), None)
    if compile is None:
        if fresh.is_mended(binary, worst.copy, path):
            return [[f"The flags have changed, and now give {LONG[compiles[0].device]}: rebuild."]]
        if compiles[0].device in (Device.UNKNOWN, Device.ERROR):
            return []
        return [
            [
                f"Why: not by the CMake text, which gives {LONG[compiles[0].device]}. "
                "Look at NVCC_APPEND_FLAGS and compiler wrappers."
            ]
        ]
    flag = compile.line.deciding_flag()
    if flag and built is not Device.NONE:
        origin = [" from ", link(snapshot, flag.span)] if flag.span else [f" from {flag.via}"] * bool(flag.via)
        return [[f"Why: target {compile.target} gets ", Literal(flag.text), *origin, "."]]
    return [_why_not(snapshot, compile)]


def _why_not(snapshot: Snapshot, compile: Planned) -> Line:
    declared = compile.site.outermost.span
    place: Line = [" (", link(snapshot, declared), ")"] if declared.path else []
    line: Line = [f"Why: target {compile.target}", *place]
    if suppressing := compile.line.meaning.suppression:
        return [*line, " gets ", Literal(suppressing[0][1]), "."]
    line += [" does not get ", Literal("-lineinfo"), "."]
    consumer = compile.build.left_without_lines.get(compile.target)
    if consumer and (flag := consumer.line.deciding_flag()) and flag.span:
        return [
            *line,
            f" {consumer.target} has it (",
            link(snapshot, flag.span),
            "), but options do not flow to dependencies.",
        ]
    switch = project_of(snapshot, compile).switch_that_gives_lines(compile)
    return [*line, " Configure with ", Literal(switch), "."] if switch else line


def prediction(snapshot: Snapshot, source: Source) -> list[Line]:
    shown = [compile for project in projects(snapshot) for build in project.shown for compile in build.compiles]
    compiles = [compile for compile in shown if source.path in compile.sources]
    if not compiles and not source.path.endswith(".cu"):
        paths = list(dict.fromkeys(path for compile in shown for path in compile.sources))[: limits.SOURCES_SEARCHED]
        units = filter(None, map(snapshot.files.read, paths))
        including = next((unit.path for unit in units if source in code(snapshot).with_includes(unit)), "")
        compiles = [compile for compile in shown if including in compile.sources]
    configs: dict[Device, list[str]] = {}
    for compile in compiles:
        configs.setdefault(compile.device, []).append(compile.config or "a build with no type")
    parts = [f"{LONG[device]} in {listing(names)}" for device, names in configs.items()]
    return [[f"The flags predict {'; '.join(parts)}."]] if parts else []
