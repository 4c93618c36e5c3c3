"""Keeps a device flag away from the host's compiler and linker."""

from culens.model.change import Fix, KeepFromHost
from culens.systems.cmake.channels import OPTIONS, SOURCE_FLAGS, SOURCE_OPTIONS, Kind
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.fixes.conditions import FOR_CUDA, wrap
from culens.systems.cmake.fixes.confining import evaluates_expressions
from culens.systems.cmake.fixes.relocation import relocate
from culens.systems.cmake.fixes.removing import remove
from culens.systems.cmake.syntax import command_of
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.toolchain.arguments import parse_arguments
from culens.toolchain.options import BY_SPELLING, OnHost

_ITEM = lazy(r"(?:\$<[^;]*>:)?([^;>]+)")
"""An item of a list, less the condition that opens before it."""


def keep_from_host(project: EvaluatedProject, change: KeepFromHost) -> Fix | None:
    word, trace = change.word, project.trace_of(change.word)
    as_options = all(use.flag.via in (OPTIONS, SOURCE_OPTIONS, SOURCE_FLAGS) for use in change.uses)
    if as_options and evaluates_expressions(trace) and all(compile.kind is Kind.NATIVE for compile in trace.compiles):
        return change.as_fix(wrap(span, FOR_CUDA) for span in (word, *_other_nvcc_options(word)))
    if len(trace.writes()) != 1:
        return None
    write = trace.last_store().write
    by_the_same_way = [compile for compile, flag in trace.reached if flag.via == change.uses[0].flag.via]
    for compile in by_the_same_way or project.lacking(trace, ""):
        if write.owner in ("", compile.target):
            moved = relocate([word], write, compile)
            return moved.as_fix(moved.edits)
    return change.as_fix(remove([word]))._replace(title=f"Remove {word.text}")


def _other_nvcc_options(word: Span) -> list[Span]:
    """Those beside the word, on which the host compiler would fail next."""
    command = command_of(word)
    pieces: list[Span] = []
    for argument in command.arguments if command else ():
        if "COMPILE_LANG" in argument.text or "SHELL:" in argument.text:
            pieces.append(argument.span)
        else:
            pieces += [argument.content.part(*item.span(1)) for item in _ITEM.finditer(argument.text)]
    found = []
    for option in parse_arguments([piece.text for piece in pieces]):
        own = pieces[option.at : option.value_at + 1]
        is_refused = option.name in BY_SPELLING and BY_SPELLING[option.name].on_host is OnHost.REFUSED
        if is_refused and not any("$<" in piece.text for piece in own):
            found += own
    return found
