"""The verdict for every function of a generated program, against nvdisasm."""

import re
import tempfile
from pathlib import Path

from programs import UNITS, Program

from culens.report.document import as_plain
from culens.report.hover import hover_at
from harness import run


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--programs")))


def lines_with_code(library):
    with tempfile.TemporaryDirectory() as scratch:
        run("cuobjdump", "-xelf", "all", library, cwd=scratch)
        listing = run("nvdisasm", "-gi", min(Path(scratch).glob("*.cubin")))
    return {(Path(path).name, int(line)) for path, line in re.findall(r'"([^"]+)", line (\d+)', listing)}


def true_answers(folder, program, config, twin):
    """A build without lines does not say whose code it has, so its twin with lines is asked that."""
    answers = [set() for _ in program.pieces]
    for unit in UNITS:
        held, shown = (lines_with_code(folder / f"build/{name}/lib{unit}.a") for name in (twin, config))
        for found, piece in zip(answers, program.pieces, strict=True):
            if (piece.file, piece.line) in held:
                found.add("yes" if (piece.file, piece.line) in shown else "no")
    return ["mixed" if len(found) > 1 else min(found, default="unknown") for found in answers]


def test_every_function(folder, seed):
    program = Program(seed)
    for name, lines in program.files.items():
        folder.write(name, "\n".join(lines) + "\n")
    folder.cmake(program.cmake()).sh("cmake -B build -G 'Ninja Multi-Config'")
    folder.sh("for config in Release RelWithDebInfo Debug; do cmake --build build --config $config; done")
    wrong = []
    for config, twin in (("Release", "RelWithDebInfo"), ("Debug", "Debug")):
        snapshot = folder.snapshot(leading_config=config)
        for number, truth in enumerate(true_answers(folder, program, config, twin)):
            piece = program.pieces[number]
            source = snapshot.files.read(str(folder / piece.file))
            text = as_plain(hover_at(snapshot, source, source.line_span(piece.line - 1).start + len("  float o")).lines)
            answer = re.match(r"Line info: (\w+)", text)[1]
            is_excused = answer == "unknown" and "The text cannot tell" in text and not program.is_plain(number)
            if answer != truth and not is_excused:
                wrong.append((config, piece, truth, text))
    assert wrong == []
