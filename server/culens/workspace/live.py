"""A workspace that follows edits and rebuilds: the only state that changes.

Edits arrive on the caller's thread and only swap a snapshot. One thread checks the newest snapshot; another watches
the disk, by polling, since not every editor can, and has binaries read in a worker process.
"""

from __future__ import annotations

import gc
import os
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

from culens.binary.index import Index
from culens.binary.worker import Worker
from culens.errors import Cancelled, InputError
from culens.text.files import Files
from culens.text.paths import ancestors, is_code, is_under
from culens.text.source import Source
from culens.workspace.binaries import candidates
from culens.workspace.layout import layout
from culens.workspace.settings import Settings, load_settings
from culens.workspace.snapshot import Input, Snapshot

T = TypeVar("T")

_POLL_SECONDS = 0.5
_REST_FACTOR = 30
"""A poll is followed by a rest this many times as long, so that a large workspace costs little."""
_PAUSE_SECONDS = 1.5
_PARTIAL_RESULT_SECONDS = 0.3


class Listener(Protocol):
    """Called from the workspace's threads."""

    def analyse(self, snapshot: Snapshot) -> None: ...
    def indexing(self, path: str, share: float | None) -> None: ...
    def problem(self, message: str) -> None: ...
    def crashed(self, details: str) -> None: ...


class Root:
    def __init__(self, folder: str, index: Index, is_workspace_folder: bool) -> None:
        self.folder = folder
        self.is_workspace_folder = is_workspace_folder
        self.editor_settings: Mapping[str, Any] = {}
        self.snapshot = Snapshot((folder,), folder, Settings(), Files(), index)
        self.analysed: Snapshot | None = None


