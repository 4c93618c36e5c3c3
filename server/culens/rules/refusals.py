"""Gives every reason why a command fails its finding, wherever the flag came from.

A rule words its own findings for the flags that it can point at and mend. What it leaves is reported from here, under
its name, so that no compile fails without a finding.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from culens.discovery.ownership import is_left_to_its_vendor
from culens.model import wording
from culens.model.change import Change, Respell
from culens.model.compile import Compile
from culens.model.finding import Finding, Severity
from culens.model.search import by_command_line
from culens.model.variant import Origin
from culens.queries.snapshot import Snapshot, query
from culens.text.source import Span
from culens.toolchain.refusal import Fault, Refusal
from culens.workspace.compiles import asked_compiles
from culens.workspace.projects import projects, statement_of

RULES = {
    Fault.MANGLED: "mangled-flag",
    Fault.MISSPELLED: "misspelled-flag",
    Fault.REMOVED: "removed-flag",
    Fault.CONFLICT: "incompatible-flags",
    Fault.OVERRIDDEN: "debug-overrides-lineinfo",
    Fault.ON_HOST: "flag-reaches-host-compiler",
    Fault.ARCHITECTURE: "unsupported-architecture",
    Fault.OTHER: "refused-flag",
}
_WITH_ANY_COMPILER = (Fault.ARCHITECTURE, Fault.CONFLICT)
"""A switch that culens tries may be meant to go with another compiler, whose options nvcc would not know."""


class _Failure(NamedTuple):
    refusal: Refusal
    words: tuple[Span, ...]
    """Where its options are written, the word most to blame first."""
    compiles: Sequence[Compile]


@query
def _failures(snapshot: Snapshot) -> Mapping[str, Sequence[_Failure]]:
    """By the rule that reports them."""
    builds = [build for project in projects(snapshot) for build in project.builds(snapshot)]
    judged = [compile for build in builds for compile in build.compiles]
    failing = dict.fromkeys(compile for compile in (*judged, *asked_compiles(snapshot)) if compile.line.refusals)
    found: dict[tuple[str, tuple[Span, ...] | str], tuple[Refusal, tuple[Span, ...], list[Compile]]] = {}
    for line, compiles in by_command_line(failing).items():
        for refusal in line.refusals:
            words = tuple(word for word in line.words_of(refusal) if _is_shown(snapshot, word))
            concerned = [compile for compile in compiles if _counts(refusal, words, compile)]
            if concerned:
                key = refusal.reason, words[:1] or concerned[0].project
                found.setdefault(key, (refusal, words, []))[2].extend(concerned)
    by_rule: dict[str, list[_Failure]] = {}
    for refusal, words, concerned in found.values():
        by_rule.setdefault(RULES[refusal.fault], []).append(_Failure(refusal, words, tuple(concerned)))
    return MappingProxyType({rule: tuple(failures) for rule, failures in by_rule.items()})


def _is_shown(snapshot: Snapshot, place: Span) -> bool:
    """False on the command line, in the environment and in vendored code."""
    return os.path.isabs(place.path) and not is_left_to_its_vendor(snapshot, place.path)


def _counts(refusal: Refusal, words: Sequence[Span], compile: Compile) -> bool:
    if compile.variant.origin is Origin.COMMENT:
        return not refusal.awaits_value  # a placeholder is what a comment is meant to have
    if compile.variant.asked_for:
        return True
    return bool(words) and refusal.fault in _WITH_ANY_COMPILER and not refusal.awaits_value


def unreported_refusals(snapshot: Snapshot, rule: str, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Findings for the refusals of a rule's kind that its own findings do not explain."""
    failures = _failures(snapshot).get(rule, ()) if rule in RULES.values() else ()
    if not failures:
        return
    shown = [finding for finding in findings if _is_shown(snapshot, finding.span)]
    statements = {statement_of(snapshot, finding.span) for finding in shown}
    # A flag is often mangled by another statement than the one that it is written in.
    changes = [change for finding in shown for change in finding.changes] if rule == RULES[Fault.MANGLED] else []
    mangled = {(compile.project, compile.target) for change in changes for compile in change.compiles}
    by_place: dict[Span, list[_Failure]] = {}
    for failure in failures:
        if any(statement_of(snapshot, word) in statements for word in failure.words):
            continue
        if not all((compile.project, compile.target) in mangled for compile in failure.compiles):
            by_place.setdefault(_place(snapshot, failure), []).append(failure)
    for place, own in by_place.items():
        yield _finding(snapshot, rule, place, own)


def _place(snapshot: Snapshot, failure: _Failure) -> Span:
    """The flag; or else what declares a target that it breaks; or else a source."""
    if failure.words:
        return failure.words[0]
    places = [compile.declared or Span.of_file(compile.sources[0]) for compile in failure.compiles]
    return next((place for place in places if _is_shown(snapshot, place)), places[0])


def _finding(snapshot: Snapshot, rule: str, place: Span, failures: list[_Failure]) -> Finding:
    failure = min(failures, key=lambda failure: failure.refusal.awaits_value)
    refusal, first = failure.refusal, failure.compiles[0]
    message = f"The build fails for {wording.scope(failure.compiles)}: {refusal.reason}."
    if not failure.words:
        message += _origin(snapshot, failure)
    if len(failures) > 1:
        others = len(failures) - 1
        message += " One more flag is refused too." if others == 1 else f" {others} more flags are refused too."
    is_a_hint = refusal.awaits_value or first.variant.origin is Origin.COMMENT
    severity = Severity.INFO if is_a_hint else Severity.ERROR
    return Finding(rule, severity, place, f"{message} {refusal.advice}.", _changes(place, failure))


def _origin(snapshot: Snapshot, failure: _Failure) -> str:
    """For a flag that is reported at another place than its own."""
    line = failure.compiles[0].line
    flags = [line.flags[option.value_at] for option in failure.refusal.options[:1]]
    if not flags or not flags[0].via:
        return ""
    word = flags[0].span
    source = f" ({snapshot.place(word)})" if word and not os.path.isabs(word.path) else ""
    return f" It comes through {flags[0].via}{source}."


def _changes(place: Span, failure: _Failure) -> tuple[Change, ...]:
    refusal = failure.refusal
    if not refusal.replacement or place.text != refusal.word or not failure.compiles[0].project:
        return ()
    title, names = f"Write {refusal.replacement}", tuple(option.name for option in refusal.options)
    return (Respell(title=title, compiles=failure.compiles, word=place, spelling=refusal.replacement, alters=names),)
