"""The verifier, on edits that are written by hand. Whether a project still configures is checked against CMake."""

import pytest
import real_commands

from culens.fixes.goals import Goal
from culens.fixes.proof import Proof
from culens.model.change import Change, reaching
from culens.text.source import Source
from culens.workspace.compiles import asked_compiles

LIBRARY = "add_library(t kernel.cu host.cpp)\n"
FOR_CUDA = "$<$<COMPILE_LANGUAGE:CUDA>:{}>"
LINES = FOR_CUDA.format("-lineinfo")


def judge(folder, text, aims=(), **settings):
    """`[[old|new]]` in the text is the edit. The new texts are left in the folder."""
    sides = ["".join(part.split("|")[side] if at % 2 else part for at, part in enumerate(text.replace("]]", "[[").split("[[")))
             for side in (0, 1)]  # fmt: skip
    names = ("CMakeLists.txt", "flags.cmake")
    after = {name: (folder / name).read_text() for name in names if (folder.cmake(sides[1]) / name).exists()}
    snapshot = folder.cmake(sides[0]).snapshot(**settings)
    texts = {str(folder / name): Source(str(folder / name), new) for name, new in after.items()}
    verdict = Proof(snapshot).judge(texts, [Goal(Change(title="", compiles=asked_compiles(snapshot)), aims)])
    folder.cmake(sides[1])
    return verdict


SAFE = {
    "line info is gained": LIBRARY + f"[[|target_compile_options(t PRIVATE {LINES})]]",
    "the host gains -g": LIBRARY + '[[|string(APPEND CMAKE_CXX_FLAGS " -g")]]',
    "a flag without effect is lost": LIBRARY + 'string(APPEND CMAKE_CUDA_FLAGS " -w[[ -Xptxas -lineinfo|]]")',
    "another spelling, in another place": LIBRARY
    + f'[[string(APPEND CMAKE_CUDA_FLAGS " -Xptxas -v,-dlcm=cg")|target_compile_options(t PRIVATE "{FOR_CUDA.format("--ptxas-options=-dlcm=cg;-Xptxas=-v")}")]]',
    "the command failed before": LIBRARY + 'string(APPEND CMAKE_CUDA_FLAGS " [[-G0|--use_fast_math]]")',
    "a target that each undecided branch makes": "find_package(Foo)\nif(Foo_FOUND)\nadd_library(t SHARED kernel.cu)\nelse()\n"
    f"add_library(t kernel.cu)\nendif()\n[[|target_compile_options(t PRIVATE {LINES})]]",
}  # fmt: skip


@pytest.mark.parametrize("text", SAFE.values(), ids=SAFE)
def test_safe(folder, text):
    verdict = judge(folder, text)
    assert (verdict.objection, verdict.effects, verdict.uneven) == ("", [], frozenset())


def under(test, body):
    return f"if({test})\n{body}\nendif()\n"


