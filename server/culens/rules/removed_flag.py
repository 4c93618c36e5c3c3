"""A flag of early CUDA releases that nvcc no longer has.

Level: error.

`-G0` to `-G3` became `-G`. Device emulation (`-deviceemu`) ended with CUDA 3.0; CMake forwards the flag to the host
compiler, which reads it as something else.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -G0")
add_library(kernels kernel.cu)
```

The fix writes today's form and keeps that to Debug. The alternative deletes it.

```cmake
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```
"""

from collections.abc import Iterator, Sequence

from culens.model import wording
from culens.model.change import Change, KeepToDebug
from culens.model.compile import Compile
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import remove, respell
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine
from culens.toolchain.options import REMOVED
from culens.workspace.compiles import search_command_lines
from culens.workspace.projects import compiles_reached, trace_of

NAME = "removed-flag"


def _removed(line: CommandLine) -> list[tuple[Span | None, None]]:
    return [(line.flag(option).span, None) for option in line.meaning.named(*REMOVED)]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, _, compiles in search_command_lines(snapshot, _removed):
        trace, today = trace_of(snapshot, word, compiles[0]), REMOVED[word.text].replacement
        changes = [remove(word, compiles, f"Delete {word.text}")]
        if today:
            changes.insert(0, _todays_form(word, compiles_reached(snapshot, word, compiles), today))
            message = (
                f"nvcc no longer has {word.text}, so the build fails for {wording.scope(compiles)}. "
                f"Today's form is {today}, and it belongs in Debug only."
            )
        else:
            message = (
                f"{word.text} reaches {wording.scope(compiles)}, but device emulation ended with CUDA 3.0. Delete it, "
                "and debug on the GPU with -G."
            )
        yield Finding(NAME, Severity.ERROR, word, message, tuple(changes), trace.way())


def _todays_form(word: Span, compiles: Sequence[Compile], today: str) -> Change:
    if not any(compile.optimised and compile.variant.asked_for for compile in compiles):
        return respell(word, compiles, today)
    if not any(compile.is_debug for compile in compiles):
        return respell(word, compiles, "-lineinfo")
    return KeepToDebug(title=f"Write {today}, for Debug only", compiles=compiles, word=word, spelling=today)
