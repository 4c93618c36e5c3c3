"""Code that a project reaches indirectly, and compilers that only stand for nvcc. Real builds confirm the states."""

import json
import re

import pytest

from culens.workspace.compiles import asked_compiles
from harness import FINDCUDA, disassembled_state

PLAIN = "cmake_minimum_required(VERSION 3.24)\nproject(demo CXX)\n"
LIBRARY = "add_library(t kernel.cu)\n"
LINES = "add_compile_options(-lineinfo)\n"

WITH_LINES = {
    "a package's folder": f"set(Kit_DIR ${{CMAKE_SOURCE_DIR}}/kit)\nfind_package(Kit)\n{LIBRARY}--- kit/kit-config.cmake\n{LINES}",
    "a package's prefix": f"list(APPEND CMAKE_PREFIX_PATH ${{CMAKE_SOURCE_DIR}}/sdk)\nfind_package(Kit REQUIRED)\n{LIBRARY}"
    f"--- sdk/lib/cmake/Kit-2.0/KitConfig.cmake\n{LINES}",
    "what a module is told": f"""set(CMAKE_MODULE_PATH ${{CMAKE_SOURCE_DIR}})
find_package(Kit 2.1 QUIET COMPONENTS core OPTIONAL_COMPONENTS extra)
if(NOT DEFINED Kit_FIND_COMPONENTS)\n{LIBRARY}endif()
--- FindKit.cmake
if(Kit_FIND_COMPONENTS STREQUAL "core;extra" AND Kit_FIND_REQUIRED_core AND NOT Kit_FIND_REQUIRED_extra
   AND Kit_FIND_QUIETLY AND Kit_FIND_VERSION_MINOR EQUAL 1 AND NOT DEFINED Kit_FIND_REQUIRED)\n{LINES}endif()\n""",
    "fetched sources": """include(FetchContent)
FetchContent_Declare(Kit SOURCE_DIR ${CMAKE_SOURCE_DIR}/kit SOURCE_SUBDIR cpp)
FetchContent_MakeAvailable(Kit Kit)
add_library(t kernel.cu)
target_link_libraries(t kit)
--- kit/cpp/CMakeLists.txt
add_library(kit INTERFACE)
target_compile_options(kit INTERFACE -lineinfo)
""",
    "sources given in place of a download": f"""include(FetchContent)
set(FETCHCONTENT_SOURCE_DIR_KIT ${{CMAKE_SOURCE_DIR}}/kit)
FetchContent_Declare(kit GIT_REPOSITORY kit.git)
FetchContent_MakeAvailable(kit)
include(${{kit_SOURCE_DIR}}/lines.cmake)\n{LIBRARY}--- kit/lines.cmake\n{LINES}""",
    "a file that is searched for": f"find_file(F lines.cmake PATHS ${{CMAKE_SOURCE_DIR}} PATH_SUFFIXES kit)\ninclude(${{F}})\n{LIBRARY}"
    f"--- kit/lines.cmake\n{LINES}",
    "nvcc's own word": "execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE said)\n"
    f'if(said MATCHES "NVIDIA")\n{LINES}endif()\n{LIBRARY}',
    "FindCUDA's helpers": FINDCUDA + """
cuda_get_sources_and_options(files kind options kernel.cu STATIC OPTIONS -w RELEASE -lineinfo)
cuda_parse_nvcc_options(CUDA_NVCC_FLAGS ${options})
cuda_add_library(t ${kind} ${files})
""",
    "a long list under an unknown": """find_program(TOOL sh)
if(TOOL)
  foreach(i RANGE 1500)
    set(pages ${pages} ${CMAKE_BINARY_DIR}/page${i}.rst)
  endforeach()
endif()
foreach(i RANGE 6000)
  set(names ${names} generated/file_${i}.cpp)
endforeach()
""" + LINES + LIBRARY,
}  # fmt: skip


