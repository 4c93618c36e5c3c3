"""A compile that does not build has a finding, and a finding that says so has such a compile."""

import itertools
import random
import subprocess

import pytest

from culens.toolchain.meaning import interpret
from culens.workspace.compiles import asked_compiles
from harness import Folder

GOOD = ["-lineinfo", "-O2", "--use_fast_math", "-Xptxas=-v", "-Xcompiler=-Wall", "-DX=1", "-w", "-fmad=false"]
DOUBTFUL = [
    *("-G", "-G0", "--lineinfo", "-line-info", "-dopt=off", "-dopt=yes", "-Os", "-rdc=ON", "-Wall", "-Werror=format"),
    *("-dlto", "-code=sm_80", "-arch=sm_61", "-arch=86", "-arch=sm_", "-gencode=arch=compute_86,code=sm_80", "stray"),
    *("-gencode=arch=compute_80,code=sm_80", "-Xptxas=-O3", "-Xcompiler=-G", "-Werror=all-warnings", "-g-G", "-O3,"),
    *("--use-fast-math", "-Xptxas=-G", "-deviceemu", "-lineinfo=1"),
]
NATIVE = "add_library(t kernel.cu)\n"
ROUTES = {
    "variable": 'string(APPEND CMAKE_CUDA_FLAGS " {}")\n' + NATIVE,
    "list in a variable": "list(APPEND CMAKE_CUDA_FLAGS_DEBUG {})\n" + NATIVE,
    "options": NATIVE + "target_compile_options(t PRIVATE {})",
    "one option": NATIVE + 'target_compile_options(t PRIVATE "{}")',
    "computed": 'string(REPLACE "@" "-" CMAKE_CUDA_FLAGS "{hidden}")\n' + NATIVE,
    "FindCUDA": "<findcuda>\nlist(APPEND CUDA_NVCC_FLAGS {})\ncuda_add_library(t kernel.cu)",
    "custom command": "add_custom_command(OUTPUT k.o COMMAND nvcc {} -c kernel.cu -o k.o)",
    "vendored": NATIVE + 'include(third_party/flags.cmake)\n--- third_party/flags.cmake\nset(CMAKE_CUDA_FLAGS "{}")',
    "-D": NATIVE,
    "environment": NATIVE,
}


def set_up(folder, monkeypatch, route, flags):
    folder.cmake(ROUTES[route].format(flags, hidden=flags.replace("-", "@")))
    if route == "-D":
        folder.settings = {"define": {"CMAKE_CUDA_FLAGS": flags}}
    if route == "environment":
        monkeypatch.setenv("NVCC_APPEND_FLAGS", flags)


@pytest.mark.parametrize("route", ROUTES)
def test_states_and_findings_agree(tmp_path, monkeypatch, route):
    chance, failing = random.Random(route), 0
    for number in range(25):
        flags = chance.sample(GOOD, chance.randint(0, 2)) + chance.sample(DOUBTFUL, chance.randint(1, 2))
        chance.shuffle(flags)
        folder = Folder(tmp_path / str(number))
        set_up(folder, monkeypatch, route, " ".join(flags))
        fails = any(compile.device == "error" for compile in asked_compiles(folder.snapshot()))
        said = [f for f in folder.findings() if "build fails" in f.message or "compile fails" in f.message]
        is_removed = "removed-flag" in folder.rules() and "-deviceemu" in flags  # an error, whether it builds or not
        assert fails == bool(said) or is_removed, flags
        failing += fails
    assert 5 < failing <= 25


