"""A generator expression that is split before it is evaluated, or is never closed."""

from collections.abc import Iterator

from culens import limits
from culens.model import wording
from culens.model.change import Change
from culens.model.finding import Finding
from culens.model.search import by_command_line, search
from culens.systems.cmake import genex
from culens.systems.cmake.changes import QuoteExpressions
from culens.systems.cmake.channels import OPTIONS
from culens.systems.cmake.compiles import CMakeCompile, only_cmake
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Place
from culens.systems.cmake.rules.mangled_flag.finding import mangled
from culens.systems.cmake.syntax import NO_COMMAND, command_of
from culens.text.source import Span
from culens.text.traced import holds_word
from culens.toolchain.command_line import CommandLine, Flag
from culens.toolchain.words import is_watched


def check(project: EvaluatedProject) -> Iterator[Finding]:
    for word, flag, compiles in search(by_command_line(project.compiles()).items(), _unevaluated):
        yield _finding(word, flag, only_cmake(compiles))


def _unevaluated(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    for at, flag in enumerate(line.flags):
        if flag.via == OPTIONS and flag.text.startswith("$<") and not flag.guard:
            closing = [piece for piece in line.flags[at + 1 : at + limits.SPLIT_EXPRESSION_PIECES] if ">" in piece.text]
            words = [word for piece in (flag, *closing) for _, word in piece.marks]
            yield next((word for word in words if is_watched(word.text)), flag.span), flag


def _finding(word: Span, flag: Flag, compiles: list[CMakeCompile]) -> Finding:
    writes = (write for write in compiles[0].evaluation.writes if write.place is Place.DIRECTORY)
    command = next((write.site.command for write in writes if holds_word(write.new, word)), None) or command_of(word)
    if command and not command.span.overlaps(word):
        word = [*genex.split_expressions(command), command.name_span][0]
    if command and command.span.text.count("$<") > command.span.text.count(">"):
        problem = f"This generator expression is never closed, so the build fails for {wording.scope(compiles)}."
        return mangled(word, problem, Change(title="Add the missing '>'", compiles=compiles))
    problem = (
        f"This generator expression is split before it is evaluated, so nvcc is given '{flag.text}' and the build "
        f"fails for {wording.scope(compiles)}."
    )
    title = "Quote it, with semicolons between the flags"
    return mangled(word, problem, QuoteExpressions(title=title, compiles=compiles, command=command or NO_COMMAND))
