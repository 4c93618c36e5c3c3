"""Pairs a switch that is tested and never declared with one that is declared and never tested."""

import re

from culens.model import heuristics
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.rules import text_search
from culens.systems.cmake.rules.typos import Typo, is_never_set
from culens.systems.cmake.switches import flag_switches
from culens.systems.cmake.syntax import Command, parse
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.toolchain.options import DEVICE_DEBUG

_FILLERS = frozenset({"enable", "enabled", "en", "with", "use", "build", "cuda", "gpu", "nvcc", "opt", "option"})
_ON_THE_DEVICE = lazy(r"\b(?:cuda|gpu|device|kernels?|nvcc|nsight|ncu|nvprof)\b")
_LINES = lazy(r"line ?(?:info|number|table)|(?:source|src) lines?\b")
_SOMETHING_ELSE = lazy(r"\b(?:log|print|output|message|verbos|assert|check|trac|nvtx|timer|sync|host|cmake)")
_BOOLEAN_ENTRY = lazy(r"\bCACHE\s+BOOL\b")
_DECLARES = ("option", "cmake_dependent_option")


def declared_instead(project: EvaluatedProject, tested: str, flag: str) -> Typo | None:
    """`tested` guards the flag. It is a fault only beside one switch that is meant for that flag and does nothing."""
    first = project.first
    if first.incomplete or tested.startswith("CMAKE_") or tested in first.declared:
        return None
    declarations = (command for source in first.sources.values() for command in source.derived(_declarations))
    alike = {
        command.arguments[0].text for command in declarations if _is_the_same_switch(project, command, tested, flag)
    }
    meant = [name for name in alike if name in first.declared and not text_search.is_read(project, name)]
    if len(meant) != 1 or not is_never_set(project, tested) or text_search.is_passed_by_the_user(project, tested):
        return None
    if not _is_for(_words(tested), flag) and not _is_a_switch(project, tested):
        return None
    return Typo(tested, meant[0], f"nothing sets {tested}, and nothing tests the switch that is declared, {meant[0]}")


def _is_a_switch(project: EvaluatedProject, name: str) -> bool:
    """Not WIN32 or a package's result, which also guard flags."""
    return any(name == switch for own in project.baseline_builds for switch, _ in flag_switches(own.evaluation))


def _declarations(source: Source) -> tuple[Command, ...]:
    """A forced cache entry is no switch: it sets one of another project."""
    found = []
    for command in parse(source).commands:
        is_an_entry = command.name == "set" and _BOOLEAN_ENTRY.search(command.inner_text)
        arguments = command.arguments if command.name in _DECLARES or is_an_entry else []
        if arguments and arguments[-1].text != "FORCE" and not arguments[0].text.startswith("CMAKE_"):
            found.append(command)
    return tuple(found)


def _is_the_same_switch(project: EvaluatedProject, declaration: Command, tested: str, flag: str) -> bool:
    name = declaration.arguments[0].text
    help_text = declaration.arguments[-1 if declaration.name == "set" else min(1, len(declaration.arguments) - 1)].text
    if re.search(rf"(?<![\w-]){re.escape(flag)}(?![\w-])", help_text):
        return True
    fillers = _FILLERS.union(_words(project.first.cache.get("CMAKE_PROJECT_NAME", "")).split())
    declared_words, tested_words = (set(_words(each).split()) - fillers for each in (name, tested))
    has_its_words = bool(declared_words) and declared_words == tested_words
    has_its_purpose = _describes(f"{_words(name)} {_words(help_text)}", tested, flag)
    return (has_its_words or has_its_purpose) and not _may_be_a_dependencys(project, name)


def _describes(words: str, tested: str, flag: str) -> bool:
    """A bare "debug" or "profile" is enough only if the tested name says the same."""
    if not _is_for(words, flag) or _SOMETHING_ELSE.search(words):
        return False
    return bool(_LINES.search(words) or _ON_THE_DEVICE.search(words)) or _is_for(_words(tested), flag)


def _may_be_a_dependencys(project: EvaluatedProject, name: str) -> bool:
    """Whether it starts with the name of something that the project finds or fetches."""
    prefix = name.partition("_")[0].lower()
    commands = text_search.commands_matching(
        project, r"(?i)\b(?:find_package|fetchcontent_\w+|cpm\w+|add_subdirectory)\b"
    )
    return prefix not in _FILLERS and any(prefix in _words(command.inner_text).split() for command in commands)


def _is_for(words: str, flag: str) -> bool:
    if flag in DEVICE_DEBUG:
        return heuristics.asks_for_debugging(words)
    return "profil" in words or _LINES.search(words) is not None


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text.lower()))
