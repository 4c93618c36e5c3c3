"""The three answers of --require, and what lies in its scope."""

import json
import shutil

import pytest

from harness import Folder, kernel

GOOD = "add_compile_options($<IF:$<CONFIG:Debug>,-G,-lineinfo>)\nadd_library(t kernel.cu)\n"
ONE_BAD = """
    add_library(good kernel.cu)
    add_library(bad other.cu)
    target_compile_options(bad PRIVATE -G)  # culens: ignore
    set_target_properties(good PROPERTIES ARCHIVE_OUTPUT_DIRECTORY lib)
"""
PASSES, FAILS, NOT_JUDGED = 0, 1, 2


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("parts"))
    folder.sh("nvcc -c -lineinfo kernel.cu -o good.o && nvcc -c -G other.cu -o bad.o")
    folder.write("helper.cu", "__device__ float halve(float x) { return x / 2; }\n")
    folder.sh("nvcc -dc -G helper.cu -o helper.o && nvcc -dc -dlto -lineinfo kernel.cu -o lto.o")
    return folder


@pytest.fixture
def shipped(folder, parts):
    """A folder with one good object; the others lie above it."""
    shutil.copy(parts / "good.o", folder.path)
    for name in ("bad.o", "helper.o", "lto.o"):
        shutil.copy(parts / name, folder.path.parent)
    return folder


def gate(folder, *arguments, wanted="optimized"):
    return folder.culens("--check", "--require", wanted, "--format", "concise", *arguments)


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("true", PASSES),
        ("echo x > a.png && tar czf pictures.tar.gz a.png", PASSES),
        ("echo 'GROUP ( libc.so.6 )' > libc.so && echo 'v 0 0 0' > cube.obj && touch __init__.py", PASSES),
        ("ln -s nowhere notes && ln -s . again && mkfifo pipe", PASSES),
        ('python -c \'import bz2; bz2.open("empty.bz2", "w").close()\'', PASSES),
        ("cp ../bad.o notes.txt", FAILS),
        ("cp ../bad.o kernel.h", FAILS),
        ("cp ../helper.o .", FAILS),
        ("mkdir -p node_modules/.cache && cp ../bad.o node_modules/.cache", FAILS),
        ("mkdir env && touch env/pyvenv.cfg && cp ../bad.o env", FAILS),
        ("mkdir ../far && cp ../bad.o ../far && ln -s ../far near", FAILS),
        ("ln -s ../bad.o data.json", FAILS),
        ("tar cf inner.tar -C .. bad.o && tar czf outer.bin inner.tar && rm inner.tar", FAILS),
        ("cp ../bad.o . && echo 'exclude = [\"bad.o\"]' > .culens.toml", PASSES),
        ("touch libempty.so", NOT_JUDGED),
        ("ln -s gone.so libgone.so", NOT_JUDGED),
        ("echo 'version https://git-lfs.github.com/spec/v1' > libbig.so", NOT_JUDGED),
        ("head -c 2000 ../bad.o > cut.o", NOT_JUDGED),
        ("touch libempty.so && cp ../bad.o .", FAILS),
        ("echo '__global__ void k() {}' > k.cu && echo 'k.o: k.cu' > Makefile", NOT_JUDGED),
    ],
)
def test_a_folder_of_binaries(shipped, script, status):
    shipped.sh(script)
    assert gate(shipped).returncode == status


def test_names_choose_the_kernels(shipped):
    shipped.sh("cp ../bad.o .")
    assert gate(shipped, "--name", "scale").returncode == PASSES
    assert gate(shipped, "--exclude-name", "shift").returncode == PASSES
    assert gate(shipped, "--name", "sh*").returncode == FAILS
    assert gate(shipped, "--name", "nothing").returncode == NOT_JUDGED


def test_lto_is_optimised_and_its_lines_are_undecided(shipped):
    assert gate(shipped, "../lto.o").returncode == PASSES
    assert gate(shipped, "../lto.o", wanted="lineinfo").returncode == NOT_JUDGED


