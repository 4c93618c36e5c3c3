"""What is said about a flag or a target in CMake text."""

from __future__ import annotations

import re

from culens import limits
from culens.cmake.generate import Planned
from culens.cmake.project import Project
from culens.cmake.syntax import Command, parse
from culens.report.document import Line, Literal, Piece, Strong, link
from culens.report.source_hover import Hover
from culens.report.states import LONG
from culens.text.source import Source, Span
from culens.text.spelling import counted, listing
from culens.text.traced import marks_of
from culens.toolchain.compile import Flag
from culens.toolchain.meaning import Device
from culens.toolchain.options import BY_SPELLING, DEVICE_FLAGS, Effect, Stage
from culens.toolchain.words import literal
from culens.workspace.projects import projects
from culens.workspace.snapshot import Snapshot


def hover_in_cmake(snapshot: Snapshot, source: Source, offset: int) -> Hover | None:
    command = parse(source).command_at(offset)
    argument = command.argument_at(offset) if command else None
    if command is None or argument is None:
        return None
    marks = marks_of(literal(source, *argument.content[1:]))
    word = next((span for _, span in marks if span.holds(offset) and span.text.startswith("-")), None)
    for project in projects(snapshot):
        if any(source.path in evaluation.sources for evaluation in project.evaluations):
            lines = (
                _flag(snapshot, project, word, command)
                if word
                else _target(snapshot, project, argument.content, command)
            )
            if lines:
                return Hover(word or argument.content, lines)
    return None


def _flag(snapshot: Snapshot, project: Project, word: Span, command: Command) -> list[Line]:
    option = BY_SPELLING.get("-O" if re.fullmatch(r"-O\d", word.text) else word.text)
    if option is None or not option.description:
        return []
    reached = [
        (c, flag) for c in project.compiles for flag in c.line.flags if any(span == word for _, span in flag.marks)
    ]
    is_generator_switch = word.text == "-G" and not re.search(r"(?i)cuda|nvcc|compile|flags", command.span.text)
    if not reached and (word.text not in DEVICE_FLAGS or is_generator_switch or command.name in ("message", "option")):
        return []
    meaning = option.description
    stage = f"{option.stage} only" if option.stage is Stage.HOST_COMPILER else option.stage
    if reached and (passed_to := _stage(*reached[0], word)):
        meaning, stage = f"It is passed on to {passed_to}, so nvcc itself does not act on it.", passed_to
    lines: list[Line] = [[Literal(word.text), f" \u00b7 read by {stage}"], [meaning]]
    groups: dict[tuple[str, frozenset[str]], list[Planned]] = {}
    by_build: dict[object, list[Planned]] = {}
    for compile, _ in reached:
        by_build.setdefault(compile.build, []).append(compile)
    for compiles in by_build.values():
        sources = frozenset(path for compile in compiles for path in compile.sources)
        if not compiles[0].build.variant.label or not any(
            c.config == compiles[0].config for c in groups.get(("", sources), ())
        ):
            groups.setdefault((compiles[0].build.variant.label, sources), []).extend(compiles)
    for (label, sources), compiles in list(groups.items())[: limits.HOVER_ROWS]:
        configs = listing(compile.config or "No build type" for compile in compiles) + f", with {label}" * bool(label)
        files = listing(sorted(map(snapshot.name, sources)), most=2)
        lines.append([Strong(configs), f": reaches {files} ({listing(compile.target for compile in compiles)})"])
    return lines + [["It reaches no CUDA compile."]] * (not reached)


def _stage(compile: Planned, flag: Flag, word: Span) -> str:
    options = (option for option in compile.line.meaning.options if compile.line.flags[option.value_at] is flag)
    passing = (BY_SPELLING.get(option.name) for option in options if word.text in option.passed_on())
    return next((option.stage for option in passing if option and option.effect is Effect.PASSES_ON), "")


def _target(snapshot: Snapshot, project: Project, name: Span, command: Command) -> list[Line]:
    if command.name in ("project", "set", "message", "option", "add_subdirectory", "if"):
        return []
    wanted = project.first.aliases.get(name.text, name.text)
    is_first = name.overlaps(command.arguments[0].span)
    compiles = [
        c
        for build in project.shown
        for c in build.compiles
        if c.target == wanted or (is_first and c.site.command is command)
    ]
    if not compiles or len({compile.target for compile in compiles}) > 1:
        return []
    sources = {path for compile in compiles for path in compile.sources}
    lines: list[Line] = [[Literal(compiles[0].target), f" \u00b7 {counted(len(sources), 'CUDA source')}"]]
    configs: dict[tuple[Piece, ...], list[str]] = {}
    for compile in compiles:
        configs.setdefault(tuple(_state(snapshot, project, compile, len(sources))), []).append(
            compile.config or "No build type"
        )
    return lines + [[Strong(listing(names)), *state] for state, names in list(configs.items())[: 2 * limits.HOVER_ROWS]]


def _state(snapshot: Snapshot, project: Project, compile: Planned, sources: int) -> Line:
    part = f" for {listing(map(snapshot.name, compile.sources), most=1)}" * (len(compile.sources) < sources)
    line: Line = [f": {LONG[compile.device]}{part}"]
    flag = compile.line.deciding_flag()
    if flag and flag.span and compile.device.has_lines:
        return [*line, ", by ", Literal(flag.text), " at ", link(snapshot, flag.span)]
    switch = project.switch_that_gives_lines(compile) if compile.device is Device.NONE else ""
    return [*line, "; turn it on with ", Literal(switch)] if switch else line
