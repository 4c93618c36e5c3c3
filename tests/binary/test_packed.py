"""Archives, as the real tools write them."""

import io
import random
import shutil
import tarfile
import zipfile

import cramjam
import pytest

from culens import limits
from culens.binary.cache import decode, encode
from culens.binary.model import ARCHIVE, LINKED, PACKED
from culens.binary.reader import read_contents, read_resources, read_uses
from culens.binary.sniff import is_packed, kind_of


def tar_of(*members, mode="w"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as tar:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zip_of(*members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return buffer.getvalue()


def zstd(data):
    return bytes(cramjam.zstd.compress(data, level=1))


PACKERS = {
    "tar": tar_of,
    "tar.gz": lambda *members: tar_of(*members, mode="w:gz"),
    "tar.bz2": lambda *members: tar_of(*members, mode="w:bz2"),
    "tar.xz": lambda *members: tar_of(*members, mode="w:xz"),
    "tar.zst": lambda *members: zstd(tar_of(*members)),
    "zip": zip_of,
    "lzma zip": lambda *members: zip_of(*members, method=zipfile.ZIP_LZMA),
    "conda": lambda *members: zip_of(("pkg.tar.zst", zstd(tar_of(*members))), method=zipfile.ZIP_STORED),
    "zip after a prefix": lambda *members: b"any prefix" * 50 + zip_of(*members),
    "installer": lambda *members: b"#!/bin/sh\ntail -n +4 $0 | tar xz\nexit\n" + tar_of(*members, mode="w:gz"),
}


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("form", PACKERS)
def test_every_member_counts_whatever_the_names(built, folder, verdict, form):
    debug, good = ((built / name).read_bytes() for name in ("debug.so", "good.so"))
    folder.write("package", PACKERS[form](("lib/x.so", good), ("lib/x.so", debug), ("lib/x.so", good)))
    assert verdict(folder / "package") == ({"scale"}, [])
    assert read_contents(str(folder / "package")).rank == PACKED


@pytest.mark.parametrize("form", PACKERS)
def test_other_files_are_no_problem(built, folder, verdict, form):
    members = {
        "photo.jpg": b"\xff\xd8\xff\xe0" + random.Random(1).randbytes(5000),
        "._libhost.so": b"\0\x05\x16\x07" + bytes(200),
        "__init__.py": b"",
        "weights.npy": bytes(100_000),
        "teapot.obj": b"v 0 0 0\n",
        "libc.so": b"GROUP ( libc.so.6 )\n",
        "mac.so": b"\xcf\xfa\xed\xfe" + bytes(100),
        "host.o": (built / "host.o").read_bytes(),
        "tool.jar": zip_of(("META-INF/", b""), ("A.class", b"\xca\xfe\xba\xbe")),
    }
    folder.write("package", PACKERS[form](*members.items()))
    contents = read_contents(str(folder / "package"))
    assert (contents.images, contents.problems) == ([], ())


@pytest.mark.parametrize(
    ("command", "member"),
    [
        ("gzip debug.so && mv debug.so.gz out.gz && mv out.gz out", "out"),
        ("gzip debug.so && tar cf out debug.so.gz", "debug.so.gz(debug.so)"),
        ("tar czf out debug.a", "debug.a(debug.o)"),
        ("tar cf out --format=v7 debug.o", "debug.o"),
        ("tar cf a.tar good.o && tar cf b.tar debug.o && cat a.tar b.tar > out", "debug.o"),
        ("truncate -s +1M debug.o && tar cSf out debug.o", "debug.o"),
        ("ln debug.o hard.o && ln -s absent link.o && mkfifo pipe.o && tar cf out debug.o hard.o link.o pipe.o", "debug.o"),
        ("ar rc out debug.a", "debug.a(debug.o)"),
        ("ar rcsT out debug.a", "debug.a(debug.o)"),
        ("echo 2.0 > debian-binary && tar czf data.tar.gz debug.so && ar rc out debian-binary data.tar.gz", "data.tar.gz(debug.so)"),
        ("tar czf p.tgz debug.o && cat good.so p.tgz > out", "debug.o"),
    ],
)  # fmt: skip
def test_members_are_named_and_can_be_read_again(stocked, command, member):
    stocked.sh(command)
    path = str(stocked / "out")
    contents = decode(encode(read_contents(path)))
    assert contents == read_contents(path) and contents.problems == ()
    debug = [image for image in contents.images if image.unoptimised]
    assert [image.member for image in debug] == [member, member]
    uses = read_uses(path, [(image, image.files) for image in debug])
    assert [{use.line for use in own} for own in uses] == [{1, 2, 3}, {1, 2, 3}]
    (cubin,) = (image for image in debug if image.arch.startswith("sm"))
    assert read_resources(path, [(cubin, cubin.kernels())])[0][cubin.kernels()[0]].registers > 0


def test_ranks_and_kinds(stocked):
    packed = zip_of(("x.so", (stocked / "good.so").read_bytes()))
    stocked.write("p.whl", packed).write("p.zip", packed)
    names = ("p.whl", "p.zip", "debug.a")
    assert [read_contents(str(stocked / name)).rank for name in names] == [LINKED, PACKED, ARCHIVE]
    assert [is_packed(kind_of((stocked / name).read_bytes())) for name in names] == [True, True, False]


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("x.7z", b"7z\xbc\xaf\x27\x1c" + bytes(50), "it is packed with 7z, which culens cannot open"),
        ("x.rpm", b"\xed\xab\xee\xdb" + bytes(50), "it is packed with rpm, which culens cannot open"),
        ("x.lz4", bytes(cramjam.lz4.compress(b"text")), "it is packed with lz4, which culens cannot open"),
        ("x.a", b"!<thin>\n", "it is a thin archive, whose members lie elsewhere"),
        ("libx.so.1", b"", "it is empty"),
        ("x.o", bytes(5000), "it is corrupted: a part of it is zeroed or cut off"),
        ("x.tar", tar_of(("a", b"text"))[:1024], "it is a damaged tar file: it is cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_a_member_that_cannot_be_judged_costs_only_itself(built, folder, verdict, name, data, problem):
    folder.write("p.tar", tar_of((name, data), ("k.o", (built / "debug.o").read_bytes())))
    assert verdict(folder / "p.tar") == ({"scale"}, [f"{name}: {problem}"])


def test_an_encrypted_member(folder, verdict):
    data = bytearray(zip_of(("secret", b"text")))
    data[6] = data[data.index(b"PK\x01\x02") + 8] = 1
    assert verdict(folder.write("p.zip", bytes(data)) / "p.zip") == (set(), ["secret: it is encrypted"])


def test_a_zip_file_that_hides_another(built, folder, verdict):
    folder.write("p.zip", zip_of(("k.o", (built / "debug.o").read_bytes())) + zip_of(("a", b"text")))
    assert "its directory does not list" in verdict(folder / "p.zip")[1][0]


@pytest.mark.parametrize(("dropped", "is_problem"), [("a", False), ("b", True)])
def test_a_member_that_is_not_listed_is_a_problem_unless_it_was_replaced(folder, verdict, dropped, is_problem):
    with zipfile.ZipFile(folder / "p.zip", "w") as archive:
        for name in ("first", dropped):
            archive.writestr(name, "old")
        del archive.filelist[1], archive.NameToInfo[dropped]
        archive.writestr("a", "new")
    assert bool(verdict(folder / "p.zip")[1]) == is_problem


@pytest.mark.parametrize("form", ["tar.gz", "tar.zst", "zip", "conda"])
def test_the_budget_is_for_all_members_together(built, folder, verdict, monkeypatch, form):
    members = [(f"zeros{number}", bytes(1 << 20)) for number in range(8)]
    folder.write("package", PACKERS[form](*members))
    assert verdict(folder / "package") == (set(), [])
    monkeypatch.setattr(limits, "UNPACKED_FREE_BYTES", 4 << 20)
    assert "it unpacks to more than 4,194,304 bytes" in verdict(folder / "package")[1][0]
    monkeypatch.setattr(limits, "UNPACKED_RATIO", 1 << 20)
    assert verdict(folder / "package") == (set(), [])
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 5 << 20)
    assert "it unpacks to more than 5,242,880 bytes" in verdict(folder / "package")[1][0]


def test_the_limit_of_members_keeps_what_was_found(built, folder, verdict, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 3)
    folder.write("p.tar", tar_of(("k.o", (built / "debug.o").read_bytes()), ("p.zip", zip_of(("a", b""), ("b", b"")))))
    assert verdict(folder / "p.tar") == ({"scale"}, ["it holds more than the limit of 3 files"])


def test_the_limit_of_depth(built, folder, verdict):
    data = (built / "debug.o").read_bytes()
    for _ in range(limits.ARCHIVE_DEPTH):
        data = tar_of(("inner", data), mode="w:gz")
    assert verdict(folder.write("deep", data) / "deep") == ({"scale"}, [])
    names, problems = verdict(folder.write("deep", zip_of(("inner", data))) / "deep")
    assert not names and "deeper than the limit" in problems[0]


def test_kernels_lists_a_named_tar_file(built, folder):
    shutil.copy(built / "debug.so", folder.path)
    folder.sh("tar czf p.tar.gz debug.so")
    done = folder.culens("--kernels", "p.tar.gz")
    assert done.returncode == 0 and "scale" in done.stdout and "shift" in done.stdout
