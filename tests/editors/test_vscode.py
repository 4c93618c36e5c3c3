import json
import os
import sys
from pathlib import Path

from playwright.sync_api import expect

from editors.cmake_tools import project, stand_in
from editors.workbench import WITHOUT_CULENS, workbench
from harness import CULENS, Folder

KERNEL = "__global__", "blur"


def test_from_the_first_use_to_a_changed_verdict(example, tmp_path):
    """With nothing but the VSIX and a Python."""
    with workbench(
        tmp_path, example.path, {}, path=f"{Path(sys.base_prefix, 'bin')}{os.pathsep}{WITHOUT_CULENS}"
    ) as code:
        code.page.get_by_role("button", name="Install", exact=True).click()
        code.shows(".notification-toast", "Installing culens")
        code.status_is("Release (build): 1 of 2 kernels with line info")

        code.show_kernels()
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


def test_builds_settings_and_several_folders(example, tmp_path):
    example.build("Debug", "-DCMAKE_CUDA_FLAGS=-G", tree="../elsewhere").sh("touch build/app")
    second = Folder(tmp_path / "second").cmake("add_compile_options(-G0)\nadd_library(t kernel.cu)")
    workspace = tmp_path / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(example.path)}, {"path": str(second.path)}]}))
    tools = stand_in(tmp_path, project(example.path, {"debug": (tmp_path / "elsewhere", "Debug")}, presets=False))
    with workbench(tmp_path, workspace, {}, extensions=[tools]) as code:
        code.status_is("elsewhere): 2 of 2")
        code.click_status("kernels with line info")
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
