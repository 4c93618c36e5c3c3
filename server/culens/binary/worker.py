"""Reads binaries in another process, so that a large one neither delays the editor nor takes it down."""

import os
import struct
import subprocess
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import IO

from culens.binary.cache import decode, encode
from culens.binary.model import BinaryError, Contents, Unreadable

_PATH, _PROGRESS, _CONTENTS, _PROBLEM, _UNREADABLE = range(5)
_FRAME = struct.Struct("<BQ")


def _send(stream: IO[bytes], kind: int, data: bytes) -> None:
    stream.write(_FRAME.pack(kind, len(data)) + data)
    stream.flush()


def _receive(stream: IO[bytes]) -> tuple[int, bytes]:
    header = stream.read(_FRAME.size)
    kind, size = _FRAME.unpack(header) if len(header) == _FRAME.size else (0, -1)
    data = stream.read(max(size, 0))
    if len(data) != size:
        raise EOFError
    return kind, data


class Worker:
    """Started on first use, and again after it has died."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None

    def read(self, path: str, progress: Callable[[float], None] | None) -> Contents:
        if self.process is None or self.process.poll() is not None:
            # -P and the working folder keep the user's workspace off the module path.
            command = [sys.executable, "-P", "-m", __name__]
            home = os.path.dirname(os.path.dirname(__file__))
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=os.path.dirname(home)
            )
        process = self.process
        assert process.stdin and process.stdout
        try:
            _send(process.stdin, _PATH, os.fsencode(path))
            while (reply := _receive(process.stdout))[0] == _PROGRESS:
                if progress:
                    progress(float(reply[1]))
        except (EOFError, OSError, ValueError):
            self.stop()
            raise Unreadable("the process that read it ended unexpectedly") from None
        if reply[0] == _PROBLEM:
            raise BinaryError(os.fsdecode(reply[1]))
        if reply[0] == _UNREADABLE:
            raise Unreadable(os.fsdecode(reply[1]))
        return decode(reply[1])

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            process.wait()


def _serve() -> None:
    from culens.binary.reader import read_contents

    requests: SimpleQueue[bytes] = SimpleQueue()
    output, lock, reported = sys.stdout.buffer, threading.Lock(), 0.0

    def listen() -> None:
        try:
            while True:
                requests.put(_receive(sys.stdin.buffer)[1])
        except EOFError:
            os._exit(0)  # the server is gone, even if a file is half read

    def progress(share: float) -> None:
        nonlocal reported
        with lock:
            if abs(share - reported) >= 0.05:
                reported = share
                _send(output, _PROGRESS, repr(share).encode())

    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            _send(output, _CONTENTS, encode(read_contents(os.fsdecode(requests.get()), progress=progress)))
        except BinaryError as error:
            _send(output, _UNREADABLE if isinstance(error, Unreadable) else _PROBLEM, os.fsencode(str(error)))


if __name__ == "__main__":
    _serve()
