"""Code that a project reaches indirectly, and compilers that only stand for nvcc. Real builds confirm the states."""

import json
import platform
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


DEBUG = "add_compile_options(-G)\n"
FETCH = "include(FetchContent)\n"
HERE = "${CMAKE_SOURCE_DIR}"
BUILD = "${CMAKE_BINARY_DIR}"
LINKS_KIT = f"""{LIBRARY}if(TARGET kit)\ntarget_link_libraries(t kit)\nendif()
--- kit/CMakeLists.txt
add_library(kit INTERFACE)
target_compile_options(kit INTERFACE -lineinfo)
"""
TRIPLE = f"{platform.machine()}-linux-gnu"


def package(folder, text, version=None):
    """A config file; with a version, it is good for requests up to that."""
    config = f"--- {folder}/KitConfig.cmake\n{text}"
    if version is None:
        return config
    return f"""{config}--- {folder}/KitConfigVersion.cmake
set(PACKAGE_VERSION {version})
if(PACKAGE_FIND_VERSION VERSION_EQUAL {version})
  set(PACKAGE_VERSION_EXACT TRUE)
elseif(PACKAGE_FIND_VERSION VERSION_LESS {version} AND NOT PACKAGE_FIND_VERSION_MAX VERSION_LESS {version})
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
elseif(PACKAGE_FIND_VERSION VERSION_LESS {version} AND NOT PACKAGE_FIND_VERSION_RANGE)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
"""


def lines_if(condition):
    return f"if({condition})\n{LINES}endif()\n"


def finding(arguments):
    return f"find_package(Kit {arguments})\n{LIBRARY}"


