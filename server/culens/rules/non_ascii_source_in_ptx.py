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
from culens.cuda.scan import Kind
from culens.rules.finding import Finding, Fix, Related, Severity
from culens.rules.support import edits
from culens.rules.support.survey import gather
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.toolchain.compile import CommandLine
from culens.workspace.code import code
from culens.workspace.snapshot import Snapshot

NAME = "non-ascii-source-in-ptx"
_HAS_EFFECT = lazy(
    r"\]\s*[-+*/|&^]?=[^=]|^\s*\*\w+\s*[-+*/|&^]?=[^=]|(?:\+\+|--)\s*\*|__syncthreads|atomic[A-Z]|printf|return\s+[^;]|\b(?:if|for|while)\b|=.*[\[(]|Idx\."
)


def _copying(line: CommandLine) -> list[tuple[Span | None, None]]:
    meaning = line.meaning
    assembles = meaning.toolkit[:2] == (13, 0) and not meaning.named("-ptx") and line.device.has_lines
    return [(line.flag(option).span, None) for option in meaning.named("-src-in-ptx") if assembles]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, _, compiles in gather(snapshot, _copying):
        fix = Fix(f"Drop {word.text}", tuple(edits.remove([word])), safe=True)
        for source in filter(None, map(snapshot.files.read, {path: None for c in compiles for path in c.sources})):
            for file in code(snapshot).with_includes(source):
                if character := _first_copied(snapshot, file, source):
                    message = (
                        f"{word.text} ({snapshot.place(word)}) copies this line into the PTX, "
                        "and ptxas 13.0 refuses its "
                        f"non-ASCII character, so the compile fails. Drop {word.text}, or keep the line to ASCII."
                    )
                    yield Finding(NAME, Severity.ERROR, character, message, (fix,), (Related(word, "asked for here"),))


def _first_copied(snapshot: Snapshot, file: Source, unit: Source) -> Span | None:
    for match in () if file.text.isascii() else re.finditer(r"[^\0-\x7f]", file.text):
        line = file.line_span(file.position(match.start())[0])
        around = code(snapshot).innermost(file, line.start) or code(snapshot).innermost(file, match.start())
        if around and around[0].on_device and _HAS_EFFECT.search(code_of(file)[line.start : line.end]):
            function = around[0]
            always_built = function.kind is Kind.KERNEL and not function.is_template
            if always_built or len(re.findall(rf"\b{re.escape(function.name)}\b", code_of(unit))) > (file is unit):
                return Span(file, *match.span())
    return None
