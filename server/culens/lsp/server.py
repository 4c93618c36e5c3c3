"""Protocol wiring. The analysis is imported only after `initialize` has been answered."""

from __future__ import annotations

import gc
import logging
import sys
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidRequest, JsonRpcServerNotInitialized
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from culens import __version__

if TYPE_CHECKING:
    from culens.lsp.session import Session

COMMANDS = ("status", "kernels", "explain", "tell")
_ALLOCATIONS_BETWEEN_COLLECTIONS = 400_000
"""High, so that garbage is mostly collected in the pauses between edits."""
_THREAD_SWITCH_SECONDS = 0.001


class _Protocol(LanguageServerProtocol):
    """Answers the requests that pygls leaves unanswered, for which a client would wait for ever."""

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=(self._refusal(data["method"]) or error).to_response_error())
            raise

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        refusal = self._refusal(method) if method else None
        if refusal is None:
            super().handle_message(message)
        elif hasattr(message, "id"):
            self._send_response(message.id, error=refusal.to_response_error())
        elif method == types.EXIT:
            super().handle_message(message)

    def _refusal(self, method: str) -> JsonRpcException | None:
        """Why a message is out of turn."""
        if self._shutdown:
            return JsonRpcInvalidRequest("The server has been shut down.")
        if self._workspace is None and method != types.INITIALIZE:
            return JsonRpcServerNotInitialized("The server has not been initialized.")
        if self._workspace is not None and method == types.INITIALIZE:
            return JsonRpcInvalidRequest("The server has been initialized already.")
        return None


class Server(LanguageServer):
    parameters: types.InitializeParams
    is_shut_down = False
    status = 0

    @cached_property
    def session(self) -> Session:
        from culens.lsp.session import Session

        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, 1, 1)
        gc.enable()
        sys.setswitchinterval(_THREAD_SWITCH_SECONDS)  # so that a hover gets its turn during an analysis
        return Session(self, self.parameters)

    def close_session(self) -> None:
        if "session" in vars(self):
            self.session.close()

    def report_server_error(self, error: Exception, source: Any) -> None:
        if "parameters" in vars(self) and not self.is_shut_down:
            self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"{type(error).__name__}: {error}"))


def create() -> Server:
    # Full sync: pygls splits lines at form feeds too, which corrupts a document that is synced by ranges.
    server = Server(
        "culens", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full, protocol_cls=_Protocol
    )

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.parameters = params

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        server.session.workspace.look_now()

    @server.feature(types.SHUTDOWN)
    def shutdown(params: None) -> None:
        server.is_shut_down = True
        server.close_session()

    @server.feature(types.EXIT)
    def exiting(params: None) -> None:
        server.status = 0 if server.is_shut_down else 1

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.session.edit(params.text_document.uri, params.text_document.text, params.text_document.version)
        server.session.workspace.look_now()

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        for change in params.content_changes[-1:]:
            server.session.edit(params.text_document.uri, change.text, params.text_document.version)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.session.edit(params.text_document.uri, None, None)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        server.session.workspace.look_now()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def disk_changed(params: types.DidChangeWatchedFilesParams) -> None:
        server.session.workspace.look_now()

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configured(params: types.DidChangeConfigurationParams) -> None:
        server.session.configure(params.settings)

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(params: types.DidChangeWorkspaceFoldersParams) -> None:
        server.session.change_folders(params.event.added, params.event.removed)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        return await server.session.hover(params)

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint] | None:
        return await server.session.inlay_hints(params)

    kinds = [types.CodeActionKind.QuickFix, types.CodeActionKind.SourceFixAll]

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=kinds))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction] | None:
        return await server.session.code_actions(params)

    for name in COMMANDS:
        _add_command(server, name)
    return server


def _add_command(server: Server, name: str) -> None:
    @server.command(f"culens.server.{name}")
    async def command(*arguments: Any) -> Any:
        return await server.session.command(name, list(arguments))


def serve() -> int:
    """Returns when the client says `exit`, or goes away."""
    logging.disable(logging.CRITICAL)  # pygls would print tracebacks; errors go to the client's log instead
    if sys.stdin.isatty():
        print(
            "culens is waiting for an editor on standard input. For the command line, see culens --help.",
            file=sys.stderr,
        )
    server = create()
    server.start_io()
    server.close_session()
    return server.status
