"""All that could not be read or followed, in one list."""

from collections.abc import Iterable, Iterator, Sequence

from culens import limits
from culens.binary.sniff import is_packed, kind_of_file
from culens.discovery.exclusion import is_excluded
from culens.discovery.layout import layout
from culens.model.gap import Gap, Hides
from culens.model.system import BUILD_SYSTEMS
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import CUDA_SUFFIXES
from culens.text.source import Span
from culens.workspace.binaries import Built, built, linked_tables
from culens.workspace.candidates import Choice, is_unreadable, usual_choice
from culens.workspace.named import missing_paths
from culens.workspace.projects import projects
from culens.workspace.trees import trees
from culens.workspace.uncompiled import gaps_of_uncompiled_sources

_HOW_TO_LOOK_INSIDE = "Name one to have it read; --require reads all."
_REBUILD = "If it is being built, wait; else rebuild it."
_UNPACK = "Check it unpacked, or leave it out with 'exclude'."


@query
def gaps(snapshot: Snapshot) -> tuple[Gap, ...]:
    """One for each place."""
    return one_for_each_place(
        (*gaps_in_compiles(snapshot), *gaps_in_files(snapshot), *_unchecked_line_tables(snapshot))
    )


@query
def gaps_in_compiles(snapshot: Snapshot) -> tuple[Gap, ...]:
    """The part of the list that is about build files and sources."""
    every = [gap for system in BUILD_SYSTEMS(snapshot) for gap in system.gaps(snapshot)]
    every += [gap for tree in trees(snapshot) for gap in tree.records(snapshot).gaps]
    every += _unreadable_texts(snapshot)
    for project in projects(snapshot):
        every += [gap._replace(project=project.path) for gap in project.gaps(snapshot)]
    every += gaps_of_uncompiled_sources(snapshot)
    return one_for_each_place(gap for gap in every if not _is_left_out(gap, snapshot.settings.exclude))


def gaps_in_files(snapshot: Snapshot) -> Iterator[Gap]:
    """The part of the list that is about binaries."""
    found = layout(snapshot)
    yield from gaps_in_binaries(snapshot, usual_choice(snapshot), built(snapshot))
    yield from gaps_in_folders(snapshot, found.unreadable_folders, found.is_cut_short)
    yield from missing_paths(snapshot)
    for link in found.linked_folders:
        message = f"Links to folders are not followed. {_HOW_TO_LOOK_INSIDE}"
        yield Gap(Span.of_file(link), message, Hides.BINARIES, is_ordinary=True)


def _is_left_out(gap: Gap, exclude: Sequence[str]) -> bool:
    """To exclude a part of a project's text does not make its compiles known."""
    if gap.bug or (gap.project and not gap.sources):
        return False
    return all(is_excluded(path, exclude) for path in gap.paths)


def one_for_each_place(found: Iterable[Gap]) -> tuple[Gap, ...]:
    """The first one speaks, for all that they hide together."""
    by_place: dict[tuple[str, int, str], Gap] = {}
    for gap in found:
        key = gap.span.path, gap.span.start, gap.project
        first = by_place.setdefault(key, gap)
        if first is not gap:
            hides = gap.hides if first.hides is Hides.FINDINGS else first.hides
            by_place[key] = first._replace(hides=hides, sources=tuple(dict.fromkeys(first.sources + gap.sources)))
    return tuple(by_place.values())


def gaps_in_binaries(snapshot: Snapshot, choice: Choice, read: Built) -> Iterator[Gap]:
    for path, problem in read.problems.items():
        advice = _UNPACK if is_packed(kind_of_file(snapshot.files, path)) else _REBUILD
        yield Gap(Span.of_file(path), f"The kernels of this file are not all seen: {problem}. {advice}", Hides.BINARIES)
    for path in choice.unreadable:
        yield Gap(Span.of_file(path), "This file cannot be read: permission denied.", Hides.BINARIES)
    for path in choice.damaged:
        yield Gap(Span.of_file(path), f"This should be a binary, and is empty or damaged. {_REBUILD}", Hides.BINARIES)
    for path in choice.absent:
        if snapshot.files.leads_nowhere(path):
            message = "This link leads nowhere. Mend it, or leave it out with 'exclude'."
        else:
            message = "This is only a pointer of Git LFS. Run 'git lfs pull', or leave it out with 'exclude'."
        yield Gap(Span.of_file(path), message, Hides.BINARIES)
    for path in choice.packed:
        message = f"Large packed files are not opened. {_HOW_TO_LOOK_INSIDE}"
        yield Gap(Span.of_file(path), message, Hides.BINARIES, is_ordinary=True)


def gaps_in_folders(snapshot: Snapshot, unreadable: Iterable[str], is_cut_short: bool) -> Iterator[Gap]:
    for folder in unreadable:
        message = "This folder cannot be read. Give access to it, or leave it out with 'exclude'."
        yield Gap(Span.of_file(folder), message, Hides.BINARIES)
    if is_cut_short:
        message = f"Only the first {limits.WORKSPACE_ENTRIES:,} files were looked at. Narrow the search with 'exclude'."
        yield Gap(Span.of_file(snapshot.paths[0]), message, Hides.BINARIES)


@query
def _unreadable_texts(snapshot: Snapshot) -> tuple[Gap, ...]:
    files, found = snapshot.files, layout(snapshot)
    cuda = [path for path in found.code if path.lower().endswith(CUDA_SUFFIXES)]
    unread = []
    for paths, hides in ((found.build_files, Hides.COMPILES), (cuda, Hides.FINDINGS)):
        for path in paths:
            stamp = files.stamp(path)
            if stamp and stamp.size > limits.TEXT_FILE_BYTES:
                message = f"This file is not read: the limit for text is {limits.TEXT_FILE_BYTES >> 20} MB."
                unread.append(Gap(Span.of_file(path), message, hides))
            elif is_unreadable(files, path):
                unread.append(Gap(Span.of_file(path), "This file cannot be read: permission denied.", hides))
    return tuple(unread)


@query
def _unchecked_line_tables(snapshot: Snapshot) -> tuple[Gap, ...]:
    message = "Large linked cubins are not searched for line tables that belong to other code."
    large = [binary.path for binary in built(snapshot).binaries if linked_tables(binary).is_cut_short]
    return tuple(Gap(Span.of_file(path), message, Hides.FINDINGS, is_ordinary=True) for path in large)
