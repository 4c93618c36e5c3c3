"""What only a real configure can know."""

import pytest

UNDECIDED = "find_package(OpenMP)\nfind_package(MPI)\n"
LIBRARY = "add_library(t kernel.cu)\n"

CASES = {
    "a flag under an undecided condition": ("if(MPI_FOUND)\nadd_compile_options(-G)\nendif()", "unknown"),
    "the same flag on both branches": (
        "if(MPI_FOUND)\nset(F -w -lineinfo)\nelse()\nset(F -lineinfo)\nendif()\nadd_compile_options(${F})",
        "lines",
    ),
    "another flag under one": ('if(MPI_FOUND)\nstring(APPEND CMAKE_CUDA_FLAGS " -w")\nendif()', "none"),
    "a certain flag beside an uncertain one": (
        'set(CMAKE_CUDA_FLAGS -lineinfo)\nif(MPI_FOUND)\nstring(APPEND CMAKE_CUDA_FLAGS " -w")\nendif()',
        "lines",
    ),
    "a condition and its negation": (
        "if(MPI_FOUND)\nif(NOT MPI_FOUND)\nadd_compile_options(-G)\nendif()\nendif()",
        "none",
    ),
    "a condition through a variable": (
        "if(MPI_FOUND)\nset(A ON)\nelse()\nset(A OFF)\nendif()\nif(A)\nif(NOT MPI_FOUND)\nadd_compile_options(-G)\nendif()\nendif()",
        "none",
    ),
    "an early return": ("if(NOT MPI_FOUND)\nreturn()\nendif()\nadd_compile_options(-lineinfo)", "lines"),
    "an early return in a function": (
        "function(f)\nif(MPI_FOUND)\nreturn()\nendif()\nadd_compile_options(-G)\nendfunction()\nf()",
        "unknown",
    ),
    "a break": (
        "foreach(f -w -G)\nadd_compile_options(${f})\nif(MPI_FOUND)\nbreak()\nendif()\nendforeach()",
        "unknown",
    ),
    "a loop over what may be there": (
        "if(MPI_FOUND)\nset(L -G)\nendif()\nforeach(f IN LISTS L)\nadd_compile_options(${f})\nendforeach()",
        "unknown",
    ),
    "a generator expression on an unknown": ("add_compile_options($<$<BOOL:${MPI_FOUND}>:-G>)", "unknown"),
    "a package's flags": ("add_compile_options(${OpenMP_CXX_FLAGS})", "none"),
    "a program's output": ("execute_process(COMMAND tool OUTPUT_VARIABLE F)\nadd_compile_options(${F})", "unknown"),
    "a program's output as a value": (
        "execute_process(COMMAND tool OUTPUT_VARIABLE F)\nadd_compile_options(-DX=${F} -Xcompiler ${F})",
        "none",
    ),
    "an unknown command that names the flags": ("set(F -w)\nmystery(F)\nadd_compile_options(${F})", "unknown"),
    "an unknown command that does not": ("set(F -w)\nmystery(other)\nadd_compile_options(${F})", "none"),
    "a required package": (
        "find_package(Foo REQUIRED)\nif(Foo_FOUND)\nadd_compile_options(-lineinfo)\nendif()",
        "lines",
    ),
    "a fatal error": (
        'message(FATAL_ERROR "no submodule")\nadd_subdirectory(absent)\nadd_compile_options(-lineinfo)',
        "lines",
    ),
    "a file that the project writes": (
        'file(WRITE ${CMAKE_BINARY_DIR}/f.cmake "add_compile_options(-lineinfo)")\ninclude(${CMAKE_BINARY_DIR}/f.cmake)',
        "lines",
    ),
    "a redefined helper": (
        "function(f)\nendfunction()\nif(MPI_FOUND)\nfunction(f)\nadd_compile_options(-G)\nendfunction()\nendif()\nf()",
        "unknown",
    ),
    "a dependent option": (
        'include(CMakeDependentOption)\ncmake_dependent_option(L "" ON "UNIX;NOT WIN32" OFF)\nif(L)\nadd_compile_options(-lineinfo)\nendif()',
        "lines",
    ),
}


@pytest.mark.parametrize(("text", "state"), CASES.values(), ids=CASES)
def test_state(folder, text, state):
    assert folder.cmake(f"{UNDECIDED}{text}\n{LIBRARY}").states()["Release"] == state
    assert not (folder / "build").exists()


def test_a_target_under_a_condition_is_certain_of_what_is_set_there(folder):
    folder.cmake(
        f"{UNDECIDED}if(MPI_FOUND)\n{LIBRARY}endif()\nif(MPI_FOUND)\ntarget_compile_options(t PRIVATE -G)\nendif()"
    )
    assert folder.alarms() == [("device-debug-in-release", "CMakeLists.txt", 9)]


def test_a_local_find_module_is_evaluated(folder):
    folder.cmake("""
        list(APPEND CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/cmake)
        find_package(Tuning REQUIRED)
        add_library(t kernel.cu)
        target_link_libraries(t Tuning::flags)
        --- cmake/FindTuning.cmake
        add_library(Tuning::flags INTERFACE IMPORTED)
        set_target_properties(Tuning::flags PROPERTIES INTERFACE_COMPILE_OPTIONS -lineinfo)
    """)
    assert folder.states()["Release"] == "lines"


def test_recursion_over_unknown_values_ends_without_a_gap(folder):
    folder.cmake("""
        function(visit name)
          execute_process(COMMAND dependencies-of ${name} OUTPUT_VARIABLE first ERROR_VARIABLE second)
          if(first)
            visit(${first})
            visit(${second})
          endif()
        endfunction()
        visit(top)
        add_library(t kernel.cu)
        target_compile_options(t PRIVATE -lineinfo)
    """)
    assert "not-analyzed" not in folder.rules()
    assert folder.states()["Release"] == "lines"


def test_long_lists_under_many_conditions_stay_within_the_budget(folder):
    versions = "".join(f"if(Foo_VERSION GREATER {n})\nlist(APPEND kinds k{n})\nendif()\n" for n in range(30))
    folder.cmake(f"""
        find_package(Foo)
        {versions}
        foreach(turn RANGE 1000)
          set(names)
          foreach(kind ${{kinds}})
            list(APPEND names ${{kind}}-real)
            list(APPEND names ${{kind}}-virtual)
          endforeach()
        endforeach()
        add_library(t kernel.cu)
    """)
    assert "not-analyzed" not in folder.rules()
