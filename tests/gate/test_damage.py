"""No damage to a tree with -G code in it gets past the gate."""

import os
import random
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from harness import CULENS, Folder

PROJECT = """
    add_library(good kernel.cu)
    add_library(bad SHARED other.cu)
    target_compile_options(bad PRIVATE ${FLAG})  # culens: ignore
"""
# Root may read anything, unless it gives that right up.
AS_A_USER = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
DEBUG_BINARIES = ("libbad.so", "other.cu.o")
RECORDS = ("CMakeCache.txt", "build.ninja", "rules.ninja", "flags.make", "build.make", "TargetDirectories.txt")


def cut(path, chance):
    path.write_bytes(path.read_bytes()[: chance.randrange(path.stat().st_size)])


def zero(path, chance):
    data = bytearray(path.read_bytes())
    start = chance.choice([0, max(data.find(b"\x50\xed\x55\xba"), 0), chance.randrange(len(data))])
    length = min(chance.choice([4, 64, 4096, len(data)]), len(data) - start)
    data[start : start + length] = bytes(length)
    path.write_bytes(data)


def hide(path, chance):
    place = path.parent / chance.choice([".cache", "node_modules", "third_party", "__pycache__", "."])
    place.mkdir(exist_ok=True)
    path.rename(place / (path.name + chance.choice([".txt", ".png", ".h", ".tmp", ".cmake"])))


def link(path, chance):
    top = next(folder for folder in path.parents if folder.name == "my project")
    outside = top.parent / f"outside {chance.random()}"
    outside.mkdir()
    path.rename(outside / path.name)
    path.with_name(path.name + ".link").symlink_to(chance.choice([outside, outside / path.name]))


def pack(path, chance):
    for _ in range(chance.randint(1, 3)):
        form = chance.choice(["zip", "", "gz", "xz", "bz2"])
        packed = path.with_name(path.name + chance.choice([f".{form or 'tar'}", ".dat"]))
        if form == "zip":
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.write(path, path.name)
        else:
            with tarfile.open(packed, f"w:{form}") as archive:
                archive.add(path, path.name)
        path.unlink()
        path = packed


def lock(path, chance):
    chance.choice([path, path, path.parent]).chmod(chance.choice([0, 0o200]))


def gate(folder):
    command = [*AS_A_USER, CULENS, "--check", "--require", "optimized", "--fail-on", "never", "--format", "concise"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "internal error" not in done.stderr, done.stderr
    return done


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--damaged")))


@pytest.fixture(scope="module", params=["Ninja", "Unix Makefiles"])
def built(request, tmp_path_factory):
    """The flag is in the cache alone, so the project's text does not give it away."""
    folder = Folder(tmp_path_factory.mktemp("damage") / "my project").cmake(PROJECT)
    return folder.build("Release", "-DFLAG=-G", generator=request.param)


def test_the_same_tree_passes_without_the_flag(folder):
    assert gate(folder.cmake(PROJECT).build("Release", "-DFLAG=-lineinfo").path).returncode == 0


def test_damage(built, tmp_path, seed):
    chance, top = random.Random(seed), tmp_path / "my project"
    shutil.copytree(built.path, top)
    if chance.random() < 0.5:  # as it is shipped: with nothing but the binaries to tell
        for path in [*top.rglob("CMakeCache.txt"), *top.rglob("other.cu.o"), top / "CMakeLists.txt"]:
            path.unlink()
    files = sorted(path for path in top.rglob("*") if path.is_file() and path.stat().st_size)
    victims = [path for path in files if path.name in DEBUG_BINARIES]
    victims += [path for path in files if path.name in (*RECORDS, "CMakeLists.txt") and chance.random() < 0.3]
    damage = [(chance.choice([cut, zero, hide, link, pack, lock]), path) for path in victims]
    for harm, path in sorted(damage, key=lambda pair: pair[0] is lock):
        if os.access(path, os.W_OK):
            harm(path, chance)
    done = gate(top)
    subprocess.run(["chmod", "-R", "u+rwX", tmp_path], check=True)
    assert done.returncode in (1, 2), ([(harm.__name__, path.name) for harm, path in damage], done.stdout)
