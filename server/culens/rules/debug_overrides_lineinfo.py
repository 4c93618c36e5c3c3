"""`-G` and `-lineinfo` reach the same compile.

Level: warning; error under `-Werror all-warnings`, where the compile fails.

`-G` wins, and nvcc and ptxas each print a warning for every file. With `-dopt=on` the two go together.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -lineinfo $<$<CONFIG:Debug>:-G>)
```

The fix keeps `-lineinfo` out of the builds that have `-G`. It is safe unless other files would lose their lines.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE $<$<NOT:$<CONFIG:Debug>>:-lineinfo> $<$<CONFIG:Debug>:-G>)
```
"""

from collections.abc import Iterator

from culens.model import wording
from culens.model.change import Change, KeepOut
from culens.model.compile import Compile
from culens.model.finding import Finding, Related, Severity
from culens.model.trace import FlagTrace
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import remove
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine, Flag
from culens.workspace.compiles import search_command_lines
from culens.workspace.projects import trace_of

NAME = "debug-overrides-lineinfo"


def _overridden(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    """Each -lineinfo, with the -G that overrides it."""
    for debug in line.certain_full_debug()[:1]:
        for option in line.meaning.named("-lineinfo"):
            yield line.flag(option).span, debug


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, debug, compiles in search_command_lines(snapshot, _overridden):
        fails = any(compile.line.meaning.warnings_are_errors for compile in compiles)
        cost = "warnings are errors here, so the compile fails" if fails else "nvcc warns about it for every file"
        origin = f" ({snapshot.place(debug.span)})" if debug.span else f" from {debug.via}"
        message = (
            f"{debug.text}{origin} overrides {word.text} for {wording.scope(compiles)}, and {cost}. "
            "Give each build only one of the two."
        )
        change = _change(trace_of(snapshot, word, compiles[0]), compiles)
        related = (Related(debug.span, "overridden by this"),) if debug.span else ()
        yield Finding(NAME, Severity.ERROR if fails else Severity.WARNING, word, message, (change,), related)


def _change(trace: FlagTrace, overridden: list[Compile]) -> Change:
    word = trace.word
    useful = [compile for compile in trace.compiles if not compile.line.meaning.full_debug]
    if not useful:
        return remove(word, overridden[0], f"Remove {word.text}")
    builds = {compile.build_key for compile in overridden}
    return KeepOut(
        title=f"Keep {word.text} out of the builds with -G",
        safe=not any(compile.build_key in builds for compile in useful),
        project=overridden[0].project,
        word=word,
        compiles=overridden,
        keeping=useful,
    )
