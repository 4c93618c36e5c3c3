"""What is said about a flag or a target in a build file."""

import re
from collections.abc import Sequence

from culens import limits
from culens.model.compile import Compile
from culens.model.system import Project, Syntax
from culens.queries.snapshot import Snapshot
from culens.report import flag_reach
from culens.report.document import Hover, Line, Literal, Piece, Strong
from culens.report.states import LONG
from culens.report.why import decided_by, failure
from culens.text.source import Source, Span
from culens.text.spelling import counted, listing
from culens.toolchain.command_line import CommandLine
from culens.toolchain.meaning import Device
from culens.toolchain.options import BY_SPELLING, DEVICE_FLAGS, Effect, Stage
from culens.workspace.projects import build_syntax_of, projects


def hover_in_build_file(snapshot: Snapshot, source: Source, offset: int) -> Hover | None:
    syntax = build_syntax_of(snapshot, source)
    if syntax is None or syntax.statement_at(source, offset) is None:
        return None
    reading = [project for project in projects(snapshot) if source.path in project.build_files(snapshot)]
    if word := syntax.flag_at(source, offset):
        lines = _flag(snapshot, reading, syntax, word) if reading else []
        return Hover(word, lines) if lines else None
    for project in reading:
        if target := project.target_at(snapshot, source, offset):
            return Hover(target[0], _target(snapshot, target[1]))
    return None


def _flag(snapshot: Snapshot, reading: Sequence[Project], syntax: Syntax, word: Span) -> list[Line]:
    option = BY_SPELLING.get("-O" if re.fullmatch(r"-O\d", word.text) else word.text)
    if option is None or not option.description:
        return []
    reached = flag_reach.judged_compiles(snapshot, reading, word)
    if not reached and not (word.text in DEVICE_FLAGS and syntax.may_be_for_a_compiler(word)):
        return []
    meaning = option.description
    stage = f"{option.stage} only" if option.stage is Stage.HOST_COMPILER else option.stage
    if reached and (passed_to := _passed_to(reached[0].line, word)):
        meaning, stage = f"It is passed on to {passed_to}, so nvcc itself does not act on it.", passed_to
    where = flag_reach.describe(snapshot, reading, word, reached)
    return [[Literal(word.text), f" \u00b7 read by {stage}"], [meaning], *where]


def _passed_to(line: CommandLine, word: Span) -> Stage | None:
    for given in line.meaning.options:
        option = BY_SPELLING.get(given.name)
        is_in_its_value = line.flags[given.value_at].holds(word)
        if option and option.effect is Effect.PASSES_ON and is_in_its_value and word.text in given.passed_on():
            return option.stage
    return None


def _target(snapshot: Snapshot, compiles: Sequence[Compile]) -> list[Line]:
    sources = {path for compile in compiles for path in compile.sources}
    configs: dict[tuple[Piece, ...], list[str]] = {}
    for compile in compiles:
        state = _state(snapshot, compile, is_whole_target=len(compile.sources) >= len(sources))
        configs.setdefault(tuple(state), []).append(compile.config or "No build type")
    lines: list[Line] = [[Literal(compiles[0].target), f" \u00b7 {counted(len(sources), 'CUDA source')}"]]
    for pieces, names in list(configs.items())[: 2 * limits.HOVER_ROWS]:
        lines.append([Strong(listing(names)), *pieces])
    return lines


def _state(snapshot: Snapshot, compile: Compile, is_whole_target: bool) -> Line:
    intended, fails = compile.line.intended, compile.device is Device.ERROR
    line: Line = [": does not build" if fails else f": {LONG[intended]}"]
    if not is_whole_target:
        line.append(f" for {listing(map(snapshot.name, compile.sources), most=1)}")
    if fails:
        line += [", since ", *failure(snapshot, compile), f". It would have {LONG[intended]}"]
    return [*line, *decided_by(snapshot, compile)]
