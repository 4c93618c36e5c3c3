"""Damage never turns -G code into a clean result."""

import io
import random
import struct

import pytest
from elftools.elf.elffile import ELFFile

from culens.binary.reader import read_contents

SAMPLES = {
    "debug.o": "",
    "debug.so": "",
    "debug.a": "",
    "debug.cubin": "",
    "debug.fatbin": "",
    "debug.ptx": "",
    "suppressed.cubin": "ptxas -arch=sm_75 -g --suppress-debug-info debug.ptx -o suppressed.cubin",
    "program": "cp debug.so program",
    "stripped.so": "strip debug.so -o stripped.so",
    "debug.obj": "objcopy -j .nv_fatbin -O pe-x86-64 --long-section-names enable debug.o debug.obj",
    "p.tar": "tar cf p.tar good.o debug.o",
    "p.tar.gz": "tar czf p.tar.gz good.o debug.o",
    "p.zip": "python3 -m zipfile -c p.zip good.o debug.o",
    "debug.o.gz": "gzip -k debug.o",
}


def code_ranges(data):
    """Where the bytes of -G code lie. In a compressed file, that is anywhere."""
    if data.startswith(b"\x7fELF") and data[18] == 190:
        section = ELFFile(io.BytesIO(data)).get_section_by_name(".text._Z5scalePf")
        return [(section["sh_offset"], section["sh_offset"] + section["sh_size"])]
    if data.startswith(b"//"):
        return [(data.index(b".entry"), data.index(b"\n}"))]
    ranges, at = [], 0
    while (at := data.find(b"\x50\xed\x55\xba\x01\0\x10\0", at)) >= 0:
        (size,) = struct.unpack_from("<Q", data, at + 8)
        if data[at + 16 + 40] & 2:
            ranges.append((at + 16 + 64, at + 16 + size))
        at += 16 + size
    return ranges or [(0, len(data))]


def landmarks(data):
    """Chance seldom hits the few bytes that a reader depends on."""
    marks = [0, len(data)]
    for signature in (b"\x7fELF", b"\x50\xed\x55\xba", b"PK", b"ustar", b"`\n", b".debug_", b".target", b"NVIDIA"):
        marks += [at for at in (data.find(signature), data.rfind(signature)) if at >= 0]
    return marks


@pytest.mark.parametrize("name", SAMPLES)
def test_no_cut_and_no_zeros_hide_debug_code(stocked, verdict, name):
    stocked.sh(SAMPLES[name] or "true")
    data, chance = (stocked / name).read_bytes(), random.Random(name)
    assert verdict(stocked / name) == ({"scale"}, [])
    code, marks, hidden = code_ranges(data), landmarks(data), []

    def offset():
        near = chance.choice(marks) + chance.choice([0, chance.randint(-8, 24), chance.randint(-200, 200)])
        return min(max(chance.choice([near, near, chance.randrange(len(data))]), 0), len(data))

    for _ in range(400):
        start = offset()
        start, end = sorted((start, chance.choice([offset(), min(start + 2 ** chance.randint(0, 10), len(data))])))
        zeroed = data[:start] + bytes(end - start) + data[end:]
        for damaged, lost in ((zeroed, (start, end)), (data[:start], (start, len(data)))):
            if not all(lost[0] <= first and last <= lost[1] for first, last in code):
                stocked.write(name, damaged)
                if verdict(stocked / name) == (set(), []):
                    hidden.append((lost, len(damaged)))
    assert hidden == []


def zero_section(path, name):
    with open(path, "r+b") as file:
        section = ELFFile(file).get_section_by_name(name)
        file.seek(section["sh_offset"])
        file.write(bytes(section["sh_size"]))


@pytest.mark.parametrize(
    ("name", "section"),
    [("good.o", ".nv_fatbin"), ("good.cubin", ".symtab"), ("good.cubin", ".strtab"), ("good.cubin", ".note.nv.tkinfo")],
)
def test_a_zeroed_section_is_a_problem_in_optimised_code_too(stocked, verdict, name, section):
    zero_section(stocked / name, section)
    assert verdict(stocked / name)[1]


def test_one_fatbin_zeroed_beside_a_good_one(stocked, verdict):
    data = (stocked / "debug.so").read_bytes()
    ((start, end),) = code_ranges(data)
    stocked.write("out", data[: start - 80] + bytes(end - start + 80) + data[end:])
    contents = read_contents(str(stocked / "out"))
    assert contents.problems == ("a fatbin in it is corrupted",)
    assert {image.symbols for image in contents.images} == {"_Z5shiftPf"}


@pytest.mark.parametrize(
    "command",
    [
        "objcopy -R .nv_fatbin good.so out",
        "objcopy -R .nv_fatbin -R .nvFatBinSegment good.so out",
        "objcopy -R .nv_fatbin --strip-all good.so out",
        "nvcc -c -G -Xcompiler -flto kernel.cu -o out",
    ],
)
def test_a_host_file_that_has_lost_its_device_code(stocked, verdict, command):
    stocked.sh(command)
    assert verdict(stocked / "out") == (set(), ["it registers device code, but has none that can be read"])


@pytest.mark.parametrize("command", ["strip good.so -o out", "objcopy --only-keep-debug debug.so out", "ar rcs out"])
def test_what_the_tools_leave_is_no_damage(stocked, verdict, command):
    stocked.sh(command)
    assert verdict(stocked / "out") == (set(), [])


@pytest.mark.parametrize("before", [b".param .u64", b"ret;"])
def test_cut_ptx(stocked, verdict, before):
    stocked.write("out", (stocked / "good.ptx").read_bytes().partition(before)[0])
    assert verdict(stocked / "out") == (set(), ["its PTX is cut off"])


@pytest.mark.parametrize(("kind", "words"), [(0x80, "Tile IR"), (0x4000, "unknown kind (0x4000)")])
def test_an_entry_of_another_kind(stocked, verdict, kind, words):
    data = bytearray((stocked / "debug.fatbin").read_bytes())
    struct.pack_into("<H", data, 16, kind)
    names, (problem,) = verdict(stocked.write("out", bytes(data)) / "out")
    assert names == {"scale"} and words in problem


@pytest.mark.parametrize("form", ["cubin", "fatbin"])
def test_damaged_code_in_a_data_section(stocked, verdict, form):
    stocked.sh(f"truncate -s 1500 debug.{form} && ld -r -b binary debug.{form} -o out")
    assert verdict(stocked / "out")[1]


def test_a_fatbin_section_of_nothing_but_zeros_is_damage(stocked, verdict):
    """PE and COFF files may have long runs of zeros between their fatbins."""
    stocked.sh(SAMPLES["debug.obj"])
    data = (stocked / "debug.obj").read_bytes()
    size, start = struct.unpack_from("<II", data, 20 + 16)
    stocked.write("debug.obj", data[:start] + bytes(size) + data[start + size :])
    assert verdict(stocked / "debug.obj") == (set(), ["a fatbin in it is corrupted"])
