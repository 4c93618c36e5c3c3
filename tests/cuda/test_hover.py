"""The verdict under the cursor, on real builds."""

import pytest

from culens.report.hints import hints
from culens.report.kernel_facts import largest_block
from harness import Folder, kernel

WAYS = """
#include "each.cuh"
#define MAKE(name) __global__ void name##_made(int* p) { p[0] = 7; }
typedef unsigned int index_t;
namespace image { namespace { __global__ void blur(float* p) { p[0] = 1; } } void go(float* p) { blur<<<1, 1>>>(p); } }
__global__ void over(float* p) { p[0] = 1; }
__global__ void over(const int* __restrict__ p, index_t n) { }
__global__ void over(double* p) { p[0] = 2; }
extern "C" __global__ void plain(int* p) { p[0] = 1; }
template <int N> __global__ void tile(int* p) { p[0] = N; }
template <> __global__ void tile<7>(int* p) { p[1] = 1; }
template <class T> __global__ void unused(T* p) { p[0] = 0; }
MAKE(first)
__global__ void later(int* p);
__device__ float ramp(float v) {
  return v * v + 3.0f;
}
__global__ void uses_ramp(float* p) {
  float unused_value = 3;
  // a comment
  p[0] = ramp(p[1]);
}
struct Doubler {
  float* p;
  __device__ void operator()(int i) const { p[i] *= 2; }
};
void host(float* p, int* q) {
  int plain = 1, total = max(plain, 2);
  tile<16><<<1, total>>>(q);
  tile<32><<<1, 1>>>(q);
  cudaFuncSetCacheConfig(uses_ramp, cudaFuncCachePreferL1);
  for_each<<<1, 1>>>(Doubler{p});
  for_each<<<1, 1>>>([=] ON_GPU(int i) {
    p[i] += 0.5f;
  });
}
__global__ void later(int* p) { p[0] = 5; }
"""


@pytest.fixture(
    scope="module", params=["", "-lineinfo", "-G", "-lineinfo -arch=compute_80 -code=compute_80", "-rdc=true"]
)
def ways(request, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("ways"))
    folder.write(
        "each.cuh", "#define ON_GPU __device__\ntemplate <class F> __global__ void for_each(F f) { f(threadIdx.x); }\n"
    )
    folder.write("ways.cu", WAYS).sh(f"nvcc -w -c --extended-lambda {request.param} ways.cu")
    folder.answer = "yes" if "-G" in request.param or "-lineinfo" in request.param else "no"
    return folder


@pytest.mark.parametrize(
    ("needle", "title"),
    [
        ("blur(float", "image::blur(float*)"),
        ("blur<<<", "image::blur(float*)"),
        ("over(float", "over(float*)"),
        ("over(const", "over(int const*, unsigned int)"),
        ("over(double", "over(double*)"),
        ("plain(int", "plain"),
        ("tile<7>", "tile<7>(int*)"),
        ("MAKE(first", "first_made(int*)"),
        ("later(int* p);", "later(int*)"),
        ("uses_ramp, cuda", "uses_ramp(float*)"),
    ],
)
def test_each_way_to_name_a_kernel(ways, needle, title):
    assert ways.hover("ways.cu", needle).splitlines()[0] == f"{title} · Line info: {ways.answer}"


def test_templates(ways):
    text = ways.hover("ways.cu", "tile(int")
    assert "2 instantiations" in text and "tile<16>" in text and "tile<32>" in text and "tile<7>" not in text
    assert ways.verdict("ways.cu", "unused(T") == "unknown"
    assert "never instantiated" in ways.hover("ways.cu", "unused(T")


@pytest.mark.parametrize(
    ("needle", "holder"),
    [("p[i] += 0.5f", "for_each<host"), ("p[i] *= 2", "for_each<Doubler>"), ("return v", "uses_ramp")],
)
def test_lambdas_functors_and_device_functions(ways, needle, holder):
    first, _ = ways.hover("ways.cu", needle).splitlines()
    assert first.startswith(f"Line info: {ways.answer} · in {holder}") and "more" not in first


def test_which_lines_have_code(ways):
    answer = ways.hover("ways.cu", "p[0] = ramp").splitlines()[1]
    assert answer.startswith("This line has code to stop on" if ways.answer == "yes" else "No line has code")


@pytest.mark.parametrize(
    "needle", ["a comment", "plain, 2", "int plain", "host(", "cudaFuncSet", "typedef", "struct Doubler", "#include"]
)
def test_silence_elsewhere(ways, needle):
    assert ways.hover("ways.cu", needle) is None


def test_hints(ways):
    snapshot = ways.snapshot()
    source = snapshot.files.read(str(ways / "ways.cu"))
    verdicts = [(hint.kernel.name, hint.verdict) for hint in hints(snapshot, source, 0, len(source.text))]
    assert len(verdicts) == 11
    assert [name for name, verdict in verdicts if verdict != ways.answer] == ["unused"]


def test_inlining_and_the_nearest_line(folder):
    folder.write(
        "each.cuh", "#define ON_GPU __device__\ntemplate <class F> __global__ void for_each(F f) { f(threadIdx.x); }\n"
    )
    folder.write("ways.cu", WAYS).sh("nvcc -w -c --extended-lambda -lineinfo ways.cu")
    assert folder.hover("ways.cu", "return v").endswith("inlined at ways.cu:20.")
    assert folder.hover("ways.cu", "unused_value").endswith("no code to stop on. The nearest that has is line 20.")
    assert folder.hover("ways.cu", "return v", body_hover=False) is None
    folder.write("ways.cu", "// moved\n" + WAYS)
    assert "rebuild to see which lines" in folder.hover("ways.cu", "unused_value")
    assert "Out of date" in folder.hover("ways.cu", "uses_ramp(")


