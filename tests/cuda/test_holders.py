"""Which kernels hold a function's code, where one file has line info and another has none."""

import pytest

from culens.workspace.code import functions_in
from culens.workspace.verdicts import verdict_for
from harness import Folder

HEADER = """
#define DEV __device__ inline
DEV float shared(float x) { return x * x + 3; }
DEV float leaf(float x) { return __sinf(x); }
DEV float middle(float x) { return leaf(x) * 2; }
DEV float only_lined(float x) { return __cosf(x); }
DEV float uncalled(float x) { return x + 7; }
DEV float by_count(float one) { return __sinf(one * 3); }
DEV float by_count(float one, float two) { return __sinf(one * two); }
DEV float by_type(float real) { return __sinf(real * 5); }
DEV float by_type(int whole) { return __sinf(whole); }
DEV float switched(float x) { return __sinf(x * 7); }
DEV float on_device(float x) { return __sinf(x * 8); }
DEV float by_address(float x) { return __sinf(x * 9); }
DEV float as_argument(float x) { return __sinf(x * 10); }
DEV float fmaxf(float3 a, float3 b) { return __sinf(a.x * b.y); }
namespace fast { DEV float root(float quick) { return rsqrtf(quick); } }
namespace exact { DEV float root(float slow) { return sqrtf(slow); } }
struct Circle { float r; DEV float area(float pi) const { return pi * r * r; } };
struct Square { float s; DEV float area(float one) const { return one * s * s; } };
struct Add { DEV float apply(float sum) const { return __sinf(sum + 2); } };
struct Mul { DEV float apply(float product) const { return __sinf(product * 2); } };
struct Vec { float x; DEV float operator+(Vec o) const { return __sinf(x + o.x); } };
struct Grid { DEV float operator()(int cell) const { return __sinf(cell); } };
struct Holder { Grid grid; };
struct Cube { DEV float operator()(float edge) const { return __sinf(edge * edge); } };
using Third = Cube;
struct Lonely { DEV float operator()(float alone) const { return __sinf(alone * 11); } };
struct Secret { float v; friend DEV float peek(Secret s) { return __sinf(s.v); } };
struct Meters { float v; DEV operator float() const { return __sinf(v); } };
typedef struct { float v; DEV float of_typedef() const { return __sinf(v); } } Unnamed;
union Bits { float v; DEV float of_union() const { return __sinf(v); } };
DEV float initial() { return __sinf(threadIdx.x); }
struct State { float v = initial(); };
DEV float hidden(float x) { return __sinf(x * 12); }
DEV float declared(float x) { return __sinf(x * 13); }
DEV constexpr int blocks(int n) { return n * n / 7; }
DEV float op_add(float x) { return __sinf(x * 14); }
DEV float in_a_test(float x) { return __sinf(x * 15); }
#define PASTE(name, x) op_##name(x)
#define TEST(suite, name) void suite##_##name(float* p)
template <class F> __global__ void call(F f) { f(); }
template <class Op> __global__ void each(Op op, float* p) { p[0] = op.apply(p[0]); }
template <float (*F)(float)> __global__ void with_function(float* p) { p[0] = F(p[0]); }
"""
PLAIN = """
#include "h.cuh"
__device__ float (*table)(float) = by_address;
__global__ void plain(float* p, Circle c) {
  float only_lined = p[9];
  p[0] = shared(p[0]) + middle(p[1]) + by_count(p[2]) + by_type(p[3]) + fast::root(p[4]) + c.area(p[5]);
  p[1] = fmaxf(only_lined, p[6]);
#ifdef EXTRA
  p[2] = switched(p[2]);
#endif
#ifdef __CUDA_ARCH__
  p[3] = on_device(p[3]);
#endif
}
__global__ void more(float* p, Holder h, Secret s, Meters m, Unnamed u, Bits b) {
  __shared__ float tile[blocks(8)];
  auto hidden = [](float x) { return x; };
  float declared(p[1]);
  p[0] = h.grid(1) + Third()(p[2]) + peek(s) + m + u.of_typedef() + b.of_union() + State().v;
  p[1] = hidden(declared) + PASTE(add, p[3]) + tile[0];
}
TEST(suite, one) { call<<<1, 1>>>([=] __device__() { p[0] = in_a_test(p[1]); }); }
void a(float* p) { each<<<1, 1>>>(Add{}, p); with_function<as_argument><<<1, 1>>>(p); }
"""
LINED = """
#include "h.cuh"
__global__ void lined(float* p, Square s, Vec v, float3 f) {
  p[0] = shared(p[0]);
  p[1] = only_lined(p[1]) + by_count(p[2], p[3]) + by_type((int)p[4]) + exact::root(p[5]) + s.area(p[6]);
  p[2] = switched(p[7]) + (v + v) + by_address(p[8]) + fmaxf(f, f);
  p[3] = Grid()(p[0]) + Cube()(p[1]) + Lonely()(p[2]) + State().v + hidden(p[3]) + declared(p[4]) + blocks(p[5]);
  p[4] = op_add(p[6]) + in_a_test(p[7]);
}
void b(float* p) { each<<<1, 1>>>(Mul{}, p); }
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("holders"))
    folder.write("h.cuh", HEADER).write("plain.cu", PLAIN).write("lined.cu", LINED)
    folder.sh("nvcc -c -Xcompiler -fPIC --extended-lambda plain.cu; nvcc -c -Xcompiler -fPIC -lineinfo lined.cu")
    folder.sh("nvcc -shared plain.o lined.o -o lib.so; rm *.o")
    return folder


@pytest.mark.parametrize(
    ("needle", "answer", "words"),
    [
        ("shared(", "mixed", ["plain(", "lined("]),
        ("leaf(", "no", ["plain("]),
        ("only_lined(", "yes", ["lined("]),
        ("uncalled(", "unknown", ["No built kernel"]),
        ("by_count(float one)", "no", ["plain("]),
        ("by_count(float one,", "yes", ["lined("]),
        ("root(float quick", "no", ["plain("]),
        ("root(float slow", "yes", ["lined("]),
        ("area(float pi", "no", ["plain("]),
        ("area(float one", "yes", ["lined("]),
        ("apply(float sum", "no", ["each<Add>"]),
        ("apply(float product", "yes", ["each<Mul>"]),
        ("on_device(", "no", ["plain("]),
        ("as_argument(", "no", ["with_function<"]),
        ("by_type(int", "unknown", ["may be in plain", "plain.cu:5 may mean another by_type", "lined("]),
        ("fmaxf(", "unknown", ["may mean another fmaxf"]),
        ("switched(", "unknown", ["under #if"]),
        ("by_address(", "unknown", ["its address is taken"]),
        ("operator+", "yes", ["lined("]),
        ("operator()(float alone", "yes", ["lined("]),
        ("operator()(int cell", "unknown", ["may be in more,", "without its name"]),
        ("operator()(float edge", "unknown", ["may be in more,"]),
        ("operator float", "unknown", ["may be in more,"]),
        ("initial()", "unknown", ["may be in more,"]),
        ("peek(", "no", ["more("]),
        ("of_typedef(", "no", ["more("]),
        ("of_union(", "no", ["more("]),
        ("hidden(", "yes", ["lined("]),
        ("declared(", "yes", ["lined("]),
        ("blocks(", "yes", ["lined("]),
        ("op_add(", "unknown", ["the macro PASTE"]),
        ("in_a_test(", "unknown", ["the macro TEST"]),
    ],
)
def test_a_function_in_a_header(library, needle, answer, words):
    text = library.hover("h.cuh", needle)
    assert f"Line info: {answer}" in text and all(word in text for word in words), text


@pytest.mark.parametrize(
    ("own", "callers", "answer"), [("", "", "no"), ("", "-lineinfo", "no"), ("-lineinfo", "", "yes")]
)
def test_a_function_that_is_compiled_separately_has_its_own_state(folder, own, callers, answer):
    folder.write("wave.cuh", "__device__ inline float wave(float x) {\n  return __sinf(x);\n}\n")
    folder.write("v.cuh", "struct V { float x; __device__ float length() const; };\n__device__ float heavy(float);")
    folder.write("own.cu", """
        #include "v.cuh"
        #include "wave.cuh"
        __device__ float heavy(float x) { return wave(x) * x; }
        __device__ float V::length() const { return sqrtf(x); }
    """).write("use.cu", """
        #include "v.cuh"
        __global__ void use(float* p, V v) { p[0] = heavy(p[0]) + v.length(); }
        int main() { use<<<1, 1>>>(nullptr, V{}); }
    """)  # fmt: skip
    places = ("own.cu", "heavy("), ("own.cu", "length("), ("wave.cuh", "wave("), ("own.cu", "return wave")
    for step in (f"nvcc -dc {own} own.cu", f"nvcc -dc {callers} use.cu; nvcc own.o use.o -o app; rm *.o"):
        folder.sh(step)
        assert [folder.verdict(*place) for place in places] == [answer] * 4


@pytest.mark.parametrize("flags", ["", "-lineinfo"])
def test_each_lambda_has_its_own_kernel(folder, flags):
    folder.write("l.cu", """
        template <class F> __global__ void apply(F f) { f(threadIdx.x); }
        void run(float* p) {
          auto on_host = [](int i) { return i; };
          apply<<<1, 1>>>([=] __device__(int i) { p[i] = 11; }); apply<<<1, 1>>>([=] __device__(int j) { p[j] = 12; });
          apply<<<1, 1>>>([=] __device__(unsigned i) { p[i] = 13; });
          [=] { apply<<<1, 1>>>([=] __device__(int i) { p[i] = 14; }); }();
          auto inner = [=] __device__(long i) { p[i] = 15; };
          apply<<<1, 1>>>([=] __device__(short i) { inner(i); });
        }
        void run(int* p) { apply<<<1, 1>>>([=] __device__(int i) { p[i] = 16; }); }
        struct V { float* p; };
        void operator+=(V v, V) { float* p = v.p; apply<<<1, 1>>>([=] __device__(int i) { p[i] = 17; }); }
    """).sh(f"nvcc -w -c --extended-lambda {flags} l.cu")  # fmt: skip
    snapshot = folder.snapshot()
    lambdas = [function for function in functions_in(snapshot, str(folder / "l.cu")) if function.on_device][1:]
    holders = [{match.name.template for match in verdict_for(snapshot, [each]).leading} for each in lambdas]
    assert list(map(list, holders)) == [
        ["<run(float*)::'lambda0'(int)>"],
        ["<run(float*)::'lambda1'(int)>"],
        ["<run(float*)::'lambda'(unsigned int)>"],
        ["<run(float*)::'lambda'()::operator()() const::'lambda'(int)>"],
        ["<run(float*)::'lambda'(short)>"],
        ["<run(float*)::'lambda'(short)>"],
        ["<run(int*)::'lambda'(int)>"],
        ["<operator+=(V, V)::'lambda'(int)>"],
    ]


def test_a_lambda_that_is_switched_off_takes_no_kernel(folder):
    folder.write("l.cu", """
        template <class F> __global__ void call(F f) { f(); }
        void run(float* p) {
        #ifndef NDEBUG
          call<<<1, 1>>>([=] __device__() { p[0] = 11; });
        #endif
          call<<<1, 1>>>([=] __device__() { p[1] = 12; });
        }
    """).sh("nvcc -c --extended-lambda -DNDEBUG l.cu")  # fmt: skip
    assert folder.verdict("l.cu", "p[0]") == "unknown"
    folder.sh("nvcc -c --extended-lambda -DNDEBUG -lineinfo l.cu")
    assert [folder.verdict("l.cu", needle) for needle in ("p[0]", "p[1]")] == ["unknown", "yes"]


def test_an_overload_with_an_alias_for_its_type(folder):
    folder.write("k.cu", "#include <cstdint>\n__global__ void fill(float* p) {}\n__global__ void fill(uint8_t* p) {}")
    folder.sh("nvcc -cubin k.cu")
    titles = [folder.hover("k.cu", needle).partition(" ·")[0] for needle in ("fill(float", "fill(uint8_t")]
    assert titles == ["fill(float*)", "fill(unsigned char*)"]


@pytest.mark.parametrize(
    ("parameter", "special", "other", "built"),
    [
        ("Mode M", "kExact", "kFast", "step<(Mode)1>"),
        ("Level L", "Level::high", "Level::low", "step<(Level)4>"),
        ("unsigned N", "kTile", "8", "step<16u>"),
        ("int N", "WIDTH", "8", "step<32>"),
        ("bool B", "1", "false", "step<true>"),
        ("class T", "real", "double", "step<float>"),
        ("class T", "unsigned", "int", "step<unsigned int>"),
        ("class T", "Mode", "Level", "step<Mode>"),
    ],
)
def test_an_explicit_specialisation(folder, parameter, special, other, built):
    folder.write("k.cu", f"""
        #define WIDTH 32
        enum Mode {{ kFast, kExact }};
        enum class Level {{ low = 3, high }};
        constexpr unsigned kTile = 16;
        using real = float;
        template <{parameter}> __global__ void step(float* p) {{ p[0] = 1; }}
        template <> __global__ void step<{special}>(float* q) {{ q[0] = 2; }}
        void both(float* p) {{ step<{other}><<<1, 1>>>(p); }}
    """).sh("nvcc -w -cubin k.cu")  # fmt: skip
    assert folder.hover("k.cu", f"step<{special}>(").startswith(f"{built}(float*) · Line info: no")
    assert built not in folder.hover("k.cu", "step(float")


@pytest.mark.parametrize(
    ("flags", "step", "said"),
    [
        ("-G -g", "true", None),
        ("-lineinfo", "true", None),
        ("", "strip lib.so", None),
        ("-G", "true", "has no debug info: breakpoints in host code need -g"),
        ("-G -g", "strip lib.so", "is stripped"),
    ],
)
def test_the_host_side(folder, flags, step, said):
    folder.sh(f"nvcc -shared -Xcompiler -fPIC {flags} kernel.cu -o lib.so; {step}")
    lines = [line for line in folder.hover("kernel.cu", "scale(").splitlines() if "host side of lib.so" in line]
    assert [said in line for line in lines] == ([True] if said else [])
