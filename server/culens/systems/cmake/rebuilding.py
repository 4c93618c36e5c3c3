"""The commands that bring a build up to date."""

import os
import re

from culens.model.compile import Build
from culens.model.variant import Define, Origin, Variant
from culens.queries.snapshot import Snapshot
from culens.systems.cmake import builds
from culens.systems.cmake.file_names import CACHE_NAME
from culens.text.pattern import lazy

_SETS_UP_THE_TOOLS = lazy(
    r"CMAKE_(?:(?:CXX|CUDA|CUDA_HOST)_COMPILER|(?:C|CXX|CUDA)_FLAGS|CUDA_ARCHITECTURES|TOOLCHAIN_FILE|PREFIX_PATH)"
    r"|CUDA_NVCC_FLAGS|CUDA_TOOLKIT_ROOT_DIR|BUILD_SHARED_LIBS"
)


def rebuild_commands(snapshot: Snapshot, root: str, build: Build, switch: Define | None) -> list[list[str]]:
    """A build that has no tree yet gets a folder of its own, so that no other changes its configuration."""
    variant, config, defines = build.variant, build.config, [switch] if switch else []
    is_a_tree = variant.origin is Origin.BUILD_TREE
    is_configured = is_a_tree and config in variant.configs
    fits_its_folder = config in variant.configs or not variant.configs or (variant.multi_config and not is_a_tree)
    folder = variant.build_dir if fits_its_folder else ""
    folder = _argument(snapshot, folder or _unused_folder(snapshot, root, config))
    configuring = ["cmake", "-S", _argument(snapshot, root), "-B", folder]
    building = ["cmake", "--build", folder, *(["--config", config] if variant.multi_config else [])]
    if is_configured:
        return [[*configuring, *_as_arguments(defines)], building] if switch else [building]
    if config and not variant.multi_config and config not in variant.configs:
        defines.insert(0, ("CMAKE_BUILD_TYPE", config))
    if is_a_tree:
        configuring += ["-G", variant.generator, *_as_arguments(_choices(snapshot, root, variant))]
    else:
        configuring += ["--preset", variant.name] if variant.name else []
        asked = [define for define in snapshot.settings.define if define[0] != "CMAKE_BUILD_TYPE"]
        configuring += _as_arguments([*asked, *variant.cuda_switches])
    return [[*configuring, *_as_arguments(defines)], building]


def _choices(snapshot: Snapshot, root: str, tree: Variant) -> list[Define]:
    """The entries of a tree's cache that a fresh configure would not come up with."""
    cache = snapshot.files.saved(os.path.join(tree.build_dir, CACHE_NAME))
    undeclared = re.findall(r"^([\w.+-]+):UNINITIALIZED=", cache.text if cache else "", re.M)
    declared = builds.build(snapshot, root, tree, tree.configs[0]).evaluation.declared
    found = []
    for name, value in tree.defines:
        kind, default = declared.get(name, ("", value))
        is_changed = value != default and kind != "INTERNAL" and default.isascii()
        if name != "CMAKE_BUILD_TYPE" and (
            is_changed or name in undeclared or (value and _SETS_UP_THE_TOOLS.fullmatch(name))
        ):
            found.append((name, value))
    return found


def _as_arguments(defines: list[Define]) -> list[str]:
    return [f"-D{name}={value}" for name, value in defines]


def _unused_folder(snapshot: Snapshot, root: str, config: str) -> str:
    folder = os.path.join(root, "build")
    while snapshot.files.exists(folder):
        folder += f"-{config.lower()}"
    return folder


def _argument(snapshot: Snapshot, folder: str) -> str:
    name = snapshot.name(folder)
    return os.path.join(os.curdir, name) if name.startswith("-") else name
