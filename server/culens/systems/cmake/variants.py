"""Chooses the variants and configurations of a project that are worth judging."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from culens import limits
from culens.model import heuristics
from culens.model.compile import STANDARD_CONFIGS, USUAL_CONFIGS
from culens.model.variant import SOME_VALUE, Define, Origin, Variant
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake.builds import build, request
from culens.systems.cmake.compiles import CMakeBuild
from culens.systems.cmake.evaluation import Evaluation
from culens.systems.cmake.presets import presets
from culens.systems.cmake.switch_values import with_fitting_values
from culens.systems.cmake.switches import configs_guarding_flags, cuda_switches, flag_switches
from culens.systems.cmake.syntax import Command, parse
from culens.systems.cmake.uncertain import is_certain
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.text.spelling import listing, near_miss
from culens.toolchain.launchers import is_nvcc_wrapper
from culens.toolchain.words import has_watched

_CONFIG_VARIABLE = lazy(r"(?:CMAKE_(?:CUDA|CXX|C)|CUDA_NVCC)_FLAGS_([A-Z][A-Z0-9]*)")
_SETS_UP_CUDA = ("CMAKE_CUDA", "CUDA", "CMAKE_TOOLCHAIN_FILE", "CMAKE_INTERPROCEDURAL", "CMAKE_CONFIGURATION")
_NOT_EVERY_VARIANT = (
    f"Not every variant was checked: the limits are {limits.SWITCHES} switches and "
    f"{limits.COMMANDS_IN_ALL_VARIANTS:,} commands. Name one with -D or --preset."
)


@query
def first_build(snapshot: Snapshot, root: str) -> CMakeBuild:
    """What was asked for, with CUDA turned on if a switch does that. Its variant is the baseline."""
    asked = request(snapshot, root)
    best = build(snapshot, root, asked.variant, asked.first_config)
    if best.compiles or best.evaluation.out_of_steps:
        return best
    candidates = _ways_to_turn_cuda_on(snapshot, best.evaluation)
    for _ in range(limits.CUDA_SWITCHES):
        if not candidates:
            break
        switch, *candidates = candidates
        so_far = best.variant
        variant = so_far._replace(defines=(*so_far.defines, switch), cuda_switches=(*so_far.cuda_switches, switch))
        trial = build(snapshot, root, variant, asked.first_config)
        if trial.compiles:
            return trial
        if "CUDA" in trial.evaluation.languages and "CUDA" not in best.evaluation.languages:
            best, candidates = trial, _ways_to_turn_cuda_on(snapshot, trial.evaluation)
    return best


def _ways_to_turn_cuda_on(snapshot: Snapshot, evaluation: Evaluation) -> list[Define]:
    """Where the project names a value for a variable, that is tried before an unknown one."""
    ways = with_fitting_values(snapshot, evaluation, cuda_switches(evaluation))
    has_a_value = {name for name, value in ways if value != SOME_VALUE}
    return sorted(ways, key=lambda way: way[1] == SOME_VALUE and way[0] in has_a_value)


def uses_cuda(first: CMakeBuild) -> bool:
    lists_sources = any(sources.get("CUDA") for sources in first.sources.values())
    return bool("CUDA" in first.evaluation.languages or first.evaluation.findcuda or first.compiles or lists_sources)


@query
def configurations(snapshot: Snapshot, root: str) -> tuple[str, ...]:
    """Those that are judged."""
    names = (*USUAL_CONFIGS, request(snapshot, root).config, *named_configurations(snapshot, root))
    return _unique(names)[: limits.CONFIGURATIONS]


@query
def named_configurations(snapshot: Snapshot, root: str) -> tuple[str, ...]:
    first, asked = first_build(snapshot, root).evaluation, request(snapshot, root)
    names = [*USUAL_CONFIGS, *first.final(first.root, "CMAKE_CONFIGURATION_TYPES").split(";")]
    written = {name for directory in first.directories.values() for name in directory.variables if "_FLAGS_" in name}
    for match in filter(None, map(_CONFIG_VARIABLE.fullmatch, sorted(written.union(first.declared)))):
        standard = next((name for name in STANDARD_CONFIGS if name.upper() == match[1]), None)
        if standard:
            names.append(standard)
        elif heuristics.may_be_a_config(match[1], STANDARD_CONFIGS):
            names.append(_as_written(match[1], first.sources.values()))
    for variant in (*presets(snapshot, root).variants.values(), *asked.trees):
        names += variant.configs
    names = [name for name in names if name and is_certain(name)]
    for source in first.sources.values():
        for name in source.derived(configs_guarding_flags):
            standard = next((other for other in STANDARD_CONFIGS if other.upper() == name.upper()), None)
            if standard or not near_miss(name, (*STANDARD_CONFIGS, *names)):
                names.append(standard or name)
    return _unique(names)


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    unique: dict[str, str] = {}
    for name in names:
        if name and is_certain(name):
            unique.setdefault(name.upper(), name[:])
    return tuple(unique.values())


def _as_written(upper: str, sources: Iterable[Source]) -> str:
    """A configuration's name, in the case that the project uses for it."""
    words = (word for source in sources for word in re.findall(rf"(?i)(?<!\w){upper}(?!\w)", source.text))
    return next((word for word in words if word[0].isupper() and not word.isupper()), upper.capitalize())


