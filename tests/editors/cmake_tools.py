"""Packages the stand-in for CMake Tools."""

import json
from pathlib import Path

from harness import REPOSITORY, Folder, run

_MANIFEST = {
    "name": "cmake-tools",
    "publisher": "ms-vscode",
    "version": "1.0.0",
    "main": "main.js",
    "engines": {"vscode": "^1.91.0"},
    "activationEvents": ["onStartupFinished"],
    "contributes": {"commands": [{"command": "cmake.select", "title": "CMake: Select"}]},
}


def project(source, builds, presets):
    """`builds` gives a folder and a configuration for each name to select. The first is selected at the start."""
    listed = [{"name": name, "path": str(path), "config": config} for name, (path, config) in builds.items()]
    return {"source": str(source), "builds": listed, "presets": presets}


def stand_in(home, *projects):
    folder = Folder(home / "cmake-tools")
    folder.write("package.json", json.dumps(_MANIFEST)).write("projects.json", json.dumps(projects))
    folder.write("main.js", Path(__file__).with_suffix(".js").read_text())
    options = "--no-dependencies", "--allow-missing-repository", "--skip-license"
    run(REPOSITORY / "node_modules/.bin/vsce", "package", *options, "-o", "stand-in.vsix", cwd=folder.path)
    return folder / "stand-in.vsix"


def select(code, name):
    code.command("CMake: Select")
    code.pick(name)
