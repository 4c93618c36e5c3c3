"""The CUDA sources that no known compile or binary accounts for, and why."""

import os
from collections.abc import Iterator, Sequence

from culens.discovery.layout import layout
from culens.discovery.ownership import is_left_to_its_vendor
from culens.model import heuristics
from culens.model.gap import Gap, Hides
from culens.model.variant import Origin
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import CUDA_SUFFIXES, is_under, stem
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.text.spelling import counted, listing
from culens.workspace.binaries import built
from culens.workspace.projects import projects
from culens.workspace.trees import trees

_INCLUDED_SOURCE = lazy(r'#\s*include\s*["<](?:[^">\n]*/)?([^">/\n]+\.cu)[">]')


def gaps_of_uncompiled_sources(snapshot: Snapshot) -> Iterator[Gap]:
    left = dict.fromkeys(_uncompiled(snapshot))
    innermost_first = sorted(projects(snapshot), key=lambda project: -len(project.folder)) if left else []
    vendored = {path for path in left if is_left_to_its_vendor(snapshot, path)}
    for project in innermost_first:
        own = [path for path in left if project.folder and is_under(path, project.folder) and path not in vendored]
        for gap in project.gaps_for(snapshot, own) if own else ():
            yield gap._replace(project=project.path)
            for path in gap.sources:
                left.pop(path, None)
    by_build_file: dict[Source, list[str]] = {}
    for path in left:
        build_file = None if path in vendored else _other_build_file(snapshot, os.path.dirname(path))
        if build_file:
            by_build_file.setdefault(build_file, []).append(path)
        elif path in vendored:
            yield _ordinary(path, "No target compiles such vendored sources.")
        elif any(project.folder and is_under(path, project.folder) for project in innermost_first):
            yield _ordinary(path, "With these options, no target compiles such a source.")
        else:
            yield _ordinary(path, "No build file or binary was found for such a source.")
    for build_file, paths in by_build_file.items():
        names = listing(map(os.path.basename, paths), most=2) if len(paths) < 4 else counted(len(paths), "CUDA source")
        message = (
            f"culens does not read {os.path.basename(build_file.path)}, so the flags of {names} are not judged. "
            "Build once, or export a compile_commands.json: both are read."
        )
        yield Gap(build_file.line_span(0), message, sources=tuple(paths))


def _ordinary(path: str, message: str) -> Gap:
    return Gap(Span.of_file(path), message, Hides.FINDINGS, (path,), is_ordinary=True)


def _uncompiled(snapshot: Snapshot) -> Sequence[str]:
    found = list(_asked_sources(snapshot))
    builds = [build for project in projects(snapshot) for build in project.builds(snapshot)] if found else []
    compiles = [compile for build in builds if build.variant.origin is not Origin.COMMENT for compile in build.compiles]
    compiles += [compile for tree in trees(snapshot) for compile in tree.records(snapshot).compiles]
    compiled = {source for compile in compiles for source in compile.sources}
    found = [path for path in found if path not in compiled]
    if found:  # a build may know the sources by a path with links in it, or without
        real = {snapshot.files.real_path(path) for path in compiled.difference(_asked_sources(snapshot))}
        found = [path for path in found if not real or snapshot.files.real_path(path) not in real]
        included = _included_sources(snapshot)
        found = [path for path in found if os.path.basename(path) not in included]
    if found and built(snapshot).by_path:
        found = [path for path in found if not _is_built(snapshot, path)]
    return found


@query
def _asked_sources(snapshot: Snapshot) -> tuple[str, ...]:
    sources = (path for path in layout(snapshot).code if path.lower().endswith(".cu"))
    return tuple(path for path in sources if any(is_under(path, asked) for asked in snapshot.paths))


def _sources_included_by(source: Source) -> list[str]:
    return _INCLUDED_SOURCE.findall(source.text) if '.cu"' in source.text or ".cu>" in source.text else []


@query
def _included_sources(snapshot: Snapshot) -> frozenset[str]:
    """The names of the .cu files that serve as headers."""
    paths = [path for path in layout(snapshot).code if path.lower().endswith(CUDA_SUFFIXES)]
    sources = filter(None, map(snapshot.files.read, paths))
    return frozenset(name for source in sources for name in source.derived(_sources_included_by))


@query
def _built_stems(snapshot: Snapshot) -> frozenset[str]:
    """Of the sources that went into binaries which no build tree explains, as far as those tell."""
    stems: set[str] = set()
    for binary in built(snapshot).binaries:
        if not binary.compiles:
            stems.update((stem(binary.path), *binary.contents.units))
            stems.update(stem(image.member) for image in binary.images)
    return frozenset(stems)


def _is_built(snapshot: Snapshot, path: str) -> bool:
    from culens.workspace.code import kernels_in

    if stem(path) in _built_stems(snapshot):
        return True
    # A stripped binary does not name its sources, but its symbols hold the names of their kernels.
    symbols = _unexplained_symbols(snapshot)
    names = kernels_in(snapshot, path) if symbols else {}
    return bool(names) and all(f"{len(name)}{name}" in symbols or f"\n{name}\n" in symbols for name in names)


@query
def _unexplained_symbols(snapshot: Snapshot) -> str:
    binaries = [binary for binary in built(snapshot).binaries if not binary.compiles]
    return "".join(f"\n{symbols}\n" for symbols in {image.symbols for binary in binaries for image in binary.images})


@query
def _other_build_file(snapshot: Snapshot, folder: str) -> Source | None:
    """The nearest one at or above a folder. Inside a project that is read, it has to speak of CUDA."""
    files = snapshot.files
    in_a_project = any(project.folder and is_under(folder, project.folder) for project in projects(snapshot))
    for above in files.ancestors(folder):
        if not any(is_under(above, top) for top in layout(snapshot).tops):
            break
        names = files.listing(above).files
        for name in filter(heuristics.is_another_build_file, names):
            source = files.saved(os.path.join(above, name))
            if source and (not in_a_project or source.derived(heuristics.speaks_of_cuda_compiles)):
                return source
        for name in () if in_a_project else filter(heuristics.is_a_script, names):
            source = files.saved(os.path.join(above, name))
            if source and source.derived(heuristics.speaks_of_cuda_compiles):
                return source
    return None
