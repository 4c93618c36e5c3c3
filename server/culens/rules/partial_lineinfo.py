"""A target has line info, and a CUDA target that it links has none.

Level: warning.

Options flow from a library to its consumers, never back, and not to `$<TARGET_OBJECTS:...>` either. The profile then
shows source for some kernels and not for others. A flag on a single file is a choice, and does not count.

```cmake
add_library(filters kernel.cu)
add_executable(app main.cu)
target_compile_options(app PUBLIC -lineinfo)
target_link_libraries(app PRIVATE filters)
```

The fix (safe) adds `-lineinfo` to the library, in the configurations concerned.

```cmake
add_library(filters kernel.cu)
target_compile_options(filters PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
add_executable(app main.cu)
target_compile_options(app PUBLIC -lineinfo)
target_link_libraries(app PRIVATE filters)
```
"""

from __future__ import annotations

from collections.abc import Iterator

from culens.cmake.generate import Planned
from culens.rules.finding import Finding, Related, Severity
from culens.rules.support import remedies, wording
from culens.text.source import Span
from culens.workspace.projects import projects
from culens.workspace.snapshot import Snapshot

NAME = "partial-lineinfo"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        found: dict[str, list[tuple[Planned, Planned]]] = {}
        for build in project.judged:
            for target, consumer in build.left_without_lines.items():
                found.setdefault(target, []).append((build.compiles_of(target)[0], consumer))
        for pairs in found.values():
            bare, consumer = pairs[0]
            compiles = [compile for compile, _ in pairs if compile.build.variant == bare.build.variant]
            flag = consumer.line.deciding_flag()
            origin = f" ({flag.text}, {snapshot.place(flag.span)})" if flag and flag.span else ""
            message = (
                f"{consumer.target} has line info{origin}, but links {wording.scope(compiles)} without it: "
                "options do not "
                f"flow to dependencies. For the kernels of {bare.target}, {wording.NO_LINES}. Add -lineinfo there too."
            )
            fix = remedies.lineinfo_for(project, compiles)
            related = (Related(flag.span, f"{consumer.target} gets it here"),) if flag and flag.span else ()
            yield Finding(NAME, Severity.WARNING, _name_of(bare), message, (fix,) if fix else (), related)


def _name_of(compile: Planned) -> Span:
    site = compile.site
    commands = [site.command, *reversed(site.callers)]
    names = (argument.span for command in commands for argument in command.arguments if argument.text == compile.target)
    return next(names, site.outermost.name_span if site.outermost.name != "include" else site.command.name_span)
