"""Each guess alone, and what it may and may not silence."""

import json

import pytest

from culens.model import heuristics
from culens.text.source import Source

STANDARD = ["DEBUG", "RELEASE", "RELWITHDEBINFO", "MINSIZEREL"]
GUESSES = {
    heuristics.asks_for_debugging: (
        """debug Debug cuda-gdb release-with-debug ReleaseDebugKernels rel_dbg DEVICE_DEBUG nvidia-debug mono-debug
        nanodebug GDBserver DEBUGrel RelWithDEBUGinfo debug-off-screen debug-free-threaded debug-less-opt no-mpi-debug""",
        """release release-nodebug release-no-debug ReleaseNoDebug NDEBUG no_cuda_debug without-debug debug-off profile
        releasenodebug RELEASENODEBUG relnodbg release-debug-false release-debug-none release-nodevdebug debugless-x86""",
    ),
    heuristics.sounds_like_cuda: ("USE_CUDA WITH_GPU ggml_cublas", "USE_MPI BUILD_TESTING"),
    heuristics.may_be_for_kernels: ("KERNEL_FLAGS gpu_opts DBG_FLAGS DeviceOptions", "LS_FLAGS LINK_FLAG NODEBUG_OPTS"),
    heuristics.is_vendored: (
        "third_party/a/CMakeLists.txt src/3rdparty/k.cu External/x/y _deps/a-src/k.cu",
        "src/k.cu external.cu my_third_party_tests/k.cu",
    ),
    heuristics.may_know_cuda: ("Torch Kokkos Mystery", "Threads OpenMP boost"),
    heuristics.is_named_like_a_path: ("OPTIX_PATH CUDA_HOME CUDNN_ROOT", "XPATH DIR_MODE USE_CUDA"),
    heuristics.may_choose_a_backend: ("GMX_GPU AMReX_GPU_BACKEND MODEL Backends", "GPU_COUNT BUILD_TYPE"),
    heuristics.sets_no_flags: ("CPM.cmake CPM_0.38.7.cmake CMakeRC.cmake Catch", "CPMFlags.cmake RAPIDS.cmake"),
    heuristics.may_be_a_compiler: ("nvcc /opt/format/bin/hipcc", "clang-format-18 /usr/bin/cp hipify-perl"),
    heuristics.is_another_build_file: (
        "Makefile GNUmakefile Makefile.cuda BUILD.bazel meson.build setup.py app.vcxproj",
        "CMakeLists.txt building.md setup.cfg",
    ),
    heuristics.is_a_librarys_function: ("min fmaxf rsqrtf atomicAdd make_float3 size", "minimum dot squash"),
    heuristics.is_a_librarys_namespace: ("std cub cg", "detail fast"),
    heuristics.may_start_a_build: (
        "build.sh setup.py Makefile make.bat README.md INSTALL.txt building.rst CONTRIBUTING.md README.zh.md",
        "NOTES.md CHANGELOG.md todo.txt kernel.cu",
    ),
}


@pytest.mark.parametrize("guess", GUESSES, ids=lambda guess: guess.__name__)
def test_names(guess):
    yes, no = GUESSES[guess]
    assert [name for name in f"{yes} {no}".split() if guess(name)] == yes.split()


def test_twins():
    names = ["app_debug", "dbg-app", "app", "debugger"]
    assert [heuristics.plain_twin_of(name) for name in names] == ["app", "app", None, None]


def test_configurations():
    configs = ["Debug", "Release", "RelWithDebInfo"]
    named = [heuristics.config_named_by(name, configs) for name in ("MY_DEBUG_FLAGS", "F_REL_WITH_DEB_INFO", "FLAGS")]
    assert named == ["Debug", "RelWithDebInfo", ""]
    suffixes = ["PROFILE", "ASAN", "DEBGU", "RELASE", "BACKUP", "INIT"]
    assert [suffix for suffix in suffixes if heuristics.may_be_a_config(suffix, STANDARD)] == ["PROFILE", "ASAN"]


def test_wrappers():
    assert heuristics.compiles_cxx_with_nvcc(Source("cxx", '#!/bin/sh\nexec nvcc -x cu "$@"'))
    assert not heuristics.compiles_cxx_with_nvcc(Source("cxx", '#!/bin/sh\n# not nvcc -x cu\nexec g++ "$@"'))


