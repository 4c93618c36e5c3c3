"""What nvcc 13.5 writes with --concat. The tests have nvcc 13.0, so they put its entries into that layout."""

import struct

import cramjam
import pytest

from culens.binary.model import copies
from culens.binary.reader import read_contents, read_resources, read_uses

CODECS = {
    0x8000: lambda data: cramjam.zstd.compress(data),
    0x2000: lambda data: cramjam.lz4.compress_block(data, store_size=False),
}


def concatenated(fatbin, codec):
    at, headers, stream = 16, [], b""
    while at < len(fatbin):
        length, stored = struct.unpack_from("<IQ", fatbin, at + 4)
        headers.append(fatbin[at : at + 4] + struct.pack("<I", len(stream)) + fatbin[at + 8 : at + length])
        stream += fatbin[at + length : at + length + stored]
        at += length + stored
    packed, table = bytes(CODECS[codec](stream)), b"".join(headers)
    padded = packed + bytes(-len(packed) % 8)
    fields = (0x100, 0x101, 72 + len(table), len(padded), len(packed), 64, 1, codec | 0x11, len(stream))
    entry = struct.pack("<HHIQIIH14xQ8xQ", *fields) + struct.pack("<II", len(headers), 8 + len(table)) + table + padded
    return fatbin[:8] + struct.pack("<Q", len(entry)) + entry


def facts(path):
    contents = read_contents(str(path))
    assert contents.problems == ()
    images = contents.images
    return (
        [(image.arch, image.unoptimised, [(c.symbol, c.device, c.origin) for c in copies(image)]) for image in images],
        read_uses(str(path), [(image, image.files) for image in images]),
        read_resources(str(path), [(image, image.kernels()) for image in images if image.arch.startswith("sm")]),
    )


@pytest.mark.parametrize(("flags", "name"), [("-G", "eight.cu"), ("-lineinfo", "four.cu"), ("", "kernel.cu")])
def test_it_reads_as_the_plain_fatbin_does(folder, flags, name):
    """The length of the name decides how a header is padded."""
    targets = "-gencode arch=compute_80,code=[sm_80,compute_80] -gencode arch=compute_90a,code=[sm_90a,compute_90a]"
    folder.sh(
        f"cat kernel.cu > text && mv text {name} && nvcc -fatbin --compress-mode=none {targets} {flags} {name} -o plain"
    )
    expected = facts(folder / "plain")
    assert len(expected[0]) == 4
    for codec in CODECS:
        folder.write("joined", concatenated((folder / "plain").read_bytes(), codec))
        assert facts(folder / "joined") == expected

    data = bytearray((folder / "joined").read_bytes())
    data[16 + 64] -= 1
    assert read_contents(str(folder.write("short", bytes(data)) / "short")).problems == ("a fatbin in it is corrupted",)
