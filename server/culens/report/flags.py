"""What each CUDA source gets, as a table and as JSON."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from culens import limits
from culens.model.compile import Compile
from culens.queries.snapshot import Snapshot
from culens.report.states import SHORT, why_it_fails
from culens.report.terminal import Cell, Style, printable, table
from culens.text.source import Span
from culens.text.spelling import counted, listing
from culens.toolchain.command_line import CommandLine, Flag
from culens.toolchain.meaning import Device
from culens.workspace.projects import cuda_switches, projects, switch_that_gives

_OF_A_TREE = "cmake"
"""The system of a compile that only a build tree records."""


def _flag(snapshot: Snapshot, flag: Flag) -> dict[str, Any]:
    span = flag.span if flag.span and os.path.isabs(flag.span.path) else None
    row = {"text": flag.text, "path": span and snapshot.name(span.path), "line": span and span.line}
    return row | ({"certain": False} if flag.guard or flag.opaque else {})


def as_json(snapshot: Snapshot, compiles: Sequence[Compile]) -> str:
    flags: dict[CommandLine, list[dict[str, Any]]] = {}
    systems = {project.path: project.system.lower() if project.folder else "other" for project in projects(snapshot)}
    rows = []
    for compile in compiles:
        if compile.line not in flags:
            flags[compile.line] = [_flag(snapshot, flag) for flag in compile.line.flags]
        shared = {
            "target": compile.target,
            "config": compile.config,
            "system": systems.get(compile.project, _OF_A_TREE),
            "device": compile.device,
            "intended": compile.line.intended,
            "recorded": compile.recorded,
        }
        rows += [
            json.dumps({"source": snapshot.name(source), **shared, "flags": flags[compile.line]})
            for source in compile.sources
        ]
    return '{"compiles": [' + ",".join("\n  " + row for row in rows) + "\n]}"


def _decided_by(snapshot: Snapshot, compile: Compile) -> str:
    """What gives it the state that it has or would have; or else how to get lines."""
    flag, intended = compile.line.deciding_flag(), compile.line.intended
    if intended.has_lines:
        return f"{flag.text}  {snapshot.place(flag.span) if flag.span else flag.via}" if flag else ""
    switch = switch_that_gives(snapshot, compile, Device.LINES)
    parts = []
    if intended is Device.UNKNOWN and compile.device is Device.UNKNOWN:
        # No build tree records a custom command, which is the one kind whose output is predicted.
        parts.append("only its binary tells" if compile.output else "configure once to tell")
    return "; ".join([*parts, f"turn on with {switch}"] if switch else parts)


def _state(compile: Compile) -> tuple[str, str]:
    text, role = SHORT[compile.device]
    if compile.device is Device.ERROR:
        text += f"; would be {SHORT[compile.line.intended][0]}"
    return text, role


def _failures(snapshot: Snapshot, by_target: dict[str, list[Compile]]) -> Iterator[str]:
    """A line for each reason why something does not build."""
    by_reason: dict[str, tuple[Span | None, list[str]]] = {}
    for target, compiles in by_target.items():
        for compile in compiles:
            if compile.device is Device.ERROR:
                reason, place = why_it_fails(compile)
                by_reason.setdefault(reason, (place, []))[1].append(target)
    for reason, (place, targets) in by_reason.items():
        verb = "does" if len(set(targets)) == 1 else "do"
        where = f"{snapshot.place(place)}: " if place else ""
        yield printable(f"{where}{listing(targets)} {verb} not build: {reason}.")


def as_text(snapshot: Snapshot, compiles: Sequence[Compile], style: Style) -> Iterator[str]:
    with_folders = [project for project in projects(snapshot) if project.folder]
    folders = {project.path: snapshot.name(project.folder) for project in with_folders if len(with_folders) > 1}
    by_target: dict[str, list[Compile]] = {}
    for compile in compiles:
        folder = folders.get(compile.project, ".")
        name = compile.target if folder == "." else f"{folder}: {compile.target}"
        by_target.setdefault(name or "(recorded)", []).append(compile)
    rows = [row for name, own in by_target.items() for row in _rows(snapshot, name, own)]
    yield from table(("target", "configuration", "sources", "line info", "decided by"), rows, style)
    if any(compile.recorded for compile in compiles):
        yield "* as the build tree records it"
    yield from _failures(snapshot, by_target)
    for project in with_folders:
        if switches := cuda_switches(snapshot, project):
            where = f" in {folders[project.path]}" if folders else ""
            yield printable(f"CUDA is off by default{where}; this is with {switches}.")


def _rows(snapshot: Snapshot, target: str, compiles: list[Compile]) -> Iterator[Sequence[Cell]]:
    """One for each state of a target, and its cause."""
    groups: dict[tuple[tuple[str, str], str], list[Compile]] = {}
    for compile in compiles:
        groups.setdefault((_state(compile), _decided_by(snapshot, compile)), []).append(compile)
    total = len({source for compile in compiles for source in compile.sources})
    for (state, cause), group in groups.items():
        sources = list(dict.fromkeys(source for compile in group for source in compile.sources))
        is_exception = len(sources) < total and len(sources) <= limits.NAMED_FILES
        if len(sources) == 1 or is_exception:
            files = listing(map(os.path.basename, sources))
        else:
            files = counted(len(sources), "file")
        yield [(target, "bold"), ", ".join(dict.fromkeys(map(_config_cell, group))), files, state, cause]
        target = ""


def _config_cell(compile: Compile) -> str:
    name = compile.config or "(no type)"
    return name + "*" if compile.recorded else name
