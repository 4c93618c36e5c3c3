"""Which functions are not optimised, on files from real nvcc."""

import struct
import sysconfig
from pathlib import Path

import pytest

from culens.binary.reader import read_contents
from harness import Folder

OLD_PTXAS = Path(sysconfig.get_path("purelib"), "nvidia/cuda_nvcc/bin/ptxas")
SUPPRESSED = "-G -Xptxas --suppress-debug-info"


@pytest.mark.parametrize(
    ("flags", "states", "is_optimised"),
    [
        ("-lineinfo", "l", True),
        ("-G -dopt=on", "l", True),
        ("-g -O0 -Xptxas -O1", "n", True),
        (SUPPRESSED, "n", False),
        ("-Xptxas -O0", "n", False),
        ("-Xptxas --opt-level=0 -lineinfo", "l", False),
        ("-Ofc=max", "n", False),
    ],
)
def test_cubins(folder, flags, states, is_optimised):
    folder.sh(f"nvcc -cubin {flags} kernel.cu")
    (image,) = read_contents(str(folder / "kernel.cubin")).images
    assert (image.states, image.unoptimised) == (states, "" if is_optimised else "_Z5scalePf")


def test_ptx_that_the_driver_will_not_optimise(folder, verdict):
    folder.sh("nvcc -fatbin -gencode arch=compute_80,code=compute_80 -Xptxas -O0 kernel.cu")
    assert verdict(folder / "kernel.fatbin") == ({"scale"}, [])


@pytest.mark.parametrize(("name", "flags", "names"), [("debug", "-g --suppress-debug-info", {"scale"}), ("good", "", set())])  # fmt: skip
def test_cubins_from_before_there_were_notes(stocked, verdict, name, flags, names):
    stocked.sh(
        f"sed -i 's/^.version .*/.version 8.4/' {name}.ptx && '{OLD_PTXAS}' -arch=sm_75 {flags} {name}.ptx -o out"
    )
    assert verdict(stocked / "out") == (names, [])


def test_the_mark_of_the_fatbin_counts(stocked, verdict):
    data = bytearray((stocked / "good.fatbin").read_bytes())
    assert struct.unpack_from("<H", data, 16) == (2,)
    data[16 + 40] |= 2
    assert verdict(stocked.write("out", bytes(data)) / "out") == ({"shift"}, [])


@pytest.fixture(scope="module", params=["sm_80", "sm_120"])
def separate(request, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("separate"))
    folder.write("k.cu", "__device__ float part(float);\n__global__ void scale(float* p) { *p = part(*p) / p[1]; }\n")
    folder.write("part.cu", "__device__ float part(float v) { return 3 / v; }\n")
    nvcc = f"nvcc -arch={request.param}"
    folder.sh(f"{nvcc} -rdc=true -cubin k.cu -o k.cubin && {nvcc} -rdc=true -cubin -G k.cu -o k-debug.cubin")
    for name, flags in {"plain": "", "debug": "-G", "suppressed": SUPPRESSED, "slow": "-Xptxas -O0"}.items():
        folder.sh(f"{nvcc} -rdc=true -cubin {flags} part.cu -o {name}.cubin")
    return folder, nvcc


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        ("k.cubin debug.cubin", {"part"}),
        ("k.cubin suppressed.cubin", {"part"}),
        ("k-debug.cubin plain.cubin", {"scale"}),
        ("k.cubin plain.cubin -G", set()),
        ("k.cubin slow.cubin", {"scale", "part"}),  # nothing tells which of them had -O0
    ],
)
def test_device_links(separate, verdict, inputs, names):
    folder, nvcc = separate
    folder.sh(f"{nvcc} -dlink -fatbin -Xnvlink -kernels-used=scale {inputs} -o out")
    assert verdict(folder / "out") == (names, [])


def test_an_object_with_no_kernel_counts_beside_a_whole_program_one(stocked, verdict):
    stocked.write("part.cu", "__device__ float part(float v) { return 3 / v; }\n")
    stocked.sh("nvcc -dc -G part.cu && ld -r part.o good.o -o both.o")
    assert verdict(stocked / "part.o") == verdict(stocked / "both.o") == ({"part"}, [])
    for arguments in (["--kernels"], ["--kernels", "--summary"], ["--check"]):
        assert stocked.culens(*arguments, "part.o").returncode == 0
