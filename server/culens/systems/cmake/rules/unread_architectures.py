"""Architectures that are written where the targets never look. Part of ignored-architecture."""

import re
from collections.abc import Iterator
from itertools import chain

from culens.model import wording
from culens.model.finding import Finding, Severity
from culens.systems.cmake.changes import MoveArchitectures
from culens.systems.cmake.channels import ARCHITECTURES, Kind, config_named_by, flags_variable
from culens.systems.cmake.compiles import CMakeBuild, CMakeCompile
from culens.systems.cmake.evaluated import EvaluatedProject
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.rules import unread
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.traces import TracedWrite
from culens.systems.cmake.uncertain import certain_part
from culens.text.pattern import lazy
from culens.text.spelling import listing
from culens.text.traced import marks_of
from culens.toolchain.outputs import single_architecture_phase
from culens.toolchain.toolkit import default_architecture

_VARIABLE = "CMAKE_CUDA_ARCHITECTURES"
_IN_FLAGS = lazy(
    r"(?:-arch|-code|-gpu-architecture|-gpu-code|\barch)[=\s;]+(?:(?:sm|compute)_(\d+[af]?)|(native|all(?:-major)?))\b"
)
_IN_A_LIST = lazy(r"(?<![^;])(\d+[af]?|native|all(?:-major)?)(?:-real|-virtual)?(?![^;])")
_LISTS = (_VARIABLE, ARCHITECTURES, "ENV{CUDAARCHS}")
_OPTIONS = ("-gencode", "-arch", "-code")


def findings(project: EvaluatedProject, rule: str) -> Iterator[Finding]:
    """One finding for each variable, at the first command that asks for something that is not built."""
    reported: set[tuple[str, str]] = set()
    for build in project.baseline_builds:
        evaluation = build.evaluation
        if evaluation.incomplete or _VARIABLE in dict(build.variant.defines):
            continue
        kinds = {compile.kind for compile in build.compiles}
        writes = [write for write in evaluation.writes if _may_be_unread(write, kinds)]
        for write in writes:
            names = [] if (write.name, write.owner) in reported else _added_by(write, writes)
            compiles = _left_without(build, write, names) if names else []
            if compiles and (reason := _why_unread(project, TracedWrite(write, evaluation), compiles)):
                reported.add((write.name, write.owner))
                more = {other: _added_by(other, writes) for other in writes if _goes_on(write, other)}
                names = list(dict.fromkeys(chain(names, *more.values())))
                commands = dict.fromkeys(other.site.command for other, added in more.items() if added)
                yield _finding(rule, write, list(commands), names, reason, compiles)


def _goes_on(first: Write, other: Write) -> bool:
    """Whether a later command adds to the same variable, under the same conditions."""
    one, two = first.site.command, other.site.command
    is_beside = one.source is two.source and one.block is two.block and one.start < two.start
    return is_beside and (other.name, other.owner) == (first.name, first.owner)


def _may_be_unread(write: Write, kinds: set[Kind]) -> bool:
    if write.place is Place.KEPT_CACHE:
        return False
    if write.place is Place.TARGET:
        return write.name == ARCHITECTURES and Kind.FINDCUDA in kinds
    if write.name.startswith("CUDA_NVCC_FLAGS"):
        return Kind.FINDCUDA not in kinds
    if write.name.startswith(("CMAKE_CUDA_FLAGS", _VARIABLE)):
        return Kind.NATIVE not in kinds
    return write.name.startswith("ENV{")


def _added_by(write: Write, writes: list[Write]) -> list[str]:
    """Less those that a later write takes out again."""
    last = next(other for other in reversed(writes) if (other.name, other.owner) == (write.name, write.owner))
    kept = set(_named_in(write.name, last.new)) if last.site.directory is write.site.directory else None
    before = set(_named_in(write.name, write.old))
    return [name for name in _named_in(write.name, write.new) if name not in before and (kept is None or name in kept)]


def _named_in(variable: str, value: str) -> list[str]:
    """The architectures in a value, as CMAKE_CUDA_ARCHITECTURES spells them."""
    if variable in _LISTS:
        return _IN_A_LIST.findall(certain_part(value))
    return list(dict.fromkeys(number or word for number, word in _IN_FLAGS.findall(certain_part(value))))


def _built_for(compile: CMakeCompile) -> list[str]:
    options = compile.line.meaning.named(*_OPTIONS)
    return _named_in("", " ".join(f"{option.name}={option.value}" for option in options))


def _left_without(build: CMakeBuild, write: Write, names: list[str]) -> list[CMakeCompile]:
    """The compiles that a write is about, if it is certain that none of them gets all these architectures."""
    config = config_named_by(write.name).upper()
    compiles = [c for c in build.compiles if c.is_in_scope_of(write) and config in ("", c.build_type.upper())]
    for compile in compiles:
        line, built = compile.line, _built_for(compile)
        is_vague = any(
            ("arch" in flag.text or "code" in flag.text) and (flag.guard or not flag.text.isascii())
            for flag in line.flags
        )
        if line.is_open or is_vague or compile.kind is Kind.CUSTOM or not all(name[0].isdigit() for name in built):
            return []
        if set(names) <= set(built or [default_architecture(line.meaning.toolkit)]):
            return []
        if write.name in _LISTS and "CUDA" in build.evaluation.languages and not _has_no_choice(compile):
            return []  # beside FindCUDA's flags, it is often there only to satisfy CMake
    return compiles


def _has_no_choice(compile: CMakeCompile) -> bool:
    """Whether the project and the user leave its architectures to the compiler."""
    flags = [compile.line.flag(option) for option in compile.line.meaning.named(*_OPTIONS)]
    return all(flag.via == ARCHITECTURES and not flag.marks for flag in flags)


def _why_unread(project: EvaluatedProject, store: TracedWrite, compiles: list[CMakeCompile]) -> str:
    if store.write.place is not Place.TARGET:
        return unread.why_unread(project, store, compiles)
    is_unread = all(compile.kind is Kind.FINDCUDA for compile in compiles)
    return f"FindCUDA's targets do not read {ARCHITECTURES}" if is_unread else ""


def _finding(
    rule: str, write: Write, following: list[Command], names: list[str], reason: str, compiles: list[CMakeCompile]
) -> Finding:
    command, first = write.site.command, compiles[0]
    own = [
        span
        for _, span in marks_of(write.new)
        if command.span.overlaps(span) and re.search("arch|code|^\\d", span.text)
    ]
    subject = wording.targets_are(compile.target for compile in compiles)
    built_for = listing(_built_for(first)) or "the compiler's default"
    title = f"Write it in {_VARIABLE if first.kind is Kind.NATIVE else flags_variable(first.kind)}"
    message = (
        f"This architecture setting never reaches nvcc: {reason}. "
        f"So {subject} built for {built_for}, and not for {listing(names)}. {title}."
    )
    phase = next(filter(None, (single_architecture_phase(compile.line.meaning) for compile in compiles)), None)
    if phase and len(names) > 1:
        message += f" A compile with {phase.name} can take only one of them."
    change = MoveArchitectures(
        title=title,
        compiles=compiles,
        write=write,
        following=following,
        architectures=names,
        replace_the_default=all(map(_has_no_choice, compiles)),
    )
    text = " ".join(each.inner_text for each in (command, *following))
    is_written_out = set(names) <= set(re.findall(r"\d+[af]?|native|all(?:-major)?", text))
    changes = (change,) if is_written_out else ()  # a fix must not freeze what a variable says
    return Finding(rule, Severity.WARNING, own[0] if own else command.name_span, message, changes)
