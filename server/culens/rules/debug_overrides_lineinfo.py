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

from __future__ import annotations

from collections.abc import Iterator

from culens.cmake.fates import Fate
from culens.cmake.generate import Planned
from culens.rules.finding import Finding, Fix, Related, Severity
from culens.rules.support import edits, remedies, wording
from culens.rules.support.survey import fate_of, gather
from culens.text.source import Span
from culens.toolchain.compile import CommandLine, Compile, Flag
from culens.workspace.snapshot import Snapshot

NAME = "debug-overrides-lineinfo"


def _conflicts(line: CommandLine) -> list[tuple[Span | None, Flag]]:
    debug = line.meaning.full_debug
    if not debug or line.may_have("dopt"):
        return []
    return [(line.flag(option).span, line.flag(debug[0])) for option in line.meaning.named("-lineinfo")]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, debug, compiles in gather(snapshot, _conflicts):
        fails = any(compile.line.meaning.warnings_are_errors for compile in compiles)
        cost = "warnings are errors here, so the compile fails" if fails else "nvcc warns about it for every file"
        origin = f" ({snapshot.place(debug.span)})" if debug.span else f" from {debug.via}"
        message = (
            f"{debug.text}{origin} overrides {word.text} for {wording.scope(compiles)}, and {cost}. "
            "Give each build only one of the two."
        )
        fixes = _fixes(word, fate_of(snapshot, word, compiles[0]), compiles)
        related = (Related(debug.span, "overridden by this"),) if debug.span else ()
        yield Finding(NAME, Severity.ERROR if fails else Severity.WARNING, word, message, fixes, related)


def _fixes(word: Span, fate: Fate | None, compiles: list[Compile]) -> tuple[Fix, ...]:
    useful = [compile for compile, _ in fate.reached if not compile.line.meaning.full_debug] if fate else []
    if fate is None or not useful:
        return (Fix(f"Remove {word.text}", tuple(edits.remove([word])), safe=True),)
    conflicting = [compile for compile in compiles if isinstance(compile, Planned)]
    when = remedies.describing(conflicting, useful)
    changes = remedies.confine(fate, when.negated()) if when else []
    if when is None or not changes:
        return ()
    builds = {compile.build for compile in conflicting}
    title = f"Keep {word.text} out of {when.config or 'the builds with -G'}"
    return (Fix(title, tuple(changes), safe=not any(compile.build in builds for compile in useful)),)
