"""Files outside the workspace's folder, and workspaces of several folders."""

import pytest
from lsprotocol import types

from harness import HEADER, Folder
from lsp_client import actions, alarms, change, hover, says, show, start, until

USES_COMMON = "include(../common/flags.cmake)\nadd_library(t kernel.cu)\n"


@pytest.fixture
def common(folder):
    return Folder(folder.path.parent / "common").write("flags.cmake", "add_compile_options(-line-info)\n")


def remove(client, folder):
    event = types.WorkspaceFoldersChangeEvent([], [types.WorkspaceFolder(folder.path.as_uri(), "w")])
    client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))


@pytest.mark.parametrize("is_in_the_workspace", [False, True])
async def test_an_included_file_has_findings_hovers_and_fixes(client, folder, common, is_in_the_workspace):
    path = common / "flags.cmake"
    await start(client, folder.cmake(USES_COMMON), *[common] * is_in_the_workspace)
    assert [d.code for d in await until(lambda: alarms(client, path))] == ["misspelled-flag"]
    show(client, path)
    for only in (["quickfix"], ["source.fixAll"]):
        (edit,) = (await actions(client, path, only))[0].edit.changes[path.as_uri()]
        assert "-lineinfo" in edit.new_text
    change(client, path, "add_compile_options(-lineinfo)\n")
    await until(lambda: not alarms(client, path))
    assert "kernel.cu" in await hover(client, path, 0, 22)
    change(client, path, path.read_text(), 3)
    await until(lambda: alarms(client, path))
    remove(client, folder)
    await until(lambda: not alarms(client, path))
    assert client.log_messages == []


async def test_two_folders_that_read_one_file_report_it_once(client, folder, common):
    second = Folder(folder.path.parent / "second").cmake(USES_COMMON + "target_compile_options(t PRIVATE -G0)")
    path = common / "flags.cmake"
    folder.write(".culens.toml", 'ignore = ["removed-flag"]')
    common.write("flags.cmake", "add_compile_options(-line-info)\nadd_compile_options(-deviceemu)\n")
    await start(client, folder.cmake(USES_COMMON), second)
    await until(lambda: [d.code for d in alarms(client, path)] == ["misspelled-flag", "removed-flag"])
    preferred = [action for action in await actions(client, path) if action.is_preferred]
    assert [action.diagnostics[0].code for action in preferred] == ["misspelled-flag", "removed-flag"]
    remove(client, second)
    await until(lambda: [d.code for d in alarms(client, path)] == ["misspelled-flag"])
    await until(lambda: not alarms(client, second / "CMakeLists.txt"))


async def test_nested_folders(client, folder):
    inner = Folder(folder / "gpu").cmake("add_library(t kernel.cu)\ntarget_compile_options(t PRIVATE -line-info)")
    inner.write("extra.cmake", "add_compile_options(-deviceemu)")
    await start(client, folder.cmake("include(gpu/extra.cmake)\nadd_subdirectory(gpu)"), inner)
    await until(lambda: alarms(client, inner / "extra.cmake") and alarms(client, inner / "CMakeLists.txt"))
    titles = [action.title for action in await actions(client, inner / "CMakeLists.txt")]
    assert titles.count("Write -lineinfo") == 1
    assert [len(alarms(client, inner / name)) for name in ("extra.cmake", "CMakeLists.txt")] == [1, 1]


async def test_a_directory_added_from_outside_is_judged_as_a_part_even_when_open(client, folder, common):
    text = "add_library(t kernel.cu)\ntarget_compile_options(t PRIVATE -line-info)\n"
    path = common.write("CMakeLists.txt", text).stock(text) / "CMakeLists.txt"
    await start(client, folder.cmake("add_subdirectory(../common common)"))
    assert [d.code for d in await until(lambda: alarms(client, path))] == ["misspelled-flag"]
    show(client, path)
    change(client, path, text.replace("-line-info", "-G"))
    await until(lambda: [d.code for d in alarms(client, path)] == ["device-debug-in-release"])
    folder.write("CMakeLists.txt", HEADER)
    await until(lambda: "device-debug-in-release" not in [d.code for d in alarms(client, path)])


async def test_a_kernel_outside_gets_the_verdict_of_the_folder_that_builds_it(client, folder, common):
    path = common.stock("kernel.cu") / "kernel.cu"
    folder.write(
        "CMakeLists.txt", HEADER + "add_compile_options(-lineinfo)\nadd_library(t ../common/kernel.cu)"
    ).build()
    await start(client, folder)
    show(client, path)
    await says(client, path, "yes")
