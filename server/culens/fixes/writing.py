"""The one place where a user's file is written."""

import codecs
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from culens.errors import InputError
from culens.queries.disk import decode
from culens.text.source import Source


def check_unchanged(old: Source) -> bytes:
    try:
        with open(old.path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise InputError(f"{old.path}: cannot be read: {error.strerror}") from None
    if decode(data) != old.text:
        raise InputError(f"{old.path}: it has changed since it was read, so nothing was fixed")
    if not os.access(old.path, os.W_OK):
        raise InputError(f"{old.path}: it is read-only, so nothing was fixed")
    return data


@contextmanager
def _signals_held_back() -> Iterator[None]:
    """Ctrl-C or a `kill` takes effect afterwards, so it leaves neither half of a fix nor a temporary file."""
    received: list[int] = []
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)


def rewrite(changes: dict[Source, Source]) -> None:
    """Replaces each file atomically, keeping its byte order mark and mode. All are checked before any is written."""
    import shutil
    import tempfile

    with_mark = {old for old in changes if check_unchanged(old).startswith(codecs.BOM_UTF8)}
    staged: dict[str, str] = {}
    with _signals_held_back():
        try:
            for old, new in changes.items():
                path = os.path.realpath(old.path)
                with tempfile.NamedTemporaryFile(dir=os.path.dirname(path), prefix=".culens-", delete=False) as file:
                    staged[file.name] = path
                    file.write(new.text.encode("utf-8-sig" if old in with_mark else "utf-8", "surrogateescape"))
                shutil.copymode(path, file.name)
            for temporary, path in staged.items():
                os.replace(temporary, path)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from None
        finally:
            for temporary in staged:
                with suppress(OSError):
                    os.remove(temporary)
