"""Input that would never end, under a cap on memory and processor time. What can be found is still found."""

import os
import resource

import pytest

from harness import HEADER

FAULT = "add_compile_options(-G)\nadd_library(t kernel.cu)\n"
UNDECIDED = "".join(f"find_package(P{n})\n" for n in range(500))

CASES = {
    "an endless loop": ("while(1)\nendwhile()", "a loop turned"),
    "a huge range": ("foreach(i RANGE 99999999999)\nlist(APPEND l -a${i})\nendforeach()", "loop turned|commands"),
    "nested loops": (
        "foreach(i RANGE 9999)\nforeach(j RANGE 9999)\nset(x ${j})\nendforeach()\nendforeach()",
        "commands",
    ),
    "recursion": ("function(f)\nf()\nf()\nendfunction()\nf()", "nested more than"),
    "recursion in a macro": ('macro(m)\ncmake_language(EVAL CODE "m()")\nendmacro()\nm()', "nested more than"),
    "self-inclusion": ("include(${CMAKE_CURRENT_LIST_FILE})", "nested more than"),
    "its own subdirectory": ("add_subdirectory(. again)\nadd_subdirectory(. more)", "nested more than"),
    "a doubling string": ('set(s x)\nwhile(1)\nstring(APPEND s "${s}")\nendwhile()', "a value grew"),
    "a doubling list of flags": ("set(s -w)\nwhile(1)\nlist(APPEND s ${s})\nendwhile()", "a value grew|commands"),
    "a repeated string": ("string(REPEAT abc 99999999999 s)", "a value grew"),
    "a regex that backtracks": (f'if("{"a" * 60}!" MATCHES "^(a|aa)+$")\nendif()', "regular expression"),
    "deep blocks": ("if(1)\n" * 50_000 + "endif()\n" * 50_000, "nested more than"),
    "deep parentheses": (f"if({'(' * 50_000}1{')' * 50_000})\nendif()", ""),
    "deep references": (f"set(x {'${' * 50_000}a{'}' * 50_000})", "nested"),
    "deep expressions": (f"target_compile_options(t PRIVATE {'$<1:' * 50_000}-w{'>' * 50_000})", ""),
    "many undecided conditions": (
        UNDECIDED
        + "".join(
            f'if(P{n}_FOUND)\nstring(APPEND CMAKE_CUDA_FLAGS " -D{n}")\nset(v {n})\nendif()\n' for n in range(500)
        ),
        "",
    ),
    "nested undecided conditions": (
        UNDECIDED + "".join(f"if(P{n}_FOUND)\nset(v {n})\nelse()\n" for n in range(150)) + "endif()\n" * 150,
        "",
    ),
    "many switches": (
        "".join(f'option(S{n} "" OFF)\nif(S{n})\nadd_compile_options(-lineinfo)\nendif()\n' for n in range(500)),
        "Not every variant",
    ),
    "a link cycle": (
        "add_library(u kernel.cu)\ntarget_link_libraries(u t)\ntarget_link_libraries(t u t)\ntarget_compile_options(u PUBLIC -w $<TARGET_PROPERTY:u,COMPILE_OPTIONS>)",
        "",
    ),
    "a pipe": ("include(pipe.cmake)\nfile(READ pipe.cmake x)\nfile(STRINGS /dev/zero x)", "not there"),
    "a link loop": ("file(GLOB_RECURSE all FOLLOW_SYMLINKS *.cu)\nadd_subdirectory(loop)", "no CMakeLists.txt"),
    "half-typed text": ('target_compile_options(t PRIVATE "$<$<CONF', "not closed"),
    "many open parentheses": ("set(a\n" * 50_000, "not closed"),
    "binary noise": (bytes(range(256)).decode("latin-1") * 2000, "cannot read"),
}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize(("text", "message"), CASES.values(), ids=CASES)
def test_cmake(folder, text, message):
    folder.write("CMakeLists.txt", (HEADER + FAULT + text).encode()).stock("kernel.cu")
    os.mkfifo(folder / "pipe.cmake")
    os.mkfifo(folder / "pipe.o")
    (folder / "loop").symlink_to("loop")
    (folder / "up").symlink_to(".")
    done = folder.culens("--check", "--format", "concise", preexec_fn=capped)
    assert done.returncode == 1
    assert "CMakeLists.txt:3:21: warning[device-debug-in-release]" in done.stdout
    assert any(words in done.stdout for words in message.split("|"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("build/CMakeCache.txt", b"\0\xff noise", "names no source folder"),
        ("compile_commands.json", b'[{"file": "a.cu", ', "not valid JSON"),
        ("compile_commands.json", b'[{"file": "a.cu"}, 3]', "not a list of entries"),
        ("CMakePresets.json", b"[" * 100_000, "nested too deeply"),
        ("CMakePresets.json", b'{"configurePresets": [{"name": "a", "inherits": "a"}]}', "malformed"),
        (
            "CMakePresets.json",
            b'{"configurePresets": [{"name": "a", "environment": {"A": "$env{A}$env{A}"}}]}',
            "refers to itself",
        ),
        ("lib.so", b"\x7fELF\x02\x01" + b"\xff" * 100, "cut off or corrupted"),
        ("lib.a", b"!<arch>\n" + b"x".ljust(48) + b"9999999999`\n", "cut off or corrupted"),
        ("a.fatbin", b"\x50\xed\x55\xba\x01\0\x10\0" + b"\xff" * 100, "cut off or corrupted"),
        ("a.whl", b"PK\x03\x04" + b"\xff" * 100, "damaged zip file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_files(folder, name, content, message):
    done = folder.cmake(FAULT).write(name, content).culens("--check", "--format", "concise", preexec_fn=capped)
    assert "device-debug-in-release" in done.stdout and message in done.stdout