@pytest.mark.parametrize(
    ("route", "flags", "rule", "line", "words"),
    [
        ("options", "-gencode=arch=compute_86,code=sm_80", "unsupported-architecture", 4, "sm_80 code from compute_86"),
        ("variable", "-code=sm_80", "unsupported-architecture", 3, "-code without -arch"),
        ("variable", "-dlto", "incompatible-flags", 3, "-dlto together with -gencode"),
        ("variable", "-dopt=yes", "misspelled-flag", 3, "takes on"),
        ("options", "-Os", "refused-flag", 4, "-Xcompiler"),
        ("options", "-Wall -Werror", "refused-flag", 4, "-Werror=all-warnings"),
        ("FindCUDA", "-Wall", "refused-flag", 4, "no option -Wall"),
        ("computed", "-arch=sm_61", "unsupported-architecture", 3, "CUDA 13.0 dropped it"),
        ("vendored", "--lineinfo", "misspelled-flag", 3, "Write -lineinfo"),
        ("environment", "-G -Xptxas=-O3", "incompatible-flags", 3, "NVCC_APPEND_FLAGS"),
        ("-D", "-G0", "removed-flag", 3, "command line"),
    ],
)
def test_each_refusal_is_real_and_has_its_rule(folder, monkeypatch, route, flags, rule, line, words):
    set_up(folder, monkeypatch, route, flags)
    assert folder.alarms() == [(rule, "CMakeLists.txt", line)]
    assert any(words in finding.message for finding in folder.findings())
    assert set(folder.states().values()) == {"error"}
    arguments = [flag.text for flag in asked_compiles(folder.snapshot())[0].line.flags]
    monkeypatch.delenv("NVCC_APPEND_FLAGS", raising=False)  # they are among the arguments
    real = subprocess.run(["nvcc", *arguments, "-c", "kernel.cu", "-o", "k.o"], cwd=folder.path, capture_output=True)
    assert real.returncode != 0


def test_an_architecture_whose_origin_is_lost_is_reported_once_at_a_target(folder):
    folder.cmake("""
        math(EXPR old "30 + 31")
        set(CMAKE_CUDA_ARCHITECTURES ${old})
        add_library(t kernel.cu)
        add_library(u other.cu)
    """)
    assert folder.alarms() == [("unsupported-architecture", "CMakeLists.txt", 5)]
    assert folder.alarms(ignore=["unsupported-architecture"]) == []


def test_a_warning_about_the_same_word_hides_no_error(folder):
    folder.cmake("""
        add_library(t kernel.cu host.cpp)
        target_compile_options(t PRIVATE -lineinfo "$<$<COMPILE_LANGUAGE:CUDA>:-G;-Werror=all-warnings>")
    """)
    errors = [finding.rule for finding in folder.findings(config="Debug") if finding.severity == "error"]
    assert errors == ["debug-overrides-lineinfo"]


def test_a_value_that_the_user_has_to_give_is_only_a_hint(folder):
    folder.cmake('string(APPEND CMAKE_CUDA_FLAGS " -arch=sm_${GPU}")\n' + NATIVE)
    assert folder.alarms() == [] and "unsupported-architecture" in folder.rules()
    assert "unsupported-architecture" not in folder.rules(define={"GPU": "80"})


def test_a_comment_gets_a_hint_and_its_placeholder_none(folder):
    folder.write("a.cu", "// nvcc -Wall a.cu\n").write("b.cu", "// nvcc -arch=sm_XX -o b b.cu\n")
    assert [(f.rule, f.severity, f.span.text) for f in folder.findings()] == [("refused-flag", "info", "-Wall")]


def test_a_switch_for_another_compiler_is_no_fault_until_it_is_on(folder):
    folder.cmake("""
        option(FOR_CLANG "" OFF)
        if(FOR_CLANG)
          string(APPEND CMAKE_CUDA_FLAGS " -Os -gline-tables-only")
        endif()
        add_library(t kernel.cu)
    """)
    assert folder.alarms() == []
    assert ("refused-flag", "CMakeLists.txt", 5) in folder.alarms(define={"FOR_CLANG": "ON"})


def test_a_standard_that_cmake_chooses_is_not_judged(folder):
    folder.cmake("set(CMAKE_CXX_STANDARD 23)\n" + NATIVE)
    assert {row["device"] for row in folder.json("--flags")["compiles"]} == {"none"}


def test_a_mismatched_architecture_is_lowered_and_then_builds(folder):
    folder.cmake(NATIVE + "target_compile_options(t PRIVATE -lineinfo -gencode=arch=compute_86,code=sm_80)").fix()
    assert "arch=compute_80,code=sm_80" in (folder / "CMakeLists.txt").read_text()
    assert folder.really_built("Release") == "lines"


