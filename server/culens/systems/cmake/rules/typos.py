"""Finds the typo that keeps a condition from holding."""

import re
from typing import NamedTuple

from culens.model import heuristics
from culens.model.compile import STANDARD_CONFIGS
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.rules import text_search
from culens.text.spelling import near_miss, squashed


class Typo(NamedTuple):
    written: str
    meant: str
    reason: str
    """Why the condition cannot hold as it is written."""
    switch: str = ""
    """The switch that is tested by mistake, if it is one."""


def in_expression(project: EvaluatedProject, kind: str, names: list[str]) -> Typo | None:
    """In a generator expression such as `$<kind:names>`."""
    if kind == "COMPILE_LANGUAGE":
        return _in_languages(names)
    if kind == "COMPILE_LANG_AND_ID":
        return _in_languages(names[:1]) or _in_compilers(names[1:])
    if kind == "CUDA_COMPILER_ID":
        return _in_compilers(names)
    return next(filter(None, (_in_config(project, name, minds_case=kind != "CONFIG") for name in names)), None)


def in_comparison(project: EvaluatedProject, subject: str, test: str, value: str) -> Typo | None:
    """In three successive words of an `if`."""
    if subject == "CMAKE_BUILD_TYPE" and test == "EQUAL":
        return Typo(test, "STREQUAL", "EQUAL compares numbers")
    if test not in ("STREQUAL", "MATCHES") or not value.isidentifier():
        return None
    if subject == "CMAKE_CUDA_COMPILER_ID":
        return _in_compilers([value])
    matches_a_part = test == "MATCHES" and any(value in config for config in STANDARD_CONFIGS)
    if subject != "CMAKE_BUILD_TYPE" or matches_a_part:
        return None
    typo = _in_config(project, value, minds_case=True)
    return None if typo and _is_used_as_build_type(project, value) else typo


def in_option(project: EvaluatedProject, name: str) -> Typo | None:
    options = [other for other, (kind, _) in project.first.declared.items() if kind == "BOOL"]
    meant = near_miss(name, [*options, "CMAKE_BUILD_TYPE"])
    if meant is None or re.sub(r"\D", "", meant) != re.sub(r"\D", "", name) or not is_never_set(project, name):
        return None
    if meant not in options:
        return Typo(name, meant, f"nothing sets {name}; the variable is called {meant}", name)
    # An option that is tested under its own name too is another switch, unless only punctuation differs.
    is_tested = any(command.name in ("if", "elseif") for command in text_search.commands_naming(project, meant))
    if is_tested and squashed(meant) != squashed(name):
        return None
    return Typo(name, meant, f"nothing sets {name}; the option is called {meant}", name)


def is_never_set(project: EvaluatedProject, name: str) -> bool:
    first = project.first
    if name in first.cache or name in first.declared or name in first.root.variables:
        return False
    for command in text_search.commands_naming(project, name):
        may_set_it = command.name not in ("if", "elseif", "endif", "else")
        if may_set_it and any(argument.text == name for argument in command.arguments):
            return False
    return True


def _in_languages(names: list[str]) -> Typo | None:
    wrong = next((name for name in names if name.upper() in ("CUDA", "CU", "NVCC")), None)
    return Typo(wrong, "CUDA", "the language is called CUDA, in capitals") if wrong and "CUDA" not in names else None


def _in_compilers(names: list[str]) -> Typo | None:
    wrong = next((name for name in names if name.upper() in ("NVCC", "NVIDIA", "CUDA")), None)
    return Typo(wrong, "NVIDIA", "nvcc's compiler id is NVIDIA") if wrong and "NVIDIA" not in names else None


def _in_config(project: EvaluatedProject, name: str, minds_case: bool) -> Typo | None:
    configs = [*project.configs, *STANDARD_CONFIGS]
    if name in configs or (not minds_case and name.upper() in map(str.upper, configs)):
        return None
    meant = near_miss(name, configs) or {"RELWITHDEBUGINFO": "RelWithDebInfo"}.get(name.upper())
    if meant is None:
        return None
    if meant.upper() == name.upper():
        return Typo(name, meant, f"the comparison minds case, and the configuration is spelled {meant}")
    return Typo(name, meant, f"no configuration is called {name}")


def _is_used_as_build_type(project: EvaluatedProject, name: str) -> bool:
    """A project that offers or passes `DEBUG` means it."""
    for command in text_search.commands_matching(project, rf"(?<!\w){name}(?!\w)"):
        text = " ".join(argument.text for argument in command.arguments)
        gives_it = re.search(rf"(?:BUILD_TYPE[=: ]+(?:STRING=)?|STRINGS.*?)[\\\"']*\b{name}\b", text, re.S)
        if gives_it and not (command.name == "message" and heuristics.warns_against(text)):
            return True
    return any(name in heuristics.values_passed(source, "BUILD_TYPE") for source in text_search.starting_files(project))
