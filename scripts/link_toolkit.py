"""Gives the CUDA toolkit from PyPI the layout that nvcc and CMake expect, and links it at the given path."""

import sys
import sysconfig
from pathlib import Path


def link(name: Path, to: Path | str) -> None:
    if not name.exists():
        name.unlink(missing_ok=True)
        name.symlink_to(to)


toolkit = Path(sysconfig.get_path("purelib"), "nvidia", "cu13")
link(toolkit / "lib64", "lib")
link(toolkit / "lib" / "libcudart.so", "libcudart.so.13")
link(Path(sys.argv[1]), toolkit)
