"""What the fixes write, where the first idea would do harm or would not be merged."""

import pytest

from culens import limits
from culens.fixes.offering import Wanted
from culens.workspace.compiles import asked_compiles
from harness import HEADER, checked

LIBRARY = "add_library(t kernel.cu)\n"
LINES = "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>"
DEBUG = 'string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")\n'
EITHER = (
    'option(D "" OFF)\nif(D)\n  add_compile_options(-G)\nelse()\n'
    "  add_compile_options($<IF:$<CONFIG:Debug>,-G,-lineinfo>)\nendif()\n" + LIBRARY
)

SAFELY = {
    "a misspelt flag goes if the right one is given": (EITHER + "target_compile_options(t PRIVATE --lineinfo)\n", EITHER),
    "it is mended if the right one is given only to some": (
        LIBRARY + "target_compile_options(t PRIVATE $<$<CONFIG:Release>:-lineinfo> --lineinfo)\n",
        LIBRARY + "target_compile_options(t PRIVATE $<$<CONFIG:Release>:-lineinfo> -lineinfo)\n",
    ),
    "or only behind a switch": (
        f'option(L "" ON)\nif(L)\n  add_compile_options(-lineinfo)\nendif()\n{LIBRARY}target_compile_options(t PRIVATE -line-info)\n',
        f'option(L "" ON)\nif(L)\n  add_compile_options(-lineinfo)\nendif()\n{LIBRARY}target_compile_options(t PRIVATE -lineinfo)\n',
    ),
    "one flag is revived, and not its variable": (
        'function(f)\n  string(APPEND CMAKE_CUDA_FLAGS " -w -lineinfo")\nendfunction()\nf()\n' + LIBRARY,
        f'function(f)\n  string(APPEND CMAKE_CUDA_FLAGS " -w")\n  add_compile_options({LINES})\nendfunction()\nf()\n' + LIBRARY,
    ),
    "an assignment stays, since it discards the defaults": (
        'set(CMAKE_CXX_FLAGS_RELEASE "-lineinfo")\nadd_executable(t main.cpp kernel.cu)\n',
        'set(CMAKE_CXX_FLAGS_RELEASE "")\nset(CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE} -lineinfo")\nadd_executable(t main.cpp kernel.cu)\n',
    ),
    "a flag that moves keeps its condition": (
        'option(P "" ON)\nadd_subdirectory(s)\nif(P)\n  add_compile_options(-lineinfo)\nendif()\n--- s/CMakeLists.txt\nadd_library(t ../kernel.cu)',
        f'option(P "" ON)\nadd_subdirectory(s)\nif(P)\n  target_compile_options(t PRIVATE {LINES})\nendif()\n',
    ),
    "a switch is not tested twice": (
        f'option(P "" OFF)\nif(P)\n  add_compile_options(-lineinfo)\nendif()\n{DEBUG}{LIBRARY}',
        f'option(P "" OFF)\nif(P)\n  add_compile_options($<$<NOT:$<CONFIG:Debug>>:-lineinfo>)\nendif()\n{DEBUG}{LIBRARY}',
    ),
    "a test of the build type is answered by another": (
        f'if(CMAKE_BUILD_TYPE STREQUAL "Debug")\n  add_compile_options(-G)\nendif()\n{LIBRARY}target_compile_options(t PRIVATE -lineinfo)\n',
        f'if(CMAKE_BUILD_TYPE STREQUAL "Debug")\n  add_compile_options(-G)\nendif()\n{LIBRARY}'
        'if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")\n  target_compile_options(t PRIVATE -lineinfo)\nendif()\n',
    ),
    "a test of the machine is answered by the same test": (
        f'if(CMAKE_SYSTEM_PROCESSOR MATCHES ".")\n  {DEBUG}endif()\n{LIBRARY}target_compile_options(t PRIVATE -lineinfo)\n',
        f'if(CMAKE_SYSTEM_PROCESSOR MATCHES ".")\n  {DEBUG}endif()\n{LIBRARY}if(CMAKE_SYSTEM_PROCESSOR MATCHES ".")\n'
        "  target_compile_options(t PRIVATE $<$<NOT:$<CONFIG:Debug>>:-lineinfo>)\nelse()\n  target_compile_options(t PRIVATE -lineinfo)\nendif()\n",
    ),
    "a dead flag is not moved about": (
        'string(APPEND CMAKE_CUDA_FLAGS_RELEASE " -G0")\n' + LIBRARY,
        'string(APPEND CMAKE_CUDA_FLAGS_RELEASE " -lineinfo")\n' + LIBRARY,
    ),
    "an emptied branch goes": ("if(UNIX)\n  add_compile_options(-deviceemu)\nendif()\n" + LIBRARY, LIBRARY),
    "what a fix brings to light is mended with it": (
        "add_compile_options(--lineinfo)\n" + DEBUG + LIBRARY,
        "add_compile_options($<$<NOT:$<CONFIG:Debug>>:-lineinfo>)\n" + DEBUG + LIBRARY,
    ),
    "so is a warning that the first one hid": (
        "add_compile_options(-lineinfo)\n" + DEBUG + "add_library(t kernel.cu host.cpp)\n",
        "add_compile_options($<$<AND:$<NOT:$<CONFIG:Debug>>,$<COMPILE_LANGUAGE:CUDA>>:-lineinfo>)\n" + DEBUG + "add_library(t kernel.cu host.cpp)\n",
    ),
    "a target that a variant lacks": (
        'option(W "" ON)\nfunction(lib n)\n  if(W)\n    add_library(${n} kernel.cu)\n  endif()\nendfunction()\nlib(t)\n'
        "add_executable(app main.cu)\ntarget_compile_options(app PRIVATE -lineinfo)\ntarget_link_libraries(app t)\n",
        'option(W "" ON)\nfunction(lib n)\n  if(W)\n    add_library(${n} kernel.cu)\n  endif()\nendfunction()\nlib(t)\n'
        f"if(TARGET t)\n  target_compile_options(t PRIVATE {LINES})\nendif()\n"
        "add_executable(app main.cu)\ntarget_compile_options(app PRIVATE -lineinfo)\ntarget_link_libraries(app t)\n",
    ),
    "a library follows the switch of the target that links it": (
        LIBRARY + 'option(P "" ON)\nadd_executable(app main.cu)\nif(P)\n  target_compile_options(app PRIVATE -lineinfo)\nendif()\ntarget_link_libraries(app t)\n',
        LIBRARY + 'option(P "" ON)\nadd_executable(app main.cu)\nif(P)\n  target_compile_options(app PRIVATE -lineinfo)\n'
        f"  target_compile_options(t PRIVATE {LINES})\nendif()\ntarget_link_libraries(app t)\n",
    ),
    "with both flags everywhere, the line info stays": ('string(APPEND CMAKE_CUDA_FLAGS " -G -lineinfo")\n' + LIBRARY,) * 2,
}  # fmt: skip
QUOTED = r"-gencode=arch=compute_{0},code=\\\"sm_{0},compute_{0}\\\""
WITHOUT_DEFAULT = "set(CMAKE_CUDA_ARCHITECTURES OFF)\n"
UNSAFELY = {
    "-G goes if every build has lines without it": (
        EITHER + "target_compile_options(t PRIVATE $<$<CONFIG:Release>:-G>)\n",
        EITHER,
    ),
    "a quoted -gencode goes whole": (
        f'string(APPEND CMAKE_CUDA_FLAGS " {QUOTED.format(70)} -w")\nstring(APPEND CMAKE_CUDA_FLAGS " {QUOTED.format(80)}")\n{LIBRARY}',
        f'string(APPEND CMAKE_CUDA_FLAGS " -w")\nstring(APPEND CMAKE_CUDA_FLAGS " {QUOTED.format(80)}")\n{LIBRARY}',
    ),
    "a quoted -gencode with the only PTX": (
        f'{WITHOUT_DEFAULT}string(APPEND CMAKE_CUDA_FLAGS " {QUOTED.format(70)} -gencode=arch=compute_80,code=sm_80")\n{LIBRARY}',
        f'{WITHOUT_DEFAULT}string(APPEND CMAKE_CUDA_FLAGS " {QUOTED.format(75)} -gencode=arch=compute_80,code=sm_80")\n{LIBRARY}',
    ),
    "-arch and -code change together": (
        f'string(APPEND CMAKE_CUDA_FLAGS " -arch=compute_35 -code=compute_35,sm_35")\n{LIBRARY}',
        f'string(APPEND CMAKE_CUDA_FLAGS " -arch=compute_75 -code=compute_75,sm_75")\n{LIBRARY}',
    ),
    "the only PTX in a list": (
        "set(CMAKE_CUDA_ARCHITECTURES 52-real 61-virtual 70-real 80-real)\n" + LIBRARY,
        "set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real)\n" + LIBRARY,
    ),
    "Debug's variable is overwritten further down": (
        'string(APPEND CMAKE_CUDA_FLAGS " -G -lineinfo")\nset(CMAKE_CUDA_FLAGS_DEBUG "-g")\n' + LIBRARY,
        "add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:$<CONFIG:Debug>>>:-lineinfo>)\n"
        'add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:Debug>>:-G>)\nset(CMAKE_CUDA_FLAGS_DEBUG "-g")\n' + LIBRARY,
    ),
}  # fmt: skip


