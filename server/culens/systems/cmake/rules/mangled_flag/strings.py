"""A semicolon or a generator expression in a value that CMake pastes into the command as it is."""

from collections.abc import Iterator

from culens import limits
from culens.model import wording
from culens.model.finding import Finding
from culens.systems.cmake.changes import EvaluateExpression, UseSpaces
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.flags import breaks_the_shell
from culens.systems.cmake.rules.mangled_flag.finding import mangled
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.targetflags import BrokenString
from culens.systems.cmake.uncertain import readable
from culens.text.paths import is_under
from culens.text.source import Span
from culens.text.traced import holds_word, marks_of
from culens.toolchain.meaning import Device
from culens.toolchain.words import is_watched

_USE_SPACES = "Separate the flags with spaces"
_NO_LIST = "a string, not a list: the semicolon ends the shell command"


def check(project: EvaluatedProject, build: CMakeBuild, reported: set[Command | None]) -> Iterator[Finding]:
    for broken in build.broken_strings:
        failing = [c for c in build.compiles if c.site.directory.within(broken.directory) and c.device is Device.ERROR]
        if not failing:
            continue
        in_preset = next((span for _, span in marks_of(broken.value) if span.path.endswith(".json")), None)
        if in_preset and broken.fault == ";" and ";" in dict(build.variant.defines).get(broken.variable, ""):
            yield _in_preset(in_preset, broken.variable, failing)
        for write in build.evaluation.writes:
            if _breaks(write, broken) and write.site.command not in reported:
                reported.add(write.site.command)
                yield _in_command(write, broken, _in_all_configs(project, build, broken) or failing)


def _breaks(write: Write, broken: BrokenString) -> bool:
    """Whether a write certainly brings the fault in, and what it wrote is still there in the end."""
    if write.name != broken.variable or write.site.guard or write.place is Place.KEPT_CACHE:
        return False
    adds_one = write.new.count(broken.fault) > write.old.count(broken.fault) and bool(breaks_the_shell(write.new))
    return adds_one and all(holds_word(broken.value, word) for _, word in marks_of(write.new)[-1:])


def _in_all_configs(project: EvaluatedProject, build: CMakeBuild, broken: BrokenString) -> list[CMakeCompile]:
    failing = []
    for other in project.judged:
        has_it = any((own.variable, own.value) == (broken.variable, broken.value) for own in other.broken_strings)
        if has_it and other.variant == build.variant:
            below = [compile for compile in other.compiles if is_under(compile.folder, broken.directory.source_dir)]
            failing += [compile for compile in below if compile.device is Device.ERROR]
    return failing


def _in_command(write: Write, broken: BrokenString, failing: list[CMakeCompile]) -> Finding:
    own = [span for _, span in marks_of(write.new) if write.site.command.span.overlaps(span)]
    span = next(iter([word for word in own if is_watched(word.text)] or own), write.site.command.name_span)
    becomes = f"{write.name} becomes '{readable(write.new).strip()[-limits.EXCERPT_WIDTH // 2 :]}'"
    fails = f"so the build fails for {wording.scope(failing)}"
    if broken.fault == ";":
        change = UseSpaces(title=_USE_SPACES, compiles=failing, word=span, write=write)
        return mangled(span, f"{becomes}. It is {_NO_LIST}, {fails}.", change)
    problem = f"{becomes}. Generator expressions are not evaluated there, {fails}."
    title = "Write it where it takes effect"
    return mangled(span, problem, EvaluateExpression(title=title, compiles=failing, write=write))


def _in_preset(word: Span, variable: str, failing: list[CMakeCompile]) -> Finding:
    problem = f"{variable} is {_NO_LIST}, so the build fails for {wording.scope(failing)}."
    return mangled(word, problem, UseSpaces(title=_USE_SPACES, compiles=failing, word=word, write=None))