@pytest.mark.parametrize(
    ("code", "may_call", "as_cuda"),
    [
        ('NVCC=${NVCC:-nvcc}\nexec "$NVCC" --x=cu "$@"', True, True),
        ('exec $CUDACXX --x  cu "$@"', True, True),
        ('run(["nvcc", "-x", "cu", *sys.argv[2:]])', True, True),
        ('exec nvcc "$@"  # without -x cu', True, False),
        ('exec ccache "$@"  # not nvcc', False, False),
    ],
)
def test_launchers(code, may_call, as_cuda):
    script = Source("launcher", code)
    assert (heuristics.may_call_nvcc(script), heuristics.compiles_cxx_with_nvcc(script)) == (may_call, as_cuda)


@pytest.mark.parametrize(
    ("declared", "help_text", "tested", "is_same"),
    [
        ("DEMO_ENABLE_DEBUG", "", "USE_DEBUG", True),
        ("DEMO_DEBUG", "Compile in debug mode", "WITH_DEBUG", True),
        ("STEP", "Generate debug info for device code", "CUDA_DEBUG", False),
        ("GPU_DBG", "Generate debug info for device code", "CUDA_DEBUG", True),
        ("ENABLE_DEBUG", "", "CUDA_DEBUG", False),
        ("ENABLE_DEBUG", "Enable debug logging", "USE_DEBUG", False),
        ("DEMO_DEBUG", "Show the debug overlay", "USE_DEBUG", False),
        ("CUDA_DEBUG_ALLOCATOR", "", "CUDA_DEBUG", False),
        ("USE_LINEINFO", "", "CUDA_PROFILE", True),
        ("FOR_NSIGHT", "Embed line numbers in the kernels", "WITH_PROFILING", True),
        ("NUMBERS", "Show line numbers in the editor", "WITH_PROFILING", False),
        ("ENABLE_PROFILING", "", "CUDA_PROFILE", False),
        ("BUILD_PROFILING_TOOLS", "Build the tools used for GPU profiling", "CUDA_PROFILE", False),
    ],
)
def test_the_same_switch(declared, help_text, tested, is_same):
    assert heuristics.is_the_same_switch(declared, help_text, tested, "demo", debugging="DEBUG" in tested) == is_same


def test_what_a_switch_says_of_itself():
    assert heuristics.words_in("Use_CUDA11 (fast)") == ["use", "cuda11", "fast"]
    assert heuristics.help_names_flag("Pass -G.", "-G") and not heuristics.help_names_flag("Pass -GNinja", "-G")
    assert heuristics.is_named_for("SRC_LINES", debugging=False) and heuristics.is_named_for("DBG", debugging=True)
    assert not heuristics.is_named_for("DBG", debugging=False)
    assert heuristics.is_named_after("DEP_LINES", "Dep REQUIRED") and not heuristics.is_named_after("MY_LINES", "Dep")
    assert not heuristics.is_named_after("CUDA_LINES", "CUDA REQUIRED")


