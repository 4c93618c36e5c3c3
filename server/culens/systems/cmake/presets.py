"""CMakePresets.json and CMakeUserPresets.json, as variants."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from culens import limits
from culens.errors import InputError
from culens.model.gap import Gap, Hides
from culens.model.variant import Origin, Variant
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake.commands.project import SYSTEM
from culens.systems.cmake.file_names import PRESET_NAMES
from culens.systems.cmake.preset_conditions import condition_holds
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.text.traced import concat, cut
from culens.toolchain.words import literal

_MACRO = lazy(r"\$(p?env|vendor|)\{(\w+)\}")

T = TypeVar("T")
Preset = dict[str, Any]


class Presets(NamedTuple):
    variants: Mapping[str, Variant]
    """By name. Hidden presets have none."""
    for_other_systems: frozenset[str]
    """Those whose condition cannot hold here. They are judged only if they are named."""
    sources: Sequence[Source]
    gaps: Sequence[Gap]

    @property
    def usable(self) -> list[Variant]:
        return [variant for name, variant in self.variants.items() if name not in self.for_other_systems]


@query
def presets(snapshot: Snapshot, root: str) -> Presets:
    reader = _Reader(snapshot.files, root)
    gaps = tuple(Gap(span, message, Hides.FINDINGS) for span, message in reader.gaps.items())
    return Presets(MappingProxyType(reader.variants), frozenset(reader.for_other_systems), tuple(reader.sources), gaps)


def is_multi_config(generator: str) -> bool:
    return generator.startswith(("Visual Studio", "Xcode", "Ninja Multi"))


class _Reader:
    def __init__(self, files: Files, root: str) -> None:
        self.files = files
        self.root = root
        self.sources: list[Source] = []
        self.gaps: dict[Span, str] = {}
        self._presets: dict[str, Preset] = {}
        self._build_presets: dict[str, Preset] = {}
        self._resolved: dict[tuple[str, bool], Preset] = {}
        self.for_other_systems: set[str] = set()
        self.variants: dict[str, Variant] = {}
        pending = [os.path.join(root, name) for name in PRESET_NAMES]
        for path in pending:
            source = files.read(path)
            if source and len(self.sources) == limits.PRESET_FILES:
                message = f"Only the first {limits.PRESET_FILES} preset files are read."
                self.gaps.setdefault(self.sources[0].line_span(0), message)
            elif source and source not in self.sources:
                self.sources.append(source)
                pending += self._guarded(source, partial(self._load, source)) or []
        for name, preset in self._presets.items():
            if not preset.get("hidden") and (variant := self._guarded(preset["file"], partial(self._variant, name))):
                self.variants[name] = variant

    def _guarded(self, source: Source, read: Callable[[], T]) -> T | None:
        try:
            return read()
        except InputError as error:
            problem = str(error)
        except (AttributeError, KeyError, TypeError, RecursionError):
            problem = "a preset is malformed, or inherits from one that does not exist"
        self.gaps.setdefault(source.line_span(0), f"Presets in this file are not checked: {problem}.")
        return None

    def _load(self, source: Source) -> list[str]:
        from culens.text import jsontext

        document = jsontext.load(source, literal)
        for preset in document.get("configurePresets", []):
            self._presets[preset["name"][:]] = preset | {"file": source}
        for preset in document.get("buildPresets", []):
            self._build_presets[preset["name"][:]] = preset | {"file": source}
        folder = os.path.dirname(source.path)
        names = [self._expand(name, {"file": source, "name": ""}) for name in document.get("include", [])]
        return [os.path.normpath(os.path.join(folder, name)) for name in names]

    def _resolve(self, name: str, to_build: bool = False) -> Preset:
        """A configure preset, or a build preset, with all that it inherits."""
        if (name, to_build) not in self._resolved:
            own = (self._build_presets if to_build else self._presets)[name]
            names = own.get("inherits", [])
            parents = [self._resolve(parent, to_build) for parent in ([names] if isinstance(names, str) else names)]
            merged: Preset = {"cacheVariables": {}, "environment": {}}
            for preset in [*reversed(parents), own]:
                maps = {key: merged[key] | preset.get(key, {}) for key in ("cacheVariables", "environment")}
                merged |= preset | maps
            self._resolved[name, to_build] = merged
        return self._resolved[name, to_build]

    def _build_configs(self, name: str) -> list[str]:
        """The configurations that build presets take from a configure preset."""
        visible = [self._resolve(other, True) for other, own in self._build_presets.items() if not own.get("hidden")]
        fitting = [preset for preset in visible if preset.get("configurePreset") == name and "configuration" in preset]
        return [preset["configuration"][:] for preset in fitting if not self._is_for_another_system(preset)]

    def _is_for_another_system(self, preset: Preset) -> bool:
        return condition_holds(preset.get("condition"), partial(self._expand, preset=preset)) is False

    def _expand(self, value: str, preset: Preset, depth: int = 0) -> str:
        facts = {
            "sourceDir": self.root.replace(os.sep, "/"),
            "sourceParentDir": os.path.dirname(self.root),
            "sourceDirName": os.path.basename(self.root),
            "presetName": preset["name"],
            "generator": preset.get("generator", ""),
            "hostSystemName": SYSTEM,
            "fileDir": os.path.dirname(preset["file"].path),
            "dollar": "$",
            "pathListSep": os.pathsep,
        }
        pieces: list[str] = []
        done = 0
        for match in _MACRO.finditer(value):
            domain, name = match.groups()
            own = preset.get("environment", {}).get(name) if domain == "env" else None
            if own is not None and (
                depth > limits.PRESET_MACRO_DEPTH or len(own) + sum(map(len, pieces)) > limits.PRESET_VALUE_BYTES
            ):
                raise InputError(f"$env{{{name}}} refers to itself")
            found = (self.files.getenv(name) or "") if domain else facts.get(name, "")
            pieces += cut(value, done, match.start()), found if own is None else self._expand(own, preset, depth + 1)
            done = match.end()
        return concat(*pieces, cut(value, done, len(value)))

    def _variant(self, name: str) -> Variant:
        preset = self._resolve(name)
        defines = {}
        for key, entry in preset["cacheVariables"].items():
            value = entry.get("value") if isinstance(entry, dict) else entry
            if value is not None:
                defines[key] = str(value).upper() if isinstance(value, bool) else self._expand(value, preset)
        if "toolchainFile" in preset:
            defines["CMAKE_TOOLCHAIN_FILE"] = self._expand(preset["toolchainFile"], preset)
        environment = {key: self._expand(v, preset) for key, v in preset["environment"].items() if v is not None}
        binary_dir = self._expand(preset.get("binaryDir", ""), preset)
        generator = "" + preset.get("generator", "")  # fails here if it is no string
        variant = Variant(
            Origin.PRESET,
            name,
            defines=tuple(defines.items()),
            environment=tuple(environment.items()),
            generator=generator,
            multi_config=is_multi_config(generator),
            build_dir=os.path.normpath(os.path.join(self.root, binary_dir)) if binary_dir else "",
        )
        build_type = defines.get("CMAKE_BUILD_TYPE") or environment.get("CMAKE_BUILD_TYPE", "")
        if self._is_for_another_system(preset):
            self.for_other_systems.add(name)
        configs = self._build_configs(name) if variant.multi_config else [build_type[:]]
        return variant._replace(configs=tuple(dict.fromkeys(configs)))
