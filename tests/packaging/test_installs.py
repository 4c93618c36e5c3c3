"""The built packages, installed outside the checkout."""

import os
import shutil
import sys
import tarfile
import zipfile

import pytest

from harness import REPOSITORY, Folder, run

PYTHONS = os.environ.get("CULENS_PYTHONS", sys.executable).split(os.pathsep)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("uv", "build", "--quiet", "--out-dir", folder, cwd=REPOSITORY)
    return next(folder.glob("*.whl")), next(folder.glob("*.tar.gz"))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("project")).cmake("add_compile_options(-G)\nadd_library(t kernel.cu)")
    folder.sh("nvcc -c -G kernel.cu")
    return folder


def test_the_packages_hold_only_what_they_should(packages):
    wheel, sdist = packages
    sources = {path.relative_to(REPOSITORY / "server").as_posix() for path in (REPOSITORY / "server").rglob("*.py")}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == sources | {"culens/py.typed"}
    with tarfile.open(sdist) as archive:
        tops = {name.split("/")[1] for name in archive.getnames()}
    assert tops == {"server", "docs", "README.md", "CHANGELOG.md", "pyproject.toml", "PKG-INFO", ".gitignore"}


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_main_job_after_an_install(packages, project, tmp_path, installer, origin, python):
    requirement = packages[0] if origin == "wheel" else f"git+{REPOSITORY.as_uri()}"
    run(python, "-m", "venv", *["--without-pip"] * (installer == "uv"), tmp_path / "env")
    install = (
        [tmp_path / "env/bin/pip", "install"]
        if installer == "pip"
        else [shutil.which("uv"), "pip", "install", "--python", tmp_path / "env"]
    )
    run(*install, "--quiet", requirement, cwd=tmp_path)
    culens, bare = tmp_path / "env/bin/culens", {"PATH": "", "XDG_CACHE_HOME": str(tmp_path)}
    assert "device-debug-in-release" in run(culens, "--check", "--fail-on", "never", cwd=project.path, env=bare)
    assert "yes (-G)" in run(culens, "--kernels", cwd=project.path, env=bare)
    body = '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    assert "hoverProvider" in run(culens, input=f"Content-Length: {len(body)}\r\n\r\n{body}", env=bare)
