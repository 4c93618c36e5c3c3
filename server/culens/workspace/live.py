"""A workspace that follows edits and rebuilds: the only state that changes.

Edits arrive on the caller's thread and only swap a snapshot. One thread checks the newest snapshot; another watches
the disk, by polling, since not every editor can, and has binaries read in a worker process.
"""

import gc
import os
import threading
import time
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from culens import limits
from culens.binary.index import Index
from culens.binary.model import Contents
from culens.binary.worker import Worker
from culens.errors import Cancelled, InputError
from culens.model.system import BuildSystem, file_names
from culens.queries.files import Files
from culens.queries.settings import Mistake, Settings, read
from culens.queries.settings_files import editor_layer, file_layer, may_hold_settings
from culens.queries.snapshot import PATHS, SETTINGS, Snapshot
from culens.text.paths import is_code, is_under
from culens.text.source import Source
from culens.workspace.binaries import candidates
from culens.workspace.named import without_unknown_names
from culens.workspace.opening import GIVEN, INDEX, open_workspace
from culens.workspace.used import files_used

T = TypeVar("T")

_POLL_SECONDS = 0.5
_REST_FACTOR = 30
"""A poll is followed by a rest this many times as long, so that a large workspace costs little."""
_LONGEST_REST_SECONDS = 5
_WAIT_FOR_ANALYSIS_SECONDS = 10
_PAUSE_SECONDS = 1.5
_PARTIAL_RESULT_SECONDS = 0.3


class Listener(Protocol):
    """Called from the workspace's threads."""

    def analyse(self, snapshot: Snapshot, mistakes: Sequence[Mistake]) -> None: ...
    def indexing(self, path: str, share: float | None) -> None: ...
    def problem(self, message: str) -> None: ...
    def crashed(self, details: str) -> None: ...


class Root:
    def __init__(self, folder: str, index: Index, systems: tuple[BuildSystem, ...], is_workspace_folder: bool) -> None:
        self.folder = folder
        self.is_workspace_folder = is_workspace_folder
        self.editor_settings: Mapping[str, Any] = {}
        self.index = index
        self.snapshot = open_workspace((folder,), folder, Settings(), systems, index.read_so_far())
        self.analysed: Snapshot | None = None


