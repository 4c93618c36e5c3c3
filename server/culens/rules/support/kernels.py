"""What the rules on binaries share."""

from collections.abc import Iterator

from culens.binary.model import Copy, copies
from culens.cuda.scan import Function
from culens.discovery.layout import layout
from culens.model.change import AddToTargets, Change
from culens.model.tree import ARCHIVE_SUFFIXES
from culens.queries.snapshot import Snapshot, query
from culens.text.paths import is_under
from culens.toolchain.meaning import Device
from culens.workspace.binaries import Binary, built
from culens.workspace.definitions import definitions_of
from culens.workspace.origins import build_behind, compiles_behind, how_to_add_lineinfo
from culens.workspace.projects import project_at, switch_that_gives


@query
def judged_binaries(snapshot: Snapshot) -> tuple[Binary, ...]:
    """An archive that a linked binary of its build holds is left to that binary."""
    binaries, linked = built(snapshot).binaries, set[str]()
    for binary in binaries:
        if binary.tree and (link := binary.tree.records(snapshot).links.get(binary.path)):
            linked.update(name for name in link.inputs if name.endswith(ARCHIVE_SUFFIXES))
    return tuple(binary for binary in binaries if binary.path not in linked)


def own_kernels(snapshot: Snapshot, binary: Binary, *states: str) -> Iterator[tuple[Function, Copy]]:
    """The copies in these states that certainly come from a kernel in the workspace."""
    seen, tops = set(), layout(snapshot).tops
    for image in binary.images:
        if not any(state in image.states for state in states):
            continue
        for state, copy in zip(image.states, copies(image), strict=False):
            key = copy.symbol, state, copy.origin, image.member
            if state not in states or key in seen:
                continue
            seen.add(key)
            found = definitions_of(snapshot, binary, copy)
            if len(found) == 1 and (copy.origin is None or any(is_under(found[0].extent.path, top) for top in tops)):
                yield found[0], copy


def is_chosen_per_file(snapshot: Snapshot, binary: Binary) -> bool:
    build, inside = build_behind(snapshot, binary), {compile.sources[0] for compile in binary.compiles}
    return build is not None and any(c.chosen_per_file for c in build.compiles if not inside.isdisjoint(c.sources))


def how_to_give_lines(
    snapshot: Snapshot, binary: Binary, kernel: Function, copy: Copy
) -> tuple[str, tuple[Change, ...]]:
    """What to do about a kernel without lines, and the change if a project built it."""
    behind = compiles_behind(snapshot, binary.path, kernel.extent.path, copy.symbol)
    first = next((compile for compile in behind if compile.line.lacks("-lineinfo")), None)
    if first is None:
        return how_to_add_lineinfo(snapshot, binary), ()
    if switch := switch_that_gives(snapshot, first, Device.LINES):
        return f"Configure with {switch}.", ()
    # Where partial-lineinfo sees the same cause, the change is the same too: for every configuration that it is in.
    left_out = [
        compile
        for build in project_at(snapshot, first.project).builds(snapshot)
        if first.target in build.left_without_lines
        for compile in build.compiles_of(first.target)
    ]
    compiles = left_out if first in left_out else [first]
    change = AddToTargets(title=f"Add -lineinfo to target {first.target}", compiles=compiles, flag="-lineinfo")
    return f"{change.title} ({snapshot.place(first.declared)})." if first.declared else f"{change.title}.", (change,)
