"""What the `exclude` setting leaves out."""

from collections.abc import Sequence
from fnmatch import fnmatch

from culens.text.paths import is_under


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    return any(is_under(path, pattern) or fnmatch(path, pattern) for pattern in patterns)
