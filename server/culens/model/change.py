"""What a rule wants to become true. The project's build system turns a change into edits."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from culens.model.compile import Build, Compile, HostUse
from culens.queries.frozen import Frozen
from culens.text.source import Edit, Span
from culens.toolchain.arguments import GivenOption
from culens.toolchain.command_line import CommandLine, Flag, Route


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    safe: bool
    """It changes no generated instruction in a build that worked before."""


class Change(Frozen):
    title: str
    """A build system may give its fix a more exact one."""
    safe: bool
    project: str = ""
    """The `path` of the project that is asked for the edits."""
    otherwise: "Change | None" = None
    """What to offer instead if the project has no edits for this."""

    def as_fix(self, edits: Iterable[Edit]) -> Fix:
        return Fix(self.title, tuple(edits), self.safe)


class Rewrite(Change):
    """Needs no project: a word is respelled, or a build system's own rule has worked out the edits."""

    edits: Sequence[Edit]


class RemoveFlag(Change):
    word: Span


class RemovePassedFlag(Change):
    """A word goes from what `-Xptxas` or its like pass on; the option goes too if it passes nothing else."""

    line: CommandLine
    option: GivenOption
    word: Span


class GiveToNvcc(Change):
    """A word that is passed on to another stage is given to nvcc itself, as `flag`."""

    line: CommandLine
    option: GivenOption
    word: Span
    flag: str


class AddBeside(Change):
    """`flag` reaches the compiles that `word` reaches. `argument` is how the word reaches one of them."""

    word: Span
    argument: Flag
    flag: str


class KeepToDebug(Change):
    """A word reaches Debug alone; as `spelling`, if that is given."""

    word: Span
    spelling: str = ""


class KeepOut(Change):
    """A word no longer reaches the builds of `compiles`, and still reaches those of `keeping`."""

    word: Span
    compiles: Sequence[Compile]
    keeping: Sequence[Compile]


class KeepOptionOut(Change):
    """An option of the first compile, or the one word that it passes on, no longer reaches these compiles."""

    option: GivenOption
    passed: str
    compiles: Sequence[Compile]


class KeepFromHost(Change):
    word: Span
    uses: Sequence[HostUse]


class AddToTarget(Change):
    """The target of these compiles gets a flag, in their builds and in no others."""

    flag: str
    compiles: Sequence[Compile]


class AddToBuild(Change):
    flag: str
    build: Build


class AddToSource(Change):
    """The first source of a build gets a flag, in that configuration."""

    flag: str
    build: Build


class AddSwitch(Change):
    """The project gets a switch, off by default, that gives a flag to everything."""

    name: str
    description: str
    flag: str
    build: Build


class SeparateFlags(Change):
    """The flags that have run together in `argument` become arguments of their own."""

    word: Span
    argument: Flag
    compile: Compile


class AddSpace(SeparateFlags):
    """They have nothing between them."""


class RemoveCommas(SeparateFlags):
    """They have commas between them."""


class SplitArgument(SeparateFlags):
    """They have spaces between them, which nothing splits at."""


class RefusedArchitecture(NamedTuple):
    word: Span
    line: CommandLine
    option: GivenOption
    name: str

    @property
    def is_from_list(self) -> bool:
        """Whether the build system made the option from a plain number."""
        return self.line.flag(self.option).route is Route.ARCHITECTURES


class RespellArchitectures(Change):
    refused: Sequence[RefusedArchitecture]


class DropArchitectures(Change):
    """If none would be left, the nearest that the toolkit accepts takes their place."""

    refused: Sequence[RefusedArchitecture]
