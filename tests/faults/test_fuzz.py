"""Seeded and quick. For a long run: make test ARGS='tests/faults/test_fuzz.py --hypothesis-profile long'."""

import contextlib
import inspect
import lzma
import random
import re
import zipfile
from pathlib import Path

import cramjam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from culens.binary.model import SASS, BinaryError, copies
from culens.binary.names import parse_name
from culens.binary.reader import read_contents, read_misfits, read_resources, read_uses
from culens.report.hints import hints
from culens.report.hover import hover_at
from culens.rules.suppression import ignoring
from culens.systems.cmake.commands.table import HANDLERS
from culens.systems.cmake.syntax import parse
from culens.systems.cmake.variants import first_build
from culens.text.edits import edited_texts
from culens.text.source import Source
from harness import FINDCUDA, HEADER, Folder, checked

CASES = [
    case.partition("\n---")[0]
    for name in ("faults", "quiet")
    for case in re.split(r"(?m)^===.*\n", (Path(__file__).parent.parent / f"rules/{name}.cases").read_text())[1:]
]
WORDS = sorted({word for case in CASES for word in re.findall(r'"[^"\n]*"|[^\s()#]+', case)})
KEYWORDS = sorted(
    {
        word
        for path in Path(__file__).parent.parent.parent.glob("server/culens/systems/cmake/**/*.py")
        for word in re.findall(r'"([A-Z_]{2,})"', path.read_text())
    }
)
CUDA = ["__global__ ", "__device__ ", "void ", "k", "K", "(", ")", "{", "}", ";", "<", ">", "<<<", "[=]", "template ", "namespace ", "struct ",
        "operator", "::", '"', "'", "/*", "//", "\n", "\\", "#if 0\n", "#else\n", "#endif\n", "#define K(", "#define K __global__ ", "##", ",", "nvcc -G k.cu "]  # fmt: skip


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("fuzz")).cmake("# kernel.cu")


def with_text(folder, name, text):
    source = Source(str(folder / name), text)
    return folder.snapshot(toolkit="13.0").supposing({source.path: source}), source


def assert_checks(folder, text):
    """No bug in a command, a rule or a fix, and no fix that breaks the syntax."""
    snapshot, source = with_text(folder, "CMakeLists.txt", text)
    for finding, fixes, _ in checked(snapshot):
        hover_at(snapshot, source, finding.span.start)
        if parse(source).errors:
            continue
        for fix in (*fixes, *filter(None, [ignoring(snapshot, finding)])):
            assert [parse(new).errors for new in edited_texts(fix.edits).values()] == [[]]


@given(
    st.lists(
        st.sampled_from(
            [*'()"#[]=\\$;{} \n\0', "a", "if(", "endif()", "${", "[[", "]]", "\r\n", "\ufeff", "\U000f0001"]
        )
    ).map("".join)
)
def test_lexer(text):
    for command in parse(Source("", text)).commands:
        assert all(command.open <= a.start < a.end <= command.end for a in command.arguments)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(sorted(HANDLERS)),
            st.lists(st.sampled_from([*KEYWORDS, "t", "${u}", "${g}", "-1", "1", '""', "-G"]), max_size=7),
        ),
        max_size=20,
    )
)
def test_commands_with_any_arguments(scratch, calls):
    prelude = "execute_process(OUTPUT_VARIABLE u)\nif(u)\nset(g -G 1)\nendif()\nadd_library(t kernel.cu)\n"
    assert_checks(scratch, HEADER + prelude + "".join(f"{name}({' '.join(arguments)})\n" for name, arguments in calls))


ODD_VALUES = ["t", "${u}", "${g}", "-1", "0", "2", "9" * 20, '""', "-G", "L", "g", '"(a"', '"a*"', '[[{"a":[1,{}]}]]', ".", '"a\0b"', "1+"]  # fmt: skip


