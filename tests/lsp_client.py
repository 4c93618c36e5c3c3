"""What an editor does, for the tests of the server."""

import asyncio

from lsprotocol import types

WHOLE = types.Range(types.Position(0, 0), types.Position(999, 0))


async def start(client, *folders, **capabilities):
    listed = [types.WorkspaceFolder(folder.path.as_uri(), "w") for folder in folders]
    await client.initialize_session(
        types.InitializeParams(types.ClientCapabilities(**capabilities), workspace_folders=listed)
    )


async def until(ask):
    async with asyncio.timeout(30):
        while not (answer := await value if asyncio.iscoroutine(value := ask()) else value):
            await asyncio.sleep(0.02)
    return answer


def show(client, path, text=None):
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(path.as_uri(), "plaintext", 1, text or path.read_text()))
    )


def change(client, path, text, version=2):
    document = types.VersionedTextDocumentIdentifier(version, path.as_uri())
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(document, [types.TextDocumentContentChangeWholeDocument(text)])
    )


def alarms(client, path):
    return [d for d in client.diagnostics.get(path.as_uri(), []) if d.severity <= types.DiagnosticSeverity.Warning]


async def hover(client, path, line=0, character=18):
    found = await client.text_document_hover_async(
        types.HoverParams(types.TextDocumentIdentifier(path.as_uri()), types.Position(line, character))
    )
    return found.contents.value if found else ""


async def says(client, path, verdict):
    async def ask():
        return f"Line info: {verdict}" in await hover(client, path)

    await until(ask)


async def actions(client, path, only=None):
    context = types.CodeActionContext([], only)
    return await client.text_document_code_action_async(
        types.CodeActionParams(types.TextDocumentIdentifier(path.as_uri()), WHOLE, context)
    )
