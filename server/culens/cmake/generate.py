"""CMake's generate step: from an evaluation and a configuration to the compiles."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from culens.cmake.commands.findcuda import OBJECT_SUFFIX
from culens.cmake.conditions import is_true
from culens.cmake.model import CustomCall, Evaluation, Host, Site, Target, Wrapped
from culens.cmake.sources import GENERATED, UNKNOWN, by_language
from culens.cmake.targetflags import OPTIONS, SOURCE_FLAGS, SOURCE_OPTIONS, Gathered, TargetFlags
from culens.cmake.uncertain import is_certain, readable
from culens.text.paths import is_under
from culens.text.source import Source
from culens.toolchain.compile import (
    CommandLine,
    Compile,
    Flag,
    System,
    environment_flags,
    options_and_sources,
)
from culens.toolchain.meaning import Device
from culens.toolchain.options_files import with_options_files

_NOTHING = Gathered(())
_SEPARABLE = Flag("-rdc=true")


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


class Build:
    """One variant of a project in one configuration."""

    def __init__(self, evaluation: Evaluation, config: str, host: Host) -> None:
        self.evaluation = evaluation
        self.variant = evaluation.variant
        self.config = config
        self.flags = TargetFlags(evaluation, config, host.with_includes)
        self._files = host.files
        self.compiles: list[Planned] = []
        self.sources: dict[Target, dict[str, list[str]]] = {}
        self._around = environment_flags("NVCC_PREPEND_FLAGS"), environment_flags("NVCC_APPEND_FLAGS")
        self._lines: dict[Gathered, CommandLine] = {}
        for target in evaluation.all_targets:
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
            for linked in self.flags.usage.parts(target):
                own = self.compiles_of(linked.name)
                if linked not in seen:
                    seen.add(linked)
                    pending.append((linked, consumer))
                    if own and all(c.device is Device.NONE and c.line.lacks("-lineinfo") for c in own):
                        found[linked.name] = consumer
        return found

    def _plan(
        self, site: Site, owner: Target | None, sources: Sequence[str], gathered: Gathered, system: System
    ) -> Planned:
        line = self._lines.get(gathered)
        if line is None:
            compiler = self.evaluation.compiler if system is System.NATIVE else "nvcc"
            before, after = self._around if compiler == "nvcc" else ([], [])
            flags = with_options_files((*before, *gathered.flags, *after), self._options_file)
            line = self._lines[gathered] = CommandLine(flags, compiler, self.evaluation.toolkit, gathered.broken)
        planned = Planned(tuple(sources), owner.name if owner else "", self.config, line, system)
        build_type = self.flags.build_type(site)
        planned.build_type = build_type if is_certain(build_type) else ""
        planned.build, planned.site, planned.owner, planned.recorded = self, site, owner, False
        self.compiles.append(planned)
        return planned

    def _options_file(self, name: str) -> Source | None:
        """What lies in the build folder is yet to be written, and a relative path starts there."""
        path = os.path.normpath(name)
        settled = os.path.isabs(path) and not is_under(path, self.evaluation.root.binary_dir)
        return self._files.read(path) if settled else None

    def _add_target(self, target: Target) -> None:
        sources = self.sources[target] = by_language(target, self.flags)
        cuda = sources.get("CUDA", [])
        if "CUDA" not in self.evaluation.languages or not (cuda or UNKNOWN in sources):
            return
        shared, special = self.flags.of_target(target, "CUDA"), target.site.directory.source_properties
        if UNKNOWN in sources:
            self.flags.hold(entry for properties in special.values() for entry in properties.get(OPTIONS, ()))
        groups = {_NOTHING: cuda} if cuda and not special else {}
        for path in cuda if special else ():
            own = self.flags.of_source(target, special[path], "CUDA") if path in special else _NOTHING
            groups.setdefault(own, []).append(path)
        separable = (_SEPARABLE,) if is_true(target.get("CUDA_SEPARABLE_COMPILATION")) else ()
        for own, paths in groups.items():
            gathered = Gathered(shared.flags + own.flags + separable, shared.broken or own.broken)
            self._plan(target.site, target, paths, gathered, System.NATIVE)

    @cached_property
    def _holders(self) -> dict[str, Target]:
        """The target that lists each object that FindCUDA makes."""
        return {path: target for target, sources in self.sources.items() for path in sources.get(GENERATED, ())}

    def _add_wrapped(self, wrapped: Wrapped) -> None:
        own = (t for t in self.evaluation.targets_named(wrapped.target) if t.site.step == wrapped.site.step)
        owner = next(own, None) or self._holders.get(wrapped.sources[0] + OBJECT_SUFFIX)
        self._plan(wrapped.site, owner, wrapped.sources, self.flags.of_findcuda(wrapped, owner), System.FINDCUDA)

    def _add_custom(self, call: CustomCall) -> None:
        context, maker = self.flags.context(call.site, "CUDA"), self.flags.maker(call.site)
        self.flags.hold(call.arguments)
        arguments = context.items(call.arguments) if call.expands_lists else map(context.evaluate, call.arguments)
        flags, sources, _ = options_and_sources(maker.each(filter(None, arguments), System.CUSTOM))
        if sources:
            paths = [call.site.directory.resolve(source) for source in sources]
            planned = self._plan(call.site, None, paths, Gathered(tuple(flags)), System.CUSTOM)
            planned.target, planned.output = os.path.basename(readable(call.output)) or "custom command", call.output
