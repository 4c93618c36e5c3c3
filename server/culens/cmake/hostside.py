"""Device flags that reach a C or C++ compile, or the host link."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from culens.cmake.generate import Build
from culens.cmake.model import Target
from culens.cmake.sources import GENERATED
from culens.text.pattern import lazy
from culens.toolchain.compile import Flag
from culens.toolchain.options import DEVICE_FLAGS, FAIL_ON_HOST
from culens.toolchain.words import watched_in

_LINKER_VARIABLES = {
    "EXECUTABLE": "CMAKE_EXE_LINKER_FLAGS",
    "SHARED_LIBRARY": "CMAKE_SHARED_LINKER_FLAGS",
    "MODULE_LIBRARY": "CMAKE_MODULE_LINKER_FLAGS",
}
_UNDERSTANDS_THEM = lazy(r"nvcc|nvc\+\+|hipcc")


class HostUse(NamedTuple):
    build: Build
    target: Target
    flag: Flag
    stage: str
    """'C', 'CXX' or 'link'."""

    @property
    def fails(self) -> bool:
        """When it only compiles, gcc takes -lineinfo for a library and says nothing."""
        return self.stage == "link" or self.flag.text in FAIL_ON_HOST


def host_uses(build: Build) -> Iterator[HostUse]:
    evaluation = build.evaluation
    written = {write.name for write in evaluation.writes if watched_in(write.new)}
    written |= {name for name, value in build.variant.defines if watched_in(value)}
    if all(name.startswith(("CMAKE_CUDA_", "CUDA_NVCC_")) for name in written) or "Kokkos" in evaluation.packages:
        return
    for target, sources in build.sources.items():
        directory = target.site.directory
        if _UNDERSTANDS_THEM.search(evaluation.final(directory, "CMAKE_CXX_COMPILER")):
            continue
        stages = {"link": _link_flags(build, target, sources)} if target.kind in _LINKER_VARIABLES else {}
        for language in ("C", "CXX"):
            if sources.get(language) and language in evaluation.languages:
                stages[language] = list(build.flags.of_target(target, language).flags)
                for properties in filter(None, map(directory.source_properties.get, sources[language])):
                    stages[language] += build.flags.of_source(target, properties, language).flags
        for stage, flags in stages.items():
            for before, flag in zip([Flag(""), *flags], flags, strict=False):
                if flag.text in DEVICE_FLAGS and not flag.guard and not before.text.startswith("-X"):
                    yield HostUse(build, target, flag, stage)


def _link_flags(build: Build, target: Target, sources: dict[str, list[str]]) -> list[Flag]:
    site = target.site
    maker, context = build.flags.maker(site), build.flags.context(site, "HOST_LINK", target)
    variable = _LINKER_VARIABLES[target.kind]
    flags = maker.each(context.items(build.flags.usage.entries(target, "LINK_OPTIONS")), "LINK_OPTIONS")
    flags += maker.each(context.items(target.properties.get("LINK_LIBRARIES", [])), "LINK_LIBRARIES")
    flags += [flag for entry in target.properties.get("LINK_FLAGS", ()) for flag in maker.string(entry, "LINK_FLAGS")]
    flags += maker.string(build.evaluation.final(site.directory, variable), variable)
    if sources.get("CXX") or sources.get(GENERATED):
        flags += build.flags.of_variables(site, "CXX").flags
    return flags
