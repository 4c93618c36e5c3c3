"""Finds the options that turn CUDA on, and those that guard a debug or profiling flag."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator

from culens.model import heuristics
from culens.model.variant import SOME_PATH, SOME_VALUE, Define
from culens.systems.cmake.conditions import BINARY, UNARY, is_false, is_true
from culens.systems.cmake.evaluation import Directory, Evaluation, SkippedBranch
from culens.systems.cmake.syntax import NO_COMMAND, Command, parse
from culens.systems.cmake.uncertain import is_certain
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.toolchain.words import watched_in, watched_offsets

_NAME = lazy(r"([A-Za-z]\w*|\$\{(?:CMAKE_)?PROJECT_NAME\}\w+)|\$\{([A-Za-z]\w*)\}")
_PROJECT_NAME = lazy(r"\$\{((?:CMAKE_)?PROJECT_NAME)\}")
_NAMES_A_LANGUAGE = lazy(r"(?:(?i:enable_language)\s*\(|\bLANGUAGES\s)[\w\s\"]*\$\{(\w+)\}")
_NOT_A_SWITCH = lazy(
    r"NOT|AND|OR|WIN32|WIN64|WINCE|UNIX|APPLE|LINUX|BSD|ANDROID|IOS|CYGWIN|MINGW|MSYS|XCODE|EMSCRIPTEN|QNX"
    r"|MSVC\w*|CMAKE_\w+|PROJECT_\w+|ARG\w*|\w+_FOUND|\w+_VERSION\w*"
)
_IN_AN_EXPRESSION = lazy(r"\$<BOOL:\$\{(\w+)\}>")
_NAMES_CONFIGS = lazy(
    r"""\$<CONFIG:([\w,]+)> | \$<STREQUAL:\$<CONFIG>,(\w+)>
      | CMAKE_BUILD_TYPE\}?"?\s+STREQUAL\s+"?(\w+) | "(\w+)"\s+STREQUAL\s+"?(?:\$\{)?CMAKE_BUILD_TYPE\b
      | CMAKE_BUILD_TYPE\}?"?\s+MATCHES\s+"?[\w|^(]*?(MinSizeRel)""",
    re.X,
)
_CUDA_AS_A_WORD = lazy(r"(?i)(?<![\w/.-])cuda(?![\w/.-])")
_ONLY_TALKS = ("message", "option", "execute_process", "add_test", "externalproject_add", "if", "elseif")
_ENABLES_CUDA = lazy(r"(?:enable_language|find_package|check_language)\s*\(\s*CUDA|\.cu\b", re.I)


def flags_between(source: Source, start: int, end: int) -> list[Span]:
    """The debug and profiling flags that the commands in a range name."""
    offsets, found = source.derived(watched_offsets), []
    for offset in offsets[bisect_left(offsets, start) : bisect_left(offsets, end)]:
        command = parse(source).command_at(offset)
        argument = command.argument_at(offset) if command and command.name not in _ONLY_TALKS else None
        parts = [part for part in argument.template if isinstance(part, str)] if argument else []
        found += [word for part in parts for word in watched_in(part) if word.holds(offset)]
    return found


def configs_guarding_flags(source: Source) -> list[str]:
    """The configurations that a file names in a command with a debug flag, or in a condition around one."""
    names: dict[str, None] = {}
    for word in flags_between(source, 0, len(source.text)):
        command = parse(source).command_at(word.start)
        heads = [branch.head for block in command.enclosing() for branch in block.branches] if command else []
        for text in (own.inner_text for own in (command, *heads) if own):
            for groups in _NAMES_CONFIGS.findall(text):
                names |= dict.fromkeys(re.findall(r"\w+", "".join(groups)))
    return list(names)


def flags_in(skipped: SkippedBranch) -> list[Span]:
    return flags_between(skipped.block.head.source, *skipped.block.extent(skipped.branch))


def _functions_with_flags(source: Source) -> set[str]:
    commands = [parse(source).command_at(offset) for offset in source.derived(watched_offsets)]
    blocks = [block for command in commands if command for block in command.enclosing()]
    return {b.head.arguments[0].text.lower() for b in blocks if b.name in ("function", "macro") and b.head.arguments}


def with_project_name(evaluation: Evaluation, directory: Directory, text: str) -> str:
    """Projects often name their switches like `${PROJECT_NAME}_PROFILE`."""
    return _PROJECT_NAME.sub(lambda match: evaluation.final(directory, match[1]), text)


def _flips(evaluation: Evaluation, skip: SkippedBranch) -> Iterator[Define]:
    """The ways to change the tests that kept a branch from running."""
    for branch in skip.block.branches[: skip.branch + 1]:
        for written, value in _tested_by(branch.head):
            name = with_project_name(evaluation, skip.directory, written)
            yield from _flip(evaluation, name, branch.head, value)
            for original in _copied_into(name, branch.head) if value else ():
                yield from _flip(evaluation, original, branch.head, value)


def _copied_into(name: str, test: Command) -> list[str]:
    """The variables that a file copies into this one before a test, in another letter case or as they are."""
    converted = rf'(?i:string)\s*\(\s*(?:TOUPPER|TOLOWER|STRIP)\s+"?\$\{{(\w+)\}}"?\s+{re.escape(name)}\s*\)'
    copied = rf'(?i:set)\s*\(\s*{re.escape(name)}\s+"?\$\{{(\w+)\}}"?\s*\)'
    return [match[1] or match[2] for match in re.finditer(f"{converted}|{copied}", test.source.text[: test.start])]


def _tested_by(head: Command) -> Iterator[tuple[str, str]]:
    """The variables of an `if`, each with the value that it is compared with, if any."""
    texts = [argument.text for argument in head.arguments]
    for at, text in enumerate(texts):
        before, after = texts[at - 1] if at else "", texts[at + 1 : at + 3]
        match = _NAME.fullmatch(text)
        name = (match[1] or match[2]) if match else ""
        if name and before == "IN_LIST" and (item := _literal_item(head, at - 2)):
            yield name, item
        if not name or name in BINARY or name in UNARY or before in BINARY or before in UNARY - {"DEFINED"}:
            continue
        if after[:1] in (["STREQUAL"], ["MATCHES"], ["EQUAL"]) and re.fullmatch(r"\w+", after[-1]):
            yield name, after[-1]
        elif not after or after[0] not in BINARY:
            yield name, ""


def _literal_item(head: Command, at: int) -> str:
    """What `IN_LIST` looks for, if it is no variable."""
    argument = head.arguments[at]
    is_literal = argument.quoted or argument.text.islower() or argument.text == "CUDA"
    return argument.text if is_literal and re.fullmatch(r"\w+", argument.text) else ""


def _flip(evaluation: Evaluation, name: str, where: Command, wanted: str = "") -> Iterator[Define]:
    current = evaluation.cache.get(name)
    if _NOT_A_SWITCH.fullmatch(name) or name in dict(evaluation.variant.defines):
        return
    if current is None:
        assigned = re.search(rf"(?i:set|foreach|function|macro)\s*\((?:\s*|[^()]*\s){name}[\s)]", where.source.text)
        if name.isupper() and not assigned and name not in evaluation.root.variables:
            yield name, wanted or "ON"
    elif name in evaluation.declared and is_certain(current):
        if wanted:
            if wanted != current:
                yield name, wanted
        elif is_true(current):
            yield name, "OFF"
        elif is_false(current):
            yield name, "ON"


def flag_switches(evaluation: Evaluation) -> Iterator[Define]:
    helpers = {name for source in evaluation.sources.values() for name in source.derived(_functions_with_flags)}
    for skip in evaluation.skipped.values():
        calls_helper = helpers and any(command.name in helpers for command in skip.commands())
        if calls_helper or flags_in(skip):
            yield from _flips(evaluation, skip)
    for command in {write.site.command: None for write in evaluation.writes}:
        if flags_between(command.source, command.start, command.end):
            for name in _IN_AN_EXPRESSION.findall(command.inner_text):
                yield from _flip(evaluation, name, command)


def _tests_in(source: Source) -> dict[tuple[str, str], Command]:
    """Each variable that a file tests, with the value that it is compared with; and a command that does so."""
    tests: dict[tuple[str, str], Command] = {}
    for command in parse(source).commands:
        if command.name in ("if", "elseif"):
            tests |= dict.fromkeys(_tested_by(command), command)
        elif "$<BOOL:" in command.inner_text:
            tests |= {(name, ""): command for name in _IN_AN_EXPRESSION.findall(command.inner_text)}
    return tests


def all_switches(evaluation: Evaluation, known: Container[str] = ()) -> list[Define]:
    """Every way to change one switch that is not among the known ones, whatever it guards."""
    tests = {(name, ""): NO_COMMAND for name, (kind, _) in evaluation.declared.items() if kind == "BOOL"}
    for source in evaluation.sources.values():
        tests |= source.derived(_tests_in)
    each = ((with_project_name(evaluation, evaluation.root, name), value, at) for (name, value), at in tests.items())
    new = [(name, value, command) for name, value, command in each if name not in known]
    return list(dict.fromkeys(flip for name, value, command in new for flip in _flip(evaluation, name, command, value)))


def branches_with_cuda(evaluation: Evaluation) -> list[SkippedBranch]:
    """Those that did not run, and would turn CUDA on."""
    found = []
    for skip in evaluation.skipped.values():
        head = skip.block.branches[skip.branch].head
        chooses_cuda = re.search(r'(?i)(?:STREQUAL|MATCHES)\s+"?\^?cuda\b|"?cuda"?\s+IN_LIST', head.inner_text)
        if chooses_cuda or _ENABLES_CUDA.search(head.source.text, *skip.block.extent(skip.branch)):
            found.append(skip)
    return found


def _paths_and_names(evaluation: Evaluation, skip: SkippedBranch) -> Iterator[Define]:
    """For the variables in a condition that are empty, and that the user is meant to fill in."""
    given = dict(evaluation.variant.defines)
    for branch in skip.block.branches[: skip.branch + 1]:
        text = branch.head.inner_text
        for name in dict.fromkeys(re.findall(r"(?<![\w/])(?<!ENV\{)[A-Za-z]\w*", text)):
            kind, _ = evaluation.declared.get(name, ("", ""))
            is_empty = not evaluation.final(skip.directory, name) and name not in given
            if not is_empty or name in BINARY or name in UNARY or _NOT_A_SWITCH.fullmatch(name):
                continue
            if kind in ("PATH", "FILEPATH") or heuristics.is_named_like_a_path(name):
                yield name, SOME_PATH
            elif kind == "STRING" and '""' in text:
                yield name, SOME_VALUE


def _choices_of_cuda(evaluation: Evaluation) -> Iterator[Define]:
    """For a string such as GPU_BACKEND, whose declaration lists CUDA among its values; or one that names a language."""
    given = dict(evaluation.variant.defines)
    strings = {name for name, (kind, _) in evaluation.declared.items() if kind == "STRING" and name not in given}
    for source in evaluation.sources.values() if strings else ():
        yield from ((name, "CUDA") for name in _NAMES_A_LANGUAGE.findall(source.text) if name in strings)
        for command in parse(source).commands:
            if command.name not in ("if", "elseif", "message") and (word := _CUDA_AS_A_WORD.search(command.inner_text)):
                for argument in command.arguments[:2]:
                    if argument.text in strings and heuristics.may_choose_a_backend(argument.text):
                        yield argument.text, word[0]


def cuda_switches(evaluation: Evaluation) -> list[Define]:
    """The likeliest first."""
    guarding = [switch for skip in branches_with_cuda(evaluation) for switch in _flips(evaluation, skip)]
    guarding += [switch for skip in branches_with_cuda(evaluation) for switch in _paths_and_names(evaluation, skip)]
    named = [
        switch for name in evaluation.declared for switch in _flip(evaluation, name, NO_COMMAND) if switch[1] == "ON"
    ]
    paths = {name for name, value in guarding if value == SOME_PATH}
    guarding = [(name, value) for name, value in guarding if name not in paths or value == SOME_PATH]
    candidates = dict.fromkeys(
        guarding + [switch for switch in named if heuristics.sounds_like_cuda(switch[0]) and switch[0] not in paths]
    )
    candidates |= dict.fromkeys(_choices_of_cuda(evaluation))
    return sorted(
        candidates, key=lambda s: (not heuristics.sounds_like_cuda("=".join(s)), s not in guarding, len(s[0]))
    )
