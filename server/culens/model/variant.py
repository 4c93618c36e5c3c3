"""One way to set a project up."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from culens.toolchain.toolkit import Version

Define = tuple[str, str]
"""A variable and its value, as `-D` gives them."""

SOME_PATH, SOME_VALUE = "<path>", "<value>"
"""The value of a define that turns something on, whatever it is. It is true in a condition, and unknown as text."""


class Origin(StrEnum):
    """Where a variant came from."""

    DEFAULT = "the project's defaults, with the user's -D"
    PRESET = "a preset"
    BUILD_TREE = "the cache of a build tree"
    SWITCH = "another variant, with one switch changed"
    RECORD = "recorded commands"
    COMMENT = "commands in comments"


class Variant(NamedTuple):
    """All that decides the compiles, apart from the configuration."""

    origin: Origin = Origin.DEFAULT
    name: str = ""
    """Of the preset or the build tree."""
    asked_for: bool = True
    """Someone named, wrote down or configured it. False where culens changes a switch to see what would happen."""
    defines: tuple[Define, ...] = ()
    switch: Define | None = None
    """The define that culens changed."""
    cuda_switches: tuple[Define, ...] = ()
    """The defines that culens added because CUDA is off by default."""
    environment: tuple[Define, ...] = ()
    configs: tuple[str, ...] = ()
    """Empty: all that the project is judged in."""
    generator: str = ""
    """The tool that the build is written for, where the build system has a choice."""
    multi_config: bool = False
    """One build tree holds all configurations."""
    build_dir: str = ""
    toolkit: Version = ()
    on_any_machine: bool = False
    """The processor, the compilers' versions and the environment count as unknown."""

    @property
    def label(self) -> str:
        """For messages only. Empty for a variant that needs no mention."""
        if self.origin is Origin.PRESET:
            return f"preset {self.name}"
        if self.origin is Origin.BUILD_TREE:
            return f"the build tree {self.name}"
        return as_arguments([self.switch]) if self.switch else ""


def as_arguments(defines: Iterable[Define]) -> str:
    return " ".join(f"-D{name}={value}" for name, value in defines)
