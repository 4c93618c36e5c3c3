"""The condition that guards a flag cannot hold.

Level: warning.

It names a near-miss of an option, a configuration, a language (`cuda`) or a compiler id (`NVCC`; the id is `NVIDIA`).
Or it tests `CMAKE_BUILD_TYPE`, while a preset or build tree uses a multi-config generator, which never sets it.

A switch that is simply undeclared is no fault: `-D` can set it.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:cuda>:-lineinfo>)
```

The fix corrects the name. It is safe if only `-lineinfo` is guarded.

```cmake
add_library(kernels kernel.cu)
target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
```
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from culens.cmake import genex
from culens.cmake.fates import Fates
from culens.cmake.model import Skip
from culens.cmake.project import STANDARD_CONFIGS, Project
from culens.cmake.switches import flags_between
from culens.cmake.syntax import Command, parse
from culens.rules.finding import Finding, Fix, Related, Severity
from culens.rules.support import edits, remedies, survey, wording
from culens.text.pattern import lazy
from culens.text.source import Edit, Span
from culens.text.spelling import near_miss, squashed
from culens.text.traced import marks_of
from culens.toolchain.options import DEBUG_OR_LINES, LINE_INFO
from culens.workspace.projects import fates
from culens.workspace.snapshot import Snapshot

NAME = "dead-condition"
_TEST = lazy(r"\$<(COMPILE_LANGUAGE|COMPILE_LANG_AND_ID|CUDA_COMPILER_ID|CONFIG|STREQUAL:\$<CONFIG>)[:,]([\w,]+)>")

Slip = tuple[str, str, str]
"""What was written, what was meant, and why the former cannot hold."""


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project, known in fates(snapshot).items():
        if project.compiles:
            yield from _in_expressions(snapshot, known)
            skips = {head: skip for evaluation in project.evaluations for head, skip in evaluation.skipped.items()}
            for skip in skips.values():
                if words := _guarded(skip):
                    yield from _in_if(snapshot, known, skip, words)
            yield from _under_multi_config(known)


def _guarded(skip: Skip) -> list[Span]:
    words = flags_between(skip.block.head.source, *skip.block.extent(skip.branch))
    return [word for word in words if word.text in DEBUG_OR_LINES]


def _finding(command: Command, slip: Slip, word: Span, only_lines: bool) -> Iterator[Finding]:
    written, meant, reason = slip
    places = re.finditer(rf"(?<!\w){re.escape(written)}(?!\w)", command.inner_text)
    spans = [Span(command.source, command.open + match.start(), command.open + match.end()) for match in places]
    if span := max(
        (span for span in spans if span.start < word.start), default=None, key=lambda span: span.start
    ) or next(iter(spans), None):
        message = (
            f"This condition never holds: {reason}. {word.text} is not given, so {wording.cost_of_missing(word.text)}. "
            f"Write {meant}."
        )
        fix = Fix(f"Write {meant}", (Edit(span, meant),), safe=only_lines)
        yield Finding(NAME, Severity.WARNING, span, message, (fix,), (Related(word, "the flag that it guards"),))


def _config_slip(project: Project, name: str, exact: bool) -> Slip | None:
    configs = [*project.configs, *STANDARD_CONFIGS]
    if name in configs or (not exact and name.upper() in map(str.upper, configs)):
        return None
    meant = near_miss(name, configs) or {"RELWITHDEBUGINFO": "RelWithDebInfo"}.get(name.upper())
    if meant is None:
        return None
    by_case = meant.upper() == name.upper()
    return (
        name,
        meant,
        f"the comparison minds case, and the configuration is spelled {meant}"
        if by_case
        else f"no configuration is called {name}",
    )


def _compiler_slip(names: list[str]) -> Slip | None:
    wrong = next((name for name in names if name.upper() in ("NVCC", "NVIDIA", "CUDA")), None)
    return (wrong, "NVIDIA", "nvcc's compiler id is NVIDIA") if wrong and "NVIDIA" not in names else None


def _option_slip(snapshot: Snapshot, project: Project, name: str) -> Slip | None:
    first = project.first
    if name in first.cache or name in first.declared or name in first.root.variables:
        return None
    options = [other for other, (kind, _) in first.declared.items() if kind == "BOOL"]
    meant = near_miss(name, [*options, "CMAKE_BUILD_TYPE"])
    if meant is None or re.sub(r"\D", "", meant) != re.sub(r"\D", "", name):
        return None
    uses = survey.commands_matching(snapshot, project, rf"(?<!\w){re.escape(name)}(?!\w)")
    assigned = any(
        c.name not in ("if", "elseif", "endif", "else") and any(a.text == name for a in c.arguments) for c in uses
    )
    if assigned or (squashed(meant) != squashed(name) and meant in options and _is_tested(snapshot, project, meant)):
        return None
    return name, meant, f"nothing sets {name}; the {'option' if meant in options else 'variable'} is called {meant}"


def _is_tested(snapshot: Snapshot, project: Project, name: str) -> bool:
    return any(c.name in ("if", "elseif") for c in survey.commands_matching(snapshot, project, rf"(?<!\w){name}(?!\w)"))


def _expression_slip(project: Project, kind: str, names: list[str]) -> Slip | None:
    if kind.startswith("COMPILE_LANG"):
        languages = names[:1] if kind.endswith("ID") else names
        if "CUDA" not in languages:
            wrong = next((name for name in languages if name.upper() in ("CUDA", "CU", "NVCC")), None)
            return (wrong, "CUDA", "the language is called CUDA, in capitals") if wrong else None
    if kind.endswith("_ID"):
        return _compiler_slip(names[kind.startswith("COMPILE") :])
    return (
        None
        if kind == "COMPILE_LANGUAGE"
        else next(filter(None, (_config_slip(project, n, kind != "CONFIG") for n in names)), None)
    )


def _in_expressions(snapshot: Snapshot, known: Fates) -> Iterator[Finding]:
    project = known.project
    for fate in known.by_word.values():
        word = fate.word
        for write in fate.way() if word.text in DEBUG_OR_LINES and not fate.really_reached else ():
            command, at = write.site.command, next(at for at, span in marks_of(write.new) if span == word)
            around = genex.expressions_around(write.new, at) or genex.expressions_around(
                command.span.text, word.start - command.start
            )
            text = write.new if genex.expressions_around(write.new, at) else command.span.text
            guard = text[around[0].start : at if text is write.new else word.start - command.start] if around else ""
            slips = [
                _expression_slip(project, kind, names.split(","))
                for kind, names in _TEST.findall(guard)
                if "$<NOT:" not in guard
            ]
            slips += [
                _option_slip(snapshot, project, name)
                for name in re.findall(r"\$<BOOL:\$\{(\w+)\}>", command.inner_text)
                if guard
            ]
            if slip := next(filter(None, slips), None):
                yield from _finding(command, slip, word, word.text in LINE_INFO and guard.endswith(":"))


def _is_spelled_so_elsewhere(snapshot: Snapshot, project: Project, name: str) -> bool:
    """A project whose scripts or manual pass `DEBUG` means it."""
    paths = [
        os.path.join(project.root, entry) for entry, is_folder in snapshot.files.entries(project.root) if not is_folder
    ]
    sources = [
        snapshot.files.read(p) for p in paths if p.endswith((".sh", ".md", ".txt", ".rst", ".bat", ".py", "Makefile"))
    ]
    pattern = re.compile(rf"(?:BUILD_TYPE[=: ]+(?:STRING=)?|STRINGS[^)]*?)[\"']?\b{name}\b")
    return any(source and pattern.search(source.text) for source in (*sources, *survey.sources_of(snapshot, project)))


def _in_if(snapshot: Snapshot, known: Fates, skip: Skip, words: list[Span]) -> Iterator[Finding]:
    project, head = known.project, skip.block.branches[skip.branch].head
    fates_of_words = [known.by_word.get(word) for word in words]
    if any(
        fate and fate.stores and not all(event.evaluation.variant.tried for event in fate.stores)
        for fate in fates_of_words
    ):
        return
    texts = [re.sub(r"^\$\{(\w+)\}$", r"\1", argument.text) for argument in head.arguments]
    if "OR" in texts or "NOT" in texts:
        return
    slips = [
        _option_slip(snapshot, project, text)
        for at, text in enumerate(texts)
        if text.isidentifier() and texts[at - 1 : at] not in (["STREQUAL"], ["MATCHES"])
    ]
    for subject, test, value in zip(texts, texts[1:], texts[2:], strict=False):
        if subject == "CMAKE_BUILD_TYPE" and test == "EQUAL":
            slips.append((test, "STREQUAL", "EQUAL compares numbers"))
        elif test in ("STREQUAL", "MATCHES") and value.isidentifier():
            is_part = test == "MATCHES" and any(value in config for config in STANDARD_CONFIGS)
            if subject == "CMAKE_BUILD_TYPE" and not is_part and not _is_spelled_so_elsewhere(snapshot, project, value):
                slips.append(_config_slip(project, value, exact=True))
            elif subject == "CMAKE_CUDA_COMPILER_ID":
                slips.append(_compiler_slip([value]))
    body = parse(head.source).between(*skip.block.extent(skip.branch))
    only_lines = len(body) == 1 and re.findall(r"(?<![\w-])-[\w-]+", body[0].inner_text) in (
        ["-lineinfo"],
        ["--generate-line-info"],
    )
    if slip := next(filter(None, slips), None):
        yield from _finding(head, slip, words[0], only_lines)


def _under_multi_config(known: Fates) -> Iterator[Finding]:
    for build in known.project.judged:
        for head, skip in build.evaluation.skipped.items() if build.variant.multi_config else ():
            test = re.fullmatch(
                r'\s*"?(?:\$\{)?CMAKE_BUILD_TYPE\}?"?\s+(?:STREQUAL|MATCHES)\s+"?(\w+)"?\s*', head.inner_text
            )
            words = _guarded(skip) if test and test[1] == build.config else []
            victims = [
                c
                for c in build.compiles
                if words and c.site.directory.within(skip.directory) and c.line.lacks(words[0].text)
            ]
            if victims:
                message = (
                    f"The {build.variant.generator} generator never sets CMAKE_BUILD_TYPE, "
                    f"so {wording.scope(victims)} does "
                    f"not get {words[0].text}. Use {remedies.flags_variable(victims[0].system, build.config)} or "
                    f"$<CONFIG:{build.config}>."
                )
                yield Finding(
                    NAME,
                    Severity.WARNING,
                    head.arguments[0].span,
                    message,
                    _per_config(known, skip, words[0], build.config),
                )


def _per_config(known: Fates, skip: Skip, word: Span, config: str) -> tuple[Fix, ...]:
    """Takes the flag out of the `if`, and gives it by configuration after it."""
    fate, command, block = known.of(word), edits.command_of(word), skip.block
    write = next((write for write in fate.way() if write.site.command is command), None)
    if command is None or write is None or command.block is not block or write.site.local:
        return ()
    if write.name in ("CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS"):
        line = edits.append(f"{write.name}_{config.upper()}", word.text, command)
    elif write.name == "COMPILE_OPTIONS" and write.owner and command.name.startswith("target"):
        line = remedies.target_options(
            command.arguments[0].span.text, word.text, remedies.in_configs([config]).expression, command
        )
    else:
        return ()
    alone = (
        len(block.branches) == 1
        and block.branches[0].body == [command]
        and edits.does_nothing(edits.without(command, [word]))
    )
    changes = (
        [edits.replace(block.span, [line])]
        if alone
        else [*edits.remove([word]), edits.insert_after(block.span, [line])]
    )
    return (Fix(f"Give {word.text} by configuration", tuple(changes), safe=word.text in LINE_INFO),)
