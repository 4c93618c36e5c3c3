"""Which files are read as binaries."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from culens import limits
from culens.binary.sniff import HEAD_BYTES, is_packed, kind_by_name_too
from culens.discovery.layout import is_named_like_data, layout
from culens.model.system import BUILD_SYSTEMS, file_names
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_code, is_under
from culens.workspace.trees import trees

_PACKAGES = (".whl", ".conda")
_REPORTS = (".ncu-rep", ".ncu-repz", ".nsys-rep")
"""A profiler keeps copies of the kernels that ran. Nobody ships those."""
_LARGE_FILE_POINTER = b"version https://git-lfs"


class Choice(NamedTuple):
    binaries: Sequence[str]
    packed: Sequence[str]
    """Those that are too large to be opened unasked."""
    unreadable: Sequence[str]
    damaged: Sequence[str] = ()
    """Those that a build makes, and that do not start like a binary."""
    absent: Sequence[str] = ()
    """Those that are named like a binary, and are a link to nothing or a pointer of Git LFS."""


def named_in_settings(snapshot: Snapshot) -> list[str]:
    return [path for pattern in snapshot.settings.binaries for path in snapshot.files.glob(pattern)]


@query
def usual_choice(snapshot: Snapshot) -> Choice:
    """By names and first bytes. An object whose link has been done is left to the linked file."""
    files = snapshot.files
    named = dict.fromkeys((*named_in_settings(snapshot), *snapshot.paths))
    paths = dict.fromkeys(layout(snapshot).other_files)
    linked: set[str] = set()
    for tree in trees(snapshot) if paths else ():
        is_asked = any(is_under(tree.folder, path) for path in (*snapshot.paths, *layout(snapshot).product_folders))
        for output, link in tree.records(snapshot).links.items():
            stamp = files.stamp(output)
            if stamp and is_asked:
                paths[output] = None
            if stamp and stamp.size:
                linked.update(name for name in link.inputs if name.endswith((".o", ".obj")))
    binaries, packed, unreadable = [], [], []
    for path in paths | named:
        if path in linked and path not in snapshot.paths:
            continue
        head = files.head(path, HEAD_BYTES)
        kind = kind_by_name_too(head, path)
        if is_packed(kind) and path not in named and not path.lower().endswith(_PACKAGES):
            packed.append(path)
        elif kind:
            binaries.append(path)
        elif not head and is_unreadable(files, path):
            unreadable.append(path)
    small = _smallest(files, packed)
    return Choice((*binaries, *small), tuple(sorted(set(packed).difference(small))), tuple(unreadable))


def _smallest(files: Files, paths: Iterable[str]) -> list[str]:
    """A folder of data sets must not slow every check down."""
    found, room = [], limits.PACKED_BYTES_UNASKED
    for size, path in sorted((stamp.size, path) for path in paths if (stamp := files.stamp(path))):
        room -= size
        if room >= 0:
            found.append(path)
    return found


def whole_choice(snapshot: Snapshot, paths: Iterable[str]) -> Choice:
    """For a gate: every file is searched, unless both its name and its first bytes say that it is text."""
    from culens.binary.wiped import has_a_binarys_name

    files, names = snapshot.files, file_names(BUILD_SYSTEMS(snapshot))
    products = {path for tree in trees(snapshot) for path in tree.records(snapshot).links}
    binaries, unreadable, damaged, absent = [], [], [], []
    for path in paths:
        head = files.head(path, HEAD_BYTES)
        if kind_by_name_too(head, path):
            binaries.append(path)
            continue
        if path.lower().endswith(_REPORTS):
            continue
        if not head and is_unreadable(files, path):
            unreadable.append(path)
            continue
        is_absent = head.startswith(_LARGE_FILE_POINTER) or files.leads_nowhere(path)
        if is_absent and (path in products or has_a_binarys_name(path)):
            absent.append(path)
            continue
        if path in products:  # the reader tells a wiped binary only by its name and bytes
            damaged.append(path)
        is_named_like_text = is_code(path) or names.is_build_file(path) or is_named_like_data(path)
        if files.stamp(path) and (b"\0" in head or not is_named_like_text):
            binaries.append(path)
    return Choice(binaries, (), unreadable, damaged, absent)


def is_unreadable(files: Files, path: str) -> bool:
    """For a file that a folder lists. A link that leads nowhere holds nothing."""
    return not files.is_readable(path) and not files.leads_nowhere(path)
