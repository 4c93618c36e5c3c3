"""A `.cu` file is in a target, and CUDA is not enabled.

Level: warning.

CMake skips the file without a word, and `find_package(CUDAToolkit)` does not change that. It stays silent if anything
in the project could enable CUDA or compile the file in another way.

```cmake
cmake_minimum_required(VERSION 3.24)
project(demo CXX)
add_library(kernels host.cpp kernel.cu)
```

The fix (unsafe: more is built) enables the language.

```cmake
cmake_minimum_required(VERSION 3.24)
project(demo CXX)
enable_language(CUDA)
add_library(kernels host.cpp kernel.cu)
```
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from culens.cmake.model import Target
from culens.cmake.project import Project
from culens.cmake.syntax import parse
from culens.cuda.lexical import code_of
from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import edits, survey
from culens.text.source import Span
from culens.text.spelling import listing
from culens.workspace.projects import projects
from culens.workspace.snapshot import Snapshot

NAME = "uncompiled-cuda-source"
_ENABLING = (
    r"(?is)\b(?:enable_language\s*\(\s*(?:CUDA|HIP|\$)|project\s*\(\s*[^\s)]+\s[^)]*(?:\bCUDA\b|\bHIP\b|LANG\w*\})"
    r"|LANGUAGE\s+(?:CXX|HIP|\$))"
)


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        build = project.builds[0]
        evaluation = build.evaluation
        unsure = (
            project.nested
            or evaluation.incomplete
            or evaluation.last_foreign_step >= 0
            or not evaluation.root.has_project
        )
        if unsure or "CUDA" in evaluation.languages:
            continue
        handled = evaluation.handled_sources.union(*(compile.sources for compile in project.compiles))
        skipped = {
            t: [p for p in sources.get("CUDA", ()) if p not in handled and _needs_nvcc(snapshot, p)]
            for t, sources in build.sources.items()
        }
        if any(skipped.values()) and not any(survey.commands_matching(snapshot, project, _ENABLING)):
            target, paths = next((target, paths) for target, paths in skipped.items() if paths)
            names = listing(snapshot.name(path) for group in skipped.values() for path in group)
            message = (
                f"CUDA is not enabled, so CMake silently skips {names}, first in target {target.name}. "
                "Enable the language."
            )
            yield Finding(NAME, Severity.WARNING, _mention(target, paths[0]), message, _enabling(project))


def _needs_nvcc(snapshot: Snapshot, path: str) -> bool:
    """A file of nothing but extern "C" kernels is listed to be loaded at run time, as with NVRTC and OptiX."""
    source = snapshot.files.read(path)
    text = code_of(source) if source else ""
    return source is not None and ("<<<" in text or "extern" not in text)


def _mention(target: Target, path: str) -> Span:
    commands = [target.site.command, *reversed(target.site.callers)]
    names = (a.span for command in commands for a in command.arguments if a.text.endswith(os.path.basename(path)))
    return next(names, target.site.command.name_span)


def _enabling(project: Project) -> tuple[Fix, ...]:
    source = project.top_source
    command = (
        next((command for command in parse(source).commands if command.name == "project"), None) if source else None
    )
    if command is None or project.first.minimum < (3, 8):
        return ()
    line = edits.call("enable_language", "CUDA", command)
    return (Fix("Enable CUDA", (edits.insert_after(edits.top_statement(command), [line]),), safe=False),)
