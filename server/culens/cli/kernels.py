"""culens --kernels."""

from argparse import Namespace

from culens.cli.console import Console
from culens.cli.opening import open_snapshot, read_binaries
from culens.cli.status import CLEAN, FAILED
from culens.report import kernels as report
from culens.report.places import looked_in
from culens.report.terminal import printable
from culens.workspace.binaries import asked_binaries
from culens.workspace.gaps import gaps_in_files


def kernels(options: Namespace, console: Console) -> int:
    snapshot = open_snapshot(options)
    problems = read_binaries(snapshot).problems
    binaries, names = asked_binaries(snapshot), report.NameFilter(options.name, options.exclude_name)
    unseen = list(gaps_in_files(snapshot))
    if options.format != "json":
        lines = list(report.as_text(snapshot, binaries, names, options.summary, console.style, console.width))
        nothing = "No kernel has such a name" if binaries and names else "No CUDA kernels were found"
        where = f"what could be read of {looked_in(snapshot)}" if unseen else looked_in(snapshot)
        console.print(lines[:-1] or [printable(f"{nothing} in {where}.")])
    elif options.summary:
        console.print([report.summary_as_json(snapshot, binaries, names)])
    else:
        console.write(report.as_json(snapshot, binaries, names))
    for gap in unseen:
        console.complain(f"{snapshot.name(gap.span.path)}: {problems.get(gap.span.path, gap.message)}")
    return FAILED if any(path in problems for path in snapshot.paths) else CLEAN
