"""Keeps a device flag away from the host's compiler and linker."""

from collections.abc import Iterator

from culens.model.change import KeepFromHost, Proposal
from culens.systems.cmake.channels import OPTIONS, SOURCE_FLAGS, SOURCE_OPTIONS
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.fixes.conditions import FOR_CUDA, wrap
from culens.systems.cmake.fixes.relocation import Mover
from culens.systems.cmake.fixes.removing import removals
from culens.systems.cmake.syntax import command_of
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.toolchain.arguments import parse_arguments
from culens.toolchain.options import BY_SPELLING, OnHost

_ITEM = lazy(r"(?:\$<[^;]*>:)?([^;>]+)")
"""An item of a list, less the condition that opens before it."""


def keep_from_host(project: EvaluatedProject, change: KeepFromHost) -> Iterator[Proposal]:
    word, trace = change.word, project.trace_of(change.word)
    if command_of(word) and all(use.flag.via in (OPTIONS, SOURCE_OPTIONS, SOURCE_FLAGS) for use in change.uses):
        yield change.by([wrap(span, FOR_CUDA) for span in (word, *_other_nvcc_options(word))])
        yield change.by([wrap(word, FOR_CUDA)])
    if trace.stores:
        write = trace.last_store().write
        meant_for = trace.compiles or project.meant_for(trace, write)
        if meant_for:
            yield from Mover(trace, meant_for).anywhere()
    yield from (change.by(removal, f"Remove {word.text}") for removal in removals([word]))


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
