import os
import subprocess
import sys

import pytest

from culens import __version__
from harness import CULENS, HEADER, Folder

SLOW = "add_compile_options(-G)\nadd_library(t kernel.cu)\n"
TYPO = "add_compile_options(-line-info)\nadd_library(t kernel.cu)\n"
GOOD = "add_compile_options($<IF:$<CONFIG:Debug>,-G,-lineinfo>)\nadd_library(t kernel.cu)\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("built"))
    folder.sh("nvcc -c -lineinfo kernel.cu && nvcc -c other.cu && ar rc both.a kernel.o other.o")
    return folder


@pytest.mark.parametrize(
    ("text", "arguments", "status"),
    [
        (GOOD, [], 0),
        (SLOW, [], 1),
        (SLOW, ["--fail-on", "error"], 0),
        (SLOW, ["--ignore", "device-debug-in-release"], 0),
        (SLOW, ["--select", "lost-flag,mangled-flag"], 0),
        (SLOW, ["--config", "Debug"], 0),
        (TYPO, ["--fail-on", "never"], 0),
        ("add_library(t kernel.cu)", ["--fail-on", "info"], 1),
        (GOOD, ["--require", "lineinfo"], 0),
        (GOOD, ["--require", "optimized", "--config", "Debug"], 1),
        (GOOD, ["--require", "debug", "-DCMAKE_BUILD_TYPE:STRING=Debug"], 0),
        ("", ["--require", "lineinfo"], 2),
    ],
)
def test_exit_status(folder, text, arguments, status):
    assert folder.cmake(text).culens("--check", *arguments).returncode == status


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--check", "absent"], "absent: no such file or folder"),
        (["--kernels", "CMakeLists.txt"], "not an executable"),
        (["--check", "notes.txt"], "no CMake file or CUDA source"),
        (["--kernels", "cut.o"], "cut off"),
        (["--check", "--select", "lost-flags"], "did you mean 'lost-flag'?"),
        (["--explain", "mangled"], "did you mean 'mangled-flag'?"),
        (["--flags", "--toolkit", "twelve"], "such as 12.4"),
        (["--flags", "--build-dir", "absent"], "no such folder"),
    ],
)
def test_bad_input_gets_one_line(folder, built, arguments, words):
    folder.cmake(GOOD).write("notes.txt", "text").write("cut.o", (built / "kernel.o").read_bytes()[:5000])
    done = folder.culens(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert words in done.stderr


def test_text_shows_the_line_a_marker_and_the_fix(folder):
    output = folder.cmake(TYPO).culens("--check", "--select", "misspelled-flag").stdout
    assert "      3 | add_compile_options(-line-info)\n        |                     ^^^^^^^^^^\n" in output
    assert "        + add_compile_options(-lineinfo)\n" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(folder, environment, coloured):
    ours, theirs = os.openpty()
    subprocess.run(
        [CULENS, "--check"], cwd=folder.cmake(TYPO).path, stdout=theirs, env={"TERM": "xterm", **environment}
    )
    assert (b"\x1b[1;31merror" in os.read(ours, 4096)) == coloured


def test_a_clean_run_says_what_it_looked_at(folder):
    expected = "No findings. Checked 1 CUDA source in Debug, Release and RelWithDebInfo; nothing is built yet.\n"
    assert folder.cmake(GOOD).culens("--check").stdout == expected


def test_json_and_annotations(folder):
    folder.cmake(TYPO)
    first = folder.json("--check", "--select", "misspelled-flag")["findings"][0]
    assert (
        first.items()
        >= {"rule": "misspelled-flag", "severity": "error", "path": "CMakeLists.txt", "line": 3, "column": 21}.items()
    )
    assert first["fixes"] == [{"title": "Write -lineinfo", "safe": True}]
    assert (
        "::error title=culens (misspelled-flag),file=CMakeLists.txt,line=3,"
        in folder.culens("--check", "--format", "github").stdout
    )


def test_flags(folder):
    folder.cmake(
        'option(LINES "" OFF)\nadd_library(t kernel.cu)\ntarget_compile_options(t PRIVATE $<$<CONFIG:Debug>:-G> $<$<BOOL:${LINES}>:-lineinfo>)'
    )
    rows = [" ".join(line.split()) for line in folder.culens("--flags").stdout.splitlines()[1:]]
    assert rows == [
        "t Debug kernel.cu yes (-G) -G CMakeLists.txt:5",
        "Release, RelWithDebInfo kernel.cu no turn on with -DLINES=ON",
    ]
    (row,) = folder.json("--flags", "--config", "Release", "-D", "LINES=ON")["compiles"]
    assert row["flags"][1:3] == [{"text": text, "path": None, "line": None} for text in ("-O3", "-DNDEBUG")]
    assert row["flags"][-1] == {"text": "-lineinfo", "path": "CMakeLists.txt", "line": 5}


def test_kernels(built):
    rows = built.json("--kernels", "both.a", "--name", "s*", "--exclude-name", "shift")["kernels"]
    assert [(r["symbol"], r["name"], r["binary"], r["arch"], r["device"]) for r in rows] == [
        ("_Z5scalePf", "scale(float*)", "both.a", arch, "lines") for arch in ("sm_75", "compute_75")
    ]
    text = " ".join(built.culens("--kernels").stdout.split())
    assert "kernel.cu scale(float*) 1 yes sm_75 compute_75 other.cu shift(float*) 1 no" in text
    assert "sm_75 2 1 0 1" in " ".join(built.culens("--kernels", "both.a", "--summary").stdout.split())


@pytest.mark.parametrize(
    ("arguments", "status"),
    [([], 1), (["--name", "scale"], 0), (["--exclude-name", "shift*"], 0), (["--name", "absent"], 2)],
)
def test_require_on_kernels(built, arguments, status):
    assert built.culens("--check", "both.a", "--require", "lineinfo", *arguments).returncode == status


@pytest.mark.parametrize("name", [".culens.toml", "pyproject.toml"])
def test_settings(folder, name):
    table = "[tool.culens]\n" * (name == "pyproject.toml")
    assert (
        folder.cmake(SLOW).write(name, table + 'ignore = ["device-debug-in-release"]').culens("--check").returncode == 0
    )
    assert (
        "unknown setting 'build-dir'; did you mean 'build-dirs'?"
        in folder.write(name, table + 'build-dir = "b"').culens("--check").stderr
    )
    assert "must be a list of strings" in folder.write(name, table + "ignore = 3").culens("--check").stderr


def test_a_misspelt_suppression_is_pointed_out(folder):
    folder.cmake(GOOD + "# culens: ignore[lost-flgs]\n")
    assert "did you mean 'lost-flag'?" in folder.culens("--check", "--format", "concise").stdout


def test_a_closed_pipe_is_no_error(folder):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([CULENS, "--explain"], stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


def test_help_and_version(folder):
    assert "examples:" in folder.culens("--help").stdout
    assert folder.culens("--version").stdout == f"culens {__version__}\n"
    assert folder.culens("--flags", "--fix").returncode == 2


def test_check_needs_no_protocol_library_and_no_toolkit(folder):
    folder.write("CMakeLists.txt", HEADER + SLOW)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", CULENS, "--check"],
        cwd=folder.path,
        capture_output=True,
        text=True,
        env={"PATH": ""},
    )
    assert "device-debug-in-release" in done.stdout
    assert "pygls" not in done.stderr and "lsprotocol" not in done.stderr
