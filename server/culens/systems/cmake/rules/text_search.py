"""Questions about a project's whole text, including the parts that did not run."""

import re
from collections.abc import Iterator

from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Evaluation, Site
from culens.systems.cmake.roots import cmake_files
from culens.systems.cmake.syntax import Command, parse
from culens.text.pattern import lazy
from culens.text.source import Source

_NEVER_MAKES_TARGETS = lazy(
    r"set\w*|unset|list|string|message|option|if|else\w*|end\w+|foreach|find_\w+|target_\w+|install"
    r"|add_(?:compile\w+|definitions|test|custom\w+)|\w+_directories|file|get_\w+|return"
)
_FEWEST_FIXED_LETTERS = 4
"""With fewer around it, a computed name such as `${a}_b` says too little about what it can be."""


def sources_of(project: EvaluatedProject) -> list[Source]:
    ran = [source for evaluation in project.evaluations for source in evaluation.sources.values()]
    others = map(project.snapshot.files.read, cmake_files(project.snapshot, project.root))
    return list(dict.fromkeys((*ran, *filter(None, others))))


def commands_matching(project: EvaluatedProject, pattern: str) -> Iterator[Command]:
    """Comments do not count."""
    for source in sources_of(project):
        for match in re.finditer(pattern, source.text):
            command = parse(source).command_at(match.start())
            if command and (match.start() < command.open or command.argument_at(match.start())):
                yield command


def commands_naming(project: EvaluatedProject, name: str) -> Iterator[Command]:
    return commands_matching(project, rf"(?<!\w){re.escape(name)}(?!\w)")


def is_read(project: EvaluatedProject, name: str) -> bool:
    """Whether anything but a message or its own assignments could look at a variable."""
    for command in commands_naming(project, name):
        if command.name not in ("message", "mark_as_advanced") and _assigned_by(command) != name:
            return True
    for source in sources_of(project):
        for before, after in re.findall(r"(\w*)\$\{\w+\}(\w*)(?=[}\s)])", source.text):
            fits = name.startswith(before) and name.endswith(after)
            if fits and _FEWEST_FIXED_LETTERS <= len(before + after) < len(name):
                return True
    paths = [path for evaluation in project.evaluations for path in evaluation.templates]
    return any(template and name in template.text for template in map(project.snapshot.files.read, paths))


def _assigned_by(command: Command) -> str:
    at = {"set": 0, "list": 1, "string": 1}.get(command.name)
    return command.arguments[at].text if at is not None and at < len(command.arguments) else ""


def may_make_targets_after(evaluation: Evaluation, site: Site) -> bool:
    """Whether a branch that did not run, or outside code, could declare a target later on."""
    if evaluation.incomplete or evaluation.last_foreign_step > site.step:
        return True
    for skipped in evaluation.skipped.values():
        is_later = skipped.step >= site.step and skipped.directory.within(site.directory)
        if is_later and not all(_NEVER_MAKES_TARGETS.fullmatch(command.name) for command in skipped.commands()):
            return True
    return False
