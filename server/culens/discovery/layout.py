"""One walk over the workspace: where its build files, sources, build trees and binaries lie."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property

from culens import limits
from culens.discovery.exclusion import is_excluded
from culens.model.system import BUILD_SYSTEMS, file_names
from culens.queries.disk import UNREADABLE
from culens.queries.frozen import Frozen
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import CODE_SUFFIXES, is_code, is_under

VERSION_CONTROL = frozenset({".git", ".hg", ".svn"})
_NEVER_ENTERED = VERSION_CONTROL | frozenset({"node_modules", "__pycache__", ".cache", ".ccache"})
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_CODE = frozenset(suffix[1:] for suffix in CODE_SUFFIXES)
_NEVER_BINARY = frozenset(
    """c txt md rst html htm css js ts json yaml yml toml xml py pyc pyi sh bat in make ninja d log rsp marks internal
    png jpg jpeg gif svg bmp ppm pgm pdf doc docx csv tsv dat npy npz pt pth onnx jar java scala r rd go rs
    cs ipynb tex cfg ini vcxproj sln props gitignore depend ii s tmp swp map""".split()  # noqa: SIM905
)


class Layout(Frozen):
    tops: Sequence[str]
    """The folders that hold the user's own files."""
    product_folders: Sequence[str]
    """Where the settings say that builds lie."""
    build_files: Sequence[str]
    """Those under the paths that were asked about."""
    build_files_behind: Sequence[str]
    """Those in the source folders of build trees that were asked about."""
    code: Sequence[str]
    records: Sequence[str]
    other_files: Sequence[str]
    """Files that may be binaries."""
    linked_folders: Sequence[str]
    """Links to folders, which are not followed."""
    unreadable_folders: Sequence[str]
    tree_folders: Sequence[str]
    named_trees: Sequence[str]
    """The build trees that were asked about, whole or in part."""
    is_cut_short: bool

    @cached_property
    def code_by_name(self) -> Mapping[str, Sequence[str]]:
        found: dict[str, list[str]] = {}
        for path in self.code:
            found.setdefault(os.path.basename(path), []).append(path)
        return found


class _Walk:
    def __init__(self, snapshot: Snapshot) -> None:
        self.files = snapshot.files
        self.exclude = snapshot.settings.exclude
        self.systems = BUILD_SYSTEMS(snapshot)
        self.names = names = file_names(self.systems)
        self.build_names = frozenset(name.lower() for name in names.project + names.settings)
        self.tops: list[str] = []
        self.entered: set[str] = set()
        self.entries = 0
        self.build_files: list[str] = []
        self.code: list[str] = []
        self.records: list[str] = []
        self.other_files: list[str] = []
        self.links: list[str] = []
        """To files that may be binaries."""
        self.linked_folders: list[str] = []
        self.unreadable_folders: list[str] = []
        self.tree_folders: list[str] = []

    def enter(self, top: str, in_tree: bool = False) -> None:
        """In a build tree, only binaries and records count."""
        self.tops.append(top)
        pending = [(top, in_tree)]
        while pending and self.entries < limits.WORKSPACE_ENTRIES:
            folder, in_tree = pending.pop()
            if folder in self.entered:
                continue
            self.entered.add(folder)
            files, folders, links = listing = self.files.listing(folder)
            if listing == UNREADABLE:
                self.unreadable_folders.append(folder)
            self.entries += len(files) + len(folders)
            if folder != top and not _ENVIRONMENT_MARKS.isdisjoint(files + folders):
                continue
            if any(name in files for name in self.names.tree):
                self.tree_folders.append(folder)
                in_tree = not any(name in files for name in self.names.project)
            prefix = os.path.join(folder, "")
            for name in files:
                if not (self.exclude and is_excluded(prefix + name, self.exclude)):
                    self.add_file(prefix + name, name, in_tree, is_link=name in links)
            for name in folders:
                path = prefix + name
                if is_excluded(path, self.exclude):
                    continue
                if name in links:
                    if not in_tree and self.is_tree(path):
                        pending.append((path, True))
                    elif name not in _NEVER_ENTERED:
                        self.linked_folders.append(path)
                elif name not in _NEVER_ENTERED and not any(system.is_scratch(folder, name) for system in self.systems):
                    pending.append((path, in_tree or name in self.names.generated_folders))

    def add_file(self, path: str, name: str, in_tree: bool = False, is_link: bool = False) -> None:
        lowered = name.lower()
        suffix = lowered.rpartition(".")[2] if "." in name else ""
        if suffix in _CODE:
            if not in_tree:
                self.code.append(path)
        elif lowered in self.build_names or lowered.endswith(self.names.suffixes):
            if not in_tree:
                self.build_files.append(path)
        elif name in self.names.records:
            if not is_link:
                self.records.append(path)
        elif suffix not in _NEVER_BINARY:
            (self.links if is_link else self.other_files).append(path)

    def leading_elsewhere(self, links: Sequence[str]) -> list[str]:
        """One link for each place that the walk has not found under its own name."""
        real_path = self.files.real_path
        tops = [real_path(folder) for folder in self.tops] if links else []
        by_target = {real_path(link): link for link in reversed(links)}
        return sorted(link for target, link in by_target.items() if not any(is_under(target, top) for top in tops))

    def is_tree(self, folder: str) -> bool:
        return any(self.files.stamp(os.path.join(folder, name)) for name in self.names.tree)


