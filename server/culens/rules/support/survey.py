"""Questions about a project's whole text, including the parts that did not run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from culens.cmake.fates import Fate
from culens.cmake.generate import Planned
from culens.cmake.model import Evaluation, Site
from culens.cmake.project import Project
from culens.cmake.syntax import Command, parse
from culens.text.paths import is_under
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.toolchain.compile import CommandLine, Compile
from culens.workspace.compiles import command_lines
from culens.workspace.layout import layout
from culens.workspace.projects import fates, project_of
from culens.workspace.snapshot import Snapshot

T = TypeVar("T")

_NEVER_MAKES_TARGETS = lazy(
    r"set\w*|unset|list|string|message|option|if|else\w*|end\w+|foreach|find_\w+|target_\w+|install|add_(?:compile\w+|definitions|test|custom\w+)|\w+_directories|file|get_\w+|return"
)


def sources_of(snapshot: Snapshot, project: Project) -> list[Source]:
    paths = [path for path in layout(snapshot).cmake_files if is_under(path, project.root)]
    ran = [source for evaluation in project.evaluations for source in evaluation.sources.values()]
    return list(dict.fromkeys((*ran, *filter(None, map(snapshot.files.read, paths)))))


def commands_matching(snapshot: Snapshot, project: Project, pattern: str) -> Iterator[Command]:
    """Comments do not count."""
    for source in sources_of(snapshot, project):
        for match in re.finditer(pattern, source.text):
            command = parse(source).command_at(match.start())
            if command and (match.start() < command.open or command.argument_at(match.start())):
                yield command


def is_read(snapshot: Snapshot, project: Project, name: str) -> bool:
    """Whether anything but a message or its own assignments could look at a variable."""
    for command in commands_matching(snapshot, project, rf"(?<!\w){re.escape(name)}(?!\w)"):
        assigned = [a.text for a in command.arguments[: 2 if command.name in ("list", "string") else 1]][-1:]
        if not (
            command.name in ("message", "mark_as_advanced")
            or (command.name in ("set", "list", "string") and assigned == [name])
        ):
            return True
    for source in sources_of(snapshot, project):
        for before, after in re.findall(r"(\w*)\$\{\w+\}(\w*)(?=[}\s)])", source.text):
            if (
                len(before + after) > 3
                and name.startswith(before)
                and name.endswith(after)
                and len(name) > len(before + after)
            ):
                return True
    templates = [snapshot.files.read(path) for evaluation in project.evaluations for path in evaluation.templates]
    return any(template and name in template.text for template in templates)


def may_make_targets_after(evaluation: Evaluation, site: Site) -> bool:
    """Whether a branch that did not run, or outside code, could declare a target later on."""
    if evaluation.incomplete or evaluation.last_foreign_step > site.step:
        return True
    for skip in evaluation.skipped.values():
        if skip.step >= site.step and skip.directory.within(site.directory):
            commands = parse(skip.block.head.source).between(*skip.block.extent(skip.branch))
            if not all(_NEVER_MAKES_TARGETS.fullmatch(command.name) for command in commands):
                return True
    return False


def fate_of(snapshot: Snapshot, word: Span, compile: Compile) -> Fate | None:
    return fates(snapshot)[project_of(snapshot, compile)].by_word.get(word) if isinstance(compile, Planned) else None


def gather(
    snapshot: Snapshot, find: Callable[[CommandLine], Iterable[tuple[Span | None, T]]]
) -> Iterator[tuple[Span, T, list[Compile]]]:
    """Runs a test on every command line. One word gives one result, with all the compiles that it concerns."""
    found: dict[Span, tuple[T, list[Compile]]] = {}
    for line, compiles in command_lines(snapshot).items():
        for word, detail in find(line):
            if word is not None:
                found.setdefault(word, (detail, []))[1].extend(compiles)
    for word, (detail, compiles) in found.items():
        yield word, detail, sorted(compiles, key=lambda c: isinstance(c, Planned) and bool(c.build.variant.label))
