"""The places where a flag can be given to a directory, to targets, to sources or to a custom command."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from culens import limits
from culens.model import wording
from culens.systems.cmake.channels import Kind, flags_variable
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluation import Directory, Site
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.conditions import (
    ALWAYS,
    FOR_CUDA,
    Condition,
    all_of,
    branches_around,
    joined_tests,
    test_of,
    under,
)
from culens.systems.cmake.fixes.sites import (
    at_end_of_blocks,
    is_in_a_loop,
    outside_blocks,
    outside_calls,
    sources_named_by,
    targets_named_by,
)
from culens.systems.cmake.generate import cuda_enabled_at
from culens.systems.cmake.syntax import Command, parse
from culens.text.source import Edit
from culens.text.spelling import listing


class Addition(NamedTuple):
    flag: str
    """Or a list of flags."""
    when: Condition = ALWAYS

    def for_cuda_sources(self, kind: Kind) -> str:
        language = "$<COMPILE_LANGUAGE:CXX>" if kind is Kind.WRAPPED else FOR_CUDA
        return _as_one_argument(under(all_of(language, self.when.expression), self.flag))

    @property
    def text(self) -> str:
        return _as_one_argument(under(self.when.expression, self.flag))


def _as_one_argument(text: str) -> str:
    return f'"{text}"' if ";" in text and "$<" in text else text


class Placement(NamedTuple):
    where: str
    """For a title: a variable, or 'target app'."""
    after: Command | None = None
    lines: Sequence[str] = ()
    """They follow `after`, or take its place if the fix leaves it empty."""
    others: Sequence[Edit] = ()

    def edits(self) -> list[Edit]:
        return [*([edits.insert_after(self.after.span, self.lines)] if self.after else ()), *self.others]


class Placer:
    def __init__(
        self,
        additions: Sequence[Addition],
        compiles: Sequence[CMakeCompile],
        origin: Site | None = None,
        test: str = "",
    ) -> None:
        """Wherever the flags go, they stay under each `if` that `origin` is under; and get one more, for `test`."""
        self.test = test
        self.additions = additions
        self.compiles = compiles
        self.origin = origin
        self.first = compiles[0]
        self.kind = self.first.kind
        self.takes_options = self.kind in (Kind.NATIVE, Kind.WRAPPED)
        """Whether the compile options of directories, targets and sources reach these compiles."""
        self.declared = list({compile.target: compile for compile in reversed(compiles)}.values())[::-1]
        """One compile of each target."""
        self._of_one_run = [compile for compile in compiles if compile.evaluation is self.first.evaluation]

    def _tests_at(self, site: Site) -> list[str]:
        shared = branches_around(site)
        own = [branch for branch in branches_around(self.origin) if branch not in shared] if self.origin else []
        return [*(test_of(*branch) for branch in own), *filter(None, [self.test])]

    def _kept_under_tests(self, site: Site, lines: Sequence[str], *more_tests: str) -> Sequence[str]:
        tests = [*self._tests_at(site), *more_tests]
        return edits.conditional(joined_tests("AND", tests), lines, site.command) if tests else lines

    def _after(self, site: Site, where: str, lines: Sequence[str], *more_tests: str) -> Placement:
        return Placement(where, site.command, self._kept_under_tests(site, lines, *more_tests))

    def _common_directory(self) -> Directory:
        """The lowest one that holds the compiles and the origin."""
        directory, sites = self.first.site.directory, [compile.site for compile in self._of_one_run]
        sites += [self.origin] if self.origin else []
        while directory.parent and not all(site.directory.lies_in(directory.source_dir) for site in sites):
            directory = directory.parent
        return directory

    def _declarations(self) -> list[Site]:
        """The statements that lead to the compiles, in the one file above them all; in the order in which they ran."""
        common, sites = self._common_directory(), sorted((c.site for c in self._of_one_run), key=lambda s: s.step)
        return [outside_calls(site.seen_from(common)) for site in sites if site.command.name]

    def _for_a_directory(self, like: Command) -> Iterator[tuple[str, list[str]]]:
        """What the flags are put into, and the commands that do it."""
        if self.kind is Kind.FINDCUDA or all(_fits_a_string(addition) for addition in self.additions):
            pairs = [
                (flags_variable(self.kind, a.when.config), a.flag if a.when.config else a.text) for a in self.additions
            ]
            yield listing(name for name, _ in pairs), [edits.append(name, text, like) for name, text in pairs]
        if self.takes_options:
            options = " ".join(addition.for_cuda_sources(self.kind) for addition in self.additions)
            yield "the compile options", [edits.call("add_compile_options", options, like)]

    def in_directory_at(self, site: Site) -> Iterator[Placement]:
        # Before CUDA is enabled, the variable itself would hide CMake's defaults.
        if site.cuda_enabled or self.kind in (Kind.FINDCUDA, Kind.WRAPPED):
            yield from (self._after(site, *way) for way in self._for_a_directory(site.command))

    def in_directory_before_targets(self) -> Iterator[Placement]:
        for first in self._declarations()[:1]:
            for site in dict.fromkeys((outside_blocks(first), first)):
                for where, lines in self._for_a_directory(site.command):
                    above = edits.insert_before(site.command.span, self._kept_under_tests(site, lines))
                    yield Placement(where, others=[above])

    def in_directory_after_resets(self) -> Iterator[Placement]:
        """Where CUDA is enabled; or after the last command that would discard the flags."""
        names = {flags_variable(self.kind, addition.when.config) for addition in self.additions}
        resets = [write.site for write in self.first.evaluation.writes if write.name in names and write.overwrites]
        common, enabled = self._common_directory(), cuda_enabled_at(self.first)
        above = [site for site in (enabled, *resets) if common.within(site.directory) and site.command.name]
        for last in sorted(above, key=lambda site: site.step)[-1:]:
            site = outside_calls(last)._replace(cuda_enabled=True)
            yield from self.in_directory_at(site if last is enabled else at_end_of_blocks(site))

    def _to_targets(self, names: Sequence[str], like: Command) -> list[str]:
        options = " ".join(addition.for_cuda_sources(self.kind) for addition in self.additions)
        if len(names) == 1:
            return [edits.call("target_compile_options", f"{names[0]} PRIVATE {options}", like)]
        return edits.wrapped_call(
            "set_property", ["TARGET", *names], f"APPEND PROPERTY COMPILE_OPTIONS {options}", like
        )

    @property
    def _targets(self) -> str:
        return wording.targets(compile.target for compile in self.declared)

    def in_targets_at(self, site: Site) -> Iterator[Placement]:
        """By the names that the command there gives them, and then by those that they turn out to have."""
        if self.takes_options and len(self.declared) <= limits.NAMES_IN_A_FIX:
            for names in filter(None, (targets_named_by(site.command), [compile.target for compile in self.declared])):
                yield self._after(site, self._targets, self._to_targets(names, site.command))

    def in_targets(self) -> Iterator[Placement]:
        """Where they are declared: with one command for all if that can be, and leaving a helper alone."""
        if len(self.declared) > limits.NAMES_IN_A_FIX or not all(c.site.command.arguments for c in self.declared):
            return
        if not self.takes_options:
            yield from self._among_arguments()
            return
        shares_a_helper = self.origin and self.origin.local and self.origin.callers[:1] == self.first.site.callers[:1]
        statements = {(compile.site.command, compile.site.callers) for compile in self._of_one_run}
        later_names = (c for c in self.declared if c.evaluation is not self.first.evaluation)
        names_vary = any((compile.site.command, compile.site.callers) in statements for compile in later_names)
        if shares_a_helper or names_vary:
            yield self._at_each(compile.site for compile in self.declared)
        if len(self.declared) > 1:
            last, names = self._declarations()[-1], [compile.target for compile in self.declared]
            for site in dict.fromkeys((at_end_of_blocks(last), last)):
                yield self._after(site, self._targets, self._to_targets(names, site.command))
        for if_it_exists in (False, True):
            each = [self._outside_helpers(compile, if_it_exists) for compile in self.declared]
            yield Placement(self._targets, others=[edit for placement in each for edit in placement.edits()])
        yield self._at_each(compile.site for compile in self.declared)

    def _at_each(self, sites: Iterable[Site]) -> Placement:
        """Right after the commands that make them."""
        added: dict[Edit, None] = {}
        for site in sites:
            lines = self._to_targets([site.command.arguments[0].span.text], site.command)
            added |= dict.fromkeys(self._after(site, "", lines).edits())
        return Placement(self._targets, others=list(added))

    def _outside_helpers(self, compile: CMakeCompile, if_it_exists: bool) -> Placement:
        site = compile.site
        written = site.command.arguments[0].span.text
        if "$" in written and (is_in_a_loop(site.command) or (site.callers and site.outermost.name != "include")):
            site, written = outside_calls(site), compile.target
            site = at_end_of_blocks(site) if is_in_a_loop(site.command) else site
        tests = [f"TARGET {written}"] if if_it_exists else []
        return self._after(site, "", self._to_targets([written], site.command), *tests)

    def _among_arguments(self) -> Iterator[Placement]:
        """FindCUDA's commands and custom ones take the flags themselves, so no `if` can be kept."""
        if any(self._tests_at(compile.site) for compile in self.declared):
            return
        text, added = " ".join(addition.text for addition in self.additions), list[Edit]()
        for command in dict.fromkeys(compile.site.command for compile in self.declared):
            if self.kind is Kind.CUSTOM:
                added += edits.give_to_nvcc(command, text)
            else:
                added.append(edits.give_to_findcuda(command, text))
        yield Placement(self._targets, others=added)

    def to_sources(self, names: Sequence[str], like: Command) -> list[str]:
        text = " ".join(addition.text for addition in self.additions)
        setting = f"APPEND PROPERTY COMPILE_OPTIONS {text}"
        if self.first.evaluation.minimum < (3, 11):
            setting = f'APPEND_STRING PROPERTY COMPILE_FLAGS " {text}"'
        return edits.wrapped_call("set_property", ["SOURCE", *names], setting, like)

    def in_sources_at(self, site: Site) -> Iterator[Placement]:
        """Those that the command there names."""
        command = site.command
        if self.takes_options and (names := sources_named_by(command)):
            yield self._after(site, "the options of the source", self.to_sources(names, command))

    def in_sources_but(self, left_out: Collection[str]) -> Iterator[Placement]:
        """The compiles are all the other sources of their targets. Many are not listed, so that none is forgotten."""
        count = len({source for compile in self.compiles for source in compile.sources})
        if count > limits.SOURCES_LISTED and len(self.declared) == 1 and self.takes_options:
            site, name = outside_calls(self.first.site), f"{self.first.target}_others"
            unwanted = "|".join(re.sub(r"[^\w-]", "[\\g<0>]", os.path.basename(path)) for path in sorted(left_out))
            last = site._replace(command=parse(site.command.source).commands[-1])
            for at in dict.fromkeys((site, at_end_of_blocks(last))):
                lines = [
                    edits.call("get_target_property", f"{name} {self.first.target} SOURCES", at.command),
                    edits.call("list", f'FILTER {name} INCLUDE REGEX "[.]cu$"', at.command),
                    edits.call("list", f'FILTER {name} EXCLUDE REGEX "(^|/)({unwanted})$"', at.command),
                    *self.to_sources([f"${{{name}}}"], at.command),
                ]
                yield self._after(at, "", lines)
        yield from self.in_sources()

    def in_sources(self) -> Iterator[Placement]:
        """After their targets; or else at the end of the file, past anything that would discard the flags."""
        by_folder: dict[str, tuple[Site, dict[str, None]]] = {}
        for compile in self.compiles:
            _, names = by_folder.setdefault(compile.folder, (outside_calls(compile.site), {}))
            names |= {edits.quoted_path(os.path.relpath(path, compile.folder)): None for path in compile.sources}
        count = sum(len(names) for _, names in by_folder.values())
        if not self.takes_options or count > limits.NAMES_IN_A_FIX or not self.first.site.command.name:
            return
        for at_the_end in (False, True):
            added = []
            for site, names in by_folder.values():
                if at_the_end:
                    site = site._replace(command=parse(site.command.source).commands[-1])
                if at_the_end or is_in_a_loop(site.command):
                    site = at_end_of_blocks(site)
                added += self._after(site, "", self.to_sources(list(names), site.command)).edits()
            yield Placement("the options of the source", others=added)


def _fits_a_string(addition: Addition) -> bool:
    """CMAKE_CUDA_FLAGS and its twins evaluate no generator expressions."""
    return "$<" not in addition.flag and bool(addition.when.config or not addition.when.expression)
