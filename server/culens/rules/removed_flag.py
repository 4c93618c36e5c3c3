"""A flag of early CUDA releases that nvcc no longer has.

Level: error.

`-G0` to `-G3` became `-G`. Device emulation (`-deviceemu`) ended with CUDA 3.0; CMake forwards the flag to the host
compiler, which reads it as something else.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -G0")
add_library(kernels kernel.cu)
```

The fix (safe) deletes it, or writes today's form and keeps that to Debug.

```cmake
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import edits, remedies, wording
from culens.rules.support.survey import fate_of, gather
from culens.text.source import Edit, Span
from culens.toolchain.compile import CommandLine
from culens.toolchain.options import REMOVED
from culens.workspace.snapshot import Snapshot

NAME = "removed-flag"


def _removed(line: CommandLine) -> list[tuple[Span | None, None]]:
    return [(line.flag(option).span_of(option.name), None) for option in line.meaning.named(*REMOVED)]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, _, compiles in gather(snapshot, _removed):
        fate, today = fate_of(snapshot, word, compiles[0]), REMOVED[word.text].replacement
        fixes = [Fix(f"Delete {word.text}", tuple(edits.remove([word])), safe=True)]
        if today:
            fixes.insert(0, Fix(f"Write {today}", (Edit(word, today),), safe=True))
            slows = fate and any(c.optimised and not c.build.variant.tried for c in (pair[0] for pair in fate.reached))
            if fate and slows and (kept := remedies.confine(fate, remedies.IN_DEBUG, text=today)):
                fixes[0] = Fix(f"Write {today}, for Debug only", tuple(kept), safe=True)
            message = (
                f"nvcc no longer has {word.text}, so the build fails for {wording.scope(compiles)}. "
                f"Today's form is {today}, and it belongs in Debug only."
            )
        else:
            message = (
                f"{word.text} reaches {wording.scope(compiles)}, but device emulation ended with CUDA 3.0. Delete it, "
                "and debug on the GPU with -G."
            )
        yield Finding(NAME, Severity.ERROR, word, message, tuple(fixes), wording.way(fate))