@query
def layout(snapshot: Snapshot) -> Layout:
    files, walk, product_folders = snapshot.files, _Walk(snapshot), _product_folders(snapshot)
    for path in snapshot.paths:
        if files.is_folder(path):
            walk.enter(path)
        else:
            files.listing(os.path.dirname(path))  # so that a new file beside it is noticed
            walk.add_file(path, os.path.basename(path))
    for folder in product_folders:
        walk.enter(folder, in_tree=True)
    found_by_walking = [path for path in walk.build_files if os.path.dirname(path) in walk.entered]
    for system in walk.systems:
        for folder in system.trees_named_by(snapshot, found_by_walking):
            if not is_excluded(folder, walk.exclude):
                walk.enter(folder, in_tree=True)

    # Where a build tree, or a part of one, was named, its sources belong to the picture, and no other binaries do.
    named_trees, behind, tops = (
        _named_trees(walk, (*snapshot.paths, *product_folders)),
        _Walk(snapshot),
        snapshot.folders,
    )
    for tree in named_trees:
        for system in walk.systems:
            source_dir = system.sources_behind(snapshot, tree)
            if source_dir and source_dir not in walk.entered:
                behind.enter(source_dir)
                tops.append(source_dir)
    return Layout(
        tops=tuple(tops),
        product_folders=product_folders,
        build_files=tuple(walk.build_files),
        build_files_behind=tuple(behind.build_files),
        code=(*walk.code, *behind.code),
        records=tuple(walk.records),
        other_files=(*walk.other_files, *walk.leading_elsewhere(walk.links)),
        linked_folders=tuple(walk.leading_elsewhere(walk.linked_folders)),
        unreadable_folders=tuple(walk.unreadable_folders),
        tree_folders=tuple(dict.fromkeys((*walk.tree_folders, *named_trees))),
        named_trees=named_trees,
        is_cut_short=walk.entries >= limits.WORKSPACE_ENTRIES,
    )


def _product_folders(snapshot: Snapshot) -> tuple[str, ...]:
    settings = snapshot.settings
    if settings.leading_build and snapshot.files.is_folder(settings.leading_build):
        return (*settings.build_dirs, settings.leading_build)
    return settings.build_dirs


def _named_trees(walk: _Walk, paths: Sequence[str]) -> tuple[str, ...]:
    projects = {os.path.dirname(path) for path in walk.build_files if os.path.basename(path) in walk.names.project}
    found = []
    for path in paths:
        if not (path in projects or walk.names.is_build_file(path) or is_code(path)):
            found.append(next(filter(walk.is_tree, walk.files.ancestors(path)), ""))
    return tuple(dict.fromkeys(filter(None, found)))


def is_named_like_data(path: str) -> bool:
    """Whether a file's suffix says that it is text, a picture or the like."""
    return os.path.splitext(path)[1][1:].lower() in _NEVER_BINARY
