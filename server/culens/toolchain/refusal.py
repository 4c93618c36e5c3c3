"""A reason why a command certainly fails."""

from enum import Enum, auto
from typing import NamedTuple

from culens.toolchain.arguments import GivenOption


class Fault(Enum):
    """The kind of a refusal, which decides the rule that reports it."""

    MANGLED = auto()
    MISSPELLED = auto()
    REMOVED = auto()
    CONFLICT = auto()
    OVERRIDDEN = auto()
    """-G overrides -lineinfo while warnings are errors."""
    ON_HOST = auto()
    ARCHITECTURE = auto()
    OTHER = auto()


class Refusal(NamedTuple):
    fault: Fault
    options: tuple[GivenOption, ...]
    """Those that cause it, the one most to blame first. Empty if no single argument does."""
    reason: str
    """A clause that stands alone, such as 'nvcc has no option --lineinfo'."""
    advice: str
    """A sentence without its full stop."""
    word: str = ""
    """The part of the first option that is at fault, where that is not all of it."""
    replacement: str = ""
    """What `word` should be, where that is clear."""
    awaits_value: bool = False
    """A value is missing, as when the user is meant to give a variable."""
