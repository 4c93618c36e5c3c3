"""The readers, on files from real nvcc, against nvdisasm and pyelftools."""

import re
import struct
import sysconfig
import zipfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from culens.binary.cubin import Cubin
from culens.binary.model import copies
from culens.binary.names import parse_name
from culens.binary.reader import read_contents, read_resources
from harness import Folder

OLD_PTXAS = Path(sysconfig.get_path("purelib"), "nvidia/cuda_nvcc/bin/ptxas")
SOURCE = """
__device__ float twice(float v) {
  return v * 2;
}
__device__ __noinline__ float apart(float v) { return v + 1; }
__global__ void first(float* p) {
  __shared__ float tile[100];
  tile[threadIdx.x] = twice(p[0]);
  __syncthreads();
  p[1] = apart(tile[3]);
}
template <int N> __global__ void __launch_bounds__(64) second(int* p) { p[0] = N; }
template __global__ void second<3>(int*);
"""


def found(path):
    contents = read_contents(str(path))
    assert contents.problems == ()
    return sorted((parse_name(c.symbol).base, i.arch, str(c.device)) for i in contents.images for c in copies(i))


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("objects"))
    folder.sh(
        "for f in '-lineinfo kernel.cu' other.cu; do nvcc -c -code=sm_80 -arch=compute_80 -Xcompiler -fPIC $f; done"
    )
    folder.sh("nvcc -fatbin -code=sm_80 -arch=compute_80 -G kernel.cu")
    return folder


BOTH = [("scale", "sm_80", "lines"), ("shift", "sm_80", "none")]


@pytest.mark.parametrize(
    "command",
    [
        "nvcc -shared kernel.o other.o -o out && strip out",
        "nvcc kernel.o other.o main.cpp -o out",
        "ar rcs out kernel.o other.o",
        "cp other.o an_object_with_a_very_long_name.o && ar rcsT out kernel.o an_object_with_a_very_long_name.o",
        "ld -r kernel.o other.o -o out",
        "ld -r kernel.o other.o -o both.o && objcopy -j .nv_fatbin -O pe-x86-64 --long-section-names enable both.o out",
        "nvcc -shared kernel.o other.o -o both.so && objcopy -j .nv_fatbin -O pei-x86-64 --long-section-names disable both.so out",
        "for o in kernel other; do objcopy -j .nv_fatbin -O pe-x86-64 --long-section-names enable $o.o $o.obj; done && ar rcS out kernel.obj other.obj",
        "ld -r kernel.o other.o -o both.o && objcopy -j .nv_fatbin -O pe-bigobj-x86-64 --long-section-names enable both.o out",
    ],
)
def test_host_containers(objects, command):
    objects.sh("rm -f out && " + command)
    assert found(objects / "out") == BOTH


