"""What the hints about absent flags advise."""

import json

import pytest

from harness import run

TWO_TARGETS = "add_library(selftest other.cu)\nadd_library(app kernel.cu)\n"
FOR_ONE = 'option(LINES "" OFF)\n' + TWO_TARGETS + "if(LINES)\n  {}\nendif()"
ON_TARGET = "target_compile_options(selftest PRIVATE -lineinfo)"
IN_ANOTHER = 'string(APPEND CMAKE_CUDA_FLAGS_{} " -lineinfo")\nadd_library(t kernel.cu)'


def hint(folder, rule="missing-lineinfo", **settings):
    return next((finding for finding in folder.findings(**settings) if finding.rule == rule), None)


def configure(folder, *arguments):
    run("cmake", "-B", "build", "-GNinja", *arguments, cwd=folder.path)


@pytest.mark.parametrize(("flag", "rule"), [("-lineinfo", "missing-lineinfo"), ("-G", "missing-device-debug")])
def test_a_refused_architecture_hides_no_switch(folder, flag, rule):
    folder.cmake(f"""
        option(SEE_KERNELS "" OFF)
        set(CMAKE_CUDA_ARCHITECTURES 61 80)
        add_library(t kernel.cu)
        if(SEE_KERNELS)
          target_compile_options(t PRIVATE {flag})
        endif()
    """)
    assert "-DSEE_KERNELS=ON" in hint(folder, rule).message


@pytest.mark.parametrize("spoiler", ["add_compile_options(-Os)", 'message(FATAL_ERROR "no")'])
def test_a_switch_that_breaks_the_build_is_not_named(folder, spoiler):
    folder.cmake(f'option(LINES "" OFF)\nif(LINES)\nadd_compile_options(-lineinfo)\n{spoiler}\nendif()\n{TWO_TARGETS}')
    assert "LINES" not in hint(folder).message + folder.culens("--flags").stdout


def test_a_misspelt_switch_is_not_named(folder):
    folder.cmake(f'option(USE_LINES "" OFF)\nif(USE_LINE)\nadd_compile_options(-lineinfo)\nendif()\n{TWO_TARGETS}')
    assert "dead-condition" in folder.rules() and hint(folder) is None


def test_the_switch_that_reaches_most_is_named(folder):
    everywhere = 'option(ALL_LINES "" OFF)\nif(ALL_LINES)\n  string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")\nendif()'
    folder.cmake(f"{FOR_ONE.format(ON_TARGET)}\n{everywhere}")
    assert hint(folder).message.endswith("Configure with -DALL_LINES=ON to get them.")


def test_the_targets_that_a_switch_misses_are_named(folder):
    folder.cmake(FOR_ONE.format(ON_TARGET))
    assert "-DLINES=ON to get them, except for target app" in hint(folder).message
    folder.settings = {"define": {"LINES": "ON"}}
    assert "-DLINES=ON gives line info to target selftest, and misses target app" in hint(folder).message
    folder.fix(select=["missing-lineinfo"])
    assert folder.states()["RelWithDebInfo"] == "lines"


def test_a_switch_in_a_build_tree_counts_too(folder):
    configure(folder.cmake(FOR_ONE.format(ON_TARGET)), "-DLINES=ON", "-DCMAKE_BUILD_TYPE=Release")
    assert "misses target app" in hint(folder).message


@pytest.mark.parametrize(
    "text",
    [
        TWO_TARGETS + ON_TARGET,
        FOR_ONE.format("set_source_files_properties(other.cu PROPERTIES COMPILE_OPTIONS -lineinfo)"),
        f'option(LINES "" OFF)\nadd_library(app kernel.cu)\nif(LINES)\nadd_library(selftest other.cu)\n{ON_TARGET}\nendif()',
    ],
)
def test_lines_that_were_chosen_get_no_hint(folder, text):
    assert hint(folder.cmake(text), define={"LINES": "ON"}) is None


