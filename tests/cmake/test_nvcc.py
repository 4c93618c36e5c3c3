"""What a command line means, against real nvcc."""

import random
import shlex
import subprocess

import pytest

from culens.toolchain.command_line import UNKNOWN_FLAGS, CommandLine, Flag
from culens.toolchain.meaning import interpret
from culens.toolchain.options import BY_SPELLING
from harness import disassembled_state

LINES = """
-g
-G -O3
--generate-line-info
-G -dopt on -lineinfo -Xptxas -O3
-G -lineinfo -Werror all-warnings
-G --ptxas-options=-v,-O2
-G -Xptxas -O0
-G -dlto -rdc=true
-dlto -gencode arch=compute_80,code=sm_80
-code=sm_80
-arch=compute_80 -code=sm_80
-Xptxas -lineinfo
-lineinfo -Xptxas --suppress-debug-info
-Xcompiler -G
-Xptxas -G
-Ofc -lineinfo
-gencode arch=compute_100a,code=sm_103a
--extended-lambdas
--rdc=true
-line-info
--lineinfo
-lineinfo=true
-G0
-G -deviceemu
'-lineinfo -O3'
'-g -lineinfo'
'-g -G'
'-O3 -lineinfo'
'--use_fast_math -lineinfo'
'-gencode arch=compute_80,code=sm_80'
-DNDEBUG-lineinfo
-g-G
-arch=sm_61
-arch=86
-gencode arch=compute_90a,code=sm_90a -lineinfo
""".strip().splitlines()


@pytest.mark.parametrize("line", LINES)
def test_state(folder, line):
    arguments = ("-forward-unknown-to-host-compiler", *shlex.split(line))
    folder.stock("kernel.cu")
    subprocess.run(["nvcc", *arguments, "-c", "kernel.cu"], cwd=folder.path, capture_output=True)
    real = disassembled_state(folder / "kernel.o") if (folder / "kernel.o").exists() else "error"
    assert interpret(arguments, "nvcc", (13, 0)).device == real


FORWARD = "-forward-unknown-to-host-compiler"
ARGUMENTS = """
-gencode arch=compute_86,code=sm_80 | -gencode arch=compute_80,code=sm_86 | -gencode arch=compute_80,code=compute_86
-gencode arch=compute_90a,code=sm_90 | -gencode arch=compute_90,code=sm_90a | -gencode arch=compute_100f,code=sm_103
-gencode arch=compute_100f,code=sm_120 | -gencode arch=compute_80a,code=sm_80a | -gencode arch=sm_80,code=sm_80
-gencode arch=compute_90,code=sm_103f | -gencode arch=compute_100,code=sm_103f | -dlto -arch=lto_80 -code=lto_80
-gencode arch=compute_80 | -gencode code=sm_80,arch=compute_80 | -gencode arch=compute_80,code=sm_80,sm_86
-gencode 'arch=compute_80,code="sm_80,sm_86"' | -gencode=arch=compute_80,code=[sm_80,compute_80] | -gencode sm_80
-gencode arch=compute_80,code=sm_80, | -gencode 'arch=compute_80, code=sm_80' | -gencode arch=native,code=native
-gencode arch=compute_80,code= | -arch= | -arch=sm_ | -arch=sm_80,sm_86 | -arch=sm_90f | -arch=all | -arch=SM_80
-arch=sm_80 -code=sm_80 | -arch=compute_86 -code=sm_80 | -arch=compute_80 -code=sm_80,compute_80 | -code=sm_80
-arch=all -code=sm_80 | -arch=sm_61 -arch=sm_80 | -dlto -arch=sm_80 | -dlto -gencode arch=compute_80,code=lto_80
-rdc=true -gencode arch=compute_80,code=lto_80 | -O4 | -O=3 | -O 3 | -Os | -Ofast | -O3, | -O -g | --optimize2 | -Ofc=max
-dopt=foo | -rdc=ON | -rdc=true -rdc=false | -rdc=true -ewp | -dc -rdc=false | -std=gnu++17 | -stdc++17 | -t4 | -m64
-Werror -Wall | -Werror=return-type | -Werror=reorder,all-warnings | -Wall | -fPIC | -Xcompiler -fPIC | -Xptxas-v
-isystem/usr | -isystem=/usr | -g3 | -g=1 | -w stray | -Xcudafe --display_error_number | -DX='a b'
-diag-suppress 177,550 | -maxrregcount=32 -maxrregcount=64 | --relaxed-constexpr | -ccbin g++ | -G -G | -lm
"""


def is_refused_by_nvcc(folder, arguments):
    command = ["nvcc", "--dryrun", *arguments, "-c", "kernel.cu", "-o", "kernel.o"]
    return subprocess.run(command, cwd=folder.path, capture_output=True).returncode != 0


