"""What CMake's own rules want to become true. `fixes.editor` proposes the edits."""

from collections.abc import Sequence

from culens.model.change import Aim, Change, reaching, staying_without
from culens.model.compile import Compile
from culens.systems.cmake import genex
from culens.systems.cmake.compiles import only_cmake
from culens.systems.cmake.evaluation import SkippedBranch, Write
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.traces import CMakeTrace
from culens.text.source import Span
from culens.text.traced import offset_of
from culens.toolchain.command_line import Flag


class ReviveFlags(Change):
    """Flags that reach nothing reach the compiles that they were meant for, in the builds where they are written."""

    trace: CMakeTrace
    """That of the first one."""
    neighbours: Sequence[Span] = ()
    """The others."""
    only_these_targets: bool = False
    """A variable would give them to too many."""

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        trace, flag = self.trace, self.trace.word.text
        written_in = {write.evaluation for write in (*trace.stores, *trace.drops)}
        elsewhere = [compile for compile in only_cmake(judged) if compile.evaluation not in written_in]
        stored = (write.new for write in trace.writes())
        has_condition = any(genex.expressions_around(value, offset_of(value, trace.word)) for value in stored)
        return [reaching(flag, self.compiles)._replace(all_of_them=not has_condition), staying_without(flag, elsewhere)]


class OutliveOverwrite(ReviveFlags):
    overwrite: Write


class OutliveScope(ReviveFlags):
    last: Command
    """The last command in the function, block or directory that has to do with them."""


class ComeInTime(ReviveFlags):
    taker: Command
    """It has taken the flags before these are set."""


class GiveByConfiguration(Change):
    """A flag under a test of CMAKE_BUILD_TYPE reaches that configuration under every generator."""

    word: Span
    branch: SkippedBranch
    config: str

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [reaching(self.word.text, self.compiles)]


class KeepDefaults(Change):
    """A configuration's variable holds CMake's defaults again, beside the flag that displaced them."""

    word: Span
    write: Write | None
    """None for a preset."""
    defaults: Sequence[str]

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [Aim(flag, self.compiles) for flag in self.defaults]


class PassProjectFlags(Change):
    """The compiles of a custom command get the debug flag that targets get."""

    command: Command
    flags: Sequence[Flag | None]
    """One for each compile."""

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        pairs = list(zip(self.compiles, self.flags, strict=True))
        without = [compile for compile, flag in pairs if flag is None]
        given = [Aim(flag.text, [compile]) for compile, flag in pairs if flag]
        return [*given, staying_without("-G", without), staying_without("-lineinfo", without)]


class MakeDefaultBuildType(Change):
    command: Command


class EnableCuda(Change):
    """It is about no compile, since there is none yet."""

    top_file: str

    @property
    def project(self) -> str:
        return self.top_file


class SetArchitecturesInTime(Change):
    command: Command
    taker: Command


class MoveArchitectures(Change):
    """The compiles are built for the architectures of a setting that they do not read."""

    write: Write
    following: Sequence[Command]
    """The commands beside it that add more."""
    architectures: Sequence[str]
    """As CMAKE_CUDA_ARCHITECTURES spells them."""
    replace_the_default: bool
    """The compiles have none of the project's own so far."""
    alters: tuple[str, ...] = ("-gencode", "-arch", "-code")

    @property
    def options(self) -> list[str]:
        """What CMake makes of them."""
        return [
            f"-gencode=arch=compute_{name},code=[compute_{name},sm_{name}]" if name[0].isdigit() else f"-arch={name}"
            for name in self.architectures
        ]

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [Aim(option, self.compiles) for option in self.options]


class UseSpaces(Change):
    """A string of flags holds no semicolon."""

    word: Span
    write: Write | None
    """None for a preset."""


class EvaluateExpression(Change):
    """A generator expression moves from a string of flags to where it is evaluated."""

    write: Write


class QuoteExpressions(Change):
    command: Command


class JoinToValues(Change):
    """Options become one argument with their values, so that de-duplication cannot part them."""

    options: Sequence[Span]


class SplitVariable(Change):
    """A variable is a list by the time that a command reads it."""

    name: str
    reader: Command