@pytest.mark.parametrize("built", ["Release", ""])
def test_the_configuration_that_has_lines_is_named(folder, built):
    configure(folder.cmake(IN_ANOTHER.format("RELWITHDEBINFO")), f"-DCMAKE_BUILD_TYPE={built}")
    found = hint(folder)
    assert "-DCMAKE_BUILD_TYPE=RelWithDebInfo" in found.message and "ignores --config" in found.message
    assert not found.changes


def test_a_multi_config_tree_is_told_to_build_the_other_one(folder):
    folder.cmake(IN_ANOTHER.format("RELWITHDEBINFO")).build("Release", generator="Ninja Multi-Config")
    assert "build with --config RelWithDebInfo" in hint(folder).message
    assert "It does in RelWithDebInfo" in folder.hover("kernel.cu", "scale")


def test_a_debug_tree_is_no_slip(folder):
    configure(folder.cmake(IN_ANOTHER.format("RELWITHDEBINFO")), "-DCMAKE_BUILD_TYPE=Debug")
    assert hint(folder) is None


def test_a_configuration_for_profiling_is_named_without_a_tree(folder):
    assert "-dcmake_build_type=profile" in hint(folder.cmake(IN_ANOTHER.format("PROFILE"))).message.lower()


@pytest.mark.parametrize("config", ["DEBUG", "RELEASE"])
def test_otherwise_the_flag_is_asked_for(folder, config):
    assert hint(folder.cmake(IN_ANOTHER.format(config))).changes


def test_unknown_flags_hide_no_switch(folder):
    folder.cmake("""
        include(${CMAKE_BINARY_DIR}/downloaded.cmake)
        option(LINES "" OFF)
        downloaded_flags(flags)
        if(LINES)
          list(APPEND flags -lineinfo)
        endif()
        add_library(t kernel.cu)
        target_compile_options(t PRIVATE ${flags})
    """)
    assert folder.states()["Release"] == "unknown"
    assert "turn on with -DLINES=ON" in folder.culens("--flags").stdout
    assert "Only a configure can tell the flags" in folder.hover("kernel.cu", "scale")


def test_a_preset_that_has_lines_is_named(folder):
    variables = {"CMAKE_BUILD_TYPE": "Release", "CMAKE_CUDA_FLAGS": "-lineinfo"}
    named = [{"name": "gdb", "cacheVariables": variables | {"CMAKE_BUILD_TYPE": "Debug"}}]
    folder.cmake(TWO_TARGETS).write("CMakePresets.json", json.dumps({"version": 3, "configurePresets": named}))
    assert "preset" not in hint(folder).message
    named.append({"name": "profile", "cacheVariables": variables})
    folder.write("CMakePresets.json", json.dumps({"version": 3, "configurePresets": named}))
    assert hint(folder).message.endswith("configure with --preset profile.")


def test_a_tree_that_has_lines_from_its_cache_is_not_said_to_lack_them(folder):
    configure(folder.cmake(TWO_TARGETS), "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_FLAGS=-lineinfo")
    assert hint(folder, config="Release").message.startswith("The build tree build is configured for line info.")


@pytest.mark.parametrize(("test", "is_named"), [("${FULL}", True), ("FULL", False)])
def test_only_a_switch_that_is_read_is_given_as_the_reason(folder, test, is_named):
    folder.cmake(f'option(FULL "" ON)\nadd_compile_options($<$<BOOL:{test}>:-G>)\n{TWO_TARGETS}')
    assert ("FULL" in hint(folder, "device-debug-in-release").message) == is_named


@pytest.mark.parametrize("flag", ["-lineinfo", "-G"])
@pytest.mark.parametrize("tested", ["TUNE_KERNEL", "tune_kernels", "CUDA_DEBUG_PROFILE"])
def test_a_fix_that_ends_a_working_switch_is_not_safe(folder, tested, flag):
    folder.cmake(
        f'option(TUNE_KERNELS "{flag}" OFF)\nif({tested})\nadd_compile_options({flag})\nendif()\n{TWO_TARGETS}'
    )
    assert folder.fix(unsafe=False) == []
    assert folder.fix() and folder.alarms() == []
