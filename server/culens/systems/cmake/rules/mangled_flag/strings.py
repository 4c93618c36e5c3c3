"""A semicolon or a generator expression in a value that CMake pastes into the command as it is."""

import re
from collections.abc import Iterator

from culens import limits
from culens.model import wording
from culens.model.finding import Finding
from culens.systems.cmake import genex
from culens.systems.cmake.arguments import Argument
from culens.systems.cmake.channels import Kind, flags_variable
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.conditions import FOR_CUDA, under
from culens.systems.cmake.fixes.removing import remove
from culens.systems.cmake.flags import breaks_the_shell
from culens.systems.cmake.rules.mangled_flag.finding import mangled
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.targetflags import BrokenString
from culens.systems.cmake.uncertain import readable
from culens.text.paths import is_under
from culens.text.source import Edit, Span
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
        return mangled(span, f"{becomes}. It is {_NO_LIST}, {fails}.", _USE_SPACES, _as_string(write))
    problem = f"{becomes}. Generator expressions are not evaluated there, {fails}."
    return mangled(span, problem, "Write it where it takes effect", _moved_out(write))


def _in_preset(word: Span, variable: str, failing: list[CMakeCompile]) -> Finding:
    text = word.source.text
    value = Span(word.source, text.rfind('"', 0, word.start) + 1, text.find('"', word.end))
    changes = [Edit(value, value.text.replace(";", " "))] if ";" in value.text else []
    problem = f"{variable} is {_NO_LIST}, so the build fails for {wording.scope(failing)}."
    return mangled(word, problem, _USE_SPACES, changes)


def _as_string(write: Write) -> list[Edit]:
    command, name = write.site.command, write.name
    texts = [argument.text for argument in command.arguments]
    first = 2 if command.name == "list" else 1
    last = next((at for at, text in enumerate(texts) if text in ("CACHE", "PARENT_SCOPE")), len(texts))
    values = " ".join(texts[first:last]).replace(";", " ")
    is_literal = "$" not in values.replace(f"${{{name}}}", "") and '"' not in values and "#" not in command.inner_text
    if is_literal and command.name == "list" and texts[0] == "APPEND":
        return [edits.replace(command.span, [edits.append(name, values, command)])]
    if is_literal and command.name == "set" and first < last:
        return [_as_one_argument(command.arguments[first:last])]
    if write.place is Place.VARIABLE:
        replacing = edits.call("string", f'REPLACE ";" " " {name} "${{{name}}}"', command)
        return [edits.insert_after(command.span, [replacing])]
    if command.name == "set_property" and name in texts and "$" not in "".join(texts[texts.index(name) :]):
        return [_as_one_argument(command.arguments[texts.index(name) + 1 :])]
    lists = [argument for argument in command.arguments if argument.quoted and ";" in argument.text]
    return [Edit(argument.content, argument.text.replace(";", " ")) for argument in lists if "-" in argument.text]


def _as_one_argument(arguments: list[Argument]) -> Edit:
    text = " ".join(argument.text for argument in arguments).replace(";", " ")
    return Edit(Span(arguments[0].source, arguments[0].start, arguments[-1].end), f'"{text}"')


def _moved_out(write: Write) -> list[Edit]:
    """Moves a generator expression to a configuration's variable, or to the compile options."""
    command = write.site.command
    expression = next((node for node in genex.parse(command.span.text) if isinstance(node, genex.Expression)), None)
    if expression is None or write.place is not Place.VARIABLE or write.site.local:
        return []
    span = command.span.part(expression.start, expression.end)
    by_config = re.fullmatch(r"\$<\$<CONFIG:(\w+)>:([^$<>]*)>", span.text)
    if by_config and write.site.cuda_enabled:
        line = edits.append(flags_variable(Kind.NATIVE, by_config[1]), by_config[2].replace(";", " "), command)
    else:
        line = edits.call("add_compile_options", f'"{under(FOR_CUDA, span.text.replace(" ", ";"))}"', command)
    return remove([span], [line])