def test_a_wheel_with_an_archive_inside(objects):
    objects.sh("ar rcs inner.a other.o")
    with zipfile.ZipFile(objects / "p.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.writestr("p/__init__.py", "print()")
        for name in ("kernel.o", "inner.a"):
            wheel.write(objects / name, "p/" + name)
    assert found(objects / "p.whl") == BOTH
    assert [image.member for image in read_contents(str(objects / "p.whl")).images] == [
        "p/kernel.o",
        "p/inner.a(other.o)",
    ]


def test_a_fatbin_in_a_data_section(objects):
    decoy = "0x50,0xed,0x55,0xba,1,0,16,0,255,255,255"
    objects.write(
        "blob.c",
        f"char decoy[200] = {{{decoy}}};\nchar blob[] = {{{','.join(map(str, (objects / 'kernel.fatbin').read_bytes()))}}};",
    )
    objects.sh("gcc -shared blob.c -o blob.so")
    assert found(objects / "blob.so") == [("scale", "sm_80", "debug")]


def test_a_separate_debug_file_has_no_device_code(objects):
    objects.sh("nvcc -shared kernel.o -o lib.so && objcopy --only-keep-debug lib.so lib.debug")
    assert found(objects / "lib.debug") == []


@pytest.mark.parametrize("mode", ["none", "speed", "size"])
def test_compression_and_suffixes(folder, mode):
    architectures = "-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_100f,code=[sm_100f,compute_100f]"
    folder.sh(f"nvcc -fatbin -lineinfo -Xfatbin -compress-all --compress-mode={mode} {architectures} kernel.cu")
    assert found(folder / "kernel.fatbin") == [
        ("scale", arch, "lines") for arch in ("compute_100f", "sm_100f", "sm_90a")
    ]


def test_a_device_link_keeps_each_objects_state_and_counts_once(folder):
    folder.sh(
        "nvcc -dc -G kernel.cu && nvcc -dc other.cu && nvcc -dc -lineinfo main.cu && nvcc kernel.o other.o main.o -o app"
    )
    assert found(folder / "app") == [
        ("scale", "sm_75", "debug"),
        ("shift", "sm_75", "none"),
        ("start", "sm_75", "lines"),
    ]


@pytest.mark.parametrize(("flags", "state"), [("", "none"), ("-lineinfo", "lines"), ("-G", "debug")])
def test_ptx(folder, flags, state):
    folder.write("k.cu", SOURCE).sh(f"nvcc -ptx -arch=compute_80 {flags} k.cu")
    assert found(folder / "k.ptx") == [("first", "compute_80", state), ("second", "compute_80", state)]


@pytest.mark.parametrize("flag", ["", "-lineinfo", "-G"])
@pytest.mark.parametrize(("arch", "abi"), [("sm_80", 7), ("sm_90a", 7), ("sm_80", 8), ("sm_90a", 8), ("sm_120", 8)])
def test_cubins_against_nvdisasm_and_pyelftools(folder, arch, abi, flag):
    folder.write("k.cu", SOURCE)
    if abi == 8:
        folder.sh(f"nvcc -cubin -arch={arch} {flag} k.cu")
    else:
        folder.sh(f"nvcc -ptx -arch={arch} {flag} k.cu && sed -i 's/^.version .*/.version 8.4/' k.ptx")
        folder.sh(f"'{OLD_PTXAS}' -arch={arch} {flag.replace('-G', '-g')} k.ptx -o k.cubin")
    path = folder / "k.cubin"
    state = {"": "none", "-lineinfo": "lines", "-G": "debug"}[flag]
    assert found(path) == [("first", arch, state), ("second", arch, state)]
    (image,) = read_contents(str(path)).images
    assert image.abi == abi

    data = path.read_bytes()
    cubin = Cubin(lambda offset, size: data[offset : offset + size])
    listing = folder.sh("nvdisasm -g -c k.cubin")
    for copy in copies(image):
        code = listing.partition(f".text.{copy.symbol}:")[2].partition("//-----")[0]
        theirs = {int(line) for line in re.findall(r'//## File "[^"]*/k.cu", line (\d+)', code)}
        own = [file for file in image.files if file.path.endswith("/k.cu")]
        ours = {use.line for use in cubin.uses(own) if use.kernel == copy.symbol} if own else set()
        assert bool(theirs) == bool(flag)
        assert theirs <= ours if flag == "-G" else theirs == ours
        assert (copy.origin and copy.origin[1]) == (
            {"first": 5, "second": 11}[parse_name(copy.symbol).base] if flag else None
        )

    with open(path, "rb") as file:
        elf = ELFFile(file)
        symbols, relocated = elf.get_section_by_name(".symtab"), set()
        for section in filter(None, map(elf.get_section_by_name, (".rel.debug_line", ".rela.debug_line"))):
            relocated |= {symbols.get_symbol(entry["r_info_sym"]).name for entry in section.iter_relocations()}
    assert {copy.symbol for copy in copies(image) if copy.device != "none"} == relocated & set(image.kernels())

    usage = folder.sh("cuobjdump -res-usage k.cubin")
    for symbol in image.kernels():
        registers, stack = map(int, re.search(rf"{symbol}:\s+REG:(\d+) STACK:(\d+)", usage).groups())
        shared, bound = (400, 0) if "first" in symbol else (0, 64)
        assert read_resources(str(path), [(image, [symbol])]) == [{symbol: (registers, stack, shared, bound)}]


def test_a_size_that_is_not_plausible_is_refused(objects):
    data = bytearray((objects / "kernel.fatbin").read_bytes())
    struct.pack_into("<Q", data, 16 + 56, 1 << 40)
    (objects / "huge.fatbin").write_bytes(data)
    assert "not plausible" in read_contents(str(objects / "huge.fatbin")).problems[0]


@pytest.mark.parametrize(
    ("symbol", "short"),
    [
        ("plain_c", "plain_c"),
        ("_Z2tkIfLi64EEvPT_", "tk<float, 64>(float*)"),
        ("_ZN2ns36_GLOBAL__N__6e71edb3_4_a_cu_1a2b3c4d4anonEPi", "ns::anon(int*)"),
        ("__nv_static_10__Z3abc_cu___Z4statPi", "stat(int*)"),
        ("_Z5applyIZ4mainEUliE_EvT_", "apply<main::'lambda'(int)>(main::'lambda'(int))"),
        ("_Znonsense", "_Znonsense"),
    ],
)
def test_names(symbol, short):
    assert parse_name(symbol).short() == short
