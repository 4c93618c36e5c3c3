"""A binary records source paths that do not exist here.

Level: info, once for each prefix or set of files. The toolkit's own headers do not count.

It was built in a container, in CI or in another folder. culens finds the files by the tail of their path and their
size; the profiler and the debugger have to be told, and the message gives their options. The `path-map` setting
overrides the guess, and silences the finding.

Where the folder is there and only the file is not, the file is named: it was deleted, moved or renamed, or the source
was made up for one compile, as for NVRTC.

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
from culens.text.spelling import listing
from culens.workspace.binaries import Binary
from culens.workspace.pathmap import Mapped, is_toolkit_header, overrides, path_map

NAME = "unresolved-source-path"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    seen = {recorded for recorded, _ in overrides(snapshot)}
    for binary in kernels.judged_binaries(snapshot):
        for cause, span, message in _causes(snapshot, binary):
            if cause not in seen:
                seen.add(cause)
                yield Finding(NAME, Severity.INFO, span, message)


def _causes(snapshot: Snapshot, binary: Binary) -> Iterator[tuple[str, Span, str]]:
    """Each with the prefix or the first file that it is about."""
    files, mapped, name = snapshot.files, path_map(snapshot, binary.path), snapshot.name(binary.path)
    for file in sorted(mapped, key=lambda file: (not file.path.endswith(".cu"), file)):
        local, recorded, here = mapped[file]
        if recorded and not files.exists(file.path):
            source = files.read(local)
            span = source.line_span(0) if source else Span.of_file(binary.path)
            if files.is_folder(recorded):
                yield recorded, span, _moved_message(name, file.path, mapped[file])
            else:
                yield recorded, span, _message(name, recorded, here)
    lists = {id(image.files): image.files for image in binary.images}  # images share them
    unmapped = {file.path for own in lists.values() for file in own if file not in mapped}
    missing = sorted(path for path in unmapped if not is_toolkit_header(path) and not files.exists(path))
    alone = [path for path in missing if _lacks_only_the_file(snapshot, path)]
    if alone:
        yield alone[0], Span.of_file(binary.path), _gone_message(name, [snapshot.name(path) for path in alone])
    if not mapped and (others := sorted(set(missing) - set(alone))):
        prefix = _missing_folder(snapshot, others)
        yield prefix, Span.of_file(binary.path), _message(name, prefix, "<folder>")


def _lacks_only_the_file(snapshot: Snapshot, path: str) -> bool:
    folder = posixpath.dirname(path)
    return not folder or snapshot.files.is_folder(folder)


def _missing_folder(snapshot: Snapshot, paths: list[str]) -> str:
    """The one that they share; or, if that exists, the first on the way to the first file that does not."""
    folder, shared = posixpath.dirname(paths[0]), posixpath.dirname(os.path.commonprefix(paths))
    while folder != shared and not _lacks_only_the_file(snapshot, folder):
        folder = posixpath.dirname(folder)
    return folder


def _gone_message(binary: str, names: list[str]) -> str:
    subject = f"source {names[0]}, which does" if len(names) == 1 else f"sources {listing(names)}, which do"
    return (
        f"{binary} records the {subject} not exist, so the profiler and debugger will show no text for that code. "
        "Put the source back under that name, or build again from one that stays."
    )


def _moved_message(binary: str, path: str, mapped: Mapped) -> str:
    return (
        f"{binary} records the source {path}, which does not exist, so the tools will not find it. "
        f"It seems to be {mapped.local} now. {_options(*mapped.prefixes)}"
    )


def _message(binary: str, recorded: str, here: str) -> str:
    return (
        f"{binary} records its sources under {recorded}, which does not exist here, so the tools will not find them. "
        f"{_options(recorded, here)}"
    )


def _options(recorded: str, here: str) -> str:
    return (
        f"Give Nsight Compute '--import-source yes --source-folders {here}', "
        f"and cuda-gdb 'set substitute-path {recorded} {here}'."
    )
