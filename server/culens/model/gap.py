"""What culens could not judge."""

from enum import Enum, auto
from typing import NamedTuple

from culens.text.source import Span


class Hides(Enum):
    """The most that can lie behind a gap."""

    BINARIES = auto()
    COMPILES = auto()
    """Whole compiles, or some of their flags."""
    FINDINGS = auto()
    """The state of all that is built is known all the same."""


class Gap(NamedTuple):
    """Something that bears on the flags, and could not be read or followed."""

    span: Span
    message: str
    """What it is, and how the user can help."""
    hides: Hides = Hides.COMPILES
    sources: tuple[str, ...] = ()
    """Those that it is known to leave without a verdict."""
    project: str = ""
    """The `path` of the project whose prediction it spoils, if it is one."""
    is_ordinary: bool = False
    """Healthy projects are full of these, such as sources that are switched off. It is counted, and is no finding."""
    needs_a_build: bool = False
    """A build tree's records do not settle it, as they do the other gaps of a project. Only binaries will."""
    bug: Exception | None = None
    """Set if the fault lies in culens, and not in the input."""

    @property
    def paths(self) -> tuple[str, ...]:
        """The files that stand for it in a list of what was not judged."""
        return self.sources or (self.span.path,)
