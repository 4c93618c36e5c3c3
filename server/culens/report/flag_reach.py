"""The lines of a flag's hover that say which files it reaches, and what was not judged."""

import shlex
from collections.abc import Iterable, Sequence

from culens import limits
from culens.model.compile import Compile
from culens.model.gap import Hides
from culens.model.system import Project
from culens.model.variant import Origin, Variant
from culens.queries.snapshot import Snapshot
from culens.report.document import Line, Literal, Strong, link
from culens.text.source import Span
from culens.text.spelling import counted, listing


def judged_compiles(snapshot: Snapshot, reading: Sequence[Project], word: Span) -> list[Compile]:
    """Those that get a flag. `reading` are the projects that read its file."""
    builds = [build for project in reading for build in project.builds(snapshot)]
    compiles = [compile for build in builds for compile in build.compiles]
    return [compile for compile in compiles if any(flag.holds(word) for flag in compile.line.flags)]


def describe(snapshot: Snapshot, reading: Sequence[Project], word: Span, reached: Sequence[Compile]) -> list[Line]:
    """`reached` are its judged compiles. A trace also knows those of the builds that the settings leave out."""
    traces = [trace for project in reading if (trace := project.traces(snapshot).get(word))]
    judged = {compile.build_key for compile in reached}
    unjudged = [compile for trace in traces for compile in trace.compiles if compile.build_key not in judged]
    lines = _rows(snapshot, word, reached)
    if not reached:
        lines.append([f"No CUDA compile is known to get it in {_judged_configs(snapshot, reading)}."])
    if unjudged:
        lines += [["In builds that are not judged:"], *_rows(snapshot, word, unjudged)]
    elif not reached:
        lines.append(_doubt(snapshot, reading))
    return lines


def _judged_configs(snapshot: Snapshot, reading: Sequence[Project]) -> str:
    configs = [_config(build.config) for project in reading for build in project.builds(snapshot)]
    return listing(configs, most=limits.HOVER_NAMES, last=" or ") or "the builds that were judged"


def _config(name: str) -> str:
    return name or "No build type"


def _doubt(snapshot: Snapshot, reading: Sequence[Project]) -> Line:
    """Why a flag that was seen to reach nothing may still do so."""
    for project in reading:
        for gap in project.gaps(snapshot):
            if gap.hides is Hides.COMPILES:
                return ["One may still get it: culens could not follow ", link(snapshot, gap.span), "."]
    return ["One may get it in a configuration, with switches or on a platform that was not judged."]


def _rows(snapshot: Snapshot, word: Span, compiles: Iterable[Compile]) -> list[Line]:
    groups = _grouped(compiles)
    lines = [_row(snapshot, word, group) for group in groups[: limits.HOVER_ROWS]]
    if rest := groups[limits.HOVER_ROWS :]:
        count = counted(len(rest), "more set-up")
        lines.append([f"And {count}; for the next, run ", _command(rest[0][0].variant)])
    return lines


def _grouped(compiles: Iterable[Compile]) -> list[list[Compile]]:
    """By variant and set of files. Another variant is left out where it repeats the default one."""
    by_build: dict[tuple[str, Variant, str], list[Compile]] = {}
    for compile in compiles:
        by_build.setdefault(compile.build_key, []).append(compile)
    groups: dict[tuple[Variant, frozenset[str]], list[Compile]] = {}
    by_default = set()
    for (_, variant, config), own in by_build.items():
        sources = frozenset(path for compile in own for path in compile.sources)
        if variant.origin is Origin.DEFAULT:
            by_default.add((sources, config))
        elif (sources, config) in by_default:
            continue
        groups.setdefault((variant, sources), []).extend(own)
    return list(groups.values())


def _row(snapshot: Snapshot, word: Span, compiles: Sequence[Compile]) -> Line:
    variant = compiles[0].variant
    configs = listing((_config(compile.config) for compile in compiles), most=limits.HOVER_NAMES)
    heading = f"{configs}, with {variant.label}" if variant.label else configs
    names = sorted({snapshot.name(path) for compile in compiles for path in compile.sources})
    targets = list(dict.fromkeys(compile.target for compile in compiles))
    files = listing(names, most=limits.HOVER_NAMES)
    holding = [flag for compile in compiles for flag in compile.line.flags if flag.holds(word)]
    verb = "may reach" if all(flag.guard for flag in holding) else "reaches"
    line: Line = [Strong(heading), f": {verb} {files} ({listing(targets, most=limits.HOVER_NAMES)})"]
    if max(len(names), len(targets)) > limits.HOVER_NAMES + 1:  # a listing never ends in "1 more"
        line += [". For all, run ", _command(variant)]
    return line


def _command(variant: Variant) -> Literal:
    """The table of --flags counts the files of a target, so only JSON names them all."""
    words = ["culens", "--flags", "--format", "json"]
    if variant.origin is Origin.PRESET:
        words += ["--preset", variant.name]
    elif variant.switch:
        words.append("-D" + "=".join(variant.switch))
    return Literal(shlex.join(words))
