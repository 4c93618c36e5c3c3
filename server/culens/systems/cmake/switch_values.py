"""Chooses what culens gives to a variable that it turns on.

`ON` suits a variable that is only tested. Where the project also uses its text, as in `-arch=sm_${GPU}`, the user would
give something else, and culens must not blame the project for a value of its own making.
"""

import re
from collections.abc import Iterable, Iterator

from culens.model.variant import SOME_PATH, SOME_VALUE, Define
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.evaluation import Evaluation
from culens.systems.cmake.own_files import cmake_files
from culens.systems.cmake.syntax import Command, parse
from culens.text.pattern import lazy
from culens.text.source import Source

_CONDITIONS = ("if", "elseif", "while")
_TAKES_NO_TEXT = ("message", "option", "cmake_dependent_option", "add_feature_info", "else", "endif")
_TAKES_NAMES = ("list", "foreach", "separate_arguments")
_COMPARED_AS_A_NUMBER = lazy(r'(\w+)\}?"?\s+(?:VERSION_)?(?:LESS|GREATER|EQUAL)')
_ONLY_A_TRUTH = lazy(r"\$<BOOL:\$\{\w+\}>|\b(?:-?D)?([A-Z]\w*_\w+)(?::BOOL)?=\$\{\1\}")
"""A test in a generator expression, or a switch that is handed on under its own name."""
_AS_AN_ARCHITECTURE = lazy(r"""(?:\b(?:sm|compute)_|-arch(?:itecture)?[=\s]+|CUDA_ARCHITECTURES\s+"?)\$\{(\w+)\}""")
_NEVER_MADE_UP = lazy(rf"OFF|{SOME_PATH}|native|all|.*\d\d.*")
"""Off, unknown already, or an architecture that the project names."""


def with_fitting_values(snapshot: Snapshot, evaluation: Evaluation, switches: Iterable[Define]) -> list[Define]:
    """The same switches, with `SOME_VALUE` where a value would be made up."""
    found = []
    for name, value in dict.fromkeys(switches):
        found.append((name, SOME_VALUE if _is_made_up(snapshot, evaluation, name, value) else value))
    return list(dict.fromkeys(found))


def _is_made_up(snapshot: Snapshot, evaluation: Evaluation, name: str, value: str) -> bool:
    if _NEVER_MADE_UP.fullmatch(value):
        return False
    # Even an option() may be meant to hold an architecture, and a word from MATCHES or a help text is none.
    if any(name in source.derived(_used_as_architectures) for source in evaluation.sources.values()):
        return True
    kind, _ = evaluation.declared.get(name, ("", ""))
    if kind == "BOOL":
        return False
    sources = _sources_naming(snapshot, evaluation, name)
    if value != "ON":
        return any(name in source.derived(_used_as_architectures) for source in sources)
    if not sources:  # its name is put together, as ${PROJECT_NAME}_ARCH is, and so are its uses
        return name in evaluation.declared
    return any(name in source.derived(_used_as_text) for source in sources)


def _sources_naming(snapshot: Snapshot, evaluation: Evaluation, name: str) -> list[Source]:
    """A use may lie in a file that only runs once the variable is on."""
    others = map(snapshot.files.read, cmake_files(snapshot, evaluation.root.source_dir))
    return [source for source in (*evaluation.sources.values(), *others) if source and name in source.text]


def _used_as_architectures(source: Source) -> frozenset[str]:
    return frozenset(_AS_AN_ARCHITECTURE.findall(source.text))


def _used_as_text(source: Source) -> frozenset[str]:
    return frozenset(name for command in parse(source).commands for name in _read_by(command))


def _read_by(command: Command) -> Iterator[str]:
    if command.name in _CONDITIONS:
        yield from _COMPARED_AS_A_NUMBER.findall(command.inner_text)
    elif command.name not in _TAKES_NO_TEXT:
        yield from re.findall(r"\$(?:CACHE)?\{(\w+)\}", _ONLY_A_TRUTH.sub("", command.inner_text))
        if command.name in _TAKES_NAMES:
            yield from (argument.text for argument in command.arguments[1:])
