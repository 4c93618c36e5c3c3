"""`-src-in-ptx` copies a character into the PTX that ptxas 13.0 refuses.

Level: error.

The compile stops with `Unexpected non-ASCII character`. CUDA 12.4 and 13.5 accept it, so the rule applies only when
the toolkit in use is 13.0. nvcc copies each line that has device code, a kernel's first and last lines among them, and
the two lines above each of those: comments, blank lines and a byte order mark too. The rule counts only lines that
plainly have code, outside any `#if` and any branch that the compiler may drop.

```cuda
__global__ void scale(float* p) {
  p[0] *= 2;  // \u03b1 = 2
}
```

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -lineinfo -src-in-ptx)
```

The fix drops `-src-in-ptx`. The profiler does not need it.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -lineinfo)
```
"""

from collections.abc import Iterator

from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import remove
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine
from culens.workspace.compiles import search_command_lines

NAME = "non-ascii-source-in-ptx"


def _copying(line: CommandLine) -> Iterator[tuple[Span | None, None]]:
    meaning = line.meaning
    if meaning.toolkit[:2] == (13, 0) and not meaning.named("-ptx") and line.device.has_lines:
        for option in meaning.named("-src-in-ptx"):
            yield line.flag(option).span, None


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, _, compiles in search_command_lines(snapshot, _copying):
        from culens.rules.support.copied_lines import copied_non_ascii  # few projects need the source scanner

        change, related = remove(word, compiles, f"Drop {word.text}"), Related(word, "asked for here")
        with_debug = {path for compile in compiles if compile.line.meaning.full_debug for path in compile.sources}
        paths = dict.fromkeys(path for compile in compiles for path in compile.sources)
        for source in filter(None, map(snapshot.files.read, paths)):
            for character in copied_non_ascii(snapshot, source, is_optimised=source.path not in with_debug):
                message = (
                    f"{word.text} ({snapshot.place(word)}) copies this line into the PTX, and ptxas 13.0 refuses its "
                    f"{'non-ASCII character' if character.text else 'byte order mark'}, so the compile fails. "
                    f"Drop {word.text}, or keep the line to ASCII."
                )
                yield Finding(NAME, Severity.ERROR, character, message, (change,), (related,))
