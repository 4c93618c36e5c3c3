"""A binary records source paths that do not exist here.

Level: info, once for each prefix. The toolkit's own headers do not count.

It was built in a container, in CI or in another folder. culens finds the files by the tail of their path and their
size; the profiler and the debugger have to be told, and the message gives their options. The `path-map` setting
overrides the guess, and silences the finding.

```sh
mkdir ../ci && cp kernel.cu ../ci && (cd ../ci && nvcc -c -lineinfo kernel.cu) && mv ../ci/kernel.o . && rm -r ../ci
```
"""

import os
import posixpath
from collections.abc import Iterator

from culens.model.finding import Finding, Severity
from culens.queries.snapshot import Snapshot
from culens.rules.support import kernels
from culens.text.source import Span
from culens.workspace.binaries import Binary
from culens.workspace.pathmap import is_toolkit_header, overrides, path_map

NAME = "unresolved-source-path"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    seen = {recorded for recorded, _ in overrides(snapshot)}
    for binary in kernels.judged_binaries(snapshot):
        mapped, name = path_map(snapshot, binary.path), snapshot.name(binary.path)
        for file in sorted(mapped, key=lambda file: (not file.path.endswith(".cu"), file)):
            local, recorded, here = mapped[file]
            if recorded and recorded not in seen and not snapshot.files.exists(file.path):
                seen.add(recorded)
                source = snapshot.files.read(local)
                span = source.line_span(0) if source else Span.of_file(binary.path)
                yield Finding(NAME, Severity.INFO, span, _message(name, recorded, here))
        if not mapped and (prefix := _common_folder(binary)) and prefix not in seen:
            seen.add(prefix)
            yield Finding(NAME, Severity.INFO, Span.of_file(binary.path), _message(name, prefix, "<folder>"))


def _common_folder(binary: Binary) -> str:
    """Of the sources that it records; empty if it records none."""
    recorded = {file.path for image in binary.images for file in image.files}
    own = [path for path in recorded if not is_toolkit_header(path)]
    return (posixpath.dirname(os.path.commonprefix(own)) or "/") if own else ""


def _message(binary: str, recorded: str, here: str) -> str:
    return (
        f"{binary} records its sources under {recorded}, which does not exist here, so the tools will not find them. "
        f"Give Nsight Compute '--import-source yes --source-folders {here}', "
        f"and cuda-gdb 'set substitute-path {recorded} {here}'."
    )
