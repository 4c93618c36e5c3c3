import errno
import os
import random
import shutil
import tempfile
from pathlib import Path

import pytest

from culens import limits
from culens.binary.index import Index
from culens.binary.model import BinaryError
from culens.binary.worker import Worker
from culens.queries.files import Files
from harness import Folder


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("objects"))
    folder.sh("nvcc -c -lineinfo kernel.cu -o lines.o && nvcc -c kernel.cu -o none.o")
    return folder


def states(path, **options):
    index = Index(**options)
    index.update([str(path)])
    return {state for image in index.known[str(path)].contents.images for state in image.states}


def never(path, progress):
    raise AssertionError("it was read again")


def database():
    return Path(os.environ["XDG_CACHE_HOME"], "culens/index.sqlite")


def test_the_cache_answers_until_the_file_changes(objects, folder):
    path = shutil.copy(objects / "lines.o", folder / "k.o")
    assert states(path) == states(path, reader=never) == {"l"}
    shutil.copy(objects / "none.o", path)
    assert states(path) == {"n"}


def test_a_thin_archive_follows_its_members(objects, folder):
    shutil.copy(objects / "lines.o", folder / "k.o")
    folder.sh("for n in $(seq 60); do cp k.o k$n.o; done; ar rcsT thin.a k*.o")
    assert states(folder / "thin.a") == {"l"}
    shutil.copy(objects / "none.o", folder / "k.o")
    assert states(folder / "thin.a") == {"l", "n"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"noise" * 1000,
        lambda data: data[:3000],
        lambda data: data.replace(b"_Z5scale", b"_Z5stale"),
        lambda data: data.replace(b"PRIMARY KEY", b"PRIMARY \x89EY"),
        lambda data: data.replace(b"checksum", b"checksun"),
    ],
)
def test_a_damaged_cache_is_rebuilt(objects, damage):
    states(objects / "lines.o")
    database().write_bytes(damage(database().read_bytes()))
    assert states(objects / "lines.o") == states(objects / "lines.o", reader=never) == {"l"}


def test_no_changed_byte_in_the_cache_changes_an_answer(objects):
    states(objects / "lines.o")
    whole, chance = database().read_bytes(), random.Random(0)
    used = [at for at, byte in enumerate(whole) if byte]
    for at in chance.sample(used, 300):
        database().write_bytes(whole[:at] + chance.randbytes(1) + whole[at + 1 :])
        assert states(objects / "lines.o") == states(objects / "lines.o", reader=never) == {"l"}


@pytest.mark.parametrize("make", [lambda path: (path / "inner").mkdir(parents=True), os.mkfifo])
def test_something_else_in_the_place_of_the_cache(objects, make):
    database().parent.mkdir()
    make(database())
    assert states(objects / "lines.o") == states(objects / "lines.o", reader=never) == {"l"}


def test_the_cache_drops_the_oldest_to_keep_its_size(objects, folder, monkeypatch):
    paths = [shutil.copy(objects / "lines.o", folder / f"{number}.o") for number in range(200)]
    Index().update([str(path) for path in paths[:-1]])
    assert database().stat().st_size > 64 << 10
    monkeypatch.setattr(limits, "CACHE_BYTES", 64 << 10)
    assert states(paths[-1]) == states(paths[-1], reader=never) == states(paths[-2], reader=never)
    assert database().stat().st_size <= 64 << 10
    with pytest.raises(AssertionError, match="read again"):
        states(paths[0], reader=never)


def test_a_file_that_is_replaced_with_the_same_size_and_time(objects, folder):
    folder.sh(f"cp '{objects.path}'/*.o . && truncate -s 100000 *.o && touch -d @0 *.o && cp -p lines.o k.o")
    assert states(folder / "k.o") == {"l"}
    folder.sh("cp -p none.o k.o")
    assert states(folder / "k.o") == {"n"}


def test_a_full_disk_is_a_problem_that_is_not_kept(objects, folder, monkeypatch):
    folder.sh(f"tar czf p.tgz -C '{objects.path}' lines.o")
    path, index = str(folder / "p.tgz"), Index()

    def full(file, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(tempfile.SpooledTemporaryFile, "write", full)
        index.update([path])
    assert index.known[path].problem == "it cannot be read: No space left on device"
    assert not database().exists()
    index.update([path])
    assert index.known[path].contents.images


def test_a_cache_that_cannot_be_written_is_no_error(objects):
    database().parent.write_text("a file where the folder should be")
    assert states(objects / "lines.o") == {"l"}


def test_no_cache_writes_nothing(objects):
    states(objects / "lines.o", use_cache=False)
    assert not database().exists()


def test_a_file_that_changes_while_it_is_read_has_no_answer(objects, folder):
    path = str(shutil.copy(objects / "lines.o", folder / "k.o"))

    def relinked(path, progress):
        contents = Index().reader(path, None)
        shutil.copy(objects / "none.o", path)
        return contents

    index = Index(reader=relinked)
    index.update([path])
    assert index.read_so_far()(Files.on_disk(), [path]) == {}


def test_a_killed_worker_costs_one_answer(objects):
    worker = Worker()
    with pytest.raises(BinaryError, match="ended unexpectedly"):
        worker.read(str(objects / "lines.o"), lambda share: worker.process.kill() or worker.process.stdout.close())
    assert worker.read(str(objects / "lines.o"), None).images[0].states == "l"
    process = worker.process
    process.stdin.close()
    assert process.wait(10) == 0