def test_thrust(folder):
    folder.write("t.cu", """
        #include <thrust/execution_policy.h>
        #include <thrust/for_each.h>
        void brighten(float* p) {
          thrust::for_each(thrust::device, p, p + 100, [] __device__(float& v) {
            v += 1;
          });
        }
    """).sh("nvcc -c --extended-lambda -lineinfo t.cu")  # fmt: skip
    first, second = folder.hover("t.cu", "v += 1").splitlines()
    assert first.startswith("Line info: yes · in static_kernel") and len(first) < 100
    assert second.startswith("This line has code")
    assert folder.rules() == []


def test_statics_of_one_name(folder):
    for name in "ab":
        folder.write(
            f"{name}.cu", f"static __global__ void k(int* p) {{ p[0] = 1; }}\nvoid {name}(int* p) {{ k<<<1, 1>>>(p); }}"
        )
    folder.sh(
        "nvcc -c -Xcompiler -fPIC -lineinfo a.cu && nvcc -c -Xcompiler -fPIC b.cu && nvcc -shared a.o b.o -o lib.so && rm *.o"
    )
    assert [folder.verdict(name, "k(int") for name in ("a.cu", "b.cu")] == ["yes", "no"]
    assert folder.alarms() == [("kernel-without-lineinfo", "b.cu", 1)]


def test_an_ambiguity_is_shown(folder):
    folder.write("a.cu", kernel("k")).write("b.cu", kernel("k")).sh("nvcc -shared -Xcompiler -fPIC a.cu -o lib.so")
    assert [folder.verdict(name, "k(float") for name in ("a.cu", "b.cu")] == ["no", "unknown"]
    folder.sh("strip lib.so")
    assert "may be the kernel at b.cu:1" in folder.hover("a.cu", "k(float")


def test_a_hundred_instantiations_fit_a_screen(folder):
    launches = "".join(f"k<{n}><<<1, 1>>>(p);" for n in range(100))
    folder.write(
        "k.cu", f"template <int N> __global__ void k(int* p) {{ p[0] = N; }}\nvoid f(int* p) {{ {launches} }}"
    ).sh("nvcc -c k.cu")
    text = folder.hover("k.cu", "k(int")
    assert "100 instantiations" in text and "and 94 more" in text and len(text.splitlines()) < 16


def test_lto_is_decided_at_link_time(folder):
    folder.sh("nvcc -dc -dlto -lineinfo kernel.cu")
    assert folder.verdict("kernel.cu", "scale(") == "unknown"
    assert "Decided at link time" in folder.hover("kernel.cu", "scale(")
    folder.sh("nvcc -dc -gencode arch=compute_80,code=lto_80 kernel.cu")
    assert "ecided at link time" in folder.hover("kernel.cu", "scale(")
    assert [(row["arch"], row["device"]) for row in folder.json("--kernels")["kernels"]] == [("lto_80", "unknown")]


def test_registers_limit_the_block(folder):
    values = "".join(f"float v{n} = p[{n}];" for n in range(90))
    folder.write(
        "k.cu", f"__global__ void k(volatile float* p) {{ {values} {''.join(f'p[{n}] = v{n};' for n in range(90))} }}"
    )
    folder.sh("nvcc -cubin -G -arch=sm_80 k.cu")
    text = folder.hover("k.cu", "k(")
    assert "a block of more than 512 threads fails to launch" in text
    assert "Runs only on compute capability 8.0 and later 8.x" in text
    assert [largest_block(n) for n in (64, 65, 128, 255)] == [1024, 896, 512, 256]


def test_why_names_the_cmake_line(folder):
    folder.cmake(
        "add_library(t kernel.cu)\nadd_executable(app main.cu)\ntarget_compile_options(app PUBLIC -lineinfo)\ntarget_link_libraries(app t)"
    )
    assert "The flags predict no line info in Debug, Release and RelWithDebInfo." in folder.hover("kernel.cu", "scale(")
    folder.build()
    assert folder.hover("kernel.cu", "scale(").splitlines()[1:4:2] == [
        "Release · build/app · sm_75, compute_75 (PTX)",
        "Why: target t (CMakeLists.txt:3) does not get -lineinfo. app has it (CMakeLists.txt:5), but options do not flow to dependencies.",
    ]
    assert f"[CMakeLists.txt:5]({(folder / 'CMakeLists.txt').as_uri()}#L5)" in folder.hover(
        "main.cu", "start(", markdown=True
    )
    assert "reaches main.cu (app)" in folder.hover("CMakeLists.txt", "-lineinfo")
    assert "Debug, Release and RelWithDebInfo: line info, by -lineinfo at CMakeLists.txt:5" in folder.hover(
        "CMakeLists.txt", "app main"
    )
    assert folder.hover("CMakeLists.txt", "PUBLIC") is None
    folder.fix()
    assert [rule for rule in folder.rules() if not rule.startswith("missing")] == ["stale-binary"]


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [("setup.py", "CUDAExtension()", 'extra_compile_args["nvcc"]'), ("a.vcxproj", "", "property page")],
)
def test_other_build_systems_are_told_their_own_place(folder, name, text, advice):
    folder.write(name, text).sh("nvcc -c kernel.cu")
    assert advice in folder.hover("kernel.cu", "scale(")


def test_a_source_that_was_renamed_after_the_build(folder):
    folder.write("v1.cu", kernel("add")).write("v2.cu", kernel("add"))
    folder.sh("nvcc -c -lineinfo v1.cu -o app.o && mv v1.cu naive.cu")
    assert "app.o" in folder.hover("naive.cu", "add(")
