"""What a client can ask for in `initializationOptions`."""

import asyncio

from lsprotocol import types

from harness import kernel
from lsp_client import alarms, change, show, until


async def start_with(client, folder, **options):
    """Returns a list that grows with each `culens/changed`."""
    notices = []
    client.feature("culens/changed")(lambda params: notices.append(params))
    folders = [types.WorkspaceFolder(folder.path.as_uri(), "w")]
    await client.initialize_session(
        types.InitializeParams(types.ClientCapabilities(), initialization_options=options, workspace_folders=folders)
    )
    return notices


async def kernel_lines(client):
    files = await client.workspace_execute_command_async(types.ExecuteCommandParams("culens.server.kernels"))
    return [row["line"] for file in files for row in file["kernels"]]


async def test_only_an_edit_that_changes_a_row_is_announced(client, folder):
    path, text = folder.stock("kernel.cu") / "kernel.cu", kernel("scale")
    notices = await start_with(client, folder, notifyChanges=True)
    show(client, path)
    await until(lambda: notices)
    assert await kernel_lines(client) == [1]

    # A slow typist, who moves no kernel. The pauses only give a needless notice the time to come.
    for version in range(2, 6):
        change(client, path, f"{text}// {version}", version)
        await asyncio.sleep(0.5)
    assert len(notices) == 1

    change(client, path, "\n\n" + text, 6)
    await until(lambda: len(notices) == 2)
    assert await kernel_lines(client) == [3]

    client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(path.as_uri())))
    await until(lambda: len(notices) == 3)
    assert await kernel_lines(client) == [1]


async def test_a_finding_links_to_its_rule_if_it_has_one(client, folder):
    folder.cmake("add_compile_options(-G0)\nadd_library(t kernel.cu)").write(".culens.toml", "nonsense = 1\n")
    await start_with(client, folder, ruleLink="help:{rule}")
    (finding,) = await until(lambda: alarms(client, folder / "CMakeLists.txt"))
    (mistake,) = await until(lambda: client.diagnostics.get((folder / ".culens.toml").as_uri()))
    assert (finding.code_description.href, mistake.code_description) == ("help:removed-flag", None)
