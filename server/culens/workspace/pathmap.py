"""Maps the source paths that a binary records to files here."""

from __future__ import annotations

import os
from typing import NamedTuple

from culens.binary.model import SourceFile
from culens.text.paths import is_under
from culens.text.pattern import lazy
from culens.workspace.binaries import Binary
from culens.workspace.layout import layout
from culens.workspace.snapshot import Input, Snapshot, part

_TOOLKIT_HEADER = lazy(
    r"^/usr/(?:include|lib)/|/include/(?:c\+\+|crt|cccl|cub|thrust|cuda|nv)/|(?i:/cuda[^/]*/(?:v[\d.]+/)?(?:bin/\.\./)?(?:targets/[^/]+/)?include/)"
    r"|/targets/\w+-linux/include/|/nvidia/\w+/include/|/MSVC/|/gcc/"
)


class Mapped(NamedTuple):
    local: str
    recorded_prefix: str = ""
    """Empty where the recorded path is the local one."""
    local_prefix: str = ""


def is_toolkit_header(path: str) -> bool:
    return _TOOLKIT_HEADER.search(path) is not None


class PathMap:
    def __init__(self, snapshot: Snapshot) -> None:
        self.files = snapshot.files
        self.folders = layout(snapshot).tops
        self.by_name = layout(snapshot).code_by_name
        self.overrides = [
            (recorded.replace("\\", "/").rstrip("/"), local) for recorded, local in snapshot.settings.path_map
        ]
        self._maps: dict[tuple[str, int], dict[SourceFile, Mapped]] = {}

    def of(self, binary: Binary) -> dict[SourceFile, Mapped]:
        key = binary.path, binary.built_at
        if key not in self._maps:
            self._maps[key] = self._map(
                {file for files in {id(i.files): i.files for i in binary.images}.values() for file in files}
            )
        return self._maps[key]

    def same_size(self, file: SourceFile, local: str) -> bool:
        """Allows for a checkout with other line ends."""
        found = self.files.stamp(local)
        if found is None or file.size in (0, found[0]):
            return found is not None
        source = self.files.saved(local)
        text = source.text if source else ""
        return file.size in (found[0] - text.count("\r\n"), found[0] + text.count("\n") - text.count("\r\n"))

    def is_unchanged(self, file: SourceFile, binary: Binary, local: str) -> bool:
        """Times count only for a file that was compiled where it lies: a checkout elsewhere has its own."""
        found = self.files.stamp(local)
        if found is None or not self.same_size(file, local):
            return False
        compiled_here = not self.of(binary)[file].recorded_prefix
        return not compiled_here or found[1] <= binary.built_at

    def _map(self, files: set[SourceFile]) -> dict[SourceFile, Mapped]:
        """Files whose tail and size agree teach the prefixes; those then place the files that were edited."""
        found: dict[SourceFile, Mapped] = {}
        guesses: dict[SourceFile, list[Mapped]] = {}
        for file in files:
            path = os.path.normpath(file.path)
            if override := next((pair for pair in self.overrides if file.path.startswith(pair[0] + "/")), None):
                found[file] = Mapped(os.path.normpath(override[1] + file.path[len(override[0]) :]), *override)
            elif any(is_under(path, folder) for folder in self.folders) and self.files.stamp(path):
                found[file] = Mapped(path)
            elif not is_toolkit_header(file.path):
                guesses[file] = self._guesses(file.path)
        votes: dict[tuple[str, ...], int] = {}
        for file, options in guesses.items():
            for option in options:
                if self.same_size(file, option.local) and (file.size or option.local_prefix in self.folders):
                    votes[option[1:]] = votes.get(option[1:], 0) + 1
        for file, options in guesses.items():
            here = self.files.stamp(os.path.normpath(file.path)) is not None
            whole = [
                option for option in options if not here and any(is_under(f, option.local_prefix) for f in self.folders)
            ]
            voted = [option for option in options if option[1:] in votes]
            if best := max(voted, key=lambda o: (votes[o[1:]], -len(o.local_prefix)), default=None) or next(
                iter(whole), None
            ):
                found[file] = best
            elif here:
                found[file] = Mapped(os.path.normpath(file.path))
        return found

    def _guesses(self, recorded: str) -> list[Mapped]:
        parts, options = recorded.split("/"), []
        for local in self.by_name.get(parts[-1], ()):
            own = local.split(os.sep)
            shared = next(
                (n for n, (a, b) in enumerate(zip(parts[::-1], own[::-1], strict=False)) if a != b),
                min(len(parts), len(own)) - 1,
            )
            options.append(Mapped(local, "/".join(parts[:-shared]) or "/", os.sep.join(own[:-shared]) or os.sep))
        return sorted(options, key=lambda option: len(option.local_prefix))


@part(Input.INDEX)
def path_map(snapshot: Snapshot) -> PathMap:
    return PathMap(snapshot)
