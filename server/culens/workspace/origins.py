"""What the build files say now about the build that a binary came from."""

import os
from collections.abc import Sequence

from culens import limits
from culens.model.compile import Build, Compile
from culens.queries.snapshot import Snapshot, query
from culens.toolchain.command_line import CommandLine
from culens.workspace.binaries import Binary, binary_at
from culens.workspace.lines import symbols_in_object
from culens.workspace.projects import projects


@query
def build_of_tree(snapshot: Snapshot, folder: str, config: str) -> Build | None:
    for project in projects(snapshot):
        for variant in project.tree_variants(snapshot):
            if variant.build_dir == folder:
                return project.build(snapshot, variant, config)
    return None


def build_behind(snapshot: Snapshot, binary: Binary) -> Build | None:
    """None for a binary outside any build tree, or one whose build files are not here."""
    return build_of_tree(snapshot, binary.tree.folder, binary.config) if binary.tree else None


def counterparts(build: Build, recorded: Compile) -> list[Compile]:
    """The compiles of a build that stand for a recorded one."""
    candidates = build.compiles_of(recorded.target) or build.compiles
    return [compile for compile in candidates if recorded.sources[0] in compile.sources]


@query
def compiles_behind(snapshot: Snapshot, binary_path: str, source_path: str, symbol: str) -> Sequence[Compile]:
    """The compiles that bring a copy of some code in a source or a header into a binary."""
    binary = binary_at(snapshot, binary_path)
    build, tree = build_behind(snapshot, binary), binary.tree
    if build is None or tree is None:
        return ()
    recorded = [compile for compile in binary.compiles if compile.sources[0] == source_path]
    if not recorded:
        searched = binary.compiles[: limits.SOURCES_SEARCHED]
        recorded = [compile for compile in searched if source_path in tree.inputs_of(snapshot, [compile])]
        recorded = _making(snapshot, recorded, symbol) or recorded
    found = dict.fromkeys(compile for record in recorded for compile in counterparts(build, record))
    return (*found, *(compile for compile in build.compiles if compile.output == binary_path))


def _making(snapshot: Snapshot, including: Sequence[Compile], symbol: str) -> list[Compile]:
    """Of the compiles that include a header, those whose objects hold a copy: one for each command line."""
    if len({(compile.target, compile.line) for compile in including}) < 2:
        return []
    found: dict[tuple[str, CommandLine], Compile] = {}
    room = limits.OBJECT_BYTES_SEARCHED
    for compile in including:
        stamp = snapshot.files.stamp(compile.output)
        if (compile.target, compile.line) in found or stamp is None:
            continue
        room -= stamp.size
        if room < 0:
            break
        if symbol in symbols_in_object(snapshot, compile.output):
            found[compile.target, compile.line] = compile
    return list(found.values())


def real_build_type(snapshot: Snapshot, binary: Binary) -> str:
    """The configuration that is really built, which a project can force."""
    build = build_behind(snapshot, binary)
    return build.compiles[0].build_type if build and build.compiles else binary.config


def how_to_add_lineinfo(snapshot: Snapshot, binary: Binary) -> str:
    """Where the flag goes for a binary that no project explains."""
    files = snapshot.files
    for folder in files.ancestors(os.path.dirname(binary.path)):
        setup = files.saved(os.path.join(folder, "setup.py"))
        if setup and "CUDAExtension" in setup.text:
            return f'Add -lineinfo to extra_compile_args["nvcc"] in {snapshot.name(setup.path)}.'
        if not binary.tree and any(name.endswith(".vcxproj") for name in files.listing(folder).files):
            return "Turn on 'Generate Line Number Information' on the project's CUDA C/C++ > Device property page."
    return "Compile its source with -lineinfo."
