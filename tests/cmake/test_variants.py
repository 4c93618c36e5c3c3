import json

import pytest

from harness import HEADER

LIBRARY = "add_library(t kernel.cu)\n"


def presets(*configure, **rest):
    return json.dumps({"version": 6, "configurePresets": list(configure), **rest}, indent=1)


def test_configurations_that_the_project_names(folder):
    folder.cmake(
        'set(CMAKE_CUDA_FLAGS_PROFILE "-O2 -lineinfo")  # for Profile\nadd_compile_options($<$<CONFIG:Odd>:-w>)\n'
        + LIBRARY
    )
    assert folder.states() == {"Debug": "none", "Release": "none", "RelWithDebInfo": "none", "Profile": "lines"}


@pytest.mark.parametrize(
    ("declaration", "test"),
    [
        ('option(WITH_GPU "" OFF)', "WITH_GPU"),
        ('set(BACKEND cpu CACHE STRING "")', 'BACKEND STREQUAL "cuda"'),
        ("", "USE_CUDA"),
    ],
)
def test_the_switch_that_turns_cuda_on_is_found(folder, declaration, test):
    folder.cmake(
        f"cmake_minimum_required(VERSION 3.24)\nproject(p CXX)\n{declaration}\nif({test})\nenable_language(CUDA)\n{LIBRARY}endif()"
    )
    assert folder.states()["Release"] == "none"
    assert f"with -D{test.split()[0]}=" in folder.culens("--flags").stdout


def test_a_switch_that_the_user_turns_off_stays_off(folder):
    folder.cmake(f'option(WITH_GPU "" OFF)\nif(WITH_GPU)\n{LIBRARY}endif()')
    assert folder.states(define={"WITH_GPU": "OFF"}) == {}


@pytest.mark.parametrize(
    ("name", "value", "state"),
    [
        ("CUDAFLAGS", "-lineinfo", "lines"),
        ("NVCC_APPEND_FLAGS", "-G", "debug"),
        ("NVCC_PREPEND_FLAGS", "-lineinfo", "lines"),
        ("CUDAARCHS", "60", "error"),
    ],
)
def test_the_environment(folder, monkeypatch, name, value, state):
    monkeypatch.setenv(name, value)
    assert folder.cmake(LIBRARY).states()["Release"] == state


def test_presets_inherit_include_and_expand(folder):
    folder.cmake(LIBRARY)
    base = {
        "name": "base",
        "hidden": True,
        "environment": {"LINES": "-lineinfo"},
        "cacheVariables": {"CMAKE_BUILD_TYPE": "Debug"},
    }
    folder.write("more/base.json", presets(base))
    first = {"name": "first", "hidden": True, "cacheVariables": {"CMAKE_BUILD_TYPE": "Release"}}
    folder.write("CMakePresets.json", presets(first, include=["more/base.json"]))
    flags = {"CMAKE_CUDA_FLAGS": {"type": "STRING", "value": "-w $env{LINES}"}}
    folder.write(
        "CMakeUserPresets.json", presets({"name": "mine", "inherits": ["first", "base"], "cacheVariables": flags})
    )
    assert folder.states(preset="mine") == {"Release": "lines"}


def test_a_flag_in_a_preset_is_reported_and_fixed_there(folder):
    folder.cmake(LIBRARY)
    folder.write(
        "CMakePresets.json",
        presets({"name": "ship", "cacheVariables": {"CMAKE_BUILD_TYPE": "Release", "CMAKE_CUDA_FLAGS": "-w -G"}}),
    )
    assert folder.alarms() == [("device-debug-in-release", "CMakePresets.json", 8)]
    folder.fix()
    assert (folder.alarms(), folder.states(preset="ship")) == ([], {"Release": "lines"})


def test_a_preset_that_turns_a_debug_switch_on_asks_for_it(folder):
    folder.cmake('option(SLOW "" OFF)\nif(SLOW)\nset(g -G)\nendif()\nadd_compile_options(${g})\n' + LIBRARY)
    folder.write(
        "CMakePresets.json", presets({"name": "p", "cacheVariables": {"CMAKE_BUILD_TYPE": "Release", "SLOW": True}})
    )
    assert (folder.states(preset="p"), folder.alarms()) == ({"Release": "debug"}, [])


def test_a_multi_config_preset_makes_a_test_of_the_build_type_dead(folder):
    folder.cmake('if(CMAKE_BUILD_TYPE STREQUAL "Debug")\n  string(APPEND CMAKE_CUDA_FLAGS " -G")\nendif()\n' + LIBRARY)
    assert folder.alarms() == []
    folder.write("CMakePresets.json", presets({"name": "multi", "generator": "Ninja Multi-Config"}))
    assert folder.alarms() == [("dead-condition", "CMakeLists.txt", 3)]
    folder.fix()
    assert (folder / "CMakeLists.txt").read_text() == HEADER + 'string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")\n' + LIBRARY


def test_a_toolchain_file(folder):
    folder.cmake(LIBRARY).write("gpu.cmake", 'set(CMAKE_CUDA_FLAGS_RELEASE_INIT "-lineinfo")')
    assert folder.states(define={"CMAKE_TOOLCHAIN_FILE": "gpu.cmake"}) == {
        "Debug": "none",
        "Release": "lines",
        "RelWithDebInfo": "none",
    }


