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

from collections.abc import Iterator

from culens.model import wording
from culens.model.compile import Build, Compile
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support.changes import add_lineinfo
from culens.text.source import Span
from culens.workspace.projects import projects

NAME = "partial-lineinfo"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        by_target: dict[str, list[Build]] = {}
        for build in project.builds(snapshot):
            for target in build.left_without_lines:
                by_target.setdefault(target, []).append(build)
        for target, builds in by_target.items():
            compiles = [build.compiles_of(target)[0] for build in builds if build.variant == builds[0].variant]
            if span := compiles[0].target_name:
                yield _finding(snapshot, span, compiles, builds[0].left_without_lines[target])


def _finding(snapshot: Snapshot, span: Span, compiles: list[Compile], consumer: Compile) -> Finding:
    flag = consumer.line.deciding_flag()
    origin, related = "", tuple[Related, ...]()
    if flag and flag.span:
        origin = f" ({flag.text}, {snapshot.place(flag.span)})"
        related = (Related(flag.span, f"{consumer.target} gets it here"),)
    message = (
        f"{consumer.target} has line info{origin}, but links {wording.scope(compiles)} without it: options do not "
        f"flow to dependencies. For the kernels of {compiles[0].target}, {wording.NO_LINES}. Add -lineinfo there too."
    )
    return Finding(NAME, Severity.WARNING, span, message, (add_lineinfo(compiles),), related)
