"""What a gate has to judge: the binaries, compiles and gaps of the paths that were named."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from culens.discovery.every_file import every_file
from culens.discovery.exclusion import is_excluded
from culens.discovery.layout import layout
from culens.discovery.ownership import is_left_to_its_vendor
from culens.model.compile import Build, Compile, is_optimised
from culens.model.gap import Gap, Hides
from culens.model.system import Project
from culens.model.tree import BuildTree
from culens.queries.snapshot import SETTINGS, Snapshot
from culens.text.paths import is_code, is_under
from culens.workspace.binaries import Binary, Built, candidates, read_binaries
from culens.workspace.candidates import named_in_settings, whole_choice
from culens.workspace.gaps import gaps, gaps_in_binaries, gaps_in_folders, one_for_each_place
from culens.workspace.projects import projects
from culens.workspace.trees import trees


class CompileKey(NamedTuple):
    """The same for a recorded compile and for the predicted one that stands for it."""

    tree: str
    config: str
    target: str
    source: str


class Scope(NamedTuple):
    binaries: Sequence[Binary]
    compiles: Sequence[Compile]
    gaps: Sequence[Gap]
    built: Collection[CompileKey]
    """The recorded compiles whose objects show all their device code, even if that is none."""


def scope_of(snapshot: Snapshot, only_optimised: bool) -> Scope:
    """`only_optimised` leaves out the other configurations of a project that is only predicted."""
    read, found = _binaries(snapshot)
    places = _places(snapshot)
    if not places:
        return Scope(read.binaries, (), one_for_each_place(found), ())
    compiles = _Compiles(snapshot, places, only_optimised)
    if any(is_left_to_its_vendor(snapshot, gap.paths[0]) for gap in compiles.gaps()):
        # Findings in other people's projects are not wanted, but their code may ship all the same.
        with_vendored = snapshot.supposing({}, {SETTINGS: snapshot.settings._replace(vendored=True)})
        compiles = _Compiles(with_vendored, places, only_optimised)
    return Scope(read.binaries, compiles.found, one_for_each_place((*found, *compiles.gaps())), _built(snapshot, read))


def _places(snapshot: Snapshot) -> list[str]:
    """The folders and sources whose compiles count. Any other text may bear on every compile of its project."""
    places, binaries = [], set(candidates(snapshot))
    for path in snapshot.paths:
        if snapshot.files.is_folder(path) or path.lower().endswith(".cu"):
            places.append(path)
        elif is_code(path) or path not in binaries:
            places += [project.folder or project.path for project in projects(snapshot)]
    return [*places, *layout(snapshot).product_folders] if places else []


def _binaries(snapshot: Snapshot) -> tuple[Built, list[Gap]]:
    named = [path for path in snapshot.paths if not snapshot.files.is_folder(path)]
    tops = list(snapshot.paths)
    if _places(snapshot):  # presets and settings name more, and a build may put its products elsewhere
        whole_trees = [tree for tree in trees(snapshot) if tree.folder not in layout(snapshot).named_trees]
        tops += [*layout(snapshot).product_folders, *(tree.folder for tree in whole_trees)]
        tops += [path for path in candidates(snapshot) if not any(is_under(path, top) for top in tops)]
        tops += named_in_settings(snapshot)
    walk = every_file(snapshot, tops)
    choice = whole_choice(snapshot, [path for path in walk.paths if _fits_the_config(snapshot, path, named)])
    read = read_binaries(snapshot, choice.binaries)
    found = list(gaps_in_binaries(snapshot, choice, read))
    found += gaps_in_folders(snapshot, walk.unreadable_folders, walk.is_cut_short)
    return read, found


def _built(snapshot: Snapshot, read: Built) -> set[CompileKey]:
    found = set()
    for tree in trees(snapshot):
        for compile in tree.records(snapshot).compiles:
            # The gate counts kernels, so an object that has only device functions is judged by its command.
            binary = read.by_path.get(compile.output)
            if compile.output in read.host_only or (binary and (binary.states or binary.groups_with_lto)):
                found.add(CompileKey(tree.folder, compile.config, compile.target, compile.sources[0]))
    return found


def _fits_the_config(snapshot: Snapshot, path: str, named: Sequence[str]) -> bool:
    """Only what a build tree says that it made in another configuration is left out."""
    wanted = snapshot.settings.config.upper()
    if not wanted or path in named:
        return True
    configs = {config.upper() for tree in trees(snapshot) for config in tree.records(snapshot).configs_making(path)}
    return not configs or bool(configs & {"", wanted})


class _Compiles:
    def __init__(self, snapshot: Snapshot, places: Sequence[str], only_optimised: bool) -> None:
        self.snapshot = snapshot
        self.places = places
        self.wanted = snapshot.settings.config.upper()
        self.only_optimised = only_optimised and not self.wanted
        self.trees = [tree for tree in trees(snapshot) if self._has_the_config(tree)]
        self.predicted: set[str] = set()
        """The projects whose text has to be understood, since no records settle it."""
        self.in_scope: set[str] = set()
        """Those and the configured ones."""
        self.found: list[Compile] = []
        for project in projects(snapshot):
            for build in self._builds(project):
                own = self._inside(build.compiles, build.variant.build_dir if self._tree_of(build) else "")
                self.found += own
                if own or self._covers(project.folder or project.path):
                    self.in_scope.add(project.path)
                    if not build.is_recorded:
                        self.predicted.add(project.path)
        explained = {variant.build_dir for project in projects(snapshot) for variant in project.tree_variants(snapshot)}
        for tree in self.trees:
            if tree.folder not in explained:
                recorded = [compile for compile in tree.records(snapshot).compiles if self._fits(compile.config)]
                self.found += self._inside(recorded, tree.folder)

    def _covers(self, path: str) -> bool:
        return any(is_under(path, place) for place in self.places)

    def _fits(self, config: str) -> bool:
        return not self.wanted or config.upper() in ("", self.wanted)

    def _has_the_config(self, tree: BuildTree) -> bool:
        return any(map(self._fits, tree.configs))

    def _tree_of(self, build: Build) -> BuildTree | None:
        return next((tree for tree in self.trees if tree.folder == build.variant.build_dir), None)

    def _is_configured(self, path: str) -> bool:
        """Whether a build tree tells all that is built from a file's project."""
        return any(is_under(path, tree.source_dir) for tree in self.trees)

    def _builds(self, project: Project) -> Iterator[Build]:
        snapshot = self.snapshot
        for variant in project.tree_variants(snapshot):
            yield from (project.build(snapshot, variant, config) for config in filter(self._fits, variant.configs))
        settings = snapshot.settings
        is_settled = bool(project.folder) and self._is_configured(project.folder)
        if is_settled and not (settings.preset or settings.define):
            return
        asked = project.asked_config(snapshot)
        for build in project.shown_builds(snapshot):
            may_ship = not build.config or is_optimised(build.config) or any(c.optimised for c in build.compiles)
            if may_ship or asked or settings.preset or not self.only_optimised:
                yield build

    def _inside(self, compiles: Sequence[Compile], tree_folder: str) -> list[Compile]:
        """Those of a named folder or source, and those that go into a named part of a build tree."""
        is_whole = bool(tree_folder) and self._covers(tree_folder)
        feeding = set() if is_whole else self._feeding_named_products(tree_folder)
        found, exclude = [], self.snapshot.settings.exclude
        for compile in compiles:
            if compile.folder and is_excluded(compile.folder, exclude):
                continue
            has_all = is_whole or self._covers(compile.folder or compile.project)
            sources = {s for s in compile.sources if has_all or (compile.config, s) in feeding or self._covers(s)}
            sources = {source for source in sources if not is_excluded(source, exclude)}
            if sources:
                found.append(compile if len(sources) == len(compile.sources) else compile.only_for(sources))
        return found

    def _feeding_named_products(self, tree_folder: str) -> set[tuple[str, str]]:
        """The configuration and the source of each such compile."""
        found: set[tuple[str, str]] = set()
        for tree in self.trees:
            if tree.folder == tree_folder:
                records = tree.records(self.snapshot)
                for path in filter(self._covers, (*records.links, *records.by_output)):
                    found.update((compile.config, compile.sources[0]) for compile in records.compiles_in(path))
        return found

    def gaps(self) -> list[Gap]:
        return list(filter(self._may_lie_behind, gaps(self.snapshot)))

    def _may_lie_behind(self, gap: Gap) -> bool:
        if gap.hides is not Hides.COMPILES:
            return False
        if gap.project:
            return gap.project in (self.in_scope if gap.needs_a_build else self.predicted)
        tree = next((tree for tree in trees(self.snapshot) if is_under(gap.span.path, tree.folder)), None)
        if tree and (tree.folder != tree.source_dir or gap in tree.records(self.snapshot).gaps):
            return tree in self.trees
        return not (gap.is_ordinary and self._is_configured(gap.span.path))
