"""The real server, over stdio."""

import asyncio
import contextlib
import json
import os
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from harness import CULENS, HEADER
from lsp_client import WHOLE, actions, alarms, change, hover, says, show, start, until

TYPO = HEADER + "add_compile_options(-DA=é😀 -line-info) #\f\nadd_library(t kernel.cu)\n"


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 31), ("utf-16", 28), ("utf-32", 27)])
async def test_diagnostic_and_quick_fix_in_each_encoding(client, folder, encoding, column):
    path = folder.write("CMakeLists.txt", HEADER) / "CMakeLists.txt"
    await start(client, folder, general=types.GeneralClientCapabilities(position_encodings=[encoding]))
    show(client, path, TYPO)
    (diagnostic,) = await until(lambda: alarms(client, path))
    assert (diagnostic.code, diagnostic.range.start) == ("misspelled-flag", types.Position(2, column))
    fix, ignore = [action for action in await actions(client, path) if action.diagnostics[0].code == "misspelled-flag"]
    assert fix.is_preferred and list(fix.edit.changes[path.as_uri()]) == [types.TextEdit(diagnostic.range, "-lineinfo")]
    assert ignore.edit.changes[path.as_uri()][0].new_text == "  # culens: ignore[misspelled-flag]"
    assert "CUDA source" in await hover(client, path, 3, 12)
    client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(path.as_uri())))
    await until(lambda: not alarms(client, path))


async def test_an_edit_changes_the_findings_of_other_files(client, folder):
    folder.cmake(
        "add_subdirectory(gpu)\n--- gpu/CMakeLists.txt\nadd_compile_options(${mine} -lineinfo)\nadd_library(t ../kernel.cu)"
    )
    top, inner = folder / "CMakeLists.txt", folder / "gpu/CMakeLists.txt"
    await start(client, folder)
    show(client, top)
    change(client, top, HEADER + "set(mine $<$<CONFIG:Debug>:-G>)\nadd_subdirectory(gpu)")
    assert [d.code for d in await until(lambda: alarms(client, inner))] == ["debug-overrides-lineinfo"]
    change(client, top, top.read_text(), 3)
    await until(lambda: not alarms(client, inner))


async def test_edits_faster_than_analysis_leave_nothing_stale(client, folder):
    path = folder.cmake("") / "CMakeLists.txt"
    await start(client, folder)
    show(client, path)
    for version in range(2, 80):
        change(
            client,
            path,
            HEADER
            + "\n" * version
            + "foreach(i RANGE 3000)\nendforeach()\nadd_compile_options(-G0)\nadd_library(t k.cu)",
            version,
        )
    await until(lambda: [d.range.start.line for d in alarms(client, path)] == [83])
    await asyncio.sleep(0.3)
    assert [d.range.start.line for d in alarms(client, path)] == [83]


async def test_fix_all(client, folder):
    path = (
        folder.cmake("add_compile_options(-line-info)\nadd_compile_options(-w -deviceemu)\nadd_library(t kernel.cu)\n")
        / "CMakeLists.txt"
    )
    await start(client, folder)
    show(client, path)
    (action,) = await actions(client, path, ["source.fixAll"])
    assert [edit.new_text for edit in action.edit.changes[path.as_uri()]] == [
        "add_compile_options(-lineinfo)\nadd_compile_options(-w)\n"
    ]


async def test_verdicts_follow_rebuilds_with_no_file_watcher(client, folder):
    path = folder.stock("kernel.cu") / "kernel.cu"
    await start(client, folder, window=types.WindowClientCapabilities(work_done_progress=True))
    show(client, path)
    await says(client, path, "unknown")
    folder.sh("mkdir out && nvcc -c kernel.cu -o out/k.o")
    await says(client, path, "no")
    folder.sh("nvcc -c -G kernel.cu -o out/k.o")
    await says(client, path, "yes")
    (hint,) = await client.text_document_inlay_hint_async(
        types.InlayHintParams(types.TextDocumentIdentifier(path.as_uri()), WHOLE)
    )
    assert (hint.position, hint.label) == (types.Position(0, 21), "line info: yes (-G)")
    (status,) = await client.workspace_execute_command_async(types.ExecuteCommandParams("culens.server.status"))
    assert [(build["label"], build["kernels"], build["withLineInfo"]) for build in status["builds"]] == [
        ("out/k.o", 1, 1)
    ]
    await until(
        lambda: any(
            isinstance(step, types.WorkDoneProgressEnd) for steps in client.progress_reports.values() for step in steps
        )
    )
    folder.sh("truncate -s 3000 out/k.o")
    await says(client, path, "unknown")


