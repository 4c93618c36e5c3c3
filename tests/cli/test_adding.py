"""culens --add. The command that it prints is run, and the result is read with NVIDIA's tools."""

import json
import subprocess

import pytest
import real_commands

from harness import CULENS, HEADER, Folder, disassembled_state

TWO = "add_library(t kernel.cu other.cu)\n"


def add_and_build(folder, *arguments, cwd="."):
    done = Folder(folder / cwd).culens("--add", *arguments)
    assert done.returncode == 0, done.stderr
    command = done.stdout.splitlines()[-1].strip()
    Folder(folder / cwd).sh(command)
    return command


def states_in(tree):
    return {
        path.name.partition(".")[0]: disassembled_state(path)
        for path in tree.rglob("*.cu.o")
        if "Id" not in path.parent.name
    }


def test_lines_for_one_kernel_of_the_build_in_use(folder):
    folder.cmake(TWO).build("Release", tree="my build")
    assert add_and_build(folder, "lineinfo", "--name", "shi*") == "cmake --build 'my build'"
    assert states_in(folder / "my build") == {"kernel": "none", "other": "lines"}
    assert folder.states("other.cu") == {"Debug": "none", "Release": "lines", "RelWithDebInfo": "none"}
    assert folder.alarms() == []
    text = (folder / "CMakeLists.txt").read_text()
    assert "already" in folder.culens("--add", "lineinfo", "other.cu").stdout
    assert (folder / "CMakeLists.txt").read_text() == text


def test_debug_for_one_file_beside_line_info_for_all(folder):
    folder.cmake("add_compile_options(-lineinfo -Werror=all-warnings)\n" + TWO).write("build/mine", "")
    command = add_and_build(folder, "debug", "other.cu")
    assert command == "cmake -S . -B build-debug -DCMAKE_BUILD_TYPE=Debug && cmake --build build-debug"
    assert states_in(folder / "build-debug") == {"kernel": "lines", "other": "debug"}
    assert (folder.states("other.cu")["Release"], folder.alarms()) == ("lines", [])


def test_a_header_from_a_subfolder_with_a_multi_config_tree(folder):
    folder.cmake("add_subdirectory(gpu)\n--- gpu/CMakeLists.txt\nadd_library(t ../a.cu ../kernel.cu)")
    folder.build("Release", generator="Ninja Multi-Config")
    assert add_and_build(folder, "lineinfo", "../fill.cuh", cwd="gpu").endswith(" --config Release")
    assert states_in(folder / "build") == {"a": "lines", "kernel": "none"}


def test_the_projects_own_switch_comes_first(folder):
    text = 'option(LINES "" OFF)\nif(LINES)\nadd_compile_options(-lineinfo)\nendif()\n' + TWO
    folder.cmake(text).build()
    assert add_and_build(folder, "lineinfo", "kernel.cu") == "cmake -S . -B build -DLINES=ON && cmake --build build"
    assert (folder / "CMakeLists.txt").read_text() == HEADER + text
    assert states_in(folder / "build")["kernel"] == "lines"


