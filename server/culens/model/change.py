"""What a rule wants to become true. The project's build system proposes edits for it, and `fixes` proves them."""

from collections.abc import Sequence
from typing import NamedTuple

from culens.model.compile import Compile, HostUse
from culens.model.variant import Define
from culens.queries.frozen import Frozen
from culens.text.source import Edit, Span
from culens.toolchain.arguments import GivenOption
from culens.toolchain.command_line import CommandLine, Flag, Route
from culens.toolchain.meaning import Device
from culens.toolchain.options import DEVICE_DEBUG, LINE_INFO


class Proposal(NamedTuple):
    """Edits that may make a change. Nothing is known about them yet."""

    title: str
    edits: tuple[Edit, ...]


class Aim(NamedTuple):
    """A flag reaches these compiles, or does not. -G counts for -lineinfo, since it gives lines too."""

    flag: str
    compiles: Sequence[Compile]
    reaches: bool = True
    switch: Define | None = None
    """It holds once the user gives this."""
    all_of_them: bool = True
    """False if it need only hold for some."""


class Change(Frozen):
    title: str
    """A build system may give its proposal a more exact one."""
    compiles: Sequence[Compile]
    """Those that it is about."""
    alters: tuple[str, ...] = ()
    """The options whose values it is meant to change, besides the flags of its aims."""
    retires: str = ""
    """A misspelt switch that it takes away. If -D with that name worked, the fix is offered and is not safe."""

    @property
    def project(self) -> str:
        """The `path` of the project that is asked for the edits."""
        return self.compiles[0].project

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        """What must hold afterwards, besides that the finding is gone. `judged` has all the project's compiles."""
        return []

    def as_follow_up(self) -> "Change":
        """What is enough where the fault only comes to light through another fix."""
        return self

    def by(self, edits: Sequence[Edit], title: str = "") -> Proposal:
        return Proposal(title or self.title, tuple(edits))


def reaching(flag: str, compiles: Sequence[Compile]) -> Aim:
    """A -G need only reach Debug, since it is a fault in most other places."""
    if flag in DEVICE_DEBUG:
        return Aim(flag, [compile for compile in compiles if compile.is_debug])
    return Aim(flag, compiles if flag in LINE_INFO else ())


def staying_without(flag: str, compiles: Sequence[Compile]) -> Aim:
    """Those of the compiles that have no such flag do not get it."""
    return Aim(flag, [compile for compile in compiles if compile.line.lacks(flag)], reaches=False)


class Respell(Change):
    word: Span
    spelling: str

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [Aim(self.spelling, self.compiles)] if self.spelling == "-lineinfo" else []


class RemoveFlag(Change):
    word: Span


class RemovePassedFlag(Change):
    """A word goes from what `-Xptxas` or its like pass on; the option goes too if it passes nothing else."""

    option: GivenOption
    """In the first compile's command line."""
    word: Span


class GiveToNvcc(Change):
    """A word that is passed on to another stage is given to nvcc itself, as `flag`."""

    option: GivenOption
    """In the first compile's command line."""
    word: Span
    flag: str

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [reaching(self.flag, self.compiles)]


class AddBeside(Change):
    """`flag` reaches the compiles that `word` reaches. `argument` is how the word reaches one of them."""

    word: Span
    argument: Flag
    flag: str

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [Aim(self.flag, self.compiles)]


class KeepToDebug(Change):
    """A -G that reaches the compiles reaches only those of Debug; as `spelling`, if that is given."""

    word: Span
    spelling: str = ""
    elsewhere: str = ""
    """What the other compiles get in its place."""

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        reached = set(self.compiles)
        others = [compile for compile in judged if compile not in reached]
        return [reaching("-G", self.compiles), staying_without("-G", others), staying_without("-lineinfo", others)]

    def as_follow_up(self) -> Change:
        """The other builds had no lines that they could lose."""
        return self.replace(title=f"Keep {self.word.text} to Debug", elsewhere="") if self.elsewhere else self


class KeepOut(Change):
    """A word no longer reaches the compiles, where it meets `debug`. It still reaches those of `keeping`."""

    word: Span
    debug: Flag
    keeping: Sequence[Compile]

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [Aim(self.word.text, self.keeping), staying_without(self.word.text, judged)]


class KeepOptionOut(Change):
    """An option of the first compile, or the one word that it passes on, no longer meets `debug` in these compiles."""

    option: GivenOption
    passed: str
    debug: Flag


class KeepFromHost(Change):
    """A word reaches no tool of the host. The compiles are the CUDA ones that it reaches."""

    word: Span
    uses: Sequence[HostUse]

    @property
    def project(self) -> str:
        return self.uses[0].build.project

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [reaching(self.word.text, self.compiles)]


class AddFlag(Change):
    """The compiles get a flag, in their configurations and in no others."""

    flag: str

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [Aim(self.flag, self.compiles), staying_without(self.flag, self.spared(judged))]

    def spared(self, judged: Sequence[Compile]) -> list[Compile]:
        configs = {compile.build_type for compile in self.compiles}
        return [] if "" in configs else [compile for compile in judged if compile.build_type not in configs]


class AddToConfigurations(AddFlag):
    """Every other compile of those configurations may get it too."""


class AddToTargets(AddFlag):
    def spared(self, judged: Sequence[Compile]) -> list[Compile]:
        targets = {compile.target for compile in self.compiles}
        sources = {source for compile in self.compiles for source in compile.sources}
        others = [
            compile for compile in judged if compile.target not in targets and sources.isdisjoint(compile.sources)
        ]
        return super().spared(judged) + others


class AddToLinkedTargets(AddToTargets):
    """The targets get it in just the builds in which the target that links them has `like`."""

    like: Flag | None

    def spared(self, judged: Sequence[Compile]) -> list[Compile]:
        builds = {compile.build_key for compile in self.compiles}
        builds |= {compile.build_key for compile in judged if compile.device in (Device.ERROR, Device.UNKNOWN)}
        return super().spared(judged) + [compile for compile in judged if compile.build_key not in builds]


class AddToSources(AddFlag):
    def spared(self, judged: Sequence[Compile]) -> list[Compile]:
        sources = {source for compile in self.compiles for source in compile.sources}
        others = [compile.only_for(set(compile.sources) - sources) for compile in judged]
        return super().spared(judged) + others


class AddSwitch(Change):
    """The project gets a switch, off by default, that gives a flag to everything. The finding then names it."""

    name: str
    description: str
    flag: str

    def aims(self, judged: Sequence[Compile]) -> list[Aim]:
        return [Aim(self.flag, self.compiles, switch=(self.name, "ON")), staying_without(self.flag, judged)]


class SeparateFlags(Change):
    """The flags that have run together in `argument` become arguments of their own."""

    word: Span
    argument: Flag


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
    """Where one cannot simply go, the nearest that the toolkit accepts takes its place."""

    refused: Sequence[RefusedArchitecture]
    alters: tuple[str, ...] = ("-gencode", "-arch", "-code")
