"""Splits a command line as a shell would. `shlex` would lose the marks, and is far slower."""

import os
import re

from culens.text.pattern import lazy
from culens.text.traced import carve, retrace

_POSIX_WORD = lazy(r"""(?:[^\s"'\\]++|\\.?|"(?:[^"\\]++|\\.?)*+"?|'[^']*+'?)++""", re.S)
_POSIX_QUOTING = lazy(r"""\\(.)|"((?:[^"\\]++|\\.?)*+)"?|'([^']*+)'?""", re.S)
_WINDOWS_WORD = lazy(r"""(?:\\"|[^\s"]|"(?:\\"|[^"])*+"?)++""")
_WINDOWS_QUOTING = lazy(r'\\(")|"')


def split_command(line: str, windows: bool = False) -> list[str]:
    if '"' not in line and "'" not in line and "\\" not in line:
        return line.split() if type(line) is str else carve(line, [m.span() for m in _POSIX_WORD.finditer(line)])
    words = carve(line, [m.span() for m in (_WINDOWS_WORD if windows else _POSIX_WORD).finditer(line)])
    if windows:
        return [retrace(_WINDOWS_QUOTING.sub(r"\1", word), word) for word in words]
    return [retrace(_POSIX_QUOTING.sub(_unquote, word), word) for word in words]


def _unquote(match: re.Match[str]) -> str:
    escaped, double, single = match.groups()
    if double is not None:
        return re.sub(r'\\([$`"\\])', r"\1", double)
    return escaped or single


def split_recorded(command: str) -> list[str]:
    """A command of this machine."""
    return split_command(command, windows=os.name == "nt")
