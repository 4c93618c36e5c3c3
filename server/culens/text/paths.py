"""What a path's name says about it."""

import os

CUDA_SUFFIXES = (".cu", ".cuh")
CODE_SUFFIXES = (*CUDA_SUFFIXES, ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".tpp", ".ipp", ".cpp", ".cc", ".cxx")
"""Files that may hold device code."""


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder if folder.endswith(os.sep) else folder + os.sep)


def shown(path: str, base: str) -> str:
    """A path as people want to read it: relative where it lies under `base`."""
    if not is_under(path, base):
        return path
    return path[len(base) :].lstrip(os.sep).replace(os.sep, "/") or "."


def is_code(path: str) -> bool:
    return path.lower().endswith(CODE_SUFFIXES)


def stem(path: str) -> str:
    """A file's name up to its first dot: `k` for `k.cu` and for `k.cu.o`."""
    return os.path.basename(path).partition(".")[0]


def cache_path(name: str) -> str:
    import platformdirs

    return os.path.join(platformdirs.user_cache_dir("culens", appauthor=False), name)
