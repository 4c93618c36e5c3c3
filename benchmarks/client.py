"""The least of an LSP client, so that it adds little to what is timed."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]


class Client:
    def __init__(self, command: list[str], root: Path) -> None:
        started = time.perf_counter()
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.last_id = self.version = 0
        self.request("initialize", processId=None, rootUri=root.as_uri(), capabilities={})
        self.start_seconds = time.perf_counter() - started
        self.send(method="initialized", params={})

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        self.process.wait()

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait_for(self, wanted: Callable[[Message], bool]) -> Message:
        assert self.process.stdout
        length = 0
        for line in self.process.stdout:
            if line.startswith(b"Content-Length"):
                length = int(line.partition(b":")[2])
            elif not line.strip() and wanted(message := json.loads(self.process.stdout.read(length))):
                return dict(message)
        raise SystemExit("the server ended")

    def request(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        return self.wait_for(lambda message: message.get("id") == self.last_id).get("result")

    def show(self, path: Path, text: str, opening: bool = False) -> float:
        """Opens or changes a document, and returns the time until its diagnostics arrive."""
        self.version += 1
        document, started = {"uri": path.as_uri(), "version": self.version}, time.perf_counter()
        if opening:
            self.send(
                method="textDocument/didOpen", params={"textDocument": {**document, "languageId": "", "text": text}}
            )
        else:
            self.send(
                method="textDocument/didChange", params={"textDocument": document, "contentChanges": [{"text": text}]}
            )
        self.wait_for(lambda message: message.get("params", {}).items() >= document.items())
        return time.perf_counter() - started

    def hover(self, path: Path, line: int, character: int) -> tuple[float, str]:
        started = time.perf_counter()
        reply = self.request(
            "textDocument/hover", textDocument={"uri": path.as_uri()}, position={"line": line, "character": character}
        )
        return time.perf_counter() - started, reply["contents"]["value"] if reply else ""

    def megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) / 256