def builds_of(snapshot: Snapshot, root: str, variant: Variant) -> list[CMakeBuild]:
    return [build(snapshot, root, variant, config) for config in variant.configs or configurations(snapshot, root)]


def baseline_builds(snapshot: Snapshot, root: str) -> list[CMakeBuild]:
    return builds_of(snapshot, root, first_build(snapshot, root).variant)


@query
def usual_fatal_errors(snapshot: Snapshot, root: str) -> frozenset[Command]:
    """One that every configuration of the baseline meets says nothing about a variant."""
    first, *others = (own.evaluation.fatal for own in baseline_builds(snapshot, root))
    return frozenset(first).intersection(*others)


@query
def _switches(snapshot: Snapshot, root: str) -> tuple[Define, ...]:
    """Each switch that guards a debug flag, with the value that changes it."""
    evaluations = dict.fromkeys(own.evaluation for own in baseline_builds(snapshot, root))
    each = (with_fitting_values(snapshot, evaluation, flag_switches(evaluation)) for evaluation in evaluations)
    return tuple(dict.fromkeys(switch for switches in each for switch in switches))


def _switched_variants(snapshot: Snapshot, root: str) -> list[Variant]:
    baseline = first_build(snapshot, root).variant
    return [
        baseline._replace(origin=Origin.SWITCH, asked_for=False, switch=switch, defines=(*baseline.defines, switch))
        for switch in _switches(snapshot, root)[: limits.SWITCHES]
    ]


def _presets_by_bearing(snapshot: Snapshot, root: str) -> tuple[list[Variant], list[Variant]]:
    """Those that touch a debug flag, and those that only set up CUDA. The rest differ in nothing that matters."""
    if snapshot.settings.preset:
        return [], []
    switches = {name for name, _ in _switches(snapshot, root)[: limits.SWITCHES]}
    toolkit = request(snapshot, root).variant.toolkit
    with_flags, plain, is_off = [], [], not first_build(snapshot, root).compiles
    for variant in presets(snapshot, root).usable:
        settings = (*variant.defines, *variant.environment)
        if variant.multi_config or any(name in switches or has_watched(value) for name, value in settings):
            with_flags.append(variant._replace(toolkit=toolkit))
        elif any(name.startswith(_SETS_UP_CUDA) for name, _ in settings) or _turns_cuda_on(variant, is_off):
            plain.append(variant._replace(toolkit=toolkit))
    return with_flags, plain


def _has_cuda_presets(snapshot: Snapshot, root: str) -> bool:
    """A preset may be all that turns CUDA on."""
    usable = presets(snapshot, root).usable
    return any(
        _turns_cuda_on(preset, is_off=True) or _has_a_cuda_toolchain(snapshot, root, preset) for preset in usable
    )


def _turns_cuda_on(preset: Variant, is_off: bool) -> bool:
    """Where CUDA is on already, a wrapper around nvcc still brings the C++ sources under it."""
    compiler = dict(preset.defines).get("CMAKE_CXX_COMPILER") or dict(preset.environment).get("CXX", "")
    if is_nvcc_wrapper(compiler):
        return True
    settings = (*preset.defines, *preset.environment)
    return is_off and any(heuristics.sounds_like_cuda(f"{name}={value}") for name, value in settings if name != "PATH")


def _has_a_cuda_toolchain(snapshot: Snapshot, root: str, preset: Variant) -> bool:
    path = dict(preset.defines).get("CMAKE_TOOLCHAIN_FILE")
    source = snapshot.files.read(os.path.normpath(os.path.join(root, path))) if path else None
    return source is not None and any(
        heuristics.sounds_like_cuda(command.inner_text) for command in parse(source).commands
    )


class Budget:
    """What the builds of one query have cost, whether or not another query had already paid for them."""

    def __init__(self) -> None:
        self.spent = 0
        self._evaluations: set[Evaluation] = set()

    def charge(self, builds: list[CMakeBuild]) -> list[CMakeBuild]:
        for own in builds:
            self.charge_for(own.evaluation, len(own.compiles))
        return builds

    def charge_for(self, evaluation: Evaluation, compiles: int) -> None:
        self.spent += limits.COMMANDS_PER_COMPILE * compiles
        if evaluation not in self._evaluations:
            self._evaluations.add(evaluation)
            self.spent += evaluation.steps


