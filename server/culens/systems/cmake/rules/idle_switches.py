"""Pairs a switch that is tested and never declared with one that is declared and never tested."""

from culens.model import heuristics
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.rules import text_search
from culens.systems.cmake.rules.typos import Typo, is_never_set
from culens.systems.cmake.switches import flag_switches
from culens.systems.cmake.syntax import Command, parse
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.toolchain.options import DEVICE_DEBUG

_BRINGS_IN_CODE = r"(?i)\b(?:find_package|fetchcontent_\w+|cpm\w+|add_subdirectory)\b"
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
    if not heuristics.is_named_for(tested, flag in DEVICE_DEBUG) and not _is_a_switch(project, tested):
        return None
    reason = f"nothing sets {tested}, and nothing tests the switch that is declared, {meant[0]}"
    return Typo(tested, meant[0], reason, tested)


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
    own_name = project.first.cache.get("CMAKE_PROJECT_NAME", "")
    is_alike = heuristics.is_the_same_switch(name, help_text, tested, own_name, flag in DEVICE_DEBUG)
    if not is_alike and not heuristics.help_names_flag(help_text, flag):
        return False
    return heuristics.is_named_after(name, own_name) or not _may_be_a_dependencys(project, name)


def _may_be_a_dependencys(project: EvaluatedProject, name: str) -> bool:
    """Whether outside code runs that could test it, or it is named after something that the project brings in."""
    if any(evaluation.last_foreign_step >= 0 for evaluation in project.evaluations):
        return True
    commands = text_search.commands_matching(project, _BRINGS_IN_CODE)
    return any(heuristics.is_named_after(name, command.inner_text) for command in commands)
