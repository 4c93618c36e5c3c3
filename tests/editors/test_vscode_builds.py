"""The leading build: in the verdicts, the status bar, the picker and the Kernels view."""

import re

from playwright.sync_api import expect

from editors.cmake_tools import project, select, stand_in
from editors.workbench import workbench
from harness import Folder

ONLY_DEBUG_HAS_LINES = """
add_executable(app main.cu)
target_compile_options(app PRIVATE $<$<CONFIG:Debug>:-G>)
--- ramp.cuh
__device__ inline float ramp(float v) {
  return v * v + 3.0f;
}
--- main.cu
#include "ramp.cuh"
__global__ void start(float* p) { p[0] = ramp(p[1]); }
#ifndef NDEBUG
__global__ void verify(float* p) { p[0] = 0; }
#endif
int main() { start<<<1, 1>>>(nullptr); }
"""
NAMESAKES = """
#define BOTH(name) __global__ void name##_up(int* p) { *p = 1; } __global__ void name##_down(int* p) { *p = 2; }
__global__ void scale(float* p) { *p = 3; }
__global__ void scale(int* p) { *p = 4; }
namespace a { __global__ void shift(int* p) { *p = 5; } }
namespace b { __global__ void shift(int* p) { *p = 6; } }
BOTH(count)
"""


def picker(code):
    code.click_status("kernels with line info")
    code.shows(".quick-input-title", "The build that verdicts come from")
    return code.page.locator(".quick-input-list .monaco-list-row")


def test_the_picked_build_gives_every_verdict(folder, tmp_path):
    folder.cmake(ONLY_DEBUG_HAS_LINES).build("Release", tree="release").build("Debug", tree="debug")
    with workbench(tmp_path, folder.path, {}) as code:
        code.status_is("Debug (debug): 2 of 2 kernels with line info")
        rows = picker(code)
        expect(rows).to_contain_text(["leads", "Release (release)", "Automatic"])
        expect(code.page.get_by_placeholder("No build is pinned")).to_be_visible()
        code.pick("Release (release)")
        code.status_is("Release (release): 0 of 2 kernels with line info")
        expect(code.page.locator(".statusbar-item .codicon-pinned")).to_be_visible()
        expect(code.show_kernels()).to_have_text([re.compile("start.*info: no"), re.compile("verify.*info: unknown")])

        code.open("ramp.cuh")
        code.hover("__device__", "ramp", "Line info: no")
        code.open("main.cu")
        code.hover("verify", "verify", re.compile("Line info: unknown.*Debug"))
        code.screenshot("only-in-debug")

        expect(picker(code).filter(has_text="pinned")).to_contain_text(["Release (release)"])
        expect(code.page.get_by_placeholder("Release (release) is pinned")).to_be_visible()
        code.screenshot("picker")
        code.pick("Automatic")
        code.status_is("Debug (debug): 2 of 2")
        expect(code.page.locator(".statusbar-item .codicon-pinned")).to_have_count(0)

        folder.write("ramp.cuh", (folder / "ramp.cuh").read_text().replace("3.0f", "40.0f"))
        code.status_is("2 of 2 kernels with line info, out of date")
        folder.sh("cmake --build debug")
        expect(code.page.locator(".statusbar-item", has_text="2 of 2")).to_have_text(re.compile(r"line info\s*$"))

        picker(code)
        code.pick("Release (release)")
        code.status_is("Release (release)")
        folder.sh("rm -r release")
        code.status_is("Debug (debug): 2 of 2")
        picker(code)
        expect(code.page.get_by_placeholder("release is pinned, but was not found")).to_be_visible()


def test_the_kernels_view_has_a_row_for_each_kernel_and_follows_edits(folder, tmp_path):
    folder.write("all.cu", NAMESAKES).sh("nvcc -c -lineinfo all.cu")
    with workbench(tmp_path, folder.path, {}) as code:
        code.status_is("6 of 6 kernels with line info")
        code.page.locator(".pane-header", has_text="my project").click()  # rows that do not fit are not drawn
        rows = code.show_kernels()
        expect(rows).to_contain_text(["float", "int", "a::shift", "b::shift", "count_", "count_"])
        assert len(set(rows.all_inner_texts())) == 6
        code.screenshot("kernels")

        code.page.mouse.move(800, 300)  # or a row's tooltip may cover another row
        rows.filter(has_text="b::shift").click()
        code.status_is("Ln 5, Col 31")
        code.page.locator(".editor-instance .view-line", has_text="(count)").click(position={"x": 5, "y": 5})
        code.status_is("Ln 6,")
        code.page.keyboard.press("Control+Home")
        code.status_is("Ln 1, Col 1")
        code.page.keyboard.insert_text("__global__ void unsaved() {}\n\n")
        expect(rows.first).to_contain_text("unsaved")
        code.status_is("6 of 7 kernels with line info")
        rows.filter(has_text="a::shift").click()
        code.status_is("Ln 6, Col 31")


def test_cmake_tools_leads_unless_a_build_is_pinned(folder, tmp_path):
    folder.cmake("add_library(t kernel.cu)\ntarget_compile_options(t PRIVATE $<$<CONFIG:Debug>:-G>)")
    folder.build("Debug", tree="multi", generator="Ninja Multi-Config").sh("cmake --build multi --config Release")
    folder.build("RelWithDebInfo", tree="single")
    builds = {
        "the debug preset": (folder / "multi", "Debug"),
        "the release preset": (folder / "multi", "Release"),
        "the other folder": (folder / "single", "RelWithDebInfo"),
    }
    tools = stand_in(tmp_path, project(folder.path, builds, presets=True))
    with workbench(tmp_path, folder.path, {}, extensions=[tools]) as code:
        code.status_is("Debug (multi): 1 of 1")
        select(code, "the release preset")
        code.status_is("Release (multi): 0 of 1")
        select(code, "the other folder")
        code.status_is("RelWithDebInfo (single): 0 of 1")

        code.open("kernel.cu")
        code.open("CMakeLists.txt")
        select(code, "the debug preset")
        code.status_is("Debug (multi)")
        code.status_is("listeners 2.")

        picker(code)
        code.pick("Release (multi)")
        select(code, "the other folder")
        expect(picker(code).filter(has_text="pinned")).to_contain_text(["Release (multi)"])
        code.status_is("Release (multi)")
        code.pick("Automatic")
        code.status_is("RelWithDebInfo (single)")


def test_cmake_tools_with_kits_and_two_projects_in_a_folder(folder, tmp_path):
    projects = []
    for name in ("one", "two"):
        own = Folder(folder / name).cmake("add_library(t kernel.cu)")
        own.build("Debug", "-DCMAKE_CUDA_FLAGS=-G", tree="debug").build("Release", tree="release")
        builds = {f"{name} {config}": (own / config.lower(), config) for config in ("Debug", "Release")}
        projects.append(project(own.path, builds, presets=False))
    with workbench(tmp_path, folder.path, {}, extensions=[stand_in(tmp_path, *projects)]) as code:
        code.status_is(re.compile(r"^\s*Debug \(one/debug\).*2 of 2"))
        select(code, "two Debug")
        code.status_is(re.compile(r"^\s*Debug \(two/debug\).*2 of 2"))
        select(code, "two Release")
        code.status_is(re.compile(r"^\s*Release \(two/release\).*0 of 2"))
