"""CMake's generate step: from an evaluation and a configuration to the compiles."""

from __future__ import annotations

import os
from functools import cached_property
from typing import NamedTuple

from culens.cmake.arguments import split_list
from culens.cmake.commands.findcuda import OBJECT_SUFFIX
from culens.cmake.commands.keywords import sections
from culens.cmake.conditions import is_false, is_true
from culens.cmake.flags import FlagMaker, SplitPair, breaks_the_shell
from culens.cmake.genex import Context
from culens.cmake.model import CustomCall, Directory, Evaluation, Properties, Site, Target, Wrapped
from culens.cmake.uncertain import Cause, has_unknown, is_certain, readable
from culens.cmake.usage import Usage
from culens.nvcc.compile import (
    ALWAYS,
    CommandLine,
    Compile,
    Flag,
    Guard,
    System,
    environment_flags,
    options_and_sources,
)
from culens.nvcc.meaning import Device
from culens.nvcc.words import watched_in
from culens.text.source import Span
from culens.text.traced import Traced, join

OPTIONS = "COMPILE_OPTIONS"
SOURCE_OPTIONS = "source COMPILE_OPTIONS"
SOURCE_FLAGS = "source COMPILE_FLAGS"
FINDCUDA_OPTIONS = "OPTIONS"
_LANGUAGES = {"cu": "CUDA", "c": "C"} | dict.fromkeys(("cpp", "cc", "cxx", "c++", "C", "CPP"), "CXX")
_FORWARD = Flag("-forward-unknown-to-host-compiler")
_UNKNOWN_LANGUAGE = "?"


class Planned(Compile):
    """A compile that the CMake text leads to."""

    __slots__ = ("build", "owner", "recorded", "site")
    build: Build
    site: Site
    owner: Target | None
    recorded: bool
    """A build tree has confirmed or corrected its flags."""

    @property
    def chosen_per_file(self) -> bool:
        """Whether it owes its lines to a property of its source."""
        flag = self.line.deciding_flag()
        return flag is not None and flag.via in (SOURCE_OPTIONS, SOURCE_FLAGS)


class Mangled(NamedTuple):
    variable: str
    value: str
    directory: Directory
    fault: str