PACKAGES = {
    "fetched in place of a search": ("lines", f"{FETCH}FetchContent_Declare(KIT SOURCE_DIR {HERE}/kit OVERRIDE_FIND_PACKAGE)\n"
        f"find_package(Kit 9 EXACT MODULE)\nfind_package(Kit)\nif(NOT Kit_FOUND)\n{DEBUG}endif()\n{LINKS_KIT}"),
    "fetched under another name": ("lines", f"{FETCH}FetchContent_Declare(kit URL {HERE}/kit OVERRIDE_FIND_PACKAGE)\n"
        f"find_package(Tools NAMES kit)\n{LINKS_KIT}"),
    "fetched, and no module runs": ("none", f"{FETCH}set(CMAKE_MODULE_PATH {HERE})\n"
        f"FetchContent_Declare(Kit SOURCE_DIR {HERE}/kit OVERRIDE_FIND_PACKAGE)\n{finding('')}--- kit/kit.h\n--- FindKit.cmake\n{DEBUG}"),
    "fetched, with an extra file": ("lines", f"{FETCH}FetchContent_Declare(Kit SOURCE_DIR {HERE}/kit OVERRIDE_FIND_PACKAGE)\n"
        f"{finding('')}--- kit/CMakeLists.txt\nfile(WRITE ${{CMAKE_FIND_PACKAGE_REDIRECTS_DIR}}/kit-extra.cmake [[{LINES}]])"),
    "declared, and never asked for": ("none", f"{FETCH}FetchContent_Declare(kit SOURCE_DIR {HERE}/kit OVERRIDE_FIND_PACKAGE)\n"
        f"{LIBRARY}target_link_libraries(t $<TARGET_NAME_IF_EXISTS:kit>)\n--- kit/CMakeLists.txt\n"
        "add_library(kit INTERFACE)\ntarget_compile_options(kit INTERFACE -G)"),
    "found before it is fetched": ("lines", f"{FETCH}FetchContent_Declare(Kit SOURCE_DIR {HERE}/kit FIND_PACKAGE_ARGS PATHS {HERE}/sdk)\n"
        f"FetchContent_MakeAvailable(Kit)\n{LIBRARY}{package('sdk', LINES)}--- kit/CMakeLists.txt\nset(CMAKE_CUDA_FLAGS -G PARENT_SCOPE)"),
    "fetched with no search": ("lines", f"{FETCH}set(FETCHCONTENT_TRY_FIND_PACKAGE_MODE NEVER)\n"
        f"FetchContent_Declare(Kit SOURCE_DIR {HERE}/kit FIND_PACKAGE_ARGS PATHS {HERE}/sdk)\n"
        f"FetchContent_MakeAvailable(Kit)\n{LINKS_KIT}{package('sdk', DEBUG)}"),
    "for this processor": ("lines", f"set(CMAKE_LIBRARY_ARCHITECTURE {TRIPLE})\n" + finding(f"PATHS {HERE}")
        + package(f"lib/{TRIPLE}/cmake/Kit", LINES) + package("lib/cmake/Kit", DEBUG)),
    "for another processor": ("none", finding(f"QUIET PATHS {HERE}") + package("lib/vax-linux-gnu/cmake/Kit", DEBUG)),
    "in its own cmake folder": ("lines", finding(f"PATHS {HERE}") + package("kit-1/CMake/kit", LINES)),
    "in a folder that is not searched": ("none", finding(f"QUIET PATHS {HERE}") + package("cmake/kit", DEBUG)),
    "the prefix before its suffix": ("lines", finding(f"PATHS {HERE}/a PATH_SUFFIXES b") + package("a", LINES) + package("a/b", DEBUG)),
    "the highest of several": ("lines", "set(CMAKE_FIND_PACKAGE_SORT_ORDER NATURAL)\nset(CMAKE_FIND_PACKAGE_SORT_DIRECTION DEC)\n"
        + finding(f"PATHS {HERE}") + package("kit-1.2", DEBUG) + package("kit-1.10", LINES)),
    "named in the environment": ("lines", f"set(ENV{{Kit_ROOT}} {HERE}/sdk)\n" + finding("") + package("sdk", LINES)),
    "an ignored prefix": ("lines", f"set(CMAKE_IGNORE_PREFIX_PATH {HERE}/a)\n" + finding(f"PATHS {HERE}/a {HERE}/b")
        + package("a", DEBUG) + package("b", LINES)),
    "a config file before a module": ("lines", f"set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)\nset(CMAKE_MODULE_PATH {HERE})\n"
        f"set(CMAKE_PREFIX_PATH {HERE}/sdk)\n{finding('')}{package('sdk', LINES)}--- FindKit.cmake\n{DEBUG}"),
    "configured": ("lines", f"configure_file(in {BUILD}/sdk/share/kit/KitConfig.cmake @ONLY)\n"
        f"file(COPY more.cmake DESTINATION sdk/share/kit)\n{finding(f'PATHS {BUILD}/sdk')}"
        f"--- in\ninclude(${{CMAKE_CURRENT_LIST_DIR}}/more.cmake)\n--- more.cmake\n{LINES}"),
    "configured from a text": ("lines", f"file(CONFIGURE OUTPUT kit-config.cmake CONTENT [[{LINES}]])\nset(Kit_DIR {BUILD})\n{finding('')}"),
    "made by CMake's helpers": ("lines", f"""include(CMakePackageConfigHelpers)
set(DATA share)
configure_package_config_file(in sdk/lib/kit/KitConfig.cmake INSTALL_DESTINATION lib/kit PATH_VARS DATA)
write_basic_package_version_file(sdk/lib/kit/KitConfigVersion.cmake VERSION 1.2 COMPATIBILITY AnyNewerVersion)
file(WRITE {BUILD}/sdk/share/more.cmake [[{LINES}]])
{finding(f"1.1 REQUIRED PATHS {BUILD}/sdk")}--- in
@PACKAGE_INIT@
set_and_check(MORE @PACKAGE_DATA@/more.cmake)
include(${{MORE}})
"""),
    "a dependency is searched for alike": ("lines", f"find_package(Top REQUIRED QUIET PATHS {HERE})\n{LIBRARY}--- TopConfig.cmake\n"
        f"include(CMakeFindDependencyMacro)\nfind_dependency(Kit PATHS {HERE}/sdk)\n"
        + package("sdk", lines_if("Kit_FIND_REQUIRED AND Kit_FIND_QUIETLY"))),
    "a dependency is not found": ("lines", f"find_package(Top QUIET PATHS {HERE})\n{lines_if('NOT Top_FOUND')}{LIBRARY}--- TopConfig.cmake\n"
        f"include(CMakeFindDependencyMacro)\nfind_dependency(Kit PATHS {HERE}/sdk)\n{DEBUG}" + package("sdk", "set(Kit_FOUND OFF)\n")),
    "too old": ("lines", finding(f"CONFIG 2 PATHS {HERE}/a {HERE}/b") + package("a", DEBUG, "1.0") + package("b", LINES, "2.1")),
    "not exact": ("lines", finding(f"2.1 EXACT PATHS {HERE}/a {HERE}/b") + package("a", DEBUG, "3") + package("b", LINES, "2.1")),
    "out of range": ("lines", finding(f"2...2.5 PATHS {HERE}/a {HERE}/b") + package("a", DEBUG, "3") + package("b", LINES, "2.1")),
    "with no version file": ("none", finding(f"2 QUIET PATHS {HERE}/a") + package("a", DEBUG)),
    "unsuitable": ("none", finding(f"QUIET PATHS {HERE}/a") + package("a", DEBUG)
        + "--- a/KitConfig-version.cmake\nset(PACKAGE_VERSION_UNSUITABLE 1)"),
    "a module passes the version on": ("lines", f"set(CMAKE_MODULE_PATH {HERE})\n{finding('2')}--- FindKit.cmake\n"
        f"find_package(Kit PATHS {HERE}/a {HERE}/b)\n" + package("a", DEBUG, "1.0") + package("b", LINES, "2.1")),
    "its version is told": ("lines", f"find_package(Kit PATHS {HERE}/a)\n"
        + lines_if("Kit_VERSION STREQUAL 1.3 AND Kit_VERSION_MINOR EQUAL 3 AND Kit_VERSION_COUNT EQUAL 2 AND NOT PACKAGE_VERSION")
        + LIBRARY + package("a", "", "1.3")),
}  # fmt: skip


