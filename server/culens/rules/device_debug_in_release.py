"""`-G` reaches an optimised configuration.

Level: warning.

`-G` turns device optimisation off, whatever `-O` says. Kernels run several times slower and use more registers,
and the build prints nothing about it. Release, RelWithDebInfo and MinSizeRel count as optimised, and so does a
custom configuration with `-O1` to `-O3` or `-DNDEBUG`, unless it is named for debugging.

It is no fault when it is asked for: behind a switch that is off by default, with `-DCMAKE_CUDA_FLAGS=-G`, in a
preset that is named for debugging (`cuda-gdb` is, `release-nodebug` is not), or for an `app_debug` that builds the
sources of `app` once more. `-G -dopt=on` is optimised, and equal to `-lineinfo`.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -G")
add_library(kernels kernel.cu)
```

The fix keeps it to Debug, and gives the other builds `-lineinfo`, so that they keep their source lines. The
alternative uses `-lineinfo` everywhere.

```cmake
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:$<IF:$<CONFIG:Debug>,-G,-lineinfo>>)
add_library(kernels kernel.cu)
```
"""

from collections.abc import Iterator

from culens.model import heuristics, wording
from culens.model.compile import Compile
from culens.model.finding import Finding, Severity
from culens.model.variant import Origin
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import keep_to_debug
from culens.text.source import Span
from culens.toolchain.command_line import CommandLine, Flag, Route
from culens.workspace.compiles import search_command_lines
from culens.workspace.projects import build_of, compiles_reached, project_at, trace_of

NAME = "device-debug-in-release"


def _full_debug(line: CommandLine) -> list[tuple[Span | None, Flag]]:
    return [(flag.span, flag) for flag in line.certain_full_debug()]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, flag, compiles in search_command_lines(snapshot, _full_debug):
        optimised = [compile for compile in compiles if _is_optimised(compile) and not _is_meant(snapshot, compile)]
        if not optimised or not any(_is_the_projects_own(snapshot, word, flag, compile) for compile in compiles):
            continue
        one_of_each_build = {compile.build_key: compile for compile in reversed(optimised)}
        chosen = {key for key, compile in one_of_each_build.items() if _a_define_asks_for_it(snapshot, compile, word)}
        slowed = [compile for compile in optimised if compile.build_key not in chosen]
        if not slowed:
            continue
        trace = trace_of(snapshot, word, slowed[0])
        switch = trace.deciding_switch()
        because = f", since {switch[0]} is {switch[1]} by default" if switch else ""
        message = (
            f"{word.text} reaches {wording.scope(slowed)}{because}. It {wording.SLOW}. "
            "Keep it to Debug, or use -lineinfo, which costs no speed."
        )
        changes = keep_to_debug(word, compiles_reached(snapshot, word, slowed))
        yield Finding(NAME, Severity.WARNING, word, message, changes, trace.way())


def _is_optimised(compile: Compile) -> bool:
    if compile.variant.origin is Origin.RECORD:
        # A database names no configuration, and -O3 -G is a common way to debug device code beside fast host code.
        return compile.line.meaning.defines_ndebug
    return compile.optimised


def _is_the_projects_own(snapshot: Snapshot, word: Span, flag: Flag, compile: Compile) -> bool:
    """A -G in a cache, on the command line or in the environment is the user's, who has asked for it."""
    if flag.route is Route.OPTIONS_FILE:
        return not compile.recorded  # what only a record names may have been generated
    return compile.variant.origin is Origin.PRESET or word.path in build_of(snapshot, compile).build_files


def _is_meant(snapshot: Snapshot, compile: Compile) -> bool:
    """Whether its variant or its target is there for debugging."""
    variant = compile.variant
    if not variant.asked_for or (variant.origin is Origin.PRESET and heuristics.asks_for_debugging(variant.name)):
        return True
    plain = heuristics.plain_twin_of(compile.target)
    if plain is None or variant.origin is Origin.RECORD:
        return False
    twins = build_of(snapshot, compile).compiles_of(plain)
    return any(compile.sources[0] in twin.sources and not twin.line.meaning.full_debug for twin in twins)


def _a_define_asks_for_it(snapshot: Snapshot, compile: Compile, word: Span) -> bool:
    """Whether a flag of the build files goes away, while its target stays, when one define is taken back."""
    build = build_of(snapshot, compile)
    if word.path not in build.build_files:
        return False
    for without in project_at(snapshot, compile.project).builds_without_choices(snapshot, build):
        others = without.compiles_of(compile.target)
        if others and not any(flag.span == word for other in others for flag in other.line.flags):
            return True
    return False
