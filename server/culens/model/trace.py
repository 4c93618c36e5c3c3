"""Where a debug or profiling flag goes."""

from collections.abc import Sequence

from culens.model.compile import Compile
from culens.model.finding import Related
from culens.model.variant import Define
from culens.queries.frozen import Frozen
from culens.text.source import Span
from culens.toolchain.command_line import Flag


class FlagTrace(Frozen):
    """What became of one written flag, over all variants of a project."""

    word: Span
    reached: Sequence[tuple[Compile, Flag]] = ()
    """Each compile that gets it, with the argument that holds it."""
    accounted_for: bool = False
    """A compile took it in, if only to drop it; or something that is not followed did."""

    @property
    def compiles(self) -> Sequence[Compile]:
        return [compile for compile, _ in self.reached]

    def way(self) -> tuple[Related, ...]:
        """The statements that carried it on from where it was written."""
        return ()

    def deciding_switch(self) -> Define | None:
        """A switch that it stands under, with that switch's default."""
        return None
