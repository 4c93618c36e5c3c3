import subprocess
import sys

import pytest

from culens.errors import InputError
from culens.fixes.applying import fix_all
from culens.fixes.writing import rewrite
from harness import CULENS, HEADER

BEFORE = (
    HEADER
    + '# Größe\nIF(UNIX)\n\tSTRING (APPEND CMAKE_CUDA_FLAGS " -w -G") # größer\nENDIF()\nadd_library(t kernel.cu)'
)
CONFINED = "$<$<COMPILE_LANGUAGE:CUDA>:$<IF:$<CONFIG:Debug>,-G,-lineinfo>>"
AFTER = BEFORE.replace(' -G") # größer', f'") # größer\n\tADD_COMPILE_OPTIONS ({CONFINED})')
TYPO = HEADER + "add_compile_options(-line-info)\nadd_library(t kernel.cu)\n"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\r\n")])
def test_no_other_byte_changes(folder, encoding, newline):
    path = folder.write("CMakeLists.txt", BEFORE.replace("\n", newline).encode(encoding)) / "CMakeLists.txt"
    path.chmod(0o640)
    for _ in range(2):
        assert folder.culens("--check", "--fix", "--unsafe-fixes").returncode == 0
        assert path.read_bytes() == AFTER.replace("\n", newline).encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o640
    assert [entry.name for entry in folder.path.iterdir()] == ["CMakeLists.txt"]


def test_unsafe_fixes_have_to_be_asked_for(folder):
    done = folder.write("CMakeLists.txt", BEFORE).culens("--check", "--fix")
    assert (done.returncode, (folder / "CMakeLists.txt").read_text()) == (1, BEFORE)
    assert "1 with --fix --unsafe-fixes" in done.stdout


def test_diff_writes_nothing_and_applies_as_a_patch(folder):
    done = folder.write("CMakeLists.txt", BEFORE).culens("--check", "--diff", "--unsafe-fixes")
    assert (done.returncode, (folder / "CMakeLists.txt").read_text()) == (1, BEFORE)
    subprocess.run(["git", "apply"], cwd=folder.path, input=done.stdout, text=True, check=True)
    assert (folder / "CMakeLists.txt").read_text() == AFTER


def test_a_file_that_changed_since_it_was_read_is_refused(folder):
    changes = fix_all(folder.write("CMakeLists.txt", TYPO).snapshot(), False, lambda path: True).changes
    folder.write("CMakeLists.txt", TYPO + "# meanwhile\n")
    with pytest.raises(InputError, match="changed since it was read"):
        rewrite(changes)
    assert (folder / "CMakeLists.txt").read_text().endswith("# meanwhile\n")


@pytest.mark.parametrize(("target", "fixed"), [("../outside.txt", False), ("inside.txt", True)])
def test_links(folder, target, fixed):
    (folder / target).write_text(TYPO)
    (folder / "CMakeLists.txt").symlink_to(target)
    assert folder.culens("--check", "--fix").returncode == (not fixed)
    assert ((folder / target).read_text() != TYPO) == fixed
    assert (folder / "CMakeLists.txt").is_symlink()


@pytest.mark.parametrize(
    ("name", "settings", "inserted"),
    [
        (
            ".cmake-format.yaml",
            "format:\n  line_width: 40\n  command_case: upper\n",
            "STRING(APPEND\n       CMAKE_CUDA_FLAGS_RELWITHDEBINFO\n",
        ),
        (
            ".cmake-format.json",
            '{"separate_fn_name_with_space": true}',
            'string (APPEND CMAKE_CUDA_FLAGS_RELWITHDEBINFO " -lineinfo")\n',
        ),
        (
            ".cmake-format.py",
            "open('ran', 'w')\nline_width = 20",
            'string(APPEND CMAKE_CUDA_FLAGS_RELWITHDEBINFO " -lineinfo")\n',
        ),
    ],
)
def test_inserted_commands_follow_cmake_format(folder, name, settings, inserted):
    folder.cmake("add_library(t kernel.cu)\n").write(name, settings).culens(
        "--check", "--fix", "--select", "missing-lineinfo"
    )
    assert (folder / "CMakeLists.txt").read_text().startswith(HEADER + inserted)
    assert folder.states()["RelWithDebInfo"] == "lines"
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("program", ["patch -sp1", "git apply"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\n")])
def test_a_patch_applies_however_the_file_is_saved(folder, program, encoding, newline):
    text = "add_compile_options(-line-info)\n# Größe"
    folder.cmake('include("my flags.cmake")\nadd_library(t kernel.cu)')
    folder.write("my flags.cmake", text.replace("\n", newline).encode(encoding))
    folder.sh(f"{CULENS} --check --diff | {program}")
    assert (folder / "my flags.cmake").read_bytes() == text.replace("e-i", "ei").replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("signal", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("during", ["shutil.copymode", "os.replace"])
def test_an_interrupted_fix_is_whole_and_leaves_no_temporary_file(folder, signal, during):
    folder.cmake(
        "include(a.cmake)\nadd_compile_options(-deviceemu)\nadd_library(t k.cu)\n--- a.cmake\nadd_compile_options(-line-info)"
    )
    script = (
        f"import os, shutil, signal, sys; from culens.cli.main import main; real = {during}\n"
        # A background job inherits an ignored SIGINT, and nohup an ignored SIGHUP.
        "signal.signal(signal.SIGINT, signal.default_int_handler); signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        f"{during} = lambda *arguments: (os.kill(os.getpid(), signal.{signal}), real(*arguments))\n"
        "sys.argv[1:] = ['--check', '--fix']; main()"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=folder.path).returncode not in (0, 1, 2)
    assert sorted(entry.name for entry in folder.path.iterdir()) == ["CMakeLists.txt", "a.cmake"]
    assert folder.alarms() == []


def test_a_hint_is_fixed_for_the_build_in_use(folder):
    folder.cmake("add_library(t kernel.cu)").build("Release")
    assert "--select missing-device-debug,missing-lineinfo" in folder.culens("--check", "--fix").stdout
    assert (
        "fix: Add -lineinfo to Release and RelWithDebInfo"
        in folder.culens("--check", "--select", "missing-lineinfo").stdout
    )
    done = folder.culens("--check", "--fix", "--select", "missing-lineinfo,stale-binary")
    assert "rebuild" in done.stdout and "save" not in done.stdout
    assert folder.states() == {"Debug": "none", "Release": "lines", "RelWithDebInfo": "lines"}


def test_a_fix_outside_what_was_checked_says_so(folder):
    folder.cmake(
        "add_compile_options(-line-info)\nadd_subdirectory(gpu)\n--- gpu/CMakeLists.txt\nadd_library(t ../kernel.cu)"
    )
    done = folder.culens("--check", "--fix", "gpu")
    assert "Not edited, as outside what was checked: CMakeLists.txt" in done.stdout
    assert "Can be fixed" not in done.stdout
