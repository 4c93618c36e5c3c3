"""Separates flags that have run together into one argument, and joins what has come apart."""

import re
from collections.abc import Sequence

from culens.systems.cmake.channels import OPTIONS
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluation import Place
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.genex import split_expressions
from culens.systems.cmake.syntax import Command, argument_of, command_of
from culens.systems.cmake.traces import CMakeTrace
from culens.text.pattern import lazy
from culens.text.source import Edit, Span
from culens.toolchain.command_line import Flag
from culens.toolchain.options import WITH_VALUE

_SEPARATOR = lazy(r'"?[\s;]+"?')


def add_space(word: Span) -> list[Edit]:
    argument = argument_of(word)
    if argument is None:
        return []
    if argument.quoted:
        return [Edit(word.just_before, " ")]
    at = word.start - argument.start
    return [Edit(argument.span, f'"{argument.text[:at]} {argument.text[at:]}"')]


def remove_commas(word: Span, flag: Flag) -> list[Edit]:
    command, argument = command_of(word), argument_of(word)
    if command is None or argument is None or flag.text not in argument.text:
        return []
    trailing = re.finditer(r""",(?=[\s;")])""", command.span.text)
    changes = [Edit(command.span.part(*comma.span()), "") for comma in trailing]
    flags, start = flag.text.rstrip(","), argument.text.index(flag.text)
    if "," not in flags:
        return changes
    if flag.is_list_item or flag.via.startswith("CUDA_NVCC"):
        separator = ";"
    elif argument.quoted:
        separator = " "
    else:
        separator = "\\ "
    return [*changes, Edit(argument.content.part(start, start + len(flags)), flags.replace(",", separator))]


def split_argument(trace: CMakeTrace, flag: Flag, compile: CMakeCompile) -> list[Edit]:
    command, writes = command_of(trace.word), trace.writes()
    passing = writes[-1].site.command if writes else command  # the command that hands the value to the compile
    if flag.via != OPTIONS and not (writes and writes[-1].place is Place.SOURCE):
        passing = compile.site.command
    has_shell = flag.via == OPTIONS and compile.evaluation.minimum >= (3, 12)
    if command and passing is command and (at := command.span.text.find(flag.text)) >= 0:
        span, words = command.span.part(at, at + len(flag.text)), flag.text.removeprefix("SHELL:").split()
        if has_shell and any(word in WITH_VALUE for word in words):  # or de-duplication could part a pair
            return [Edit(span, "SHELL:" + flag.text.strip())]
        separator = '" "' if command.name.startswith("add_custom") else ";"
        return [Edit(span, separator.join(words))]
    for write in writes:
        if passing and f"${{{write.name}}}" in passing.inner_text and ";" not in write.new:
            return _pass_as_a_list(write.name, passing, has_shell)
    return []


def _pass_as_a_list(name: str, passing: Command, has_shell: bool) -> list[Edit]:
    reference = f"${{{name}}}"
    argument = next((argument for argument in passing.arguments if reference in argument.text), None)
    if argument is None:  # only a comment names it
        return []
    if has_shell:
        return [Edit(argument.span, '"' + argument.text.replace(reference, "SHELL:" + reference) + '"')]
    listed = edits.call("separate_arguments", f'{name}_LIST UNIX_COMMAND "{reference}"', passing)
    text = argument.text.replace(reference, f"${{{name}_LIST}}")
    return [
        edits.insert_before(passing.span, [listed]),
        Edit(argument.span, text if passing.name.startswith("add_custom") else f'"{text}"'),
    ]


def join_to_values(options: Sequence[Span]) -> list[Edit]:
    joining = []
    for option in dict.fromkeys(options):
        text = option.source.text
        separator = _SEPARATOR.match(text, option.end)
        if separator and separator[0].count('"') != 1 and text[separator.end() : separator.end() + 1] not in "$)#":
            joining.append(Edit(Span(option.source, *separator.span()), "="))
    return joining


def quote_expressions(command: Command) -> list[Edit]:
    return [Edit(span, '"' + re.sub(r"\s+", ";", span.text) + '"') for span in split_expressions(command)]


def split_variable(name: str, reader: Command) -> list[Edit]:
    return [edits.insert_before(reader.span, [edits.call("separate_arguments", name, reader)])]
