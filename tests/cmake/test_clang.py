"""What a command line means to clang, against the commands that its driver prints."""

import re
import shutil
import subprocess

import pytest

from culens.toolchain.meaning import interpret
from culens.toolchain.options import BY_SPELLING

pytestmark = pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang++ on PATH")

LINES = """
-O2 | -g | -O2 -g | -O0 -g | -Og -g | -Os -g | -O -g | --optimize=2 -g | -O2 -O0 -g | -g1 | -O2 -g1 | -g3 | -ggdb | -ggdb1
-g -ggdb0 | -g -g0 | -g0 -g | -gmlt | -gline-tables-only | -gline-directives-only | -gline-tables-only -g | -glldb
-g -gline-tables-only | -gdwarf-4 | -gdwarf-aranges | -gsplit-dwarf | -gcolumn-info | --debug | -O2 -Xarch_host -g
-O2 -g --cuda-noopt-device-debug | -O2 --cuda-noopt-device-debug | -O2 -gline-tables-only --cuda-noopt-device-debug
-O2 -gline-directives-only --cuda-noopt-device-debug | -O2 -g --cuda-noopt-device-debug --no-cuda-noopt-device-debug
-O2 -Xarch_device -g | -O2 -Xarch_device -O0 -g | -O2 -Xarch_host -O0 -g | -O2 -Xcuda-ptxas -O0 | -O2 -lineinfo
"""


def planned(folder, arguments):
    folder.write("empty.cu", "")
    setup = ["-x", "cuda", "--cuda-gpu-arch=sm_75", "-nocudainc", "-nocudalib", "--cuda-device-only"]
    command = ["clang++", "-###", *setup, "-c", "empty.cu", *arguments]
    return subprocess.run(command, cwd=folder.path, capture_output=True, text=True).stderr


@pytest.mark.parametrize("line", re.split(r" \| |\n", LINES.strip()))
def test_state_and_optimisation(folder, line):
    plan = planned(folder, line.split())
    kind = re.search(r"-debug-info-kind=([\w-]+)", plan)
    state = "none" if kind is None else "lines" if kind[1].startswith("line-") else "debug"
    assembler = next(command for command in plan.splitlines() if 'ptxas" ' in command)
    optimises = re.findall(r'"-(O\d|g)"', assembler)[-1] not in ("O0", "g")
    meaning = interpret(tuple(line.split()), "clang")
    assert (meaning.device, meaning.optimises_device_code) == (state, optimises)


def test_it_refuses_each_option_of_nvcc_that_is_said_to_fail(folder):
    words = [f"{spelling}=1" if option.takes_value else spelling for spelling, option in BY_SPELLING.items()]
    refused = [word for word in words if interpret((word,), "clang").refusals]
    assert {"-G", "--use_fast_math", "-rdc=1"} <= set(refused)
    assert [
        word for word in refused if not re.search(r"error: (unknown|unsupported)", planned(folder, [word, "-w"]))
    ] == []
