"""Which files a flag's hover says that it reaches."""

import json
import shlex

import pytest

LIBRARY = "\nadd_library(t kernel.cu)\n"
USUAL = "No CUDA compile is known to get it in Debug, Release or RelWithDebInfo."
NOT_JUDGED = "One may get it in a configuration, with switches or on a platform that was not judged."
CASES = {
    "another configuration is set": (
        "add_compile_options($<$<CONFIG:Debug>:-lineinfo>)",
        {"config": "Release"},
        [
            "No CUDA compile is known to get it in Release.",
            "In builds that are not judged:",
            "Debug: reaches kernel.cu (t)",
        ],
    ),
    "a rare configuration": (
        "add_compile_options($<$<CONFIG:MinSizeRel>:-lineinfo>)",
        {},
        ["MinSizeRel: reaches kernel.cu (t)"],
    ),
    "a configuration that is not named": (
        'if(CMAKE_BUILD_TYPE MATCHES "^Min")\nadd_compile_options(-lineinfo)\nendif()',
        {},
        [USUAL, NOT_JUDGED],
    ),
    "two switches": (
        'option(A "" OFF)\noption(B "" OFF)\nif(A AND B)\nadd_compile_options(-lineinfo)\nendif()',
        {},
        [USUAL, NOT_JUDGED],
    ),
    "a gap": (
        "set(mine -lineinfo)\ninclude(absent.cmake)",
        {},
        [USUAL, "One may still get it: culens could not follow CMakeLists.txt:4."],
    ),
    "a guard": (
        "find_package(Foo)\nif(Foo_FOUND)\nadd_compile_options(-lineinfo)\nendif()",
        {},
        ["Debug, Release and RelWithDebInfo: may reach kernel.cu (t)"],
    ),
}


def reach(folder, name="CMakeLists.txt", **settings):
    return folder.hover(name, "-lineinfo", **settings).splitlines()[2:]


@pytest.mark.parametrize(("text", "settings", "expected"), CASES.values(), ids=CASES)
def test_it_claims_only_what_was_judged(folder, text, settings, expected):
    assert reach(folder.cmake(text + LIBRARY), **settings) == expected


def test_every_project_that_reads_the_file_counts(folder):
    start = "cmake_minimum_required(VERSION 3.24)\nproject(p CUDA)\ninclude(../flags.cmake)\n"
    folder.write("flags.cmake", "set(mine -lineinfo)\n").stock("kernel.cu")
    folder.write("a/CMakeLists.txt", start + "add_library(a ../kernel.cu)")
    folder.write("b/CMakeLists.txt", start + "add_compile_options(${mine})\nadd_library(b ../kernel.cu)")
    assert reach(folder, "flags.cmake") == ["Debug, Release and RelWithDebInfo: reaches kernel.cu (b)"]


def test_the_command_that_it_names_lists_the_rest(folder):
    sources = {f"k{number}.cu" for number in range(12)}
    switch = 'option(LINES "" OFF)\nif(LINES)\nadd_compile_options(-lineinfo)\nendif()\n'
    (line,) = reach(folder.cmake(f"{switch}add_library(t {' '.join(sources)})"))
    _, *arguments = shlex.split(line.partition("and 4 more (t). For all, run ")[2])
    compiles = json.loads(folder.culens(*arguments).stdout)["compiles"]
    assert {row["source"] for row in compiles if "-lineinfo" in [flag["text"] for flag in row["flags"]]} == sources


def test_rows_that_do_not_fit_are_counted(folder):
    text = "".join(f'option(L{n} "" OFF)\nif(L{n})\nlines({n})\nendif()\n' for n in range(8))
    helper = "function(lines n)\nadd_library(t${n} k${n}.cu)\ntarget_compile_options(t${n} PRIVATE -lineinfo)\nendfunction()\n"
    assert reach(folder.cmake(helper + text + LIBRARY))[-1] == (
        "And 2 more set-ups; for the next, run culens --flags --format json -DL6=ON"
    )
