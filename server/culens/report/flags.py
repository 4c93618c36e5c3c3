"""What each CUDA source gets, as a table and as JSON."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

from culens.cmake.generate import Planned
from culens.report.states import SHORT
from culens.report.terminal import Cell, Style, printable, table
from culens.text.spelling import counted, listing
from culens.toolchain.compile import CommandLine, Compile, Flag
from culens.toolchain.meaning import Device
from culens.workspace.projects import project_of, projects
from culens.workspace.snapshot import Snapshot


def _flag(snapshot: Snapshot, flag: Flag) -> dict[str, Any]:
    span = flag.span if flag.span and os.path.isabs(flag.span.path) else None
    row = {"text": flag.text, "path": span and snapshot.name(span.path), "line": span and span.line}
    return row | ({"certain": False} if flag.guard or flag.opaque else {})


def _is_recorded(compile: Compile) -> bool:
    return not isinstance(compile, Planned) or compile.recorded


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
            "recorded": _is_recorded(compile),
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
    switch = project_of(snapshot, compile).switch_that_gives_lines(compile) if isinstance(compile, Planned) else ""
    return f"turn on with {switch}" if switch else ""


def as_text(snapshot: Snapshot, compiles: Sequence[Compile], style: Style) -> Iterator[str]:
    groups: dict[tuple[str, str], dict[tuple[Device, str], list[Compile]]] = {}
    several = len(projects(snapshot)) > 1
    for compile in compiles:
        root = snapshot.name(compile.build.evaluation.root.source_dir) if isinstance(compile, Planned) else ""
        root = root if several and root != "." else ""
        groups.setdefault((root, compile.target), {}).setdefault(
            (compile.device, _decided_by(snapshot, compile)), []
        ).append(compile)
    rows: list[Sequence[Cell]] = []
    for (root, target), states in groups.items():
        everything = {source for group in states.values() for compile in group for source in compile.sources}
        name = f"{root}: {target}" if root else target or "(recorded)"
        for (device, reason), group in states.items():
            sources = list(dict.fromkeys(source for compile in group for source in compile.sources))
            few = len(sources) == 1 or (len(sources) < len(everything) and len(sources) < 4)
            files = listing(map(os.path.basename, sources)) if few else counted(len(sources), "file")
            configs = ", ".join(dict.fromkeys((c.config or "(no type)") + "*" * _is_recorded(c) for c in group))
            rows.append([(name, "bold"), configs, files, SHORT[device], reason])
            name = ""
    yield from table(("target", "configuration", "sources", "line info", "decided by"), rows, style)
    if any(map(_is_recorded, compiles)):
        yield "* as the build tree records it"
    for project in projects(snapshot):
        if project.cuda_switch:
            yield printable(
                f"CUDA is off by default{f' in {snapshot.name(project.root)}' * several}; this is with "
                f"{project.cuda_switch}."
            )
