"""From before `initialize` to `exit`, with a client that can speak out of turn."""

import json
import subprocess
from pathlib import Path

import pytest

from harness import CULENS

INVALID_REQUEST, NOT_INITIALIZED = -32600, -32002


class Wire:
    def __init__(self, process, folder):
        self.process = process
        self.folder = folder
        self.document = {"uri": (folder / "CMakeLists.txt").as_uri()}
        self.place = {"textDocument": self.document, "position": {"line": 0, "character": 0}}

    def send(self, method, params=None, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def messages(self):
        for line in self.process.stdout:
            if line.startswith(b"Content-Length"):
                length = int(line.partition(b":")[2])
            elif not line.strip():
                yield json.loads(self.process.stdout.read(length))

    def ask(self, method, params=None):
        self.send(method, params, id=method)
        return next(message for message in self.messages() if message.get("id") == method)

    def initialize(self):
        reply = self.ask("initialize", {"rootUri": self.folder.path.as_uri(), "capabilities": {}})
        self.send("initialized", {})
        return reply

    def open(self):
        self.send(
            "textDocument/didOpen", {"textDocument": {**self.document, "languageId": "", "version": 1, "text": ""}}
        )


@pytest.fixture
def wire(folder):
    folder.cmake("add_compile_options(-G)\nadd_library(t kernel.cu)")
    with subprocess.Popen([CULENS], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Wire(process, folder)
        process.kill()


def test_before_initialize(wire):
    wire.open()
    for method, params in (("textDocument/hover", wire.place), ("textDocument/hover", {}), ("shutdown", None)):
        wire.send(method, params, id=1)
        assert next(wire.messages())["error"]["code"] == NOT_INITIALIZED
    assert "capabilities" in wire.initialize()["result"]
    assert next(wire.messages())["params"]["diagnostics"]  # the empty text was not taken
    assert wire.initialize()["error"]["code"] == INVALID_REQUEST


def test_after_shutdown_there_are_only_refusals(wire):
    wire.initialize()
    wire.open()
    assert wire.ask("shutdown")["result"] is None
    wire.open()
    requests = [("textDocument/hover", wire.place), ("textDocument/hover", {}), ("shutdown", None), ("other", None)]
    for number, (method, params) in enumerate(requests):
        wire.send(method, params, id=number)
    wire.send("exit")
    assert [message.get("error", {}).get("code") for message in wire.messages()] == [INVALID_REQUEST] * 4
    assert wire.process.wait(30) == 0


@pytest.mark.parametrize("is_initialized", [False, True])
def test_exit_without_shutdown(wire, is_initialized):
    if is_initialized:
        wire.initialize()
    wire.send("exit")
    assert wire.process.wait(30) == 1


def test_shutdown_ends_the_worker(wire):
    def children():
        return "".join(path.read_text() for path in Path(f"/proc/{wire.process.pid}/task").glob("*/children")).split()

    wire.folder.sh("nvcc -c kernel.cu")
    wire.initialize()
    while not wire.ask("workspace/executeCommand", {"command": "culens.server.status"})["result"][0]["builds"]:
        pass
    (worker,) = children()
    wire.ask("shutdown")
    assert not Path("/proc", worker).exists()