@pytest.mark.parametrize("text", WITH_LINES.values(), ids=WITH_LINES)
def test_it_is_followed(folder, text):
    folder.cmake(text)
    assert folder.states(config="Release") == {"Release": "lines"}
    assert folder.rules(config="Release", ignore=["deprecated-findcuda"]) == []
    assert folder.really_built("Release") == "lines"


@pytest.mark.parametrize(
    ("text", "switch"),
    [
        ('set(SDK "" CACHE PATH "")\nif(SDK)', "-DSDK=<path>"),
        ('if(EXISTS "${OPTIX_ROOT}/include")', "-DOPTIX_ROOT=<path>"),
        ('set(ARCH "" CACHE STRING "")\nif(NOT ARCH STREQUAL "")', "-DARCH=<value>"),
        ('set(BACKEND cpu CACHE STRING "")\nstring(TOLOWER "${BACKEND}" b)\nif(b STREQUAL "cuda")', "-DBACKEND=cuda"),
        ('set(BACKENDS "serial;omp" CACHE STRING "")\nif("cuda" IN_LIST BACKENDS)', "-DBACKENDS=cuda"),
        ('set(LANG NONE CACHE STRING "")\nif(NOT LANG STREQUAL "NONE")\nenable_language(${LANG})', "-DLANG=CUDA"),
        ('option(${PROJECT_NAME}_FAST "" OFF)\nif(${PROJECT_NAME}_FAST)', "_FAST=ON"),
        ('option(SM "" OFF)\nif(SM)\nadd_compile_options(-arch=sm_${SM})', "-DSM=<value>"),
        ('if(SM MATCHES "sm")\nadd_compile_options(-arch=${SM})', "-DSM=<value>"),
        ('set(GPU no CACHE STRING "no, or a cuda GPU")\nif(GPU)\nadd_compile_options(-arch ${GPU})', "-DGPU=<value>"),
        ('if(SM STREQUAL "86")\nadd_compile_options(-arch=sm_${SM})', "-DSM=86"),
        ("if(SM)\nset(CMAKE_CUDA_ARCHITECTURES ${SM})", "-DSM=<value>"),
        ("if(SM)\nif(SM LESS 70)\nmessage(FATAL_ERROR old)\nendif()", "-DSM=<value>"),
        ("if(USE_GPU)\nadd_definitions(-DUSE_GPU=${USE_GPU})\nmessage(STATUS ${USE_GPU})", "-DUSE_GPU=ON"),
        ('set(BACKEND cpu CACHE STRING "cpu or cuda")\nstring(TOUPPER ${BACKEND} b)\nif(b STREQUAL "CUDA")', "-DBACKEND=CUDA"),
    ],
)  # fmt: skip
def test_a_path_or_a_string_turns_cuda_on(folder, text, switch):
    folder.cmake(f"{PLAIN}{text}\nenable_language(CUDA)\n{LINES}{LIBRARY}endif()")
    assert folder.states(config="Release") == {"Release": "lines"}
    assert switch in folder.culens("--flags").stdout


@pytest.mark.parametrize(
    "text",
    [
        "add_compile_options(-arch=sm_$ENV{GPU_NUMBER})",
        "set(N $ENV{GPU_NUMBER})\nadd_compile_options(-gencode=arch=compute_${N},code=sm_${N})",
        'set(CMAKE_CUDA_ARCHITECTURES "$ENV{GPU_NUMBER}-real")',
        "add_compile_options(-arch $ENV{GPU_NAME})",
        'set(CMAKE_CUDA_FLAGS "-ccbin $ENV{HOST_COMPILER}")',
        'set(N $ENV{GPU_NUMBER})\nif(NOT N)\nset(N 80)\nendif()\nadd_compile_options(-arch=sm_${N})',
    ],
)  # fmt: skip
def test_an_unset_environment_variable_breaks_no_command(folder, text):
    assert folder.cmake(f"{text}\n{LINES}{LIBRARY}").states(config="Release") == {"Release": "lines"}
    assert folder.alarms() == []