async def test_a_quick_fix_on_a_kernel_edits_cmake(client, folder):
    folder.cmake(
        "add_library(t kernel.cu)\nadd_executable(app main.cu)\ntarget_compile_options(app PUBLIC -lineinfo)\ntarget_link_libraries(app t)"
    ).build()
    await start(client, folder)
    show(client, folder / "kernel.cu")
    assert [d.code for d in await until(lambda: alarms(client, folder / "kernel.cu"))] == ["kernel-without-lineinfo"]
    fix = (await actions(client, folder / "kernel.cu"))[0]
    assert "target_compile_options(t PRIVATE" in fix.edit.changes[(folder / "CMakeLists.txt").as_uri()][0].new_text


async def test_a_file_opened_alone_finds_its_root(client, folder):
    folder.cmake("add_compile_options(-G)\nadd_subdirectory(gpu)\n--- gpu/CMakeLists.txt\nadd_library(t ../kernel.cu)")
    await start(client)
    show(client, folder / "gpu/CMakeLists.txt")
    await until(lambda: alarms(client, folder / "CMakeLists.txt"))


async def test_settings_apply_at_once(client, folder):
    path = folder.write("CMakeLists.txt", TYPO) / "CMakeLists.txt"
    await start(client, folder)
    await until(lambda: alarms(client, path))
    client.workspace_did_change_configuration(
        types.DidChangeConfigurationParams({"culens": {"ignore": ["misspelled-flag"]}})
    )
    await until(lambda: not alarms(client, path))


async def test_malformed_messages_and_odd_documents(client, folder):
    path = folder.stock("kernel.cu") / "kernel.cu"
    await start(client, folder)
    body = json.dumps(
        {"jsonrpc": "2.0", "id": "bad", "method": "textDocument/hover", "params": {"position": 3}}
    ).encode()
    client.protocol._request_futures["bad"] = reply = asyncio.get_running_loop().create_future()
    for message in (b"{not json", b"[]", body):
        client.protocol.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(message), message))
    with pytest.raises(JsonRpcException):
        await asyncio.wait_for(reply, 30)
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem("untitled:1", "cmake", 1, "set("))
    )
    show(client, folder / "never/saved.cu", path.read_text())
    await says(client, folder / "never/saved.cu", "unknown")
    assert await hover(client, path, 500, 500) == await hover(client, folder / "absent.cu") == ""
    assert client.messages == []


@pytest.mark.parametrize("ending", ["kill", "close"])
def test_no_process_is_left_behind(folder, ending):
    folder.sh("nvcc -c kernel.cu")
    server = subprocess.Popen([CULENS], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True)
    first = {"id": 1, "method": "initialize", "params": {"rootUri": folder.path.as_uri(), "capabilities": {}}}
    for message in (first, {"method": "initialized", "params": {}}):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()

    def wait_for(count):
        for _ in range(1500):
            running = 0
            for status in Path("/proc").glob("[0-9]*/stat"):
                with contextlib.suppress(OSError):
                    state, _, group, *_ = status.read_text().rpartition(")")[2].split()
                    running += state != "Z" and int(group) == server.pid
            if running == count:
                return True
            time.sleep(0.02)
        return False

    assert wait_for(2)
    os.kill(server.pid, 9) if ending == "kill" else server.stdin.close()
    assert wait_for(0)
    server.wait()


async def test_an_edit_to_an_included_file_of_any_name(client, folder):
    folder.cmake("include(flags.inc)\nadd_library(t kernel.cu)\n--- flags.inc\nadd_compile_options(-G0)\n")
    path = folder / "flags.inc"
    await start(client, folder)
    show(client, path)
    assert [d.code for d in await until(lambda: alarms(client, path))] == ["removed-flag"]
    assert "Write -G, for Debug only" in [action.title for action in await actions(client, path)]
    change(client, path, "add_compile_options(-w)\n")
    await until(lambda: not alarms(client, path))
    change(client, path, "add_compile_options(-G)\n", 3)
    assert [d.code for d in await until(lambda: alarms(client, path))] == ["device-debug-in-release"]
    change(client, path, "add_compile_options(-G) # culens: ignore[device-debug-in-release]\n", 4)
    await until(lambda: not alarms(client, path))


