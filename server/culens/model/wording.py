"""Phrases that several messages use."""

from collections.abc import Iterable, Sequence

from culens.model.compile import Compile
from culens.model.variant import Origin, Variant
from culens.text.spelling import listing
from culens.toolchain.meaning import Device
from culens.toolchain.options import DEVICE_DEBUG

SLOW = "turns device optimisation off, so kernels run several times slower (6 times in one measurement)"
NO_LINES = "the profiler and compute-sanitizer show no source lines"


def cost_of_missing(flag: str) -> str:
    return "breakpoints in kernels do not bind" if flag in DEVICE_DEBUG else NO_LINES


def targets(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(name for name in names if name))
    if not unique:
        return "its CUDA sources"
    return f"target {unique[0]}" if len(unique) == 1 else f"targets {listing(unique)}"


def targets_are(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(name for name in names if name))
    return f"{targets(unique)} {'is' if len(unique) == 1 else 'are'}"


def with_variant(text: str, variant: Variant) -> str:
    return f"{text} (with {variant.label})" if variant.label else text


def scope(compiles: Sequence[Compile]) -> str:
    """'target app in Release and RelWithDebInfo', with the variant if the default one is not concerned."""
    variant = compiles[0].variant
    if variant.origin is Origin.RECORD and len(compiles) > 1:
        return f"{len(compiles):,} compiles"
    if variant.origin in (Origin.RECORD, Origin.COMMENT):
        return "this command"
    alike = [compile for compile in compiles if compile.variant == variant]
    configs = listing(compile.config or "a build with no type" for compile in alike)
    return with_variant(f"{targets(compile.target for compile in alike)} in {configs}", variant)


def outcome(compiles: Sequence[Compile]) -> str:
    """What a broken flag does to these compiles."""
    fails = all(compile.device is Device.ERROR for compile in compiles)
    return f"{'the build fails' if fails else 'it silently has no effect'} for {scope(compiles)}"
