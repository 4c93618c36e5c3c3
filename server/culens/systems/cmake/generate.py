"""CMake's generate step: from an evaluation and a configuration to the compiles."""

import os
from collections.abc import Callable, Iterator, Sequence
from types import MappingProxyType

from culens.model.compile import left_without_lines
from culens.queries.files import Files
from culens.systems.cmake.channels import CUSTOM_COMMAND, OPTIONS, Kind
from culens.systems.cmake.commands.findcuda import OBJECT_SUFFIX
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile, Groundwork
from culens.systems.cmake.conditions import is_true
from culens.systems.cmake.evaluation import Evaluation, FindCudaCall, NvccCall, Site, Target
from culens.systems.cmake.sources import GENERATED, UNKNOWN, WRAPPED, Sources, by_language, may_vary
from culens.systems.cmake.targetflags import Detail, GatheredFlags, TargetFlags
from culens.systems.cmake.uncertain import is_certain, readable
from culens.systems.cmake.usage import links_vary
from culens.text.paths import is_under
from culens.text.source import Source
from culens.toolchain.command_line import UNKNOWN_FLAGS, CommandLine, Flag, options_and_sources, with_environment_flags
from culens.toolchain.launchers import as_nvcc_flags
from culens.toolchain.options_files import with_options_files

_NO_FLAGS = GatheredFlags(())
_SEPARABLE = Flag("-rdc=true")
_UNFOLLOWED = UNKNOWN_FLAGS._replace(via="code that is not followed")


def lay_groundwork(evaluation: Evaluation) -> Groundwork:
    flags = TargetFlags(evaluation, evaluation.uncertainty, None, evaluation.config, Detail.ORIGINS)
    shares_usage, sources = not links_vary(evaluation), {}
    for target in evaluation.all_targets:
        if not target.compiles:
            continue
        entries = flags.usage.entries(target, "SOURCES")
        if not may_vary(entries):
            sources[target] = entries, by_language(target, flags)
            if shares_usage and "CUDA" in sources[target][1]:
                flags.usage.entries(target, OPTIONS)  # every build will ask
    flags.uncertainty.freeze()
    return Groundwork(evaluation, flags.uncertainty, flags.usage if shares_usage else None, MappingProxyType(sources))


def generate(
    files: Files,
    groundwork: Groundwork,
    config: str,
    detail: Detail,
    correct: Callable[[list[CMakeCompile]], list[CMakeCompile]],
) -> CMakeBuild:
    """`correct` lets what a build tree records win over the prediction."""
    generator, evaluation = Generator(files, groundwork, config, detail), groundwork.evaluation
    compiles, flags = correct(list(generator.compiles())), generator.flags
    enabled = cuda_enabled_at(compiles[0]) if compiles else None
    return CMakeBuild(
        project=evaluation.top_file,
        variant=evaluation.variant,
        config=config,
        compiles=tuple(compiles),
        build_files=evaluation.sources,
        left_without_lines=MappingProxyType(left_without_lines(compiles, generator.linked_by)),
        complete=not evaluation.incomplete,
        cuda_enabled_at=enabled.command.name_span if enabled else None,
        evaluation=evaluation,
        groundwork=groundwork,
        sources=MappingProxyType(generator.sources),
        taken_in=frozenset(flags.held | flags.uncertainty.escaped),
        broken_strings=tuple(flags.broken_strings),
        split_pairs=tuple(flags.split_pairs),
        causes=frozenset(flags.causes),
    )


def cuda_enabled_at(compile: CMakeCompile) -> Site:
    """Where the CUDA support that makes a compile comes into the project."""
    evaluation = compile.evaluation
    if compile.kind is Kind.WRAPPED:
        return evaluation.languages.get("CXX") or compile.site
    site = evaluation.findcuda if compile.kind is Kind.FINDCUDA else evaluation.languages.get("CUDA")
    return site or compile.site


