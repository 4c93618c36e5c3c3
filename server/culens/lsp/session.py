"""One client's documents and diagnostics. Its methods run on the event loop, except those of `Listener`."""

import asyncio
import contextlib
import os
import traceback
import uuid
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from culens.errors import InputError
from culens.lsp import features
from culens.lsp.convert import Converter, path_of
from culens.lsp.diagnostics import Reports
from culens.lsp.overview import Overview
from culens.model.finding import Finding, Severity
from culens.queries.settings import Mistake
from culens.queries.snapshot import Snapshot
from culens.report import manual
from culens.report.terminal import printable
from culens.rules import not_analyzed, registry
from culens.rules.check import Bug, Checked, check
from culens.systems.registry import SYSTEMS
from culens.text.source import Source
from culens.workspace.binaries import built
from culens.workspace.live import Root, Workspace
from culens.workspace.named import missing_paths
from culens.workspace.used import files_used

T = TypeVar("T")

CHANGED = "culens/changed"
WRONG_SETTING = "wrong-setting"


class Session:
    def __init__(self, server: LanguageServer, params: types.InitializeParams) -> None:
        self.server = server
        self.loop = asyncio.get_running_loop()
        self.capabilities = params.capabilities
        options = params.initialization_options
        self.options: dict[str, Any] = options if isinstance(options, dict) else {}
        encoding = server.workspace.position_encoding or "utf-16"
        takes_versions = bool(self.supports("workspace.workspace_edit.document_changes"))
        rule_link = str(self.options.get("ruleLink") or "")
        self.convert = Converter(str(getattr(encoding, "value", encoding)), takes_versions, rule_link)
        self.workspace = Workspace(self, SYSTEMS, registry.NAMES)
        settings = self.options.get("settings")
        self.workspace.default_settings = settings if isinstance(settings, dict) else {}
        self._is_closed = False
        self._answering = ThreadPoolExecutor()
        """Not the loop's own threads, for which the exit would wait."""
        self._proving = ThreadPoolExecutor(1)
        """Proofs can be slow. They take turns here, and never keep a hover waiting for a thread."""
        self._reports = Reports(self.workspace)
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}
        self._seen: dict[str, object] = {}
        self._problems: set[str] = set()
        self._mistakes: dict[str, set[str]] = {}
        """What is wrong with the settings of each root just now."""
        self._progress: asyncio.Future[str] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._overview = Overview(self.workspace)
        if self.options.get("notifyChanges"):
            self._start(self._overview.watch(self._announce_change))
        self.change_folders(params.workspace_folders or [types.WorkspaceFolder(params.root_uri or "", "")], [])

    def close(self) -> None:
        """Nothing is sent after this."""
        self._is_closed = True
        self.workspace.close()
        for task in self._tasks:
            task.cancel()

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

    def change_folders(self, added: Sequence[types.WorkspaceFolder], removed: Sequence[types.WorkspaceFolder]) -> None:
        gone = [path for folder in removed if (path := path_of(folder.uri))]
        new = [(folder.name, path) for folder in added if (path := path_of(folder.uri))]
        staying = {name: path for name, path in self.workspace.folders_by_name.items() if path not in gone}
        self.workspace.folders_by_name = staying | dict(new)
        for path in gone:
            self.workspace.remove_folder(path)
        for root in self.workspace.roots.values():
            self.workspace.refresh(root)  # its settings may name another folder
        for _, path in new:
            self.workspace.add_folder(path)
        for path, source in self.workspace.documents.items():
            self.workspace.edit(path, source.text)
        self._send_diagnostics()
        self._overview.may_have_changed()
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
        roots = self.workspace.roots
        self.convert.uris[path] = uri
        if text is None:
            self.convert.documents.pop(path, None)
        else:
            self.convert.documents[path] = text, version
        self.workspace.edit(path, text)
        self._overview.edited()
        if self.workspace.roots.keys() - roots.keys():
            self.configure(None)
        elif text is None:
            self._send_diagnostics()

    async def _ask(
        self,
        uri: str,
        answer: Callable[[Snapshot, Source], T | None],
        combine: Callable[[Iterator[T]], T | None] = lambda answers: next(answers, None),
        threads: Executor | None = None,
    ) -> T | None:
        """`combine` gets the answer of each root that has one."""
        path = path_of(uri)
        if path is None:
            return None

        def question(snapshot: Snapshot) -> T | None:
            source = snapshot.files.read(path)
            return None if source is None else answer(snapshot, source)

        answers = (self.workspace.ask(root, question) for root in self.workspace.roots_to_ask(path))
        try:
            return await self.loop.run_in_executor(threads or self._answering, combine, filter(None, answers))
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
            lambda answers: next(answers, []),
        )

    async def code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction] | None:
        from culens.lsp.actions import code_actions, merged

        asked_at = self.convert.version(path_of(params.text_document.uri) or "")

        def answer(snapshot: Snapshot, source: Source) -> list[types.CodeAction]:
            if self.convert.version(source.path) != asked_at:  # its range means nothing any more
                return []
            return code_actions(snapshot, source, self.convert, params, self._report_bug)

        return await self._ask(params.text_document.uri, answer, merged, self._proving)

    async def command(self, name: str, arguments: list[Any]) -> Any:
        if name == "tell":
            self._show(types.MessageType.Info, " ".join(map(str, arguments)))
            return None
        if name == "explain":
            if arguments:
                return manual.explanation(str(arguments[0]), SYSTEMS)
            return [{"name": rule, "summary": summary} for rule, summary in manual.index(SYSTEMS)]
        return await self._overview.answer(name)

    def _announce_change(self) -> None:
        self.server.protocol.notify(CHANGED, {})
        self._refresh_inlay_hints()  # they say what the rows say

    def _refresh_inlay_hints(self) -> None:
        if self.supports("workspace.inlay_hint.refresh_support"):
            self.server.workspace_inlay_hint_refresh(None)

    def analyse(self, snapshot: Snapshot, mistakes: Sequence[Mistake]) -> None:
        checked = check(snapshot)
        # These are hints: errors and warnings are kept for what harms the build.
        hints = [Finding(WRONG_SETTING, Severity.INFO, span, message) for span, message in mistakes]
        if not_analyzed.NAME not in snapshot.settings.ignore:
            # The rule itself reports only those that stand in a file.
            in_no_file = [gap for gap in missing_paths(snapshot) if not os.path.isabs(gap.span.path)]
            hints += [Finding(not_analyzed.NAME, Severity.INFO, gap.span, gap.message) for gap in in_no_file]
        self._soon(self._publish, snapshot, checked, hints, files_used(snapshot), built(snapshot))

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
        def unless_closed() -> None:
            if not self._is_closed:
                callback(*arguments)

        with contextlib.suppress(RuntimeError):  # the loop has closed
            self.loop.call_soon_threadsafe(unless_closed)

    def _publish(
        self, snapshot: Snapshot, checked: Checked, hints: Sequence[Finding], used: frozenset[str], binaries: object
    ) -> None:
        root = self.workspace.roots.get(snapshot.base)
        if root is None or root.snapshot is not snapshot:
            return
        for bug in checked.bugs:
            self._report_bug(bug)
        self._show_new_mistakes(root, hints)
        in_files = [hint for hint in hints if os.path.isabs(hint.span.path)]
        self._reports.add(root, snapshot, [*checked.findings, *in_files], used)
        self._send_diagnostics()
        self._overview.may_have_changed()
        if self._seen.get(snapshot.base) is not binaries:
            self._seen[snapshot.base] = binaries
            self._refresh_inlay_hints()

    def _show_new_mistakes(self, root: Root, hints: Sequence[Finding]) -> None:
        """A setting that stands in no file gets a message, once for each time that it goes wrong."""
        if not root.is_workspace_folder and any(other.is_workspace_folder for other in self.workspace.roots.values()):
            return  # the editor's settings are meant for those
        self._mistakes = {folder: own for folder, own in self._mistakes.items() if folder in self.workspace.roots}
        known = set().union(*self._mistakes.values())
        self._mistakes[root.folder] = {hint.message for hint in hints}
        for hint in hints:
            if hint.message not in known and not os.path.isabs(hint.span.path):
                kind = types.MessageType.Warning if hint.rule == WRONG_SETTING else types.MessageType.Info
                self._show(kind, f"{root.snapshot.place(hint.span)}: {hint.message}")

    def _send_diagnostics(self) -> None:
        documents = [path for path in self.workspace.documents if self.workspace.root_of(path)]
        for path, findings in self._reports.merged((*self._published, *documents)):
            version, diagnostics = state = self.convert.version(path), list(map(self.convert.diagnostic, findings))
            if self._published.get(path) != state:
                self._published[path] = state
                params = types.PublishDiagnosticsParams(self.convert.uri(path), diagnostics, version)
                self.server.text_document_publish_diagnostics(params)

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
