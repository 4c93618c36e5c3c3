"""What each CUDA source gets, as a table and as JSON."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from culens import limits
from culens.model.compile import Compile
from culens.queries.snapshot import Snapshot
from culens.report.states import SHORT
from culens.report.terminal import Cell, Style, printable, table
from culens.text.spelling import counted, listing
from culens.toolchain.command_line import CommandLine, Flag
from culens.toolchain.meaning import Device
from culens.workspace.projects import cuda_switches, projects, switch_that_gives


def _flag(snapshot: Snapshot, flag: Flag) -> dict[str, Any]:
    span = flag.span if flag.span and os.path.isabs(flag.span.path) else None
    row = {"text": flag.text, "path": span and snapshot.name(span.path), "line": span and span.line}
    return row | ({"certain": False} if flag.guard or flag.opaque else {})


def as_json(snapshot: Snapshot, compiles: Sequence[Compile]) -> str:
    flags: dict[CommandLine, list[dict[str, Any]]] = {}
    rows = []
    for compile in compiles:
        if compile.line not in flags:
            flags[compile.line] = [_flag(snapshot, flag) for flag in compile.line.flags]
        shared = {
            "target": compile.target,
            "config": compile.config,
            "device": compile.device,
            "recorded": compile.recorded,
        }
        rows += [
            json.dumps({"source": snapshot.name(source), **shared, "flags": flags[compile.line]})
            for source in compile.sources
        ]
    return '{"compiles": [' + ",".join("\n  " + row for row in rows) + "\n]}"


def _decided_by(snapshot: Snapshot, compile: Compile) -> str:
    flag = compile.line.deciding_flag()
    if compile.device is Device.ERROR:
        return "see culens --check"
    if compile.device is Device.UNKNOWN:
        return "configure once to tell"
    if flag and compile.device is not Device.NONE:
        return f"{flag.text}  {snapshot.place(flag.span) if flag.span else flag.via}"
    switch = switch_that_gives(snapshot, compile, Device.LINES)
    return f"turn on with {switch}" if switch else ""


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
    for project in with_folders:
        if switches := cuda_switches(snapshot, project):
            where = f" in {folders[project.path]}" if folders else ""
            yield printable(f"CUDA is off by default{where}; this is with {switches}.")


def _rows(snapshot: Snapshot, target: str, compiles: list[Compile]) -> Iterator[Sequence[Cell]]:
    """One for each state of a target, and its cause."""
    groups: dict[tuple[Device, str], list[Compile]] = {}
    for compile in compiles:
        groups.setdefault((compile.device, _decided_by(snapshot, compile)), []).append(compile)
    total = len({source for compile in compiles for source in compile.sources})
    for (device, cause), group in groups.items():
        sources = list(dict.fromkeys(source for compile in group for source in compile.sources))
        is_exception = len(sources) < total and len(sources) <= limits.NAMED_FILES
        if len(sources) == 1 or is_exception:
            files = listing(map(os.path.basename, sources))
        else:
            files = counted(len(sources), "file")
        yield [(target, "bold"), ", ".join(dict.fromkeys(map(_config_cell, group))), files, SHORT[device], cause]
        target = ""


def _config_cell(compile: Compile) -> str:
    name = compile.config or "(no type)"
    return name + "*" if compile.recorded else name
