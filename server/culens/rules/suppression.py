"""`# culens: ignore[rule]`, and `//` for it in CUDA sources."""

from __future__ import annotations

import re
from typing import NamedTuple

from culens.cmake.syntax import parse
from culens.rules.finding import Finding, Fix
from culens.rules.support import edits
from culens.text.paths import is_cmake, is_code
from culens.text.pattern import lazy
from culens.text.source import Edit, Source, Span

_COMMENT = lazy(r"culens:[ \t]*ignore\b(?:\[([^\]\n]*)\])?")
_BLANK_OR_COMMENT = lazy(r"\s*(?:#.*|//.*|template\s*<.*>\s*)?")


class Suppression(NamedTuple):
    comment: Span
    rules: tuple[str, ...]
    """Empty for all."""
    covered: list[Span]


def suppressions(source: Source) -> list[Suppression]:
    found = []
    for match in _COMMENT.finditer(source.text):
        number = source.position(match.start())[0]
        line = source.line_span(number)
        before = source.text[line.start : match.start()]
        if "#" in before or "//" in before or "*" in before:
            covered = [line, _below(source, number)] if re.fullmatch(r"\s*(?:#|//|/?\*).*", before) else [line]
            found.append(
                Suppression(Span(source, *match.span()), tuple(re.findall(r"[\w-]+", match[1] or "")), covered)
            )
    return found


def _below(source: Source, number: int) -> Span:
    """The command that starts after a comment, or else the next line."""
    following = line = source.line_span(number + 1)
    while line.end < len(source.text) and _BLANK_OR_COMMENT.fullmatch(line.text):
        number += 1
        line = source.line_span(number + 1)
    command = parse(source).command_at(line.end - len(line.text.lstrip())) if is_cmake(source.path) else None
    return Span(source, following.start, command.end if command and command.start >= line.start else line.end)


def is_suppressed(finding: Finding) -> bool:
    return any(
        (not rules or finding.rule in rules) and any(span.start <= finding.span.start <= span.end for span in covered)
        for _, rules, covered in finding.span.source.derived(suppressions)
    )


def ignoring(finding: Finding) -> Fix | None:
    """A comment on a line of its own, since the finding's line may lie inside a string."""
    span, source = finding.span, finding.span.source
    if not source.text or not (is_cmake(span.path) or is_code(span.path)):
        return None
    command = edits.command_of(span)
    start = source.line_span((command.span if command else span).line - 1).start
    first = Span(
        source, start + len(source.text[start : span.end]) - len(source.text[start : span.end].lstrip()), span.end
    )
    comment = f"{edits.indentation(first)}{'#' if is_cmake(span.path) else '//'} culens: ignore[{finding.rule}]"
    return Fix(
        f"Ignore {finding.rule} on this line", (Edit(Span(source, start, start), comment + source.newline),), True
    )
