"""Annotations and SARIF, as GitHub wants them."""

import json
import os
import re

import jsonschema
import pytest

from harness import HEADER, Folder

SLOW = "set(f -G)\nadd_compile_options(${f})\nadd_library(t kernel.cu)\n"
GIT = "git -c user.name=n -c user.email=n@example.com -c protocol.file.allow=always"


@pytest.fixture(autouse=True)
def _outside_a_workflow(monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)


def sarif(folder, *arguments):
    """CULENS_SARIF_SCHEMA may name the OASIS schema, which is not ours to ship."""
    log = json.loads(folder.culens("--check", "--format", "sarif", *arguments).stdout)
    if schema := os.environ.get("CULENS_SARIF_SCHEMA"):
        with open(schema) as file:
            jsonschema.Draft4Validator(json.load(file)).validate(log)
    assert log["$schema"].endswith("sarif-2.1.0.json")
    (run,) = log["runs"]
    return run


def named(folder, *arguments):
    """The file of the first finding, on which both formats agree."""
    path = re.search(r"file=([^,]*)", folder.culens("--check", "--format", "github", *arguments).stdout)[1]
    artifact = sarif(folder, *arguments)["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
    assert artifact == {"uri": path.replace(" ", "%20"), "uriBaseId": "SRCROOT"}
    return path


def test_paths_start_at_the_repository_whatever_the_working_folder(folder):
    project = Folder(folder / "gpu code").cmake(SLOW)
    assert named(project) == "CMakeLists.txt"
    folder.sh("git init -q && ln -s 'my project/gpu code' ../link")
    above = Folder(folder.path.parent)
    assert named(project) == named(above, str(project.path)) == named(above, "link") == "gpu code/CMakeLists.txt"
    assert sarif(project) == sarif(folder)


def test_submodules_work_trees_and_checkouts(folder, monkeypatch):
    Folder(folder / "origin").cmake(SLOW).sh(f"git init -q && git add . && {GIT} commit -qm first")
    top = Folder(folder / "top")
    top.sh(f"git init -q && {GIT} submodule -q add ../origin sub && git -C sub worktree add -q ../tree")
    assert named(Folder(top / "sub")) == "sub/CMakeLists.txt"
    assert named(Folder(top / "tree")) == "CMakeLists.txt"
    monkeypatch.setenv("GITHUB_WORKSPACE", str(top.path))
    assert named(Folder(top / "tree")) == "tree/CMakeLists.txt"
    monkeypatch.setenv("GITHUB_WORKSPACE", str(folder.path))
    assert named(folder, "origin") == "CMakeLists.txt"
    assert named(Folder(folder / "unpacked").cmake(SLOW)) == "unpacked/CMakeLists.txt"


def test_sarif_has_what_code_scanning_requires(folder):
    folder.cmake(SLOW).sh("nvcc -c kernel.cu")
    run = sarif(folder, "--require", "lineinfo", ".", "kernel.o")
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for rule in rules.values():
        assert 0 < len(rule["shortDescription"]["text"]) < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"]
    results = {result["ruleId"]: result for result in run["results"]}
    assert {"require", "device-debug-in-release"} <= results.keys() <= rules.keys()
    for result in run["results"]:
        assert len(result["locations"][0]["physicalLocation"]["region"]) == 4
        assert re.fullmatch(r"[0-9a-f]+:1", result["partialFingerprints"]["primaryLocationLineHash"])
    slow = results["device-debug-in-release"]
    assert list(slow["locations"][0]["physicalLocation"]["region"].values()) == [3, 7, 3, 9]
    assert slow["relatedLocations"] and slow["fixes"][0]["artifactChanges"]


def test_a_fingerprint_survives_new_lines_above_and_other_line_ends(folder):
    def fingerprint(text):
        folder.write("CMakeLists.txt", text.encode())
        return sarif(folder, "--select", "device-debug-in-release")["results"][0]["partialFingerprints"]

    first = fingerprint(HEADER + SLOW)
    assert first == fingerprint(f"{HEADER}# new\n  {SLOW}".replace("\n", "\r\n"))
    assert first != fingerprint(HEADER + SLOW.replace("-G", "-G -w"))
