"""Whether a binary still stands for the text, and which predicted compiles stand behind it."""

from __future__ import annotations

import os
from typing import NamedTuple

from culens.binary.model import DEVICES, Copy
from culens.cmake.generate import Build, Planned
from culens.cmake.project import Project
from culens.text.paths import ancestors, stem
from culens.text.source import Span
from culens.toolchain.compile import Compile, System
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary
from culens.workspace.pathmap import is_toolkit_header, path_map
from culens.workspace.projects import projects
from culens.workspace.snapshot import Input, Snapshot, part
from culens.workspace.trees import text_changed_at


class Stale(NamedTuple):
    reason: str
    source: str = ""
    """The file that changed, if one did."""
    declared: Span | None = None
    """The target whose flags changed, if that is the reason."""


class Freshness:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._verdicts: dict[Binary, Stale | None] = {}

    def origin(self, binary: Binary) -> tuple[Project, Build] | None:
        """What the text says now about the build that a binary came from."""
        for project in projects(self.snapshot) if binary.tree else ():
            for variant in project.request.trees:
                if variant.build_dir == binary.build.path:
                    return project, project.build(variant, binary.config)
        return None

    def _planned(self, build: Build, compile: Compile) -> list[Planned]:
        candidates = build.compiles_of(compile.target) or build.compiles
        return [planned for planned in candidates if compile.sources[0] in planned.sources]

    def compiles_behind(self, binary: Binary, path: str) -> list[Planned]:
        """The compiles that bring a source or header into a binary."""
        origin = self.origin(binary)
        if origin is None or binary.tree is None:
            return []
        build, tree = origin[1], binary.tree
        recorded = [compile for compile in binary.compiles if compile.sources[0] == path]
        recorded = recorded or [compile for compile in binary.compiles[:500] if path in tree.inputs_of([compile])]
        custom = [
            planned for planned in build.compiles if planned.system is System.CUSTOM and planned.output == binary.path
        ]
        return (
            list(dict.fromkeys(planned for compile in recorded for planned in self._planned(build, compile))) + custom
        )

    def how_to_add(self, binary: Binary) -> str:
        """Where the flag goes for a binary whose CMake text is not at hand."""
        files = self.snapshot.files
        for folder in ancestors(os.path.dirname(binary.path)):
            setup = files.saved(os.path.join(folder, "setup.py"))
            if setup and "CUDAExtension" in setup.text:
                return f'Add -lineinfo to extra_compile_args["nvcc"] in {self.snapshot.name(setup.path)}.'
            if any(name.endswith(".vcxproj") for name, _ in files.entries(folder)) and not binary.tree:
                return "Turn on 'Generate Line Number Information' on the project's CUDA C/C++ > Device property page."
        return "Compile its source with -lineinfo."

    def build_type(self, binary: Binary) -> str:
        """The configuration that is really built, which a project can force."""
        origin = self.origin(binary)
        return next((planned.build_type for planned in origin[1].compiles), binary.config) if origin else binary.config

    def _configured_since(self, binary: Binary) -> bool:
        origin = self.origin(binary)
        changed_at = text_changed_at(origin[1], self.snapshot.files) if origin else 0
        return binary.tree is not None and max(binary.tree.generated_at, changed_at) > binary.built_at

    def is_mended(self, binary: Binary, copy: Copy, path: str) -> bool:
        """Whether the flags have changed since this copy was built, so that a rebuild would change it."""
        now = {planned.device for planned in self.compiles_behind(binary, path)} - {Device.UNKNOWN}
        return bool(now) and copy.device not in now and self._configured_since(binary)

    def of(self, binary: Binary) -> Stale | None:
        if binary not in self._verdicts:
            changed = _changed_source(self.snapshot).of(binary)
            stale = Stale(f"{self.snapshot.name(changed)} has changed", changed) if changed else None
            self._verdicts[binary] = self._changed_flags(binary) or stale
        return self._verdicts[binary]

    def _changed_flags(self, binary: Binary) -> Stale | None:
        if not binary.compiles or not self._configured_since(binary):
            return None
        origin = self.origin(binary)
        pairs = [(c, p) for c in binary.compiles for p in self._planned(origin[1], c)] if origin else []
        unknown = (Device.UNKNOWN, Device.ERROR)
        changed = [p for c, p in pairs if p.device is not c.device and p.device not in unknown and not p.recorded]
        expected = {planned.device for _, planned in pairs} or {compile.device for compile in binary.compiles}
        held = {DEVICES[state] for state in binary.states}
        # Prebuilt libraries add kernels without lines, so only the other states prove a change.
        differs = (
            held and expected.isdisjoint(unknown) and (held.isdisjoint(expected) or held - expected - {Device.NONE})
        )
        if not changed and not differs:
            return None
        planned = next(iter(changed or [planned for _, planned in pairs]), None)
        return Stale("its flags have changed", declared=planned.site.outermost.name_span if planned else None)


class _ChangedSources:
    def __init__(self, snapshot: Snapshot) -> None:
        self.paths = path_map(snapshot)
        self.files = snapshot.files
        self._found: dict[Binary, str] = {}
        self._times: dict[str, int] = {}

    def _modified(self, path: str) -> int:
        if path not in self._times:
            found = None if is_toolkit_header(path) else self.files.stamp(path)
            self._times[path] = found[1] if found else 0
        return self._times[path]

    def of(self, binary: Binary) -> str:
        if binary not in self._found:
            self._found[binary] = min(
                self._changed(binary), default="", key=lambda path: (not path.endswith(".cu"), path)
            )
        return self._found[binary]

    def _changed(self, binary: Binary) -> list[str]:
        if binary.compiles:
            since_compiled = [
                c.sources[0] for c in binary.compiles if 0 < self._modified(c.output) < self._modified(c.sources[0])
            ]
            return since_compiled + [path for path in binary.inputs if self._modified(path) > binary.built_at]
        mapped = self.paths.of(binary)
        if mapped or any(image.files for image in binary.images):
            local = [(file, place.local) for file, place in mapped.items() if not is_toolkit_header(file.path)]
            return [
                path
                for file, path in local
                if self.files.stamp(path) and not self.paths.is_unchanged(file, binary, path)
            ]
        # Nothing is recorded, so only a source of the same name beside it can be told to be newer.
        beside = os.path.dirname(binary.path) + os.sep
        names = [unit + ".cu" for unit in binary.contents.units or [stem(binary.path)]]
        return [beside + name for name in names if self._modified(beside + name) > binary.built_at]


@part(Input.INDEX)
def _changed_source(snapshot: Snapshot) -> _ChangedSources:
    return _ChangedSources(snapshot)


@part(Input.INDEX | Input.CMAKE_TEXT)
def freshness(snapshot: Snapshot) -> Freshness:
    return Freshness(snapshot)
