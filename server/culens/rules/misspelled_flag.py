"""A debug or profiling flag is misspelled, or is nvcc's spelling given to clang.

Level: error.

Some misspellings stop the build. Others do not: `-line-info` is read as the library `ine-info`, and the kernels
simply have no lines. A dash copied from a web page counts too, and so does `-dopt=off`.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -line-info)
```

The fix writes the right spelling. It is safe for line info.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -lineinfo)
```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from culens.cmake.generate import Planned
from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import edits, wording
from culens.rules.support.survey import fate_of, gather
from culens.text.source import Edit, Span
from culens.toolchain import words
from culens.toolchain.compile import CommandLine
from culens.toolchain.options import CLANG_DEVICE_DEBUG, CLANG_LINE_INFO, DEVICE_DEBUG, Effect, spellings
from culens.workspace.snapshot import Snapshot

NAME = "misspelled-flag"
_FOR_CLANG = {
    flag: spellings(effect, tool="clang")[0]
    for effect in (Effect.LINE_INFO, Effect.DEVICE_DEBUG)
    for flag in spellings(effect)
}


def _misspelled(line: CommandLine) -> Iterator[tuple[Span | None, tuple[str, str]]]:
    is_clang = line.meaning.compiler == "clang"
    for option in line.meaning.options:
        flag = line.flags[option.at]
        right = words.intended_spelling(flag.text)
        if is_clang:
            right = _FOR_CLANG.get(right or flag.text)
        elif flag.text in CLANG_LINE_INFO:
            right = "-lineinfo"
        if right and flag.span and flag.span.source.text.startswith(flag.text, flag.span.start):
            yield flag.span._replace(end=flag.span.start + len(flag.text)), (right, line.meaning.compiler)


def _refused_value(line: CommandLine) -> list[tuple[Span | None, None]]:
    spans = [line.flag(option).span for option in line.meaning.named("-dopt") if option.value == "off"]
    written = [(span, re.compile(r"[ =;]off\b").match(span.source.text, span.end)) for span in spans if span]
    return [(span._replace(end=value.end()), None) for span, value in written if value]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, _, compiles in gather(snapshot, _refused_value):
        message = (
            f"-dopt takes only the value 'on', so the build fails for {wording.scope(compiles)}. Delete it: "
            "-G alone turns optimisation off."
        )
        yield Finding(NAME, Severity.ERROR, word, message, (Fix("Delete it", tuple(edits.remove([word])), safe=True),))
    for word, (right, compiler), compiles in gather(snapshot, _misspelled):
        if word.text in CLANG_LINE_INFO and isinstance(compiles[0], Planned) and compiles[0].build.variant.tried:
            continue  # the switch that was tried may be meant to go with another compiler
        outcome, fails = wording.outcome(compiles)
        fate = fate_of(snapshot, word, compiles[0])
        serves_both = fate is not None and any(c.line.meaning.compiler != compiler for c, _ in fate.reached)
        is_debug = right in DEVICE_DEBUG | CLANG_DEVICE_DEBUG
        fixes = () if serves_both else (Fix(f"Write {right}", (Edit(word, right),), safe=fails or not is_debug),)
        message = f"{compiler} has no option {word.text}, so {outcome}. Write {right}."
        yield Finding(NAME, Severity.ERROR, word, message, fixes, wording.way(fate))
