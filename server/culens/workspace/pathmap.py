"""Maps the source paths that a binary records to files here."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from culens.binary.model import SourceFile
from culens.discovery.layout import layout
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_under
from culens.text.pattern import lazy
from culens.workspace.binaries import Binary, binary_at

_TOOLKIT_HEADER = lazy(
    r"^/usr/(?:include|lib)/|/include/(?:c\+\+|crt|cccl|cub|thrust|cuda|nv)/|(?i:/cuda[^/]*/(?:v[\d.]+/)?(?:bin/\.\./)?(?:targets/[^/]+/)?include/)"
    r"|/targets/\w+-linux/include/|/nvidia/\w+/include/|/MSVC/|/gcc/"
)


class Mapped(NamedTuple):
    local: str
    recorded_prefix: str = ""
    """Empty where the recorded path is the local one."""
    local_prefix: str = ""

    @property
    def prefixes(self) -> tuple[str, str]:
        return self.recorded_prefix, self.local_prefix


@lru_cache(maxsize=1 << 14)
def is_toolkit_header(path: str) -> bool:
    return _TOOLKIT_HEADER.search(path) is not None


def overrides(snapshot: Snapshot) -> list[tuple[str, str]]:
    """The user's own pairs of a recorded folder and a local one."""
    return [(recorded.replace("\\", "/").rstrip("/"), local) for recorded, local in snapshot.settings.path_map]


def has_recorded_size(files: Files, file: SourceFile, local: str) -> bool:
    """Allows for a checkout with other line ends."""
    stamp = files.stamp(local)
    if stamp is None or file.size in (0, stamp.size):
        return stamp is not None
    source = files.saved(local)
    text = source.text if source else ""
    with_lf = stamp.size - text.count("\r\n")
    return file.size in (with_lf, with_lf + text.count("\n"))


def is_unchanged(files: Files, binary: Binary, file: SourceFile, mapped: Mapped) -> bool:
    """Times count only for a file that was compiled where it lies: a checkout elsewhere has its own."""
    if not has_recorded_size(files, file, mapped.local):
        return False
    return bool(mapped.recorded_prefix) or files.modified(mapped.local) <= binary.built_at


@query
def path_map(snapshot: Snapshot, binary_path: str) -> Mapping[SourceFile, Mapped]:
    """For each file that a binary records, and that can be found here."""
    files, tops, given = snapshot.files, layout(snapshot).tops, overrides(snapshot)
    # Images share their tuples of files, and a library has thousands of images.
    lists = {id(image.files): image.files for image in binary_at(snapshot, binary_path).images}
    found: dict[SourceFile, Mapped] = {}
    elsewhere = []
    for file in dict.fromkeys(file for own in lists.values() for file in own):
        path = os.path.normpath(file.path)
        if override := next((pair for pair in given if file.path.startswith(pair[0] + "/")), None):
            found[file] = Mapped(os.path.normpath(override[1] + file.path[len(override[0]) :]), *override)
        elif any(is_under(path, top) for top in tops) and files.stamp(path):
            found[file] = Mapped(path)
        elif not is_toolkit_header(file.path):
            elsewhere.append(file)
    return MappingProxyType(found | _by_their_tails(snapshot, elsewhere))


def _by_their_tails(snapshot: Snapshot, recorded: list[SourceFile]) -> dict[SourceFile, Mapped]:
    """Files whose tail and size agree teach the prefixes; those then place the files that were edited."""
    files, tops, by_name = snapshot.files, layout(snapshot).tops, layout(snapshot).code_by_name
    guesses = {file: _guesses(file.path, by_name) for file in recorded}
    votes: Counter[tuple[str, str]] = Counter()
    for file, options in guesses.items():
        for option in options:
            if has_recorded_size(files, file, option.local) and (file.size or option.local_prefix in tops):
                votes[option.prefixes] += 1
    found = {}
    for file, options in guesses.items():
        voted = [option for option in options if option.prefixes in votes]
        whole = [option for option in options if any(is_under(top, option.local_prefix) for top in tops)]
        if voted:
            found[file] = max(voted, key=lambda option: (votes[option.prefixes], -len(option.local_prefix)))
        elif files.stamp(path := os.path.normpath(file.path)):
            found[file] = Mapped(path)
        elif whole:
            found[file] = whole[0]
    return found


def _guesses(recorded: str, by_name: Mapping[str, Sequence[str]]) -> list[Mapped]:
    """Each local file of the same name, the one with the longest common tail first."""
    parts, options = recorded.split("/"), []
    for local in by_name.get(parts[-1], ()):
        own, shared = local.split(os.sep), 0
        while shared < min(len(parts), len(own)) - 1 and parts[-1 - shared] == own[-1 - shared]:
            shared += 1
        options.append(Mapped(local, "/".join(parts[:-shared]) or "/", os.sep.join(own[:-shared]) or os.sep))
    return sorted(options, key=lambda option: len(option.local_prefix))
