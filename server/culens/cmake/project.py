"""A root project, in every variant that is worth judging."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from culens import limits
from culens.cmake.evaluate import evaluate
from culens.cmake.generate import Build, Planned
from culens.cmake.model import Evaluation, Host, Variant
from culens.cmake.presets import Presets
from culens.cmake.switches import Switch, cuda_switches, flag_switches
from culens.cmake.uncertain import is_certain
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.text.spelling import near_miss
from culens.toolchain.words import watched_in

USUAL_CONFIGS = ("Debug", "Release", "RelWithDebInfo")
STANDARD_CONFIGS = (*USUAL_CONFIGS, "MinSizeRel")
_CONFIG_VARIABLE = lazy(r"(?:CMAKE_(?:CUDA|CXX|C)|CUDA_NVCC)_FLAGS_([A-Z][A-Z0-9]*)")
_NOT_A_CONFIG = lazy(r"INIT|OLD|BACKUP|BAK|SAVED?|ORIG\w*|EXTRA|COMMON|BASE|LIST|STR\w*|TE?MP|ALL|DEFAULT|USER|ARCH")
_MATTERS_IN_A_PRESET = ("CMAKE_CUDA", "CUDA", "CMAKE_TOOLCHAIN_FILE", "CMAKE_INTERPROCEDURAL", "CMAKE_CONFIGURATION")


class Request(NamedTuple):
    """How the user wants the project configured."""

    variant: Variant = Variant()
    config: str = ""
    preset: str = ""
    trees: tuple[Variant, ...] = ()


class Project:
    """Each part is evaluated when it is first asked for."""

    def __init__(self, host: Host, root: str, request: Request, nested: bool = False) -> None:
        self.host = host
        self.root = root
        self.request = request
        self.nested = nested
        """It lies inside another project, which may add it in a way that was not followed."""
        self.correct: Callable[[Build], None] = lambda build: None
        """Lets what a build tree records win over the prediction."""
        self.steps = 0
        self.cut_short = False
        self._evaluations: dict[Variant, list[Evaluation]] = {}
        self._builds: dict[tuple[Variant, str], Build] = {}

    def evaluation(self, variant: Variant, config: str) -> Evaluation:
        done = self._evaluations.setdefault(variant, [])
        for known in done:
            if known.holds_for(config):
                return known
        done.append(evaluate(self.host, self.root, variant, config))
        self.steps += done[-1].steps
        return done[-1]

    def build(self, variant: Variant, config: str) -> Build:
        if (variant, config) not in self._builds:
            build = self._builds[variant, config] = Build(self.evaluation(variant, config), config, self.host)
            self.steps += 10 * len(build.compiles)
            self.correct(build)
        return self._builds[variant, config]

    def builds_of(self, variant: Variant) -> list[Build]:
        return [self.build(variant, config) for config in variant.configs or self.configs]

    @cached_property
    def presets(self) -> Presets:
        return Presets(self.host.files, self.root)

    @cached_property
    def _asked(self) -> Variant:
        asked, preset = self.request.variant, self.presets.variants.get(self.request.preset)
        if preset is None:
            return asked
        return preset._replace(defines=tuple(dict(preset.defines + asked.defines).items()), toolkit=asked.toolkit)

    @property
    def _first_config(self) -> str:
        return self.request.config or (*self._asked.configs, "Release")[0]

    @cached_property
    def baseline(self) -> Variant:
        """What was asked for, with CUDA turned on if a switch does that."""
        variant = self._asked
        first = self.build(variant, self._first_config)
        if first.compiles or first.evaluation.out_of_steps:
            return variant
        candidates = cuda_switches(first.evaluation)
        for _ in range(limits.CUDA_SWITCHES):
            if not candidates:
                break
            switch, *candidates = candidates
            trial = variant._replace(defines=(*variant.defines, switch))
            build = self.build(trial, self._first_config)
            if build.compiles:
                return trial
            if "CUDA" in build.evaluation.languages and "CUDA" not in first.evaluation.languages:
                variant, first, candidates = trial, build, cuda_switches(build.evaluation)
        return variant

    @property
    def cuda_switch(self) -> str:
        """The -D arguments that were added to turn CUDA on."""
        return spelled(self.baseline.defines[len(self._asked.defines) :])

    @cached_property
    def first(self) -> Evaluation:
        return self.evaluation(self.baseline, self._first_config)

    @cached_property
    def uses_cuda(self) -> bool:
        first = self.first
        build = self.build(self.baseline, self._first_config)
        listed = any(sources.get("CUDA") for sources in build.sources.values())
        return bool("CUDA" in first.languages or first.findcuda or build.compiles or listed)

    @cached_property
    def configs(self) -> tuple[str, ...]:
        first = self.first
        names = [*USUAL_CONFIGS, self.request.config]
        names += first.final(first.root, "CMAKE_CONFIGURATION_TYPES").split(";")
        written = {
            name for directory in first.directories.values() for name in directory.variables if "_FLAGS_" in name
        }
        for match in filter(None, map(_CONFIG_VARIABLE.fullmatch, sorted(written | first.declared.keys()))):
            standard = match[1] in map(str.upper, STANDARD_CONFIGS)
            if standard or not (_NOT_A_CONFIG.fullmatch(match[1]) or near_miss(match[1], STANDARD_CONFIGS)):
                names.append(_as_written(match[1], first.sources.values()))
        names += [
            config for variant in (*self.presets.variants.values(), *self.request.trees) for config in variant.configs
        ]
        unique: dict[str, str] = {}
        for name in names:
            if name and is_certain(name):
                unique.setdefault(name.upper(), name[:])
        return tuple(unique.values())[: limits.CONFIGURATIONS]

    @cached_property
    def switches(self) -> list[Switch]:
        evaluations = dict.fromkeys(build.evaluation for build in self.builds_of(self.baseline))
        found = dict.fromkeys(switch for evaluation in evaluations for switch in flag_switches(evaluation))
        self.cut_short |= len(found) > limits.SWITCHES
        return list(found)[: limits.SWITCHES]

    def with_switch(self, switch: Switch) -> Variant:
        return self.baseline._replace(label=spelled([switch]), defines=(*self.baseline.defines, switch), tried=True)

    def _presets_by_bearing(self) -> tuple[list[Variant], list[Variant]]:
        """Those that touch a debug flag, and those that only set up CUDA. The rest differ in nothing that matters."""
        switches, strong, weak = {name for name, _ in self.switches}, list[Variant](), list[Variant]()
        for variant in () if self.request.preset else self.presets.variants.values():
            settings = (*variant.defines, *variant.environment)
            if variant.multi_config or any(name in switches or watched_in(value) for name, value in settings):
                strong.append(variant._replace(toolkit=self.baseline.toolkit))
            elif any(name.startswith(_MATTERS_IN_A_PRESET) for name, _ in settings):
                weak.append(variant._replace(toolkit=self.baseline.toolkit))
        return strong, weak

    @cached_property
    def builds(self) -> list[Build]:
        """The baseline first, then build trees, presets and switches."""
        builds = self.builds_of(self.baseline)
        if self.first.out_of_steps or not (self.uses_cuda or self.request.trees):
            return builds
        strong, weak = self._presets_by_bearing()
        for variant in (*self.request.trees, *strong, *map(self.with_switch, self.switches)):
            self.cut_short |= self.steps > limits.COMMANDS_IN_ALL_VARIANTS
            builds += self.builds_of(variant) if self.steps <= limits.COMMANDS_IN_ALL_VARIANTS else ()
        for variant in weak:
            builds += self.builds_of(variant) if self.steps <= limits.COMMANDS_FOR_PLAIN_PRESETS else ()
        return builds

    @cached_property
    def judged(self) -> list[Build]:
        """The builds that the user asked about, less those that the project refuses to configure."""
        tolerated = set.intersection(*(build.evaluation.fatal for build in self.builds_of(self.baseline)))
        wanted = self.request.config.upper()
        return [b for b in self.builds if b.evaluation.fatal <= tolerated and wanted in ("", b.config.upper())]

    @cached_property
    def compiles(self) -> list[Planned]:
        return [planned for build in self.judged for planned in build.compiles]

    @cached_property
    def evaluations(self) -> list[Evaluation]:
        return list(dict.fromkeys(build.evaluation for build in self.builds))

    @cached_property
    def shown(self) -> list[Build]:
        """One build a configuration: a build tree's where there is one, else the baseline."""
        baseline, request = self.baseline, self.request
        chosen = {config.upper(): (baseline, config) for config in [request.config] if config}
        chosen = chosen or {config.upper(): (baseline, config) for config in baseline.configs or self.configs}
        if not (request.variant.defines or request.preset):
            for tree in reversed(request.trees):
                configs = [config for config in tree.configs if request.config.upper() in ("", config.upper())]
                chosen |= {config.upper(): (tree, config) for config in configs if self.build(tree, config).compiles}
        return [self.build(variant, config) for variant, config in chosen.values()]

    def switches_giving(self, compile: Planned) -> dict[str, str]:
        """For each state that a switch can give a compile, the first such -D."""
        found: dict[str, str] = {}
        for switch in self.switches if self.steps < limits.COMMANDS_IN_ALL_VARIANTS else ():
            for other in self.build(self.with_switch(switch), compile.config).compiles_of(compile.target):
                if other.sources[0] in compile.sources:
                    found.setdefault(other.device, spelled([switch]))
        return found

    def switch_that_gives_lines(self, compile: Planned) -> str:
        """The -D that turns line info on for a compile without slowing it down."""
        return self.switches_giving(compile).get("lines", "")

    def reaches(self, folder: str) -> bool:
        return folder in self.first.directories

    @property
    def top_source(self) -> Source | None:
        return self.host.files.read(os.path.join(self.root, "CMakeLists.txt"))


def spelled(defines: Iterable[tuple[str, str]]) -> str:
    return " ".join(f"-D{name}={value}" for name, value in defines)


def _as_written(upper: str, sources: Iterable[Source]) -> str:
    """A configuration's name, in the case that the project uses for it."""
    if standard := next((name for name in STANDARD_CONFIGS if name.upper() == upper), None):
        return standard
    words = (word for source in sources for word in re.findall(rf"(?i)(?<!\w){upper}(?!\w)", source.text))
    return next((word for word in words if word[0].isupper() and not word.isupper()), upper.capitalize())
