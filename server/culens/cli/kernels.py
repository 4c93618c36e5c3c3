"""culens --kernels."""

import os
from argparse import Namespace

from culens.cli.console import Console
from culens.cli.opening import located, open_snapshot, projects_around, read_binaries
from culens.cli.status import CLEAN, FAILED
from culens.queries.files import Files
from culens.report import kernels as report
from culens.report.name_filter import NameFilter
from culens.report.places import looked_in
from culens.report.terminal import printable
from culens.text.paths import is_code, is_under
from culens.text.spelling import listing
from culens.workspace.binaries import asked_binaries
from culens.workspace.gaps import gaps_in_files
from culens.workspace.matching import with_kernels_of


def kernels(options: Namespace, console: Console) -> int:
    files = Files.on_disk()
    named = [os.path.abspath(name) for name in options.paths]
    sources = [located(files, path) for path in named if is_code(path) and not files.is_folder(path)]
    snapshot = open_snapshot(options, paths=_places(files, sources) if sources and sources == named else ())
    problems = read_binaries(snapshot).problems
    binaries, names = asked_binaries(snapshot), NameFilter(options.name, options.exclude_name)
    if sources:
        binaries = with_kernels_of(snapshot, binaries, sources)
    asked = report.Asked(binaries, names, options.resources)
    unseen = list(gaps_in_files(snapshot))
    if options.format != "json":
        lines = list(report.as_text(snapshot, asked, options.summary, console.style, console.width))
        nothing = "No kernel has such a name" if binaries and names else "No CUDA kernels were found"
        if sources and not binaries:
            nothing = f"No binary with a kernel of {listing(map(snapshot.name, sources))} was found"
        where = f"what could be read of {looked_in(snapshot)}" if unseen else looked_in(snapshot)
        console.print(lines[:-1] or [printable(f"{nothing} in {where}.")])
    elif options.summary:
        console.print([report.summary_as_json(snapshot, binaries, names)])
    else:
        console.write(report.as_json(snapshot, asked))
    for gap in unseen:
        console.complain(f"{snapshot.name(gap.span.path)}: {problems.get(gap.span.path, gap.message)}")
    return FAILED if any(path in problems for path in snapshot.paths) else CLEAN


def _places(files: Files, sources: list[str]) -> list[str]:
    """Where binaries are looked for if only sources are named."""
    around = projects_around(files, sources)
    outside = [source for source in sources if not any(is_under(source, folder) for folder in around)]
    return [*around, *map(os.path.dirname, outside)]
