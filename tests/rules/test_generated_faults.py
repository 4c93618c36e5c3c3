"""Every fix that is offered, on flags in random order and company, must mend its fault and keep the other flags."""

import random

import pytest

from culens.rules.check import check
from culens.systems.cmake.syntax import parse
from culens.text.edits import edited_texts
from culens.workspace.compiles import asked_compiles
from harness import checked

OTHERS = ["-w", "--use_fast_math", "-DX=1", "-O2", "-Xptxas=-v", "--expt-relaxed-constexpr", "-Xcompiler=-Wall,-Wextra"]
FAULTS = [["-G"], ["--device-debug"], ["-lineinfo"], ["-G", "-lineinfo"], ["-G0"], ["-line-info"], ["-deviceemu"],
          ["-Xptxas=-lineinfo"], ["-Xcompiler=-G"], ["-src-in-ptx"], ["-G", "-Xptxas=-O3"], ["-g", "-G"],
          ["-Xptxas -lineinfo"], ["-Xcompiler -G"], ["-G", "-Xptxas -O3"], ["-G", "-dlto"], ["-G", "-G"], ["-arch=sm_20"],
          ["-gencode arch=compute_20,code=sm_20"], ["-lineinfo", "-Xptxas=--suppress-debug-info"], ["-G", "-dopt=off"],
          ["-Xptxas=-v,-lineinfo"], ["-Xcompiler=-G,-fPIC"]]  # fmt: skip
HINTS = ["missing-lineinfo", "missing-device-debug"]
TARGET = "add_library(t kernel.cu)\n"
OLD_TARGET = "cuda_add_library(t kernel.cu)\n"
# SPACED, LISTED, QUOTED and LINES stand for the flags, separated in those ways.
PLACES = [
    'set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} SPACED")\n' + TARGET,
    'SET(CMAKE_CUDA_FLAGS "SPACED ${CMAKE_CUDA_FLAGS}")  # a note\n' + TARGET,
    'set(CMAKE_CUDA_FLAGS "SPACED")\n' + TARGET,
    "set(CMAKE_CUDA_FLAGS SPACED)\n" + TARGET,
    'set(CMAKE_CUDA_FLAGS "SPACED" CACHE STRING "flags" FORCE)\n' + TARGET,
    'set(CMAKE_CUDA_FLAGS "SPACED" CACHE STRING "flags")\n' + TARGET,
    'set(CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE} SPACED")\n' + TARGET,
    'set(CMAKE_CUDA_FLAGS_DEBUG "SPACED")\n' + TARGET,
    'string(APPEND CMAKE_CUDA_FLAGS " SPACED")\n' + TARGET,
    'string(PREPEND CMAKE_CUDA_FLAGS "SPACED ")\n' + TARGET,
    'string(APPEND CMAKE_CUDA_FLAGS " SPACED")\nset(CMAKE_CUDA_FLAGS "-DY")\n' + TARGET,
    "list(APPEND CMAKE_CUDA_FLAGS SPACED)\n" + TARGET,
    'set(mine "SPACED")\nset(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} ${mine}")\n' + TARGET,
    'set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} SPACED")\n' + TARGET,
    'set(CUDA_NVCC_FLAGS "${CUDA_NVCC_FLAGS} SPACED")\n' + TARGET,
    'function(f)\n  string(APPEND CMAKE_CUDA_FLAGS " SPACED")\nendfunction()\nf()\n' + TARGET,
    "add_compile_options(SPACED)\n" + TARGET,
    'add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:LISTED>")\n' + TARGET,
    "add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:SPACED>)\n" + TARGET,
    "add_definitions(SPACED)\n" + TARGET,
    TARGET + "add_compile_options(SPACED)\n",
    TARGET + "target_compile_options(t PRIVATE SPACED)\n",
    TARGET + "target_compile_options(t PRIVATE\n  LINES\n)\n",
    TARGET + "target_compile_options(t PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:SPACED>)\n",
    TARGET + "target_compile_options(t PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:\n  LINES\n>)\n",
    TARGET + 'target_compile_options(t PRIVATE "$<$<NOT:$<CONFIG:Debug>>:LISTED>")\n',
    TARGET + 'target_compile_options(t PRIVATE "$<IF:$<CONFIG:Debug>,-DY,LISTED>")\n',
    TARGET + 'target_compile_options(t PRIVATE "SPACED")\n',
    TARGET + 'target_compile_options(t PRIVATE "SHELL:SPACED")\n',
    TARGET + "target_compile_options(t INTERFACE SPACED)\n",
    TARGET + "target_link_options(t PRIVATE SPACED)\n",
    TARGET + "set(mine SPACED)\ntarget_compile_options(t PRIVATE ${mine})\n",
    TARGET + 'set(mine "LISTED")\ntarget_compile_options(t PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:${mine}>)\n',
    TARGET + 'set(mine "SPACED")\nseparate_arguments(mine)\ntarget_compile_options(t PRIVATE ${mine})\n',
    TARGET + "foreach(flag SPACED)\n  target_compile_options(t PRIVATE ${flag})\nendforeach()\n",
    TARGET + 'set_target_properties(t PROPERTIES COMPILE_FLAGS "SPACED" CUDA_STANDARD 17)\n',
    TARGET + 'set_target_properties(t PROPERTIES COMPILE_OPTIONS "LISTED")\n',
    TARGET + 'set_target_properties(t PROPERTIES CUDA_FLAGS "SPACED")\n',
    TARGET + "set_property(TARGET t APPEND PROPERTY COMPILE_OPTIONS SPACED)\n",
    TARGET + 'set_source_files_properties(kernel.cu PROPERTIES COMPILE_FLAGS "SPACED")\n',
    "add_library(t kernel.cu host.cpp)\ntarget_compile_options(t PRIVATE SPACED)\n",
    '<findcuda>\nset(CUDA_NVCC_FLAGS "${CUDA_NVCC_FLAGS} SPACED")\n' + OLD_TARGET,
    "<findcuda>\nset(CUDA_NVCC_FLAGS ${CUDA_NVCC_FLAGS};LISTED)\n" + OLD_TARGET,
    "<findcuda>\nlist(APPEND CUDA_NVCC_FLAGS SPACED)\n" + OLD_TARGET,
    '<findcuda>\nset(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} SPACED")\n' + OLD_TARGET,
    'if(NOT CMAKE_BUILD_TYPE STREQUAL "Release")\n  set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} SPACED")\nendif()\n'
    + TARGET,
    'string(CONCAT CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} "\n  "SPACED")\n' + TARGET,
    'string(JOIN " " CMAKE_CUDA_FLAGS SPACED)\n' + TARGET,
    "set(CMAKE_CUDA_FLAGS [[SPACED]])\n" + TARGET,
    'set(CMAKE_CUDA_FLAGS "-DY=\\"y\\" SPACED")\n' + TARGET,
    'macro(add flags)\n  string(APPEND CMAKE_CUDA_FLAGS " ${flags}")\nendmacro()\nadd("SPACED")\n' + TARGET,
    TARGET + "function(add name)\n  target_compile_options(${name} PRIVATE ${ARGN})\nendfunction()\nadd(t SPACED)\n",
    TARGET + "target_compile_options(t PRIVATE  # why\n  LINES  # a note\n  PUBLIC -DY)\n",
    TARGET + 'target_compile_options(t PRIVATE "QUOTED")\n',
    "add_custom_command(OUTPUT k.fatbin COMMAND nvcc SPACED -fatbin ${PROJECT_SOURCE_DIR}/kernel.cu)\n",
    "<findcuda>\ncuda_add_library(t kernel.cu OPTIONS SPACED)\n",
    "<findcuda>\n" + OLD_TARGET + "list(APPEND CUDA_NVCC_FLAGS SPACED)\n",
]


