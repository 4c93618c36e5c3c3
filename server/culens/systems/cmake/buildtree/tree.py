"""A configured CMake build tree."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import NamedTuple

from culens import limits
from culens.errors import InputError
from culens.model import heuristics
from culens.model.compile import Compile
from culens.model.gap import Gap
from culens.model.tree import BuildTree, Records
from culens.model.variant import Origin, Variant
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake.buildtree import makefiles, ninja
from culens.systems.cmake.buildtree.records import RecordReader
from culens.systems.cmake.file_names import CACHE_NAME, LISTS_NAME
from culens.systems.cmake.presets import is_multi_config
from culens.systems.recorded.commands import gaps_in_commands
from culens.systems.recorded.database import DATABASE_NAME, read_database
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.toolchain.command_line import compiler_named
from culens.toolchain.toolkit import Version, parse_version
from culens.toolchain.words import literal

_ENTRY = lazy(r"^([\w.+-]+):\w+=([^\r\n]*)", re.M)
_GENERATED = (
    "build.ninja",
    "Makefile",
    "CMakeFiles/cmake.check_cache",
    "CMakeFiles/TargetDirectories.txt",
    DATABASE_NAME,
)


class CMakeTree(BuildTree):
    cache: Mapping[str, str]
    generator: str
    toolkit: Version
    moves: Sequence[tuple[str, str]]
    """Recorded folders and where they are now, if the tree was made in a container or has been moved."""
    aliases: Mapping[str, str]
    """The usual name for each compiler whose own name does not tell what it is."""

    def variant(self, name: str) -> Variant:
        return Variant(
            Origin.BUILD_TREE,
            name,
            defines=tuple(self.cache.items()),
            configs=self.configs,
            generator=self.generator,
            multi_config=is_multi_config(self.generator),
            build_dir=self.folder,
            toolkit=self.toolkit,
        )

    def reader(self, files: Files) -> RecordReader:
        return RecordReader(self.folder, files, self.toolkit, self.moves, self.aliases)

    def records(self, snapshot: Snapshot) -> Records:
        return _records(snapshot, self.folder)

    def inputs_of(self, snapshot: Snapshot, compiles: Sequence[Compile]) -> frozenset[str]:
        logged, reader = _ninja_dependencies(snapshot, self.folder), self.reader(snapshot.files)
        numbers: set[int] = set()
        paths = {compile.sources[0] for compile in compiles}
        for compile in compiles:
            if compile.output in logged.outputs:
                numbers.update(logged.log.inputs(logged.outputs[compile.output]))
            else:
                folder = compile.output.partition(f"{os.sep}CMakeFiles{os.sep}")[0]
                names = makefiles.dependency_file(reader, compile.output)
                paths.update(reader.path(name, folder) for name in names if not name.startswith("/usr/include"))
        return frozenset(paths.union(logged.paths[number] for number in numbers if number < len(logged.paths)))


@query
def read_tree(snapshot: Snapshot, folder: str) -> CMakeTree:
    """Raises InputError if the cache cannot be used."""
    files = snapshot.files
    cache = _read_cache(files, folder)
    if "CMAKE_HOME_DIRECTORY" not in cache or "\0" in cache["CMAKE_HOME_DIRECTORY"]:
        raise InputError("it names no source folder, so it is damaged or from an unfinished configure")
    source_dir, moves = os.path.normpath(cache["CMAKE_HOME_DIRECTORY"]), []
    made_in = os.path.normpath(cache.get("CMAKE_CACHEFILE_DIR", folder))
    if made_in != folder and os.path.isabs(made_in) and os.path.isabs(source_dir):
        moves.append((made_in, folder))
        moved = os.path.normpath(os.path.join(folder, os.path.relpath(source_dir, made_in)))
        if files.stamp(os.path.join(moved, LISTS_NAME)):
            moves.append((source_dir, moved))
            source_dir = moved
    generator = cache.get("CMAKE_GENERATOR", "")
    if is_multi_config(generator):
        configs = cache.get("CMAKE_CONFIGURATION_TYPES", "Debug;Release").split(";")
    else:
        configs = [cache.get("CMAKE_BUILD_TYPE", "")]
    return CMakeTree(
        folder=folder,
        source_dir=source_dir,
        configs=tuple(configs),
        generated_at=max(files.modified(os.path.join(folder, name)) for name in _GENERATED),
        cache=MappingProxyType(cache),
        generator=generator,
        toolkit=_toolkit(files, folder, cache),
        moves=tuple(moves),
        aliases=MappingProxyType(_aliases(files, folder, cache)),
    )


def _read_cache(files: Files, folder: str) -> dict[str, str]:
    source, cache = files.saved(os.path.join(folder, CACHE_NAME)), dict[str, str]()
    if source is None:
        return cache
    for match in _ENTRY.finditer(source.text):
        name = match[1]
        if not name.endswith("-ADVANCED"):
            cache[name] = literal(source, *match.span(2)) if "FLAGS" in name or "ARCH" in name else match[2]
    return cache


def _detected(files: Files, folder: str, cache: Mapping[str, str], language: str) -> str:
    """What CMake found out about a compiler."""
    version = ".".join(cache.get(f"CMAKE_CACHE_{part}_VERSION", "") for part in ("MAJOR", "MINOR", "PATCH"))
    source = files.saved(os.path.join(folder, "CMakeFiles", version, f"CMake{language}Compiler.cmake"))
    return source.text if source else ""


def _aliases(files: Files, folder: str, cache: Mapping[str, str]) -> dict[str, str]:
    aliases = {}
    detected = _detected(files, folder, cache, "CUDA")
    if (named := re.search(r'set\(CMAKE_CUDA_COMPILER "(.+)"', detected)) and not compiler_named(named[1]):
        aliases[named[1]] = "clang" if '"Clang"' in detected else "nvcc"
    if named := re.search(r'set\(CMAKE_CXX_COMPILER "(.+)"', _detected(files, folder, cache, "CXX")):
        script = files.saved(named[1]) if files.head(named[1], 2) == b"#!" else None
        if script and heuristics.compiles_cxx_with_nvcc(script):
            aliases[named[1]] = "nvcc_wrapper"
    return aliases


def _toolkit(files: Files, folder: str, cache: Mapping[str, str]) -> Version:
    detected = _detected(files, folder, cache, "CUDA")
    if '"Clang"' in detected:
        return ()
    match = re.search(r'set\(CMAKE_CUDA_COMPILER_(?:TOOLKIT_)?VERSION "([\d.]+)"', detected)
    match = match or re.search(r"\[v([\d.]+)", cache.get("FIND_PACKAGE_MESSAGE_DETAILS_CUDA", ""))
    return parse_version(match[1]) if match else ()


@query
def _records(snapshot: Snapshot, folder: str) -> Records:
    tree = read_tree(snapshot, folder)
    reader = tree.reader(snapshot.files)
    for config in tree.configs:
        if tree.generator.startswith("Ninja"):
            ninja.read_ninja(reader, config, is_multi_config(tree.generator))
        elif "Makefiles" in tree.generator:
            makefiles.read_makefiles(reader, config)
        if "CUDA_NVCC_FLAGS" in tree.cache:
            makefiles.read_findcuda_scripts(reader, config)
    compiles = reader.compiles
    if not compiles and (database := snapshot.files.saved(os.path.join(folder, DATABASE_NAME))):
        with suppress(InputError):  # the text still answers; the file is reported where it is checked on its own
            compiles = read_database(database, snapshot.files, tree.configs[0], tree.toolkit)
    gaps = gaps_in_commands(compiles, os.path.join(folder, CACHE_NAME))
    for path, problem in reader.problems.items():
        gaps += (Gap(Span.of_file(path), f"This build tree is not read in full: {problem}. Configure it again."),)
    return Records(compiles=tuple(compiles), links=MappingProxyType(reader.links), gaps=gaps)


class _NinjaDependencies(NamedTuple):
    log: ninja.DependencyLog
    paths: Sequence[str]
    """The log's paths as they are here, by their numbers."""
    outputs: Mapping[str, int]


@query
def _ninja_dependencies(snapshot: Snapshot, folder: str) -> _NinjaDependencies:
    log = ninja.DependencyLog(snapshot.files.head(os.path.join(folder, ".ninja_deps"), limits.DEPENDENCY_LOG_BYTES))
    paths = tuple(map(read_tree(snapshot, folder).reader(snapshot.files).path, log.paths))
    outputs = {paths[number]: number for number in log.records if number < len(paths)}
    return _NinjaDependencies(log, paths, MappingProxyType(outputs))