class Workspace:
    def __init__(self, listener: Listener, systems: tuple[BuildSystem, ...], rules: Collection[str]) -> None:
        self.listener = listener
        self.systems = systems
        self._rules = rules
        self._names = file_names(systems)
        self.roots: dict[str, Root] = {}
        self.documents: dict[str, Source] = {}
        self.default_settings: Mapping[str, Any] = {}
        self.folders_by_name: Mapping[str, str] = {}
        """As the editor names them, for `${workspaceFolder:name}`."""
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

    def _read_binary(self, path: str, progress: Callable[[float], None] | None) -> Contents:
        if self._stopped:  # or the worker would be started again
            raise Cancelled
        return self._worker.read(path, progress)

    def add_folder(self, folder: str, is_workspace_folder: bool = True) -> Root:
        with self._lock:
            root = Root(folder, Index(reader=self._read_binary), self.systems, is_workspace_folder)
            root.editor_settings = self.default_settings
            self.roots = self.roots | {folder: root}
            self.refresh(root)
            return root

    def remove_folder(self, folder: str) -> None:
        with self._lock:
            self.roots = {other: root for other, root in self.roots.items() if other != folder}

    def root_of(self, path: str) -> Root | None:
        """The innermost one that holds a file. A folder of the workspace comes before any other."""
        holding = [root for root in self.roots.values() if is_under(path, root.folder)]
        return max(holding, key=lambda root: (root.is_workspace_folder, len(root.folder)), default=None)

    def roots_to_ask(self, path: str) -> Iterator[Root]:
        """Those whose projects use a file, or else the one that holds it. This may wait for an evaluation."""
        owner = self.root_of(path)
        folders = [root for root in self.roots.values() if root.is_workspace_folder]
        is_used = False
        if folders != [owner]:
            for root in sorted(folders, key=lambda root: root is not owner):
                if path in self.ask(root, files_used):
                    is_used = True
                    yield root
        if owner and not is_used:
            yield owner

    def configure(self, root: Root, values: Mapping[str, Any]) -> None:
        if values != root.editor_settings:
            root.editor_settings = values
            self.refresh(root)

    def edit(self, path: str, text: str | None) -> None:
        """None closes the document. Any file may be edited: a project can include one of any name, from anywhere."""
        with self._lock:
            root = self.root_of(path)
            if root is None and text is not None and (is_code(path) or self._names.is_build_file(path)):
                root = self.add_folder(self._home_of(path), is_workspace_folder=False)
            before = root.snapshot.files.read(path) if root else self.documents.get(path)
            self.documents = {other: source for other, source in self.documents.items() if other != path}
            if text is not None:
                self.documents[path] = before if before and before.text == text else Source(path, text)
            for other in self.roots.values():
                if may_hold_settings(path):
                    self.refresh(other)
                else:
                    self._replace(other, other.snapshot.after(unsaved=self.documents))
            in_use = set(map(self.root_of, self.documents))
            for other in self.roots.values():
                if not other.is_workspace_folder and other not in in_use:
                    self.remove_folder(other.folder)

    def refresh(self, root: Root) -> None:
        """Takes a new look at the disk and the settings."""
        with self._lock:
            snapshot = root.snapshot.after(unsaved=self.documents, look_again=True)
            files, folder = snapshot.files, root.folder
            layers = file_layer(folder, files), editor_layer(root.editor_settings, folder, files)
            given = read(layers, files, self._rules, self.folders_by_name)
            settings = given.settings
            if settings == GIVEN(snapshot).settings:
                settings = snapshot.settings  # an unknown name stays out, or all would be evaluated twice
            root.index.use_cache = settings.cache
            inputs = {PATHS: self._paths(root, files), SETTINGS: settings, GIVEN: given}
            self._replace(root, snapshot.after(inputs=inputs))
            self._look.set()

    def _paths(self, root: Root, files: Files) -> tuple[str, ...]:
        """A folder that is no project, such as a home folder, is not searched in depth."""
        if root.is_workspace_folder or self._is_project(root.folder, files):
            return (root.folder,)
        names = files.listing(root.folder).files[: limits.LOOSE_FILES] or ("-",)  # there is always a path
        return tuple(os.path.join(root.folder, name) for name in names)

    def _is_project(self, folder: str, files: Files) -> bool:
        is_marked = any(files.exists(os.path.join(folder, mark)) for mark in (*self._names.project, ".git"))
        return is_marked and folder != os.path.expanduser("~")

    def _home_of(self, path: str) -> str:
        """The folder to look at for a file that was opened on its own."""
        files = Files.on_disk()
        above = list(files.ancestors(os.path.dirname(path)))
        for folder in reversed(above):
            if any(files.exists(os.path.join(folder, name)) for name in self._names.project):
                return folder
        return next((folder for folder in above if self._is_project(folder, files)), above[0])

    def look_now(self) -> None:
        self._look.set()

    def _replace(self, root: Root, snapshot: Snapshot) -> None:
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
                    self._tidy()

    def _tidy(self) -> None:
        for root in self.roots.values():
            root.snapshot.forget_outdated()
        gc.collect()  # an outdated evaluation is full of cycles

    def _analyse(self, root: Root) -> None:
        """Only an evaluation tells which configurations and presets there are, so unknown ones are left out here."""
        snapshot = root.analysed = root.snapshot
        given = without_unknown_names(snapshot)
        if given.settings != snapshot.settings:
            with self._lock:
                if root.snapshot is not snapshot:
                    return
                snapshot = root.analysed = root.snapshot = snapshot.after(inputs={SETTINGS: given.settings})
        self.listener.analyse(snapshot, given.mistakes)

    def _watch_loop(self) -> None:
        rest = _POLL_SECONDS
        while not self._stopped:
            self._look.wait(rest)
            self._look.clear()
            started = time.thread_time()
            for root in self.roots.values():
                self._guarded(self._watch, root)
            rest = min(max(_POLL_SECONDS, (time.thread_time() - started) * _REST_FACTOR), _LONGEST_REST_SECONDS)
            self._idle.wait(_WAIT_FOR_ANALYSIS_SECONDS)  # or a running build would cancel every analysis
        self._worker.stop()  # it may have been started just as the workspace was closed

    def _watch(self, root: Root) -> None:
        if root.snapshot.disk_has_changed():
            self.refresh(root)
        index, paths = root.index, candidates(root.snapshot)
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
            self._replace(root, root.snapshot.after(inputs={INDEX: root.index.read_so_far()}))
