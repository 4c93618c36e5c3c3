"""A device flag reaches a C or C++ compile, or the host link.

Level: error if it fails there, else warning.

gcc refuses `-G` and `--generate-line-info`. It takes `-lineinfo` for a library: a compile says nothing, and a link
fails with `cannot find -lineinfo`.

```cmake
add_executable(app main.cpp kernel.cu)
target_compile_options(app PRIVATE $<$<CONFIG:Debug>:-G>)
```

The fix guards it by language, with the other nvcc options beside it (safe), or moves it to where only nvcc reads it.

```cmake
add_executable(app main.cpp kernel.cu)
target_compile_options(app PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:Debug>>:-G>)
```
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.cmake.fates import Fate, Fates
from culens.cmake.hostside import HostUse, host_uses
from culens.cmake.targetflags import OPTIONS, SOURCE_FLAGS, SOURCE_OPTIONS
from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import edits, remedies, wording
from culens.rules.support.relocation import relocate
from culens.rules.support.survey import gather
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.text.spelling import listing
from culens.toolchain.arguments import GivenOption, parse_arguments
from culens.toolchain.compile import CommandLine, System
from culens.toolchain.options import BY_SPELLING, FAIL_ON_HOST, OnHost
from culens.workspace.projects import fates
from culens.workspace.snapshot import Snapshot

NAME = "flag-reaches-host-compiler"
_ITEM = lazy(r"(?:\$<[^;]*>:)?([^;>]+)")
"""An item of a list, less the condition that opens before it."""
_STAGES = {"C": "C compiler", "CXX": "C++ compiler", "link": "host link"}


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project, known in fates(snapshot).items():
        found: dict[Span, list[HostUse]] = {}
        for build in project.judged if known.by_word else ():
            for use in host_uses(build) if build.compiles else ():
                if use.flag.span:
                    found.setdefault(use.flag.span, []).append(use)
        for word, uses in found.items():
            worst = next((use for use in uses if use.fails), uses[0])
            same = [use for use in uses if use.stage == worst.stage and use.build.variant == worst.build.variant]
            label = worst.build.variant.label
            where = f"{wording.targets(use.target.name for use in same)} in {listing(use.build.config for use in same)}"
            cost = "which fails on it" if worst.fails else "where gcc takes it for a library and clang warns"
            message = (
                f"{word.text} reaches the {_STAGES[worst.stage]} for {where}{f' (with {label})' * bool(label)}, "
                f"{cost}. Give it to CUDA sources only."
            )
            fate = known.of(word)
            severity = Severity.ERROR if worst.fails else Severity.WARNING
            yield Finding(NAME, severity, word, message, tuple(_fixes(known, fate, uses)), wording.way(fate))
    for word, option, compiles in gather(snapshot, _forwarded):
        message = (
            f"-Xcompiler hands {word.text} to the host compiler, which fails on it, "
            f"so the build fails for {wording.scope(compiles)}. Give it to nvcc itself."
        )
        yield Finding(
            NAME, Severity.ERROR, word, message, remedies.give_to_nvcc(compiles[0].line, option, word.text, word.text)
        )


def _forwarded(line: CommandLine) -> list[tuple[Span | None, GivenOption]]:
    passed = line.meaning.passed("-Xcompiler", *FAIL_ON_HOST)
    return [(line.flags[option.value_at].span_of(word), option) for option, word in passed]


def _other_nvcc_options(word: Span) -> list[Span]:
    """Those beside the word, on which the host compiler would fail next."""
    command = edits.command_of(word)
    pieces: list[Span] = []
    for argument in command.arguments if command else ():
        if "COMPILE_LANG" in argument.text or "SHELL:" in argument.text:
            pieces.append(argument.span)
        else:
            pieces += [argument.content.part(*item.span(1)) for item in _ITEM.finditer(argument.text)]
    options = [
        option
        for option in parse_arguments([piece.text for piece in pieces])
        if option.name in BY_SPELLING and BY_SPELLING[option.name].on_host is OnHost.REFUSED
    ]
    groups = [pieces[option.at : option.value_at + 1] for option in options]
    return [piece for group in groups if not any("$<" in piece.text for piece in group) for piece in group]


def _fixes(known: Fates, fate: Fate, uses: list[HostUse]) -> list[Fix]:
    word = fate.word
    as_options = all(use.flag.via in (OPTIONS, SOURCE_OPTIONS, SOURCE_FLAGS) for use in uses)
    if as_options and remedies.evaluates_expressions(fate) and all(c.system is System.NATIVE for c, _ in fate.reached):
        changes = [remedies.wrap(span, remedies.FOR_CUDA) for span in (word, *_other_nvcc_options(word))]
        return [Fix(f"Give {word.text} to CUDA sources only", tuple(changes), safe=True)]
    if not fate.stores:
        return []
    write = fate.last_store().write
    victims = [compile for compile, flag in fate.reached if flag.via == uses[0].flag.via] or known.lacking(fate, "")
    victims = [victim for victim in victims if write.owner in ("", victim.target)]
    if len(fate.way()) > 1:
        return []
    return (
        relocate([word], write, victims)
        if victims
        else [Fix(f"Remove {word.text}", tuple(edits.remove([word])), safe=True)]
    )
