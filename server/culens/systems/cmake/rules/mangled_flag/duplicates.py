"""An option and its value, of which CMake's de-duplication keeps only one."""

from collections.abc import Iterator

from culens.model.finding import Finding
from culens.systems.cmake.compiles import CMakeBuild
from culens.systems.cmake.flags import SplitPair
from culens.systems.cmake.rules.mangled_flag.finding import mangled
from culens.systems.cmake.syntax import Command, command_of
from culens.text.pattern import lazy
from culens.text.source import Edit, Span

_SEPARATOR = lazy(r'"?[\s;]+"?')


def check(build: CMakeBuild, reported: set[Command | None]) -> Iterator[Finding]:
    by_command: dict[Command | None, list[tuple[Span, SplitPair]]] = {}
    for pair in build.split_pairs:
        if (word := pair.option.span) and (command := command_of(word)) not in reported:
            by_command.setdefault(command, []).append((word, pair))
    for command, pairs in by_command.items():
        reported.add(command)
        word, (option, value, option_dropped) = pairs[0]
        dropped, left = (option, value) if option_dropped else (value, option)
        problem = (
            f"CMake removes duplicate options. Here it drops the repeated {dropped.text}, so {left.text} stands alone "
            "on the command line, and means something else."
        )
        changes = dict.fromkeys(filter(None, (_joined_to_its_value(other) for other, _ in pairs)))
        yield mangled(word, problem, "Join each option to its value with '='", list(changes), safe=False)


def _joined_to_its_value(option: Span) -> Edit | None:
    text = option.source.text
    separator = _SEPARATOR.match(text, option.end)
    if separator is None or separator[0].count('"') == 1 or text[separator.end() : separator.end() + 1] in "$)#":
        return None
    return Edit(Span(option.source, *separator.span()), "=")
