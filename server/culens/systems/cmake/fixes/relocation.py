"""Moves flags from where they are lost or ignored to where nvcc gets them."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from culens.model.change import Proposal
from culens.systems.cmake.changes import ComeInTime, OutliveOverwrite, OutliveScope, ReviveFlags
from culens.systems.cmake.compiles import CMakeCompile, only_cmake
from culens.systems.cmake.evaluation import Place, Site, Write
from culens.systems.cmake.fixes import edits
from culens.systems.cmake.fixes.conditions import IN_DEBUG, condition_on
from culens.systems.cmake.fixes.placing import Addition, Placement, Placer
from culens.systems.cmake.fixes.removing import moves
from culens.systems.cmake.fixes.sites import sources_named_by
from culens.systems.cmake.syntax import Command, command_of, parse
from culens.systems.cmake.traces import CMakeTrace
from culens.text.source import Edit, Span
from culens.text.traced import marks_of
from culens.toolchain.options import DEVICE_DEBUG
from culens.toolchain.words import watched_in


def revive(change: ReviveFlags) -> Iterator[Proposal]:
    """What suits the way in which they were lost comes first, and then every place where they are read."""
    trace, compiles = change.trace, only_cmake(change.compiles)
    if trace.stores:
        mover = Mover(trace, compiles, change.neighbours)
        write, placer = mover.write, mover.placer
        if change.only_these_targets:
            yield from mover.to(placer.in_targets())
            return
        if isinstance(change, OutliveOverwrite):
            below = f"Move {trace.word.text} below {change.overwrite.site.command.name}()"
            yield from mover.to(placements_at(placer, write, change.overwrite.site), below)
        elif isinstance(change, OutliveScope):
            handing = edits.call("set", f'{write.name} "${{{write.name}}}" PARENT_SCOPE', change.last)
            yield change.by([edits.insert_after(change.last.span, [handing])])
        elif isinstance(change, ComeInTime):
            if not write.site.command.block:
                yield from mover.to(placer.in_directory_before_targets(), change.title)
            yield from mover.to(placer.in_targets_at(write.site))
            yield change.by(_move_block(write.site.command, change.taker))
        elif write.place is Place.SOURCE and not any(own.owner in compiles[0].sources for own, _ in trace.stores):
            yield change.by(_naming_the_source(write, compiles[0]))
        elif write.place is Place.SOURCE:
            yield Proposal("Set it in the target's directory", tuple(_in_the_targets_directory(write, compiles[0])))
        yield from mover.anywhere()
    if isinstance(change, OutliveOverwrite):
        yield change.by(_keeping_the_old_value(change.overwrite), f"Append to {change.overwrite.name} instead")


def placements_at(placer: Placer, write: Write, site: Site) -> Iterator[Placement]:
    """For the same directory, targets or sources as a write."""
    if write.place is Place.TARGET:
        return placer.in_targets_at(site)
    return placer.in_sources_at(site) if write.place is Place.SOURCE else placer.in_directory_at(site)


def placements_like(placer: Placer, write: Write, site: Site) -> Iterator[Placement]:
    """At a command first, and then wherever else they may work."""
    yield from placements_at(placer, write, site)
    if write.place is Place.SOURCE:
        yield from placer.in_sources()
    elif write.place is not Place.TARGET:
        yield from chain(placer.in_directory_before_targets(), placer.in_directory_after_resets())
    yield from placer.in_targets()


class Mover:
    """Takes flags out of the command that puts them in the wrong place."""

    def __init__(self, trace: CMakeTrace, compiles: Sequence[CMakeCompile], neighbours: Sequence[Span] = ()) -> None:
        self.write = write = trace.last_store().write
        words = [trace.word, *neighbours]
        self.removed: list[Sequence[Span]] = [()]
        """The choices of words to take out. One that comes through a variable may have other uses there."""
        if all(command_of(word) is write.site.command for word in words):
            if not write.name.startswith("INTERFACE_COMPILE"):  # those were meant for consumers too
                self.removed = [_with_host_debug(words, write), words]
        else:
            words = [word for word in words if word in watched_in(write.new)] or words[:1]
        self.flags = " ".join(word.text for word in words)
        origin = next(store.write.site for store in trace.stores)
        if origin.command is not write.site.command and not origin.command.block:
            origin = write.site
        additions = [Addition(word.text, condition_on(word, write)) for word in words]
        if not trace.reached and not any(block.name == "if" for block in origin.command.enclosing()):
            additions = list(map(_as_it_was_meant, additions))
        self.placer = Placer(additions, compiles, origin)

    def to(self, placements: Iterator[Placement], title_of_a_move: str = "") -> Iterator[Proposal]:
        for placement in placements:
            title = title_of_a_move or f"Move {self.flags} to {placement.where}"
            if not self.removed[0]:
                title = f"Add {self.flags} to {placement.where}"
            for words in self.removed:
                yield from (Proposal(title, tuple(way)) for way in moves(words, placement))

    def anywhere(self) -> Iterator[Proposal]:
        return self.to(placements_like(self.placer, self.write, self.write.site))


def _as_it_was_meant(addition: Addition) -> Addition:
    """A -G with no condition of its own belongs in Debug."""
    is_bare = addition.flag in DEVICE_DEBUG and not addition.when.expression
    return addition._replace(when=IN_DEBUG) if is_bare else addition


def _with_host_debug(words: Sequence[Span], write: Write) -> list[Span]:
    """A `-g` that was written with them goes along, if that leaves nothing behind."""
    own = [span for _, span in marks_of(write.new) if command_of(span) is write.site.command]
    return own if own and all(span.text == "-g" or span in words for span in own) else list(words)


def _keeping_the_old_value(write: Write) -> list[Edit]:
    command, old = write.site.command, f"${{{write.name}}}"
    if command.name != "set" or len(command.arguments) < 2:
        return []
    value = command.arguments[1]
    if write.name.startswith("CUDA_NVCC"):
        return [Edit(value.span.just_before, old + " ")]
    return [Edit(value.span, f'"{old} {value.text}"' if value.text else f'"{old}"')]


def _move_block(command: Command, taker: Command) -> list[Edit]:
    """Moves an `if` that only adds flags, with the options that it tests."""
    statement, above, tree = command.top_statement(), taker.top_statement(), parse(command.source)
    if taker.source is not command.source or statement.start <= above.start:
        return []
    for inner in tree.between(statement.start, statement.end):
        if inner.name not in ("if", "elseif", "else", "endif", "message") and "_FLAGS" not in inner.inner_text:
            return []
    names = set(re.findall(r"\w+", statement.text))
    passed = [other for other in tree.between(above.start, statement.start) if other.name == "option"]
    declaring = [
        other.span for other in passed if not other.block and not names.isdisjoint(other.inner_text.split()[:1])
    ]
    return edits.move_above([*declaring, statement], above)


def _naming_the_source(write: Write, compile: CMakeCompile) -> list[Edit]:
    """In place of the one file that the command names."""
    command, directory = write.site.command, write.site.directory
    names = sources_named_by(command)
    if len(names) != 1 or write.site.callers or compile.folder != directory.source_dir:
        return []
    wrong = next(argument for argument in command.arguments if argument.span.text == names[0])
    return [Edit(wrong.span, edits.quoted_path(os.path.relpath(compile.sources[0], directory.source_dir)))]


def _in_the_targets_directory(write: Write, compile: CMakeCompile) -> list[Edit]:
    keywords = ("PROPERTIES", "APPEND", "APPEND_STRING", "PROPERTY")
    keyword = next((argument for argument in write.site.command.arguments if argument.text in keywords), None)
    if keyword is None or compile.evaluation.minimum < (3, 18):
        return []
    return [Edit(keyword.span.just_before, f"TARGET_DIRECTORY {compile.target} ")]
