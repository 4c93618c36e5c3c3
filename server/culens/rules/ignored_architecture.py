"""An architecture setting has no effect.

Level: warning.

It is set after the targets, which took their value when they were declared. Or it is a default that can never apply,
because enabling CUDA has already filled in the compiler's own. The kernels are then built for another GPU, and run
through the JIT or not at all.

```cmake
cmake_minimum_required(VERSION 3.24)
project(demo LANGUAGES CXX CUDA)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 86)
endif()
add_library(kernels kernel.cu)
```

The fix (unsafe: other code is built) moves it up, if the toolkit in use accepts its architectures.

```cmake
cmake_minimum_required(VERSION 3.24)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 86)
endif()
project(demo LANGUAGES CXX CUDA)
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from culens.cmake.flags import ARCHITECTURES
from culens.cmake.generate import Build, Planned
from culens.cmake.model import Place, Site
from culens.cmake.syntax import Command, parse
from culens.rules.finding import Finding, Fix, Related, Severity
from culens.rules.support import edits, survey, wording
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.toolchain.compile import System
from culens.toolchain.toolkit import refusal
from culens.workspace.projects import projects
from culens.workspace.snapshot import Snapshot

NAME = "ignored-architecture"
_VARIABLE = "CMAKE_CUDA_ARCHITECTURES"
_IF_UNSET = lazy(rf'\s*(?:NOT\s+(?:DEFINED\s+)?{_VARIABLE}|"?(?:\$\{{)?{_VARIABLE}\}}?"?\s+STREQUAL\s+"")\s*')


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        build = project.builds[0]
        evaluation = build.evaluation
        enabled = evaluation.languages.get("CUDA")
        if enabled is None or evaluation.incomplete or _VARIABLE in dict(build.variant.defines):
            continue
        default = evaluation.cache.get(_VARIABLE)
        by_default = [compile for compile in build.compiles if _has_the_default(compile)]
        for site in _unreachable_defaults(build, enabled) if by_default else ():
            if victims := [compile for compile in by_default if compile.site.directory.within(site.directory)]:
                reason = f"{enabled.command.name}() has already set {_VARIABLE} to the compiler's default"
                if [a.text for a in site.command.arguments[1:]][:2] not in ([default], [default, "CACHE"]):
                    yield _finding(build, site.command, "This default never applies: " + reason, victims, enabled)
        for write in evaluation.writes if by_default else ():
            site = write.site
            if (
                write.name == _VARIABLE
                and write.place is Place.VARIABLE
                and site.command.name == "set"
                and not site.guard
            ):
                below = [c for c in build.compiles if c.site.directory.within(site.directory)]
                late = below and all(c.site.step < site.step and c in by_default for c in below)
                if late and not survey.may_make_targets_after(evaluation, site):
                    first = min((compile.site for compile in below), key=lambda other: other.step)
                    while first.directory is not site.directory and first.directory.entered:
                        first = first.directory.entered
                    yield _finding(
                        build,
                        site.command,
                        f"{_VARIABLE} is set too late: a target takes it when it is declared",
                        below,
                        first,
                    )


def _has_the_default(compile: Planned) -> bool:
    """Its architectures are what CMake filled in, and no flag names others."""
    flags = [compile.line.flag(option) for option in compile.line.meaning.named("-gencode", "-arch")]
    untouched = not any(
        write.name == _VARIABLE and write.place is not Place.KEPT_CACHE and write.site.step < compile.site.step
        for write in compile.build.evaluation.writes
    )
    plain = all(flag.via == ARCHITECTURES and not flag.marks and "-arch" not in flag.text[:5] for flag in flags)
    return (
        compile.system is System.NATIVE
        and plain
        and untouched
        and not compile.line.is_open
        and not any(f.guard for f in compile.line.flags if "arch" in f.text)
    )


def _unreachable_defaults(build: Build, enabled: Site) -> Iterator[Site]:
    evaluation = build.evaluation
    for head, skip in evaluation.skipped.items():
        if skip.step > enabled.step and _IF_UNSET.fullmatch(head.inner_text):
            body = parse(head.source).between(*skip.block.extent(skip.branch))
            if setter := next((c for c in body if c.name == "set" and c.inner_text.split()[:1] == [_VARIABLE]), None):
                yield enabled._replace(command=setter, directory=skip.directory)
    for write in evaluation.writes:
        if write.name == _VARIABLE and write.place is Place.KEPT_CACHE and write.site.cuda_enabled and write.new:
            yield write.site


def _finding(build: Build, command: Command, reason: str, victims: list[Planned], anchor: Site) -> Finding:
    value = command.arguments[min(1, len(command.arguments) - 1)]
    above, statement = anchor.outermost, edits.top_statement(command)
    used = re.findall(
        r"compute_(\d+)", "".join(flag.text for flag in victims[0].line.flags if flag.via == ARCHITECTURES)
    )
    built_for = f"for {used[0]}" if used else "for the compiler's default"
    message = (
        f"{reason}. So {wording.targets(v.target for v in victims)} "
        f"{'is' if len({v.target for v in victims}) == 1 else 'are'} built {built_for}. Move it above {above.name}()."
    )
    fixes = _moved(build, command, statement, above)
    return Finding(
        NAME, Severity.WARNING, value.span, message, fixes, (Related(above.name_span, "the value is taken here"),)
    )


def _moved(build: Build, command: Command, statement: Span, above: Command) -> tuple[Fix, ...]:
    texts = [argument.text for argument in command.arguments[1:]]
    values = re.split(r"[;\s]+", " ".join(texts[: texts.index("CACHE") if "CACHE" in texts else None]))
    numbers = [re.fullmatch(r"(\d+)[af]?(?:-real|-virtual)?", value) for value in values]
    accepted = all(number and not refusal(int(number[1]), build.evaluation.toolkit) for number in numbers)
    self_contained = all(
        c is command or c.name in ("endif", "message") or _IF_UNSET.fullmatch(c.inner_text)
        for c in parse(command.source).between(statement.start, statement.end)
    )
    if not (accepted and self_contained and above.source is command.source):
        return ()
    changes = tuple(edits.move_above([statement], edits.top_statement(above)))
    return (Fix(f"Move it above {above.name}()", changes, safe=False),)