@pytest.mark.parametrize(
    ("text", "wanted", "arguments", "status"),
    [
        (GOOD, "optimized", [], PASSES),
        (GOOD, "optimized", ["--config", "debug"], FAILS),
        (GOOD, "lineinfo", [], PASSES),
        (GOOD, "debug", [], FAILS),
        (GOOD, "optimized", ["--config", "Relase"], NOT_JUDGED),
        (ONE_BAD, "optimized", [], FAILS),
        (ONE_BAD, "optimized", ["kernel.cu"], PASSES),
        (ONE_BAD, "optimized", ["--name", "scale"], PASSES),
        (ONE_BAD, "optimized", ["--name", "shift"], FAILS),
        (GOOD + "target_compile_options(t PRIVATE -Xptxas=-O0)", "optimized", [], FAILS),
        (GOOD + "target_compile_options(t PRIVATE -Ofc=max)", "optimized", [], FAILS),
        ("set(CMAKE_BUILD_TYPE Debug)  # culens: ignore\n" + GOOD, "optimized", [], FAILS),
        ("include(absent.cmake)  # culens: ignore\n" + GOOD, "optimized", ["--ignore", "not-analyzed"], NOT_JUDGED),
        ("include(absent.cmake OPTIONAL)\n" + GOOD, "optimized", [], PASSES),
        (GOOD + "add_subdirectory(absent)", "optimized", [], NOT_JUDGED),
        (GOOD + 'add_subdirectory(absent)\n--- .culens.toml\nexclude = ["absent"]', "optimized", [], PASSES),
        (GOOD + "while(1)\nendwhile()", "optimized", [], NOT_JUDGED),
        (GOOD + "execute_process(COMMAND flags OUTPUT_VARIABLE f)\nadd_compile_options(${f})\nadd_library(u other.cu)", "optimized", [], NOT_JUDGED),
        (GOOD + "find_package(P)\nif(P_FOUND)\ntarget_compile_options(t PRIVATE -G)\nendif()", "optimized", [], NOT_JUDGED),
        (GOOD + "add_custom_command(OUTPUT x.o COMMAND sh compile.sh other.cu)", "optimized", [], NOT_JUDGED),
        (GOOD + "add_custom_command(OUTPUT x.o COMMAND ${CMAKE_COMMAND} -E env A=1 python build.py other.cu)", "optimized", [], NOT_JUDGED),
        (GOOD + "add_custom_target(c COMMAND ${CMAKE_COMMAND} -E env A=1 nvcc -cubin -G other.cu)", "optimized", ["--fail-on", "never"], FAILS),
        (GOOD + "add_custom_target(c COMMAND cd x && ccache nvcc -cubin -G other.cu)", "optimized", ["--fail-on", "never"], FAILS),
        (GOOD + 'add_custom_target(c COMMAND sh -c "nvcc -cubin -G other.cu" VERBATIM)', "optimized", ["--fail-on", "never"], FAILS),
        (GOOD + "add_custom_target(c COMMAND nvcc -cubin -lineinfo other.cu && cmake -G Ninja .)", "optimized", [], PASSES),
        (GOOD + "add_custom_target(c COMMAND echo nvcc -cubin -G other.cu)", "optimized", [], PASSES),
        ("include(deps/cmrc/CMakeRC.cmake)\n" + GOOD, "optimized", [], PASSES),
        (GOOD, "optimized", ["--diff"], NOT_JUDGED),
        (GOOD + "add_custom_target(format COMMAND clang-format -i other.cu)", "optimized", [], PASSES),
        (GOOD + 'option(TESTS "" OFF)\nif(TESTS)\nadd_library(u other.cu)\nendif()', "optimized", [], PASSES),
    ],
)  # fmt: skip
def test_predicted_compiles(folder, text, wanted, arguments, status):
    assert gate(folder.cmake(text), *arguments, wanted=wanted).returncode == status


@pytest.mark.parametrize(("flag", "status"), [("-G", FAILS), ("-lineinfo", PASSES)])
def test_a_vendored_project_is_judged_too(folder, flag, status):
    Folder(folder / "third_party/lib").cmake(f"add_compile_options({flag})\nadd_library(v other.cu)")
    assert gate(folder.cmake(GOOD)).returncode == status


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_half_built_tree(folder, generator):
    folder.cmake(ONE_BAD).sh(f"cmake -B b -G '{generator}' -DCMAKE_BUILD_TYPE=Release && cmake --build b --target good")
    done = gate(folder, "b")
    assert done.returncode == FAILS and "other.cu" in done.stdout
    assert gate(folder, "b/lib").returncode == gate(folder, "b/lib/libgood.a").returncode == PASSES


def test_a_configuration_narrows_a_folder_and_never_a_binary(folder):
    folder.cmake(GOOD).build("Debug", tree="debug").build("Release")
    assert gate(folder).returncode == FAILS
    assert gate(folder, "--config", "Release").returncode == PASSES
    assert gate(folder, "debug/libt.a", "--config", "Release").returncode == FAILS
    assert gate(folder, "debug", "--config", "Release").returncode == NOT_JUDGED


def test_a_build_tree_settles_what_the_text_cannot(folder):
    copy = "execute_process(COMMAND cp ${CMAKE_SOURCE_DIR}/flags.cmake ${CMAKE_BINARY_DIR})\n"
    folder.cmake(copy + "include(${CMAKE_BINARY_DIR}/flags.cmake)\n" + GOOD)
    folder.write("flags.cmake", "")
    assert gate(folder).returncode == NOT_JUDGED
    folder.sh("cmake -B out -G Ninja -DCMAKE_BUILD_TYPE=Release")
    assert gate(folder).returncode == PASSES
    assert folder.json("--check")["unjudged"] == []


