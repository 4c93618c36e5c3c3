"""A debug or profiling flag is misspelled, or is nvcc's spelling given to clang.

Level: error.

Some misspellings stop the build. Others do not: `-line-info` is read as the library `ine-info`, and the kernels
simply have no lines. A dash copied from a web page counts too, and so does `-dopt=off`.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -line-info)
```

The fix writes the right spelling.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE -lineinfo)
```
"""

from collections.abc import Iterator

from culens.model import wording
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import remove, respell
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.toolchain.clang import FOR_CLANG
from culens.toolchain.command_line import CommandLine
from culens.toolchain.options import CLANG_LINE_INFO
from culens.toolchain.words import intended_spelling
from culens.workspace.compiles import search_command_lines
from culens.workspace.projects import trace_of

NAME = "misspelled-flag"
_VALUE_OFF = lazy(r"[ =;]off\b")


def _misspelled(line: CommandLine) -> Iterator[tuple[Span | None, str]]:
    """Each word, with its right spelling."""
    for flag in map(line.flag, line.meaning.options):
        right = intended_spelling(flag.text)
        if line.meaning.compiler == "clang":
            right = FOR_CLANG.get(right or flag.text)
        elif flag.text in CLANG_LINE_INFO:
            right = "-lineinfo"
        if right and flag.span and flag.span.source.text.startswith(flag.text, flag.span.start):
            yield flag.span._replace(end=flag.span.start + len(flag.text)), right


def _dopt_off(line: CommandLine) -> Iterator[tuple[Span | None, None]]:
    for option in line.meaning.named("-dopt"):
        word = line.flag(option).span
        if option.value == "off" and word and (value := _VALUE_OFF.match(word.source.text, word.end)):
            yield word._replace(end=value.end()), None


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, _, compiles in search_command_lines(snapshot, _dopt_off):
        message = (
            f"-dopt takes only the value 'on', so the build fails for {wording.scope(compiles)}. Delete it: "
            "-G alone turns optimisation off."
        )
        yield Finding(NAME, Severity.ERROR, word, message, (remove(word, compiles, "Delete it"),))
    for word, right, compiles in search_command_lines(snapshot, _misspelled):
        if word.text in CLANG_LINE_INFO and not compiles[0].variant.asked_for:
            continue  # the switch that was tried may be meant to go with another compiler
        trace, compiler = trace_of(snapshot, word, compiles[0]), compiles[0].line.meaning.compiler
        message = f"{compiler} has no option {word.text}, so {wording.outcome(compiles)}. Write {right}."
        yield Finding(NAME, Severity.ERROR, word, message, (respell(word, compiles, right),), trace.way())
