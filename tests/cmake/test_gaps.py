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


def linking(library):
    return f"{LIBRARY}target_link_libraries(t PRIVATE {library})\n"


SUBMODULE = "add_subdirectory(third_party/kit)\n"
EMPTY_CONTENT = "FetchContent_Declare(kit SOURCE_DIR ${CMAKE_SOURCE_DIR}/kit)\nFetchContent_MakeAvailable(kit)\n"
MISSING_BELOW = "--- sub/CMakeLists.txt\ninclude(Absent)\n"
MAY_PASS_ON_FLAGS = {
    "a plain name": SUBMODULE + linking("project_options"),
    "any plain name": SUBMODULE + linking("$<BUILD_INTERFACE:base>"),
    "by way of another": SUBMODULE + "add_library(i INTERFACE)\ntarget_link_libraries(i INTERFACE base)\n" + linking("i"),
    "by an alias": SUBMODULE + "add_library(my::base ALIAS base)\n" + linking("my::base"),
    "changed here too": SUBMODULE + "target_compile_definitions(base INTERFACE A)\n" + linking("base"),
    "if it is there": f"{SUBMODULE}{LIBRARY}if(TARGET base)\ntarget_link_libraries(t base)\nendif()",
    "a command of the submodule": SUBMODULE + LIBRARY + "kit_warnings(t)",
    "empty content": EMPTY_CONTENT + linking("kit::flags") + "--- kit/.gitkeep\n",
    "an empty package": "include(${CMAKE_BINARY_DIR}/CPM.cmake)\nCPMAddPackage(NAME kit SOURCE_DIR kit)\n" + linking("base"),
    "made by a missing include": "add_subdirectory(sub)\n" + linking("base") + MISSING_BELOW,
    "changed by a missing include": "add_subdirectory(sub)\n" + linking("i") + MISSING_BELOW + "add_library(i INTERFACE)\nset_up(i)",
}  # fmt: skip


@pytest.mark.parametrize("text", MAY_PASS_ON_FLAGS.values(), ids=MAY_PASS_ON_FLAGS)
def test_a_link_to_missing_code_spoils_a_compile(folder, text):
    assert folder.cmake(text).states(config="Release") == {"Release": "unknown"}
    (gap,) = gaps(folder.snapshot())
    assert str(folder / "kernel.cu") in gap.sources


PASSES_ON_NOTHING = {
    "its namesakes": SUBMODULE + linking("kit kit::kit kit_static libkit kit::kit-header-only"),
    "the system's": SUBMODULE + linking("cuda cublasLt cudart_static m pthread stdc++fs -lfoo libfoo.a /opt/foo CUDA::nvrtc"),
    "well-known ones": "add_subdirectory(googletest)\n" + linking("gtest gtest_main GTest::gmock gflags boost_program_options"),
    "a package's": SUBMODULE + "find_package(Foo)\nfoo_embed(images a.png)\n" + linking("Foo::options foo_core images"),
    "a private link": SUBMODULE + "add_library(h host.cpp)\ntarget_link_libraries(h PRIVATE base)\n" + linking("h"),
    "a link for Debug": SUBMODULE + linking("debug base"),
    "another branch": f"find_package(P)\nif(P_FOUND)\n{SUBMODULE}else()\n{linking('base')}endif()",
    "empty content": EMPTY_CONTENT + linking("kit::kit"),
}  # fmt: skip


@pytest.mark.parametrize("text", PASSES_ON_NOTHING.values(), ids=PASSES_ON_NOTHING)
def test_other_links_beside_missing_code_spoil_nothing(folder, text):
    assert folder.cmake(text).states(config="Release") == {"Release": "none"}
    (hint,) = hints(folder)
    assert "Is a submodule missing?" in hint


@pytest.mark.parametrize(
    "text",
    [
        linking("project_options"),
        "find_package(Foo)\nadd_library(h host.cpp)\nfoo_set_up(h)\n" + linking("h"),
        EMPTY_CONTENT + linking("base") + "--- kit/kit.h\n",
        EMPTY_CONTENT.replace("/kit)", "/kit GIT_REPOSITORY kit.git)") + linking("base") + "--- kit/.gitkeep\n",
    ],
)
def test_with_nothing_missing_an_unknown_link_is_no_gap(folder, text):
    assert gaps(folder.cmake(text).snapshot()) == ()


def test_one_missing_file_is_one_hint_and_spoils_only_those_that_include_it(folder):
    folder.cmake(f"""add_subdirectory(a)\nadd_subdirectory(b)\n{LIBRARY}--- a/CMakeLists.txt
include(../ext/common.cmake)\nadd_library(a ../a.cu)\n--- b/CMakeLists.txt
include(${{CMAKE_SOURCE_DIR}}/ext/common.cmake)\nadd_library(b ../b.cu)\nset_up(b)""")
    assert len(hints(folder)) == 1
    assert {"a.cu", "b.cu"} <= unjudged(folder).keys()
    assert folder.states(config="Release") == {"Release": "none"}


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("include(one.cmake)\ninclude(two.cmake)", 2),
        ("find_package(Foo)\nfind_package(Bar)\nfoo_flags(t)\nfoo_warn(u)\nfoo_test(a.cu)\nfoo_test(b.cu)", 1),
        ("find_package(Foo)\nfind_package(Threads)\nset_flags(t)\nset_warnings(u)", 1),
        ("find_package(Foo)\nfind_package(Bar)\nfoo_flags(t)\nbar_flags(u)", 2),
        ("set_up(t)\nset_up(u)", 1),
        ("add_library(i INTERFACE)\nset_up(i)\ntarget_link_libraries(t i)\ntarget_link_libraries(u i)", 1),
    ],
)
def test_each_cause_is_one_hint(folder, text, count):
    assert len(hints(folder.cmake(f"{LIBRARY}add_library(u other.cu)\n{text}"))) == count
    assert {"kernel.cu", "other.cu"} <= unjudged(folder).keys()


@pytest.mark.parametrize(
    "text", ["if(LINES)\nadd_compile_options(-lineinfo)\nendif()", "add_compile_options($<$<BOOL:${LINES}>:-lineinfo>)"]
)
def test_a_switch_that_missing_code_declares_is_named(folder, text):
    folder.cmake(f'include(Absent)\nmy_option(LINES "line info" OFF)\n{text}\n{LIBRARY}')
    (hint,) = hints(folder)
    assert "depends on LINES" in hint
    assert folder.states(config="Release", define={"LINES": "ON"}) == {"Release": "lines"}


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
