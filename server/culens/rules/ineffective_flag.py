"""A flag is on the command line, and does nothing.

Level: warning.

- `-Xptxas -lineinfo` or `-Xptxas -g` alone: the front end has written no lines for ptxas to keep.
- `-Xcompiler -lineinfo`: the host compiler takes it for a library.
- `-Xptxas --suppress-debug-info`: it throws away what `-lineinfo` or `-G` made.
- `-src-in-ptx` without `-lineinfo` or `-G`.

It stays silent if the flag has an effect in any build.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -Xptxas -lineinfo")
add_library(kernels kernel.cu)
```

The fix gives it to nvcc. It is safe for line info.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import edits, remedies, wording
from culens.rules.support.relocation import relocate
from culens.rules.support.survey import fate_of, gather
from culens.text.source import Span
from culens.toolchain.arguments import GivenOption
from culens.toolchain.compile import CommandLine, Compile
from culens.toolchain.meaning import Device
from culens.toolchain.options import Effect, spellings
from culens.workspace.snapshot import Snapshot

NAME = "ineffective-flag"


class Inert(NamedTuple):
    option: GivenOption
    reason: str
    meant: str
    """The flag for nvcc that was meant; empty if this one should simply go."""


def _suspects(line: CommandLine) -> Iterator[tuple[Span | None, Inert]]:
    meaning = line.meaning
    if meaning.compiler != "nvcc":
        return
    found = [
        *(
            (o, w, "ptxas alone gets it, and has no lines to keep", "-lineinfo")
            for o, w in meaning.passed("-Xptxas", *spellings(Effect.LINE_INFO, tool="ptxas"))
        ),
        *(
            (o, w, "ptxas alone gets it, and has no debug info to keep", "-G")
            for o, w in meaning.passed("-Xptxas", *spellings(Effect.DEVICE_DEBUG, tool="ptxas"))
        ),
        *(
            (o, w, "the host compiler gets it, and takes it for a library", w)
            for o, w in meaning.passed("-Xcompiler", "-lineinfo")
        ),
        *((o, line.flag(o).text, "it needs -lineinfo or -G", "-lineinfo") for o in meaning.named("-src-in-ptx")),
    ]
    if meaning.named("-G", "-lineinfo"):
        found += [(o, w, "", "") for o, w in meaning.suppression]
    for option, word, reason, meant in found:
        yield line.flags[option.value_at].span_of(word), Inert(option, reason, meant)


def _may_have_lines(compile: Compile) -> bool:
    return compile.device is Device.UNKNOWN or bool(compile.line.meaning.named("-G", "-lineinfo"))


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, (option, reason, meant), compiles in gather(snapshot, _suspects):
        fate, line = fate_of(snapshot, word, compiles[0]), compiles[0].line
        if not meant:
            message = (
                f"{word.text} throws away the line info of {wording.scope(compiles)}, so {wording.NO_LINES}. Remove it."
            )
            spans, _ = remedies.spans_of(line.flags, option, word.text)
            yield Finding(
                NAME, Severity.WARNING, word, message, (Fix(f"Remove {word.text}", tuple(edits.remove(spans)), True),)
            )
        elif not any(map(_may_have_lines, [*compiles, *(compile for compile, _ in (fate.reached if fate else ()))])):
            via = line.flags[option.value_at].via
            if option.name == "-src-in-ptx":
                fixes: tuple[Fix, ...] = (Fix("Add -lineinfo", tuple(edits.beside(word, meant, via)), True),)
            elif fate and via.startswith("CMAKE_CXX_FLAGS") and fate.stores:
                fixes = tuple(relocate([word], fate.last_store().write, [compile for compile, _ in fate.reached]))
            else:
                fixes = remedies.give_to_nvcc(line, option, word.text, meant)
            message = (
                f"{word.text} does nothing here: {reason}. For {wording.scope(compiles)}, {wording.NO_LINES}. "
                f"Give {meant} to nvcc itself."
            )
            yield Finding(NAME, Severity.WARNING, word, message, fixes, wording.way(fate))
