"""Which of a target's sources are compiled, and as what."""

from collections.abc import Mapping, Sequence

from culens.systems.cmake.commands.findcuda import OBJECT_SUFFIX
from culens.systems.cmake.conditions import is_true
from culens.systems.cmake.evaluation import Target
from culens.systems.cmake.host_scripts import words_of
from culens.systems.cmake.targetflags import TargetFlags
from culens.systems.cmake.uncertain import has_unknown, readable
from culens.toolchain.launchers import launches_nvcc

UNKNOWN = "unknown"
"""Stands for the language of a source that may be CUDA, and whose name is not known."""
GENERATED = "generated"
"""The same for an object that FindCUDA makes."""
WRAPPED = "wrapped"
"""The same for a C++ source that a wrapper hands to nvcc as CUDA."""
_LANGUAGES = {"cu": "CUDA", "c": "C"} | dict.fromkeys(("cpp", "cc", "cxx", "c++", "C", "CPP"), "CXX")


Sources = Mapping[str, Sequence[str]]
"""A target's sources by their language."""


def may_vary(entries: Sequence[str]) -> bool:
    """Whether a target's source entries may depend on the configuration."""
    return any("$<" in entry and "$<TARGET_OBJECTS:" not in entry for entry in entries)


def by_language(target: Target, flags: TargetFlags) -> Sources:
    entries = flags.usage.entries(target, "SOURCES")
    directory, maker = target.site.directory, flags.maker(target.site)
    found: dict[str, dict[str, None]] = {}
    for item in flags.context(target.site, "CUDA", target).items(entries):
        for _, name in maker.forms(item):
            suffix = name.rpartition(".")[2]
            language = GENERATED if name.endswith(OBJECT_SUFFIX) else _LANGUAGES.get(suffix)
            if has_unknown(name) and (language == "CUDA" or has_unknown(suffix)):
                language = UNKNOWN
            if language is None and not directory.source_properties:
                continue
            path = directory.resolve(name)
            if properties := directory.source_properties.get(path):
                language = readable("".join(properties.get("LANGUAGE", ()))) or language
                if is_true(readable("".join(properties.get("HEADER_FILE_ONLY", ())))):
                    continue
            found.setdefault(language or "", {})[path] = None
    if "CXX" in found and _is_launched_through_nvcc(target, flags):
        found[WRAPPED] = found.pop("CXX")
    wrapped = {path.removesuffix(OBJECT_SUFFIX) for path in found.get(GENERATED, ())}
    return {language: [path for path in paths if path not in wrapped] for language, paths in found.items()}


def _is_launched_through_nvcc(target: Target, flags: TargetFlags) -> bool:
    evaluation, directory = flags.evaluation, target.site.directory
    if evaluation.cxx_wraps_nvcc:
        return True
    if evaluation.nvcc_scripts and any(map(evaluation.nvcc_scripts.get, words_of(target.get("CXX_COMPILER_LAUNCHER")))):
        return True
    scopes = (target.properties, directory.properties, evaluation.global_properties)
    launchers = [entry for scope in scopes for entry in scope.get("RULE_LAUNCH_COMPILE", ())]
    launchers += target.properties.get("CXX_COMPILER_LAUNCHER", ())
    if not launchers:
        return False
    definitions = (flag.text for flag in flags.definitions(target, "CXX"))
    return launches_nvcc(readable(" ".join(launchers)).replace(";", " ").split(), definitions)
