"""Gathers the flags of targets and sources in one configuration, in the order that CMake gives them."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from culens.systems.cmake.channels import FINDCUDA_OPTIONS, OPTIONS, SOURCE_FLAGS, SOURCE_OPTIONS
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.conditions import is_false, is_true
from culens.systems.cmake.evaluation import Directory, Evaluation, FindCudaCall, Properties, Site, Target
from culens.systems.cmake.flags import FlagMaker, SplitPair, breaks_the_shell
from culens.systems.cmake.genex import Context
from culens.systems.cmake.uncertain import Cause, Uncertainty, readable
from culens.systems.cmake.usage import Usage
from culens.text.source import Span
from culens.text.traced import Traced, join, marks_of
from culens.toolchain.command_line import ALWAYS, Flag, Guard
from culens.toolchain.options import DEVICE_FLAGS
from culens.toolchain.words import watched_in

_COMPILE_RULE = "CMAKE_CUDA_COMPILE_OBJECT"
_FORWARD = Flag("-forward-unknown-to-host-compiler")
_SEPARABLE = "CUDA_SEPARABLE_COMPILATION"
_PHASES = {
    "CUDA_PTX_COMPILATION": "-ptx",
    "CUDA_CUBIN_COMPILATION": "-cubin",
    "CUDA_FATBIN_COMPILATION": "-fatbin",
    "CUDA_OPTIX_COMPILATION": "-optix-ir",
}
_SHARED = ("SHARED_LIBRARY", "MODULE_LIBRARY")


class GatheredFlags(NamedTuple):
    flags: tuple[Flag, ...]
    broken: bool = False
    """Something in them stops the build tool before the compiler starts."""


class BrokenString(NamedTuple):
    """A string of flags that holds a `;` or a `$<`."""

    variable: str
    value: str
    directory: Directory
    fault: str


class Detail(Enum):
    """How much is told of each command."""

    TEXT = auto()
    """The flags that bear on debugging. Equal ones are shared, so their origins mean nothing."""
    ORIGINS = auto()
    """The same, each with the place where it is written."""
    EVERY_FLAG = auto()
    """Definitions, include folders and the like too."""


class TargetFlags:
    """It collects as it goes, so each user makes one of its own."""

    def __init__(
        self, evaluation: Evaluation, uncertainty: Uncertainty, usage: Usage | None, config: str, detail: Detail
    ) -> None:
        """It starts from copies of `uncertainty`, and of `usage` if that holds for this configuration."""
        self.evaluation = evaluation
        self.uncertainty = uncertainty = uncertainty.continued()
        self.config = config
        self.detailed = detail is Detail.EVERY_FLAG
        self._minds_origins = detail is not Detail.TEXT
        self.usage = usage.continued(uncertainty) if usage else Usage(evaluation, uncertainty, config)
        self.held: set[Span] = set()
        """Debug flags that a CUDA compile takes in, if only to drop them in this configuration."""
        self.broken_strings: list[BrokenString] = []
        self.split_pairs: list[SplitPair] = []
        self.causes: set[Cause] = set()
        self._known: dict[tuple[object, ...], GatheredFlags] = {}

    def build_type(self, site: Site) -> str:
        evaluation = self.evaluation
        forced = site.directory.variables.get("CMAKE_BUILD_TYPE", evaluation.cache.get("CMAKE_BUILD_TYPE"))
        if forced is None or evaluation.variant.multi_config:
            return self.config
        return self.uncertainty.given(forced, site.guard)

    def context(self, site: Site, language: str, target: Target | None = None) -> Context:
        return Context(self.evaluation, self.uncertainty, site.directory, self.build_type(site), language, target)

    def maker(self, site: Site) -> FlagMaker:
        return FlagMaker(self.uncertainty, site.guard, self.evaluation.compiler, self.causes)

    def hold(self, values: Iterable[str]) -> None:
        for value in values:
            if type(value) is Traced:
                self.held.update(watched_in(value))

    def _per_config(self, site: Site, base: str) -> list[tuple[Guard, str]]:
        return [
            (guard, f"{base}_{form.upper()}") for guard, form in self.maker(site).forms(self.build_type(site)) if form
        ]

    def _string(self, site: Site, name: str, value: str, language: str) -> GatheredFlags:
        """A value that is pasted into the command as it is."""
        key = name, value, self._minds_origins and marks_of(value), site.guard, language
        if key not in self._known:
            fault = breaks_the_shell(self.uncertainty.given(value, site.guard))
            self._known[key] = GatheredFlags(tuple(self.maker(site).string(value, name)), bool(fault))
            if language == "CUDA":
                self.hold([value])
                if fault:
                    self.broken_strings.append(BrokenString(name.removeprefix("source "), value, site.directory, fault))
        return self._known[key]

    def of_variables(self, site: Site, language: str, lookup: dict[str, str] | None = None) -> GatheredFlags:
        """From CMAKE_<LANG>_FLAGS and its configuration's twin."""
        base = f"CMAKE_{language}_FLAGS"
        flags: list[Flag] = []
        broken = False
        for guard, name in [(ALWAYS, base), *self._per_config(site, base)]:
            if value := self.evaluation.final(site.directory, name) if lookup is None else lookup.get(name, ""):
                made, faulty = self._string(site, name, value, language)
                flags += [flag._replace(guard=flag.guard | guard) for flag in made] if guard else made
                broken |= faulty and not guard
        return GatheredFlags(tuple(flags), broken)

    def of_target(self, target: Target, language: str) -> GatheredFlags:
        """What all its sources of one language get. Most targets of a project have the same inputs."""
        site, properties, final = target.site, target.properties, self.evaluation.final
        directory, build_type = site.directory, self.build_type(site)
        options = self.usage.entries(target, OPTIONS)
        strings = ["", ""]
        if "DEFINITIONS" in directory.properties or "COMPILE_FLAGS" in properties:
            plain = [e for e in directory.properties.get("DEFINITIONS", ()) if not e.startswith("-D") or " " in e]
            strings = [join(" ", plain), join(";", properties.get("COMPILE_FLAGS", ()))]
        architectures = join(";", properties.get("CUDA_ARCHITECTURES", ())) if language == "CUDA" else ""
        lto = _SEPARABLE in properties and is_true(target.get(_SEPARABLE)) and self.has_ipo(target)
        values = (
            final(directory, f"CMAKE_{language}_FLAGS"),
            final(directory, f"CMAKE_{language}_FLAGS_{build_type.upper()}"),
            final(directory, _COMPILE_RULE),
            *strings,
            architectures,
            *options,
        )
        is_own = self.detailed or not build_type.isascii() or "$<TARGET" in "".join(values)
        origins = self._minds_origins and tuple(map(marks_of, values))
        key = language, build_type, site.guard, lto, values, origins, is_own and target
        if key not in self._known:
            self._known[key] = self._gather(target, language, strings, architectures, lto, options)
        return self._known[key]

    def _gather(
        self, target: Target, language: str, strings: list[str], architectures: str, lto: bool, options: list[str]
    ) -> GatheredFlags:
        site, is_cuda, compiler = target.site, language == "CUDA", self.evaluation.compiler
        maker, context = self.maker(site), self.context(site, language, target)
        flags = self._around_the_flags(site) if is_cuda else []
        if is_cuda and compiler == "nvcc":
            flags.append(_FORWARD)
        if self.detailed:
            flags += self.definitions(target, language)
            flags += maker.prefixed("-I", context.items(self.usage.entries(target, "INCLUDE_DIRECTORIES")), "")
        from_variables, broken = self.of_variables(site, language)
        flags += from_variables
        flags += maker.architectures(context.evaluate(architectures), compiler, lto)
        flags += _standard_and_position(target) if self.detailed and is_cuda else ()
        for via, value in zip(("add_definitions", "COMPILE_FLAGS"), strings, strict=True):
            made, faulty = self._string(site, via, value, language)
            flags += made
            broken |= faulty
        flags += maker.options(context.items(options), OPTIONS, self.split_pairs if is_cuda else [])
        self.hold(options if is_cuda else ())
        return GatheredFlags(tuple(flags), broken)

    def _around_the_flags(self, site: Site) -> list[Flag]:
        """Arguments that were named with the compiler, and debug flags in a compile rule of the project's own."""
        rule, arguments = self.evaluation.final(site.directory, _COMPILE_RULE), self.evaluation.compiler_arguments
        if not rule and not arguments:
            return []
        maker = self.maker(site)
        in_rule, given = maker.string(rule, _COMPILE_RULE), maker.string(arguments, "CMAKE_CUDA_COMPILER")
        return given + [flag for flag in in_rule if flag.text in DEVICE_FLAGS]

    def definitions(self, target: Target, language: str = "CUDA") -> list[Flag]:
        of_directory = target.site.directory.properties
        entries = [*self.usage.entries(target, "COMPILE_DEFINITIONS"), *of_directory.get("COMPILE_DEFINITIONS", ())]
        entries += [e[2:] for e in of_directory.get("DEFINITIONS", ()) if e.startswith("-D") and " " not in e]
        if target.kind in _SHARED:
            entries.append(f"{target.name}_EXPORTS".replace("-", "_"))
        items = sorted(self.context(target.site, language, target).items(entries))
        return self.maker(target.site).prefixed("-D", items, "COMPILE_DEFINITIONS")

    def has_ipo(self, target: Target) -> bool:
        name, config = "INTERPROCEDURAL_OPTIMIZATION", self.build_type(target.site).upper()
        return target.ipo_honoured and is_true(target.get(f"{name}_{config}") or target.get(name))

    def phase(self, target: Target) -> tuple[Flag, ...]:
        """The option that makes nvcc stop short of an object. Of several properties, CMake takes the first."""
        if self.evaluation.compiler != "nvcc" or _PHASES.keys().isdisjoint(target.properties):
            return ()
        for name, option in _PHASES.items():
            forms = self.maker(target.site).forms(target.get(name))
            if flags := [Flag(option, via=name, guard=guard) for guard, form in forms if is_true(form)]:
                return tuple(flags)
        return ()

    def of_source(self, target: Target, properties: Properties, language: str) -> GatheredFlags:
        site, context = target.site, self.context(target.site, language, target)
        text, options = (join(";", properties.get(name, ())) for name in ("COMPILE_FLAGS", OPTIONS))
        self.hold((text, options) if language == "CUDA" else ())
        flags, broken = self._string(site, SOURCE_FLAGS, context.evaluate(text), language)
        return GatheredFlags((*flags, *self.maker(site).each(context.items([options]), SOURCE_OPTIONS)), broken)

    def of_findcuda(self, call: FindCudaCall, owner: Target | None) -> GatheredFlags:
        """Its PTX, cubin and fatbin outputs get neither the configuration's flags nor the host's."""
        site, variables = call.site, call.variables
        maker, context = self.maker(site), self.context(site, "CUDA", owner)
        self.hold([*call.options, *(v for name, v in variables.items() if name.startswith("CUDA_NVCC_FLAGS"))])
        options = sections(call.options, {"DEBUG", "RELEASE", "RELWITHDEBINFO", "MINSIZEREL", context.config.upper()})

        def read(name: str, section: str) -> list[Flag]:
            own = maker.reread(context.evaluate(variables.get(name, "")), name)
            return own + maker.reread(context.evaluate(join(";", options.get(section, []))), FINDCUDA_OPTIONS)

        flags = [] if call.phase == "-c" else [Flag(call.phase)]
        flags += read("CUDA_NVCC_FLAGS", "")
        if call.phase in ("-c", "-dc"):
            for guard, name in self._per_config(site, "CUDA_NVCC_FLAGS") or [(ALWAYS, "CUDA_NVCC_FLAGS_DEBUG")]:
                flags += [flag._replace(guard=flag.guard | guard) for flag in read(name, name.rpartition("_")[2])]
            if not is_false(variables.get("CUDA_PROPAGATE_HOST_FLAGS", "ON")):
                for flag in self.of_variables(site, "CXX", variables).flags:
                    flags += [Flag("-Xcompiler", guard=flag.guard), flag._replace(opaque=False)]
        return GatheredFlags((*flags, *(self.definitions(owner) if self.detailed and owner else ())))


def _standard_and_position(target: Target) -> list[Flag]:
    standard = target.get("CUDA_STANDARD") or target.get("CXX_STANDARD")
    flags = [Flag(f"-std=c++{readable(standard)}")] if standard else []
    if target.kind in _SHARED or is_true(target.get("POSITION_INDEPENDENT_CODE")):
        flags.append(Flag("-Xcompiler=-fPIE" if target.kind == "EXECUTABLE" else "-Xcompiler=-fPIC"))
    return flags
