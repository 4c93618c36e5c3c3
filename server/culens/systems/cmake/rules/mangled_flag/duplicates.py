"""An option and its value, of which CMake's de-duplication keeps only one."""

from collections.abc import Iterator

from culens.model.finding import Finding
from culens.systems.cmake.changes import JoinToValues
from culens.systems.cmake.compiles import CMakeBuild
from culens.systems.cmake.flags import SplitPair
from culens.systems.cmake.rules.mangled_flag.finding import mangled
from culens.systems.cmake.syntax import Command, command_of
from culens.text.source import Span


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
        title, options = "Join each option to its value with '='", [other for other, _ in pairs]
        yield mangled(word, problem, JoinToValues(title=title, compiles=build.compiles, options=options))
