"""Which files are CMake's own, and what hovers and fixes need to know about their syntax."""

import re

from culens.model.system import Syntax
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.presets import presets
from culens.systems.cmake.project import projects
from culens.systems.cmake.roots import roots
from culens.systems.cmake.syntax import argument_of, command_of, has_cmake_name, is_cmake, parse
from culens.text.source import Edit, Source, Span


def syntax_of(snapshot: Snapshot, source: Source) -> Syntax | None:
    if has_cmake_name(source.path):
        return _CMakeSyntax()
    if source.path.endswith(".json"):
        return Syntax() if any(source in presets(snapshot, root).sources for root in roots(snapshot)) else None
    # A header of nothing but macro calls parses as CMake too, so a project must really have included it.
    if is_cmake(source) and any(source.path in project.build_files(snapshot) for project in projects(snapshot)):
        return _CMakeSyntax()
    return None


class _CMakeSyntax(Syntax):
    comment = "#"

    def statement_at(self, source: Source, offset: int) -> Span | None:
        command = parse(source).command_at(offset)
        return command.span if command else None

    def may_end_in_a_comment(self, line: Span) -> bool:
        return argument_of(line.just_after) is None

    def count_errors(self, source: Source) -> int:
        return len(parse(source).errors)

    def words_at(self, source: Source, offset: int) -> Span | None:
        argument = argument_of(Span(source, offset, offset))
        return argument.content if argument else None

    def may_be_for_a_compiler(self, word: Span) -> bool:
        command = command_of(word)
        if command is None or command.name in ("message", "option"):
            return False
        # cmake itself takes -G, for a generator.
        return word.text != "-G" or re.search(r"(?i)cuda|nvcc|compile|flags", command.span.text) is not None

    def laid_out(self, files: Files, edit: Edit) -> Edit:
        from culens.systems.cmake.fixes.formatting import laid_out

        return laid_out(edit, files)
