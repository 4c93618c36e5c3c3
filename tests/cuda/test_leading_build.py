"""Which build a verdict comes from, and what the status bar and the Kernels view are told."""

import pytest

from culens.report import overview
from harness import Folder, kernel

OPS = """
#include "math.cuh"
__global__ void activate(float* p) { p[0] = squash(p[0]); }
#ifndef NDEBUG
__global__ void check(float* p) { p[1] = p[0] != p[0]; }
#endif
"""
MATH = "__device__ inline float squash(float x) {\n  return 1 / (1 + __expf(-x));\n}\n"
DEBUG_HAS_G = 'string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")\n'


@pytest.fixture(scope="module")
def two_builds(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("two")).cmake(DEBUG_HAS_G + "add_library(ops ops.cu)")
    folder.write("ops.cu", OPS).write("math.cuh", MATH).build("Release", tree="release").build("Debug", tree="debug")
    folder.sh("cmake -B later -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo")
    return folder


@pytest.mark.parametrize("choice", [{"leading_build": "release"}, {"leading_config": "release"}])
def test_no_other_build_stands_in(two_builds, choice):
    assert two_builds.verdict("math.cuh", "squash(") == "yes"
    assert two_builds.verdict("math.cuh", "squash(", **choice) == "no"
    assert two_builds.verdict("math.cuh", "__expf", **choice) == "no"
    assert two_builds.hover("ops.cu", "check(", **choice).splitlines()[:2] == [
        "check · Line info: unknown",
        "The leading build, Release (release), does not hold its code. Debug has it, with full debug info (-G).",
    ]


def test_a_source_that_only_another_configuration_compiles(folder):
    folder.cmake("add_library(t kernel.cu $<$<CONFIG:Debug>:other.cu>)").build("Debug", tree="debug").build()
    assert folder.verdict("other.cu", "shift(") == "unknown"
    assert folder.verdict("other.cu", "shift(", leading_build="debug") == "no"


def test_a_chosen_build_that_is_not_built(two_builds):
    text = two_builds.hover("ops.cu", "activate(", leading_build="later")
    assert "unknown" in text and "RelWithDebInfo (later), is not built yet" in text
    status = overview.status(two_builds.snapshot(leading_build="later"))
    assert (status["label"], status["withLineInfo"], status["kernels"]) == ("RelWithDebInfo (later)", 0, 2)
    counts = [(build["config"], build["leads"], build["withLineInfo"], build["kernels"]) for build in status["builds"]]
    assert counts == [("RelWithDebInfo", True, 0, 0), ("Debug", False, 2, 2), ("Release", False, 0, 1)]


def test_two_builds_of_one_program_by_hand(folder):
    folder.write("ops.cu", OPS).write("math.cuh", MATH).sh(
        "nvcc -c -G ops.cu -o slow.o; nvcc -c -DNDEBUG ops.cu -o fast.o"
    )
    assert [folder.verdict(*place) for place in (("ops.cu", "check("), ("math.cuh", "squash("))] == ["unknown", "no"]
    assert folder.verdict("ops.cu", "check(", leading_build="slow.o") == "yes"


def test_programs_built_by_hand_stand_side_by_side(folder):
    for name in "ab":
        folder.write(f"{name}/demo.cu", '#include "../math.cuh"\n__global__ void k(float* p) { p[0] = squash(p[0]); }')
    folder.write("math.cuh", MATH).write("b/more.cu", kernel("more"))
    folder.sh("nvcc -c -lineinfo a/demo.cu -o a/demo.o; cd b; nvcc -c more.cu")
    assert (folder.verdict("a/demo.cu", "k("), folder.verdict("b/more.cu", "more(")) == ("yes", "no")
    status = overview.status(folder.snapshot())
    assert (status["label"], status["withLineInfo"], status["kernels"]) == ("b/more.o and a/demo.o", 1, 3)
    folder.sh("cd b; nvcc -c demo.cu")
    assert [folder.verdict(f"{name}/demo.cu", "k(") for name in "ab"] == ["yes", "no"]
    assert folder.verdict("math.cuh", "squash(") == "mixed"


