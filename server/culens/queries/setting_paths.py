"""Paths and globs as people write them in settings. What is wrong with one is raised as a ValueError."""

import os
import re
from collections.abc import Callable, Mapping

from culens import limits
from culens.queries.files import Files
from culens.text.pattern import lazy
from culens.text.spelling import suggestion

_VARIABLE = lazy(r"\$\{([^{}]*)\}")
_ALTERNATIVES = lazy(r"\{([^{}]*,[^{}]*)\}")


def _escaped(path: str) -> str:
    """A glob that matches only this path."""
    return re.sub(r"[*?[]", r"[\g<0>]", path)


class PathReader:
    def __init__(self, files: Files, folder: str, workspace_folders: Mapping[str, str]) -> None:
        self.files = files
        self.folder = folder
        self.variables = {
            "workspaceFolder": folder,
            "workspaceFolderBasename": os.path.basename(folder),
            f"workspaceFolder:{os.path.basename(folder)}": folder,
            **{f"workspaceFolder:{name}": path for name, path in workspace_folders.items()},
            "userHome": os.path.expanduser("~"),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def path(self, written: str) -> str:
        if not written:
            return ""
        return self._literal(written) or self._absolute(self._expanded(written, str), str)

    def globs(self, written: str) -> tuple[str, ...]:
        """Only what the user wrote is a pattern: the folder and the values of variables are taken as they are."""
        if not written:
            return ()
        if literal := self._literal(written):
            return (_escaped(literal),)
        if written.startswith("!"):
            raise ValueError("a glob cannot be negated")
        patterns = _alternatives(written)
        return tuple(self._absolute(self._expanded(pattern, _escaped), _escaped) for pattern in patterns)

    def _literal(self, written: str) -> str:
        """The path, if a file has this very name, whatever its characters could mean."""
        if "\0" in written:
            raise ValueError("a path cannot hold a null character")
        path = self._absolute(written, str)
        return path if re.search(r"[!{[]", written) and self.files.exists(path) else ""

    def _absolute(self, path: str, quote: Callable[[str], str]) -> str:
        first, separator, rest = path.replace(os.sep, "/").partition("/")
        if (home := os.path.expanduser(first)) != first:
            path = quote(home) + separator + rest
        return os.path.normpath(os.path.join(quote(self.folder), path))

    def _expanded(self, written: str, quote: Callable[[str], str]) -> str:
        return _VARIABLE.sub(lambda match: quote(self._value(match[1])), written)

    def _value(self, name: str) -> str:
        """An empty value would turn `${env:X}/**` into the whole disk."""
        if name.startswith("env:"):
            value = self.files.getenv(name.removeprefix("env:"))
            if not value:
                raise ValueError(f"the environment variable {name.removeprefix('env:')} is not set")
            return value
        if name not in self.variables:
            raise ValueError(f"unknown variable '{name}'{suggestion(name, self.variables)}")
        return self.variables[name]


def _alternatives(glob: str) -> list[str]:
    """`a.so` and `b.so` for `{a,b}.so`."""
    done, pending = [], [glob]
    for pattern in pending:
        match = _ALTERNATIVES.search(pattern)
        if match is None:
            done.append(pattern)
        elif len(pending) > limits.GLOB_ALTERNATIVES:
            raise ValueError(f"its braces give more than {limits.GLOB_ALTERNATIVES} alternatives")
        else:
            pending += [pattern[: match.start()] + choice + pattern[match.end() :] for choice in match[1].split(",")]
    return [pattern for pattern in dict.fromkeys(done) if pattern]
