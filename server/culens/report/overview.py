"""The builds and kernels of a workspace as plain data, for an editor's status bar and lists."""

from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from culens.cuda.scan import Function
from culens.queries.snapshot import Snapshot, query
from culens.report.hints import label_of
from culens.text.spelling import listing
from culens.workspace.binaries import BuildKey, build_label, built
from culens.workspace.code import kernels_in, sources_with_kernels
from culens.workspace.freshness import staleness
from culens.workspace.leading import builds_in_order
from culens.workspace.matching import Match
from culens.workspace.verdicts import Verdict, answer_of, verdict_for


@query
def _verdicts_in(snapshot: Snapshot, path: str) -> Mapping[Function, Verdict]:
    kernels = [kernel for named in kernels_in(snapshot, path).values() for kernel in named]
    kernels.sort(key=lambda kernel: kernel.name_span.start)
    return MappingProxyType({kernel: verdict_for(snapshot, [kernel]) for kernel in kernels})


def status(snapshot: Snapshot) -> dict[str, Any]:
    """It counts the kernels that `kernels_by_file` lists. One has line info if all its copies do."""
    verdicts = [v for source in sources_with_kernels(snapshot) for v in _verdicts_in(snapshot, source.path).values()]
    order = builds_in_order(snapshot)
    leading = {*order[:1], *(match.binary.build for verdict in verdicts for match in verdict.leading)}
    answers: dict[BuildKey, Counter[str]] = {key: Counter() for key in order}
    for verdict in verdicts:
        for key, matches in _by_build(verdict).items():
            answers[key][answer_of(matches)] += 1
    stale = {binary.build for binary in built(snapshot).binaries if staleness(snapshot, binary.path)}
    builds = [
        {
            "label": build_label(snapshot, key),
            "path": key.path,
            "config": key.config,
            "leads": key in leading,
            "kernels": answers[key].total(),
            "withLineInfo": answers[key]["yes"],
            "outOfDate": key in stale,
        }
        for key in order
    ]
    return {
        "folder": snapshot.base,
        "pending": built(snapshot).pending,
        "label": listing((build_label(snapshot, key) for key in order if key in leading), most=1),
        "kernels": len(verdicts),
        "withLineInfo": sum(verdict.answer == "yes" for verdict in verdicts),
        "outOfDate": not stale.isdisjoint(leading),
        "builds": builds,
    }


def _by_build(verdict: Verdict) -> dict[BuildKey, list[Match]]:
    found = {key: list(matches) for key, matches in verdict.by_other_build.items()}
    for match in verdict.leading:
        found.setdefault(match.binary.build, []).append(match)
    return found


def kernels_by_file(snapshot: Snapshot) -> list[dict[str, Any]]:
    files = []
    for source in sorted(sources_with_kernels(snapshot), key=lambda source: source.path):
        verdicts = _verdicts_in(snapshot, source.path)
        rows = [
            {
                "name": kernel.name,
                "title": title,
                "line": kernel.name_span.line,
                "column": source.position(kernel.name_span.start)[1] + 1,
                "verdict": verdict.answer,
                "label": label_of(snapshot, verdict),
            }
            for (kernel, verdict), title in zip(verdicts.items(), _titles(list(verdicts)), strict=True)
        ]
        files.append({"path": source.path, "name": snapshot.name(source.path), "kernels": rows})
    return files


def _titles(kernels: Sequence[Function]) -> list[str]:
    """The qualified name; with the parameters, and then the line, only where it takes those to tell two apart."""
    titles = ["::".join((*kernel.scope, kernel.name)) + kernel.specialisation for kernel in kernels]
    parameters = [f"({' '.join(', '.join(kernel.parameters).split())})" for kernel in kernels]
    lines = [f", line {kernel.name_span.line}" for kernel in kernels]
    for details in (parameters, lines):
        counts = Counter(titles)
        titles = [title + more if counts[title] > 1 else title for title, more in zip(titles, details, strict=True)]
    return titles
