import json
import os
import shutil
import time

import pytest

from culens.text.source import Source
from culens.workspace.compiles import asked_compiles
from harness import FINDCUDA, checked, run

HIDDEN = "execute_process(COMMAND echo -lineinfo OUTPUT_VARIABLE extra OUTPUT_STRIP_TRAILING_WHITESPACE)\n"
PROJECTS = {
    "native": HIDDEN
    + "add_library(t kernel.cu)\ntarget_compile_options(t PRIVATE ${extra})\ntarget_include_directories(t PRIVATE .)",
    "FindCUDA": FINDCUDA + HIDDEN + "cuda_add_library(t kernel.cu OPTIONS ${extra})",
}


def touch(path):
    os.utime(path, (time.time() + 5, time.time() + 5))


@pytest.mark.parametrize(
    ("project", "generator"),
    [
        ("native", "Ninja"),
        ("native", "Unix Makefiles"),
        ("native", "Ninja Multi-Config"),
        ("FindCUDA", "Ninja"),
        ("FindCUDA", "Unix Makefiles"),
    ],
)
def test_a_record_wins_until_the_text_changes(folder, project, generator):
    folder.write("tile.h", "").write(
        "kernel.cu", '#include "tile.h"\n__global__ void scale(float* p) { p[0] = 1; }'
    ).cmake(PROJECTS[project])
    assert folder.states()["Release"] == "unknown"
    folder.build(generator=generator)
    assert folder.states()["Release"] == "lines"
    assert folder.hover("kernel.cu", "scale(").splitlines()[1].startswith("Release · build/")
    assert "stale-binary" not in folder.rules()
    touch(folder / "tile.h")
    assert "tile.h has changed" in next(f.message for f in folder.findings() if f.rule == "stale-binary")
    touch(folder / "CMakeLists.txt")
    assert folder.states()["Release"] == "unknown"


def test_the_newest_build_leads_unless_one_is_chosen(folder, tmp_path):
    folder.cmake("add_library(t kernel.cu)\ntarget_compile_options(t PRIVATE $<$<CONFIG:Debug>:-G>)")
    folder.build("Debug", tree=str(tmp_path / "outside")).build("Release")
    assert "Other builds" not in folder.hover("kernel.cu", "scale(")
    folder.settings = {"build-dirs": [str(tmp_path / "outside")]}
    assert folder.hover("kernel.cu", "scale(").endswith("Other builds: Debug has full debug info (-G)")
    assert folder.verdict("kernel.cu", "scale(", leading_config="Debug") == "yes"
    assert folder.verdict("kernel.cu", "scale(", leading_build="../outside") == "yes"
    assert folder.alarms() == []


def test_a_tree_that_was_made_in_another_place(folder, tmp_path):
    folder.cmake("add_library(t kernel.cu)\ntarget_compile_options(t PRIVATE -lineinfo)").build()
    folder.path = folder.path.rename(tmp_path / "moved")
    text = folder.hover("kernel.cu", "scale(")
    assert "Line info: yes" in text and "Why: target t gets -lineinfo" in text and "Recorded as" in text
    assert "stale-binary" not in folder.rules()


def test_a_named_product_brings_its_tree_and_sources(folder):
    folder.cmake("add_library(t SHARED kernel.cu)").build("Release", "-DCMAKE_CUDA_FLAGS=-G")
    for named in ("build", "build/libt.so"):
        (finding,) = (finding for finding in folder.findings(named) if finding.severity != "info")
        assert (finding.rule, finding.span.text) == ("debug-kernel-in-release", "scale")
        assert "CMAKE_CUDA_FLAGS in build/CMakeCache.txt" in finding.message


def test_a_switch_in_the_cache_is_a_request(folder):
    folder.cmake('option(SLOW "" OFF)\nif(SLOW)\nadd_compile_options(-G)\nendif()\nadd_library(t kernel.cu)').build(
        "Release", "-DSLOW=ON"
    )
    assert (folder.states()["Release"], folder.alarms()) == ("debug", [])


def test_a_file_chosen_for_debugging_is_no_fault(folder):
    folder.cmake(
        "add_library(t SHARED kernel.cu a.cu b.cu)\nset_property(SOURCE a.cu PROPERTY COMPILE_OPTIONS $<$<CONFIG:Debug>:-G>)"
    ).build("Debug")
    assert folder.alarms() == []
    assert "Each file launches its own copy" in folder.hover("fill.cuh", "fill(T")


