"""From the options to a snapshot."""

from __future__ import annotations

import os
from argparse import Namespace

from culens import limits
from culens.binary.index import Index
from culens.binary.sniff import kind_of_file
from culens.cli.console import ProgressBar
from culens.errors import InputError
from culens.text.files import Files, stamp
from culens.text.paths import PRESET_NAMES, is_cmake, is_code
from culens.workspace.binaries import Built, built
from culens.workspace.settings import load_settings
from culens.workspace.snapshot import Snapshot

_TEXT_NAMES = (*PRESET_NAMES, "compile_commands.json")
_NO_BINARY = "not an executable, library, object, archive, wheel, cubin, fatbin or PTX file"


def _located(name: str, binaries_only: bool) -> str:
    path = os.path.abspath(name)
    if not os.path.exists(path):
        raise InputError(f"{name}: no such file or folder")
    if not os.access(path, os.R_OK):
        raise InputError(f"{name}: permission denied")
    if os.path.isdir(path):
        return path
    found = stamp(path)
    if found is None:
        raise InputError(f"{name}: not a regular file")
    if not binaries_only and (is_cmake(path) or is_code(path) or os.path.basename(path) in _TEXT_NAMES):
        if found[0] > limits.TEXT_FILE_BYTES:
            raise InputError(f"{name}: larger than the limit of {limits.TEXT_FILE_BYTES >> 20} MB for a text file")
    elif kind_of_file(path) is None:
        raise InputError(f"{name}: {_NO_BINARY}" + ", and no CMake file or CUDA source" * (not binaries_only))
    return os.path.dirname(path) if os.path.basename(path) == "CMakeLists.txt" else path


def open_snapshot(options: Namespace) -> Snapshot:
    paths = tuple(dict.fromkeys(_located(name, options.kernels) for name in options.paths or ["."]))
    base, files = os.getcwd(), Files()
    settings = load_settings(paths[0] if os.path.isdir(paths[0]) else os.path.dirname(paths[0]), files)
    names = ("config", "preset", "toolkit", "select", "fail_on", "build_dirs")
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    given |= {
        "define": dict((*settings.define, *options.define)),
        "ignore": [*settings.ignore, *(options.ignore or ())],
    }
    for folder in options.build_dirs or ():
        if not os.path.isdir(folder):
            raise InputError(f"{folder}: no such folder")
        given.setdefault("leading_build", folder)
    settings = settings.updated(given | ({"cache": False} if options.no_cache else {}), base, "the command line")
    return Snapshot(paths, base, settings, files, Index(settings.cache))


def read_binaries(snapshot: Snapshot) -> Built:
    """A file that was named, and of which nothing can be read, is an error."""
    snapshot.index.progress = bar = ProgressBar()
    with bar.shown():
        found = built(snapshot)
    readable = {binary.path for binary in found.binaries}
    for path in snapshot.paths:
        if path in found.problems and path not in readable:
            raise InputError(f"{snapshot.name(path)}: {found.problems[path]}")
    return found


def looked_in(snapshot: Snapshot) -> str:
    return ", ".join(dict.fromkeys((*snapshot.paths, *snapshot.settings.product_folders, *snapshot.settings.binaries)))