def test_programs_and_sources():
    assert heuristics.prints_no_flags(["/usr/bin/git", "describe"])
    assert not heuristics.prints_no_flags(["/opt/version/tool"])
    assert not heuristics.prints_no_flags(["./arch.sh", "--flags"])
    assert heuristics.is_loaded_at_run_time('extern "C" __global__ void k() {}')
    assert not heuristics.is_loaded_at_run_time('extern "C" void f() { k<<<1, 1>>>(); }')


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("build.sh", "cmake -DCMAKE_BUILD_TYPE=Fast ..", {"Fast"}),
        ("build.sh", 'cmake -DCMAKE_BUILD_TYPE:STRING="Fast" .. # not -DCMAKE_BUILD_TYPE=Slow', {"Fast"}),
        ("build.sh", "type=${BUILD_TYPE:-Fast}", {"Fast"}),
        ("build.sh", 'echo "step #1" && cmake -DCMAKE_BUILD_TYPE=Fast ${#x}', {"Fast"}),
        ("build.sh", 'echo "never use CMAKE_BUILD_TYPE=Slow"', set()),
        ("README.md", "CXX=g++ cmake3 -B build -DCMAKE_BUILD_TYPE=Fast # not -DCMAKE_BUILD_TYPE=Slow", {"Fast"}),
        ("README.md", "1. cd build; cmake .. ^\n  -D CMAKE_BUILD_TYPE=Fast", {"Fast"}),
        ("README.md", "# cmake -DCMAKE_BUILD_TYPE=Fast", {"Fast"}),
        ("README.md", "Configure with `-DCMAKE_BUILD_TYPE=Fast`.\nDo not pass -DCMAKE_BUILD_TYPE=Slow.", {"Fast"}),
        ("README.md", "To avoid slow kernels, run `cmake -DCMAKE_BUILD_TYPE=Fast ..`", {"Fast"}),
        ("README.md", "Don't forget -DCMAKE_BUILD_TYPE=Fast", {"Fast"}),
        ("README.md", "If you do not use Ninja, or the lines are wrong, pass -DCMAKE_BUILD_TYPE=Fast", {"Fast"}),
        ("README.md", "Step #2: cmake -DCMAKE_BUILD_TYPE=Fast", {"Fast"}),
        ("README.md", "export CMAKE_BUILD_TYPE=Fast", {"Fast"}),
        ("README.md", "CMAKE_BUILD_TYPE=Fast cmake ..", {"Fast"}),
        ("README.md", "make BUILD_TYPE=Fast", {"Fast"}),
        ("README.md", "`-DCMAKE_BUILD_TYPE=Slow` is wrong.\nAvoid `-D CMAKE_BUILD_TYPE=Slow`.", set()),
        ("Makefile", "BUILD_TYPE ?= Fast", {"Fast"}),
        ("make.bat", "rem cmake -DCMAKE_BUILD_TYPE=Slow", set()),
        ("README.md", "```\n$ cmake .. \\\n  -DCMAKE_BUILD_TYPE=Fast\n```", {"Fast"}),
        ("README.md", "Run `cmake -DCMAKE_BUILD_TYPE=Fast`. Once, it was CMAKE_BUILD_TYPE=Slow.", {"Fast"}),
    ],
)
def test_values_passed(name, text, values):
    assert heuristics.values_passed(Source(name, text), "BUILD_TYPE") == values


@pytest.mark.parametrize(("name", "rules"), [("release-nodebug", ["device-debug-in-release"]), ("release-gdb", [])])
def test_only_a_preset_that_asks_for_debugging_may_have_it(folder, name, rules):
    variables = {"CMAKE_BUILD_TYPE": "Release", "CMAKE_CUDA_FLAGS": "-G"}
    presets = {"version": 3, "configurePresets": [{"name": name, "cacheVariables": variables}]}
    folder.cmake("add_library(t kernel.cu)").write("CMakePresets.json", json.dumps(presets))
    assert [rule for rule, _, _ in folder.alarms()] == rules


def test_the_name_of_a_build_folder_asks_for_nothing(folder):
    folder.cmake("add_compile_options(-G)\nadd_library(t kernel.cu)").build(tree="debugging/out")
    assert ("device-debug-in-release", "CMakeLists.txt", 3) in folder.alarms(config="Release")


@pytest.mark.parametrize(
    ("name", "text", "rules"),
    [
        ("NOTES.md", "cmake -DCMAKE_BUILD_TYPE=Debgu is our typo", ["dead-condition"]),
        ("README.md", "CMAKE_BUILD_TYPE=Debgu is our typo", ["dead-condition"]),
        ("build.sh", "# CMAKE_BUILD_TYPE=Debgu is our typo", ["dead-condition"]),
        ("build.sh", "cmake -DCMAKE_BUILD_TYPE=Debgu .", []),
    ],
)
def test_only_a_command_that_passes_a_typo_makes_it_a_configuration(folder, name, text, rules):
    folder.cmake('if(CMAKE_BUILD_TYPE STREQUAL "Debgu")\nadd_compile_options(-G)\nendif()\nadd_library(t kernel.cu)')
    assert [rule for rule, _, _ in folder.write(name, text).alarms()] == rules


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ('message(STATUS "CMAKE_BUILD_TYPE=Debgu is a typo")', ["dead-condition"]),
        ("set(a # -DCMAKE_BUILD_TYPE=Debgu\n)", ["dead-condition"]),
        ('message(STATUS "For breakpoints, pass -DCMAKE_BUILD_TYPE=Debgu")', []),
        ('set_property(CACHE CMAKE_BUILD_TYPE PROPERTY STRINGS "Release"\n  "Debgu")', []),
        ('add_custom_target(d COMMAND cmake -DCMAKE_BUILD_TYPE="Debgu")', []),
    ],
)
def test_the_same_in_the_cmake_text(folder, text, rules):
    folder.cmake(
        f'{text}\nif(CMAKE_BUILD_TYPE STREQUAL "Debgu")\nadd_compile_options(-G)\nendif()\nadd_library(t kernel.cu)'
    )
    assert [rule for rule, _, _ in folder.alarms()] == rules
