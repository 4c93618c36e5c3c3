"""What the rules on binaries share."""

from __future__ import annotations

from collections.abc import Container, Iterator

from culens.binary.model import Copy, copies
from culens.cuda.scan import Function
from culens.rules.finding import Fix
from culens.rules.support import remedies
from culens.text.paths import is_under
from culens.workspace.binaries import Binary, built
from culens.workspace.freshness import freshness
from culens.workspace.layout import layout
from culens.workspace.matching import matcher
from culens.workspace.snapshot import Input, Snapshot, part


@part(Input.INDEX)
def judged_binaries(snapshot: Snapshot) -> list[Binary]:
    """An archive that a linked binary of its build holds is left to that binary."""
    binaries = built(snapshot).binaries
    linked = {name for b in binaries if b.tree and (link := b.tree.records.links.get(b.path)) for name in link.inputs}
    return [binary for binary in binaries if binary.path not in linked or not binary.path.endswith((".a", ".lib"))]


def own_kernels(snapshot: Snapshot, binary: Binary, states: Container[str]) -> Iterator[tuple[Function, Copy]]:
    """The copies in these states that certainly come from a kernel in the workspace."""
    seen, folders = set(), layout(snapshot).tops
    for image in binary.images:
        for state, copy in (
            zip(image.states, copies(image), strict=False) if any(s in states for s in set(image.states)) else ()
        ):
            if state in states and (copy.symbol, state, copy.origin, image.member) not in seen:
                seen.add((copy.symbol, state, copy.origin, image.member))
                owners = matcher(snapshot).owners(binary, copy)
                if len(owners) == 1 and (
                    copy.origin is None or any(is_under(owners[0].extent.path, f) for f in folders)
                ):
                    yield owners[0], copy


def is_chosen_per_file(snapshot: Snapshot, binary: Binary) -> bool:
    origin = freshness(snapshot).origin(binary)
    inside = {compile.sources[0] for compile in binary.compiles}
    return origin is not None and any(c.chosen_per_file for c in origin[1].compiles if not inside.isdisjoint(c.sources))


def remedy(snapshot: Snapshot, binary: Binary, kernel: Function) -> tuple[str, tuple[Fix, ...]]:
    """What to do about a kernel without lines, and the edit if CMake built it."""
    fresh = freshness(snapshot)
    origin = fresh.origin(binary)
    bare = [compile for compile in fresh.compiles_behind(binary, kernel.extent.path) if compile.line.lacks("-lineinfo")]
    if origin is None or not bare:
        return fresh.how_to_add(binary), ()
    project, first = origin[0], bare[0]
    if switch := project.switch_that_gives_lines(first):
        return f"Configure with {switch}.", ()
    linked = [
        b.compiles_of(first.target)[0]
        for b in project.builds_of(project.baseline)
        if first.target in b.left_without_lines
    ]
    fix = remedies.lineinfo_for(project, linked if any(c.config == first.config for c in linked) else [first])
    return f"Add -lineinfo to target {first.target} ({snapshot.place(first.site.outermost.span)}).", (
        fix,
    ) if fix else ()