@pytest.mark.parametrize("name", [name for name, handler in sorted(HANDLERS.items()) if handler])
def test_each_command_with_its_own_keywords(scratch, name):
    """Words from the command's own module get far deeper into it than any keyword does."""
    handler, chance = HANDLERS[name], random.Random(name)
    text = inspect.getsource(inspect.getmodule(getattr(handler, "func", handler)))
    keywords = sorted(set(re.findall(r'"([A-Z_]{2,})"', text))) or ODD_VALUES
    calls = ""
    for number in range(40 * len(keywords) if name in ("string", "list", "file", "cmake_path") else 100):
        arguments = [chance.choice(keywords if chance.random() < (0.3 if at else 0.7) else ODD_VALUES) for at in range(number % 8)]  # fmt: skip
        calls += f"function(f)\n{name}({' '.join(arguments)})\nendfunction()\nf(a b)\n"
    prelude = "execute_process(OUTPUT_VARIABLE u)\nif(u)\nset(g -G 1)\nendif()\nset(L a b)\nadd_library(t kernel.cu)\n"
    snapshot, _ = with_text(scratch, "CMakeLists.txt", HEADER + prelude + calls)
    assert first_build(snapshot, str(scratch.path)).evaluation.bugs == {}


@given(
    st.lists(st.sampled_from(CASES), min_size=1, max_size=3),
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["", *WORDS])), max_size=4),
)
def test_mixed_and_mutated_projects(scratch, cases, changes):
    pieces = re.split(r'("[^"\n]*"|[^\s()#]+)', HEADER + "".join(cases).replace("<findcuda>\n", FINDCUDA))
    for at, word in changes:
        pieces[at % (len(pieces) // 2) * 2 + 1] = word
    assert_checks(scratch, "".join(pieces))


@given(st.lists(st.sampled_from(CUDA), max_size=40).map("".join))
def test_source_scanner(scratch, text):
    snapshot, source = with_text(scratch, "kernel.cu", text)
    checked(snapshot)
    assert all(hint.verdict == "unknown" for hint in hints(snapshot, source, 0, len(text)))
    for offset in range(0, len(text) + 1, 3):
        hover_at(snapshot, source, offset)


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("binaries"))
    folder.sh(
        "nvcc -c -lineinfo kernel.cu && nvcc -cubin -lineinfo kernel.cu && nvcc -fatbin -G --compress-mode=speed kernel.cu"
    )
    folder.sh("nvcc -ptx -G kernel.cu && ar rc k.a kernel.o && objcopy -j .nv_fatbin -O pe-x86-64 kernel.o k.obj")
    folder.sh("tar cf k.tar k.a && tar czf k.tgz kernel.o && ld -r -b binary kernel.cubin kernel.ptx -o data.o")
    folder.write("k.tar.zst", bytes(cramjam.zstd.compress((folder / "k.tar").read_bytes())))
    folder.write("k.xz", lzma.compress((folder / "kernel.cubin").read_bytes(), preset=0))
    with zipfile.ZipFile(folder / "k.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(folder / "kernel.cubin", "k")
    return folder, [path.read_bytes() for path in sorted(folder.path.iterdir()) if path.suffix != ".cu"]


@given(st.randoms(use_true_random=True))
def test_binary_readers(binaries, chance):
    folder, samples = binaries
    for sample in samples:
        data = bytearray(sample)
        for _ in range(chance.randint(1, 12)):
            at = chance.choice(
                [chance.randrange(len(data)), chance.randrange(100), len(data) - 1 - chance.randrange(1000)]
            )
            data[at : at + 2] = chance.choice([b"\0\0", b"\xff\xff", chance.randbytes(2)])
        path = str(
            folder.write("mutated", bytes(data[: chance.choice([None, None, chance.randrange(len(data))])])) / "mutated"
        )
        with contextlib.suppress(BinaryError):
            for image in read_contents(path).images:
                assert len([parse_name(copy.symbol).short() for copy in copies(image)]) == len(image.states)
                read_uses(path, [(image, image.files)])
                if image.kind == SASS:
                    read_resources(path, [(image, image.kernels())])
                    read_misfits(path, image)