FAST = '[[|string(APPEND CMAKE_CUDA_FLAGS " --use_fast_math")]]'
MANY = "".join(f'option(S{number} "" OFF)\n' for number in range(400))
UNSAFE = {
    "a device flag": (LIBRARY + FAST, "gains -use_fast_math in Debug"),
    "the host's -g": (LIBRARY + "[[|set(CMAKE_CXX_FLAGS_DEBUG -w)]]", "the C++ compile of t"),
    "a definition": (LIBRARY + "[[|target_compile_definitions(t PRIVATE A)]]", "COMPILE_DEFINITIONS"),
    "a source's definition": (LIBRARY + "[[|set_source_files_properties(kernel.cu PROPERTIES COMPILE_DEFINITIONS A)]]", "COMPILE_DEFINITIONS"),
    "an include folder": (LIBRARY + "[[|include_directories(a)]]", "include_directories() runs"),
    "a link option": ("add_executable(t main.cpp kernel.cu)\n[[|target_link_options(t PRIVATE -s)]]", "host link of t gains -s"),
    "the device link": (
        "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n"
        f'[[string(APPEND CMAKE_CUDA_FLAGS " -w")|add_compile_options({FOR_CUDA.format("-w")})]]\nadd_executable(t main.cu)',
        "device link of t loses -w",
    ),
    "the order of two levels": (LIBRARY + 'string(APPEND CMAKE_CUDA_FLAGS " [[-O1 -O2|-O2 -O1]]")', "-O1 in force"),
    "what a program is given": (LIBRARY + "set(a [[x|y]])\nexecute_process(COMMAND echo ${a})", "execute_process() runs"),
    "the user's own flags": (LIBRARY + 'set(CMAKE_CUDA_FLAGS "[[|${CMAKE_CUDA_FLAGS} ]]-w")', "flags of your own"),
    "an architecture that other toolkits build": ("set(CMAKE_CUDA_ARCHITECTURES [[60 |]]80)\n" + LIBRARY, "compute_60"),
    "MinSizeRel": (LIBRARY + under('CMAKE_BUILD_TYPE STREQUAL "MinSizeRel"', FAST), "in MinSizeRel"),
    "no build type": (LIBRARY + under('CMAKE_BUILD_TYPE STREQUAL ""', FAST), "with no type"),
    "a multi-config generator": (LIBRARY + under("CMAKE_CONFIGURATION_TYPES", FAST), "multi-config"),
    "another platform": (LIBRARY + under("MSVC AND WIN32 AND NOT UNIX", FAST), "Windows"),
    "another processor": (LIBRARY + under("CMAKE_SYSTEM_PROCESSOR MATCHES riscv", FAST), "another processor"),
    "another toolkit": (LIBRARY + under("CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12", FAST), "another processor"),
    "another host compiler": (LIBRARY + under("CMAKE_CXX_COMPILER_ID STREQUAL Clang", FAST), "another processor"),
    "the environment": (LIBRARY + 'string(APPEND CMAKE_CUDA_FLAGS " $ENV{ONE}[[| $ENV{OTHER}]]")', "environment"),
    "a switch turned on": ('option(A "" OFF)\n' + LIBRARY + under("A", FAST), "-DA=ON"),
    "a switch turned off": ('option(A "" ON)\n' + LIBRARY + under("NOT A", FAST), "-DA=OFF"),
    "an undeclared switch": (LIBRARY + under("MY_SWITCH", FAST), "-DMY_SWITCH=ON"),
    "a choice among words": ('set(M a CACHE STRING "")\n' + LIBRARY + under('M STREQUAL "b"', FAST), "-DM=b"),
    "two switches": ('option(A "" OFF)\noption(B "" ON)\n' + LIBRARY + under("A AND NOT B", FAST), "-DA=ON -DB=OFF"),
    "a switch behind a switch": (LIBRARY + under("OUTER", "include(flags.cmake)") + '--- flags.cmake\noption(B "" ON)\n' + under("NOT B", FAST), "-DB=OFF"),
    "the last of many switches": (MANY + LIBRARY + under("S399", FAST), "every switch ON"),
    "a preset": (
        LIBRARY + under("CMAKE_POSITION_INDEPENDENT_CODE", FAST)
        + '--- CMakePresets.json\n{"version": 3, "configurePresets": [{"name": "p", "cacheVariables": {"CMAKE_POSITION_INDEPENDENT_CODE": "ON"}}]}',
        "preset p",
    ),
    "a part that stands alone": (
        "add_subdirectory(part)\n--- flags.cmake\n" + under("CMAKE_PROJECT_NAME STREQUAL part", FAST)
        + "--- part/CMakeLists.txt\ncmake_minimum_required(VERSION 3.24)\nproject(part CUDA)\ninclude(../flags.cmake)\nadd_library(t ../kernel.cu)",
        "gains -use_fast_math",
    ),
    "a project without CUDA": (
        f"include(flags.cmake)\n{LIBRARY}--- flags.cmake\n" + under("NOT CMAKE_CUDA_COMPILER", "[[|add_compile_options(-O1)]]")
        + "--- tool/CMakeLists.txt\ncmake_minimum_required(VERSION 3.24)\nproject(tool CXX)\ninclude(../flags.cmake)\nadd_library(h ../host.cpp)",
        "C++ compile of h gains -O1",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("text", "words"), UNSAFE.values(), ids=UNSAFE)
def test_unsafe(folder, text, words):
    verdict = judge(folder, text)
    assert verdict.objection == ""
    assert words in str(verdict.effects[0])


def test_the_users_own_choices_hide_nothing(folder):
    text = 'option(A "" OFF)\n' + LIBRARY + under('NOT A AND CMAKE_BUILD_TYPE STREQUAL "Debug"', FAST)
    assert "in Debug" in str(judge(folder, text, define={"A": "ON"}, config="Release").effects[0])


def test_a_test_of_the_build_type_is_uneven(folder):
    assert judge(folder, LIBRARY + under('CMAKE_BUILD_TYPE STREQUAL "Debug"', FAST)).uneven


REFUSED = {
    "a syntax error": (LIBRARY + "[[|set(]]", "syntax error"),
    "an alias, which older CMake releases cannot change": (LIBRARY + "add_library(u ALIAS t)\n[[|target_compile_options(u PRIVATE -w)]]", "alias"),
    "a target that another platform lacks": (LIBRARY + under("UNIX", "add_library(u other.cu)") + "[[|target_compile_options(u PRIVATE -w)]]", "Windows"),
    "a new warning": (LIBRARY + '[[|string(APPEND CMAKE_CUDA_FLAGS " -G")]]', "causes this: -G reaches"),
    "a new gap": (LIBRARY + "[[|include(absent.cmake)]]", "absent.cmake"),
    "lost lines": (LIBRARY + f"[[target_compile_options(t PRIVATE {LINES})|]]", "loses its source lines"),
    "lost PTX": ("set(CMAKE_CUDA_ARCHITECTURES [[60-virtual |]]80-real)\n" + LIBRARY, "PTX"),
    "a failure that the toolkit's refusal hides": (LIBRARY + 'string(APPEND CMAKE_CUDA_FLAGS " [[-arch=compute_35 |]]-code=sm_35")', "fails"),
    "half an option": (LIBRARY + 'string(APPEND CMAKE_CUDA_FLAGS " -w[[| compute_70]]")', "is given 'compute_70'"),
    "a failure under a switch": ('option(A "" ON)\n' + LIBRARY + under("NOT A", "[[|target_compile_options(t PRIVATE -restrict)]]"), "C++ compile of t fails"),
    "a failure that only a configure can decide": (
        "find_package(Foo)\n" + under("Foo_FOUND", 'string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")') + LIBRARY
        + '[[|string(APPEND CMAKE_CUDA_FLAGS " -Xptxas -O3")]]',
        "kernel.cu fails in Debug",
    ),
    "a project that is not followed to its end": (
        LIBRARY + f"[[|target_compile_options(t PRIVATE {LINES})]]\nforeach(i RANGE 999)\nforeach(j RANGE 999)\nendforeach()\nendforeach()",
        "to its end",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("text", "words"), REFUSED.values(), ids=REFUSED)
def test_refused(folder, text, words):
    assert words in judge(folder, text, ignore=["device-debug-in-release"]).objection


def test_debug_keeps_its_flag_where_no_rule_looks(folder):
    swap = 'string(APPEND CMAKE_CUDA_FLAGS_DEBUG " [[-G|-lineinfo]]")'
    text = LIBRARY + under("MSVC", swap)
    assert judge(folder, text).objection == ""
    assert "loses -G in Debug" in judge(folder, text, aims=[reaching("-G", [])]).objection


OPTIONS = "[[|target_compile_options(u PRIVATE -w)]]"
CONFIGURE_ERRORS = {
    "a target that a variant lacks": 'option(B "" ON)\n' + under("B", "add_library(u other.cu)") + OPTIONS,
    "a target that an optional package decides on": "find_package(Foo QUIET)\n" + under("Foo_FOUND", "add_library(u other.cu)") + OPTIONS,
    "a target that comes later": OPTIONS + "\nadd_library(u other.cu)",
    "an interface library": "add_library(u INTERFACE)\n" + OPTIONS,
    "a custom target": "add_custom_target(u)\n" + OPTIONS,
    "no scope": "[[|target_compile_options(t -w)]]",
    "a property of no target": "[[|set_property(TARGET t u APPEND PROPERTY COMPILE_OPTIONS -w)]]",
    "the directory of no target": "[[|set_property(SOURCE kernel.cu TARGET_DIRECTORY u PROPERTY COMPILE_OPTIONS -w)]]",
    "a second target of one name": "[[|add_library(t other.cu)]]",
    "an odd number of properties": 'set_target_properties(t PROPERTIES FOLDER a NOTE[[ b|]])',
    "too few arguments": "function(f a)\nendfunction()\nf([[-w|]])",
    "an unknown command": "[[|no_such_command()]]",
    "a message that stops": 'option(B "" ON)\n' + under("NOT B", "[[|message(SEND_ERROR no)]]"),
    "a link to no target": "[[|target_link_libraries(t CUDA::cublas)]]",
    "a comma in a choice": "[[|target_compile_options(t PRIVATE $<IF:1,-Wl,-s,-w>)]]",
    "a language in a custom command": "add_custom_target(u COMMAND nvcc [[|$<$<COMPILE_LANGUAGE:CUDA>:-w>]] -fatbin other.cu COMMAND_EXPAND_LISTS)",
}  # fmt: skip


@pytest.mark.parametrize("text", CONFIGURE_ERRORS.values(), ids=CONFIGURE_ERRORS)
def test_an_edit_that_stops_cmake_is_refused(folder, text):
    assert judge(folder, LIBRARY + text).objection
    assert real_commands.commands(folder.path, "Ninja", "Release", ["-DB=OFF"]) is None