def test_a_database_from_another_build_system(folder):
    folder.stock("kernel.cu other.cu").write("flags.txt", "-G -lineinfo")
    entries = [
        {
            "directory": str(folder.path),
            "file": "kernel.cu",
            "arguments": ["ccache", "/opt/bin/nvcc", "-optf", "flags.txt", "-c", "kernel.cu"],
        },
        {
            "directory": str(folder.path),
            "file": "other.cu",
            "command": "nvcc -DA=\"b c\" -line-info -c other.cu -o 'o o.o'",
        },
        {"directory": str(folder.path), "file": "host.cpp", "command": "g++ -c host.cpp"},
    ]
    folder.write("compile_commands.json", json.dumps(entries))
    assert (folder.states(), folder.states("other.cu")) == ({"": "debug"}, {"": "none"})
    assert [(finding.rule, fixes) for finding, fixes, _ in checked(folder.snapshot())] == [
        ("misspelled-flag", ()),
        ("debug-overrides-lineinfo", ()),
    ]


def test_a_foreign_binary_is_mapped_by_suffix_and_size(folder, tmp_path):
    (tmp_path / "ci/src").mkdir(parents=True)
    text = "__global__ void k(int* p) {\n  p[0] = 1;\n}\n"
    (tmp_path / "ci/src/k.cu").write_text(text)
    run("nvcc", "-c", "-lineinfo", "src/k.cu", "-o", tmp_path / "k.o", cwd=tmp_path / "ci")
    shutil.rmtree(tmp_path / "ci")
    folder.write("src/k.cu", text.replace("\n", "\r\n").encode()).write("old/k.cu", text + "\n").settings = {
        "binaries": ["../*.o"]
    }
    assert (folder.verdict("src/k.cu", "k("), folder.verdict("old/k.cu", "k(")) == ("yes", "unknown")
    assert folder.rules() == ["unresolved-source-path"]
    assert folder.verdict("old/k.cu", "k(", path_map={str(tmp_path / "ci/src"): "old"}) == "yes"
    folder.write("src/k.cu", "// edited\n" + text)
    assert "Out of date" in folder.hover("src/k.cu", "k(")


def test_where_binaries_are_not_sought(folder):
    folder.write("env/pyvenv.cfg", "").sh(
        "nvcc -c kernel.cu -o env/k.o && mkdir -p b/CMakeFiles/4.0.0 && cp env/k.o b/CMakeFiles/4.0.0"
    )
    assert "no CUDA binary in the workspace" in folder.hover("kernel.cu", "scale(")
    folder.write(".gitignore", "*").sh("cp env/k.o b/no_suffix")
    assert folder.verdict("kernel.cu", "scale(") == "no"


def test_a_table_of_the_discarded_copy(folder):
    body = (
        "\n#ifdef BIG\n"
        + "".join(f"T v{n} = p[{n}];" for n in range(40))
        + "".join(f"p[{n}] = v{n};" for n in range(40))
        + "\n#endif\n"
    )
    folder.write("fill.cuh", f"template <class T> __global__ void fill(volatile T* p) {{ p[0] = 1; {body} }}\n")
    folder.sh(
        "nvcc -dc -Xcompiler -fPIC -lineinfo -DBIG a.cu && nvcc -dc -Xcompiler -fPIC b.cu && nvcc -shared a.o b.o -o lib.so"
    )
    assert folder.alarms() == [("wrong-line-table", "fill.cuh", 1)]
    folder.sh("nvcc -dc -Xcompiler -fPIC -lineinfo -DBIG b.cu && nvcc -shared a.o b.o -o lib.so")
    assert folder.alarms() == []


def test_a_unity_build_is_told_by_its_real_sources(folder):
    folder.cmake("""
        add_library(t kernel.cu other.cu)
        set_target_properties(t PROPERTIES UNITY_BUILD ON)
        target_compile_options(t PRIVATE -lineinfo)
    """).build()
    assert folder.states("other.cu")["Release"] == "lines"
    assert "gets -lineinfo from CMakeLists.txt:5" in folder.hover("other.cu", "shift")
    assert "gets -lineinfo from CMakeLists.txt:5" in folder.hover("kernel.cu", "scale")
    assert "stale-binary" not in folder.rules()
    folder.write("CMakeLists.txt", (folder / "CMakeLists.txt").read_text().replace("-lineinfo", "-w"))
    assert "stale-binary" in folder.rules()


