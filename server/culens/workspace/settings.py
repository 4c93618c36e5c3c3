"""What the user can ask for, in the same words in a settings file, on the command line and in the editor."""

from __future__ import annotations

from typing import NamedTuple


class Settings(NamedTuple):
    config: str = ""
    define: tuple[tuple[str, str], ...] = ()
    preset: str = ""
    toolkit: str = ""
    build_dirs: tuple[str, ...] = ()
    """Absolute."""
    leading_build: str = ""
    """The absolute folder of the build that leads; the newest when empty."""
    binaries: tuple[str, ...] = ()
    """Absolute globs."""
    path_map: tuple[tuple[str, str], ...] = ()
    """Recorded prefix, local folder."""
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    vendored: bool = False
    fail_on: str = "warning"
    body_hover: bool = True
    inlay_hints: bool = True
    cache: bool = True
