"""One client's documents and diagnostics. Its methods run on the event loop, except those of `Listener`."""

import asyncio
import contextlib
import os
import traceback
import uuid
from collections.abc import Callable, Coroutine
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from culens.errors import InputError
from culens.lsp import features
from culens.lsp.convert import Converter, path_of
from culens.queries.snapshot import Snapshot
from culens.report import manual, overview
from culens.report.terminal import printable
from culens.rules.check import Bug, Checked, check
from culens.systems.registry import SYSTEMS
from culens.text.source import Source
from culens.workspace.binaries import built
from culens.workspace.live import Workspace

T = TypeVar("T")

CHANGED = "culens/changed"


class Session:
    def __init__(self, server: LanguageServer, params: types.InitializeParams) -> None:
        self.server = server
        self.loop = asyncio.get_running_loop()
        self.capabilities = params.capabilities
        options = params.initialization_options
        self.options: dict[str, Any] = options if isinstance(options, dict) else {}
        encoding = server.workspace.position_encoding or "utf-16"
        takes_versions = bool(self.supports("workspace.workspace_edit.document_changes"))
        self.convert = Converter(str(getattr(encoding, "value", encoding)), takes_versions)
        self.workspace = Workspace(self, SYSTEMS)
        settings = self.options.get("settings")
        self.workspace.default_settings = settings if isinstance(settings, dict) else {}
        self._proving = ThreadPoolExecutor(1)
        """Proofs can be slow. They take turns here, and never keep a hover waiting for a thread."""
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}
        self._seen: dict[str, object] = {}
        self._problems: set[str] = set()
        self._progress: asyncio.Future[str] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or ""]
        self.change_folders(uris, [])

    def supports(self, capability: str) -> Any:
        value: Any = self.capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def change_folders(self, added: list[str], removed: list[str]) -> None:
        for folder in filter(None, map(path_of, removed)):
            self.workspace.remove_folder(folder)
        for folder in filter(None, map(path_of, added)):
            self.workspace.add_folder(folder)
        for path, source in self.workspace.documents.items():
            self.workspace.edit(path, source.text)
        self._withdraw_orphans()
        self.configure(None)

    def configure(self, pushed: Any) -> None:
        if self.supports("workspace.configuration"):
            self._start(self._pull_settings())
        elif isinstance(pushed, dict) and isinstance(pushed.get("culens"), dict):
            self.workspace.default_settings = pushed["culens"]
            for root in self.workspace.roots.values():
                self.workspace.configure(root, pushed["culens"])

    async def _pull_settings(self) -> None:
        roots = list(self.workspace.roots.values())
        items = [types.ConfigurationItem(self.convert.uri(root.folder), "culens") for root in roots]
        with contextlib.suppress(Exception):  # a client that cannot answer keeps the settings that it started with
            answers = await self.server.workspace_configuration_async(types.ConfigurationParams(items))
            for root, values in zip(roots, answers, strict=False):
                self.workspace.configure(root, {**self.workspace.default_settings, **(values or {})})

    def edit(self, uri: str, text: str | None, version: int | None) -> None:
        path = path_of(uri)
        if path is None:
            return
        roots = len(self.workspace.roots)
        self.convert.uris[path] = uri
        if text is None:
            self.convert.documents.pop(path, None)
        else:
            self.convert.documents[path] = text, version
        self.workspace.edit(path, text)
        if len(self.workspace.roots) > roots:
            self.configure(None)
        elif text is None:
            self._withdraw_orphans()

    async def _ask(
        self, uri: str, answer: Callable[[Snapshot, Source], T], threads: Executor | None = None
    ) -> T | None:
        path = path_of(uri)
        root = self.workspace.root_of(path) if path else None
        if path is None or root is None:
            return None

        def question(snapshot: Snapshot) -> T | None:
            source = snapshot.files.read(path)
            return None if source is None else answer(snapshot, source)

        try:
            return await self.loop.run_in_executor(threads, self.workspace.ask, root, question)
        except InputError as error:
            self.problem(str(error))
        except Exception:
            self.crashed(traceback.format_exc())
        return None

    async def hover(self, params: types.HoverParams) -> types.Hover | None:
        markdown = (self.supports("text_document.hover.content_format") or [None])[0] == types.MarkupKind.Markdown
        return await self._ask(
            params.text_document.uri,
            lambda snapshot, source: features.hover(snapshot, source, self.convert, params.position, markdown),
        )

    async def inlay_hints(self, params: types.InlayHintParams) -> list[types.InlayHint] | None:
        return await self._ask(
            params.text_document.uri,
            lambda snapshot, source: features.inlay_hints(snapshot, source, self.convert, params.range),
        )

    async def code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction] | None:
        from culens.lsp.actions import code_actions

        asked_at = self.convert.version(path_of(params.text_document.uri) or "")

        def answer(snapshot: Snapshot, source: Source) -> list[types.CodeAction]:
            if self.convert.version(source.path) != asked_at:  # its range means nothing any more
                return []
            return code_actions(snapshot, source, self.convert, params, self._report_bug)

        return await self._ask(params.text_document.uri, answer, self._proving)

    async def command(self, name: str, arguments: list[Any]) -> Any:
        if name == "tell":
            self._show(types.MessageType.Info, " ".join(map(str, arguments)))
            return None
        if name == "explain":
            if arguments:
                return manual.explanation(str(arguments[0]), SYSTEMS)
            return [{"name": rule, "summary": summary} for rule, summary in manual.index(SYSTEMS)]
        question = overview.status if name == "status" else overview.kernels_by_file
        roots = list(self.workspace.roots.values())
        answers: list[Any] = await asyncio.to_thread(lambda: [self.workspace.ask(root, question) for root in roots])
        return answers if name == "status" else [file for files in answers for file in files]

    def analyse(self, snapshot: Snapshot) -> None:
        self._soon(self._publish, snapshot, check(snapshot), built(snapshot))

    def indexing(self, path: str, share: float | None) -> None:
        if self.supports("window.work_done_progress"):
            self._soon(lambda: self._start(self._report_progress(path, share)))

    def problem(self, message: str) -> None:
        if message not in self._problems:
            self._problems.add(message)
            self._show(types.MessageType.Warning, message)

    def _show(self, kind: types.MessageType, message: str) -> None:
        text = printable(f"culens: {message}").replace("](", "] (")  # VS Code makes links of these
        self._soon(self.server.window_show_message, types.ShowMessageParams(kind, text))

    def crashed(self, details: str) -> None:
        self._soon(self.server.window_log_message, types.LogMessageParams(types.MessageType.Error, details))

    def _report_bug(self, bug: Bug) -> None:
        self.crashed(f"Internal error in {bug.where}:\n{''.join(traceback.format_exception(bug.error))}")

    def _soon(self, callback: Callable[..., Any], *arguments: Any) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self.loop.call_soon_threadsafe(callback, *arguments)

    def _publish(self, snapshot: Snapshot, checked: Checked, binaries: object) -> None:
        root = self.workspace.roots.get(snapshot.base)
        if root is None or root.snapshot is not snapshot:
            return
        for bug in checked.bugs:
            self._report_bug(bug)
        found: dict[str, list[types.Diagnostic]] = {path: [] for path in (*self._published, *self.workspace.documents)}
        for finding in checked.findings:
            found.setdefault(finding.span.path, []).append(self.convert.diagnostic(finding))
        for path, diagnostics in found.items():
            if self.workspace.root_of(path) is root:
                self._send(path, diagnostics)
        if self._seen.get(snapshot.base) is not binaries:
            self._seen[snapshot.base] = binaries
            if self.supports("workspace.inlay_hint.refresh_support"):
                self.server.workspace_inlay_hint_refresh(None)
            if self.options.get("notifyChanges"):
                self.server.protocol.notify(CHANGED, {})

    def _send(self, path: str, diagnostics: list[types.Diagnostic]) -> None:
        state = self.convert.version(path), diagnostics
        if self._published.get(path) != state:
            self._published[path] = state
            params = types.PublishDiagnosticsParams(self.convert.uri(path), diagnostics, state[0])
            self.server.text_document_publish_diagnostics(params)

    def _withdraw_orphans(self) -> None:
        for path in [path for path in self._published if self.workspace.root_of(path) is None]:
            self._send(path, [])

    async def _begin_progress(self) -> str:
        token = str(uuid.uuid4())
        await self.server.work_done_progress.create_async(token)
        self.server.work_done_progress.begin(
            token, types.WorkDoneProgressBegin("culens: reading kernels", percentage=0)
        )
        return token

    async def _report_progress(self, path: str, share: float | None) -> None:
        started = self._progress
        if started is None and share is not None:
            started = self._start(self._begin_progress())
        self._progress = None if share is None else started
        with contextlib.suppress(Exception):  # the client may refuse to show it
            token = await started if started else None
            if token and share is None:
                self.server.work_done_progress.end(token, types.WorkDoneProgressEnd())
                self.server.work_done_progress.tokens.pop(token, None)
            elif token and share is not None:
                name = printable(os.path.basename(path)).replace("](", "] (")
                self.server.work_done_progress.report(
                    token, types.WorkDoneProgressReport(message=name, percentage=int(share * 100))
                )
