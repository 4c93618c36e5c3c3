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

The fix gives it to nvcc.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
add_library(kernels kernel.cu)
```
"""

from collections.abc import Iterator
from typing import NamedTuple

from culens.model import wording
from culens.model.change import AddBeside, Change, RemovePassedFlag
from culens.model.compile import Compile
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import give_to_nvcc
from culens.text.source import Span
from culens.toolchain.arguments import GivenOption
from culens.toolchain.command_line import CommandLine
from culens.toolchain.meaning import Device
from culens.toolchain.options import DEVICE_FLAGS, FAIL_ON_HOST, Effect, spellings
from culens.workspace.compiles import search_command_lines
from culens.workspace.projects import trace_of

NAME = "ineffective-flag"


class _Inert(NamedTuple):
    option: GivenOption
    reason: str
    meant: str
    """The flag for nvcc that was meant."""


def _needing_lines(line: CommandLine) -> Iterator[tuple[Span | None, _Inert]]:
    """The flags that do nothing unless nvcc itself makes line info."""
    meaning = line.meaning
    if meaning.compiler != "nvcc":
        return
    passed = (
        (
            "-Xptxas",
            spellings(Effect.LINE_INFO, tool="ptxas"),
            "ptxas alone gets it, and has no lines to keep",
            "-lineinfo",
        ),
        (
            "-Xptxas",
            spellings(Effect.DEVICE_DEBUG, tool="ptxas"),
            "ptxas alone gets it, and has no debug info to keep",
            "-G",
        ),
        (
            "-Xcompiler",
            DEVICE_FLAGS - FAIL_ON_HOST,
            "the host compiler gets it, and takes it for a library",
            "-lineinfo",
        ),
    )
    for stage, words, reason, meant in passed:
        for option, word in meaning.passed(stage, *words):
            yield line.flags[option.value_at].span_of(word), _Inert(option, reason, meant)
    for option in meaning.named("-src-in-ptx"):
        flag = line.flag(option)
        yield flag.span_of(flag.text), _Inert(option, "it needs -lineinfo or -G", "-lineinfo")


def _suppressing(line: CommandLine) -> Iterator[tuple[Span | None, GivenOption]]:
    if line.meaning.compiler == "nvcc" and line.meaning.named("-G", "-lineinfo"):
        for option, word in line.meaning.suppression:
            yield line.flags[option.value_at].span_of(word), option


def _may_have_lines(compile: Compile) -> bool:
    return compile.line.intended is Device.UNKNOWN or bool(compile.line.meaning.named("-G", "-lineinfo"))


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, inert, compiles in search_command_lines(snapshot, _needing_lines):
        trace = trace_of(snapshot, word, compiles[0])
        if not any(map(_may_have_lines, (*compiles, *trace.compiles))):
            message = (
                f"{word.text} does nothing here: {inert.reason}. For {wording.scope(compiles)}, {wording.NO_LINES}. "
                f"Give {inert.meant} to nvcc itself."
            )
            yield Finding(NAME, Severity.WARNING, word, message, (_change(word, inert, compiles),), trace.way())
    for word, option, compiles in search_command_lines(snapshot, _suppressing):
        message = (
            f"{word.text} throws away the line info of {wording.scope(compiles)}, so {wording.NO_LINES}. Remove it."
        )
        change = RemovePassedFlag(title=f"Remove {word.text}", compiles=compiles, option=option, word=word)
        yield Finding(NAME, Severity.WARNING, word, message, (change,))


def _change(word: Span, inert: _Inert, compiles: list[Compile]) -> Change:
    if inert.option.name != "-src-in-ptx":
        return give_to_nvcc(word, compiles, inert.option, inert.meant)
    argument = compiles[0].line.flag(inert.option)
    return AddBeside(title=f"Add {inert.meant}", compiles=compiles, word=word, argument=argument, flag=inert.meant)
