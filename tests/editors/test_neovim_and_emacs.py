"""See the finding, read the hover, apply the quick-fix, rebuild, and see the verdict change."""

import os
import subprocess
from pathlib import Path

from harness import REPOSITORY, run

HERE = Path(__file__).parent


def assert_whole_story(output, example):
    before, _, after = output.partition("Add -lineinfo there too.")
    assert "Line info: no" in before and "Why: target filters" in before and "Line info: yes" in after
    assert "target_compile_options(filters PRIVATE" in (example / "CMakeLists.txt").read_text()


def test_neovim(example, documented, tmp_path):
    script = tmp_path / "test.lua"
    script.write_text(documented("lua") + (HERE / "neovim.lua").read_text())
    command = (REPOSITORY / ".tools/editors/bin/nvim", "--headless", "--clean", "-n", "-l", script)
    assert_whole_story(run(*command, cwd=example.path, env=os.environ | {"HOME": str(tmp_path)}), example)


def test_emacs(example, documented, tmp_path):
    setup = tmp_path / "init.el"
    setup.write_text("(package-initialize)\n" + documented("elisp"))
    command = ("emacs", "--batch", "-l", setup, "-l", HERE / "emacs.el")
    output = run(*command, cwd=example.path, env=os.environ | {"HOME": str(tmp_path)}, stdin=subprocess.DEVNULL)
    assert_whole_story(output, example)
    assert "**" not in output
