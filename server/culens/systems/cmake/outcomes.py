"""All that a project would do in one trial: the host's commands and the links too, and its errors."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType

from culens import limits
from culens.model.compile import USUAL_CONFIGS
from culens.model.outcome import Job, Outcome, Predicted, Tool, Trial, commands_of
from culens.model.variant import Origin, Variant
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake import builds, genex
from culens.systems.cmake.channels import ARCHITECTURES, OPTIONS
from culens.systems.cmake.compiles import Groundwork
from culens.systems.cmake.conditions import is_true
from culens.systems.cmake.evaluation import Evaluation, Properties, Target
from culens.systems.cmake.generate import Generator
from culens.systems.cmake.hostside import LINKER_VARIABLES, host_takes_nvcc_options, link_flags
from culens.systems.cmake.presets import presets
from culens.systems.cmake.sources import Sources
from culens.systems.cmake.targetflags import Detail, TargetFlags
from culens.systems.cmake.variants import usual_fatal_errors
from culens.text.pattern import lazy
from culens.toolchain.command_line import CommandLine, Flag
from culens.toolchain.options import DEVICE_FLAGS, FAIL_ON_HOST, fails_on_host

_COMPILERS = {"C": Tool.C, "CXX": Tool.CXX}
_IPO = "INTERPROCEDURAL_OPTIMIZATION"
_SEEN_IN_THE_COMMANDS = lazy(
    rf"(?:INTERFACE_)?COMPILE_(?:OPTIONS|FLAGS)|(?:CMAKE_)?(?:{ARCHITECTURES}|{_IPO}\w*)|DEFINITIONS"
    r"|CMAKE_(?:(?:C|CXX|CUDA)_FLAGS\w*|BUILD_TYPE|MATCH_\w+|CURRENT_\w+)"
)


@query
def outcome(snapshot: Snapshot, root: str, trial: Trial) -> Outcome:
    groundwork = groundwork_for(snapshot, root, trial)
    evaluation, generator = groundwork.evaluation, Generator(snapshot.files, groundwork, trial.config, Detail.TEXT)
    commands = commands_of(list(generator.compiles())) | dict(_OtherCommands(generator).all())
    rest = _apart_from_commands(snapshot, root, evaluation.variant, evaluation.config)
    unknown = {f"some CUDA flags are not known, since {cause.reason}" for cause in generator.flags.causes}
    # Among many switches that are changed together, some will exclude each other. The commands still tell.
    is_refused = len(trial.defines) <= 2 and not evaluation.fatal <= usual_fatal_errors(snapshot, root)
    return rest.replace(
        commands=MappingProxyType(commands),
        errors=(*rest.errors, *_empty_arguments(generator.flags), *unknown),
        refused=is_refused or (evaluation.variant.on_any_machine and evaluation.out_of_steps),
        cost=evaluation.steps // len(USUAL_CONFIGS) + limits.COMMANDS_PER_COMPILE * len(evaluation.all_targets),
    )


def groundwork_for(snapshot: Snapshot, root: str, trial: Trial) -> Groundwork:
    variant = _with_todays_preset(snapshot, root, trial.variant)
    variant = variant._replace(defines=(*variant.defines, *trial.defines))
    if trial.multi_config:
        variant = variant._replace(generator="Ninja Multi-Config", multi_config=True)
    return builds.groundwork_of(snapshot, root, variant, trial.config)


def _with_todays_preset(snapshot: Snapshot, root: str, variant: Variant) -> Variant:
    """A variant holds a copy of its preset's entries, and the edit may be to those."""
    if variant.origin is Origin.BUILD_TREE or not variant.name:
        return variant
    asked = builds.request(snapshot, root).variant
    preset = asked if asked.name == variant.name else presets(snapshot, root).variants.get(variant.name, variant)
    added = (*variant.cuda_switches, *filter(None, [variant.switch]))
    return variant._replace(defines=(*preset.defines, *added), environment=preset.environment)


class _OtherCommands:
    """Those of a build that compile no CUDA source."""

    def __init__(self, generator: Generator) -> None:
        self.sources = generator.sources
        self.evaluation = generator.evaluation
        self.flags = generator.flags
        self._known: dict[tuple[object, ...], Predicted] = {}

    def all(self) -> Iterator[tuple[Job, Predicted]]:
        links_device_code = any(is_true(target.get("CUDA_SEPARABLE_COMPILATION")) for target in self.sources)
        for target, sources in self.sources.items():
            for language in _COMPILERS.keys() & sources.keys():
                yield from self._compiles(target, sources, language)
            if target.kind in LINKER_VARIABLES:
                flags = link_flags(self.flags, target, sources)
                yield Job(Tool.HOST_LINK, target.name), self._on_the_host(target, flags, DEVICE_FLAGS)
            if links_device_code and (target.kind in LINKER_VARIABLES or target.get("CUDA_RESOLVE_DEVICE_SYMBOLS")):
                yield Job(Tool.DEVICE_LINK, target.name), self._device_link(target)

    def _compiles(self, target: Target, sources: Sources, language: str) -> Iterator[tuple[Job, Predicted]]:
        tool, shared = _COMPILERS[language], list(self.flags.of_target(target, language).flags)
        if self.flags.has_ipo(target):
            shared.append(Flag("-flto"))
        yield Job(tool, target.name), self._on_the_host(target, shared, FAIL_ON_HOST)
        per_source = target.site.directory.source_properties
        for path in filter(per_source.__contains__, sources[language]):
            own = self.flags.of_source(target, per_source[path], language).flags
            yield Job(tool, target.name, path), self._on_the_host(target, [*shared, *own], FAIL_ON_HOST)

    def _on_the_host(self, target: Target, flags: Sequence[Flag], failing: frozenset[str]) -> Predicted:
        is_lenient = host_takes_nvcc_options(self.evaluation, target)
        key = is_lenient, failing, *((flag.text, flag.guard) for flag in flags)
        if key not in self._known:
            line = CommandLine(flags)
            refuses = not is_lenient and _holds_a_refused_option(line, failing)
            self._known[key] = Predicted(line, host_refuses=refuses)
        return self._known[key]

    def _device_link(self, target: Target) -> Predicted:
        (flags, broken), listed = self.flags.of_variables(target.site, "CUDA"), target.get(ARCHITECTURES)
        key = listed, broken, target.site.guard, *((flag.text, flag.guard) for flag in flags)
        if key not in self._known:
            architectures = self.flags.maker(target.site).architectures(listed, "nvcc", lto=False)
            self._known[key] = Predicted(CommandLine([*flags, *architectures], broken=broken))
        return self._known[key]


