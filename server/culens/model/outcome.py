"""All that a project would do when it is set up in one way. A fix is proved by comparing two of these."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from culens.model.compile import Compile
from culens.model.variant import Define, Origin, Variant
from culens.queries.frozen import NOTHING, Frozen
from culens.toolchain.command_line import CommandLine


class Trial(NamedTuple):
    """A variant in one configuration, with anything that a user might add to it."""

    variant: Variant
    config: str
    defines: tuple[Define, ...] = ()
    multi_config: bool = False
    """With a generator that puts all configurations into one build tree, whichever the variant has."""
    label: str = ""
    """For messages: what it adds to the variant."""

    @property
    def where(self) -> str:
        """' in Debug with -DFAST=ON'."""
        config = f" in {self.config or 'a build with no type'}"
        if not self.config and self.variant.origin in (Origin.COMMENT, Origin.RECORD):
            config = ""
        labels = " and ".join(filter(None, (self.variant.label, self.label)))
        return f"{config} with {labels}" if labels else config


class Tool(StrEnum):
    CUDA = "CUDA compile"
    C = "C compile"
    CXX = "C++ compile"
    DEVICE_LINK = "device link"
    HOST_LINK = "host link"


class Job(NamedTuple):
    """Tells one command of a build from the others."""

    tool: Tool
    target: str
    source: str = ""
    """Empty for a link, and for all the host sources that have no flags of their own."""
    number: int = 0
    """Counts the commands that agree in all of the above."""


class Predicted(NamedTuple):
    line: CommandLine
    build_type: str = ""
    host_refuses: bool = False
    """It is for a tool of the host, and holds an option of nvcc's on which that tool stops."""


class Outcome(Frozen):
    commands: Mapping[Job, Predicted]
    settings: Mapping[tuple[str, str], Mapping[str, str]] = NOTHING
    """What else decides the build, such as definitions and sources; by a kind of owner, like 'target', and its name."""
    unfollowed: Sequence[str] = ()
    """The statements whose effects are not predicted."""
    errors: Sequence[str] = ()
    """What stops the configure, or may stop it; and the gaps."""
    refused: bool = False
    """The project itself rules this trial out."""
    cost: int = 0
    """What it took to work out, counted in commands."""
    is_cut_short: bool = False
    """The evaluation did not get to its end, so nothing can be proved."""


def commands_of(compiles: Sequence[Compile]) -> dict[Job, Predicted]:
    commands: dict[Job, Predicted] = {}
    for compile in compiles:
        predicted = Predicted(compile.line, compile.build_type)
        for source in compile.sources:
            job = Job(Tool.CUDA, compile.target, source)
            while job in commands:
                job = job._replace(number=job.number + 1)
            commands[job] = predicted
    return commands