class AllBuilds(NamedTuple):
    every: Sequence[CMakeBuild]
    """The baseline's first, then those of build trees, presets and switches."""
    judged: Sequence[CMakeBuild]
    """Those that the user asked about, less those that the project refuses to configure."""
    evaluations: Sequence[Evaluation]
    left_out: Sequence[str]
    """Which limits kept variants or configurations from being judged, as messages."""


@query
def all_builds(snapshot: Snapshot, root: str) -> AllBuilds:
    first, asked, budget = first_build(snapshot, root), request(snapshot, root), Budget()
    builds, left_out = budget.charge(baseline_builds(snapshot, root)), []
    if not first.evaluation.out_of_steps and (uses_cuda(first) or asked.trees or _has_cuda_presets(snapshot, root)):
        with_flags, plain = _presets_by_bearing(snapshot, root)
        judged_configs = configurations(snapshot, root)
        if more := [
            name for name in named_configurations(snapshot, root) if name.upper() not in map(str.upper, judged_configs)
        ]:
            limit = f"the limit is {limits.CONFIGURATIONS} configurations"
            left_out.append(f"{listing(more)} could not be checked: {limit}. Name one with --config.")
        if len(_switches(snapshot, root)) > limits.SWITCHES:
            left_out.append(_NOT_EVERY_VARIANT)
        for variant in (*asked.trees, *with_flags, *_switched_variants(snapshot, root)):
            if budget.spent > limits.COMMANDS_IN_ALL_VARIANTS:
                left_out.append(_NOT_EVERY_VARIANT)
                break
            builds += budget.charge(builds_of(snapshot, root, variant))
        for at, variant in enumerate(plain):
            if budget.spent > limits.COMMANDS_FOR_PLAIN_PRESETS:
                names = listing(preset.name for preset in plain[at:])
                left_out.append(
                    f"Presets that touch no debug flag were not all checked: {names}. Name one with --preset."
                )
                break
            builds += budget.charge(builds_of(snapshot, root, variant))
    wanted, tolerated = asked.config.upper(), usual_fatal_errors(snapshot, root)
    judged = [own for own in builds if own.evaluation.fatal <= tolerated and wanted in ("", own.config.upper())]
    evaluations = tuple(dict.fromkeys(own.evaluation for own in builds))
    return AllBuilds(tuple(builds), tuple(judged), evaluations, tuple(dict.fromkeys(left_out)))


@query
def shown_builds(snapshot: Snapshot, root: str) -> tuple[CMakeBuild, ...]:
    baseline, asked = first_build(snapshot, root).variant, request(snapshot, root)
    configs = [asked.config] if asked.config else baseline.configs or configurations(snapshot, root)
    chosen = {config.upper(): (baseline, config) for config in configs}
    if not asked.overrides_trees:
        for tree in reversed(asked.trees):
            for config in tree.configs:
                if asked.config.upper() in ("", config.upper()) and build(snapshot, root, tree, config).compiles:
                    chosen[config.upper()] = tree, config
    return tuple(build(snapshot, root, variant, config) for variant, config in chosen.values())


@query
def switched_builds(snapshot: Snapshot, root: str, config: str) -> tuple[CMakeBuild, ...]:
    builds, budget = [], Budget()
    for variant in _switched_variants(snapshot, root):
        if budget.spent < limits.COMMANDS_IN_ALL_VARIANTS:
            builds += budget.charge([build(snapshot, root, variant, config)])
    return tuple(builds)


def builds_without_choices(snapshot: Snapshot, root: str, variant: Variant, config: str) -> Iterator[CMakeBuild]:
    """The defines that are named for debugging are taken back first."""
    defaults = {name: value for name, (_, value) in first_build(snapshot, root).evaluation.declared.items()}
    sources = build(snapshot, root, variant, config).build_files.values()
    choices = [
        (name, value)
        for name, value in variant.defines
        if not name.startswith("CMAKE_")
        and "/" not in value
        and defaults.get(name) != value
        and any(name in source.text for source in sources)
    ]
    choices.sort(key=lambda choice: not heuristics.asks_for_debugging(choice[0]))
    alone, rest = choices[: limits.DEFINES_TAKEN_BACK], choices[limits.DEFINES_TAKEN_BACK :]
    together = [choice for choice in rest if not heuristics.sounds_like_cuda(choice[0])]
    for taken in filter(None, (*([choice] for choice in alone), together)):
        defines = tuple(define for define in variant.defines if define not in taken)
        yield build(snapshot, root, variant._replace(origin=Origin.SWITCH, asked_for=False, defines=defines), config)
