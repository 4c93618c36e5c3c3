"""CUDA toolkits: which one is in use, and which architectures each accepts."""

import re

Version = tuple[int, ...]

NEWEST_KNOWN: Version = (13, 0)
"""The last release whose exact list is known. Later ones add architectures, so only drops are trusted there."""
_OLDEST_WITH_KNOWN_OPTIONS: Version = (12, 0)
"""Earlier releases had options and values that the table does not list."""
_FIRST_WITH_SUFFIX = {"a": 90, "f": 100}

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


def is_newer_than_known(toolkit: Version) -> bool:
    return toolkit[:2] > NEWEST_KNOWN


def has_known_options(toolkit: Version) -> bool:
    """Whether an option that the table lacks is surely unknown to this release."""
    return bool(toolkit) and _OLDEST_WITH_KNOWN_OPTIONS <= (*toolkit, 0)[:2] <= NEWEST_KNOWN


def refusal(number: int, toolkit: Version, suffix: str = "") -> str:
    """Why this toolkit refuses an architecture; empty if it does not, or if that is not known."""
    if suffix and number < _FIRST_WITH_SUFFIX[suffix] and not is_newer_than_known(toolkit):
        return f"the suffix {suffix} starts at {_FIRST_WITH_SUFFIX[suffix]}"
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