@pytest.mark.parametrize(
    ("before", "after", "unsafe"),
    [(*pair, False) for pair in SAFELY.values()] + [(*pair, True) for pair in UNSAFELY.values()],
    ids=[*SAFELY, *UNSAFELY],
)
def test_patch(folder, before, after, unsafe):
    folder.cmake(before).fix(unsafe)
    assert (folder / "CMakeLists.txt").read_text() == HEADER + after


def test_one_runs_define_costs_the_project_nothing(folder):
    folder.cmake(LIBRARY + "target_compile_options(t PRIVATE -lineinfo)").settings = {
        "define": {"CMAKE_CUDA_FLAGS": "-G"}
    }
    assert folder.fix() == []
    assert "No fix could be proved" in folder.culens("--check", "-DCMAKE_CUDA_FLAGS=-G").stdout


def many_libraries(count, first_line=""):
    names = [f"library{number}" for number in range(count)]
    declared = "".join(f"add_library({name} kernel.cu)\n" for name in names)
    linking = f"add_library(hot other.cu)\ntarget_compile_options(hot PRIVATE -lineinfo)\ntarget_link_libraries(hot {' '.join(names)})\n"
    return first_line + declared + linking


def test_one_cause_gives_one_finding_and_one_edit(folder):
    ((finding, (fix,), _),) = checked(folder.cmake(many_libraries(21)).snapshot(select=["partial-lineinfo"]))
    assert (finding.span.text, len(fix.edits), fix.safe) == ("library0", 1, True)
    folder.fix(unsafe=False)
    assert set(folder.states().values()) == {"lines"} == {folder.really_built("Release")}


