import pytest

from culens.cuda.comments import commands_in_comments
from culens.text.source import Source
from culens.workspace.code import functions_in


def kernels(folder, text):
    snapshot = folder.write("k.cu", text).snapshot()
    found = functions_in(snapshot, str(folder / "k.cu"))
    return ["::".join((*f.scope, f.name)) + f"/{len(f.parameters)}" for f in found if f.kind == "kernel" and f.defined]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("__global__ void a() {}\nvoid __global__ b(void) {}\n__global__ void declared(int);", ["a/0", "b/0"]),
        (
            "template <class T, int N = (3 > 2)>\n__global__ void __launch_bounds__(N, 2)\na(Pair<T, T> p, int n = {}) {}",
            ["a/2"],
        ),
        ("__attribute__((global)) void a(int* p) {}", ["a/1"]),
        ("template <> __global__ void a<float, 3>(float* p) {}", ["a/1"]),
        ("template <class T> __global__ std::enable_if_t<(sizeof(T) > 1)> a(T t) {}", ["a/1"]),
        ("template <class T> __global__ auto a(T t) -> decltype(void(t)) {}", ["a/1"]),
        (
            'extern "C" {\n__global__ void a(int (*f)(int, int)) {}\n}\nextern "C" __global__ void b() noexcept {}',
            ["a/1", "b/0"],
        ),
        (
            "namespace x::y { inline namespace v1 { namespace { static __global__ void a() {} } } }\n__global__ void z::b() {}",
            ["x::y::v1::a/0", "z::b/0"],
        ),
        (
            "// __global__ void a() {}\n/* { */ auto s = R\"x(__global__ void b() {)x\"; char c = '{'; int n = 1'000;\n__global__ void d() {}",
            ["d/0"],
        ),
        (
            "#if 0\n__global__ void a() {\n#else\n__global__ void b() {\n#endif\n}\n__global__ void c() {}",
            ["b/0", "c/0"],
        ),
        (
            "#ifdef X\n__global__ void a(int x) {\n#else\n__global__ void a() {\n#endif\n}\n__global__ void c() {}",
            ["a/0", "c/0"],
        ),
        ("#define G __global__\n#define KERNEL static G void\nKERNEL a(int x) {}", ["a/1"]),
        (
            "#define MAKE(op, T) \\\n  __global__ void op##_##T(T* p) { p[0] = 1; }\nnamespace n {\nMAKE(add, int)\nMAKE(mul, float);\n}",
            ["n::add_int/1", "n::mul_float/1"],
        ),
        ("#define HEAD(name) __global__ void name##_kernel(int* p)\nHEAD(a) { p[0] = 1; }", ["a_kernel/1"]),
        (
            "BEGIN_NAMESPACE(x)\n__global__ void BOUNDS(256) a(struct S s) { struct T { int x; }; }\n__global__ void b() {}",
            ["a/1", "b/0"],
        ),
        ("__global__ void a() { if (x) {\n__global__ void half(", ["a/0"]),
    ],
)
def test_kernels(folder, text, expected):
    assert kernels(folder, text) == expected


def test_a_macro_from_a_header_elsewhere(folder):
    folder.write(
        "include/lib/base.h",
        "#ifdef __CUDACC__\n#define LIB_KERNEL __global__ static\n#else\n#define LIB_KERNEL static\n#endif\n",
    )
    folder.write("include/lib/all.h", '#include "base.h"\n')
    assert kernels(folder, "#include <lib/all.h>\nLIB_KERNEL void a(int x) {}") == ["a/1"]


def test_a_command_in_a_comment_runs_over_lines():
    source = Source("k.cu", "/* Build with\n * $ nvcc -O3 \\\n *   -lineinfo -o k k.cu and then run it -G */")
    assert [[flag.text for flag in flags] for flags in commands_in_comments(source)] == [["-O3", "-lineinfo"]]


@pytest.mark.parametrize(("name", "found"), [("sm_XX", False), ("sm_<N>", False), ("sm_20", True)])
def test_a_placeholder_in_a_comment_is_no_architecture(folder, name, found):
    folder.write("k.cu", f"// nvcc -arch={name} k.cu\n__global__ void k() {{}}\n")
    assert ("unsupported-architecture" in folder.rules(toolkit="13.0")) is found
