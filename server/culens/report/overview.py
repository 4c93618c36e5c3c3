"""The builds and kernels of a workspace as plain data, for an editor's status bar and lists."""

from typing import Any

from culens.binary.model import NONE
from culens.queries.snapshot import Snapshot
from culens.report.hints import hints
from culens.workspace.binaries import build_label, built
from culens.workspace.code import sources_with_kernels


def status(snapshot: Snapshot) -> dict[str, Any]:
    """A kernel counts as having line info if all its copies do. The leading build comes first."""
    found, builds = built(snapshot), []
    for key in found.builds():
        images = [image for binary in found.binaries if binary.build == key for image in binary.images]
        distinct = {(image.symbols, image.states) for image in images if image.symbols}
        kernels: dict[str, bool] = {}
        for symbols, states in distinct:
            for symbol, state in zip(symbols.split("\n"), states, strict=True):
                kernels[symbol] = kernels.get(symbol, True) and state != NONE
        counts = {"kernels": len(kernels), "withLineInfo": sum(kernels.values())}
        builds.append({"label": build_label(snapshot, key), "path": key.path, "config": key.config, **counts})
    return {"folder": snapshot.base, "builds": builds, "pending": found.pending}


def kernels_by_file(snapshot: Snapshot) -> list[dict[str, Any]]:
    files = []
    for source in sorted(sources_with_kernels(snapshot), key=lambda source: source.path):
        found = sorted(hints(snapshot, source, 0, len(source.text)), key=lambda hint: hint.kernel.name_span.start)
        kernels = [
            {"name": k.name, "line": k.name_span.line, "verdict": verdict, "label": label}
            for k, verdict, label in found
        ]
        files.append({"path": source.path, "name": snapshot.name(source.path), "kernels": kernels})
    return files
