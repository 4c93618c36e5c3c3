"""CUDA toolkits: which one is in use, and which architectures each accepts."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cache

from culens import limits
from culens.text.files import stamp
from culens.text.paths import cache_path, is_under

Version = tuple[int, ...]

NEWEST_KNOWN: Version = (13, 0)
"""The last release whose exact list is known. Later ones add architectures, so only drops are trusted there."""

_LIFETIMES: dict[int, tuple[Version, Version | None]] = {
    **dict.fromkeys((10, 11, 12, 13), ((1, 0), (7, 0))),
    **dict.fromkeys((20, 21), ((3, 0), (9, 0))),
    **dict.fromkeys((30,), ((4, 2), (11, 0))),
    **dict.fromkeys((32, 35, 37), ((5, 0), (12, 0))),
    **dict.fromkeys((50, 52, 53), ((6, 0), (13, 0))),
    **dict.fromkeys((60, 61, 62), ((8, 0), (13, 0))),
    **dict.fromkeys((70, 72), ((9, 0), (13, 0))),
    75: ((10, 0), None),
    80: ((11, 0), None),
    86: ((11, 1), None),
    87: ((11, 4), None),
    88: ((13, 0), None),
    89: ((11, 8), None),
    90: ((11, 8), None),
    100: ((12, 8), None),
    101: ((12, 8), (13, 0)),
    103: ((12, 9), None),
    110: ((13, 0), None),
    120: ((12, 8), None),
    121: ((12, 9), None),
}


def parse_version(text: str) -> Version:
    match = re.match(r"\d{1,9}(?:\.\d{1,9})*", text)
    return tuple(map(int, match[0].split("."))) if match else ()


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def refusal(number: int, toolkit: Version) -> str:
    """Why this toolkit refuses an architecture; empty if it does not, or if that is not known."""
    if not toolkit:
        return ""
    release = (*toolkit, 0)[:2]
    if number not in _LIFETIMES:
        return f"CUDA {dotted(release)} has no such architecture" if release <= NEWEST_KNOWN else ""
    added, dropped = _LIFETIMES[number]
    if dropped and release >= dropped:
        reason = f"CUDA {dotted(dropped)} dropped it"
        return reason if release == dropped else f"{reason}, and {dotted(release)} is in use"
    return f"it needs CUDA {dotted(added)}, and {dotted(release)} is in use" if release < added else ""


def nearest_accepted(number: int, toolkit: Version) -> int | None:
    accepted = [known for known in _LIFETIMES if not refusal(known, toolkit)]
    return min(accepted, key=lambda known: abs(known - number)) if toolkit else None


def default_architecture(toolkit: Version) -> str:
    if not toolkit:
        return ""
    if toolkit >= (13,):
        return "75"
    return "52" if toolkit >= (11,) else "30"


@cache
def installed_version(program: str, workspace: tuple[str, ...], remember: bool = False) -> Version:
    """The version of the nvcc or cmake on PATH. One that lies in the workspace is never run."""
    untrusted = [os.path.realpath(folder) for folder in workspace]
    for folder in os.get_exec_path():
        path = os.path.join(folder, program + (".exe" if os.name == "nt" else ""))
        if not (os.path.isabs(folder) and os.path.isfile(path) and os.access(path, os.X_OK)):
            continue
        places = (os.path.realpath(folder), os.path.realpath(path))
        if not any(is_under(place, root) for place in places for root in untrusted):
            return _remembered(path) if remember else _ask_version(path)
    return ()


def _remembered(path: str) -> Version:
    """For cmake, whose launcher from PyPI takes longer to answer than a project takes to check."""
    note, key = cache_path("cmake-version"), f"{path!a} {stamp(path)} "
    with suppress(OSError, ValueError), open(note) as file:
        if (text := file.read()).startswith(key):
            return parse_version(text[len(key) :])
    version = _ask_version(path)
    with suppress(OSError):
        os.makedirs(os.path.dirname(note), exist_ok=True)
        with open(note, "w") as file:
            file.write(key + dotted(version))
    return version


def _ask_version(path: str) -> Version:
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
        return ()
    match = re.search(rb"(?:, V|cmake version )(\d[\d.]*)", done.stdout)
    return parse_version(match[1].decode()) if match else ()