async def test_saves_and_watched_files_are_taken(client, folder):
    path = folder.cmake("add_library(t kernel.cu)") / "CMakeLists.txt"
    await start(client, folder)
    folder.write("CMakeLists.txt", TYPO)
    client.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(path.as_uri())))
    event = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
    client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await until(lambda: alarms(client, path))
    await hover(client, path)
    assert client.log_messages == client.messages == []


VERSIONED = types.WorkspaceClientCapabilities(
    workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True)
)


async def actions_on_the_kernel(client, path):
    """Untyped, since lsprotocol takes a code action that has a command for a bare command."""
    client.protocol.get_result_type = lambda method: None
    place = types.Range(types.Position(0, 18), types.Position(0, 18))
    params = types.CodeActionParams(types.TextDocumentIdentifier(path.as_uri()), place, types.CodeActionContext([]))
    found = await client.text_document_code_action_async(params)
    del client.protocol.get_result_type
    return json.loads(json.dumps(found), object_hook=lambda fields: SimpleNamespace(**fields))


async def test_any_kernel_can_be_given_lines_in_one_step(client, folder):
    folder.cmake("add_library(t kernel.cu other.cu)\n").build()
    source, lists = folder / "kernel.cu", folder / "CMakeLists.txt"
    await start(client, folder, workspace=VERSIONED)
    show(client, source)
    await says(client, source, "no")
    lines, debug = await actions_on_the_kernel(client, source)
    assert lines.title == "Add line info: add -lineinfo to kernel.cu in Release (edits CMakeLists.txt)"
    assert debug.title == "Debug this file: add -G to kernel.cu in Debug (edits CMakeLists.txt)"
    assert vars(lines.edit.documentChanges[0].textDocument) == {"uri": lists.as_uri(), "version": None}

    show(client, lists)
    change(client, lists, "# a new line\n" + lists.read_text(), 7)
    lines, _ = await actions_on_the_kernel(client, source)
    ((edit,),) = (document.edits for document in lines.edit.documentChanges)
    assert (lines.edit.documentChanges[0].textDocument.version, edit.range.start.line) == (7, 3)
    await client.workspace_execute_command_async(
        types.ExecuteCommandParams(lines.command.command, lines.command.arguments)
    )
    assert (await until(lambda: client.messages))[0].message.endswith(
        "Save CMakeLists.txt, and then run: cmake --build build"
    )

    edited = lists.read_text().rstrip() + edit.newText
    change(client, lists, edited, 8)
    said = await hover(client, source)
    assert "save CMakeLists.txt" in said and "rebuild" not in said
    assert [action.title[:5] for action in await actions_on_the_kernel(client, source)] == ["Debug"]
    folder.write("CMakeLists.txt", edited)

    async def says_rebuild():
        return "rebuild" in await hover(client, source)

    await until(says_rebuild)


async def test_the_action_names_the_projects_own_switch(client, folder):
    folder.cmake('option(LINES "" OFF)\nif(LINES)\nadd_compile_options(-lineinfo)\nendif()\nadd_library(t kernel.cu)')
    await start(client, folder)
    show(client, folder / "kernel.cu")
    lines, _ = await actions_on_the_kernel(client, folder / "kernel.cu")
    assert (lines.title, hasattr(lines, "edit")) == ("Add line info: configure with -DLINES=ON", False)


async def test_fix_all_leaves_what_is_unsafe_and_names_other_files(client, folder):
    folder.cmake(
        'set(CMAKE_CUDA_ARCHITECTURES 60 80)\nstring(APPEND CMAKE_CUDA_FLAGS " -lineinfo")\nadd_library(t kernel.cu)\n'
        + "include(more.cmake)\n--- more.cmake\nset(CMAKE_CUDA_FLAGS -w)\n"
    )
    await start(client, folder)
    (action,) = await actions(client, folder / "CMakeLists.txt", ["source.fixAll"])
    assert action.title.endswith("(also edits more.cmake)")
    assert [edit.range.start.line for edit in action.edit.changes[(folder / "CMakeLists.txt").as_uri()]] == [3]
