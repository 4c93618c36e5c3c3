"""`-src-in-ptx` copies a character into the PTX that ptxas 13.0 refuses.

Level: error.

The compile stops with `Unexpected non-ASCII character`. CUDA 12.4 and 13.5 accept it, so the rule applies only when
the toolkit in use is 13.0. It looks at the lines of kernels and device functions that have code.

```cuda
__global__ void scale(float* p) {
  p[0] *= 2;  // \u03b1 = 2
}
```

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -lineinfo -src-in-ptx)
```

The fix (safe) drops `-src-in-ptx`. The profiler does not need it.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -lineinfo)
```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from culens.cuda.lexical import code_of
from culens.cuda.scan import Function, Kind
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import remove
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.toolchain.command_line import CommandLine
from culens.workspace.code import functions_around, with_includes
from culens.workspace.compiles import search_command_lines

NAME = "non-ascii-source-in-ptx"
_HAS_EFFECT = lazy(
    r"\]\s*[-+*/|&^]?=[^=]|^\s*\*\w+\s*[-+*/|&^]?=[^=]|(?:\+\+|--)\s*\*|__syncthreads|atomic[A-Z]|printf"
    r"|return\s+[^;]|\b(?:if|for|while)\b|=.*[\[(]|Idx\."
)
"""Only a line that has code is copied."""


def _copying(line: CommandLine) -> Iterator[tuple[Span | None, None]]:
    meaning = line.meaning
    if meaning.toolkit[:2] == (13, 0) and not meaning.named("-ptx") and line.device.has_lines:
        for option in meaning.named("-src-in-ptx"):
            yield line.flag(option).span, None


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, _, compiles in search_command_lines(snapshot, _copying):
        change, related = remove(word, compiles[0], f"Drop {word.text}"), Related(word, "asked for here")
        message = (
            f"{word.text} ({snapshot.place(word)}) copies this line into the PTX, and ptxas 13.0 refuses its "
            f"non-ASCII character, so the compile fails. Drop {word.text}, or keep the line to ASCII."
        )
        paths = dict.fromkeys(path for compile in compiles for path in compile.sources)
        for source in filter(None, map(snapshot.files.read, paths)):
            for file in with_includes(snapshot, source):
                if character := _first_copied(snapshot, file, source):
                    yield Finding(NAME, Severity.ERROR, character, message, (change,), (related,))


def _first_copied(snapshot: Snapshot, file: Source, compiled: Source) -> Span | None:
    """`file` is the source that is compiled, or one of its headers."""
    if file.text.isascii():
        return None
    for match in re.finditer(r"[^\0-\x7f]", file.text):
        line = file.line_span(file.position(match.start())[0])
        around = functions_around(snapshot, file.path, line.start) or functions_around(
            snapshot, file.path, match.start()
        )
        has_code = around and around[0].on_device and _HAS_EFFECT.search(code_of(file)[line.start : line.end])
        if has_code and _is_built(around[0], compiled):
            return Span(file, *match.span())
    return None


def _is_built(function: Function, compiled: Source) -> bool:
    if function.kind is Kind.KERNEL and not function.is_template:
        return True
    mentions = len(re.findall(rf"\b{re.escape(function.name)}\b", code_of(compiled)))
    return mentions > (1 if function.extent.source is compiled else 0)  # its definition is no use of it
