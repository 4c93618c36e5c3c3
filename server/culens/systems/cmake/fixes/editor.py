"""Proposes edits to a CMake project for each kind of change."""

import re
from collections.abc import Iterable, Iterator, Sequence

from culens.model import change as general
from culens.model.change import Change, Proposal
from culens.systems.cmake import changes, genex
from culens.systems.cmake.channels import SOURCE_FLAGS
from culens.systems.cmake.compiles import only_cmake
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.fixes import (
    adding,
    architectures,
    edits,
    parting,
    preset_entries,
    relocation,
    separating,
    statements,
    strings,
)
from culens.systems.cmake.fixes.host import keep_from_host
from culens.systems.cmake.fixes.removing import removals
from culens.systems.cmake.syntax import argument_of, command_of
from culens.systems.editing.architectures import plain_numbers
from culens.systems.editing.editor import FlagEditor
from culens.text.source import Edit, Span
from culens.toolchain.command_line import Flag


class CMakeEditor(FlagEditor):
    def __init__(self, project: EvaluatedProject) -> None:
        self.project = project

    def propose(self, change: Change) -> Iterator[Proposal]:
        yield from super().propose(change)
        yield from self._with_titles(change)
        yield from map(change.by, self._for_any_system(change))
        yield from map(change.by, self._for_cmake(change))

    def _with_titles(self, change: Change) -> Iterable[Proposal]:
        match change:
            case general.KeepOut():
                return parting.keep_out(self.project, change)
            case general.KeepFromHost():
                return keep_from_host(self.project, change)
            case general.GiveToNvcc():
                return self._out_of_host_flags(change)
            case general.Respell() if change.compiles and change.compiles[0].line.meaning.compiler == "clang":
                for_both = f"$<IF:$<CUDA_COMPILER_ID:Clang>,{change.spelling},{change.word.text}>"
                return [change.by([Edit(change.word, for_both)], f"Give clang {change.spelling}")]
            case changes.ReviveFlags():
                return relocation.revive(change)
            case changes.MoveArchitectures():
                return architectures.move(change)
        return ()

    def _for_any_system(self, change: Change) -> Iterable[list[Edit]]:
        project = self.project
        match change:
            case general.KeepToDebug() if change.word.path.endswith(".json"):
                return [preset_entries.keep_to_debug(change)]
            case general.KeepToDebug():
                return parting.keep_to_debug(project, change)
            case general.KeepOptionOut():
                return parting.keep_option_out(project, change, self)
            case general.AddToConfigurations():
                return adding.to_configurations(change)
            case general.AddToTargets():
                return adding.to_targets(project, change)
            case general.AddToSources():
                return adding.to_sources(change)
            case general.AddSwitch():
                return adding.behind_a_switch(change)
            case general.AddSpace():
                return [separating.add_space(change.word)]
            case general.RemoveCommas():
                return [separating.remove_commas(change.word, change.argument)]
            case general.SplitArgument():
                trace, compile = project.trace_of(change.word), only_cmake(change.compiles)[0]
                return [separating.split_argument(trace, change.argument, compile)]
        return ()

    def _for_cmake(self, change: Change) -> Iterable[list[Edit]]:
        match change:
            case changes.GiveByConfiguration():
                return statements.give_by_configuration(self.project, change)
            case changes.PassProjectFlags():
                return statements.pass_project_flags(change)
            case changes.MakeDefaultBuildType():
                return statements.make_default_build_type(change)
            case changes.EnableCuda():
                return statements.enable_cuda(self.project, change)
            case changes.SetArchitecturesInTime():
                return statements.set_architectures_in_time(change)
            case changes.KeepDefaults():
                return strings.keep_defaults(change)
            case changes.UseSpaces():
                return strings.use_spaces(change)
            case changes.EvaluateExpression():
                return strings.evaluate_expression(change)
            case changes.QuoteExpressions():
                return [separating.quote_expressions(change.command)]
            case changes.JoinToValues():
                return [separating.join_to_values(change.options)]
            case changes.SplitVariable():
                return [separating.split_variable(change.name, change.reader)]
        return ()

    def removals(self, words: Sequence[Span]) -> Iterator[list[Edit]]:
        return removals(words)

    def add_before(self, word: Span, flag: str, argument: Flag) -> list[Edit]:
        written, at = argument_of(word), word.just_before
        if written is None:
            return [Edit(at, flag + " ")]
        if not written.quoted and argument.via.startswith(("CMAKE_CUDA_FLAGS", "COMPILE_FLAGS", SOURCE_FLAGS)):
            return [*edits.quotes_around(written), Edit(at, flag + " ")]
        is_in_a_list = argument.is_list_item and (written.quoted or "$<" in written.text)
        if "SHELL:" in written.text or not is_in_a_list:
            return [Edit(at, flag + " ")]
        if written.quoted or not genex.expressions_around(written.text, word.start - written.start):
            return [Edit(at, flag + ";")]
        return [*edits.quotes_around(written), Edit(at, flag + ";")]

    def share_a_statement(self, one: Span, other: Span) -> bool:
        return command_of(one) is command_of(other)

    def respell_in_list(self, word: Span) -> tuple[Span, str] | None:
        argument = argument_of(word)
        if argument and "$" not in argument.text and "-" not in argument.text:
            entries = argument.content
        elif word.path.endswith(".json") and (rest := re.compile(r"[\w., ]*").match(word.source.text, word.start)):
            entries = Span(word.source, *rest.span())
        else:
            return None
        numbers = plain_numbers(entries.text)
        return (entries, ";".join(numbers)) if numbers else None

    def _out_of_host_flags(self, change: general.GiveToNvcc) -> Iterable[Proposal]:
        """FindCUDA puts the `-Xcompiler` before each of the host's flags itself, so the flag has to move."""
        trace, line = self.project.trace_of(change.word), change.compiles[0].line
        if line.flags[change.option.value_at].via.startswith("CMAKE_CXX_FLAGS") and trace.stores:
            return relocation.Mover(trace, only_cmake(change.compiles)).anywhere()
        return ()
