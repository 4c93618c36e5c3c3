"""What is not judged is said, in the summary, in JSON and as `unknown`; and nothing else is."""

import json

import pytest

from culens import limits
from culens.systems.cmake import genex
from culens.workspace.gaps import gaps
from harness import Folder

LIBRARY = "add_library(t kernel.cu)\n"
PLAIN = "cmake_minimum_required(VERSION 3.24)\nproject(demo CXX)\n"


def unjudged(folder):
    return {row["path"]: row["reason"] for row in folder.json("--check")["unjudged"]}


def hints(folder, **settings):
    return [finding.message for finding in folder.findings(**settings) if finding.rule == "not-analyzed"]


def test_a_project_that_is_followed_has_no_gaps(folder):
    folder.cmake(LIBRARY).write("kernel.cu", '#include "parts/more.cu"\n').write("parts/more.cu", "")
    assert gaps(folder.snapshot()) == ()


def test_a_missing_include_spoils_its_own_directory(folder):
    folder.cmake(
        LIBRARY + "add_subdirectory(sub)\n--- sub/CMakeLists.txt\ninclude(absent.cmake)\nadd_library(u ../other.cu)"
    )
    assert folder.states(config="Release") == {"Release": "none"}
    assert folder.states("other.cu", config="Release") == {"Release": "unknown"}
    assert unjudged(folder).keys() == {"sub/CMakeLists.txt", "other.cu"}
    report = folder.culens("--check").stdout
    assert "Checked 1 CUDA source" in report and "Not judged: other.cu." in report


def test_a_missing_include_in_another_branch_spoils_nothing(folder):
    folder.cmake(f"find_package(P)\nif(P_FOUND)\ninclude(absent.cmake)\nelse()\n{LIBRARY}endif()")
    assert folder.states(config="Release") == {"Release": "none"}


def test_one_download_is_one_hint_and_names_the_switch(folder):
    folder.cmake("""
        include(${CMAKE_BINARY_DIR}/Bootstrap.cmake)
        include(kit-cuda)
        include(${kit_DIR}/export.cmake)
        option(LINES "" OFF)
        kit_warnings(flags)
        if(LINES)
          list(APPEND flags -lineinfo)
        endif()
        add_library(t kernel.cu)
        target_compile_options(t PRIVATE ${flags})
        kit_test(other.cu)
    """)
    (hint,) = hints(folder)
    assert "Bootstrap.cmake" in hint and "-DLINES=ON" in hint
    assert {"kernel.cu", "other.cu"} <= unjudged(folder).keys()


def test_an_undecided_flag_is_a_gap_at_the_flag(folder):
    folder.cmake("find_package(P)\nif(P_FOUND)\nadd_compile_options(-lineinfo)\nendif()\n" + LIBRARY)
    (gap,) = gaps(folder.snapshot())
    assert gap.span.text == "-lineinfo" and gap.sources == (str(folder / "kernel.cu"),)


@pytest.mark.parametrize("name", ["BUILD", "Makefile", "meson.build", "setup.py", "app.vcxproj", "compile.sh"])
def test_a_build_system_that_is_not_read(folder, name):
    folder.write(name, "nvcc -G src/kernel.cu").write("src/kernel.cu", "")
    assert name in unjudged(folder)["src/kernel.cu"]
    assert "Checked" not in folder.culens("--check").stdout


def test_a_source_that_is_switched_off_is_counted_and_is_no_finding(folder):
    folder.cmake(LIBRARY + "if(TESTS)\nadd_library(u other.cu)\nendif()").write("Makefile", "all:; cmake -B b")
    assert list(unjudged(folder)) == ["other.cu"]
    assert hints(folder) == []


def test_cuda_that_no_switch_turns_on(folder):
    folder.cmake(PLAIN + f"if(DEFINED ENV{{GPU_SDK}})\nenable_language(CUDA)\n{LIBRARY}endif()")
    (hint,) = hints(folder)
    assert "GPU_SDK" in hint


def test_a_vendored_project_is_a_hint_only_if_it_is_all_there_is(folder):
    Folder(folder / "external/blur").cmake(LIBRARY)
    (hint,) = hints(folder.cmake(PLAIN))
    assert "external/blur" in hint
    assert hints(folder.cmake(LIBRARY)) == []
    assert "external/blur/CMakeLists.txt" in unjudged(folder)


def test_large_packed_files_and_links_to_folders_are_named(folder, monkeypatch):
    folder.cmake(LIBRARY).sh("tar czf data.tgz kernel.cu && mkdir ../far && ln -s ../far near && ln -s . here")
    assert [gap.span.path for gap in gaps(folder.snapshot())] == [str(folder / "near")]
    monkeypatch.setattr(limits, "PACKED_BYTES_UNASKED", 10)
    assert str(folder / "data.tgz") in [gap.span.path for gap in gaps(folder.snapshot())]


def test_unknown_parts_of_names_are_shown_as_an_ellipsis(folder):
    folder.cmake("""
        execute_process(COMMAND date OUTPUT_VARIABLE n)
        add_library(part_${n} kernel.cu)
        target_compile_options(part_${n} PRIVATE -G)
    """)
    for command in ("--flags", "--check"):
        text = json.dumps(folder.json(command), ensure_ascii=False)
        assert "part_\u2026" in text and max(text) < "\ue000"


CYCLE = "".join(f"add_library(c{n} INTERFACE)\n" for n in range(6)) + "".join(
    f"target_link_libraries(c{n} INTERFACE c{(n + 1) % 6} c{(n + 5) % 6})\n" for n in range(6)
)
PAST_A_LIMIT = {
    "CONFIGURATIONS": "set(CMAKE_CONFIGURATION_TYPES Alpha Beta Gamma)",
    "DEFERRED_CALLS": "cmake_language(DEFER CALL set a 1)\n" * 3,
    "EXPRESSION_DEPTH": "target_compile_options(t PRIVATE $<1:$<1:$<1:-lineinfo>>>)",
    "PROPERTY_DEPTH": "set_target_properties(t PROPERTIES A $<TARGET_PROPERTY:B> B $<TARGET_PROPERTY:C> C $<1:-lineinfo>)\n"
    "target_compile_options(t PRIVATE $<TARGET_PROPERTY:A>)",
    "LINK_CYCLE_PASSES": CYCLE + "target_compile_options(c0 INTERFACE -w)\ntarget_link_libraries(t c3)",
    "FUNCTION_ARGUMENTS": 'function(f)\ncmake_parse_arguments(PARSE_ARGV 0 A "" "" "")\nendfunction()\nf(a b c)',
    "OPTIONS_FILES": "target_compile_options(t PRIVATE -optf=${CMAKE_SOURCE_DIR}/a.txt)\n--- a.txt\n-w",
    "COMMANDS_IN_COMMENTS": "--- kernel.cu\n// nvcc -c kernel.cu\n// nvcc -w -c kernel.cu",
    "PRESET_FILES": '--- CMakePresets.json\n{"include": ["more.json"]}\n--- more.json\n{}',
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_limit_that_is_reached_is_a_gap(folder, monkeypatch, limit):
    folder.cmake(LIBRARY + PAST_A_LIMIT[limit])
    assert gaps(folder.snapshot()) == ()
    monkeypatch.setattr(limits, limit, 1)
    genex.parse.cache_clear()
    found = gaps(folder.snapshot())
    genex.parse.cache_clear()
    assert found
