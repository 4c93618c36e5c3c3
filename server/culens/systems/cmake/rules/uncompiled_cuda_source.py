"""A `.cu` file is in a target, and CUDA is not enabled.

Level: warning.

CMake skips the file without a word, and `find_package(CUDAToolkit)` does not change that. It stays silent if anything
in the project could enable CUDA or compile the file in another way.

```cmake
cmake_minimum_required(VERSION 3.24)
project(demo CXX)
add_library(kernels host.cpp kernel.cu)
```

The fix enables the language.

```cmake
cmake_minimum_required(VERSION 3.24)
project(demo CXX)
enable_language(CUDA)
add_library(kernels host.cpp kernel.cu)
```
"""

import os
from collections.abc import Iterator

from culens.cuda.lexical import code_of
from culens.model import heuristics
from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.systems.cmake.changes import EnableCuda
from culens.systems.cmake.evaluated import EvaluatedProject, evaluated_projects
from culens.systems.cmake.evaluation import Target
from culens.systems.cmake.rules import text_search
from culens.text.source import Span
from culens.text.spelling import listing

NAME = "uncompiled-cuda-source"
_ENABLING = (
    r"(?is)\b(?:enable_language\s*\(\s*(?:CUDA|HIP|\$)|project\s*\(\s*[^\s)]+\s[^)]*(?:\bCUDA\b|\bHIP\b|LANG\w*\})"
    r"|LANGUAGE\s+(?:CXX|HIP|\$))"
)


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in evaluated_projects(snapshot):
        skipped = _skipped_sources(project)
        if not skipped or any(text_search.commands_matching(project, _ENABLING)):
            continue
        target, path = skipped[0]
        message = (
            f"CUDA is not enabled, so CMake silently skips {listing(snapshot.name(path) for _, path in skipped)}, "
            f"first in target {target.name}. Enable the language."
        )
        change = EnableCuda(title="Enable CUDA", compiles=(), top_file=project.first.top_file)
        yield Finding(NAME, Severity.WARNING, _mention(target, path), message, (change,))


def _skipped_sources(project: EvaluatedProject) -> list[tuple[Target, str]]:
    build = project.baseline_builds[0]
    evaluation = build.evaluation
    has_outside_code = project.nested or evaluation.incomplete or evaluation.last_foreign_step >= 0
    if has_outside_code or not evaluation.root.has_project or "CUDA" in evaluation.languages:
        return []
    handled = evaluation.handled_sources.union(*(compile.sources for compile in project.compiles()))
    skipped = []
    for target, sources in build.sources.items():
        for path in sources.get("CUDA", ()):
            source = None if path in handled else project.snapshot.files.read(path)
            if source and not heuristics.is_loaded_at_run_time(code_of(source)):
                skipped.append((target, path))
    return skipped


def _mention(target: Target, path: str) -> Span:
    for command in (target.site.command, *reversed(target.site.callers)):
        for argument in command.arguments:
            if argument.text.endswith(os.path.basename(path)):
                return argument.span
    return target.site.command.name_span
