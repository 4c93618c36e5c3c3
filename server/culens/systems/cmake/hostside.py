"""Device flags that reach a C or C++ compile, or the host link."""

import os
from collections.abc import Iterator

from culens.model.compile import HostUse
from culens.systems.cmake.compiles import CMakeBuild
from culens.systems.cmake.evaluation import Evaluation, Target
from culens.systems.cmake.host_scripts import host_programs
from culens.systems.cmake.sources import GENERATED, WRAPPED, Sources
from culens.systems.cmake.targetflags import TargetFlags
from culens.text.pattern import lazy
from culens.text.traced import marks_of
from culens.toolchain.command_line import Flag
from culens.toolchain.options import DEVICE_FLAGS
from culens.toolchain.words import has_watched

LINKER_VARIABLES = {
    "EXECUTABLE": "CMAKE_EXE_LINKER_FLAGS",
    "SHARED_LIBRARY": "CMAKE_SHARED_LINKER_FLAGS",
    "MODULE_LIBRARY": "CMAKE_MODULE_LINKER_FLAGS",
}
_COMPILERS = {"C": "C compiler", "CXX": "C++ compiler"}
_UNDERSTANDS_THEM = lazy(r"nvcc|nvc\+\+|hipcc")


def host_uses(build: CMakeBuild) -> Iterator[HostUse]:
    evaluation = build.evaluation
    written = {write.name for write in evaluation.writes if has_watched(write.new)}
    written |= {name for name, value in build.variant.defines if has_watched(value)}
    if all(name.startswith(("CMAKE_CUDA_", "CUDA_NVCC_")) for name in written):
        return
    target_flags = build.target_flags()
    for target, sources in build.sources.items():
        if target.kind not in LINKER_VARIABLES and sources.keys().isdisjoint(_COMPILERS):
            continue
        directory = target.site.directory
        if host_takes_nvcc_options(evaluation, target):
            continue
        if target.kind in LINKER_VARIABLES and WRAPPED not in sources:
            for flag in _device_flags(link_flags(target_flags, target, sources)):
                yield HostUse(build, target.name, flag, "host link", is_link=True)
        for language, compiler in _COMPILERS.items():
            if sources.get(language) and language in evaluation.languages:
                flags = list(target_flags.of_target(target, language).flags)
                for properties in filter(None, map(directory.source_properties.get, sources[language])):
                    flags += target_flags.of_source(target, properties, language).flags
                for flag in _device_flags(flags):
                    yield HostUse(build, target.name, flag, compiler, is_link=False)


def host_takes_nvcc_options(evaluation: Evaluation, target: Target) -> bool:
    """Whether what stands in for the host's tools may understand them, or hand them to nvcc."""
    if evaluation.cxx_wraps_nvcc or "Kokkos" in evaluation.packages:
        return True
    programs = host_programs(evaluation, target)
    return any(word in evaluation.nvcc_scripts or _UNDERSTANDS_THEM.search(os.path.basename(word)) for word in programs)


def _device_flags(flags: list[Flag]) -> Iterator[Flag]:
    """Those that are certain, and that no `-X` option passes on to another tool."""
    for before, flag in zip([Flag(""), *flags], flags, strict=False):
        if flag.text in DEVICE_FLAGS and not flag.guard and not before.text.startswith("-X"):
            yield flag


def link_flags(target_flags: TargetFlags, target: Target, sources: Sources) -> list[Flag]:
    site = target.site
    maker, context = target_flags.maker(site), target_flags.context(site, "HOST_LINK", target)
    variable = LINKER_VARIABLES[target.kind]
    flags = maker.each(context.items(target_flags.usage.entries(target, "LINK_OPTIONS")), "LINK_OPTIONS")
    with_flags = list(filter(marks_of, target.properties.get("LINK_LIBRARIES", ())))
    flags += maker.each(context.items(with_flags), "LINK_LIBRARIES")
    flags += [flag for entry in target.properties.get("LINK_FLAGS", ()) for flag in maker.string(entry, "LINK_FLAGS")]
    flags += maker.string(target_flags.evaluation.final(site.directory, variable), variable)
    if sources.get("CXX") or sources.get(GENERATED):
        flags += target_flags.of_variables(site, "CXX").flags
    return flags
