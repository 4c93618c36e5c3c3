"""Questions about a project's whole text, including the parts that did not run."""

import os
import re
from collections.abc import Container, Iterator

from culens.model import heuristics
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Evaluation, Site
from culens.systems.cmake.own_files import cmake_files
from culens.systems.cmake.syntax import Command, parse
from culens.text.paths import stem
from culens.text.pattern import lazy
from culens.text.source import Source

_NEVER_MAKES_TARGETS = lazy(
    r"set\w*|unset|list|string|message|option|if|else\w*|end\w+|foreach|find_\w+|target_\w+|install"
    r"|add_(?:compile\w+|definitions|test|custom\w+)|\w+_directories|file|get_\w+|return"
)
_ONLY_TALKS = ("message", "mark_as_advanced", "add_feature_info", "cmake_print_variables")
_CLOSES_A_BRANCH = ("else", "endif")
_CHANGES_IN_PLACE = ("APPEND", "PREPEND", "INSERT", "REMOVE_ITEM", "REMOVE_DUPLICATES", "SORT")
_READS_A_COMPUTED_NAME = lazy(
    r"\$\{\w*\$\{|\bLISTS\s+[\w\"]*\$|\b(?:CACHE_)?VARIABLES\b|\b(?:JOIN|GET)\s+[\w\"]*\$|(?i:cmake_language)"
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


def is_read(project: EvaluatedProject, name: str, apart_from: Container[Command] = ()) -> bool:
    """Whether anything but a message or its own assignments could look at a variable, or at `ENV{name}`."""
    for command in commands_naming(project, name):
        if command not in apart_from and not _leads_nowhere(command, name):
            return True
    for source in sources_of(project):
        for before, after in re.findall(r"(\w*)\$\{\w+\}(\w*)(?=[}\s)])", source.text):
            fits = name.startswith(before) and name.endswith(after)
            if fits and _FEWEST_FIXED_LETTERS <= len(before + after) < len(name):
                return True
    return any(template and name in template.text for template in map(project.snapshot.files.read, _templates(project)))


def _leads_nowhere(command: Command, name: str) -> bool:
    """A message, an assignment to the variable, or a test that only chooses between those."""
    if command.name not in ("if", "elseif"):
        return command.name in (*_ONLY_TALKS, *_CLOSES_A_BRANCH) or assigned_by(command) == name
    tree = parse(command.source)
    following = tree.between(command.end, len(command.source.text))
    block = following[0].block if following else None
    if block is None or all(branch.head is not command for branch in block.branches):
        return False
    rest = (other for other in tree.between(command.end, block.end) if other.name not in ("if", "elseif"))
    return all(_leads_nowhere(other, name) and "_ERROR" not in other.inner_text for other in rest)


def assigned_by(command: Command) -> str:
    texts = [argument.text for argument in command.arguments[:2]]
    if command.name in ("set", "unset", "option", "cmake_dependent_option") and texts:
        return texts[0]
    if command.name in ("list", "string") and len(texts) == 2 and texts[0] in _CHANGES_IN_PLACE:
        return texts[1]
    return ""


def _templates(project: EvaluatedProject) -> set[str]:
    """Those that were configured, and those that a branch which did not run may name."""
    paths = {path for evaluation in project.evaluations for path in evaluation.templates}
    for command in commands_matching(project, r"(?i)\bconfigure_(?:package_config_)?file\b"):
        for argument in command.arguments[:1]:
            name = re.sub(r"^\$\{\w+\}/", "", argument.text)
            paths.update(os.path.join(folder, name) for folder in (os.path.dirname(command.source.path), project.root))
    return paths


def may_be_computed(project: EvaluatedProject, name: str) -> bool:
    """Whether the project reads variables by computed names, and could put this one together."""
    texts = [source.text for source in sources_of(project)]
    if not any(map(_READS_A_COMPUTED_NAME.search, texts)):
        return False
    if any(commands_matching(project, r"\b(?:CACHE_)?VARIABLES\b")):
        return True
    for word in {word for text in texts for word in re.findall(r"(?:\w|\$\{\w+\})+", text) if "$" in word}:
        fixed = re.split(r"(?:\$\{\w+\})+", word)
        is_one_reference = word.count("$") == 1 and not any(fixed)
        if not is_one_reference and re.fullmatch(".*".join(fixed), name):
            return True
    return False


def starting_files(project: EvaluatedProject) -> Iterator[Source]:
    """The scripts and the build instructions at its top."""
    files = project.snapshot.files
    names = filter(heuristics.may_start_a_build, files.listing(project.root).files)
    return filter(None, (files.read(os.path.join(project.root, name)) for name in names))


def is_passed_by_the_user(project: EvaluatedProject, name: str) -> bool:
    """Whether a script, the build instructions or a comment shows it with -D."""
    return any(re.search(rf"-D ?{name}\b", source.text) for source in (*starting_files(project), *sources_of(project)))


def may_add_sources(command: Command, path: str) -> bool:
    """Whether a command that did not run could bring a file into a target."""
    if "propert" in command.name and "SOURCES" not in command.inner_text:
        return False
    if re.search(rf"(?<!\w){re.escape(stem(path))}(?!\w)", command.inner_text):
        return True
    if command.name in ("add_library", "add_executable", "target_sources"):
        return any("$" in argument.text for argument in command.arguments[1:])
    if command.name in ("set", "list", "file"):
        return re.search(r"[}*]\.cu\b|\bGLOB|S(?:OU)?RC", command.inner_text, re.I) is not None
    return not _NEVER_MAKES_TARGETS.fullmatch(command.name)


def may_make_targets_after(evaluation: Evaluation, site: Site) -> bool:
    """Whether a branch that did not run, or outside code, could declare a target later on."""
    if evaluation.incomplete or evaluation.last_foreign_step > site.step:
        return True
    for skipped in evaluation.skipped.values():
        is_later = skipped.step >= site.step and skipped.directory.within(site.directory)
        if is_later and not all(_NEVER_MAKES_TARGETS.fullmatch(command.name) for command in skipped.commands()):
            return True
    return False
