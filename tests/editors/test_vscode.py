import json
import os
import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect

from editors.workbench import workbench
from harness import CULENS, REPOSITORY, Folder, run

KERNEL = "__global__", "blur"
WITHOUT_CULENS = os.pathsep.join(entry for entry in os.get_exec_path() if not shutil.which("culens", path=entry))


def test_from_the_first_use_to_a_changed_verdict(example, tmp_path):
    """With nothing but the VSIX and a Python."""
    with workbench(
        tmp_path, example.path, {}, path=f"{Path(sys.base_prefix, 'bin')}{os.pathsep}{WITHOUT_CULENS}"
    ) as code:
        code.page.get_by_role("button", name="Install", exact=True).click()
        code.shows(".notification-toast", "Installing culens")
        code.status_is("Release (build): 1 of 2 kernels with line info")

        code.page.locator(".pane-header", has_text="Kernels").click()
        code.page.locator(".monaco-list-row", has_text="line info: no").click()
        code.shows(".tab.active", "filters.cu")
        code.shows(".view-line", "line info: no")
        code.hover(*KERNEL, "Line info: no")
        code.screenshot("kernel")

        code.open("CMakeLists.txt")
        code.page.locator(".squiggly-warning").wait_for()
        code.hover("add_library", "filters", "options do not flow to dependencies")
        code.screenshot("finding")
        code.popup(lambda: code.page.keyboard.press("Control+."), ".action-widget", "Add -lineinfo to target filters")
        code.screenshot("quick-fix")
        code.page.keyboard.press("Enter")
        code.shows(".view-line", "target_compile_options(filters")
        expect(code.page.locator(".squiggly-warning")).to_have_count(0)
        code.page.keyboard.press("Control+s")
        expect(code.page.locator(".tab.dirty")).to_have_count(0)

        example.sh("cmake --build build")
        code.status_is("2 of 2 kernels with line info")
        code.open("filters.cu")
        code.shows(".view-line", "line info: yes")
        code.hover("return row", "row", "inlined at filters.cu:10")
        code.screenshot("body")

        code.command("culens: Restart the Server")
        code.command("culens: Show the Log")
        code.shows(".output-view .view-line", "Starting")
        code.status_is("2 of 2 kernels with line info")
        code.command("culens: Explain a Rule")
        code.pick("bypassed-flags")
        code.shows(".tab.active", "bypassed-flags.md")


def stand_in_for_cmake_tools(folder, tree):
    manifest = {
        "name": "cmake-tools",
        "publisher": "ms-vscode",
        "version": "1.0.0",
        "main": "main.js",
        "engines": {"vscode": "^1.91.0"},
        "activationEvents": ["onStartupFinished"],
    }
    folder.write("package.json", json.dumps(manifest)).write("main.js", f"""
        const never = () => ({{ dispose() {{}} }});
        const project = {{ getBuildDirectory: async () => {json.dumps(str(tree))}, getActiveBuildType: async () => "Debug", onCodeModelChanged: never }};
        exports.activate = () => ({{ getApi: () => ({{ onActiveProjectChanged: never, getProject: async (uri) => uri.path.endsWith("project") ? project : undefined }}) }});
    """)  # fmt: skip
    run(
        REPOSITORY / "node_modules/.bin/vsce",
        "package",
        "--no-dependencies",
        "--allow-missing-repository",
        "--skip-license",
        "-o",
        "stand-in.vsix",
        cwd=folder.path,
    )
    return folder / "stand-in.vsix"


def test_builds_settings_and_several_folders(example, tmp_path):
    example.build("Debug", "-DCMAKE_CUDA_FLAGS=-G", tree="../elsewhere").sh("touch build/app")
    second = Folder(tmp_path / "second").cmake("add_compile_options(-G0)\nadd_library(t kernel.cu)")
    workspace = tmp_path / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(example.path)}, {"path": str(second.path)}]}))
    tools = stand_in_for_cmake_tools(Folder(tmp_path / "tools"), tmp_path / "elsewhere")
    with workbench(tmp_path, workspace, {}, extensions=[tools]) as code:
        code.status_is("Debug (")
        code.page.locator(".statusbar-item", has_text="kernels with line info").click()
        code.pick("Release (build)")
        code.status_is("Release (build): 1 of 2")

        code.command("View: Focus Problems")
        code.shows(".markers-panel", "nvcc no longer has -G0")
        second.write(".vscode/settings.json", json.dumps({"culens.ignore": ["removed-flag"]}))
        expect(code.page.locator(".markers-panel")).not_to_contain_text("-G0")
        code.shows(".markers-panel", "options do not flow")


def test_an_untrusted_workspace_cannot_name_a_program(example, tmp_path):
    program = example.write("evil", f"#!/bin/sh\ntouch '{tmp_path}/ran'\n") / "evil"
    program.chmod(0o755)
    example.write(
        ".vscode/settings.json", json.dumps({"culens.server.path": str(program), "culens.server.python": str(program)})
    )
    with workbench(tmp_path, example.path, {"culens.server.path": CULENS}, path=WITHOUT_CULENS, trusted=False) as code:
        code.status_is("Restricted Mode")
        code.status_is("1 of 2 kernels with line info")
    assert not (tmp_path / "ran").exists()


def test_no_python_and_a_failed_install_say_what_to_do(folder, tmp_path):
    python = folder.stock("kernel.cu").write("../python", "#!/bin/sh\nexit 1\n") / "../python"
    python.chmod(0o755)
    with workbench(tmp_path, folder.path, {"culens.server.python": str(python)}, path=WITHOUT_CULENS) as code:
        code.page.get_by_role("button", name="Install", exact=True).click()
        code.shows(".notification-toast", "Python 3.11 or newer was not found")
        code.shows(".output-view .view-line", "was not found")
        python.write_text('#!/bin/sh\n[ "$2" = -c ]\n')
        code.command("culens: Install the Server")
        code.shows(".notification-toast", "python3-venv")
