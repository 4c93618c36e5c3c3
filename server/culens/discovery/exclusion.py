"""What the `exclude` setting leaves out.

A glob that matches a folder leaves out all that is in it. `*` also matches across folders, and `**/` matches any
number of them, or none. For that last case, both sides are matched with each `/` doubled, and `/**/` becomes `/*/`.
"""

import os
import re
from collections.abc import Sequence
from fnmatch import translate
from functools import lru_cache

from culens.text.pattern import lazy

_PART = lazy(r"(?P<any_folders>(?:/\*\*)+/)|\[!?+\]?+[^\]]*\]|[/?]")
_REWRITTEN = {"/": "//", "?": "[!/]"}


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    if not patterns:
        return False
    matches, doubled = _compiled(tuple(patterns)).match, _with_slashes(path).replace("/", "//")
    if matches(doubled):
        return True
    # `**/tests/**` leaves out the folder itself, but not a program of that name. Whoever asks has listed its parent.
    return bool(matches(doubled + "//")) and os.path.isdir(path)  # noqa: TID251


def _with_slashes(path: str) -> str:
    return os.path.normcase(path).replace(os.sep, "/").rstrip("/")


@lru_cache(maxsize=16)
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    def rewritten(part: re.Match[str]) -> str:
        return "/*/" if part["any_folders"] else _REWRITTEN.get(part[0], part[0])

    globs = [_PART.sub(rewritten, _with_slashes(pattern)) for pattern in patterns]
    return re.compile("|".join(translate(glob + inside) for glob in globs for inside in ("", "//*")))
