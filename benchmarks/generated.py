"""Projects of any size, written the way real ones are."""

import random
from pathlib import Path

_ROOT = """\
cmake_minimum_required(VERSION 3.24)
project(generated LANGUAGES CXX CUDA)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(DEBUG_KERNELS "Compile kernels with -G" OFF)
set(CMAKE_CUDA_STANDARD 17)
string(APPEND CMAKE_CUDA_FLAGS " --expt-relaxed-constexpr")
add_library(settings INTERFACE)
if(DEBUG_KERNELS)
  target_compile_options(settings INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-G>)
else()
  target_compile_options(settings INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:$<IF:$<CONFIG:Debug>,-G,-lineinfo>>")
endif()
function(gpu_library name)
  cmake_parse_arguments(ARG "FAST" "" "SOURCES;LINKS" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC settings PRIVATE ${ARG_LINKS})
  if(ARG_FAST)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math>)
  endif()
endfunction()
"""


def kernel(name: str) -> str:
    body = "  int i = threadIdx.x;\n  if (i < n) {\n    p[i] = p[i] * 2 + 1;\n  }\n"
    launch = f"void run_{name}(float* p) {{\n  {name}<<<1, 32>>>(p, 32);\n}}\n"
    return f"__global__ void {name}(float* p, int n) {{\n{body}}}\n{launch}\n"


def small(root: Path) -> Path:
    root.mkdir(parents=True)
    (root / "CMakeLists.txt").write_text(_ROOT + "gpu_library(kernels SOURCES kernel.cu host.cpp)\n")
    (root / "kernel.cu").write_text(kernel("scale"))
    (root / "host.cpp").write_text("int helper() { return 1; }\n")
    return root


def large(root: Path, folders: int, sources: int = 3) -> Path:
    chance = random.Random(folders)
    for number in range(folders):
        folder = root / f"part{number}"
        folder.mkdir(parents=True)
        for index in range(sources):
            (folder / f"k{index}.cu").write_text(kernel(f"k{number}_{index}"))
        links = " ".join(f"part{other}" for other in chance.sample(range(number), min(number, 2)))
        names = " ".join(f"k{index}.cu" for index in range(sources))
        fast = "FAST" if number % 3 == 0 else ""
        listing = "file(GLOB sources *.cu)" if number % 4 == 0 else f"set(sources {names})"
        (folder / "CMakeLists.txt").write_text(
            f"{listing}\ngpu_library(part{number} {fast} SOURCES ${{sources}} LINKS {links})\n"
            f"target_compile_definitions(part{number} PRIVATE PART={number})\n"
            f"set_target_properties(part{number} PROPERTIES POSITION_INDEPENDENT_CODE ON)\n"
        )
    (root / "CMakeLists.txt").write_text(_ROOT + "".join(f"add_subdirectory(part{n})\n" for n in range(folders)))
    return root


def with_faults(root: Path, folders: int, faults: int) -> Path:
    """Half of them have a safe fix, and half an unsafe one."""
    large(root, folders)
    for number in range(faults):
        part = f"part{number * folders // faults}"
        flag = "-G" if number % 2 else "--lineinfo"
        with (root / part / "CMakeLists.txt").open("a") as file:
            file.write(f"target_compile_options({part} PRIVATE $<$<CONFIG:Release>:{flag}>)\n")
    return root


def without_flags(root: Path, folders: int) -> Path:
    top = large(root, folders) / "CMakeLists.txt"
    top.write_text(top.read_text().replace("-G,-lineinfo>", "-g,-w>"))
    return root
