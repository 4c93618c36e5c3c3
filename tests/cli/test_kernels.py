"""What --kernels and --flags take to narrow their answer, and the resources that --kernels can show."""

import re

import pytest

from harness import Folder

NAMES = """
enum Mode { kFast, kExact };
__global__ void copy(const float* a, float* b) { b[0] = a[0]; }
__global__ void copy(float* a, float* b) { b[0] = a[1]; }
namespace { __global__ void hidden(int* p) { __shared__ int s[100]; s[p[0]] = 1; __syncthreads(); p[0] = s[p[1]]; } }
namespace ns { template <class T, int N, bool B, Mode M> __global__ void tile(const T* p) {} }
template <class F> __global__ void apply(F f) { f(1); }
void run(int* p) {
  hidden<<<1, 1>>>(p);
  ns::tile<int, 4, true, kExact><<<1, 1>>>(p);
  ns::tile<int, 8, true, kExact><<<1, 1>>>(p);
  apply<<<1, 1>>>([=] __device__(int i) { p[i] = 1; });
  apply<<<1, 1>>>([=] __device__(int i) { p[i] = 2; });
}
"""
TILE = "void ns::tile<int, 4, true, (Mode)1>(int const*)"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("names")).write("src/names.cu", NAMES)
    folder.sh("mkdir out; nvcc -w --extended-lambda -shared -Xcompiler -fPIC src/names.cu kernel.cu -o out/lib.so")
    return folder


def names(folder, *arguments):
    return {row["name"] for row in folder.json("--kernels", *arguments)["kernels"]}


@pytest.mark.parametrize(
    ("printed", "name"),
    [
        ("copy(const float *, float *)", "copy(float const*, float*)"),
        ("copy(float *, float *)+0x50", "copy(float*, float*)"),
        ("copy(float const*, float*)", "copy(float const*, float*)"),
        ("<unnamed>::hidden(int *)", "(anonymous namespace)::hidden(int*)"),
        ("hidden<<<(1,1,1),(32,1,1)>>>", "(anonymous namespace)::hidden(int*)"),
        ("void ns::tile<int, (int)4, (bool)1, (Mode)1>(const T1 *)", TILE),
        ("void tile<int, 4, 1, 1>(const T1 *)", TILE),
        ("tile<int, 4, *>", TILE),
        (
            "  void apply<lambda(int) (instance 2)]>(T1) (1, 1, 1)x(1, 1, 1), Context 1, Stream 7, Device 0, CC 9.0",
            "void apply<run(int*)::'lambda0'(int)>(run(int*)::'lambda0'(int))",
        ),
        ("apply<run(int*)::{lambda(int)#1}>", "void apply<run(int*)::'lambda'(int)>(run(int*)::'lambda'(int))"),
        (
            "void apply<run(int *)::[lambda(int) (instance 2)]>(T1)",
            "void apply<run(int*)::'lambda0'(int)>(run(int*)::'lambda0'(int))",
        ),
    ],
)
def test_names_as_the_tools_print_them(built, printed, name):
    assert names(built, "--name", printed) == {name}


def test_the_kernels_of_one_source(built):
    assert names(built, "kernel.cu") == names(built, "out/lib.so", "kernel.cu") == {"scale(float*)"}
    assert len(names(built, "src/names.cu")) == 7
    done = built.write("new.cu", "__global__ void unbuilt() {}").culens("--kernels", "new.cu")
    assert done.stdout.startswith("No binary with a kernel of new.cu was found")


def test_resources(built):
    usage = built.sh("cuobjdump -res-usage out/lib.so")
    registers, stack, shared = map(int, re.search(r"hidden.*\n *REG:(\d+) STACK:(\d+) SHARED:(\d+)", usage).groups())
    rows = built.json("--kernels", "--resources", "--name", "hidden")["kernels"]
    assert {row["arch"]: (row["registers"], row["stack"], row["shared"]) for row in rows} == {
        "sm_75": (registers, stack, shared),
        "compute_75": (None, None, None),
    }
    assert re.search(rf"sm_75 +{registers} +0 +400\n", built.culens("--kernels", "src/names.cu", "--resources").stdout)


def test_the_flags_of_one_source(folder):
    folder.cmake("add_library(t kernel.cu other.cu)")
    assert {row["source"] for row in folder.json("--flags", "other.cu")["compiles"]} == {"other.cu"}
    folder.cmake("add_library(t kernel.cu a.cu)")
    assert {row["source"] for row in folder.json("--flags", "fill.cuh")["compiles"]} == {"a.cu"}


def test_a_source_that_was_renamed(folder):
    folder.sh("nvcc -cubin -lineinfo kernel.cu && mv kernel.cu solver.cu")
    assert names(folder, "solver.cu") == {"scale(float*)"}