@pytest.mark.parametrize(
    ("text", "config"),
    [
        ("add_compile_options($<$<CONFIG:Debug,MinSizeRel>:-G>)", "MinSizeRel"),
        ('if(CMAKE_BUILD_TYPE STREQUAL "Profile")\nadd_compile_options(-G -O2)\nendif()', "Profile"),
    ],
)
def test_a_configuration_that_only_a_guard_names(folder, text, config):
    assert folder.cmake(f"{text}\n{LIBRARY}").states()[config] == "debug"
    assert "device-debug-in-release" in folder.rules()


def test_a_typo_is_no_configuration(folder):
    assert "Debgu" not in folder.cmake("add_compile_options($<$<CONFIG:Debgu>:-G>)\n" + LIBRARY).states()


ON_WINDOWS = {"type": "equals", "lhs": "${hostSystemName}", "rhs": "Windows"}


@pytest.mark.parametrize(
    ("condition", "is_judged"),
    [
        (None, True),
        (False, False),
        (ON_WINDOWS, False),
        ({"type": "not", "condition": ON_WINDOWS}, True),
        ({"type": "notInList", "string": "${hostSystemName}", "list": ["Linux", "Darwin"]}, False),
        ({"type": "anyOf", "conditions": [ON_WINDOWS, {"type": "matches", "string": "${hostSystemName}", "regex": "^L"}]}, True),
        ({"type": "equals", "lhs": "$env{ON_THE_BUILD_SERVER}", "rhs": "1"}, True),
    ],
)  # fmt: skip
def test_a_preset_with_a_condition(folder, condition, is_judged):
    base = {"name": "base", "hidden": True, "condition": condition}
    slow = {
        "name": "slow",
        "inherits": "base",
        "cacheVariables": {"CMAKE_BUILD_TYPE": "Release", "CMAKE_CUDA_FLAGS": "-G"},
    }
    folder.cmake(LIBRARY).write("CMakePresets.json", json.dumps({"version": 3, "configurePresets": [base, slow]}))
    assert ("device-debug-in-release" in folder.rules()) == is_judged


def test_a_build_preset_inherits_its_configure_preset(folder):
    multi = {"name": "multi", "generator": "Ninja Multi-Config"}
    builds = [
        {"name": "base", "hidden": True, "configurePreset": "multi", "configuration": "Debug"},
        {"name": "ship", "inherits": "base", "configuration": "Release"},
    ]
    presets = {"version": 3, "configurePresets": [multi], "buildPresets": builds}
    folder.cmake(LIBRARY).write("CMakePresets.json", json.dumps(presets))
    assert folder.states(preset="multi") == {"Release": "none"}


WRAPPER = """#!/bin/sh
[ "$1" = "${1%++}" ] || shift
case "$*" in *gpu.cpp*) exec nvcc -forward-unknown-to-host-compiler -x cu "$@";; esac
for word; do shift; case $word in -lineinfo) ;; *) set -- "$@" "$word";; esac; done
exec g++ "$@"
"""
WRAPPED = {
    "as the compiler": ("nvcc_wrapper", "set(CMAKE_CXX_COMPILER ${CMAKE_SOURCE_DIR}/nvcc_wrapper)", "", "Ninja"),
    "by another name": ("gpucxx", "set(CMAKE_CXX_COMPILER ${CMAKE_SOURCE_DIR}/gpucxx)", "", "Unix Makefiles"),
    "as a launcher": ("nvcc_wrapper", "", "set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_SOURCE_DIR}/nvcc_wrapper)", "Ninja"),
}


