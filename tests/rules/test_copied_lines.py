"""The lines that -src-in-ptx is said to copy, against the PTX that nvcc writes."""

import re
import subprocess

import pytest

RULE = "non-ascii-source-in-ptx"
SOURCE = """
//
//
//
__device__ __forceinline__ float square(float x) {
  //
  //
  //
  return x * x;
}
//
//
//
__device__ float twice(float x) { return x + x; }
//
//
template <int N>
__global__ void fill(float* p) {
  p[0] = N;
  if constexpr (N > 4) {
    p[1] = 1;
    p[2] = 2;
  }
  //
  //
}
//
//
//
__global__ void scale(float* p) {
  int i = threadIdx.x;
  float step = 2;
  //
  //
  //
  p[i] = square(twice(p[i])) * step;
#ifdef NEVER
  p[i] = 0;
  p[i] = 1;
#endif
  //
  //
}
//
#ifdef NEVER
//
__global__ void hidden(float* p) { p[0] = 1; }
#endif
void run(float* p) { fill<1><<<1, 1>>>(p); }
""".splitlines()[1:]


@pytest.mark.parametrize(("flag", "missed"), [("-lineinfo", set()), ("-G", {9})])
def test_it_warns_of_the_lines_that_nvcc_copies(folder, flag, missed):
    folder.cmake(f"add_library(t kernel.cu)\ntarget_compile_options(t PRIVATE {flag} -src-in-ptx)")
    ptx = folder.write("kernel.cu", "\n".join(SOURCE) + "\n").sh(f"nvcc -w -ptx {flag} -src-in-ptx kernel.cu -o -")
    copied = {int(number) for number in re.findall(r"^//\S*kernel\.cu:(\d+)", ptx, re.M)}
    warned = set()
    for number in range(1, len(SOURCE) + 1):
        lines = [line + " // \u03c0" * (at == number) for at, line in enumerate(SOURCE, 1)]
        warned |= {found.span.line for found in folder.write("kernel.cu", "\n".join(lines)).findings(select=[RULE])}
    assert warned == copied - missed


@pytest.mark.parametrize(("blank_lines", "is_refused"), [(2, True), (3, False)])
def test_a_byte_order_mark_is_copied_with_its_line(folder, blank_lines, is_refused):
    folder.cmake("add_library(t kernel.cu)\ntarget_compile_options(t PRIVATE -lineinfo -src-in-ptx)")
    folder.write(
        "kernel.cu", b"\xef\xbb\xbf" + b"\r\n" * blank_lines + b"__global__ void scale(float* p) { *p = 1; }\r\n"
    )
    done = subprocess.run(
        ["nvcc", "-cubin", "-lineinfo", "-src-in-ptx", "kernel.cu"], cwd=folder.path, capture_output=True
    )
    assert (b"non-ASCII" in done.stderr) == is_refused
    assert ["byte order mark" in found.message for found in folder.findings(select=[RULE])] == [True] * is_refused
