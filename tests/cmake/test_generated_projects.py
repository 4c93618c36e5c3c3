"""Random projects, against the compile commands that real CMake generates for them."""

import json
import random
import shlex

import pytest

from culens.workspace.compiles import asked_compiles
from harness import HEADER, run

FLAGS = ["-G", "-lineinfo", "-w", "--use_fast_math", "-restrict", "-Xptxas=-v"]
GUARDS = [
    "$<CONFIG:Debug>", "$<CONFIG:release,MinSizeRel>", "$<NOT:$<CONFIG:Debug>>", "$<COMPILE_LANGUAGE:CUDA>", "$<COMPILE_LANGUAGE:CXX>",
    "$<BOOL:${SWITCH}>", "$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>", "$<OR:$<BOOL:>,$<STREQUAL:$<CONFIG>,Debug>>", "$<CUDA_COMPILER_ID:Clang>",
    "$<VERSION_GREATER:$<CUDA_COMPILER_VERSION>,12>",
]  # fmt: skip


def option(chance):
    flag, other, guard = chance.choice(FLAGS), chance.choice(FLAGS), chance.choice(GUARDS)
    return chance.choice(
        [
            flag,
            f'"$<{guard}:{flag};{other}>"',
            f"$<IF:{guard},{flag},{other}>",
            f'"SHELL:-Xptxas -O{chance.randint(0, 1)}"',
        ]
    )


def statement(chance, targets, prefix):
    flag, options = chance.choice(FLAGS), f"{option(chance)} {option(chance)}"
    variable = chance.choice(["CMAKE_CUDA_FLAGS", "CMAKE_CUDA_FLAGS_DEBUG", "CMAKE_CUDA_FLAGS_RELEASE"])
    scope = chance.choice(["PRIVATE", "PUBLIC", "INTERFACE"])
    choices = [
        f'string(APPEND {variable} " {flag}")',
        f'set({variable} "{flag}")',
        f"add_compile_options({options})",
        f"add_definitions({flag})",
        f"set(SWITCH {chance.choice(['ON', 'OFF'])})",
        f'if(CMAKE_BUILD_TYPE MATCHES "^Deb")\nadd_compile_options({flag})\nendif()',
        f'function({prefix}f)\nstring(APPEND {variable} " {flag}")\nadd_compile_options({option(chance)})\nendfunction()\n{prefix}f()',
        f"set(CMAKE_CUDA_ARCHITECTURES {chance.choice(['80-real 90', '86-virtual', 'OFF', 'all-major'])})",
    ]
    if targets:
        target, other = chance.choice(targets), chance.choice(targets)
        choices += 2 * [
            f"target_compile_options({target} {chance.choice(['', 'BEFORE'])} {scope} {options})",
            f"target_compile_options({target} {scope} $<{chance.choice(GUARDS)}:{flag} -w>)",
            f"target_link_libraries({target} {scope} {chance.choice([other, other + '::alias', f'$<$<CONFIG:Debug>:{other}>'])})"
            * (other != target),
            f"set_property(TARGET {target} {chance.choice(['', 'APPEND'])} PROPERTY COMPILE_OPTIONS {options})",
            f'set_target_properties({target} PROPERTIES COMPILE_FLAGS "{flag} -w")',
            f'set_source_files_properties({target}.cu PROPERTIES {chance.choice(["COMPILE_OPTIONS", "COMPILE_FLAGS"])} "$<{chance.choice(GUARDS)}:{flag}>")',
        ]
    return chance.choice(choices)


def write_directory(folder, chance, path, targets, depth):
    lines = []
    for number in range(chance.randint(8, 16)):
        name = f"{path.replace('/', '_')}_{number}"
        if chance.random() < 0.25:
            folder.write(f"{path}/{name}.cu", "")
            lines.append(f"add_library({name} STATIC {name}.cu)\nadd_library({name}::alias ALIAS {name})")
            targets.append(name)
        elif depth < 2 and chance.random() < 0.1:
            write_directory(folder, chance, f"{path}/s{number}", targets, depth + 1)
            lines.append(f"add_subdirectory(s{number})")
        else:
            lines.append(statement(chance, targets, name))
    folder.write(f"{path}/CMakeLists.txt", "\n".join(lines))


@pytest.mark.parametrize("config", ["Debug", "Release"])
def test_flags_equal_those_that_cmake_generates(folder, config):
    chance = random.Random(config)
    for number in range(80):
        write_directory(folder, chance, f"p{number}", [], 0)
    folder.write("CMakeLists.txt", HEADER + "".join(f"add_subdirectory(p{number})\n" for number in range(80)))
    ours = {
        source: [flag.text for flag in c.line.flags]
        for c in asked_compiles(folder.snapshot(config=config))
        for source in c.sources
    }
    run(
        "cmake",
        "-B",
        "../tree",
        "-GNinja",
        f"-DCMAKE_BUILD_TYPE={config}",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        cwd=folder.path,
    )
    entries = json.loads((folder / "../tree/compile_commands.json").read_text())
    real = {entry["file"]: shlex.split(entry["command"].partition(" -x cu ")[0])[1:] for entry in entries}
    assert len(real) > 200
    assert {source: (flags, ours.get(source)) for source, flags in real.items() if flags != ours.get(source)} == {}