def test_clang_as_the_cuda_compiler(folder):
    folder.cmake(LIBRARY).settings = {"define": {"CMAKE_CUDA_COMPILER": "clang++"}}
    assert folder.states() == {"Debug": "debug", "Release": "none", "RelWithDebInfo": "lines"}
    folder.cmake("add_compile_options($<$<CONFIG:Release>:-lineinfo>)\n" + LIBRARY)
    assert folder.alarms() == [("misspelled-flag", "CMakeLists.txt", 3)]
    folder.fix()
    assert folder.states()["Release"] == folder.states(define={})["Release"] == "lines"


@pytest.mark.parametrize(
    ("toolkit", "architecture", "state"),
    [("12.4", 61, "none"), ("13.0", 61, "error"), ("11.8", 120, "error"), ("14.2", 150, "none")],
)
def test_the_toolkit_decides_about_architectures(folder, toolkit, architecture, state):
    assert (
        folder.cmake(f"set(CMAKE_CUDA_ARCHITECTURES {architecture})\n" + LIBRARY).states(toolkit=toolkit)["Release"]
        == state
    )


def test_a_project_that_names_its_own_compiler_is_not_judged_by_the_one_on_path(folder):
    folder.cmake(
        "cmake_minimum_required(VERSION 3.24)\nset(CMAKE_CUDA_COMPILER /opt/old/nvcc)\nproject(p CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 61)\n"
        + LIBRARY
    )
    assert folder.alarms() == []


def test_several_roots_and_none_at_the_top(folder):
    for name in ("one", "deep/two"):
        folder.write(f"{name}/CMakeLists.txt", HEADER + "add_compile_options(-G)\n" + LIBRARY)
    assert [name for _, name, _ in folder.alarms()] == ["deep/two/CMakeLists.txt", "one/CMakeLists.txt"]


@pytest.mark.parametrize("named", ["gpu", "gpu/CMakeLists.txt", "gpu/k.cu"])
def test_a_part_on_its_own_finds_its_root(folder, named):
    folder.cmake("add_compile_options(-G)\nadd_subdirectory(gpu)\nadd_subdirectory(other)").write("gpu/k.cu", "")
    folder.write("gpu/CMakeLists.txt", "add_library(t k.cu)").write(
        "other/CMakeLists.txt", "add_library(u ../gpu/k.cu)\ntarget_compile_options(u PRIVATE -G0)"
    )
    assert [(f.rule, f.span.line) for f in folder.findings(named) if f.severity != "info"] == [
        ("device-debug-in-release", 3)
    ]


@pytest.mark.parametrize("flags", ["-G", "-w -G"])
def test_a_flag_that_presets_share_is_kept_to_debug(folder, flags):
    base = {
        "name": "base",
        "hidden": True,
        "cacheVariables": {"CMAKE_CUDA_FLAGS": flags, "CMAKE_CUDA_ARCHITECTURES": "sm_80"},
    }
    own = [
        {"name": name, "inherits": "base", "cacheVariables": {"CMAKE_BUILD_TYPE": name}}
        for name in ("Debug", "Release")
    ]
    folder.cmake(LIBRARY).write("CMakePresets.json", presets(base, *own)).fix()
    assert folder.states(preset="Debug") | folder.states(preset="Release") == {"Debug": "debug", "Release": "lines"}


def test_a_fault_in_an_options_file_is_shown_there(folder):
    folder.cmake("add_library(t kernel.cu)\ntarget_compile_options(t PRIVATE -optf ${PROJECT_SOURCE_DIR}/options.txt)")
    folder.write("options.txt", "-w\n-G\n")
    assert folder.alarms() == [("device-debug-in-release", "options.txt", 2)]
    assert ("device-debug-in-release", "options.txt", 2) in folder.build().alarms()


def test_a_list_of_flags_in_a_preset_is_found_and_fixed(folder):
    preset = {"name": "p", "cacheVariables": {"CMAKE_BUILD_TYPE": "Release", "CMAKE_CUDA_FLAGS": "-lineinfo;-O3"}}
    folder.cmake("add_library(t kernel.cu)")
    folder.write("CMakePresets.json", json.dumps({"version": 3, "configurePresets": [preset]}))
    assert folder.alarms() == [("mangled-flag", "CMakePresets.json", 1)]
    folder.fix(unsafe=False)
    assert folder.states(preset="p") == {"Release": "lines"}


def test_a_flag_in_a_preset_is_found_past_escapes_and_equal_keys(folder):
    variables = r"""{"CMAKE_BUILD_TYPE": "Release", "-G": "\u0000 \"", "CMAKE_CUDA_FLAGS": "-DA=\"\u00e9\" -G"}"""
    text = f'{{"version": 3, "configurePresets": [{{"name": "p", "cacheVariables": {variables}}}]}}'
    folder.cmake("add_library(t kernel.cu)").write("CMakePresets.json", text)
    (finding,) = folder.findings(select=["device-debug-in-release"])
    assert (finding.span.start, finding.span.text) == (text.rindex("-G"), "-G")