def lines_by_config(snapshot):
    return {compile.config: compile.line for compile in asked_compiles(snapshot)}


def problems(snapshot, finding, fix):
    source = finding.span.source
    fixed = edited_texts(fix.edits)[source]
    following = snapshot.supposing({source.path: fixed})
    before, after = lines_by_config(snapshot), lines_by_config(following)
    if parse(fixed).errors or before.keys() != after.keys():
        yield "breaks the file"
    for config in before.keys() & after.keys():
        old, new = before[config], after[config]
        if (new.device == "error") > (old.device == "error"):
            yield f"breaks {config}"
        if {flag.text for flag in old.flags} & set(OTHERS) - {flag.text for flag in new.flags}:
            yield f"loses a flag in {config}"
        if any(not flag.text.strip() or '""' in flag.text or "$<" in flag.text for flag in set(new.flags)) > any(
            "$<" in flag.text for flag in old.flags
        ):
            yield f"leaves debris in {config}"
        if fix.safe and old.device != "error" and (old.device == "debug") != (new.device == "debug"):
            yield f"is not safe in {config}"
    counts = [sum(f.rule == finding.rule for f in check(s).findings) for s in (snapshot, following)]
    if counts[1] > counts[0] or fixed.text == source.text:
        yield "does not help"


def written(place, flags):
    for name, separator in {"SPACED": " ", "LISTED": ";", "QUOTED": '" "', "LINES": "\n  "}.items():
        place = place.replace(name, separator.join(" ".join(flags).split()))
    return place


@pytest.mark.parametrize("place", PLACES, ids=range(len(PLACES)))
def test_fixes_keep_everything_else(folder, place):
    chance = random.Random(place)
    for fault in FAULTS:
        flags = fault + chance.sample(OTHERS, chance.choice([0, 0, 1, 2, 3]))
        chance.shuffle(flags)
        if "$<IF:" in place and "," in "".join(flags):
            continue  # CMake itself refuses that
        text = written(place, flags)
        if "-dlto" in flags and "<findcuda>" not in text:  # it does not go with CMake's -gencode
            text = "set(CMAKE_CUDA_ARCHITECTURES OFF)\n" + text
        snapshot = folder.cmake(text).snapshot(ignore=HINTS)
        for finding, fixes, _ in checked(snapshot):
            for fix in fixes:
                assert list(problems(snapshot, finding, fix)) == [], f"{fix.title}\n{text}"
        had_lines = "-lineinfo" in fault and folder.states()["Release"] in ("lines", "debug")
        folder.fix()
        assert not had_lines or folder.states()["Release"] == "lines", text
        assert "error" not in folder.states().values() or folder.alarms(), text
