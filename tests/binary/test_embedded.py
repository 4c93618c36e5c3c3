"""Device code among other data."""

import codecs

import pytest

from culens.binary.model import PTX
from culens.binary.reader import read_contents, read_uses
from culens.binary.region import CHUNK_BYTES
from culens.binary.sniff import kind_of_file
from culens.queries.files import Files

INCBIN = (
    """printf '.section %s\\n.byte 1\\n.incbin "good.FORM"\\n.incbin "debug.FORM"\\n.byte 65,1\\n' {} | as -o out"""
)


def kernels(path):
    contents = read_contents(str(path))
    assert contents.problems == ()
    return {(kernel, image.states) for image in contents.images for kernel in image.kernels()}


@pytest.mark.parametrize("form", ["cubin", "ptx", "fatbin"])
@pytest.mark.parametrize(
    "command",
    [
        "ld -r -b binary good.FORM debug.FORM -o out",
        "ld -r -b binary good.FORM debug.FORM -o data.o && gcc -shared -s data.o -o out",
        "ld -r -b binary good.FORM debug.FORM -o data.o && objcopy -O pe-x86-64 data.o out",
        "ld -r -b binary good.FORM debug.FORM -o data.o && gcc -shared data.o -o x.so && objcopy -O pei-x86-64 x.so out",
        "(bin2c -c -n a good.FORM; bin2c -c -n b debug.FORM) > data.c && gcc -c data.c -o out",
        INCBIN.format(".text"),
        INCBIN.format(".unloaded"),
        "(echo some words; cat good.FORM debug.FORM) > out",
        "cat good.FORM debug.FORM > out",
        "cat host.o good.FORM debug.FORM > out",
    ],
)
def test_embedded_code_is_found(stocked, verdict, command, form):
    stocked.sh(command.replace("FORM", form))
    assert kernels(stocked / "out") == {("_Z5scalePf", "d"), ("_Z5shiftPf", "n")}
    assert verdict(stocked / "out") == ({"scale"}, [])
    debug = next(image for image in read_contents(str(stocked / "out")).images if image.unoptimised)
    assert read_uses(str(stocked / "out"), [(debug, debug.files)])[0]


@pytest.mark.parametrize(("form", "signature"), [("cubin", b"\x7fELF"), ("ptx", b".target"), ("fatbin", b"\x50\xed")])
def test_a_signature_across_two_reads(built, folder, form, signature):
    data = (built / f"debug.{form}").read_bytes()
    folder.write("data", b"\x01" * (CHUNK_BYTES - data.index(signature) - 1) + data)
    assert kernels(folder / "data") == {("_Z5scalePf", "d")}


@pytest.mark.parametrize("arch", ["sm_80", "sm_120"])
def test_memory_that_takes_no_room_in_a_cubin(folder, arch):
    folder.write(
        "k.cu", "__device__ int g[99999];\n__global__ void k() { __shared__ int s[9999]; s[g[0]] = 1; g[1] = s[2]; }"
    )
    folder.sh(f"nvcc -cubin -rdc=true -arch={arch} k.cu && ld -r -b binary k.cubin -o k.o")
    assert kernels(folder / "k.cubin") == kernels(folder / "k.o") == {("_Z1kv", "n")}


def test_templates_and_fragments_are_no_kernels(folder):
    header = r".version 8.0\n.target sm_80\n.address_size 64\n"
    texts = [
        header,
        r".version %d.%d\n.target sm_%d, debug\n.entry k() {\nret;\n}\n",
        header + r".entry %s() {\nret;\n}\n",
        header + r".entry k() {\n%s\nret;\n}\n",
        header + r".entry k(.param .u64 p) {\n",
        r".entry k() {\nret;\n}\n",
        r"\177ELF\2\1\1\101\10\0\0\0\0\0\0\0\2\0\276\0",
        r"\0.text.\0.nv.info.\0.nv.info.%s",
        header + r".visible .entry whole() { ret; }",
    ]
    folder.write("t.c", "".join(f'const char t{at}[] = "{text}";\n' for at, text in enumerate(texts))).sh("gcc -c t.c")
    assert kernels(folder / "t.o") == {("whole", "n")}


def test_the_assembler_and_the_runtime_hold_no_kernels(folder):
    folder.write("m.cpp", "#include <cuda_runtime.h>\nint main() { return cudaFree(0); }\n").sh("nvcc m.cpp -o app")
    assert kernels(folder / "app") == kernels(folder.sh("command -v ptxas").strip()) == set()


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: codecs.BOM_UTF8 + text[text.index(b".version") :],
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"// a licence, \xa9 {\n" * 500 + text,
        lambda text: b"/*" + b" a licence\n" * 500 + b"*/" + text,
        lambda text: text.replace(b"\n.target ", b" // why\n\t.target\t") + b"\0",
    ],
)
def test_ptx_in_other_spellings(built, folder, verdict, respell):
    folder.write("k.ptx", respell((built / "debug.ptx").read_bytes()))
    assert kind_of_file(Files.on_disk(), str(folder / "k.ptx")) == PTX
    assert [image.arch for image in read_contents(str(folder / "k.ptx")).images] == ["compute_75"]
    folder.sh("cp k.ptx unnamed")
    assert verdict(folder / "k.ptx") == verdict(folder / "unnamed") == ({"scale"}, [])
