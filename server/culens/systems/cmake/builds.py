"""One build of one project: what the user asked for, the evaluation, and the generate step."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from culens.discovery.ownership import version_on_path
from culens.model.compile import USUAL_CONFIGS
from culens.model.system import LISTS_EVERY_FLAG
from culens.model.variant import Origin, Variant
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake.commands.project import given_value
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile, Groundwork
from culens.systems.cmake.evaluate import evaluate
from culens.systems.cmake.evaluation import Host
from culens.systems.cmake.generate import generate, lay_groundwork
from culens.systems.cmake.presets import presets
from culens.systems.cmake.targetflags import Detail
from culens.systems.cmake.trees import tree_at, trees
from culens.toolchain.toolkit import parse_version


class Request(NamedTuple):
    """How the user wants a project configured."""

    variant: Variant
    config: str
    """Empty for all."""
    trees: Sequence[Variant]
    """The leading one first."""
    overrides_trees: bool
    """A -D or a preset was given, so a build tree's cache is not what the user asks about."""

    @property
    def first_config(self) -> str:
        return self.config or (*self.variant.configs, "Release")[0]


def is_same_folder(files: Files, one: str, other: str) -> bool:
    return one == other or files.real_path(one) == files.real_path(other)


@query
def request(snapshot: Snapshot, root: str) -> Request:
    settings, toolkit = snapshot.settings, parse_version(snapshot.settings.toolkit)
    own_trees = [tree for tree in trees(snapshot).found if is_same_folder(snapshot.files, tree.source_dir, root)]
    configured = [
        tree.variant(snapshot.name(tree.folder))._replace(toolkit=toolkit or tree.toolkit) for tree in own_trees
    ]
    defines = {name: given_value("command line", value) for name, value in settings.define}
    build_type = defines.pop("CMAKE_BUILD_TYPE", "")
    base = presets(snapshot, root).variants.get(settings.preset, Variant())
    variant = base._replace(
        defines=tuple((dict(base.defines) | defines).items()),
        toolkit=toolkit or next((tree.toolkit for tree in own_trees if tree.toolkit), ()),
    )
    return Request(variant, settings.config or build_type[:], tuple(configured), bool(defines or settings.preset))


@query
def _evaluated(snapshot: Snapshot, root: str, variant: Variant, config: str) -> Groundwork:
    # Equal variants can differ in where their flags are written. All those places are behind the request.
    request(snapshot, root)
    host = Host(
        snapshot.files,
        toolkit=partial(version_on_path, snapshot, "nvcc"),
        cmake=partial(version_on_path, snapshot, "cmake"),
        stop_if_outdated=snapshot.stop_if_outdated,
        with_includes=LISTS_EVERY_FLAG(snapshot),
    )
    return lay_groundwork(evaluate(host, root, variant, config))


def groundwork_of(snapshot: Snapshot, root: str, variant: Variant, config: str) -> Groundwork:
    """Configurations share an evaluation unless the project tells them apart. A fixed order decides which one."""
    order = dict.fromkeys((*(variant.configs or (request(snapshot, root).first_config, *USUAL_CONFIGS)), config))
    done: list[Groundwork] = []
    for current in order:
        found = next((groundwork for groundwork in done if groundwork.evaluation.holds_for(config)), None)
        if found:
            return found
        if not any(groundwork.evaluation.holds_for(current) for groundwork in done):
            done.append(_evaluated(snapshot, root, variant, current))
    return done[-1]


@query
def build(snapshot: Snapshot, root: str, variant: Variant, config: str) -> CMakeBuild:
    groundwork = groundwork_of(snapshot, root, variant, config)

    def correct(predicted: list[CMakeCompile]) -> list[CMakeCompile]:
        if variant.origin is not Origin.BUILD_TREE:
            return predicted
        from culens.systems.cmake.buildtree.correction import corrected

        return corrected(snapshot, tree_at(snapshot, variant.build_dir), groundwork.evaluation, config, predicted)

    detail = Detail.EVERY_FLAG if LISTS_EVERY_FLAG(snapshot) else Detail.ORIGINS
    return generate(snapshot.files, groundwork, config, detail, correct)
