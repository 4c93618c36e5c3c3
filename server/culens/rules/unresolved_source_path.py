"""A binary records source paths that do not exist here.

Level: info, once for each prefix. The toolkit's own headers do not count.

It was built in a container, in CI or in another folder. culens finds the files by the tail of their path and their
size; the profiler and the debugger have to be told, and the message gives their options. The `path-map` setting
overrides the guess, and silences the finding.

```sh
mkdir ../ci && cp kernel.cu ../ci && (cd ../ci && nvcc -c -lineinfo kernel.cu) && mv ../ci/kernel.o . && rm -r ../ci
```
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator

from culens.rules.finding import Finding, Severity
from culens.rules.support import kernels
from culens.text.source import Span
from culens.workspace.pathmap import is_toolkit_header, path_map
from culens.workspace.snapshot import Snapshot

NAME = "unresolved-source-path"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    paths = path_map(snapshot)
    seen = {recorded for recorded, _ in paths.overrides}
    for binary in kernels.judged_binaries(snapshot):
        mapped, name = paths.of(binary), snapshot.name(binary.path)
        for file, (local, recorded, here) in sorted(
            mapped.items(), key=lambda pair: (not pair[0].path.endswith(".cu"), pair)
        ):
            if recorded and recorded not in seen and not os.path.exists(file.path):
                seen.add(recorded)
                source = snapshot.files.read(local)
                span = source.line_span(0) if source else Span.of_file(binary.path)
                yield Finding(NAME, Severity.INFO, span, _message(name, recorded, here))
        own = {file.path for image in binary.images for file in image.files if not is_toolkit_header(file.path)}
        if own and not mapped and (prefix := posixpath.dirname(os.path.commonprefix(sorted(own))) or "/") not in seen:
            seen.add(prefix)
            yield Finding(NAME, Severity.INFO, Span.of_file(binary.path), _message(name, prefix, "<folder>"))


def _message(binary: str, recorded: str, here: str) -> str:
    return (
        f"{binary} records its sources under {recorded}, which does not exist here, so the tools will not find them. "
        f"Give Nsight Compute '--import-source yes --source-folders {here}', "
        f"and cuda-gdb 'set substitute-path {recorded} {here}'."
    )
