"""Applies edits, and finds them again between two versions of a text."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from culens.text.source import Edit, Source, Span


def _by_source(edits: Iterable[Edit]) -> dict[Source, list[Edit]]:
    """In the order of the text. Insertions at one offset keep their order."""
    found: dict[Source, list[Edit]] = {}
    for edit in edits:
        found.setdefault(edit.span.source, []).append(edit)
    return {source: sorted(own, key=lambda edit: (edit.span.start, edit.span.end)) for source, own in found.items()}


def overlap(edits: Iterable[Edit]) -> bool:
    return any(one.span.end > other.span.start for own in _by_source(edits).values() for one, other in pairwise(own))


def edited_texts(edits: Iterable[Edit]) -> dict[Source, Source]:
    """Each file before and after edits that do not overlap."""
    texts = {}
    for source, own in _by_source(edits).items():
        pieces, done = [], 0
        for span, text in own:
            pieces += [source.text[done : span.start], text]
            done = span.end
        texts[source] = Source(source.path, "".join(pieces) + source.text[done:])
    return texts


def edits_between(old: Source, new: Source) -> Iterator[Edit]:
    """Of whole lines."""
    from difflib import SequenceMatcher

    before, after = (source.text.splitlines(keepends=True) for source in (old, new))
    offsets = [0, *accumulate(map(len, before))]
    for tag, first, last, start, end in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            yield Edit(Span(old, offsets[first], offsets[last]), "".join(after[start:end]))


def lines_of(edits: Iterable[Edit]) -> set[tuple[Source, int]]:
    """Those that the edits touch."""
    return {(span.source, line) for span, _ in edits for line in range(span.line, span.last_line + 1)}
