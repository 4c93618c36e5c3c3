"""The commands that bring a build up to date."""

import os

from culens.model.compile import Build
from culens.model.variant import Define, Origin
from culens.queries.snapshot import Snapshot


def rebuild_commands(snapshot: Snapshot, root: str, build: Build, switch: Define | None) -> list[list[str]]:
    """A build that has no tree yet gets a folder of its own, so that no other changes its configuration."""
    variant, defines = build.variant, [switch] if switch else []
    folder = _argument(snapshot, variant.build_dir or _unused_folder(snapshot, root, build.config))
    building = ["cmake", "--build", folder, *(["--config", build.config] if variant.multi_config else [])]
    if variant.origin is Origin.BUILD_TREE and not switch:
        return [building]
    configuring = ["cmake", "-S", _argument(snapshot, root), "-B", folder]
    if variant.origin is not Origin.BUILD_TREE:
        configuring += ["--preset", variant.name] if variant.name else []
        if build.config and not variant.multi_config and build.config not in variant.configs:
            defines.insert(0, ("CMAKE_BUILD_TYPE", build.config))
        asked = [define for define in snapshot.settings.define if define[0] != "CMAKE_BUILD_TYPE"]
        defines[:0] = (*asked, *variant.cuda_switches)
    return [[*configuring, *(f"-D{name}={value}" for name, value in defines)], building]


def _unused_folder(snapshot: Snapshot, root: str, config: str) -> str:
    folder = os.path.join(root, "build")
    while snapshot.files.exists(folder):
        folder += f"-{config.lower()}"
    return folder


def _argument(snapshot: Snapshot, folder: str) -> str:
    name = snapshot.name(folder)
    return os.path.join(os.curdir, name) if name.startswith("-") else name
