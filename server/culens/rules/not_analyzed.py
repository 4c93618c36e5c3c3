"""Something that bears on the flags could not be followed or read.

Level: info.

culens runs nothing, so it does not know what a program prints, or what a missing file would do. It then calls no flag
missing, lost or ignored. A build tree settles most of this: configure once. The rule also reports syntax errors,
limits that were reached, and binaries, caches and databases that are damaged.

```cmake
execute_process(COMMAND echo -lineinfo OUTPUT_VARIABLE extra OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE ${extra})
```
"""

from __future__ import annotations

from collections.abc import Iterator

from culens import limits
from culens.rules.finding import Finding, Severity
from culens.text.source import Span
from culens.toolchain.meaning import Device
from culens.workspace.binaries import built
from culens.workspace.compiles import databases
from culens.workspace.layout import layout
from culens.workspace.projects import projects
from culens.workspace.snapshot import Snapshot
from culens.workspace.trees import trees

NAME = "not-analyzed"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    gaps = trees(snapshot).problems | databases(snapshot).problems
    for path, problem in built(snapshot).problems.items():
        gaps[Span.of_file(path)] = (
            f"The kernels of this file are not all seen: {problem}. If it is being built, wait; else rebuild it."
        )
    if layout(snapshot).entries >= limits.WORKSPACE_ENTRIES:
        gaps[Span.of_file(snapshot.paths[0])] = (
            f"Only the first {limits.WORKSPACE_ENTRIES:,} files were looked at. Narrow the search with 'exclude'."
        )
    for project in projects(snapshot):
        if project.uses_cuda or (project.first.incomplete and not project.nested):
            gaps |= project.presets.gaps
            for evaluation in project.evaluations:
                gaps |= {} if evaluation.variant.tried else evaluation.gaps
            for build in project.shown:
                if any(compile.device is Device.UNKNOWN for compile in build.compiles):
                    for span, reason in sorted(
                        build.flags.causes, key=lambda cause: (cause.span.path, cause.span.start)
                    ):
                        gaps.setdefault(
                            span,
                            f"Some CUDA flags come from here, and {reason}. Configure once: a build tree tells them.",
                        )
        if project.cut_short and project.top_source:
            named = f"{limits.SWITCHES} switches and {limits.COMMANDS_IN_ALL_VARIANTS:,} commands"
            gaps[project.top_source.line_span(0)] = (
                f"Not every variant was checked: the limits are {named}. Name one with -D or --preset."
            )
    for span, message in gaps.items():
        yield Finding(NAME, Severity.INFO, span, message)