def test_each_project_has_its_own_leading_build(folder):
    Folder(folder / "one").cmake("add_compile_options(-lineinfo)\nadd_library(t kernel.cu)").build()
    Folder(folder / "two").cmake("add_library(t kernel.cu)").build()
    answers = [folder.verdict(f"{name}/kernel.cu", "scale(", leading_build="one/build") for name in ("one", "two")]
    assert answers == ["yes", "no"]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_two_builds_write_one_file(folder, generator):
    text = "set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)\nadd_executable(app main.cpp kernel.cu)"
    folder.cmake(DEBUG_HAS_G + text).sh(f"cmake -B debug -G '{generator}' -DCMAKE_BUILD_TYPE=Debug")
    folder.build("Release", tree="release", generator=generator).sh("cmake --build debug")
    assert "Debug · bin/app" in folder.hover("kernel.cu", "scale(")
    assert folder.alarms() == []
    assert "shares bin/app with another" in folder.hover("kernel.cu", "scale(", leading_build="release")
    folder.sh("rm bin/app; cmake --build release")
    assert "Release · bin/app" in folder.hover("kernel.cu", "scale(")


def test_the_outer_of_two_nested_builds(folder):
    folder.cmake(DEBUG_HAS_G + "add_library(t kernel.cu)").build().build("Debug", tree="build/debug")
    answers = [folder.verdict("kernel.cu", "scale(", leading_build=tree) for tree in ("build", "build/debug")]
    assert answers == ["no", "yes"]


def test_one_source_in_two_targets(folder):
    folder.cmake("add_library(a kernel.cu)\nadd_library(b kernel.cu)\ntarget_compile_options(b PRIVATE -lineinfo)")
    text = folder.build().hover("kernel.cu", "scale(")
    assert "mixed" in text and "With no line info: in build/liba.a\nWith line info: in build/libb.a" in text


@pytest.mark.parametrize("kind", ["STATIC", "OBJECT"])
def test_the_target_that_instantiates_is_named(folder, kind):
    folder.cmake(f"add_executable(app main.cu)\nadd_library(ops {kind} a.cu)\ntarget_link_libraries(app ops)")
    folder.write("main.cu", '#include "fill.cuh"\nvoid a(float*);\nint main() { a(nullptr); }').build()
    assert "Why: target ops (CMakeLists.txt:4)" in folder.hover("fill.cuh", "fill(")


@pytest.mark.parametrize("edited", ["src/ops.cu", "src/math.cuh"])
@pytest.mark.parametrize("step", ["true", "strip bin/lib.so"])
def test_a_binary_built_by_hand_elsewhere_goes_out_of_date(folder, edited, step):
    folder.write("src/ops.cu", OPS).write("src/math.cuh", MATH).write("src/unrelated.cu", kernel("unrelated"))
    folder.sh(f"mkdir bin; nvcc -shared -Xcompiler -fPIC src/ops.cu -o bin/lib.so; {step}; sleep 0.02")
    folder.sh("touch src/unrelated.cu")
    assert folder.rules() == [] and not overview.status(folder.snapshot())["outOfDate"]
    folder.sh(f"echo >> {edited}")
    assert folder.rules() == ["stale-binary"] and overview.status(folder.snapshot())["outOfDate"]


def test_a_stale_hover_says_rebuild_once(folder):
    folder.cmake("add_library(t kernel.cu)").build().cmake("add_compile_options(-lineinfo)\nadd_library(t kernel.cu)")
    text = folder.hover("kernel.cu", "scale(")
    assert text.count("rebuild") == 1 and "The flags now give line info." in text


def test_every_kernel_has_a_row_of_its_own(folder):
    folder.write("k.cu", """
        #define BOTH(name) __global__ void name##_up() {} __global__ void name##_down() {}
        BOTH(move)
        __global__ void over(float* p) {}
        __global__ void over(int* p) {}
        namespace inner { __global__ void over(int* p) {} }
    """)  # fmt: skip
    (file,) = overview.kernels_by_file(folder.snapshot())
    assert [(row["title"], row["line"], row["column"]) for row in file["kernels"]] == [
        ("move_up", 2, 1),
        ("move_down", 2, 1),
        ("over(float* p)", 3, 17),
        ("over(int* p)", 4, 17),
        ("inner::over", 5, 35),
    ]
