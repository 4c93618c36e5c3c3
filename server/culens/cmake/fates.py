"""What became of each debug or profiling flag, over all variants of a project."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from culens.cmake.generate import Planned
from culens.cmake.model import Evaluation, Write
from culens.cmake.project import Project
from culens.text.source import Span
from culens.text.traced import marks_of
from culens.toolchain.compile import CommandLine, Flag, System
from culens.toolchain.options import DEVICE_DEBUG
from culens.toolchain.words import watched_in


class Event(NamedTuple):
    write: Write
    evaluation: Evaluation


class Fate:
    def __init__(self, word: Span) -> None:
        self.word = word
        self.stores: list[Event] = []
        """The writes that put it somewhere."""
        self.drops: list[Event] = []
        """The writes that left it out."""
        self.reached: list[tuple[Planned, Flag]] = []
        self.accounted_for = False
        """A compile took it in, or something that is not followed did."""

    @property
    def really_reached(self) -> bool:
        """In a variant that someone asked for."""
        return any(not compile.build.variant.tried for compile, _ in self.reached)

    def last_store(self) -> Event:
        """In the first evaluation that stored it."""
        return [event for event in self.stores if event.evaluation is self.stores[0].evaluation][-1]

    def way(self) -> list[Write]:
        """Its stores, one for each command."""
        return list({event.write.site.command: event.write for event in self.stores}.values())


class Fates:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.by_word: dict[Span, Fate] = {}
        self._lacking: dict[tuple[frozenset[Evaluation], str, str], list[Planned]] = {}
        for evaluation in project.evaluations:
            self._follow_writes(evaluation)
        words: dict[CommandLine, list[tuple[Flag, Span]]] = {}
        for build in project.builds:
            for planned in build.compiles:
                if planned.line not in words:
                    words[planned.line] = planned.line.watched()
                for flag, word in words[planned.line]:
                    self.of(word).reached.append((planned, flag))
            for word in build.flags.held | build.evaluation.escaped:
                self.of(word).accounted_for = True

    def of(self, word: Span) -> Fate:
        fate = self.by_word.get(word)
        if fate is None:
            fate = self.by_word[word] = Fate(word)
        return fate

    def _follow_writes(self, evaluation: Evaluation) -> None:
        for write in evaluation.writes:
            old, new = watched_in(write.old), watched_in(write.new)
            if old == new:
                continue
            event = Event(write, evaluation)
            for word in set(new).difference(old):
                self.of(word).stores.append(event)
            for word in set(old).difference(new):
                self.of(word).drops.append(event)

    def unused(self) -> Iterator[Fate]:
        """The flags that reach nothing in any variant."""
        return (fate for fate in self.by_word.values() if not fate.reached and not fate.accounted_for)

    def lacking(self, fate: Fate, config: str) -> list[Planned]:
        """The compiles that go without a flag, in the builds where it was written and in one configuration or all."""
        key = frozenset(event.evaluation for event in (*fate.stores, *fate.drops)), config, fate.word.text
        if key not in self._lacking:
            self._lacking[key] = self._without(*key)
        return self._lacking[key]

    def _without(self, evaluations: frozenset[Evaluation], config: str, flag: str) -> list[Planned]:
        builds = [build for build in self.project.judged if build.evaluation in evaluations]
        compiles = [c for build in builds for c in build.compiles if config.upper() in ("", c.build_type.upper())]
        if not config and flag in DEVICE_DEBUG and not all(c.line.lacks("-G") for c in compiles):
            return []  # Debug has it from elsewhere, and no other configuration should
        return [compile for compile in compiles if compile.system is not System.CUSTOM and compile.line.lacks(flag)]

    def traced(self, word: Span) -> Fate:
        """The fate of any marked word. Only debug flags are followed beforehand."""
        fate = Fate(word)
        for evaluation in self.project.evaluations:
            for write in evaluation.writes:
                if word in dict(marks_of(write.new)).values() and word not in dict(marks_of(write.old)).values():
                    fate.stores.append(Event(write, evaluation))
        compiles = (compile for build in self.project.builds for compile in build.compiles)
        fate.reached = [(compile, flag) for compile in compiles for flag in compile.line.flags if flag.span == word]
        return fate
