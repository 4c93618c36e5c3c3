"""culens --add."""

from argparse import Namespace
from collections.abc import Collection

from culens import limits
from culens.binary.model import copies
from culens.cli.console import Console
from culens.cli.editing import may_edit, show_diff
from culens.cli.opening import located, open_snapshot, projects_around
from culens.cli.status import CLEAN
from culens.errors import InputError
from culens.fixes.adding import FLAGS, Remedy, build_for, remedy
from culens.fixes.searching import by_path
from culens.fixes.writing import rewrite
from culens.model.compile import STANDARD_CONFIGS, Build
from culens.model.variant import Origin, as_arguments
from culens.queries.files import Files
from culens.queries.snapshot import Snapshot
from culens.report.findings import preview
from culens.report.name_filter import NameFilter
from culens.report.places import looked_in
from culens.report.remedies import rebuild_command
from culens.report.terminal import printable
from culens.text.paths import is_under
from culens.text.source import Source
from culens.text.spelling import listing, near_miss
from culens.toolchain.meaning import Device
from culens.workspace.binaries import built
from culens.workspace.code import kernels_defined_in, sources_with_kernels
from culens.workspace.definitions import definitions_of
from culens.workspace.in_use import sources_compiling
from culens.workspace.projects import projects

_STATES = {"lineinfo": Device.LINES, "debug": Device.DEBUG}


def add(options: Namespace, console: Console) -> int:
    """Nothing is written unless it can be done for every project that compiles one of the sources."""
    files, state, config = Files.on_disk(), _STATES[options.add], options.config or ""
    meant = near_miss(config, STANDARD_CONFIGS)
    if meant and meant.upper() != config.upper():
        raise InputError(f"there is no configuration '{config}'; did you mean '{meant}'?")
    named = [located(files, name) for name in options.paths]
    start = snapshot = open_snapshot(options, paths=projects_around(files, named))
    wanted = _files_meant(snapshot, named, options)
    latest: dict[str, Source] = {}
    lines: list[str] = []
    for project in projects(start):
        build = build_for(snapshot, project, state, config)
        if build.variant.origin in (Origin.RECORD, Origin.COMMENT):
            continue
        if sources := _sources(snapshot, build, wanted):
            found = remedy(snapshot, project.path, state, config, frozenset(sources), limits.COMMANDS_TO_MAKE_FIXES)
            _check_it_can_be_done(snapshot, found, FLAGS[state], sources)
            lines += _describe(snapshot, found, FLAGS[state], sources, console, options.diff)
            texts = by_path(found.fix.edits if found.fix else ())
            latest |= texts
            snapshot = snapshot.supposing(texts) if texts else snapshot
    if not lines:
        what = listing(map(start.name, sorted(wanted))) if wanted else "any CUDA source"
        where = f" in {config or 'Debug'}" if config or state is Device.DEBUG else ""
        raise InputError(
            f"no project in {looked_in(start)} compiles {what}{where}, so {FLAGS[state]} was not added. "
            "If a switch turns it on, give that with -D."
        )
    changes = {old: latest[old.path] for old in filter(None, map(start.files.read, latest))}
    if options.diff:
        show_diff(start, changes, console)
        console.note(lines)
    else:
        rewrite(changes)
        console.print(lines)
    return CLEAN


def _files_meant(snapshot: Snapshot, named: list[str], options: Namespace) -> Collection[str]:
    """Files and folders; none stands for everything."""
    if not options.name and not options.exclude_name:
        return named
    defining = _files_with_kernels(snapshot, options.name, options.exclude_name)
    found = [path for path in defining if not named or any(is_under(path, folder) for folder in named)]
    if not found:
        where = listing(map(snapshot.name, named)) if named else looked_in(snapshot)
        raise InputError(f"no kernel has such a name in {where}")
    return found


def _files_with_kernels(snapshot: Snapshot, wanted: list[str], unwanted: list[str]) -> list[str]:
    """By the names in the sources; or else by those in the binaries, which have symbols and template arguments."""
    found, names = [], NameFilter(wanted, unwanted)
    for source in sources_with_kernels(snapshot):
        kernels = kernels_defined_in(snapshot, source.path)
        if any(names.accepts_definition(kernel.name, kernel.scope) for kernel in kernels):
            found.append(source.path)
    for binary in () if found else built(snapshot).binaries:
        for copy in (copy for image in binary.images for copy in copies(image) if names.accepts(copy.symbol)):
            found += [kernel.extent.path for kernel in definitions_of(snapshot, binary, copy)]
    return list(dict.fromkeys(found))


def _sources(snapshot: Snapshot, build: Build, wanted: Collection[str]) -> set[str]:
    compiled = {source for compile in build.compiles for source in compile.sources}
    folders = [path for path in wanted if snapshot.files.is_folder(path)]
    inside = {source for source in compiled if not wanted or any(is_under(source, folder) for folder in folders)}
    return inside | sources_compiling(snapshot, build, set(wanted) - set(folders))


def _check_it_can_be_done(snapshot: Snapshot, found: Remedy, flag: str, sources: set[str]) -> None:
    edited = [edit.span.path for edit in found.fix.edits] if found.fix else []
    outside = [snapshot.name(path) for path in edited if not may_edit(snapshot, path)]
    if reason := found.refusal or (outside and f"the edit is to {outside[0]}, which lies outside the project"):
        raise InputError(f"{flag} was not added for {listing(map(snapshot.name, sorted(sources)))}: {reason}")


def _describe(
    snapshot: Snapshot, found: Remedy, flag: str, sources: set[str], console: Console, as_diff: bool
) -> list[str]:
    names, config = listing(map(snapshot.name, sorted(sources))), found.build.config or "this build"
    if found.fix:
        lines = [
            printable(f"{found.fix.title}."),
            *(() if as_diff else preview(snapshot, found.fix, None, console.style)),
        ]
    elif found.switch:
        lines = [printable(f"The project has a switch that gives {flag} to {names}: {as_arguments([found.switch])}.")]
    else:
        lines = [printable(f"The flags already give it to {names} in {config}, so nothing was changed.")]
    command = rebuild_command(snapshot, found)
    return [*lines, "Build with:", printable(f"  {command}")] if command else lines
