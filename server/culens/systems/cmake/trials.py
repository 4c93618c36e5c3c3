"""Chooses the ways to configure a project in which an edit is compared with the text before it."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence

from culens import limits
from culens.model.compile import STANDARD_CONFIGS
from culens.model.outcome import Trial
from culens.model.variant import SOME_VALUE, Define, Origin, Variant, as_arguments
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake import variants
from culens.systems.cmake.builds import request
from culens.systems.cmake.commands.project import DEFAULT_FLAGS, SYSTEM
from culens.systems.cmake.evaluation import Evaluation
from culens.systems.cmake.outcomes import groundwork_for
from culens.systems.cmake.presets import presets
from culens.systems.cmake.switch_values import with_fitting_values
from culens.systems.cmake.switches import all_switches
from culens.text.source import Source

_FLAGS_VARIABLES = ("CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS", "CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS")
_OWN_FLAG = "-DYOUR_OWN_FLAG"


def trials(snapshot: Snapshot, root: str, meant_for: Sequence[Variant], edited: Collection[str]) -> Iterator[Trial]:
    """Those that the rules judge come first: they are evaluated already, and most bad edits fail there."""
    yield from (Trial(build.variant, build.config) for build in variants.all_builds(snapshot, root).every)
    baseline = variants.first_build(snapshot, root).variant
    switched = [variant for variant in meant_for if variant.origin is Origin.SWITCH]
    for variant in dict.fromkeys((*switched[: limits.SWITCHES_BUILT_ON], baseline)):
        yield from _around(snapshot, root, variant, frozenset(edited))


@query
def _around(snapshot: Snapshot, root: str, variant: Variant, edited: frozenset[str]) -> tuple[Trial, ...]:
    chooser = _Chooser(snapshot, root, variant, edited)
    chooser.choose()
    return tuple(chooser.chosen)


class _Chooser:
    """Finds the trials that differ from one variant."""

    def __init__(self, snapshot: Snapshot, root: str, variant: Variant, edited: frozenset[str]) -> None:
        self.snapshot = snapshot
        self.root = root
        self.variant = variant
        self.edited_text = "\n".join(source.text for source in map(snapshot.files.read, edited) if source)
        self.configs = variants.configurations(snapshot, root)
        self.chosen: list[Trial] = []
        self.budget = variants.Budget()

    def choose(self) -> None:
        rare = [config for config in STANDARD_CONFIGS if config not in self.configs]
        evaluations = self._add(Trial(self.variant, ""), rare if self.variant.multi_config else [*rare, ""])
        self._add(Trial(self.variant, "", multi_config=True, label="a multi-config generator"))
        self._add(Trial(self.variant, "", _own_flags(), label="flags of your own in CMAKE_*_FLAGS"))
        if any(source.derived(_tests_the_platform) for source in evaluations[0].sources.values()):
            system, compiler = ("Linux", "g++") if SYSTEM == "Windows" else ("Windows", "cl")
            defines = ("CMAKE_SYSTEM_NAME", system), ("CMAKE_CXX_COMPILER", compiler)
            self._add(Trial(self.variant, "", defines, label=f"{system} as the platform"))
        if any(source.derived(_asks_about_the_machine) for source in evaluations[0].sources.values()):
            anywhere = self.variant._replace(on_any_machine=True, toolkit=())
            self._add(Trial(anywhere, "", label="another processor, compiler version or environment"))
        asked = request(self.snapshot, self.root).variant
        if self.variant.cuda_switches and not self.variant.switch:
            self._add(Trial(asked, "", label="CUDA turned off"))
        self._change_switches(evaluations)
        for preset in presets(self.snapshot, self.root).variants.values():
            if self._has_room() and not self.variant.switch:
                self._add(Trial(preset._replace(toolkit=asked.toolkit), ""))

    def _has_room(self) -> bool:
        return self.budget.spent < limits.COMMANDS_FOR_SWITCHES_IN_A_PROOF

    def _add(self, trial: Trial, rare_configs: Sequence[str] = ()) -> list[Evaluation]:
        """In each configuration."""
        each = [trial._replace(config=config) for config in trial.variant.configs or (*self.configs, *rare_configs)]
        self.chosen += each
        evaluations = [groundwork_for(self.snapshot, self.root, own).evaluation for own in each]
        for evaluation in evaluations:
            self.budget.charge_for(evaluation, len(evaluation.all_targets) + 1)
        return list(dict.fromkeys(evaluations))

    def _add_with(self, switches: Sequence[Define], label: str = "") -> list[Evaluation]:
        return self._add(Trial(self.variant, "", tuple(switches), label=label or as_arguments(switches)))

    def _change_switches(self, evaluations: list[Evaluation]) -> None:
        """One at a time, with the switches that each brings to light; then several together."""
        found: dict[Define, tuple[Define, ...]] = {}  # each with those that must be changed to get at it
        pending: list[Define] = []

        def discover(evaluations: list[Evaluation], way: tuple[Define, ...]) -> None:
            known = {name for name, _ in found}
            each = [with_fitting_values(self.snapshot, own, all_switches(own, known)) for own in evaluations]
            for switch in dict.fromkeys(itertools.chain(*each)):
                found[switch] = (*way, switch)
                pending.append(switch)
            pending.sort(key=lambda switch: switch[0] not in self.edited_text)

        discover(evaluations, ())
        while pending and self._has_room():
            way = found[pending.pop(0)]
            discover(self._add_with(way), way)
        if len(found) <= limits.SWITCHES_IN_PAIRS:
            for one, other in itertools.combinations(found, 2):
                if self._has_room() and one[0] != other[0] and one not in found[other]:
                    self._add_with(list(dict.fromkeys((*found[one], *found[other]))))
        for value, values in (("ON", ("ON", SOME_VALUE)), ("OFF", ("OFF",))):
            alike = [switch for switch in found if switch[1] in values]
            if len(alike) > 2 or not set(alike).isdisjoint(pending):
                self._add_with(alike, f"every switch {value}")


def _tests_the_platform(source: Source) -> bool:
    return re.search(r"\b(?:WIN32|MSVC|UNIX|LINUX|CMAKE_SYSTEM_NAME|PLATFORM_ID)\b", source.text) is not None


def _asks_about_the_machine(source: Source) -> bool:
    return (
        re.search(r"ENV\{|_PROCESSOR|(?:COMPILER|CUDA|Toolkit)_VERSION|(?:C|CXX)_COMPILER_ID", source.text) is not None
    )


def _own_flags() -> tuple[Define, ...]:
    """An edit that begins or ceases to discard what the user gave shows in these."""
    defines = [(name, _OWN_FLAG) for name in _FLAGS_VARIABLES]
    for config, flags in DEFAULT_FLAGS.items():
        own = f"{_OWN_FLAG}_{config}"
        defines += [(f"{name}_{config}", f"{flags} {own}" if "CMAKE" in name else own) for name in _FLAGS_VARIABLES]
    return tuple(defines)