def test_binaries_speak_for_a_build_system_that_is_not_read(folder):
    folder.write("Makefile", b"app.so: kernel.cu\n\tnvcc -shared -Xcompiler -fPIC $< -o $@\n").stock("kernel.cu")
    assert gate(folder).returncode == NOT_JUDGED
    folder.sh("make && strip app.so")
    assert gate(folder).returncode == PASSES


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config", "Unix Makefiles"])
def test_a_healthy_tree_passes(folder, generator):
    folder.cmake(GOOD + "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\nadd_executable(app main.cu kernel.cu)")
    folder.build("Release", generator=generator)
    for wanted in ("optimized", "lineinfo"):
        assert gate(folder, "--config", "Release", wanted=wanted).returncode == PASSES
    assert folder.json("--check")["unjudged"] == []


def test_the_configurations_of_one_tree_are_told_apart(folder):
    folder.cmake(GOOD + "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\nadd_executable(app main.cu kernel.cu)")
    folder.build("Release", generator="Ninja Multi-Config").build("Debug", generator="Ninja Multi-Config")
    assert gate(folder, "--config", "Release").returncode == gate(folder, "build/Release").returncode == PASSES
    assert gate(folder).returncode == gate(folder, "build/Debug").returncode == FAILS


def test_a_build_tree_does_not_vouch_for_another_build_system(folder):
    folder.cmake(GOOD).build("Release").write("tool/Makefile", "t: t.cu\n\tnvcc -G t.cu\n").write(
        "tool/t.cu", kernel("t")
    )
    assert gate(folder).returncode == NOT_JUDGED
    assert gate(folder, "build").returncode == PASSES


@pytest.mark.parametrize(
    "step",
    [
        """include(ExternalProject)
ExternalProject_Add(e SOURCE_DIR ${CMAKE_SOURCE_DIR}/e CMAKE_ARGS -DCMAKE_CUDA_FLAGS=-lineinfo INSTALL_COMMAND "")
--- e/CMakeLists.txt
cmake_minimum_required(VERSION 3.24)
project(e CUDA)
add_library(e ../other.cu)
""",
        """add_custom_command(OUTPUT x.o COMMAND sh ${CMAKE_SOURCE_DIR}/compile.sh ${CMAKE_SOURCE_DIR}/other.cu)
add_custom_target(x ALL DEPENDS x.o)
--- compile.sh
nvcc -c "$1" -o x.o
""",
    ],
    ids=["external project", "script"],
)
def test_what_a_tree_does_not_record_waits_for_its_build(folder, step):
    folder.cmake(GOOD + step).sh("cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release")
    assert gate(folder).returncode == gate(folder, "build").returncode == NOT_JUDGED
    folder.build("Release")
    assert gate(folder).returncode == PASSES


@pytest.mark.parametrize(
    ("code", "separable", "status"),
    [("int f() { return 1; }", "OFF", PASSES), ("__device__ int f() { return 1; }", "ON", FAILS)],
)
def test_an_object_without_kernels(folder, code, separable, status):
    text = f"""
        add_library(t kernel.cu)
        target_compile_options(t PRIVATE -lineinfo)
        add_library(plain plain.cu)
        set_target_properties(plain PROPERTIES CUDA_SEPARABLE_COMPILATION {separable})
    """
    assert gate(folder.cmake(text).write("plain.cu", code).build("Release"), wanted="lineinfo").returncode == status


def test_the_flag_that_stops_optimisation_is_named(folder):
    folder.cmake(GOOD + "target_compile_options(t PRIVATE -Xptxas --opt-level=0)")
    assert "(--opt-level=0 at CMakeLists.txt:5)" in gate(folder).stdout


def test_exclude_reaches_the_tree_of_a_preset(folder):
    presets = {"version": 3, "configurePresets": [{"name": "debug", "binaryDir": "${sourceDir}/out/debug"}]}
    folder.cmake(GOOD).write("CMakePresets.json", json.dumps(presets)).build("Debug", tree="out/debug")
    assert gate(folder).returncode == FAILS
    folder.write(".culens.toml", 'exclude = ["out/debug"]')
    assert gate(folder).returncode == PASSES
    done = gate(folder, ".", "out/debug")
    assert done.returncode == NOT_JUDGED and "'exclude' leaves it out" in done.stderr


def test_the_settings_of_every_path_count(shipped):
    shipped.sh("mkdir a b && cp good.o a && cp good.o b")
    shipped.write("b/.culens.toml", 'binaries = ["../../bad.o"]')
    assert gate(shipped, "a", "b").returncode == FAILS
    done = gate(shipped.write("a/.culens.toml", ""), "a", "b")
    assert done.returncode == NOT_JUDGED and "one at a time" in done.stderr


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("echo 'version https://git-lfs.github.com/spec/v1' > data.zip", "git lfs pull"),
        ("ln -s gone.so libgone.so", "leads nowhere"),
        ("tar czf whole.tgz good.o && head -c 200 whole.tgz > cut.tgz", "Check it unpacked"),
        ("head -c 2000 good.o > cut.o", "rebuild it"),
    ],
)
def test_the_advice_fits_the_cause(shipped, script, advice):
    shipped.sh(script)
    assert advice in gate(shipped).stdout