@pytest.mark.parametrize(("script", "before", "after", "generator"), WRAPPED.values(), ids=WRAPPED)
def test_cxx_that_goes_through_nvcc(folder, script, before, after, generator):
    folder.cmake(f"""cmake_minimum_required(VERSION 3.24)\n{before}\nproject(demo CXX)\n{after}
add_library(t gpu.cpp)
target_compile_options(t PRIVATE -Wall -lineinfo)""")
    folder.write("gpu.cpp", "__global__ void fill(float* p) { p[0] = 1; }\n").write(script, WRAPPER)
    (folder / script).chmod(0o755)
    assert folder.states("gpu.cpp", config="Release") == {"Release": "lines"}
    assert folder.alarms() == []
    folder.build(generator=generator)
    assert disassembled_state(next(folder.path.rglob("gpu.cpp.o"))) == "lines"
    (row,) = folder.json("--flags", "--config", "Release")["compiles"]
    assert (row["device"], row["recorded"]) == ("lines", True)


def test_debug_code_through_a_wrapper_is_kept_to_debug(folder):
    wrapped = PLAIN.replace("project", "set(CMAKE_CXX_COMPILER /opt/kokkos/bin/nvcc_wrapper)\nproject")
    folder.cmake(wrapped + 'string(APPEND CMAKE_CXX_FLAGS " -G")\nadd_library(t host.cpp)')
    assert [rule for rule, _, _ in folder.alarms()] == ["device-debug-in-release"]
    folder.fix()
    assert folder.states("host.cpp") == {"Debug": "debug", "Release": "lines", "RelWithDebInfo": "lines"}


@pytest.mark.parametrize("names", ["8.6", "7.5 8.6+PTX 7.5", "Pascal+PTX Turing", '"8.0 8.6(8.0)+PTX"', "Fermi;Kepler"])
def test_architectures_are_selected_as_cmake_does(folder, names):
    selecting = f'cuda_select_nvcc_arch_flags(flags {names})\nmessage(STATUS "selected ${{flags}}.")\n'
    folder.cmake(f"{FINDCUDA}{selecting}cuda_add_library(t kernel.cu OPTIONS ${{flags}})")
    real = re.search(r"selected (.*)\.", folder.sh("cmake -B ../real"))[1].split(";")
    flags = asked_compiles(folder.snapshot())[0].line.flags
    assert [flag.text for flag in flags if "code" in flag.text] == real


def test_selected_architectures_that_no_target_reads(folder):
    folder.cmake(f"""
        include(FindCUDA/select_compute_arch)
        cuda_select_nvcc_arch_flags(flags 8.6)
        list(APPEND CUDA_NVCC_FLAGS ${{flags}})
        {LIBRARY}""")
    assert folder.alarms() == [("ignored-architecture", "CMakeLists.txt", 5)]


@pytest.mark.parametrize("entry", [{"toolchainFile": "tools.cmake"}, {"environment": {"CXX": "/opt/nvcc_wrapper"}}])
def test_a_preset_brings_a_wrapper(folder, entry):
    preset = {"name": "fast", "cacheVariables": {"CMAKE_BUILD_TYPE": "Release"}, **entry}
    folder.cmake(f"{PLAIN}add_compile_options(-G)\nadd_library(t host.cpp)")
    folder.write("tools.cmake", "set(CMAKE_CXX_COMPILER /opt/nvcc_wrapper)")
    folder.write("CMakePresets.json", json.dumps({"version": 3, "configurePresets": [preset]}))
    assert folder.alarms() == [("device-debug-in-release", "CMakeLists.txt", 3)]


def test_a_launcher_of_the_project_compiles_cxx_as_cuda(folder):
    folder.cmake("""add_library(t host.cpp)
set_target_properties(t PROPERTIES CXX_COMPILER_LAUNCHER "sh;${CMAKE_SOURCE_DIR}/gpucc.sh")
target_compile_options(t PRIVATE $<$<CONFIG:Debug>:-G>)""")
    folder.write("gpucc.sh", 'NVCC=${NVCC:-nvcc}\nshift\nexec "$NVCC" -forward-unknown-to-host-compiler --x=cu "$@"\n')
    folder.write("host.cpp", "__global__ void k(int* p) { *p = 1; }\n")
    assert folder.alarms() == []
    assert folder.states("host.cpp")["Debug"] == folder.really_built("Debug", "host.cpp") == "debug"
