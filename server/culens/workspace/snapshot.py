"""Everything that is known at one moment. Each part is worked out when it is first asked for."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from enum import Flag, auto
from typing import Any, Generic, TypeVar

from culens.binary.index import Index
from culens.text.files import Files
from culens.text.paths import shown
from culens.text.source import Source, Span
from culens.workspace.settings import Settings

T = TypeVar("T")


class Input(Flag):
    """What a part depends on, besides the disk and the settings. Those two outdate everything."""

    DISK_ONLY = 0
    CMAKE_TEXT = auto()
    CUDA_TEXT = auto()
    INDEX = auto()
    ALL = CMAKE_TEXT | CUDA_TEXT | INDEX


class Slot:
    """A part's value, shared by the snapshots that it holds for."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.values: list[Any] = []


class Snapshot:
    def __init__(self, paths: tuple[str, ...], base: str, settings: Settings, files: Files, index: Index) -> None:
        """`paths` are the absolute files and folders to look at; messages name files relative to `base`."""
        self.paths = paths
        self.base = base
        self.settings = settings
        self.files = files
        self.index = index
        self.waits_for_index = True
        """Otherwise someone else fills the index, and only what it already holds is used."""
        self.detailed = False
        """Compiles list their definitions and include folders too."""
        self.outdated = threading.Event()
        """Set when the CMake text has changed, to stop its evaluation."""
        self.slots: dict[Part[Any], Slot] = {}

    def after(self, changed: Input, unsaved: Mapping[str, Source]) -> Snapshot:
        """The next snapshot. It keeps the parts that do not depend on what changed."""
        following = Snapshot(self.paths, self.base, self.settings, self.files.with_unsaved(unsaved), self.index)
        following.waits_for_index, following.detailed = self.waits_for_index, self.detailed
        following.slots = {part: slot for part, slot in list(self.slots.items()) if not part.inputs & changed}
        if Input.CMAKE_TEXT not in changed:
            following.outdated = self.outdated
        return following

    @property
    def folders(self) -> list[str]:
        return [path if os.path.isdir(path) else os.path.dirname(path) for path in self.paths]

    def name(self, path: str) -> str:
        return shown(path, self.base)

    def place(self, span: Span) -> str:
        return f"{self.name(span.path)}:{span.line}" if os.path.isabs(span.path) else span.path.strip("<>")


class Part(Generic[T]):
    def __init__(self, compute: Callable[[Snapshot], T], inputs: Input) -> None:
        self.compute = compute
        self.inputs = inputs

    def __call__(self, snapshot: Snapshot) -> T:
        slot = snapshot.slots.get(self) or snapshot.slots.setdefault(self, Slot())
        if not slot.values:
            with slot.lock:
                if not slot.values:
                    slot.values.append(self.compute(snapshot))
        value: T = slot.values[0]
        return value


def part(inputs: Input) -> Callable[[Callable[[Snapshot], T]], Part[T]]:
    """Makes a function of a snapshot run once, for as long as these inputs stay the same."""
    return lambda compute: Part(compute, inputs)
