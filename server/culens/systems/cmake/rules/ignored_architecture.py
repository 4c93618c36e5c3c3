"""An architecture setting has no effect.

Level: warning.

It is set after the targets, which took their value when they were declared. Or it is a default that can never apply,
because enabling CUDA has already filled in the compiler's own. Or it stands where the targets never look: in
`CUDA_NVCC_FLAGS` with native targets, in `CMAKE_CUDA_ARCHITECTURES` or `CMAKE_CUDA_FLAGS` with FindCUDA's, or in an
environment variable that is set too late. The kernels are then built for another GPU, and run through the JIT or not
at all. An unread setting is no fault if the targets are built for its architectures anyway.

```cmake
cmake_minimum_required(VERSION 3.24)
project(demo LANGUAGES CXX CUDA)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 86)
endif()
add_library(kernels kernel.cu)
```

The fix moves it up, or to where it is read.

```cmake
cmake_minimum_required(VERSION 3.24)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 86)
endif()
project(demo LANGUAGES CXX CUDA)
add_library(kernels kernel.cu)
```
"""

import re
from collections.abc import Iterator

from culens.model import wording
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.changes import SetArchitecturesInTime
from culens.systems.cmake.channels import ARCHITECTURES, Kind
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluated import evaluated_projects
from culens.systems.cmake.evaluation import Evaluation, Place, Site, Write
from culens.systems.cmake.rules import text_search, unread_architectures
from culens.systems.cmake.syntax import Command
from culens.text.pattern import lazy

NAME = "ignored-architecture"
_VARIABLE = "CMAKE_CUDA_ARCHITECTURES"
_IF_UNSET = lazy(rf'\s*(?:NOT\s+(?:DEFINED\s+)?{_VARIABLE}|"?(?:\$\{{)?{_VARIABLE}\}}?"?\s+STREQUAL\s+"")\s*')


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        yield from unread_architectures.findings(project, NAME)
        build = project.baseline_builds[0]
        evaluation = build.evaluation
        enabled = evaluation.languages.get("CUDA")
        if enabled is None or evaluation.incomplete or _VARIABLE in dict(build.variant.defines):
            continue
        writes = [write for write in evaluation.writes if write.name == _VARIABLE]
        defaults = list(_unreachable_defaults(evaluation, writes, enabled))
        if not writes and not defaults:
            continue
        by_default = [compile for compile in build.compiles if _has_the_default(compile, writes)]
        for site in defaults:
            below = [compile for compile in by_default if compile.site.directory.within(site.directory)]
            if below and not _repeats(site.command, evaluation.cache.get(_VARIABLE)):
                reason = f"{enabled.command.name}() has already set {_VARIABLE} to the compiler's default"
                yield _finding(site.command, "This default never applies: " + reason, below, enabled)
        for write in writes if by_default else ():
            yield from _if_too_late(build, write, set(by_default))


def _repeats(command: Command, default: str | None) -> bool:
    """Whether a `set` gives just what the compiler's default is anyway."""
    return [argument.text for argument in command.arguments[1:3]] in ([default], [default, "CACHE"])


def _has_the_default(compile: CMakeCompile, writes: list[Write]) -> bool:
    """Its architectures are what CMake filled in, and no flag names others."""
    line = compile.line
    if compile.kind is not Kind.NATIVE or line.is_open or any(flag.guard for flag in line.flags if "arch" in flag.text):
        return False
    if any(write.place is not Place.KEPT_CACHE and write.site.step < compile.site.step for write in writes):
        return False
    generated = [line.flag(option) for option in line.meaning.named("-gencode")]
    return not line.meaning.named("-arch") and all(flag.via == ARCHITECTURES and not flag.marks for flag in generated)


def _unreachable_defaults(evaluation: Evaluation, writes: list[Write], enabled: Site) -> Iterator[Site]:
    for head, skipped in evaluation.skipped.items():
        if skipped.step > enabled.step and _IF_UNSET.fullmatch(head.inner_text):
            setters = [c for c in skipped.commands() if c.name == "set" and c.inner_text.split()[:1] == [_VARIABLE]]
            if setters:
                yield enabled._replace(command=setters[0], directory=skipped.directory)
    for write in writes:
        if write.place is Place.KEPT_CACHE and write.site.cuda_enabled and write.new:
            yield write.site


def _if_too_late(build: CMakeBuild, write: Write, by_default: set[CMakeCompile]) -> Iterator[Finding]:
    site = write.site
    if write.place is not Place.VARIABLE or site.command.name != "set" or site.guard:
        return
    below = [compile for compile in build.compiles if compile.site.directory.within(site.directory)]
    is_late = below and all(compile.site.step < site.step and compile in by_default for compile in below)
    if is_late and not text_search.may_make_targets_after(build.evaluation, site):
        first = min((compile.site for compile in below), key=lambda other: other.step)
        reason = f"{_VARIABLE} is set too late: a target takes it when it is declared"
        yield _finding(site.command, reason, below, first.seen_from(site.directory))


def _finding(command: Command, reason: str, compiles: list[CMakeCompile], taken_at: Site) -> Finding:
    value, above = command.arguments[min(1, len(command.arguments) - 1)], taken_at.outermost
    generated = "".join(flag.text for flag in compiles[0].line.flags if flag.via == ARCHITECTURES)
    used = re.search(r"compute_(\d+)", generated)
    built_for = used[1] if used else "the compiler's default"
    subject = wording.targets_are(compile.target for compile in compiles)
    title = f"Move it above {above.name}()"
    message = f"{reason}. So {subject} built for {built_for}. {title}."
    change = SetArchitecturesInTime(title=title, compiles=compiles, command=command, taker=above)
    related = (Related(above.name_span, "the value is taken here"),)
    return Finding(NAME, Severity.WARNING, value.span, message, (change,), related)
