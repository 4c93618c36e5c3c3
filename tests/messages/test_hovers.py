"""Every word of the hovers and of the command line's tables. After a change, `make snapshots`."""

import os
import time

import pytest

from harness import Folder

PROJECT = """
option(LINES "" OFF)
add_library(filters kernel.cu a.cu)
add_library(alone other.cu)
if(LINES)
  target_compile_options(alone PRIVATE -lineinfo)
endif()
add_executable(app main.cu b.cu)
target_compile_options(app PRIVATE $<IF:$<CONFIG:Debug>,--device-debug,--generate-line-info> -O2 -Xptxas -O0)
target_link_libraries(app filters)
set_property(SOURCE a.cu PROPERTY COMPILE_OPTIONS --use_fast_math)
set(unused -src-in-ptx)
message(STATUS "use -G to debug")
--- main.cu
__device__ float ramp(float v) {
  return v * v + 3.0f;
}
__global__ void start(float* p) {
  float spare = 3;
  p[0] = ramp(p[1]);
}
template <class T> __global__ void never(T* p) {}
void run_scale(float*), a(float*);
int main() { run_scale(nullptr); a(nullptr); start<<<1, 1>>>(nullptr); }
"""
IN_CMAKE = ["-lineinfo", "--device-debug", "-O2", "-O0", "-Xptxas", "--use_fast_math", "-src-in-ptx", "-G to", "filters", "alone", "app"]  # fmt: skip
IN_CUDA = [("kernel.cu", "scale("), ("other.cu", "shift("), ("fill.cuh", "fill("), ("main.cu", "start("), ("main.cu", "ramp("),
           ("main.cu", "return v"), ("main.cu", "spare"), ("main.cu", "never("), ("kernel.cu", "threadIdx")]  # fmt: skip


@pytest.fixture(scope="module", params=["not built", "built"])
def project(request, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("hovers")).cmake(PROJECT)
    if request.param == "built":
        folder.build("Debug", tree="debug").build("Release")
        # Binaries are listed by age, which a parallel build leaves to chance.
        for age, name in enumerate(
            ["debug/libfilters.a", "debug/libalone.a", "build/libfilters.a", "build/libalone.a"]
        ):
            os.utime(folder / name, (time.time() + age,) * 2)
    return folder


def test_hovers(project, snapshot):
    places = [("CMakeLists.txt", needle) for needle in IN_CMAKE] + IN_CUDA
    assert "\n".join(f"> {name}: {needle}\n{project.hover(name, needle)}" for name, needle in places) == snapshot


@pytest.mark.parametrize("arguments", ["--flags", "--kernels", "--kernels --summary", "--check --require lineinfo"])
def test_command_line(project, snapshot, arguments):
    assert project.culens(*arguments.split()).stdout.replace(str(project.path), "<folder>") == snapshot