def _holds_a_refused_option(line: CommandLine, failing: frozenset[str]) -> bool:
    spellings = (line.flag(option).text for option in line.meaning.options)
    return any(text in failing or fails_on_host(text.partition("=")[0]) for text in spellings)


def _empty_arguments(flags: TargetFlags) -> Iterator[str]:
    for call in flags.evaluation.custom_calls:
        context = flags.context(call.site, "CUDA")
        if not call.expands_lists and not all(map(context.evaluate, call.arguments)):
            yield "a custom command gives nvcc an empty argument"


@query
def _apart_from_commands(snapshot: Snapshot, root: str, variant: Variant, config: str) -> Outcome:
    """What all the configurations have in common that share one evaluation."""
    evaluation = builds.groundwork_of(snapshot, root, variant, config).evaluation
    errors = [
        *evaluation.errors,
        *(gap.message for gap in evaluation.gaps.values()),
        *map(repr, evaluation.bugs.values()),
    ]
    unfollowed = [f"{name}({' '.join(arguments)})" for name, *arguments in evaluation.handed_over]
    for command in evaluation.passed_over:
        if command.name != "message":
            unfollowed.append(f"{command.name}({' '.join(command.inner_text.split())})")
        elif re.match(r"\s*(?:FATAL|SEND)_ERROR", command.inner_text):
            errors.append("the project stops with a message")
    return Outcome(
        commands={},
        settings=MappingProxyType(_settings(evaluation)),
        unfollowed=tuple(unfollowed),
        errors=(*errors, *_misused_expressions(evaluation), *_links_to_nothing(evaluation)),
        is_cut_short=evaluation.out_of_steps or bool(evaluation.bugs),
    )


@lru_cache(maxsize=4096)
def _is_a_setting(name: str) -> bool:
    return not _SEEN_IN_THE_COMMANDS.fullmatch(name)


def _of_properties(properties: Properties) -> dict[str, str]:
    return {name: ";".join(entries) for name, entries in properties.items() if _is_a_setting(name)}


def _settings(evaluation: Evaluation) -> dict[tuple[str, str], Mapping[str, str]]:
    settings: dict[tuple[str, str], Mapping[str, str]] = {}
    for target in evaluation.all_targets:
        settings["target", target.name] = {
            **settings.get(("target", target.name), {}),
            **_of_properties(target.properties),
        }
    for folder, directory in evaluation.directories.items():
        variables = directory.variables.items()
        own = {name: value for name, value in variables if name.startswith("CMAKE_") and _is_a_setting(name)}
        defined = [entry for entry in directory.properties.get("DEFINITIONS", ()) if entry.startswith("-D")]
        settings["folder", folder] = own | _of_properties(directory.properties) | {"definitions": ";".join(defined)}
        for path, properties in directory.source_properties.items():
            name = os.path.relpath(path, folder)
            settings["source", f"{name} in {folder}"] = _of_properties(properties)
    return settings


def _links_to_nothing(evaluation: Evaluation) -> Iterator[str]:
    """A name with `::` must be a target. A package is taken to have those that begin with its name."""
    packages = {name.upper().removesuffix("TOOLKIT") for name in evaluation.packages}
    entries = {entry for target in evaluation.all_targets for entry in target.properties.get("LINK_LIBRARIES", ())}
    for name, package in {found for entry in entries for found in re.findall(r"(([\w-]+)::[\w:.-]+)", entry)}:
        if package.upper() not in packages and not evaluation.targets_named(name):
            yield f"target {name} does not exist"


def _misused_expressions(evaluation: Evaluation) -> set[str]:
    options: list[str] = []
    without_language: list[str] = []
    for target in evaluation.all_targets:
        options += (*target.properties.get(OPTIONS, ()), *target.properties.get("INTERFACE_" + OPTIONS, ()))
    for directory in evaluation.directories.values():
        options += (entry for own in directory.source_properties.values() for entry in own.get(OPTIONS, ()))
    for call in evaluation.findcuda_calls:
        without_language += (";".join(call.options), *call.variables.values())
    for custom in evaluation.custom_calls:
        without_language += custom.arguments
    return _misuses(options, knows_the_language=True) | _misuses(without_language, knows_the_language=False)


def _misuses(values: Iterable[str], knows_the_language: bool) -> set[str]:
    return {misuse for value in set(values) if "$<" in value for misuse in genex.misuses(value, knows_the_language)}
