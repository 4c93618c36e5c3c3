"""A configured CMake build tree."""

from __future__ import annotations

import os
import re
from functools import cached_property

from culens import limits
from culens.buildtree import makefiles, ninja
from culens.buildtree.database import read_database
from culens.buildtree.records import Records
from culens.cmake.model import Variant
from culens.errors import InputError
from culens.text.files import Files
from culens.text.pattern import lazy
from culens.toolchain.compile import Compile
from culens.toolchain.toolkit import Version, parse_version
from culens.toolchain.words import literal

CACHE_NAME = "CMakeCache.txt"
DATABASE_NAME = "compile_commands.json"
_ENTRY = lazy(r"^([\w.+-]+):\w+=([^\r\n]*)", re.M)
_GENERATED = (
    "build.ninja",
    "Makefile",
    "CMakeFiles/cmake.check_cache",
    "CMakeFiles/TargetDirectories.txt",
    DATABASE_NAME,
)


class BuildTree:
    """Raises InputError if the cache cannot be used."""

    def __init__(self, folder: str, files: Files) -> None:
        self.folder = folder
        self.files = files
        source = files.read(os.path.join(folder, CACHE_NAME))
        self.cache = {
            match[1]: literal(source, *match.span(2)) if "FLAGS" in match[1] or "ARCH" in match[1] else match[2]
            for match in (_ENTRY.finditer(source.text) if source else ())
            if source and not match[1].endswith("-ADVANCED")
        }
        if "CMAKE_HOME_DIRECTORY" not in self.cache or "\0" in self.cache["CMAKE_HOME_DIRECTORY"]:
            raise InputError("it names no source folder, so it is damaged or from an unfinished configure")
        self.generator = self.cache.get("CMAKE_GENERATOR", "")
        self.source_dir = os.path.normpath(self.cache["CMAKE_HOME_DIRECTORY"])
        self.moves: list[tuple[str, str]] = []
        """Recorded folders and where they are now, if the tree was made in a container or has been moved."""
        made_in = os.path.normpath(self.cache.get("CMAKE_CACHEFILE_DIR", folder))
        if made_in != folder and os.path.isabs(made_in) and os.path.isabs(self.source_dir):
            moved = os.path.normpath(os.path.join(folder, os.path.relpath(self.source_dir, made_in)))
            self.moves = [(made_in, folder)]
            if os.path.isfile(os.path.join(moved, "CMakeLists.txt")):
                self.moves.append((self.source_dir, moved))
                self.source_dir = moved
        self._inputs: dict[int, str] = {}

    @cached_property
    def toolkit(self) -> Version:
        version = ".".join(self.cache.get(f"CMAKE_CACHE_{part}_VERSION", "") for part in ("MAJOR", "MINOR", "PATCH"))
        source = self.files.read(os.path.join(self.folder, "CMakeFiles", version, "CMakeCUDACompiler.cmake"))
        match = re.search(r'set\(CMAKE_CUDA_COMPILER_(?:TOOLKIT_)?VERSION "([\d.]+)"', source.text if source else "")
        if source and '"Clang"' in source.text:
            return ()
        match = match or re.search(r"\[v([\d.]+)", self.cache.get("FIND_PACKAGE_MESSAGE_DETAILS_CUDA", ""))
        return parse_version(match[1]) if match else ()

    def variant(self, label: str) -> Variant:
        variant = Variant(label, tuple(self.cache.items()), generator=self.generator, build_dir=self.folder)
        return variant._replace(configs=self.configs, configured=True, toolkit=self.toolkit)

    @cached_property
    def configs(self) -> tuple[str, ...]:
        if Variant(generator=self.generator).multi_config:
            return tuple(self.cache.get("CMAKE_CONFIGURATION_TYPES", "Debug;Release").split(";"))
        return (self.cache.get("CMAKE_BUILD_TYPE", ""),)

    @cached_property
    def generated_at(self) -> int:
        """When CMake last wrote the build files, in nanoseconds."""
        return max(
            (found[1] for name in _GENERATED if (found := self.files.stamp(os.path.join(self.folder, name)))), default=0
        )

    @cached_property
    def records(self) -> Records:
        records = Records(self.folder, self.files, self.toolkit, self.moves)
        for config in self.configs:
            if self.generator.startswith("Ninja"):
                name = "build.ninja" if self.generator == "Ninja" else f"CMakeFiles/impl-{config}.ninja"
                ninja.read_ninja(records, name, config)
            elif "Makefiles" in self.generator:
                makefiles.read_makefiles(records, config)
            if "CUDA_NVCC_FLAGS" in self.cache:
                makefiles.read_findcuda_scripts(records, config)
        if not records.compiles and (database := self.files.read(os.path.join(self.folder, DATABASE_NAME))):
            try:
                records.compiles = read_database(database, self.files, self.configs[0], self.toolkit)
            except InputError:
                return records  # the text still answers; the file is reported where it is checked on its own
        return records

    @cached_property
    def _by_output(self) -> dict[str, list[Compile]]:
        found: dict[str, list[Compile]] = {}
        for compile in self.records.compiles:
            found.setdefault(compile.output, []).append(compile)
        return found

    def compiles_in(self, binary: str) -> list[Compile]:
        """The CUDA compiles whose code may be in a built file: its own, and those of the archives that it links."""
        found, seen, pending = [], {binary}, [binary]
        for path in pending:
            if path in self._by_output:
                found += self._by_output[path]
            elif (link := self.records.links.get(path)) and (path == binary or path.endswith((".a", ".lib"))):
                pending += [name for name in link.inputs if name not in seen]
                seen.update(link.inputs)
        return found

    def config_of(self, binary: str) -> str:
        known = self.records.links.get(binary) or next(iter(self._by_output.get(binary, ())), None)
        parts = binary[len(self.folder) :].split(os.sep)
        return known.config if known else next((config for config in self.configs if config in parts), self.configs[0])

    @cached_property
    def _log(self) -> tuple[ninja.DependencyLog, dict[str, int]]:
        path, data = os.path.join(self.folder, ".ninja_deps"), b""
        if self.files.stamp(path):
            try:
                with open(path, "rb") as file:
                    data = file.read(
                        4 * limits.TEXT_FILE_BYTES if os.path.getsize(path) > limits.TEXT_FILE_BYTES else -1
                    )
            except OSError:
                pass
        log = ninja.DependencyLog(data)
        return log, {self.records.path(log.paths[number]): number for number in log.records if number < len(log.paths)}

    def inputs_of(self, compiles: list[Compile]) -> set[str]:
        """The sources and headers that these compiles read when they last ran."""
        log, outputs = self._log
        numbers: set[int] = set()
        paths = {compile.sources[0] for compile in compiles}
        for compile in compiles:
            if compile.output in outputs:
                numbers.update(log.inputs(outputs[compile.output]))
            else:
                folder = compile.output.partition(f"{os.sep}CMakeFiles{os.sep}")[0]
                names = makefiles.dependency_file(self.records, compile.output)
                paths.update(self.records.path(name, folder) for name in names if not name.startswith("/usr/include"))
        for number in numbers.difference(self._inputs):
            self._inputs[number] = self.records.path(log.paths[number]) if number < len(log.paths) else ""
        return paths.union(self._inputs[number] for number in numbers)
