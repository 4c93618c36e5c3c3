"""Source properties that are set on a file which no target compiles."""

import os
import re
from collections.abc import Iterator

from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Evaluation, Place
from culens.systems.cmake.fixes.sites import sources_named_by
from culens.systems.cmake.rules import text_search
from culens.systems.cmake.sources import UNKNOWN
from culens.systems.cmake.traces import CMakeTrace
from culens.text.paths import stem
from culens.text.source import Span
from culens.text.spelling import near_miss
from culens.toolchain.arguments import UNKNOWN_MARK


def are_in_no_target(project: EvaluatedProject, trace: CMakeTrace, owners: set[str]) -> bool:
    """Whether it is certain that no target compiles one of these files, on which a flag is set, under any settings."""
    if any(UNKNOWN_MARK in owner or "$<" in owner for owner in owners):
        return False
    for build in project.judged:
        for sources in build.sources.values():
            compiled = (paths for language, paths in sources.items() if language)
            if UNKNOWN in sources or not all(map(owners.isdisjoint, compiled)):
                return False
        if not all(owners.isdisjoint(compile.sources) for compile in build.compiles):
            return False
    evaluations = {evaluation for _, evaluation in trace.stores}
    return not any(_may_be_added(project, evaluation, owner) for evaluation in evaluations for owner in owners)


def _may_be_added(project: EvaluatedProject, evaluation: Evaluation, path: str) -> bool:
    """By code that did not run. A file that is not there has to be named in order to be made."""
    for_consumers = (target.get("INTERFACE_SOURCES") for target in evaluation.all_targets)
    if path in evaluation.handled_sources or any(os.path.basename(path) in names for names in for_consumers):
        return True
    if not project.snapshot.files.exists(path):
        name = re.compile(rf"(?<!\w){re.escape(stem(path))}(?!\w)")
        skipped = (command for branch in evaluation.skipped.values() for command in branch.commands())
        if not any(name.search(command.inner_text) and "propert" not in command.name for command in skipped):
            return False
    elif not path.endswith(".cu"):
        return any(text_search.commands_matching(project, r"\bLANGUAGE\b"))
    commands = (command for branch in evaluation.skipped.values() for command in branch.commands())
    if any(text_search.may_add_sources(command, path) for command in commands):
        return True
    removals = text_search.commands_matching(project, r"\b(?:REMOVE_ITEM|FILTER|HEADER_FILE_ONLY)\b|\$<.*\.cu\b")
    return any(removals) or evaluation.last_foreign_step >= 0


def misnamed_among_others(project: EvaluatedProject, trace: CMakeTrace) -> Iterator[tuple[Span, CMakeCompile]]:
    """For a flag that reaches some sources: each name beside theirs that is no file, with the source that it meant."""
    for write in trace.writes():
        command, directory = write.site.command, write.site.directory
        if write.place is not Place.SOURCE or write.site.callers or "DIRECTORY" in command.inner_text:
            continue
        names = [name for name in sources_named_by(command) if "$" not in name]
        for argument in (argument for argument in command.arguments if argument.span.text in names):
            path = directory.resolve(argument.text)
            if project.snapshot.files.exists(path):
                continue
            configs = {compile.config for compile in trace.compiles}
            lacking = [c for c in project.compiles() if c.config in configs and c.line.lacks(trace.word.text)]
            owners = {path, os.path.normpath(os.path.join(directory.binary_dir, argument.text))}
            meant = [compile for compile in likely_meant(path, lacking) if compile.folder == directory.source_dir]
            if meant and are_in_no_target(project, trace, owners):
                yield argument.span, meant[0]


def likely_meant(path: str, compiles: list[CMakeCompile]) -> list[CMakeCompile]:
    """The compiles of the one source that has this file's name, or nearly; none if there are several."""
    sources = {source for compile in compiles for source in compile.sources}
    alike = next(filter(None, _alike(path, sources)), set())
    if len(alike) != 1:
        return []
    return [compile.only_for(alike) for compile in compiles if not alike.isdisjoint(compile.sources)]


def _alike(path: str, sources: set[str]) -> Iterator[set[str]]:
    name, digits = os.path.basename(path), re.findall(r"\d", stem(path))
    yield {source for source in sources if os.path.basename(source) == name}
    near = {source for source in sources if near_miss(name, [os.path.basename(source)])}
    yield {source for source in near if re.findall(r"\d", stem(source)) == digits}
