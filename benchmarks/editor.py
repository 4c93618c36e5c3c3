"""The language server, against CMake and against an empty server."""

import shlex
import shutil
import statistics
import sys
import time
from pathlib import Path

from benchmarks import generated
from benchmarks.client import Client
from benchmarks.measure import CULENS, Table, median, p90, run

EMPTY = [sys.executable, str(Path(__file__).with_name("empty_server.py"))]


def _typing(root: Path, file: Path, keystrokes: int) -> float:
    text = file.read_text(errors="replace")
    with Client([CULENS], root) as client:
        client.show(file, text, opening=True)
        return p90([client.show(file, f"{text}\nset(typed {'x' * n})\n") for n in range(keystrokes)])


def keystrokes(table: Table, work: Path, projects: list[str]) -> None:
    root = generated.large(work / "typing", 200)
    run("cmake", "-S", root, "-B", work / "typing-build", "-GNinja")
    again = median(lambda: run("cmake", work / "typing-build"))
    table.faster(
        "keystroke to diagnostics (p90), 200 folders",
        _typing(root, root / "part150/CMakeLists.txt", 60),
        again.seconds,
        5,
    )
    for folder in (Path(shlex.split(project)[0]).resolve() for project in projects):
        if (folder / "CMakeLists.txt").exists():
            table.time(
                f"keystroke (p90) in the root file of {folder.name}", _typing(folder, folder / "CMakeLists.txt", 5)
            )


def actions(table: Table, work: Path) -> None:
    """Each right after a keystroke, so that no proof is at hand."""
    faulty, bare = generated.with_faults(work / "fixing", 200, 20), generated.without_flags(work / "adding", 200)
    for name, root, file, line, column in (
        ("the quick-fixes of one finding", faulty, "part0/CMakeLists.txt", 4, 60),
        ("the two actions on a kernel", bare, "part150/k0.cu", 0, 18),
    ):
        path, at = root / file, {"line": line, "character": column}
        text, times = path.read_text(), []
        with Client([CULENS], root) as client:
            client.show(path, text, opening=True)
            for count in range(1, 6):
                client.show(path, text + "\n" * count)
                started = time.perf_counter()
                asked = {"textDocument": {"uri": path.as_uri()}, "range": {"start": at, "end": at}}
                assert client.request("textDocument/codeAction", **asked, context={"diagnostics": []})
                times.append(time.perf_counter() - started)
        table.time(f"{name}, 200 folders", statistics.median(times))


def start(table: Table, work: Path) -> None:
    times: tuple[list[float], list[float]] = [], []
    for _ in range(9):
        for command, own in zip(([CULENS], EMPTY), times, strict=True):
            with Client(command, work / "nothing") as client:
                own.append(client.start_seconds)
    table.at_most("start to the initialize reply", *map(statistics.median, times), 1.3)


def hover_while_indexing(table: Table, work: Path, library: Path) -> None:
    root = generated.small(work / "indexing")
    file = root / "kernel.cu"
    run("nvcc", "-c", "-lineinfo", file, cwd=root)
    ours, theirs = [], []
    with Client([CULENS], root) as client, Client(EMPTY, root) as empty:
        client.show(file, file.read_text(), opening=True)
        while "yes" not in client.hover(file, 0, 18)[1]:
            time.sleep(0.05)
        shutil.copy(library, work / library.name)
        (work / library.name).rename(root / library.name)
        while (
            len((status := client.request("workspace/executeCommand", command="culens.server.status")[0])["builds"]) < 2
        ):
            for _ in range(10 if status["pending"] else 0):
                ours.append(client.hover(file, 0, 18)[0])
                theirs.append(empty.hover(file, 0, 18)[0])
                time.sleep(0.002)
    table.at_most(f"hover (p90) while {library.name} is indexed", p90(ours), p90(theirs), 8)


def first_hover(table: Table, place: str) -> None:
    """At FOLDER:FILE:LINE, in a new server, once its binaries are indexed."""
    folder, name, line = place.rsplit(":", 2)
    root = Path(folder).resolve()
    text = (root / name).read_text()
    column = len(text.splitlines()[int(line) - 1]) // 2
    with Client([CULENS], root) as client:
        client.show(root / name, text, opening=True)
        while client.request("workspace/executeCommand", command="culens.server.status")[0]["pending"]:
            time.sleep(0.1)
        table.time(f"first hover at {Path(name).name}:{line}", client.hover(root / name, int(line) - 1, column)[0])


def long_source(table: Table, work: Path) -> None:
    root = work / "long"
    root.mkdir()
    file, text = root / "long.cu", "".join(generated.kernel(f"k{number}") for number in range(1000))
    file.write_text(text)
    run("nvcc", "-c", "-lineinfo", file, cwd=root)
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 10_000, "character": 0}}
    with Client([CULENS], root) as client:
        client.show(file, text, opening=True)
        while "yes" not in client.hover(file, 0, 17)[1]:
            time.sleep(0.05)
        times = []
        for number in range(10):
            started = time.perf_counter()
            client.show(file, f"{text}// {number}\n")
            client.request("textDocument/inlayHint", textDocument={"uri": file.as_uri()}, range=whole)
            times.append(time.perf_counter() - started)
    table.time("keystroke to all inlay hints (p90), 10,000 lines", p90(times))


def memory(table: Table, work: Path) -> None:
    root = generated.large(work / "memory", 20)
    file, source, binary = root / "part3/CMakeLists.txt", root / "part3/k0.cu", root / "k0.o"
    for name, flags in (("yes", ["-lineinfo"]), ("no", [])):
        run("nvcc", "-c", *flags, source, "-o", work / f"{name}.o")
    with Client([CULENS], root) as client:
        client.show(file, text := file.read_text(), opening=True)
        table.memory("the server at its start", client.megabytes())
        for number in range(1000):
            client.show(file, f"{text}set(typed {number})\n")
            if number % 20 == 0:
                verdict = ("yes", "no")[number // 20 % 2]
                shutil.copy(work / f"{verdict}.o", binary)
                client.send(method="workspace/didChangeWatchedFiles", params={"changes": []})
                while f"Line info: {verdict}" not in client.hover(source, 0, 17)[1]:
                    time.sleep(0.01)
        table.memory("  after 1,000 edits and 50 rebuilds", client.megabytes())