def test_many_misplaced_flags_over_one_lineinfo_are_each_removed(folder):
    libraries = "".join(f"add_library(t{number} kernel.cu)\n" for number in range(5))
    faults = "".join(f"target_compile_options(t{number} PRIVATE $<$<CONFIG:Release>:-G>)\n" for number in range(5))
    folder.cmake(EITHER + libraries + faults)
    assert [refusal for _, _, refusal in checked(folder.snapshot()) if refusal] == []
    folder.fix(unsafe=True)
    assert (folder / "CMakeLists.txt").read_text() == HEADER + EITHER + libraries


def test_a_silenced_library_hides_no_other_and_is_left_alone(folder):
    folder.cmake(many_libraries(3, "# culens: ignore[partial-lineinfo]\n"))
    ((finding, (fix,), _),) = checked(folder.snapshot(select=["partial-lineinfo"]))
    assert (finding.span.text, fix.title) == ("library1", "Add -lineinfo to targets library1 and library2")


def test_a_fix_does_not_edit_vendored_code(folder):
    folder.cmake(
        'string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")\ninclude(third_party/flags.cmake)\n' + LIBRARY
        + "--- third_party/flags.cmake\nset(CMAKE_CUDA_FLAGS -w)\n"
    )  # fmt: skip
    assert [source.path for source in folder.fix(unsafe=False)] == [str(folder / "CMakeLists.txt")]
    assert folder.states()["Release"] == "lines"


def test_fixes_that_are_proved_together_get_their_own_verdicts(folder):
    text = "".join(
        f"add_library(t{n} k{n}.cu)\ntarget_compile_options(t{n} PRIVATE {flag})\n"
        for n, flag in enumerate(["-G", "-line-info", "-G", "-line-info"])
    )
    assert [found.fixes[0].safe for found in checked(folder.cmake(text).snapshot(), Wanted.TO_SHOW) if found.fixes] == [
        False,
        True,
        False,
        True,
    ]


def test_a_harmful_fix_cannot_hide_behind_another(folder):
    """Respelling t1's flag gives t0 another one, and t0's own fix is unsafe anyway."""
    folder.cmake(
        "add_library(t0 k0.cu)\ntarget_compile_options(t0 PRIVATE -G)\nset(flag -line-info)\nadd_library(t1 k1.cu)\n"
        'target_compile_options(t1 PRIVATE ${flag})\nif(flag MATCHES "^.lineinfo")\ntarget_compile_options(t0 PRIVATE -w)\nendif()'
    )
    assert [found.fixes[0].safe for found in checked(folder.snapshot(), Wanted.TO_SHOW) if found.fixes] == [
        False,
        False,
    ]


def test_a_report_does_not_wait_for_a_long_proof(folder, monkeypatch):
    monkeypatch.setattr(limits, "COMMANDS_TO_SHOW_FIXES", 10)
    folder.cmake("add_compile_options(-line-info)\n" + LIBRARY)
    (found,) = checked(folder.snapshot(select=["misspelled-flag"]), Wanted.TO_SHOW)
    assert (found.fixes, found.refusal.is_too_costly) == ((), True)
    assert folder.fix(unsafe=False)


def test_a_project_that_reads_the_file_through_a_link_counts(folder):
    for name, more in (("a", DEBUG), ("b", "")):
        folder.write(f"{name}/CMakeLists.txt", f"{HEADER}include(flags.cmake)\n{more}add_library({name} k.cu)\n")
    folder.write("a/flags.cmake", "add_compile_options(-lineinfo)\n")
    (folder / "b/flags.cmake").symlink_to("../a/flags.cmake")
    folder.fix()
    assert {c.config: c.device for c in asked_compiles(folder.snapshot("b"))}["Debug"] == "lines"


def test_debug_keeps_its_flag_in_a_variant_that_no_rule_judges(folder):
    folder.cmake(
        'option(A "" ON)\nstring(APPEND CMAKE_CUDA_FLAGS " -G")\nif(NOT A)\n  set(CMAKE_CUDA_FLAGS_DEBUG -g)\nendif()\n'
        + LIBRARY + "target_compile_options(t PRIVATE -lineinfo)"
    ).fix(select=["device-debug-in-release"])  # fmt: skip
    assert folder.states(define={"A": "OFF"}) == {"Debug": "debug", "Release": "lines", "RelWithDebInfo": "lines"}
