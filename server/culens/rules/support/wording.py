"""Phrases that several messages use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from culens.cmake.fates import Fate
from culens.cmake.generate import Planned
from culens.cmake.model import Place, Write
from culens.rules.finding import Related
from culens.text.spelling import listing
from culens.toolchain.compile import Compile, System
from culens.toolchain.meaning import Device
from culens.toolchain.options import DEVICE_DEBUG

SLOW = "turns device optimisation off, so kernels run several times slower (6 times in one measurement)"
NO_LINES = "the profiler and compute-sanitizer show no source lines"


def cost_of_missing(flag: str) -> str:
    return "breakpoints in kernels do not bind" if flag in DEVICE_DEBUG else NO_LINES


def targets(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(name for name in names if name))
    return f"target{'s' * (len(unique) > 1)} {listing(unique)}" if unique else "its CUDA sources"


def scope(compiles: Sequence[Compile]) -> str:
    """'target app in Release and RelWithDebInfo', with the variant if the default one is not concerned."""
    first = compiles[0]
    if not isinstance(first, Planned):
        return "this command" if first.system is System.COMMENT or len(compiles) == 1 else f"{len(compiles):,} compiles"
    planned = [c for c in compiles if isinstance(c, Planned) and c.build.variant == first.build.variant]
    label = first.build.variant.label
    configs = listing(compile.config or "a build with no type" for compile in planned)
    return f"{targets(compile.target for compile in planned)} in {configs}" + f" (with {label})" * bool(label)


def outcome(compiles: Sequence[Compile]) -> tuple[str, bool]:
    """What a broken flag does to these compiles, and whether they all fail."""
    fails = all(compile.device is Device.ERROR for compile in compiles)
    return f"{'the build fails' if fails else 'it silently has no effect'} for {scope(compiles)}", fails


def destination(write: Write) -> str:
    if write.place is Place.TARGET:
        return f"{write.name} of target {write.owner}"
    return f"the {write.place}'s {write.name}" if write.place in (Place.DIRECTORY, Place.SOURCE) else write.name


def way(fate: Fate | None) -> tuple[Related, ...]:
    """The commands that carried a flag on from where it was written."""
    writes = [write for write in fate.way() if not write.site.command.span.overlaps(fate.word)] if fate else []
    return tuple(Related(write.site.command.name_span, f"put into {destination(write)} here") for write in writes[:6])
