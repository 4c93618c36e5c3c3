"""The lines that close the report of a check."""

from collections import Counter
from collections.abc import Sequence

from culens.fixes.offering import FindingWithFixes, Fixed, is_fixed_automatically
from culens.model.finding import Severity
from culens.model.variant import Origin
from culens.queries.snapshot import Snapshot
from culens.report.places import looked_in
from culens.text.spelling import counted, listing
from culens.workspace.binaries import built
from culens.workspace.gaps import gaps
from culens.workspace.projects import cuda_switches, project_at, projects

_NOUNS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "hint"}


def closing_lines(
    snapshot: Snapshot, findings: Sequence[FindingWithFixes], fixed: Fixed | None, gate: str = ""
) -> list[str]:
    """`gate` is the answer of `--require`, which stands in for what a plain check has looked at."""
    lines = []
    if fixed and fixed.changes:
        files = listing(snapshot.name(source.path) for source in fixed.changes)
        lines.append(f"Fixed {counted(fixed.applied, 'finding')} in {files}.")
    levels = Counter(found.finding.severity for found in findings)
    counts = [counted(levels[level], noun) for level, noun in _NOUNS.items() if levels[level]]
    outcome = f"{listing(counts)} found" if counts else "No findings"
    if gate:
        lines.append(f"{outcome}. {gate}")
    elif checked := _what_was_checked(snapshot):
        lines += [f"{outcome}. {checked}", *_what_was_not_judged(snapshot)]
    elif gaps(snapshot):
        lines.append(f"{outcome}. No CUDA source or binary was judged." if counts else "Nothing was judged.")
        lines += _what_was_not_judged(snapshot)
    else:
        lines.append(f"{outcome}. No CUDA sources or binaries were found in {looked_in(snapshot)}.")
    return [*lines, *what_is_left(snapshot, findings, fixed)]


def what_is_left(snapshot: Snapshot, findings: Sequence[FindingWithFixes], fixed: Fixed | None) -> list[str]:
    """What would apply each fix that has not been applied."""
    lines, out_of_reach = [], fixed.out_of_reach if fixed else frozenset()
    fixes = [fixes[0] for finding, fixes, _ in findings if fixes and is_fixed_automatically(snapshot, finding)]
    within_reach = [fix for fix in fixes if out_of_reach.isdisjoint(edit.span.path for edit in fix.edits)]
    ways = Counter("--fix" if fix.safe else "--fix --unsafe-fixes" for fix in within_reach)
    if ways:
        lines.append(f"Can be fixed: {', '.join(f'{ways[way]} with {way}' for way in sorted(ways))}.")
    if len(fixes) > len(within_reach):
        names = listing(map(snapshot.name, sorted(out_of_reach)))
        lines.append(f"Not edited, as outside what was checked: {names}. Check a folder that holds the real file.")
    hints = [
        finding.rule for finding, _, _ in findings if finding.changes and not is_fixed_automatically(snapshot, finding)
    ]
    if fixed and hints:
        lines.append(f"A hint is fixed only if it is named: --select {','.join(dict.fromkeys(hints))}.")
    unproved = [found for found in findings if found.refusal and found.refusal.is_too_costly]
    if unproved:
        advice = "Run it again, or choose rules with --select" if fixed else "--diff and --fix take more time"
        lines.append(f"The fixes of {counted(len(unproved), 'finding')} took too long to prove. {advice}.")
    by_hand = [
        snapshot.place(finding.span) for finding, _, refusal in findings if refusal and not refusal.is_too_costly
    ]
    if fixed and by_hand:
        lines.append(f"No fix could be proved for {listing(by_hand)}: mend that by hand.")
    return lines


def _what_was_checked(snapshot: Snapshot) -> str:
    sources, binaries = _sources_checked(snapshot), built(snapshot).binaries
    if not binaries:
        return f"Checked {sources}; nothing is built yet." if sources else ""
    copies = sum(len(image.states) for binary in binaries for image in binary.images)
    held = f"{counted(copies, 'kernel copy', 'kernel copies')} in {counted(len(binaries), 'binary', 'binaries')}"
    return f"Checked {sources}, and {held}." if sources else f"Checked {held}."


def _sources_checked(snapshot: Snapshot) -> str:
    builds = [build for project in projects(snapshot) for build in project.builds(snapshot)]
    builds = [build for build in builds if build.compiles and build.variant.origin is not Origin.COMMENT]
    compiles = [compile for build in builds for compile in build.compiles]
    unjudged = {path for gap in gaps(snapshot) for path in gap.sources}
    sources = {source for compile in compiles for source in compile.sources} - unjudged
    if not sources:
        return ""
    text = counted(len(sources), "CUDA source")
    if configs := listing((build.config for build in builds if build.config), most=4):
        text += f" in {configs}"
    if builds and (switches := cuda_switches(snapshot, project_at(snapshot, builds[0].project))):
        text += f" with {switches}"
    return text


def _what_was_not_judged(snapshot: Snapshot) -> list[str]:
    """The ordinary gaps get their reason here, as they have no finding."""
    by_reason: dict[str, list[str]] = {}
    for gap in gaps(snapshot):
        reason = gap.message if gap.is_ordinary else ""
        part = snapshot.name(gap.span.path)
        names = (
            map(snapshot.name, gap.sources)
            if gap.sources
            else [f"what {snapshot.place(gap.span)} refers to" if gap.span.source.text else part]
        )
        by_reason.setdefault(reason, []).extend(names)
    return [f"Not judged: {listing(names)}. {reason}".rstrip() for reason, names in sorted(by_reason.items())]
