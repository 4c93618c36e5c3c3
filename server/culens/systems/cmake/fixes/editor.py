"""Turns each of the model's changes into edits to a CMake project."""

import re
from collections.abc import Sequence

from culens.model import change as changes
from culens.model.change import Change, Fix
from culens.model.compile import Build
from culens.systems.cmake import genex
from culens.systems.cmake.channels import ARCHITECTURES, SOURCE_FLAGS
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile, only_cmake
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.fixes import adding, edits, separating
from culens.systems.cmake.fixes.conditions import IN_DEBUG, Condition, picking_out
from culens.systems.cmake.fixes.confining import confine, evaluates_expressions, to_debug_in_preset
from culens.systems.cmake.fixes.host import keep_from_host
from culens.systems.cmake.fixes.relocation import relocate
from culens.systems.cmake.fixes.removing import remove
from culens.systems.cmake.syntax import argument_of, command_of
from culens.systems.cmake.traces import trace_any_word
from culens.systems.editing.architectures import plain_numbers
from culens.systems.editing.editor import FlagEditor
from culens.text.source import Edit, Span
from culens.toolchain.command_line import Flag


class CMakeEditor(FlagEditor):
    def __init__(self, project: EvaluatedProject) -> None:
        self.project = project

    def propose(self, change: Change) -> Fix | None:
        project = self.project
        match change:
            case changes.KeepToDebug():
                return change.as_fix(self._keep_to_debug(change))
            case changes.KeepOut():
                return self._keep_out(change)
            case changes.KeepOptionOut():
                return change.as_fix(self._keep_option_out(change))
            case changes.KeepFromHost():
                return keep_from_host(project, change)
            case changes.AddToTarget():
                return change.as_fix(adding.to_builds_of_target(project, change.flag, only_cmake(change.compiles)))
            case changes.AddToBuild():
                return change.as_fix(adding.to_configuration(_own(change.build), change.flag))
            case changes.AddToSource():
                return change.as_fix(adding.to_first_source(_own(change.build), change.flag))
            case changes.AddSwitch():
                return change.as_fix(
                    adding.behind_a_switch(_own(change.build), change.flag, change.name, change.description)
                )
            case changes.AddSpace():
                return change.as_fix(separating.add_space(change.word))
            case changes.RemoveCommas():
                return change.as_fix(separating.remove_commas(change.word, change.argument))
            case changes.SplitArgument():
                trace, (compile,) = project.trace_of(change.word), only_cmake([change.compile])
                return change.as_fix(separating.split_argument(trace, change.argument, compile))
            case changes.GiveToNvcc() if moved := self._out_of_host_flags(change):
                return moved
        return super().propose(change)

    def remove(self, words: Sequence[Span]) -> list[Edit]:
        return remove(words)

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

    def _keep_to_debug(self, change: changes.KeepToDebug) -> list[Edit]:
        confined = confine(self.project.trace_of(change.word), IN_DEBUG, text=change.spelling)
        return confined if confined or change.spelling else to_debug_in_preset(change.word)

    def _keep_out(self, change: changes.KeepOut) -> Fix | None:
        when = picking_out(only_cmake(change.compiles), change.keeping)
        if when is None:
            return None
        fix = change.as_fix(confine(self.project.trace_of(change.word), when.negated()))
        return fix._replace(title=f"Keep {change.word.text} out of {when.config}") if when.config else fix

    def _keep_option_out(self, change: changes.KeepOptionOut) -> list[Edit]:
        compiles, project = only_cmake(change.compiles), self.project
        line, option = compiles[0].line, change.option
        argument = line.flag(option)
        when = picking_out(compiles, [other for other in project.compiles() if not other.line.meaning.full_debug])
        if when is None:
            return []
        if argument.via == ARCHITECTURES:  # CMake asks for device LTO there
            return list(dict.fromkeys(edit for compile in compiles for edit in _without_ipo(compile, when)))
        if change.passed:
            words, with_option = self.passed_word(line, option, change.passed)
        else:
            words, with_option = list(filter(None, [argument.span_of(option.name)])), True
        if not words:
            return []
        trace = trace_any_word(project.snapshot, project.root, argument.marks[0][1] if with_option else words[0])
        if not with_option and evaluates_expressions(trace):
            return []
        return confine(trace, when.negated(), words, f"{option.name}={change.passed}" if change.passed else "")

    def _out_of_host_flags(self, change: changes.GiveToNvcc) -> Fix | None:
        """FindCUDA puts the `-Xcompiler` before each of the host's flags itself, so the flag has to move."""
        trace = self.project.trace_of(change.word)
        if not (change.line.flags[change.option.value_at].via.startswith("CMAKE_CXX_FLAGS") and trace.stores):
            return None
        moved = relocate([change.word], trace.last_store().write, trace.compiles[0])
        return moved.as_fix(moved.edits)


def _own(build: Build) -> CMakeBuild:
    assert isinstance(build, CMakeBuild)
    return build


def _without_ipo(compile: CMakeCompile, when: Condition) -> list[Edit]:
    if not when.config:
        return []
    command, name = adding.declaration(compile)
    setting = f"TARGET {name} PROPERTY INTERPROCEDURAL_OPTIMIZATION_{when.config.upper()} OFF"
    return [edits.insert_after(command.span, [edits.call("set_property", setting, command)])]