@pytest.mark.parametrize(
    ("text", "arguments", "added"),
    [
        (TWO, "lineinfo", 'string(APPEND CMAKE_CUDA_FLAGS_RELEASE " -lineinfo")'),
        (TWO, "lineinfo kernel.cu --config RelWithDebInfo", "set_property(SOURCE kernel.cu APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:RelWithDebInfo>:-lineinfo>)"),
        ("<findcuda>\ncuda_add_library(t kernel.cu)\n", "debug kernel.cu", "cuda_add_library(t kernel.cu OPTIONS $<$<CONFIG:Debug>:-G>)"),
        ("cmake_minimum_required(VERSION 3.10)\nproject(p CUDA)\n" + TWO, "debug kernel.cu", 'set_property(SOURCE kernel.cu APPEND_STRING PROPERTY COMPILE_FLAGS " $<$<CONFIG:Debug>:-G>")'),
        (TWO + "set_source_files_properties(kernel.cu PROPERTIES COMPILE_OPTIONS -w)\n", "debug kernel.cu", "COMPILE_OPTIONS -w)\nset_property(SOURCE kernel.cu"),
    ],
)  # fmt: skip
def test_the_diff_is_the_edit(folder, text, arguments, added):
    before = (folder.cmake(text) / "CMakeLists.txt").read_text()
    shown = folder.culens("--add", *arguments.split(), "--diff")
    assert (shown.returncode, (folder / "CMakeLists.txt").read_text()) == (0, before)
    subprocess.run(["patch", "-sp1"], cwd=folder.path, input=shown.stdout, text=True, check=True)
    patched = (folder / "CMakeLists.txt").read_text()
    folder.cmake(text).culens("--add", *arguments.split())
    assert added in patched == (folder / "CMakeLists.txt").read_text()


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        (TWO, "lineinfo --name absent", "no kernel has such a name"),
        (TWO, "lineinfo main.cu", "compiles main.cu"),
        (TWO, "debug kernel.cu --config Release", "-G reaches target t in Release"),
        (TWO, "lineinfo kernel.cu --config Relase", "did you mean 'Release'"),
        ("set(CMAKE_BUILD_TYPE Release)\n" + TWO, "debug kernel.cu", "forced-build-type"),
        ("add_compile_options(-G0)\n" + TWO, "lineinfo kernel.cu", "fails as it is"),
        ("add_compile_options(-G -dopt=on)\n" + TWO, "debug kernel.cu", "-dopt=on"),
    ],
)
def test_what_cannot_be_done_changes_nothing(folder, text, arguments, words):
    done = folder.cmake(text).stock("main.cu").culens("--add", *arguments.split())
    assert (done.returncode, (folder / "CMakeLists.txt").read_text()) == (2, HEADER + text)
    assert words in done.stderr


def test_names_stay_text_in_the_edit_and_in_the_command(folder):
    name = "$(touch x) `k` ${a}.cu"
    folder.write(name, (folder.stock("kernel.cu") / "kernel.cu").read_text()).cmake(
        "file(GLOB all *.cu)\nadd_library(t ${all})"
    )
    presets = {"version": 3, "configurePresets": [{"name": "a b;touch y", "binaryDir": "out/$(touch z)"}]}
    done = folder.write("CMakePresets.json", json.dumps(presets)).culens(
        "--add", "lineinfo", name, "--preset", "a b;touch y"
    )
    assert "--preset 'a b;touch y'" in done.stdout and "--build 'out/$(touch z)'" in done.stdout
    assert (folder.states(name)["Release"], folder.states()["Release"]) == ("lines", "none")


def test_a_new_debug_tree_is_set_up_like_the_one_in_use(folder):
    folder.cmake(
        'option(K "" OFF)\nif(NOT SDK)\nmessage(FATAL_ERROR no)\nendif()\nadd_library(u other.cu)\nif(K)\nadd_library(t kernel.cu)\nendif()'
    )
    folder.build("Release", "-DK=ON", "-DSDK=/my sdk", "-DCMAKE_CUDA_ARCHITECTURES=90")
    assert "-G Ninja" in add_and_build(folder, "debug", "kernel.cu")
    assert states_in(folder / "build-debug") == {"kernel": "debug", "other": "none"}
    assert "sm_90" in (folder / "build-debug/build.ninja").read_text()


@pytest.mark.parametrize("flag", ["-lineinfo", "-Xptxas=-O1"])
def test_the_other_sources_keep_what_does_not_go_with_debug(folder, flag):
    """They are not listed one by one, so one that is added later has it too."""
    for number in range(5):
        folder.write(f"more/k{number}.cu", "")
    folder.cmake(
        f'string(APPEND CMAKE_CUDA_FLAGS " {flag}")\nfile(GLOB more more/*.cu)\nadd_library(t kernel.cu host.cpp ${{more}})'
    )
    assert folder.culens("--add", "debug", "kernel.cu").returncode == 0
    commands = real_commands.commands(folder.write("more/later.cu", "").path, "Ninja", "Debug", ())
    assert {name for name, command in commands.items() if flag not in command} == {
        f"CMakeFiles/t.dir/{name}.o" for name in ("kernel.cu", "host.cpp")
    }


def test_the_diff_applies_at_the_top_of_the_project(folder):
    folder.cmake(TWO).write("elsewhere/note", "").sh(f"(cd elsewhere && {CULENS} --add lineinfo --diff) | patch -p1")
    assert folder.states()["Release"] == "lines"
