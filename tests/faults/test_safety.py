import json
import os
import re

from markdown_it import MarkdownIt

from harness import HEADER

HOSTILE = "[a](command:evil) <img src=x> `b` **c** http://x.y \x1b[2J \u202e ##[error] {0}"


def tree(path):
    return {entry: entry.stat().st_mtime_ns for entry in (path, *path.rglob("*"))}


def test_nothing_from_a_workspace_is_run_or_written(folder, tmp_path):
    for name in ("bin/nvcc", "bin/cmake", "nvcc"):
        (folder.write(name, f"#!/bin/sh\ntouch '{tmp_path}/ran'\n") / name).chmod(0o755)
    for name in ("regex.py", "cramjam.py", "sitecustomize.py"):
        folder.write(name, f"open('{tmp_path}/ran', 'w')")
    folder.cmake("""
        set(CMAKE_CUDA_COMPILER ${CMAKE_SOURCE_DIR}/bin/nvcc)
        execute_process(COMMAND ${CMAKE_CUDA_COMPILER})
        file(WRITE written "${CMAKE_VERSION}")
        file(REMOVE kernel.cu)
        configure_file(kernel.cu ${CMAKE_SOURCE_DIR}/copied.cmake)
        string(REGEX MATCH "(a+)+" x aa)
        add_library(t kernel.cu)
    """).write(
        "build/CMakeCache.txt",
        f"CMAKE_HOME_DIRECTORY:INTERNAL={folder.path}\nCMAKE_CUDA_COMPILER:FILEPATH={folder / 'bin/nvcc'}\n",
    )
    folder.sh("nvcc -c kernel.cu")
    before = tree(folder.path)
    for arguments in (["--check"], ["--check", "--diff"], ["--flags", "kernel.cu"], ["--kernels"]):
        assert (
            folder.culens(*arguments, env=os.environ | {"PATH": f".:bin::{folder / 'bin'}:{os.environ['PATH']}"}).stdout
            or "--diff" in arguments
        )
    assert tree(folder.path) == before
    assert not (tmp_path / "ran").exists()


def test_hostile_names_stay_text_in_every_output(folder):
    name = HOSTILE + "\n::error::x"
    folder.write(
        "::warning::a,b/CMakeLists.txt",
        (HEADER + f"add_compile_options(-G)\nadd_library([=[{name}]=] kernel.cu)").encode(),
    )
    for arguments in (["--check"], ["--check", "--format", "concise"], ["--flags"], ["--check", "--format", "github"]):
        output = folder.culens(*arguments).stdout
        assert "evil" in output and not re.search(r"[\x1b\u202e]|##\[", output)
        commands = re.findall(r"^\s*::(.*?)::", output, re.M)
        assert len(commands) == ("github" in arguments) and all("file=%3A%3Awarning%3A%3Aa%2Cb/" in c for c in commands)
    (result,) = json.loads(folder.culens("--check", "--format", "sarif").stdout)["runs"][0]["results"]
    assert "\\[a\\](command:evil)" in result["message"]["text"] and "{{0}}" in result["message"]["text"]
    for needle in ("-G", "[a]"):
        html = MarkdownIt().render(folder.hover("::warning::a,b/CMakeLists.txt", needle, markdown=True))
        assert "evil" in html and not re.search(r'<img|href="(?!file:)|<strong>c', html)
