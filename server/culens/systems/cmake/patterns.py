"""CMake's regular expressions and globs, in Python's dialect and with a limit on their time."""

import itertools
import re
from functools import lru_cache
from typing import Any

from culens import limits
from culens.systems.cmake.errors import BadArguments, Exhausted
from culens.text.pattern import lazy

_TOKEN = lazy(r"\\(.)|\[(\^?)(\]?[^\]]*)\]|(.)", re.S)
_SAFE_WORK, _SAFE_CHOICES = 5_000_000, 16
"""Up to these, a search is sure to be short, and needs no timer."""


class BadPattern(BadArguments):
    """CMake would refuse it."""


@lru_cache(maxsize=1024)
def _translate(pattern: str) -> tuple[re.Pattern[str], int | None]:
    """The pattern, and the power of the subject's length that bounds its work; None if nothing does."""
    pieces: list[str] = []
    for match in _TOKEN.finditer(pattern):
        escaped, negated, members, other = match.groups()
        if members is not None:
            pieces.append(f"[{negated}{re.sub(r'[][&~|^]|' + re.escape(chr(92)), _escaped, members)}]")
        elif other == "$":
            pieces.append(r"\Z")
        elif other is not None and other in "^.()|*+?":
            if other in "*+?" and (not pieces or pieces[-1] in ("*", "+", "?", "(")):
                raise BadPattern
            pieces.append(other)
        else:
            pieces.append(re.escape(escaped or other))
    nested = any(first == ")" and second in ("*", "+") for first, second in itertools.pairwise(pieces))
    risky = nested or pieces.count("?") + pieces.count("(") > _SAFE_CHOICES
    try:
        compiled = re.compile("".join(pieces), re.S)
    except (re.error, RecursionError, OverflowError) as error:
        raise BadPattern from error
    return compiled, None if risky else pieces.count("*") + pieces.count("+") + (pattern[:1] != "^")


def _escaped(match: re.Match[str]) -> str:
    return "\\" + match[0]


def search(pattern: str, subject: str, position: int = 0) -> re.Match[str] | None:
    compiled, power = _translate(pattern)
    if power is not None and (power < 2 or len(subject) ** power <= _SAFE_WORK):
        return compiled.search(subject, position)
    import regex  # it can be stopped, but takes longer to import than a small project takes to check

    try:
        found: Any = regex.search(compiled.pattern, subject, regex.S, pos=position, timeout=limits.REGEX_SECONDS)
    except TimeoutError:
        raise Exhausted(f"a regular expression ran for more than {limits.REGEX_SECONDS} s", final=True) from None
    return found  # type: ignore[no-any-return]


def find_all(pattern: str, subject: str) -> list[tuple[int, re.Match[str]]]:
    """Successive matches, each with the offset that its positions count from.

    Before CMake 4.1, `^` matches again wherever the last match ended.
    """
    matches, base, position = [], 0, 0
    anchored = "^" in pattern.replace("[^", "")
    while match := search(pattern, subject[base:] if anchored else subject, position):
        matches.append((base, match))
        if match.end() == match.start():
            raise BadPattern
        base, position = (base + match.end(), 0) if anchored else (0, match.end())
        if base + position == len(subject):
            break
    return matches


def replace(pattern: str, replacement: str, subject: str) -> tuple[str, re.Match[str] | None]:
    """The result, and the last match."""
    pieces, done, match = [], 0, None
    parts = re.split(r"\\(.)", replacement, flags=re.S)
    for base, match in find_all(pattern, subject):
        pieces.append(subject[done : base + match.start()])
        for index, part in enumerate(parts):
            if index % 2 == 0:
                pieces.append(part)
            elif part in "0123456789":
                pieces.append((match[int(part)] or "") if int(part) <= match.re.groups else "")
            else:
                pieces.append("\n" if part == "n" else part)
        done = base + match.end()
    return "".join(pieces) + subject[done:], match
