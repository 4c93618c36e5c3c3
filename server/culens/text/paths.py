"""What a path's name says about it."""

import os

CUDA_SUFFIXES = (".cu", ".cuh")
HEADER_SUFFIXES = (".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".tpp", ".ipp")
PRESET_NAMES = ("CMakePresets.json", "CMakeUserPresets.json")


def is_cmake(path: str) -> bool:
    name = os.path.basename(path).lower()
    return name == "cmakelists.txt" or name.endswith(".cmake")


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder if folder.endswith(os.sep) else folder + os.sep)


def shown(path: str, base: str) -> str:
    """A path as people want to read it: relative where it lies under `base`."""
    if not is_under(path, base):
        return path
    return path[len(base) :].lstrip(os.sep).replace(os.sep, "/") or "."
