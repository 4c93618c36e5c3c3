"""A flag is broken on its way to the command line.

Level: error.

- A list in `CMAKE_CUDA_FLAGS` or `COMPILE_FLAGS`: these are strings, and the semicolon ends the shell command.
- A missing space: `-DNDEBUG-lineinfo` builds, with no lines.
- Commas between flags: `-lineinfo,` is read as a library.
- Several flags in one option: `"-lineinfo -O3"` builds, with no lines.
- Spaces in `CUDA_NVCC_FLAGS` with separable compilation: FindCUDA's device link does not split them.
- De-duplication: of `-Xptxas -v -Xptxas -O0`, CMake drops the second `-Xptxas`.
- A generator expression in `CMAKE_CUDA_FLAGS`, which is never evaluated, or one that `add_compile_options` splits.

```cmake
list(APPEND CMAKE_CUDA_FLAGS_DEBUG -G)
add_library(kernels kernel.cu)
```

The fix rewrites it.

```cmake
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```
"""

import re
from collections.abc import Iterator

from culens.model import wording
from culens.model.change import AddSpace, RemoveCommas, SeparateFlags, SplitArgument
from culens.model.compile import Compile
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine, Flag
from culens.toolchain.options import DEVICE_FLAGS
from culens.toolchain.refusal import Fault
from culens.workspace.compiles import search_command_lines

NAME = "mangled-flag"
_WITH_THEIR_VALUE = ("-Xptxas ", "-gencode ", "SHELL:-Xptxas ")


def check(snapshot: Snapshot) -> Iterator[Finding]:
    """The faults that any build system can have. Each system's module of this name has its own."""
    for word, flag, compiles in search_command_lines(snapshot, _without_a_space):
        problem = f"No space separates {word.text} from the flag before it, so nvcc is given '{flag.text}', and"
        yield _finding(AddSpace, word, flag, compiles, problem, "Add the space")
    for word, flag, compiles in search_command_lines(snapshot, _with_commas):
        problem = f"Commas do not separate flags: nvcc is given '{flag.text}', and"
        yield _finding(RemoveCommas, word, flag, compiles, problem, "Take the commas out")
    for word, flag, compiles in search_command_lines(snapshot, _in_one_argument):
        problem = f"nvcc is given '{flag.text}' as one argument and does not split it, so"
        yield _finding(SplitArgument, word, flag, compiles, problem, "Pass the flags separately")


def _finding(
    kind: type[SeparateFlags], word: Span, flag: Flag, compiles: list[Compile], problem: str, advice: str
) -> Finding:
    change = kind(title=advice, compiles=compiles, word=word, argument=flag)
    return Finding(NAME, Severity.ERROR, word, f"{problem} {wording.outcome(compiles)}. {advice}.", (change,))


def _without_a_space(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    for flag in line.flags:
        for at, word in flag.marks:
            if at == 0 or flag.guard or not word.text.startswith("-") or not flag.text.startswith(word.text, at):
                continue
            touches = flag.text[at - 1].isalnum() or flag.text[at - 1] == "_"
            ending_here = [other.text for start, other in flag.marks if start + len(other.text) == at]
            if touches and not DEVICE_FLAGS.isdisjoint((word.text, *ending_here)):
                yield word, flag


def _with_commas(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    for flag in map(line.flag, line.meaning.options):
        if "," in flag.text and re.fullmatch(r"(?!-W[alp],)-[\w,+-]+", flag.text):
            yield _device_flag_in(flag), flag


def _in_one_argument(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    refused = [line.flag(o) for refusal in line.refusals if refusal.fault is Fault.MANGLED for o in refusal.options]
    for flag in map(line.flag, line.meaning.options):
        if " " not in flag.text or not flag.is_list_item or re.match(r"-\S+=|\$<", flag.text):
            continue
        if word := _device_flag_in(flag):
            yield word, flag
        elif flag.text.startswith(_WITH_THEIR_VALUE) or (flag in refused and flag.text.startswith("-")):
            yield flag.span, flag


def _device_flag_in(flag: Flag) -> Span | None:
    return next((word for _, word in flag.marks if word.text in DEVICE_FLAGS), None)
