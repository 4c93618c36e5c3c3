"""From the options to a snapshot."""

import os
from argparse import Namespace
from collections.abc import Sequence

from culens import limits
from culens.binary.index import Index, Indexed
from culens.binary.sniff import kind_of_file
from culens.cli.console import ProgressBar
from culens.errors import InputError
from culens.model.system import file_names
from culens.queries.files import Files
from culens.queries.settings import Settings, load_settings
from culens.queries.snapshot import Snapshot
from culens.systems.registry import SYSTEMS
from culens.text.paths import is_code
from culens.text.spelling import suggestion
from culens.workspace.binaries import Built, built
from culens.workspace.opening import open_workspace
from culens.workspace.projects import projects

_NO_BINARY = "not an executable, library, object, archive, wheel, cubin, fatbin or PTX file"


def open_snapshot(options: Namespace, lists_every_flag: bool = False, paths: Sequence[str] = ()) -> Snapshot:
    """`paths` are looked at instead of those in the options."""
    files = Files.on_disk()
    paths = tuple(dict.fromkeys(located(files, name, options.kernels) for name in paths or options.paths or ["."]))
    settings = _settings(files, options, paths[0])
    bar = ProgressBar()
    index = Index(settings.cache, progress=bar)

    def read_with_progress(files: Files, binaries: Sequence[str]) -> dict[str, Indexed]:
        with bar.shown():
            return index.read_now(files, binaries)

    snapshot = open_workspace(paths, os.getcwd(), settings, SYSTEMS, read_with_progress, lists_every_flag)
    if settings.preset:
        names = [name for project in projects(snapshot) for name in project.preset_names(snapshot)]
        if settings.preset not in names:
            raise InputError(f"there is no configure preset '{settings.preset}'{suggestion(settings.preset, names)}")
    return snapshot


def located(files: Files, name: str, binaries_only: bool = False) -> str:
    """A project's top file stands for its folder."""
    path, names = os.path.abspath(name), file_names(SYSTEMS)
    if not files.exists(path):
        raise InputError(f"{name}: no such file or folder")
    if not files.is_readable(path):
        raise InputError(f"{name}: permission denied")
    if files.is_folder(path):
        return path
    stamp = files.stamp(path)
    if stamp is None:
        raise InputError(f"{name}: not a regular file")
    is_text = names.is_build_file(path) or is_code(path) or os.path.basename(path) in names.records
    if is_text and not binaries_only:
        if stamp.size > limits.TEXT_FILE_BYTES:
            raise InputError(f"{name}: larger than the limit of {limits.TEXT_FILE_BYTES >> 20} MB for a text file")
    elif kind_of_file(files, path) is None:
        problem = _NO_BINARY if binaries_only else f"{_NO_BINARY}, and no CMake file or CUDA source"
        raise InputError(f"{name}: {problem}")
    return os.path.dirname(path) if os.path.basename(path) in names.project else path


def _settings(files: Files, options: Namespace, first_path: str) -> Settings:
    settings = load_settings(first_path if files.is_folder(first_path) else os.path.dirname(first_path), files)
    names = ("config", "preset", "toolkit", "select", "fail_on", "build_dirs")
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    given["define"] = dict((*settings.define, *options.define))
    given["ignore"] = [*settings.ignore, *(options.ignore or ())]
    for folder in options.build_dirs or ():
        if not files.is_folder(os.path.abspath(folder)):
            raise InputError(f"{folder}: no such folder")
        given.setdefault("leading_build", folder)
    if options.no_cache:
        given["cache"] = False
    return settings.updated(given, os.getcwd(), "the command line")


def read_binaries(snapshot: Snapshot) -> Built:
    """A file that was named, and of which nothing can be read, is an error."""
    found = built(snapshot)
    for path in snapshot.paths:
        if path in found.problems and path not in found.by_path:
            raise InputError(f"{snapshot.name(path)}: {found.problems[path]}")
    return found
