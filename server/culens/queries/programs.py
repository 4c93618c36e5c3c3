"""The versions of the programs on PATH. These are the only programs that culens runs."""

import os
import re
from contextlib import suppress
from functools import cache

from culens import limits
from culens.queries.disk import Stamp
from culens.queries.files import Files
from culens.text.paths import cache_path, is_under


def installed_version(files: Files, program: str, untrusted: tuple[str, ...], remember: bool = False) -> str:
    """Empty if it is not known. A program that lies in an untrusted folder is never run.

    `remember` keeps the answer on the disk, for a program whose launcher from PyPI takes longer to answer than a
    project takes to check.
    """
    roots = [files.real_path(folder) for folder in untrusted]
    for folder in (files.getenv("PATH") or os.defpath).split(os.pathsep):
        path = os.path.join(folder, program + (".exe" if os.name == "nt" else ""))
        found = files.stamp(path) if os.path.isabs(folder) else None
        if found is None or not files.is_executable(path):
            continue
        places = (files.real_path(folder), files.real_path(path))
        if not any(is_under(place, root) for place in places for root in roots):
            return _remembered(program, path, found) if remember else _ask_version(path, found)
    return ""


def _remembered(program: str, path: str, stamp: Stamp) -> str:
    note, key = cache_path(f"{program}-version"), f"{path!a} {tuple(stamp)} "
    with suppress(OSError, ValueError), open(note) as file:
        if (text := file.read()).startswith(key):
            return text[len(key) :]
    version = _ask_version(path, stamp)
    with suppress(OSError):
        os.makedirs(os.path.dirname(note), exist_ok=True)
        with open(note, "w") as file:
            file.write(key + version)
    return version


@cache
def _ask_version(path: str, stamp: Stamp) -> str:
    """The stamp makes it ask again after an upgrade."""
    import subprocess

    # A wrapper script may look up more programs, so it gets neither the workspace nor relative PATH entries.
    environment = os.environ | {"PATH": os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))}
    try:
        done = subprocess.run(
            [path, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=limits.PROGRAM_SECONDS,
            cwd=os.path.dirname(path),
            env=environment,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    match = re.search(rb"(?:, V|cmake version )(\d[\d.]*)", done.stdout)
    return match[1].decode() if match else ""
