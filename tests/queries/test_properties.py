"""No answer depends on what was edited or asked before, or on what is asked at the same time."""

import itertools
import json
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from culens.errors import Cancelled
from culens.queries.snapshot import SETTINGS
from culens.report.document import as_plain
from culens.report.hints import hints
from culens.report.hover import hover_at
from culens.text.source import Source
from culens.workspace.compiles import asked_compiles
from harness import HEADER, Folder, kernel, transcript


def preset(name, flags):
    variables = {"CMAKE_BUILD_TYPE": "Release", "CMAKE_CUDA_FLAGS": flags}
    return json.dumps({"version": 3, "configurePresets": [{"name": name, "cacheVariables": variables}]})


PARTS = "include(flags.inc)\nadd_subdirectory(gpu)\n"
TEXTS = {
    "CMakeLists.txt": [
        HEADER + PARTS,
        HEADER + 'option(SLOW "" OFF)\nif(SLOW)\nadd_compile_options(-G)\nendif()\n' + PARTS,
        HEADER + PARTS + 'set(CMAKE_CUDA_FLAGS -lineinfo)\nif(CMAKE_BUILD_TYPE STREQUAL "Debgu")\nset(CMAKE_CUDA_FLAGS -G)\nendif()',
        HEADER + "file(READ options.txt more)\nadd_compile_options(${more})\n" + PARTS,
        HEADER + "add_compile_options(--options-file ${CMAKE_SOURCE_DIR}/options.txt)\n" + PARTS,
        HEADER + "add_subdirectory(gpu",
    ],
    "flags.inc": ["", "add_compile_options(-G0)", "add_compile_options(-lineinfo -src-in-ptx)", "add_compile_options(-G) # culens: ignore"],
    "options.txt": ["-w", "-G", "-lineinfo"],
    "gpu/CMakeLists.txt": [
        "add_library(t kernel.cu)",
        "file(GLOB all *.cu)\nadd_library(t ${all})\ntarget_compile_options(t PRIVATE -line-info)",
        "add_library(t kernel.cu)\nadd_executable(app other.cu)\ntarget_compile_options(app PRIVATE -lineinfo)\ntarget_link_libraries(app t)",
    ],
    "gpu/kernel.cu": [kernel("scale"), "\n\n" + kernel("scale"), '#include "more.cuh"\n' + kernel("scale"), "// nvcc -G0 kernel.cu\n" + kernel("scale")],
    "gpu/other.cu": [kernel("shift"), kernel("scale")],
    "gpu/more.cuh": [kernel("more"), kernel("more").replace("*= 2;", "*= 2; // \u00e9")],
    "CMakePresets.json": [preset("fast", "-G"), preset("gdb", "-G"), preset("fast", "-lineinfo"), "{"],
    "build.sh": ["cmake -DCMAKE_BUILD_TYPE=Debgu .", "make"],
}  # fmt: skip
CHOICES = [{}, {"config": "Debug"}, {"define": {"SLOW": "ON"}}, {"exclude": ["gpu/other.cu"]}, {"toolkit": "12.4"}]
PLACES = [
    ("gpu/kernel.cu", "scale"),
    ("gpu/kernel.cu", "threadIdx"),
    ("flags.inc", "-"),
    ("gpu/CMakeLists.txt", "t "),
    ("CMakeLists.txt", "-G"),
]


def states(folder, snapshot):
    return [(c.target, c.config, c.sources, c.device, [flag.text for flag in c.line.flags]) for c in asked_compiles(snapshot)]  # fmt: skip


def hover(name, needle, folder, snapshot):
    source = snapshot.files.read(str(folder / name))
    found = hover_at(snapshot, source, source.text.index(needle)) if source and needle in source.text else None
    return found and as_plain(found.lines)


def verdicts(folder, snapshot):
    source = snapshot.files.read(str(folder / "gpu/kernel.cu"))
    return source and [hint.verdict for hint in hints(snapshot, source, 0, len(source.text))]


QUESTIONS = [lambda folder, snapshot: transcript(snapshot), states, verdicts, *(partial(hover, *at) for at in PLACES)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A project with a real build tree, and other objects to put in the place of its own."""
    folder = Folder(tmp_path_factory.mktemp("queries"))
    for name, texts in TEXTS.items():
        folder.write(name, texts[0])
    folder.build()
    products = {"build/CMakeCache.txt": [(folder / "build/CMakeCache.txt").read_bytes()], "out/kernel.o": []}
    for flag in ("-w", "-lineinfo", "-G"):
        folder.sh(f"mkdir -p out && nvcc -c {flag} gpu/kernel.cu -o out/kernel.o")
        products["out/kernel.o"].append((folder / "out/kernel.o").read_bytes())
    return folder, products


class User:
    """Types, saves, deletes, rebuilds and changes settings, at random."""

    def __init__(self, built, seed):
        self.folder, products = built
        self.contents = TEXTS | products
        self.chance = random.Random(seed)
        self.clock = itertools.count(1_700_000_000)  # the real one may not tick between two writes
        self.documents, self.settings = {}, {}
        for name, contents in self.contents.items():
            self.save(name, contents[0])
        self.snapshot = self.fresh()

    def save(self, name, content):
        self.folder.write(name, content)
        os.utime(self.folder / name, (now := next(self.clock), now))

    def fresh(self):
        return self.folder.snapshot(**self.settings).supposing(self.documents)

    def type(self):
        name = self.chance.choice(list(TEXTS))
        path = str(self.folder / name)
        if path in self.documents and self.chance.random() < 0.4:
            del self.documents[path]
        else:
            self.documents[path] = Source(path, self.chance.choice(TEXTS[name]))
        self.snapshot = self.snapshot.after(self.documents)

    def change_the_disk(self):
        name = self.chance.choice(list(self.contents))
        if self.chance.random() < 0.25:
            (self.folder / name).unlink(missing_ok=True)
        else:
            self.save(name, self.chance.choice(self.contents[name]))
        self.snapshot = self.snapshot.after(look_again=True)

    def change_the_settings(self):
        self.settings = self.chance.choice(CHOICES)
        self.snapshot = self.snapshot.after(inputs={SETTINGS: self.fresh().settings})


@pytest.mark.parametrize("seed", range(6))
def test_an_edited_snapshot_equals_a_fresh_one(built, seed):
    user, seen = User(built, seed), set()
    for step in range(60):
        user.chance.choices([user.type, user.change_the_disk, user.change_the_settings], [5, 4, 1])[0]()
        if step % 7 == 0:
            user.snapshot.forget_outdated()
        for question in user.chance.sample(QUESTIONS, user.chance.randint(0, 5)):
            answer = question(user.folder, user.snapshot)
            assert answer == question(user.folder, user.fresh()), f"step {step}"
            seen.add(repr(answer))
    assert len(seen) > 25


@pytest.fixture
def eager_threads():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.parametrize("seed", range(4))
def test_concurrent_queries_agree_with_serial_ones(built, eager_threads, seed):
    user, asked = User(built, seed), []

    def ask(question, snapshot):
        try:
            return question(user.folder, snapshot)
        except Cancelled:
            return Cancelled

    with ThreadPoolExecutor(6) as threads:
        for step in range(20):
            user.type()
            for question in user.chance.sample(QUESTIONS * 2, 10):
                asked.append((question, dict(user.documents), threads.submit(ask, question, user.snapshot)))
            if step % 2:  # after the other steps, the next edit comes while they run
                assert Cancelled not in [future.result() for _, _, future in asked[-10:]]
    for question, documents, future in asked:
        assert future.result() in (Cancelled, question(user.folder, user.folder.snapshot().supposing(documents)))
