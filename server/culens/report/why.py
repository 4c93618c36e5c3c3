"""Why a kernel has the state that it has, and what the flags predict for one that is not built."""

from collections.abc import Sequence

from culens import limits
from culens.model.compile import Compile
from culens.model.variant import Origin
from culens.queries.snapshot import Snapshot
from culens.report.document import Line, Literal, link
from culens.report.states import LONG, why_it_fails
from culens.text.source import Source
from culens.text.spelling import listing
from culens.toolchain.meaning import Device
from culens.workspace.code import included_paths
from culens.workspace.compiles import shown_compiles
from culens.workspace.freshness import how_to_refresh, is_mended
from culens.workspace.matching import Match
from culens.workspace.origins import compiles_behind, how_to_add_lineinfo
from culens.workspace.projects import build_of, config_that_gives, project_at, switch_that_gives


def why(snapshot: Snapshot, matches: Sequence[Match], path: str, says_to_rebuild: bool) -> list[Line]:
    """Explains the poorest copy."""
    binary, copy, _ = min(matches, key=lambda match: match.copy.device.has_lines)
    alike = [match.copy.symbol for match in matches if match.binary is binary and match.copy.device is copy.device]
    symbols = list(dict.fromkeys(alike))[: limits.HOVER_COPIES]
    compiles = [compile for symbol in symbols for compile in compiles_behind(snapshot, binary.path, path, symbol)]
    if not compiles:
        return [[how_to_add_lineinfo(snapshot, binary)]] if copy.device is Device.NONE else []
    if agreeing := [compile for compile in compiles if compile.device is copy.device]:
        first = agreeing[0]
        others = [compile.target for compile in agreeing if compile.target != first.target]
        more = [f" The same holds for {listing(others)}."] if others and copy.device is Device.NONE else []
        return [[*_by_its_flags(snapshot, first), *more]]
    predicted = compiles[0].device
    if predicted is Device.ERROR:
        return [_failing(snapshot, compiles[0])]
    if is_mended(snapshot, binary, copy, path):
        if not says_to_rebuild:
            return [[f"The flags now give {LONG[predicted]}."]]
        return [[f"The flags have changed, and now give {LONG[predicted]}: {how_to_refresh(snapshot, binary)}."]]
    if predicted is Device.UNKNOWN:
        return []
    system = project_at(snapshot, compiles[0].project).system
    advice = "Look at NVCC_APPEND_FLAGS and compiler wrappers."
    return [[f"Why: not by the {system} text, which gives {LONG[predicted]}. {advice}"]]


def failure(snapshot: Snapshot, compile: Compile) -> Line:
    """Why a compile does not build, as a clause."""
    reason, place = why_it_fails(compile)
    return [f"{reason} (", link(snapshot, place), ")"] if place else [reason]


def decided_by(snapshot: Snapshot, compile: Compile) -> Line:
    """Goes on from the state that a compile has or would have: with the flag that gives it, or a switch for lines."""
    flag, intended = compile.line.deciding_flag(), compile.line.intended
    if intended.has_lines:
        return [", by ", Literal(flag.text), " at ", link(snapshot, flag.span)] if flag and flag.span else []
    switch = switch_that_gives(snapshot, compile, Device.LINES)
    subject = "it" if intended is Device.NONE else "line info"
    return [f"; turn {subject} on with ", Literal(switch)] if switch else []


def _failing(snapshot: Snapshot, compile: Compile) -> Line:
    line: Line = [f"Target {compile.target} does not build now, since ", *failure(snapshot, compile)]
    return [*line, f". It would have {LONG[compile.line.intended]}", *decided_by(snapshot, compile), "."]


def _by_its_flags(snapshot: Snapshot, compile: Compile) -> Line:
    flag = compile.line.deciding_flag()
    if flag is None or compile.device is Device.NONE:
        return _why_not(snapshot, compile)
    line: Line = [f"Why: target {compile.target} gets ", Literal(flag.text)]
    if flag.span:
        line += [" from ", link(snapshot, flag.span)]
    elif flag.via:
        line.append(f" from {flag.via}")
    return [*line, "."]


def _why_not(snapshot: Snapshot, compile: Compile) -> Line:
    line: Line = [f"Why: target {compile.target}"]
    if compile.declared:
        line += [" (", link(snapshot, compile.declared), ")"]
    if suppressing := compile.line.meaning.suppression:
        return [*line, " gets ", Literal(suppressing[0][1]), "."]
    line += [" does not get ", Literal("-lineinfo"), "."]
    consumer = build_of(snapshot, compile).left_without_lines.get(compile.target)
    if consumer and (flag := consumer.line.deciding_flag()) and flag.span:
        line += [
            f" {consumer.target} has it (",
            link(snapshot, flag.span),
            "), but options do not flow to dependencies.",
        ]
    elif switch := switch_that_gives(snapshot, compile, Device.LINES):
        line += [" Configure with ", Literal(switch), "."]
    elif config := config_that_gives(snapshot, build_of(snapshot, compile).replace(compiles=[compile]), Device.LINES):
        line.append(f" It does in {config}.")
    return line


def prediction(snapshot: Snapshot, source: Source) -> list[Line]:
    predicted = [compile for compile in shown_compiles(snapshot) if compile.variant.origin is not Origin.RECORD]
    compiled = dict.fromkeys(path for compile in predicted for path in compile.sources)
    path = source.path
    if path not in compiled and not path.endswith(".cu"):  # a header has the flags of a source that includes it
        searched = list(compiled)[: limits.SOURCES_SEARCHED]
        path = next((other for other in searched if source.path in included_paths(snapshot, other)), "")
    own = [compile for compile in predicted if path in compile.sources]
    configs: dict[Device, list[str]] = {}
    for compile in own:
        configs.setdefault(compile.line.intended, []).append(compile.config or "a build with no type")
    unknown = configs.pop(Device.UNKNOWN, [])
    parts = [f"{LONG[device]} in {listing(names)}" for device, names in configs.items()]
    lines: list[Line] = [[f"The flags predict {'; '.join(parts)}."]] if parts else []
    if unknown:
        lines.append([f"Only a configure can tell the flags in {listing(unknown)}."])
    if failing := [compile for compile in own if compile.device is Device.ERROR]:
        where = listing(compile.config or "a build with no type" for compile in failing)
        lines.append([f"It does not build in {where}, since ", *failure(snapshot, failing[0]), "."])
    return lines