def test_an_outdated_view_of_the_cache_in_an_editor_changes_nothing(folder):
    folder.cmake("add_library(t kernel.cu)").build()
    shown = {str(path): Source(str(path), path.read_text()) for path in (folder / "build/CMakeCache.txt", folder / "build/build.ninja")}  # fmt: skip
    folder.build("Release", "-DCMAKE_CUDA_FLAGS=-lineinfo")
    compiles = asked_compiles(folder.snapshot(config="Release").after(shown))
    assert [str(compile.device) for compile in compiles] == ["lines"]


def messages(folder, rule):
    return [finding.message for finding in folder.findings() if finding.rule == rule]


def test_a_library_that_is_all_debug_code_gets_one_hint(folder):
    folder.sh("""
        nvcc -G -Xcompiler -fPIC -c kernel.cu && nvcc -Xcompiler -fPIC -c other.cu && nvcc -G -cubin kernel.cu
        nvcc -shared kernel.o -o op.so && nvcc -shared kernel.o other.o -o mixed.so
        mkdir -p x64/Debug && cp op.so x64/Debug
    """)
    (finding,) = folder.findings(select=["debug-kernel-in-release"])
    assert finding.severity == "info" and "in op.so is built with -G" in finding.message
    command = {"directory": str(folder.path), "file": "kernel.cu", "command": "nvcc -G -c kernel.cu"}
    assert messages(folder.write("compile_commands.json", json.dumps([command])), "debug-kernel-in-release") == []


@pytest.mark.parametrize(("config", "flags", "hints"), [("Debug", "", 0), ("", "-G", 0), ("", "", 1)])
def test_debug_code_in_a_tree_that_is_not_optimised(folder, monkeypatch, config, flags, hints):
    with monkeypatch.context() as patch:
        patch.setenv("NVCC_APPEND_FLAGS", "-G")
        folder.cmake("add_library(t kernel.cu)").sh(
            f"cmake -B out -GNinja -DCMAKE_BUILD_TYPE={config} -DCMAKE_CUDA_FLAGS={flags} && ninja -C out"
        )
    assert len(messages(folder, "debug-kernel-in-release")) == hints


def test_a_flag_that_only_the_environment_has_takes_a_clean_rebuild(folder, monkeypatch):
    variable, flag = "NVCC_APPEND_FLAGS", "-lineinfo"
    folder.cmake("add_library(t kernel.cu other.cu)").build()
    with monkeypatch.context() as patch:
        patch.setenv("NVCC_PREPEND_FLAGS", "-G")
        assert "NVCC_PREPEND_FLAGS has gained -G" in messages(folder, "stale-binary")[0]
    monkeypatch.setenv(variable, "-w")
    assert messages(folder, "stale-binary") == []
    monkeypatch.setenv(variable, f"-w {flag}")
    for rebuilt in ("nothing", "other.cu.o"):
        folder.sh(f"rm -f build/CMakeFiles/t.dir/{rebuilt} && ninja -C build")
        (message,) = messages(folder, "stale-binary")
        assert f"{variable} has gained {flag}" in message and "rebuild from clean" in message
        assert messages(folder, "kernel-without-lineinfo") == []
        assert variable in folder.hover("kernel.cu", "scale(")
    folder.sh("ninja -C build clean && ninja -C build")
    assert messages(folder, "stale-binary") == []


def test_a_source_that_is_gone_from_a_folder_that_is_there(folder):
    folder.sh("nvcc -lineinfo -c kernel.cu other.cu && ar rc both.a kernel.o other.o && rm *.o other.cu")
    (message,) = messages(folder, "unresolved-source-path")
    assert "the source other.cu, which does not exist" in message and "substitute-path" not in message
    (folder / "src").mkdir()
    (folder / "kernel.cu").rename(folder / "src/kernel.cu")
    moved = next(message for message in messages(folder, "unresolved-source-path") if "kernel.cu" in message)
    assert f"It seems to be {folder / 'src/kernel.cu'} now" in moved