def samples():
    return [shlex.split(sample) for row in ARGUMENTS.strip().splitlines() for sample in row.split(" | ")]


@pytest.mark.parametrize("before", [(), (FORWARD,)])
def test_what_the_driver_refuses(folder, before):
    folder.stock("kernel.cu")
    for sample in samples():
        arguments = (*before, *sample)
        assert bool(interpret(arguments, "nvcc", (13, 0)).refusals) == is_refused_by_nvcc(folder, arguments), sample


def test_each_option_takes_the_values_that_the_table_says(folder):
    folder.stock("kernel.cu")
    for option in {option for option in BY_SPELLING.values() if option.is_number or option.choices}:
        good = option.choices[0] if option.choices else "32"
        for arguments in ((option.name, good), (f"{option.name}=nonsense",), (f"{option.name}={good},{good}",)):
            refused = bool(interpret(arguments, "nvcc", (13, 0)).refusals)
            assert refused == is_refused_by_nvcc(folder, arguments), arguments


def test_no_mixture_is_refused_that_nvcc_takes(folder):
    folder.stock("kernel.cu")
    chance, pool = random.Random(1), [*samples(), ["-dc"], ["-dlto"], ["-rdc=true"], ["-Xcompiler"], [FORWARD]]
    for _ in range(150):
        arguments = tuple(word for sample in chance.sample(pool, 2) for word in sample)
        assert not interpret(arguments, "nvcc", (13, 0)).refusals or is_refused_by_nvcc(folder, arguments), arguments


def line_of(text, toolkit=(13, 0), compiler="nvcc", broken=False):
    """`?` is an unknown part, and `?flag` a flag under an undecided condition."""
    flags = []
    for word in shlex.split(text):
        guarded = Flag(word[1:], via="a test", guard=frozenset([1]))
        flags.append(UNKNOWN_FLAGS if word == "?" else guarded if word.startswith("?") else Flag(word, via="a test"))
    return CommandLine(flags, compiler, toolkit, broken)


@pytest.mark.parametrize(
    ("text", "toolkit"),
    [
        ("-Wall", (13, 1)),
        ("-Wall", (11, 8)),
        ("-Wall", ()),
        ("-std=c++23", (13, 1)),
        ("-Os", (14, 0)),
        ("-gencode arch=compute_100f,code=sm_120", (14, 0)),
        ("-Wall ?", (13, 0)),
        ("-code=sm_80 ?", (13, 0)),
        ("-O\u2026 -rdc=\u2026 -arch=sm_\u2026 -\u2026 -gencode arch=compute_\u2026,code=sm_80", (13, 0)),
        ("-arch=sm_61 ?-arch=sm_80", (13, 0)),
        ("-Xcompiler -Xcompiler -Wall", (13, 0)),
        ("-O2 && cp -a here there", (13, 0)),
        ("`pkg-config --cflags glib`", (13, 0)),
        ("-G -Xptxas -O3 -ptx", (13, 0)),
        ("-G -Xptxas -O3 -arch=compute_80", (13, 0)),
    ],
)
def test_what_is_not_certain_is_not_refused(text, toolkit):
    line = line_of(text, toolkit)
    assert line.device != "error" and not line.refusals


@pytest.mark.parametrize(
    ("text", "device", "intended", "optimises"),
    [
        ("-lineinfo", "lines", "lines", True),
        ("-lineinfo -arch=sm_61", "error", "lines", True),
        ("-arch=sm_61 ?", "error", "unknown", None),
        ("-arch=sm_61 ?-G", "error", "unknown", None),
        ("--lineinfo", "error", "lines", True),
        ("-G0", "error", "debug", False),
        ("-g-G", "error", "debug", False),
        ("'-O3 -lineinfo'", "error", "lines", True),
        ("-line-info -arch=sm_61", "error", "none", True),
        ("-G -dopt=on", "lines", "lines", True),
        ("-G -Xptxas --suppress-debug-info", "none", "none", False),
        ("-Xptxas -O0", "none", "none", False),
        ("-Xptxas -O0 -Xptxas -O3", "none", "none", True),
        ("-Xptxas -g", "none", "none", False),
        ("-Xcicc -O0", "none", "none", False),
        ("?-Xptxas=-O0", "none", "none", None),
        ("-Xptxas ?", "none", "none", None),
        ("-Xcompiler ? ?-O0", "none", "none", True),
        ("-lineinfo ?", "lines", "lines", None),
    ],
)
def test_what_the_flags_intend(text, device, intended, optimises):
    line = line_of(text)
    assert (line.device, line.intended, line.optimises_device_code) == (device, intended, optimises)


def test_a_list_in_a_string_intends_its_items():
    line = line_of("'-g;-G'", broken=True)
    assert (line.device, line.intended) == ("error", "debug")
