"""A target has line info, and a CUDA target that it links has none.

Level: warning.

Options flow from a library to its consumers, never back, and not to `$<TARGET_OBJECTS:...>` either. The profile then
shows source for some kernels and not for others. A flag on a single file is a choice, and does not count.

All the libraries that one flag leaves out make one finding, at the first of them.

```cmake
add_library(filters kernel.cu)
add_executable(app main.cu)
target_compile_options(app PUBLIC -lineinfo)
target_link_libraries(app PRIVATE filters)
```

The fix adds `-lineinfo` to the libraries, in the builds concerned.

```cmake
add_library(filters kernel.cu)
target_compile_options(filters PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
add_executable(app main.cu)
target_compile_options(app PUBLIC -lineinfo)
target_link_libraries(app PRIVATE filters)
```
"""

from collections.abc import Iterator
from typing import NamedTuple

from culens import limits
from culens.model import wording
from culens.model.change import AddToLinkedTargets
from culens.model.compile import Build, Compile
from culens.model.finding import Finding, Related, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.wanted import is_wanted
from culens.text.source import Span
from culens.text.spelling import listing
from culens.workspace.projects import projects

NAME = "partial-lineinfo"


class _LeftOut(NamedTuple):
    """A target without line info."""

    name: Span
    builds: list[Build]
    compiles: list[Compile]

    @property
    def consumer(self) -> Compile:
        return self.builds[0].left_without_lines[self.compiles[0].target]


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        by_target: dict[str, list[Build]] = {}
        for build in project.builds(snapshot):
            for target in build.left_without_lines:
                by_target.setdefault(target, []).append(build)
        by_cause: dict[Span | str, list[_LeftOut]] = {}
        for target, builds in by_target.items():
            compiles = [compile for build in builds for compile in build.compiles_of(target)]
            name = compiles[0].target_name
            # One that is silenced or vendored neither hides the others, nor gets their fix.
            if name and is_wanted(snapshot, Finding(NAME, Severity.WARNING, name, "")):
                left_out = _LeftOut(name, builds, compiles)
                flag = left_out.consumer.line.deciding_flag()
                by_cause.setdefault((flag and flag.span) or left_out.consumer.target, []).append(left_out)
        for group in by_cause.values():
            yield _finding(snapshot, sorted(group, key=lambda left_out: (left_out.name.path, left_out.name.start)))


def _finding(snapshot: Snapshot, group: list[_LeftOut]) -> Finding:
    consumers = list(dict.fromkeys(left_out.consumer.target for left_out in group))
    compiles = [compile for left_out in group for compile in left_out.compiles]
    flag, origin = group[0].consumer.line.deciding_flag(), ""
    related = [Related(other.name, f"{other.compiles[0].target} has none either") for other in group[1:]]
    if flag and flag.span:
        origin = f" ({flag.text}, {snapshot.place(flag.span)})"
        related.insert(0, Related(flag.span, f"{consumers[0]} gets it here"))
    has, links = ("has", "links") if len(consumers) == 1 else ("have", "link")
    whose = f"the kernels of {compiles[0].target}" if len(group) == 1 else "their kernels"
    message = (
        f"{listing(consumers)} {has} line info{origin}, but {links} {wording.scope(compiles)} without it: options do "
        f"not flow to dependencies. For {whose}, {wording.NO_LINES}. Add -lineinfo there too."
    )
    title = f"Add -lineinfo to {wording.targets(compile.target for compile in compiles)}"
    change = AddToLinkedTargets(title=title, compiles=compiles, flag="-lineinfo", like=flag)
    return Finding(NAME, Severity.WARNING, group[0].name, message, (change,), tuple(related[: limits.RELATED_PLACES]))