class Workspace:
    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.roots: dict[str, Root] = {}
        self.documents: dict[str, Source] = {}
        self.default_settings: Mapping[str, Any] = {}
        self._worker = Worker()
        self._lock = threading.RLock()
        self._work = threading.Event()
        self._look = threading.Event()
        self._idle = threading.Event()
        self._stopped = False
        for loop in (self._analysis_loop, self._watch_loop):
            threading.Thread(target=loop, daemon=True).start()

    def close(self) -> None:
        self._stopped = True
        self._worker.stop()

    def add_folder(self, folder: str, is_workspace_folder: bool = True) -> Root:
        with self._lock:
            root = Root(folder, Index(reader=self._worker.read), is_workspace_folder)
            root.editor_settings = self.default_settings
            self.roots = self.roots | {folder: root}
            self.refresh(root)
            return root

    def remove_folder(self, folder: str) -> None:
        with self._lock:
            self.roots = {other: root for other, root in self.roots.items() if other != folder}

    def root_of(self, path: str) -> Root | None:
        return max(
            (root for root in self.roots.values() if is_under(path, root.folder)),
            key=lambda r: len(r.folder),
            default=None,
        )

    def configure(self, root: Root, values: Mapping[str, Any]) -> None:
        if values != root.editor_settings:
            root.editor_settings = values
            self.refresh(root)

    def edit(self, path: str, text: str | None) -> None:
        """None closes the document."""
        with self._lock:
            root = self.root_of(path) or self.add_folder(_home_of(path), is_workspace_folder=False)
            before = root.snapshot.files.read(path)
            self.documents = {other: source for other, source in self.documents.items() if other != path}
            if text is not None:
                self.documents[path] = before if before and before.text == text else Source(path, text)
            same = (self.documents.get(path) or root.snapshot.files.saved(path)) is before
            changed = Input.DISK_ONLY if same else Input.CUDA_TEXT if is_code(path) else Input.CMAKE_TEXT
            for other in self.roots.values():
                if other is root or path in other.snapshot.files.stamps:
                    self._replace(other, other.snapshot.after(changed, self._documents_for(other)))
            if not root.is_workspace_folder and not any(self.root_of(other) is root for other in self.documents):
                self.remove_folder(root.folder)

    def _documents_for(self, root: Root) -> dict[str, Source]:
        known = root.snapshot.files.stamps
        return {path: source for path, source in self.documents.items() if is_under(path, root.folder) or path in known}

    def refresh(self, root: Root) -> None:
        """Takes a new look at the disk and the settings."""
        with self._lock:
            old = root.snapshot
            files = Files(self._documents_for(root), old.files)
            settings = Settings()
            try:
                settings = load_settings(root.folder, files)
                settings = settings.updated(root.editor_settings, root.folder, "the editor's settings")
            except InputError as error:
                self.listener.problem(str(error))
            old.index.use_cache = settings.cache
            paths = (
                (root.folder,)
                if root.is_workspace_folder or _is_project(root.folder)
                else _files_in(root.folder, files)
            )
            snapshot = Snapshot(paths, root.folder, settings, files, old.index)
            snapshot.waits_for_index = False
            self._replace(root, snapshot)
            self._look.set()

    def look_now(self) -> None:
        self._look.set()

    def _replace(self, root: Root, snapshot: Snapshot) -> None:
        if snapshot.outdated is not root.snapshot.outdated:
            root.snapshot.outdated.set()
        root.snapshot = snapshot
        self._idle.clear()
        self._work.set()

    def ask(self, root: Root, question: Callable[[Snapshot], T]) -> T:
        """Answers from the newest snapshot, starting again if an edit outdates it."""
        while True:
            try:
                return question(root.snapshot)
            except Cancelled:
                continue

    def _guarded(self, action: Callable[[Root], None], root: Root) -> None:
        try:
            action(root)
        except Cancelled:
            pass
        except InputError as error:
            self.listener.problem(str(error))
        except Exception:
            self.listener.crashed(traceback.format_exc())

    def _analysis_loop(self) -> None:
        while self._work.wait() and not self._stopped:
            self._work.clear()
            for root in self.roots.values():
                if root.analysed is not root.snapshot:
                    self._guarded(self._analyse, root)
            if not self._work.is_set():
                self._idle.set()
                if not self._work.wait(_PAUSE_SECONDS):
                    gc.collect()  # an outdated evaluation is full of cycles

    def _analyse(self, root: Root) -> None:
        root.analysed = root.snapshot
        self.listener.analyse(root.analysed)

    def _watch_loop(self) -> None:
        rest = _POLL_SECONDS
        while not self._stopped:
            self._look.wait(rest)
            self._look.clear()
            started = time.thread_time()
            for root in self.roots.values():
                self._guarded(self._watch, root)
            rest = min(max(_POLL_SECONDS, (time.thread_time() - started) * _REST_FACTOR), 5)
            self._idle.wait(10)  # or a running build would cancel every analysis

    def _watch(self, root: Root) -> None:
        if root.snapshot.files.have_changed() or layout(root.snapshot).has_changed():
            self.refresh(root)
        index, paths = root.snapshot.index, candidates(root.snapshot)
        index.keep_only(set(paths))
        if not index.outdated(paths):
            return
        shown, since = len(index.known), time.monotonic()

        def progress(path: str, share: float) -> None:
            nonlocal shown, since
            self.listener.indexing(path, share)
            if len(index.known) != shown and time.monotonic() - since > _PARTIAL_RESULT_SECONDS:
                shown, since = len(index.known), time.monotonic()
                self._index_changed(root)

        index.progress = progress
        try:
            index.update(paths)
        finally:
            self.listener.indexing("", None)
            self._index_changed(root)

    def _index_changed(self, root: Root) -> None:
        with self._lock:
            self._replace(root, root.snapshot.after(Input.INDEX, root.snapshot.files.unsaved))


def _is_project(folder: str) -> bool:
    return any(
        os.path.exists(os.path.join(folder, mark)) for mark in ("CMakeLists.txt", ".git")
    ) and folder != os.path.expanduser("~")


def _home_of(path: str) -> str:
    """The folder to look at for a file that was opened on its own."""
    folder = os.path.dirname(path)
    with_lists = [above for above in ancestors(folder) if os.path.exists(os.path.join(above, "CMakeLists.txt"))]
    return with_lists[-1] if with_lists else next(filter(_is_project, ancestors(folder)), folder)


def _files_in(folder: str, files: Files) -> tuple[str, ...]:
    """A folder that is no project, such as a home folder, is not searched in depth."""
    return tuple(os.path.join(folder, name) for name, is_folder in files.entries(folder)[:2000] if not is_folder) or (
        os.path.join(folder, "-"),
    )
