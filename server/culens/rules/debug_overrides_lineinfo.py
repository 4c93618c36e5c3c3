"""`-G` and `-lineinfo` reach the same compile.

Level: warning; error under `-Werror all-warnings`, where the compile fails.

`-G` wins, and nvcc and ptxas each print a warning for every file. With `-dopt=on` the two go together.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -lineinfo $<$<CONFIG:Debug>:-G>)
```

The fix keeps `-lineinfo` away from the compiles that have `-G`. Where `-G` reaches an optimised build, it keeps that
to Debug first.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE $<$<NOT:$<CONFIG:Debug>>:-lineinfo> $<$<CONFIG:Debug>:-G>)
```
"""

from collections.abc import Iterator, Mapping
from types import MappingProxyType

from culens import limits
from culens.model import wording
from culens.model.change import Change, KeepOut
from culens.model.compile import Compile
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot, query
from culens.rules.check import findings_of
from culens.rules.suppression import is_suppressed
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine, Flag
from culens.toolchain.refusal import Fault
from culens.workspace.compiles import search_command_lines
from culens.workspace.projects import compiles_reached

NAME = "debug-overrides-lineinfo"


def _overridden(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    """Each -lineinfo, with the -G that overrides it."""
    for debug in line.certain_full_debug()[:1]:
        for option in line.meaning.named("-lineinfo"):
            yield line.flag(option).span, debug


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, debug, compiles in search_command_lines(snapshot, _overridden):
        fails = any(refusal.fault is Fault.OVERRIDDEN for compile in compiles for refusal in compile.line.refusals)
        cost = "warnings are errors here, so the compile fails" if fails else "nvcc warns about it for every file"
        origin = f" ({snapshot.place(debug.span)})" if debug.span else f" from {debug.via}"
        message = (
            f"{debug.text}{origin} overrides {word.text} for {wording.scope(compiles)}, and {cost}. "
            "Give each build only one of the two."
        )
        changes = _changes(snapshot, word, debug, compiles)
        related = (Related(debug.span, "overridden by this"),) if debug.span else ()
        yield Finding(NAME, Severity.ERROR if fails else Severity.WARNING, word, message, changes, related)


def _changes(snapshot: Snapshot, word: Span, debug: Flag, overridden: list[Compile]) -> tuple[Change, ...]:
    """Where the -G is a fault in itself, that is what has to go: the user has asked for line info."""
    misplaced = _changes_for_misplaced_flags(snapshot)
    overriding = {flag.span for compile in overridden for flag in compile.line.certain_full_debug()}
    if len(overriding & misplaced.keys()) > limits.FOLLOW_UPS:  # too many for one fix; each has its own
        return ()
    if debug.span and misplaced.get(debug.span):
        return misplaced[debug.span][:1]
    useful = [c for c in compiles_reached(snapshot, word, overridden) if not c.line.meaning.full_debug]
    title = f"Keep {word.text} out of the builds with {debug.text}"
    return (KeepOut(title=title, compiles=overridden, word=word, debug=debug, keeping=useful),)


@query
def _changes_for_misplaced_flags(snapshot: Snapshot) -> Mapping[Span, tuple[Change, ...]]:
    findings = findings_of(snapshot, "device-debug-in-release")
    return MappingProxyType({found.span: found.changes for found in findings if not is_suppressed(snapshot, found)})
