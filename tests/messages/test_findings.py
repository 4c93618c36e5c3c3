"""Every word of each finding: its message, related places and fixes. After a change, `make snapshots`."""

import json

import pytest

from culens.rules import registry
from harness import cases, examples


@pytest.mark.parametrize(("text", "states", "defines"), cases("faults"))
def test_faults(folder, snapshot, text, states, defines):
    own_flags = {name: value for name, value in defines.items() if name.endswith("FLAGS")}
    assert (
        folder.cmake(text).transcript(define=own_flags, ignore=["missing-lineinfo", "missing-device-debug"]) == snapshot
    )


@pytest.mark.parametrize("rule", [rule for rule in registry.NAMES if examples(rule, "cmake") or examples(rule, "sh")])
def test_documented_examples(folder, snapshot, rule):
    for source in examples(rule, "cuda"):
        folder.write("kernel.cu", source)
    for text in examples(rule, "cmake")[:1]:
        folder.cmake(text)
    for script in examples(rule, "sh"):
        if "cmake" in script:
            folder.cmake("add_library(kernels kernel.cu)")
        folder.sh(script)
    assert folder.transcript(select=[rule]) == snapshot


def preset(name, **variables):
    return "--- CMakePresets.json\n" + json.dumps(
        {"version": 3, "configurePresets": [{"name": name, "cacheVariables": variables}]}
    )


LIBRARY = "add_library(t kernel.cu)\n"
VARIANTS = {
    "a preset": LIBRARY + preset("ship", CMAKE_BUILD_TYPE="Release", CMAKE_CUDA_FLAGS="-w -G"),
    "a list in a preset": LIBRARY + preset("ship", CMAKE_BUILD_TYPE="Release", CMAKE_CUDA_FLAGS="-lineinfo;-O3"),
    "a switch that is off": 'option(PROFILE "" OFF)\nif(PROFILE)\nadd_compile_options(-line-info)\nendif()\n' + LIBRARY,
    "a switch that is on": 'option(SLOW "" ON)\nif(SLOW)\nadd_compile_options(-G)\nendif()\n' + LIBRARY,
    "switches that give the flags": 'option(A "" OFF)\noption(B "" OFF)\nif(A)\nadd_compile_options(-G)\nelseif(B)\nadd_compile_options(-lineinfo)\nendif()\n' + LIBRARY,
    "a comment": "--- kernel.cu\n// nvcc -G -lineinfo -arch=sm_20 -Xcompiler -G kernel.cu\n",
    "a database": '--- compile_commands.json\n[{"directory": ".", "file": "k.cu", "command": "nvcc -G -DNDEBUG -c k.cu"}]',
    "a missing include": "include(absent.cmake)\nadd_subdirectory(absent)\n" + LIBRARY,
    "an unknown rule in a comment": "# culens: ignore[lost-flags]\n" + LIBRARY,
}  # fmt: skip


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_variants_and_records(folder, snapshot, text):
    assert folder.cmake(text).transcript() == snapshot


def test_a_build_that_is_then_mended(folder, snapshot):
    folder.cmake(
        "add_library(t kernel.cu)\nadd_executable(app main.cu)\ntarget_compile_options(app PUBLIC -lineinfo)\ntarget_link_libraries(app t)"
    )
    assert folder.build().transcript() == snapshot(name="built")
    folder.fix(unsafe=False)
    assert folder.transcript() == snapshot(name="mended")