@pytest.mark.parametrize(("state", "text"), PACKAGES.values(), ids=PACKAGES)
def test_a_package_is_found_as_cmake_finds_it(folder, state, text):
    folder.cmake(text)
    assert folder.states(config="Release") == {"Release": state}
    assert set(folder.rules(config="Release")) <= {"missing-lineinfo"}
    assert folder.really_built("Release") == state


def test_the_folder_for_this_processor_is_searched_unasked(folder):
    folder.cmake(finding(f"REQUIRED PATHS {HERE}") + package(f"lib/{TRIPLE}/cmake/Kit", DEBUG))
    assert folder.culens("--check", "--require", "optimized", "--config", "Release").returncode == 1


def test_debug_code_from_a_generated_file_is_not_passed_over(folder):
    folder.cmake(f"configure_file(in KitConfig.cmake)\n{finding(f'PATHS {BUILD}')}--- in\n{DEBUG}")
    (hint,) = folder.findings(config="Release")
    assert "-G reaches t in Release" in hint.message
    assert folder.rules(config="Debug") == []


UNDECIDED = {
    "it may be installed": f"{FETCH}FetchContent_Declare(kit SOURCE_DIR {HERE}/kit FIND_PACKAGE_ARGS)\nFetchContent_MakeAvailable(kit)\n{LINKS_KIT}",
    "it may be declared": f"{FETCH}find_package(P)\nif(P_FOUND)\nFetchContent_Declare(kit SOURCE_DIR {HERE}/kit OVERRIDE_FIND_PACKAGE)\nendif()\n"
    f"find_package(kit)\n{LINKS_KIT}",
    "its prefix may be searched": f"find_package(P)\nif(P_FOUND)\nset(CMAKE_PREFIX_PATH {HERE}/sdk)\nendif()\n{finding('')}{package('sdk', DEBUG)}",
    "its dependency may be missing": finding(f"PATHS {HERE}/sdk") + package("sdk", f"find_dependency(P)\n{DEBUG}"),
    "a program tells its version": finding(f"2 PATHS {HERE}/sdk") + package("sdk", DEBUG)
    + "--- sdk/KitConfigVersion.cmake\nexecute_process(COMMAND kit --version OUTPUT_VARIABLE PACKAGE_VERSION_COMPATIBLE)",
    "it is made from an unknown": f"find_package(P)\nconfigure_file(in KitConfig.cmake)\n{finding(f'PATHS {BUILD}')}--- in\nif(@P_FOUND@)\n{DEBUG}endif()",
    "it includes what is missing": f'file(WRITE {BUILD}/KitConfig.cmake "include(absent.cmake)")\n' + finding(f"PATHS {BUILD}"),
    "a program tells its text": f"execute_process(COMMAND kit OUTPUT_VARIABLE text)\nfile(WRITE {BUILD}/KitConfig.cmake ${{text}})\n"
    + finding(f"PATHS {BUILD}"),
}  # fmt: skip


@pytest.mark.parametrize("text", UNDECIDED.values(), ids=UNDECIDED)
def test_a_package_that_only_a_configure_settles(folder, text):
    assert folder.cmake(text).states(config="Release") == {"Release": "unknown"}
    assert folder.rules(config="Release") == ["not-analyzed"]


@pytest.mark.parametrize(
    ("text", "state"),
    [
        (f"CPMAddPackage(NAME kit SOURCE_DIR {HERE}/kit)", "none"),
        ('CPMAddPackage(NAME kit SOURCE_DIR kit OPTIONS "LINES ON")\nCPMAddPackage(NAME kit SOURCE_DIR kit)', "lines"),
        (f"set(CPM_kit_SOURCE {HERE}/kit)\nset(LINES ON)\nCPMAddPackage(gh:someone/kit@1.0)", "lines"),
        (f"CPMAddPackage(NAME kit SOURCE_DIR {HERE} SOURCE_SUBDIR kit OPTIONS LINES)", "lines"),
        (f"CPMAddPackage(NAME kit SOURCE_DIR {HERE}/kit DOWNLOAD_ONLY YES OPTIONS LINES)", "none"),
        (f"CPMFindPackage(NAME kit SOURCE_DIR {HERE}/kit OPTIONS LINES)", "unknown"),
        ("CPMAddPackage(NAME kit GITHUB_REPOSITORY someone/kit OPTIONS LINES)", "none"),
    ],
)
def test_cpm_adds_a_package_of_the_project(folder, text, state):
    folder.cmake(f"""include({BUILD}/CPM.cmake)\n{text}\n{LIBRARY}target_link_libraries(t kit)
--- kit/CMakeLists.txt
option(LINES "" OFF)
add_library(kit INTERFACE)
target_compile_options(kit INTERFACE $<$<BOOL:${{LINES}}>:-lineinfo>)""")
    assert folder.states(config="Release") == {"Release": state}
    assert folder.alarms() == []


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
    folder.cmake((folder / "CMakeLists.txt").read_text() + "\nadd_library(native kernel.cu)")
    folder.sh("cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug")
    assert folder.states("host.cpp")["Debug"] == "debug"
