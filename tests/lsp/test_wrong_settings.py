"""A wrong setting is shown where it is written, and costs only itself."""

import pytest
from lsprotocol import types

from harness import Folder
from lsp_client import alarms, change, hover, show, start, until

TWO_FAULTS = "add_compile_options(-G)\nadd_library(t kernel.cu)\ntarget_compile_options(t PRIVATE -line-info)\n"
BOTH = ["device-debug-in-release", "misspelled-flag"]


def codes(client, folder):
    return [diagnostic.code for diagnostic in alarms(client, folder / "CMakeLists.txt")]


def marked(client, path, text=None):
    """The message for each marked piece of text."""
    lines = (text or path.read_text()).split("\n")
    return {
        lines[d.range.start.line][d.range.start.character : d.range.end.character]: d.message
        for d in client.diagnostics.get(path.as_uri(), [])
    }


def configure(client, **values):
    client.workspace_did_change_configuration(types.DidChangeConfigurationParams({"culens": values}))


@pytest.mark.parametrize("name", [".culens.toml", "pyproject.toml"])
async def test_each_is_marked_and_the_rest_applies(client, folder, name):
    table = "[tool.other]\npreset = 1\n[tool.culens]\n" * (name == "pyproject.toml")
    good = 'ignore = [\n  "misspelled-flag",  # "lost-flg"\n'
    wrong = '  "lost-flg", 7,\n]\nvendord = true\ncache = "no"\npreset = "ci"\nconfig = "Relase"\nselect = ["nil"]\n'
    path = folder.cmake(TWO_FAULTS).write(name, table + good + wrong + 'binaries = ["dist/*.so"]\n') / name
    await start(client, folder)
    found = await until(lambda: marked(client, path))
    assert set(found) == {'"lost-flg"', "7", "vendord", "cache", "preset", "config", '"nil"', '"dist/*.so"'}
    for text, meant in (('"lost-flg"', "lost-flag"), ("vendord", "vendored"), ("config", "Release")):
        assert f"did you mean '{meant}'?" in found[text]
    await until(lambda: codes(client, folder) == BOTH[:1])
    assert alarms(client, path) == client.messages == client.log_messages == []
    folder.write(name, table + 'config = "debug"\n')
    await until(lambda: not client.diagnostics[path.as_uri()] and codes(client, folder) == BOTH[1:])


async def test_unsaved_text_counts_and_a_syntax_error_costs_one_statement(client, folder):
    path = folder.cmake(TWO_FAULTS).write(".culens.toml", "# none\n") / ".culens.toml"
    await start(client, folder)
    show(client, path)
    await until(lambda: codes(client, folder) == BOTH)
    text = 'cache = true\nconfig = Debug\nignore = ["misspelled-flag"]\n'
    change(client, path, text)
    await until(lambda: codes(client, folder) == BOTH[:1])
    assert await until(lambda: marked(client, path, text)) == {"config = Debug": "not valid TOML: invalid value"}
    client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(path.as_uri())))
    await until(lambda: codes(client, folder) == BOTH and not client.diagnostics[path.as_uri()])


async def test_a_name_applies_once_the_project_has_it(client, folder):
    path = folder.cmake(TWO_FAULTS).write(".culens.toml", 'preset = "dev"') / ".culens.toml"
    await start(client, folder)
    await until(lambda: marked(client, path) and codes(client, folder) == BOTH)
    preset = '{"name": "dev", "cacheVariables": {"CMAKE_BUILD_TYPE": "Debug"}}'
    folder.write("CMakePresets.json", f'{{"version": 3, "configurePresets": [{preset}]}}')
    await until(lambda: not marked(client, path) and codes(client, folder) == BOTH[1:])


async def test_the_editors_own_get_a_message_each_time_they_go_wrong(client, folder):
    folder.cmake(TWO_FAULTS).write(".culens.toml", 'config = "Debug"')
    await start(client, folder)
    for count in (1, 2):
        configure(client, config="Relase", ignore=["misspelled-flag"])
        await until(lambda: codes(client, folder) == [] and len(client.messages) == count)  # noqa: B023
        configure(client, config="Relase")
        await until(lambda: codes(client, folder) == BOTH[1:])
        configure(client, config="Release", leadingBuild="not configured yet", leadingConfig="Asan")
        await until(lambda: codes(client, folder) == BOTH)
    await hover(client, folder / "CMakeLists.txt")
    assert ["did you mean 'Release'?" in shown.message for shown in client.messages] == [True, True]


async def test_vs_codes_settings_file_is_marked_if_it_holds_them(client, folder):
    text = '{\n  // "culens.ignore": ["lost-flg"]\n  "[cmake]": {"a": [1, {}]},\n  "culens.toolkit": "12.4",\n  "culens.ignore": ["misspelled-flag", /* , */ "lost-flg",],\n}'
    path = folder.cmake(TWO_FAULTS).write(".vscode/settings.json", text) / ".vscode/settings.json"
    await start(client, folder)
    configure(client, ignore=["misspelled-flag", "lost-flg"], toolkit="new")
    (diagnostic,) = await until(lambda: client.diagnostics.get(path.as_uri()))
    assert (diagnostic.range.start.line, list(marked(client, path))) == (4, ['"lost-flg"'])
    (shown,) = await until(lambda: client.messages)
    assert "'toolkit' must be a CUDA version" in shown.message
    configure(client)
    await until(lambda: not marked(client, path))


async def test_a_path_may_start_at_another_folder_of_the_workspace(client, folder):
    products = Folder(folder.path.parent / "products")
    products.sh("nvcc -c -lineinfo kernel.cu && rm kernel.cu")
    path = folder.stock("kernel.cu").write(".culens.toml", 'binaries = ["${workspaceFolder:out}/*.o"]') / ".culens.toml"
    await start(client, folder)
    assert "unknown variable" in str(await until(lambda: marked(client, path)))
    added = types.WorkspaceFoldersChangeEvent([types.WorkspaceFolder(products.path.as_uri(), "out")], [])
    client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(added))
    await until(lambda: not marked(client, path))

    async def names_it():
        return "products/kernel.o" in await hover(client, folder / "kernel.cu")

    await until(names_it)