class Build:
    """One variant of a project in one configuration."""

    def __init__(self, evaluation: Evaluation, config: str, detailed: bool = False) -> None:
        self.evaluation = evaluation
        self.variant = evaluation.variant
        self.config = config
        self.detailed = detailed
        """List definitions and include folders too."""
        self.usage = Usage(evaluation, config)
        self.compiles: list[Planned] = []
        self.held: set[Span] = set()
        """Debug flags that a CUDA compile takes in, if only to drop them in this configuration."""
        self.mangled: list[Mangled] = []
        self.split_pairs: list[SplitPair] = []
        self.causes: set[Cause] = set()
        self.sources: dict[Target, dict[str, list[str]]] = {}
        self._around = environment_flags("NVCC_PREPEND_FLAGS"), environment_flags("NVCC_APPEND_FLAGS")
        self._strings: dict[tuple[int, str, Guard], tuple[str, list[Flag], bool]] = {}
        self._lines: dict[tuple[tuple[Flag, ...], bool], CommandLine] = {}
        self._names: dict[Directory, str] = {}
        for directory in evaluation.directories.values():
            for target in directory.targets:
                if target.compiles:
                    self._add_target(target)
        for wrapped in evaluation.wrapped:
            self._add_wrapped(wrapped)
        for call in evaluation.custom_calls:
            self._add_custom(call)

    @cached_property
    def _by_target(self) -> dict[str, list[Planned]]:
        found: dict[str, list[Planned]] = {}
        for planned in self.compiles:
            found.setdefault(planned.target, []).append(planned)
        return found

    def compiles_of(self, target: str) -> list[Planned]:
        return self._by_target.get(target, [])

    @cached_property
    def left_without_lines(self) -> dict[str, Planned]:
        """Each target without line info that one with line info links, and a compile of the latter."""
        pending = [(c.owner, c) for c in self.compiles if c.device.has_lines and c.owner and not c.chosen_per_file]
        found: dict[str, Planned] = {}
        if not pending or all(compile.device is not Device.NONE for compile in self.compiles):
            return found
        seen = {target for target, _ in pending}
        for target, consumer in pending:
            for linked in self.usage.parts(target):
                own = self.compiles_of(linked.name)
                if linked not in seen:
                    seen.add(linked)
                    pending.append((linked, consumer))
                    if own and all(c.device is Device.NONE and c.line.lacks("-lineinfo") for c in own):
                        found[linked.name] = consumer
        return found

    def build_type(self, directory: Directory) -> str:
        if directory not in self._names:
            forced = directory.variables.get("CMAKE_BUILD_TYPE", self.evaluation.cache.get("CMAKE_BUILD_TYPE"))
            self._names[directory] = self.config if forced is None or self.variant.multi_config else forced
        return self._names[directory]

    def context(self, site: Site, language: str, target: Target | None = None) -> Context:
        config = self.evaluation.uncertainty.given(self.build_type(site.directory), site.guard)
        return Context(self.evaluation, site.directory, config, language, target)

    def maker(self, site: Site) -> FlagMaker:
        return FlagMaker(self.evaluation.uncertainty, site.guard, self.causes)

    def _hold(self, values: list[str]) -> None:
        for value in values:
            if type(value) is Traced:
                self.held.update(watched_in(value))

    def _plan(
        self, site: Site, owner: Target | None, sources: list[str], flags: list[Flag], system: System, broken: bool
    ) -> Planned:
        compiler = self.evaluation.compiler if system is System.NATIVE else "nvcc"
        before, after = self._around if compiler == "nvcc" else ([], [])
        key = (*before, *flags, *after), broken
        line = self._lines.get(key)
        if line is None:
            line = self._lines[key] = CommandLine(key[0], compiler, self.evaluation.toolkit, broken)
        planned = Planned(tuple(sources), owner.name if owner else "", self.config, line, system)
        build_type = self.evaluation.uncertainty.given(self.build_type(site.directory), site.guard)
        planned.build_type = build_type if is_certain(build_type) else ""
        planned.build, planned.site, planned.owner, planned.recorded = self, site, owner, False
        self.compiles.append(planned)
        return planned

    def _classify(self, target: Target) -> dict[str, list[str]]:
        """A target's sources by language."""
        entries = self.usage.entries(target, "SOURCES")
        known = target.classified
        if known is not None and known[0] == entries:
            return known[1]
        directory, maker = target.site.directory, self.maker(target.site)
        found: dict[str, dict[str, None]] = {}
        for item in self.context(target.site, "CUDA", target).items(entries):
            for _, name in maker.forms(item):
                suffix = name.rpartition(".")[2]
                language = "generated" if name.endswith(OBJECT_SUFFIX) else _LANGUAGES.get(suffix)
                if has_unknown(name) and (language == "CUDA" or has_unknown(suffix)):
                    language = _UNKNOWN_LANGUAGE
                if language is None and not directory.source_properties:
                    continue
                path = directory.resolve(name)
                if properties := directory.source_properties.get(path):
                    language = readable("".join(properties.get("LANGUAGE", ()))) or language
                    if is_true(readable("".join(properties.get("HEADER_FILE_ONLY", ())))):
                        continue
                found.setdefault(language or "", {})[path] = None
        wrapped = {path.removesuffix(OBJECT_SUFFIX) for path in found.get("generated", ())}
        sources = {language: [path for path in paths if path not in wrapped] for language, paths in found.items()}
        if not any("$<" in entry and "$<TARGET_OBJECTS:" not in entry for entry in entries):
            target.classified = entries, sources
        return sources

    def variable_flags(
        self, site: Site, language: str, lookup: dict[str, str] | None = None
    ) -> tuple[list[Flag], bool]:
        """The flags from CMAKE_<LANG>_FLAGS and its configuration's twin, and whether they break the command."""
        base, directory = f"CMAKE_{language}_FLAGS", site.directory
        flags: list[Flag] = []
        broken = False
        for guard, name in [(ALWAYS, base), *self._per_config(site, base)]:
            value = self.evaluation.final(directory, name) if lookup is None else lookup.get(name, "")
            if not value:
                continue
            key = id(value), name, site.guard
            if key not in self._strings:
                fault = breaks_the_shell(self.evaluation.uncertainty.given(value, site.guard))
                self._strings[key] = value, self.maker(site).string(value, name), bool(fault)
                if language == "CUDA":
                    self._hold([value])
                    self.mangled += [Mangled(name, value, directory, fault)] * bool(fault)
            _, made, faulty = self._strings[key]
            flags += [flag._replace(guard=flag.guard | guard) for flag in made] if guard else made
            broken |= faulty and not guard
        return flags, broken

    def _per_config(self, site: Site, base: str) -> list[tuple[Guard, str]]:
        name = self.build_type(site.directory)
        return [(guard, f"{base}_{form.upper()}") for guard, form in self.maker(site).forms(name) if form]

    def _add_target(self, target: Target) -> None:
        sources = self.sources[target] = self._classify(target)
        cuda = sources.get("CUDA")
        if "CUDA" not in self.evaluation.languages or not (cuda or _UNKNOWN_LANGUAGE in sources):
            return
        flags, broken = self.target_flags(target, "CUDA")
        special = target.site.directory.source_properties
        groups: dict[tuple[Flag, ...], list[str]] = {}
        for path in cuda or ():
            own = self.source_flags(target, special[path], "CUDA") if path in special else []
            groups.setdefault(tuple(own), []).append(path)
        if _UNKNOWN_LANGUAGE in sources:
            self._hold([entry for properties in special.values() for entry in properties.get(OPTIONS, ())])
        separable = [Flag("-rdc=true")] * is_true(target.get("CUDA_SEPARABLE_COMPILATION"))
        for extra, paths in groups.items():
            faulty = any(flag.via == SOURCE_FLAGS and ";" in flag.text for flag in extra)
            self._plan(target.site, target, paths, [*flags, *extra, *separable], System.NATIVE, broken or faulty)

    def target_flags(self, target: Target, language: str) -> tuple[list[Flag], bool]:
        """What all its sources of one language get, in CMake's order."""
        site, properties, is_cuda = target.site, target.properties, language == "CUDA"
        maker, context = self.maker(site), self.context(site, language, target)
        flags = [_FORWARD] if is_cuda and self.evaluation.compiler == "nvcc" else []
        if self.detailed:
            flags += self.definitions(target, language)
            flags += maker.prefixed("-I", context.items(self.usage.entries(target, "INCLUDE_DIRECTORIES")), "")
        from_variables, broken = self.variable_flags(site, language)
        flags += from_variables
        if is_cuda:
            flags += self._implied(target, maker, context)
        plain = [e for e in site.directory.properties.get("DEFINITIONS", ()) if not e.startswith("-D") or " " in e]
        options = self.usage.entries(target, OPTIONS)
        for via, entries in (("add_definitions", plain), ("COMPILE_FLAGS", properties.get("COMPILE_FLAGS"))):
            if entries:
                value = join(" " if entries is plain else ";", entries)
                flags += maker.string(value, via)
                if is_cuda:
                    self._hold(entries)
                    self.mangled += [
                        Mangled(via, value, site.directory, fault) for fault in [breaks_the_shell(value)] if fault
                    ]
                    broken |= bool(breaks_the_shell(value))
        if options:
            flags += maker.options(context.items(options), OPTIONS, self.split_pairs if is_cuda else [])
            if is_cuda:
                self._hold(options)
        return flags, broken

    def definitions(self, target: Target, language: str = "CUDA") -> list[Flag]:
        of_directory = target.site.directory.properties
        entries = [*self.usage.entries(target, "COMPILE_DEFINITIONS"), *of_directory.get("COMPILE_DEFINITIONS", ())]
        entries += [e[2:] for e in of_directory.get("DEFINITIONS", ()) if e.startswith("-D") and " " not in e]
        entries += [f"{target.name}_EXPORTS".replace("-", "_")] * (target.kind in ("SHARED_LIBRARY", "MODULE_LIBRARY"))
        items = sorted(self.context(target.site, language, target).items(entries))
        return self.maker(target.site).prefixed("-D", items, "COMPILE_DEFINITIONS")

    def _implied(self, target: Target, maker: FlagMaker, context: Context) -> list[Flag]:
        """The flags that stand for properties."""
        flags: list[Flag] = []
        if architectures := target.properties.get("CUDA_ARCHITECTURES"):
            value = context.evaluate(join(";", architectures))
            flags += maker.architectures(value, self.evaluation.compiler, self.has_device_lto(target))
        if self.detailed:
            if standard := target.get("CUDA_STANDARD") or target.get("CXX_STANDARD"):
                flags.append(Flag(f"-std=c++{readable(standard)}"))
            shared = target.kind in ("SHARED_LIBRARY", "MODULE_LIBRARY")
            if shared or is_true(target.get("POSITION_INDEPENDENT_CODE")):
                flags.append(Flag("-Xcompiler=-fPIE" if target.kind == "EXECUTABLE" else "-Xcompiler=-fPIC"))
        return flags

    def has_device_lto(self, target: Target) -> bool:
        if not (target.ipo_honoured and is_true(target.get("CUDA_SEPARABLE_COMPILATION"))):
            return False
        name = "INTERPROCEDURAL_OPTIMIZATION"
        return is_true(target.get(f"{name}_{self.build_type(target.site.directory).upper()}") or target.get(name))

    def source_flags(self, target: Target, properties: Properties, language: str) -> list[Flag]:
        maker, context = self.maker(target.site), self.context(target.site, language, target)
        text, options = join(";", properties.get("COMPILE_FLAGS", [])), properties.get(OPTIONS, [])
        if language == "CUDA":
            self._hold([text, *options])
        evaluated = context.evaluate(text)
        if language == "CUDA" and breaks_the_shell(evaluated) == ";":
            self.mangled.append(Mangled("COMPILE_FLAGS", text, target.site.directory, ";"))
        return maker.string(evaluated, SOURCE_FLAGS) + maker.each(context.items([join(";", options)]), SOURCE_OPTIONS)

    @cached_property
    def _holders(self) -> dict[str, Target]:
        """The target that lists each object that FindCUDA makes."""
        return {path: target for target, sources in self.sources.items() for path in sources.get("generated", ())}

    def _add_wrapped(self, wrapped: Wrapped) -> None:
        site, variables = wrapped.site, wrapped.variables
        named = self.evaluation.targets_named(wrapped.target)
        owner = next((t for t in named if t.site.step == site.step), None) or self._holders.get(
            wrapped.sources[0] + OBJECT_SUFFIX
        )
        maker, context = self.maker(site), self.context(site, "CUDA", owner)
        is_object = wrapped.phase in ("-c", "-dc")
        self._hold([*wrapped.options, *(v for name, v in variables.items() if name.startswith("CUDA_NVCC_FLAGS"))])
        configs = {"DEBUG", "RELEASE", "RELWITHDEBINFO", "MINSIZEREL", context.config.upper()}
        options = sections(wrapped.options, configs)

        def read(name: str, section: str) -> list[Flag]:
            own = maker.reread([context.evaluate(variables.get(name, ""))], name)
            return own + maker.reread([context.evaluate(join(";", options.get(section, [])))], FINDCUDA_OPTIONS)

        flags = [Flag(wrapped.phase)] * (wrapped.phase != "-c") + read("CUDA_NVCC_FLAGS", "")
        if is_object:
            for guard, name in self._per_config(site, "CUDA_NVCC_FLAGS") or [(ALWAYS, "CUDA_NVCC_FLAGS_DEBUG")]:
                flags += [flag._replace(guard=flag.guard | guard) for flag in read(name, name.rpartition("_")[2])]
            if not is_false(variables.get("CUDA_PROPAGATE_HOST_FLAGS", "ON")):
                for flag in self.variable_flags(site, "CXX", variables)[0]:
                    flags += [Flag("-Xcompiler", guard=flag.guard), flag._replace(opaque=False)]
        if self.detailed and owner:
            flags += self.definitions(owner)
        self._plan(site, owner, list(wrapped.sources), flags, System.FINDCUDA, False)

    def _add_custom(self, call: CustomCall) -> None:
        context = self.context(call.site, "CUDA")
        self._hold(call.arguments)
        arguments = [context.evaluate(argument) for argument in call.arguments]
        if call.expands_lists:
            arguments = [item for argument in arguments for item in split_list(argument)]
        flags, sources, _ = options_and_sources(self.maker(call.site).each(filter(None, arguments), System.CUSTOM))
        if sources:
            paths = [call.site.directory.resolve(source) for source in sources]
            planned = self._plan(call.site, None, paths, flags, System.CUSTOM, False)
            planned.target, planned.output = os.path.basename(readable(call.output)) or "custom command", call.output