class Generator:
    def __init__(self, files: Files, groundwork: Groundwork, config: str, detail: Detail) -> None:
        self.files = files
        self.evaluation = groundwork.evaluation
        self.config = config
        self.flags = groundwork.target_flags(config, detail)
        self.sources: dict[Target, Sources] = {}
        for target in self.evaluation.all_targets:
            if target.compiles:
                entries, sources = groundwork.sources.get(target, (None, {}))
                is_same = entries == self.flags.usage.entries(target, "SOURCES")
                self.sources[target] = sources if is_same else by_language(target, self.flags)
        self._lines: dict[GatheredFlags, CommandLine] = {}
        self._top_file = self.evaluation.top_file

    def compiles(self) -> Iterator[CMakeCompile]:
        if "CUDA" in self.evaluation.languages:
            for target, sources in self.sources.items():
                yield from self._of_target(target, sources)
        for target, sources in self.sources.items():
            if WRAPPED in sources:
                yield from self._of_wrapped(target, sources[WRAPPED])
        holders = {path: target for target, sources in self.sources.items() for path in sources.get(GENERATED, ())}
        for call in self.evaluation.findcuda_calls:
            yield self._of_findcuda(call, holders)
        for nvcc_call in self.evaluation.custom_calls:
            yield from self._of_custom_command(nvcc_call)

    def linked_by(self, name: str) -> list[str]:
        """Where undecided branches each make a target of this name, only what all of them link is certain."""
        each = [
            [other.name for other in self.flags.usage.parts(target)] for target in self.evaluation.targets_named(name)
        ]
        return [linked for linked in each[0] if all(linked in others for others in each[1:])] if each else []

    def _compile(
        self, site: Site, owner: Target | None, sources: Sequence[str], gathered: GatheredFlags, kind: Kind
    ) -> CMakeCompile:
        if kind is not Kind.CUSTOM and any(gap.may_change(site) for gap in self.evaluation.gaps.values()):
            gathered = gathered._replace(flags=(*gathered.flags, _UNFOLLOWED))
        line = self._lines.get(gathered)
        if line is None:
            line = self._lines[gathered] = self._command_line(gathered, kind)
        build_type = self.flags.build_type(site)
        return CMakeCompile(
            sources=tuple(sources),
            target=owner.name if owner else "",
            line=line,
            variant=self.evaluation.variant,
            config=self.config,
            build_type=build_type if is_certain(build_type) else "",
            project=self._top_file,
            folder=site.directory.source_dir,
            kind=kind,
            evaluation=self.evaluation,
            site=site,
            owner=owner,
        )

    def _command_line(self, gathered: GatheredFlags, kind: Kind) -> CommandLine:
        compiler = self.evaluation.compiler if kind is Kind.NATIVE else "nvcc"
        if self.evaluation.bugs:  # the command that failed may have added or removed any flag
            return CommandLine([UNKNOWN_FLAGS], compiler)
        flags = with_environment_flags(gathered.flags, self.files) if compiler == "nvcc" else gathered.flags
        flags = with_options_files(flags, self._options_file)
        return CommandLine(flags, compiler, self.evaluation.toolkit, gathered.broken)

    def _options_file(self, name: str) -> Source | None:
        """What lies in the build folder is yet to be written, and a relative path starts there."""
        path = os.path.normpath(name)
        settled = os.path.isabs(path) and not is_under(path, self.evaluation.root.binary_dir)
        return self.files.read(path) if settled else None

    def _of_target(self, target: Target, sources: Sources) -> Iterator[CMakeCompile]:
        cuda = sources.get("CUDA", ())
        if not cuda and UNKNOWN not in sources:
            return
        shared, per_source = self.flags.of_target(target, "CUDA"), target.site.directory.source_properties
        if UNKNOWN in sources:
            self.flags.hold(entry for properties in per_source.values() for entry in properties.get(OPTIONS, ()))
        separable = (_SEPARABLE,) if is_true(target.get("CUDA_SEPARABLE_COMPILATION")) else ()
        last = separable + self.flags.phase(target)
        if cuda and not per_source and not last:  # the usual case
            yield self._compile(target.site, target, cuda, shared, Kind.NATIVE)
            return
        groups: dict[GatheredFlags, list[str]] = {}
        for path in cuda:
            own = self.flags.of_source(target, per_source[path], "CUDA") if path in per_source else _NO_FLAGS
            groups.setdefault(own, []).append(path)
        for own, paths in groups.items():
            gathered = GatheredFlags(shared.flags + own.flags + last, shared.broken or own.broken)
            yield self._compile(target.site, target, paths, gathered, Kind.NATIVE)

    def _of_wrapped(self, target: Target, paths: Sequence[str]) -> Iterator[CMakeCompile]:
        shared, per_source = self.flags.of_target(target, "CXX"), target.site.directory.source_properties
        self.flags.hold(self.flags.usage.entries(target, OPTIONS))
        variables = target.site.directory.variables
        self.flags.hold(value for name, value in variables.items() if name.startswith("CMAKE_CXX_FLAGS"))
        groups: dict[GatheredFlags, list[str]] = {}
        for path in paths:
            own = self.flags.of_source(target, per_source[path], "CXX") if path in per_source else _NO_FLAGS
            groups.setdefault(own, []).append(path)
        for own, group in groups.items():
            gathered = GatheredFlags(tuple(as_nvcc_flags((*shared.flags, *own.flags))), shared.broken or own.broken)
            yield self._compile(target.site, target, group, gathered, Kind.WRAPPED)

    def _of_findcuda(self, call: FindCudaCall, holders: dict[str, Target]) -> CMakeCompile:
        """`holders` has the target that lists each object that FindCUDA makes."""
        made_here = (t for t in self.evaluation.targets_named(call.target) if t.site.step == call.site.step)
        owner = next(made_here, None) or holders.get(call.sources[0] + OBJECT_SUFFIX)
        return self._compile(call.site, owner, call.sources, self.flags.of_findcuda(call, owner), Kind.FINDCUDA)

    def _of_custom_command(self, call: NvccCall) -> Iterator[CMakeCompile]:
        context, maker = self.flags.context(call.site, "CUDA"), self.flags.maker(call.site)
        self.flags.hold(call.arguments)
        arguments = context.items(call.arguments) if call.expands_lists else map(context.evaluate, call.arguments)
        flags, sources, _ = options_and_sources(maker.each(filter(None, arguments), CUSTOM_COMMAND))
        if sources:
            paths = [call.site.directory.resolve(source) for source in sources]
            compile = self._compile(call.site, None, paths, GatheredFlags(tuple(flags)), Kind.CUSTOM)
            yield compile.replace(target=os.path.basename(readable(call.output)) or CUSTOM_COMMAND, output=call.output)
