"""From the options to a snapshot."""

import os
from argparse import Namespace
from collections.abc import Sequence

from culens import limits
from culens.binary.index import Index, Indexed
from culens.binary.sniff import kind_of_file
from culens.cli.console import ProgressBar
from culens.discovery.exclusion import is_excluded
from culens.errors import InputError
from culens.model.system import file_names
from culens.queries.files import Files
from culens.queries.settings import Given, Layer, Mistake, read
from culens.queries.settings_files import file_layer
from culens.queries.snapshot import BASE, Snapshot
from culens.rules.registry import NAMES
from culens.systems.registry import SYSTEMS
from culens.text.paths import is_code
from culens.text.source import Span
from culens.text.spelling import listing
from culens.workspace.binaries import Built, built
from culens.workspace.named import missing_paths, without_unknown_names
from culens.workspace.opening import GIVEN, open_workspace

_NO_BINARY = "not an executable, library, object, archive, wheel, cubin, fatbin or PTX file"


def open_snapshot(options: Namespace, lists_every_flag: bool = False, paths: Sequence[str] = ()) -> Snapshot:
    """`paths` are looked at instead of those in the options."""
    files = Files.on_disk()
    names = paths or options.paths or ["."]
    paths = tuple(dict.fromkeys(located(files, name, options.kernels and not is_code(name)) for name in names))
    given = _given(files, options, paths)
    settings = given.settings
    bar = ProgressBar()
    index = Index(settings.cache, progress=bar)

    def read_with_progress(files: Files, binaries: Sequence[str]) -> dict[str, Indexed]:
        with bar.shown():
            return index.read_now(files, binaries)

    snapshot = open_workspace(paths, os.getcwd(), settings, SYSTEMS, read_with_progress, lists_every_flag)
    snapshot = snapshot.after(inputs={GIVEN: given})
    _refuse_wrong_settings(snapshot, is_gate=bool(options.require))
    if options.format in ("sarif", "github") and not options.diff:
        from culens.report.repository import repository_root

        return snapshot.after(inputs={BASE: repository_root(snapshot)})  # messages name files too
    return snapshot


def _refuse_wrong_settings(snapshot: Snapshot, is_gate: bool) -> None:
    """All at once. What is named but not built stops only --require."""
    mistakes = list(without_unknown_names(snapshot).mistakes)
    if is_gate:
        mistakes += [Mistake(gap.span, gap.message) for gap in missing_paths(snapshot)]
        for path in filter(snapshot.files.is_folder, snapshot.paths):
            if is_excluded(path, snapshot.settings.exclude):
                mistakes.append(Mistake(Span.of_file(path), "this folder is named, but 'exclude' leaves it out"))
    if mistakes:
        mistakes.sort(key=lambda mistake: (mistake.span.path, mistake.span.start))
        raise InputError(*(f"{snapshot.place(span)}: {message}" for span, message in mistakes))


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


def projects_around(files: Files, sources: Sequence[str]) -> list[str]:
    """The whole project, with its build trees: the one above each source, or else the one that the user is in."""

    def top_above(path: str) -> str | None:
        above = reversed(list(files.ancestors(path)))
        names = file_names(SYSTEMS).project
        return next((folder for folder in above if any(files.exists(os.path.join(folder, n)) for n in names)), None)

    here = top_above(os.getcwd()) or os.getcwd()
    return list(dict.fromkeys(top_above(path) or here for path in sources)) or [here]


def _stored_settings(files: Files, paths: Sequence[str], is_gate: bool) -> Layer:
    """Those of the first path that has any. A gate must not pass over another's, which may widen its scope."""
    folders = dict.fromkeys(path if files.is_folder(path) else os.path.dirname(path) for path in paths)
    layers = [file_layer(folder, files) for folder in folders]
    by_file = {layer.origin: layer for layer in layers if layer.origin}
    if is_gate and len(by_file) > 1:
        names = listing(map(os.path.relpath, by_file))
        raise InputError(f"--require takes one settings file, and the paths have {names}. Check them one at a time.")
    return next(iter(by_file.values()), layers[0])


def _given(files: Files, options: Namespace, paths: Sequence[str]) -> Given:
    stored = _stored_settings(files, paths, is_gate=bool(options.require))
    names = ("config", "preset", "toolkit", "select", "ignore", "fail_on", "build_dirs")
    values = {name: value for name in names if (value := getattr(options, name)) is not None}
    values["define"] = dict(options.define)
    for folder in options.build_dirs or ():
        if not files.is_folder(os.path.abspath(folder)):
            raise InputError(f"{folder}: no such folder")
        values.setdefault("leading_build", folder)
    if options.no_cache:
        values["cache"] = False
    typed = Layer(values, os.getcwd(), "the command line", extends=("define", "ignore"))
    return read([stored, typed], files, NAMES)


def read_binaries(snapshot: Snapshot) -> Built:
    """A file that was named, and of which nothing can be read, is an error."""
    found = built(snapshot)
    for path in snapshot.paths:
        if path in found.problems and path not in found.by_path:
            raise InputError(f"{snapshot.name(path)}: {found.problems[path]}")
    return found
