"""What became of each debug or profiling flag, over all variants of a project."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from culens import limits
from culens.model.finding import Related
from culens.model.trace import FlagTrace
from culens.model.variant import Define
from culens.queries.snapshot import Snapshot, query
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluation import Evaluation, Write
from culens.systems.cmake.syntax import argument_of
from culens.systems.cmake.variants import all_builds
from culens.text.source import Span
from culens.text.traced import holds_word
from culens.toolchain.command_line import CommandLine, Flag
from culens.toolchain.words import watched_in


class TracedWrite(NamedTuple):
    write: Write
    evaluation: Evaluation


class CMakeTrace(FlagTrace):
    reached: Sequence[tuple[CMakeCompile, Flag]] = ()
    stores: Sequence[TracedWrite] = ()
    """The writes that put it somewhere."""
    drops: Sequence[TracedWrite] = ()
    """The writes that left it out."""

    @property
    def compiles(self) -> Sequence[CMakeCompile]:
        return [compile for compile, _ in self.reached]

    def last_store(self) -> TracedWrite:
        """In the first evaluation that stored it."""
        return [store for store in self.stores if store.evaluation is self.stores[0].evaluation][-1]

    def writes(self) -> list[Write]:
        """Its stores, one for each command."""
        return list({store.write.site.command: store.write for store in self.stores}.values())

    def way(self) -> tuple[Related, ...]:
        onward = [write for write in self.writes() if not write.site.command.span.overlaps(self.word)]
        return tuple(
            Related(write.site.command.name_span, f"put into {write.destination} here")
            for write in onward[: limits.RELATED_PLACES]
        )

    def deciding_switch(self) -> Define | None:
        if not self.stores:
            return None
        write, evaluation = self.stores[0]
        site = write.site
        heads = [block.head for command in (site.command, *site.callers) for block in command.enclosing()]
        names = re.findall(r"\w+", " ".join(head.inner_text for head in heads))
        names += re.findall(r"\$\{(\w+)\}", site.command.inner_text)  # outside a condition, a bare name is only text
        for name in names:
            kind, default = evaluation.declared.get(name, ("", ""))
            if kind == "BOOL":
                return name, default
        return None


@query
def traces(snapshot: Snapshot, root: str) -> Mapping[Span, CMakeTrace]:
    builds = all_builds(snapshot, root)
    stores: dict[Span, list[TracedWrite]] = {}
    drops: dict[Span, list[TracedWrite]] = {}
    for evaluation in builds.evaluations:
        for write in evaluation.writes:
            old, new = watched_in(write.old), watched_in(write.new)
            if old != new:
                for word in _only_in(new, old):
                    stores.setdefault(word, []).append(TracedWrite(write, evaluation))
                for word in _only_in(old, new):
                    drops.setdefault(word, []).append(TracedWrite(write, evaluation))
    reached: dict[Span, list[tuple[CMakeCompile, Flag]]] = {}
    watched: dict[CommandLine, list[tuple[Flag, Span]]] = {}
    for build in builds.every:
        for compile in build.compiles:
            if compile.line not in watched:
                watched[compile.line] = compile.line.watched()
            for flag, word in watched[compile.line]:
                reached.setdefault(word, []).append((compile, flag))
    taken_in = frozenset[Span]().union(*(build.taken_in for build in builds.every))
    in_order = sorted(taken_in, key=lambda word: (word.path, word.start))
    found = {
        word: CMakeTrace(
            word=word,
            reached=tuple(reached.get(word, ())),
            accounted_for=word in taken_in,
            stores=tuple(stores.get(word, ())),
            drops=tuple(drops.get(word, ())),
        )
        for word in dict.fromkeys((*stores, *drops, *reached, *in_order))
    }
    return MappingProxyType(found)


def config_guarding(word: Span) -> str:
    """The configuration that a generator expression keeps a flag to, if it is one."""
    argument = argument_of(word)
    named = re.findall(r"\$<CONFIG:(\w+)>", argument.text) if argument and "NOT" not in argument.text else []
    return named[0] if len(named) == 1 else ""


def _only_in(words: list[Span], others: list[Span]) -> list[Span]:
    excluded = set(others)
    return [word for word in dict.fromkeys(words) if word not in excluded]


def trace_any_word(snapshot: Snapshot, root: str, word: Span) -> CMakeTrace:
    """For a flag that is no debug flag, and so is not traced beforehand."""
    builds = all_builds(snapshot, root)
    stores = [
        TracedWrite(write, evaluation)
        for evaluation in builds.evaluations
        for write in evaluation.writes
        if holds_word(write.new, word) and not holds_word(write.old, word)
    ]
    compiles = (compile for build in builds.every for compile in build.compiles)
    reached = [(compile, flag) for compile in compiles for flag in compile.line.flags if flag.span == word]
    return CMakeTrace(word=word, stores=stores, reached=reached)
