"""What a command line means, against real nvcc."""

import shlex
import subprocess

import pytest

from culens.toolchain.meaning import interpret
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
