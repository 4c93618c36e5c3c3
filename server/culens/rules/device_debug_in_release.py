"""`-G` reaches an optimised configuration.

Level: warning.

`-G` turns device optimisation off, whatever `-O` says. Kernels run several times slower and use more registers,
and the build prints nothing about it. Release, RelWithDebInfo and MinSizeRel count as optimised, and so does a
custom configuration with `-O1` to `-O3` or `-DNDEBUG`, unless its name holds "debug".

It is no fault when it is asked for: behind a switch that is off by default, with `-DCMAKE_CUDA_FLAGS=-G`, in a
preset whose name holds "debug", or for an `app_debug` that builds the sources of `app` once more. `-G -dopt=on` is
optimised, and equal to `-lineinfo`.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " -G")
add_library(kernels kernel.cu)
```

The fix (unsafe: the optimised code changes) keeps it to Debug. The alternative uses `-lineinfo` instead.

```cmake
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from culens import limits
from culens.cmake.fates import Fate
from culens.cmake.generate import Planned
from culens.cmake.project import Project
from culens.rules.finding import Finding, Severity
from culens.rules.support import remedies, wording
from culens.rules.support.survey import fate_of, gather
from culens.text.paths import is_cmake
from culens.text.source import Span
from culens.toolchain.compile import CommandLine, Compile, System
from culens.toolchain.options_files import VIA_FILE
from culens.workspace.projects import project_of
from culens.workspace.snapshot import Snapshot

NAME = "device-debug-in-release"


def _full_debug(line: CommandLine) -> list[tuple[Span | None, str]]:
    flags = [line.flag(option) for option in line.meaning.full_debug if not line.may_have("dopt")]
    return [(flag.span, flag.via) for flag in flags]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for word, via, compiles in gather(snapshot, _full_debug):
        predicted = any(isinstance(compile, Planned) and not compile.recorded for compile in compiles)
        if not (is_cmake(word.path) or word.path.endswith(".json") or (via == VIA_FILE and predicted)):
            continue
        asked: dict[object, bool] = {}
        slowed = [c for c in compiles if _is_optimised(c) and not _on_request(snapshot, c, word, asked)]
        if slowed:
            fate = fate_of(snapshot, word, slowed[0])
            message = f"{word.text} reaches {wording.scope(slowed)}{_because(fate)}. It {wording.SLOW}."
            advice = " Keep it to Debug, or use -lineinfo, which costs no speed."
            fixes = remedies.keep_to_debug(fate, word) if fate else []
            yield Finding(NAME, Severity.WARNING, word, message + advice, tuple(fixes), wording.way(fate))


def _is_optimised(compile: Compile) -> bool:
    if isinstance(compile, Planned):
        return compile.optimised
    # A database names no configuration, and -O3 -G is a common way to debug device code beside fast host code.
    return compile.system is System.RECORDED and any(o.value == "NDEBUG" for o in compile.line.meaning.named("-D"))


def _on_request(snapshot: Snapshot, compile: Compile, word: Span, known: dict[object, bool]) -> bool:
    if not isinstance(compile, Planned):
        return False
    variant = compile.build.variant
    if variant.tried or re.search(r"^preset .*(?:debug|dbg|gdb)", variant.label, re.I):
        return True
    if _is_debug_twin(compile):
        return True
    if not is_cmake(word.path):
        return False
    if compile.build not in known:
        known[compile.build] = _a_define_asks_for_it(project_of(snapshot, compile), compile, word)
    return known[compile.build]


def _is_debug_twin(compile: Planned) -> bool:
    """Such as app_debug, which compiles the sources of app once more."""
    name = re.sub(r"(?i)[-_.](?:debug|dbg)$|^(?:debug|dbg)[-_]", "", compile.target)
    twins = compile.build.compiles_of(name) if name != compile.target else []
    return any(compile.sources[0] in twin.sources and not twin.line.meaning.full_debug for twin in twins)


def _a_define_asks_for_it(project: Project, compile: Planned, word: Span) -> bool:
    """Whether the flag goes away, while its target stays, when one define is taken back."""
    variant, defaults = compile.build.variant, project.first.declared
    tested = "".join(source.text for source in compile.build.evaluation.sources.values())
    candidates = [
        (name, value)
        for name, value in variant.defines
        if not name.startswith("CMAKE_")
        and "/" not in value
        and defaults.get(name, ("", None))[1] != value
        and name in tested
    ]
    candidates.sort(key=lambda define: not re.search("DEBUG|DBG|GDB", define[0].upper()))
    for define in candidates[: limits.DEFINES_TAKEN_BACK]:
        plain = variant._replace(defines=tuple(d for d in variant.defines if d != define), configured=False)
        others = project.build(plain, compile.config).compiles_of(compile.target)
        if others and not any(flag.span == word for other in others for flag in other.line.flags):
            return True
    return False


def _because(fate: Fate | None) -> str:
    for write, evaluation in fate.stores[:1] if fate else ():
        heads = [block.head for command in (write.site.command, *write.site.callers) for block in command.enclosing()]
        for name in re.findall(r"\w+", " ".join(command.inner_text for command in (*heads, write.site.command))):
            if evaluation.declared.get(name, ("",))[0] == "BOOL":
                return f", since {name} is {evaluation.declared[name][1]} by default"
    return ""