def test_every_view_shows_what_a_failing_compile_would_have(folder):
    folder.cmake("set(CMAKE_CUDA_ARCHITECTURES 61)\n" + NATIVE + "target_compile_options(t PRIVATE -lineinfo)")
    rows = folder.json("--flags")["compiles"]
    assert {(row["system"], row["device"], row["intended"]) for row in rows} == {("cmake", "error", "lines")}
    for text in (folder.culens("--flags").stdout, folder.hover("CMakeLists.txt", "t kernel")):
        assert all(part in text for part in ("does not build", "-lineinfo", "CMakeLists.txt:5", "CMakeLists.txt:3"))
    in_source = folder.hover("kernel.cu", "scale")
    assert "predict line info" in in_source and "does not build" in in_source and "CMakeLists.txt:3" in in_source


def test_a_database_is_another_system(folder):
    entry = f'[{{"directory": "{folder.path}", "file": "kernel.cu", "command": "nvcc -G -O3x -c kernel.cu"}}]'
    folder.stock("kernel.cu").write("compile_commands.json", entry)
    (row,) = folder.json("--flags")["compiles"]
    assert (row["system"], row["device"], row["intended"]) == ("other", "error", "debug")
    assert folder.alarms() == [("refused-flag", "compile_commands.json", 1)]


ARCHITECTURES = [
    *("", "-arch=sm_80", "-arch=compute_80", "-arch=all", "-arch=all-major", "-arch=sm_90a", "-arch=all -arch=sm_80"),
    *("-arch=compute_80 -code=sm_80", "-arch=compute_80 -code=sm_80,sm_86", "-arch=compute_80 -code=compute_80"),
]
GENCODES = ["", "compute_80,code=sm_80", "compute_80,code=[compute_80,sm_80]", "compute_86,code=sm_86"]


@pytest.mark.parametrize("phase", ["-ptx", "-cubin", "-optix-ir", "-fatbin", "-cubin -ptx", "-ptx -E"])
def test_a_file_for_one_architecture_is_refused_as_nvcc_does(folder, phase):
    folder.stock("kernel.cu")
    for architecture, gencode in itertools.product(ARCHITECTURES, GENCODES):
        arguments = f"{phase} {architecture} {gencode and '-gencode arch=' + gencode}".split()
        real = subprocess.run(["nvcc", "--dryrun", *arguments, "kernel.cu"], cwd=folder.path, capture_output=True)
        assert bool(interpret(tuple(arguments), "nvcc", (13, 0)).refusals) == bool(real.returncode), arguments


def test_an_unknown_flag_may_mend_an_architecture_for_a_cubin():
    assert not interpret(("-cubin", "-arch=compute_80", ""), "nvcc", (13, 0)).refusals


@pytest.mark.parametrize(
    ("kind", "architectures", "fails"),
    [("PTX", "80 86", True), ("OPTIX", "all", True), ("CUBIN", "80", True), ("CUBIN", "80-real", False)],
)
def test_a_property_asks_for_such_a_file(folder, kind, architectures, fails):
    folder.cmake(f"""
        set(CMAKE_CUDA_ARCHITECTURES {architectures})
        add_library(t OBJECT kernel.cu)
        set_target_properties(t PROPERTIES CUDA_{kind}_COMPILATION ON)
    """)
    assert [rule for rule, _, _ in folder.alarms()] == (["incompatible-flags"] if fails else [])
    real = subprocess.run("cmake -B ../b -GNinja && ninja -C ../b", shell=True, cwd=folder.path, capture_output=True)
    assert (b"is not allowed" in real.stdout) == fails


@pytest.mark.parametrize(
    "text",
    [
        "<findcuda>\nset(CMAKE_CUDA_ARCHITECTURES 80 86)\ncuda_compile_ptx(p kernel.cu)",
        "<findcuda>\nset(CMAKE_CUDA_ARCHITECTURES 80)\ncuda_compile_cubin(p kernel.cu)",
        "set(CUDA_NVCC_FLAGS -gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86)\n"
        "add_library(t OBJECT kernel.cu)\nset_target_properties(t PROPERTIES CUDA_PTX_COMPILATION ON)",
    ],
)
def test_no_fix_gives_such_a_file_more_than_it_can_hold(folder, text):
    assert "ignored-architecture" in folder.cmake(text).rules()
    assert not any("sources is" in finding.message for finding in folder.findings())
    assert folder.fix() == []
