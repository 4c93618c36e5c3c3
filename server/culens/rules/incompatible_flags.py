"""`-G`, or another flag, meets one that nvcc refuses beside it.

Level: error.

Without `-dopt=on`, `-G` goes neither with device LTO (`-dlto`, `code=lto_*`, or `INTERPROCEDURAL_OPTIMIZATION` on a
separable target) nor with `-Xptxas -O1` to `-O3`. Other pairs that nvcc refuses are reported too, with no fix:
`-dlto` beside `-gencode` or `-code`, `lto_` code without `-rdc=true`, and `-ewp` with it. So are `-ptx`, `-optix-ir`
and `-cubin` with more than one architecture, and `-cubin` with a virtual one, also where a property such as
`CUDA_PTX_COMPILATION` gives them.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -Xptxas -O3")
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```

The fix keeps the other flag out of the builds with `-G`. The alternative adds `-dopt=on`, which leaves line
info only.

```cmake
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:$<CONFIG:Debug>>>:-Xptxas=-O3>)
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```
"""

from collections.abc import Iterator
from typing import NamedTuple

from culens.model import wording
from culens.model.change import AddBeside, Change, KeepOptionOut
from culens.model.compile import Compile
from culens.model.finding import Finding, Related, Severity
from culens.model.variant import Origin
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import keep_to_debug
from culens.text.source import Span
from culens.toolchain.arguments import GivenOption
from culens.toolchain.command_line import CommandLine, Flag, Route
from culens.workspace.compiles import search_command_lines
from culens.workspace.projects import compiles_reached

NAME = "incompatible-flags"


class _Clash(NamedTuple):
    debug: Flag
    option: GivenOption
    level: str
    """The word for ptxas; empty for device LTO."""

    @property
    def name(self) -> str:
        return f"-Xptxas {self.level}" if self.level else "device LTO"


def _clashes(line: CommandLine) -> Iterator[tuple[Span | None, _Clash]]:
    for debug in line.certain_full_debug()[:1]:
        others = line.meaning.optimising_assembler + [(option, "") for option in line.meaning.device_lto]
        if others:
            yield debug.span, _Clash(debug, *others[0])


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, clash, compiles in search_command_lines(snapshot, _clashes):
        first = compiles[0]
        message = (
            f"nvcc refuses {word.text} together with {clash.name}, so the build fails for {wording.scope(compiles)}. "
            f"Keep {clash.name} out of the builds that have {word.text}."
        )
        optimise = AddBeside(
            title="Add -dopt=on (line info only)",
            compiles=compiles,
            word=word,
            argument=clash.debug,
            flag="-dopt=on",
        )
        other = first.line.flags[clash.option.value_at]
        related: tuple[Related, ...] = ()
        if other.span and other.route is not Route.ARCHITECTURES:
            related = (Related(other.span, f"{clash.name} comes from here"),)
        yield Finding(
            NAME, Severity.ERROR, word, message, (_parting(snapshot, word, clash, compiles), optimise), related
        )


def _parting(snapshot: Snapshot, word: Span, clash: _Clash, compiles: list[Compile]) -> Change:
    """In an optimised build it is the -G that is out of place; elsewhere, the other option."""
    if any(compile.optimised for compile in compiles if compile.variant.origin is Origin.DEFAULT):
        return keep_to_debug(word, compiles_reached(snapshot, word, compiles))[0]
    return KeepOptionOut(
        title=f"Keep {clash.name} out of the builds with {word.text}",
        compiles=compiles,
        option=clash.option,
        passed=clash.level,
        debug=clash.debug,
    )
