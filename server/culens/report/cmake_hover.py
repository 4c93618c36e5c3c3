"""What is said about a flag or a target in CMake text."""

from __future__ import annotations

import re

from culens.cmake.generate import Planned
from culens.cmake.project import Project
from culens.cmake.syntax import Command, parse
from culens.nvcc.compile import Flag
from culens.nvcc.meaning import Device
from culens.nvcc.options import STAGES, SWITCHES, WITH_VALUE
from culens.nvcc.words import DEVICE_FLAGS, literal
from culens.report.document import Line, Literal, Piece, Strong, link
from culens.report.source_hover import Hover
from culens.report.states import LONG
from culens.text.source import Source, Span
from culens.text.spelling import counted, listing
from culens.text.traced import marks_of
from culens.workspace.projects import projects
from culens.workspace.snapshot import Snapshot

_DEVICE, _HOST = "the device compiler (cicc and ptxas)", "the host compiler only"
_MEANINGS = {
    "-G": (
        "Full device debug info. Turns device optimisation off, whatever -O says, so kernels run several times slower.",
        _DEVICE,
    ),
    "-lineinfo": ("Maps device code to source lines, for profilers and breakpoints. Changes no instruction.", _DEVICE),
    "-dopt": ("Keeps device optimisation on beside -G, which then equals -lineinfo.", _DEVICE),
    "-g": ("Debug info for host code. Kernels get none from it.", _HOST),
    "-O": ("The optimisation level of host code. Device code is optimised in any case, unless -G is given.", _HOST),
    "-src-in-ptx": ("Copies source lines into the PTX. Needs -lineinfo or -G.", _DEVICE),
    "-Xptxas": ("Passes the next options to ptxas, which turns PTX into machine code.", "ptxas"),
    "-Xcompiler": ("Passes the next options to the host compiler.", _HOST),
    "-dlto": ("Device link-time optimisation. Does not go with -G, unless -dopt=on is given.", "nvlink"),
    "-rdc": (
        "Relocatable device code. Each kernel keeps the debug info of its own object.",
        "the device compiler and nvlink",
    ),
    "-use_fast_math": ("Faster, less exact device arithmetic. Line info is kept.", _DEVICE),
    "-maxrregcount": ("Caps the registers of each thread.", "ptxas"),
    "-gencode": ("Builds for one more architecture. Each gets the same debug info.", _DEVICE),
    "-arch": ("The architecture to build for.", _DEVICE),
}
_MOST_LINES = 6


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
    name = SWITCHES.get(word.text) or WITH_VALUE.get(word.text) or ("-O" if re.fullmatch(r"-O\d", word.text) else "")
    if name not in _MEANINGS:
        return []
    reached = [
        (c, flag) for c in project.compiles for flag in c.line.flags if any(span == word for _, span in flag.marks)
    ]
    is_generator_switch = word.text == "-G" and not re.search(r"(?i)cuda|nvcc|compile|flags", command.span.text)
    if not reached and (word.text not in DEVICE_FLAGS or is_generator_switch or command.name in ("message", "option")):
        return []
    meaning, stage = _MEANINGS[name]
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
    for (label, sources), compiles in list(groups.items())[:_MOST_LINES]:
        configs = listing(compile.config or "No build type" for compile in compiles) + f", with {label}" * bool(label)
        files = listing(sorted(map(snapshot.name, sources)), most=2)
        lines.append([Strong(configs), f": reaches {files} ({listing(compile.target for compile in compiles)})"])
    return lines + [["It reaches no CUDA compile."]] * (not reached)


def _stage(compile: Planned, flag: Flag, word: Span) -> str:
    options = (option for option in compile.line.meaning.options if compile.line.flags[option.value_at] is flag)
    return next((STAGES.get(option.name, "") for option in options if word.text in option.passed_on()), "")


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
    return lines + [[Strong(listing(names)), *state] for state, names in list(configs.items())[: 2 * _MOST_LINES]]


def _state(snapshot: Snapshot, project: Project, compile: Planned, sources: int) -> Line:
    part = f" for {listing(map(snapshot.name, compile.sources), most=1)}" * (len(compile.sources) < sources)
    line: Line = [f": {LONG[compile.device]}{part}"]
    flag = compile.line.deciding_flag()
    if flag and flag.span and compile.device.has_lines:
        return [*line, ", by ", Literal(flag.text), " at ", link(snapshot, flag.span)]
    switch = project.switch_that_gives_lines(compile) if compile.device is Device.NONE else ""
    return [*line, "; turn it on with ", Literal(switch)] if switch else line
