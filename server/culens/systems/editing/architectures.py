"""Respells and drops the architectures that nvcc refuses."""

from collections.abc import Callable, Iterator, Sequence

from culens import limits
from culens.model.change import DropArchitectures, Proposal, RefusedArchitecture, RespellArchitectures
from culens.text.pattern import lazy
from culens.text.source import Edit, Span
from culens.text.spelling import listing
from culens.toolchain.command_line import Route
from culens.toolchain.toolkit import nearest_accepted

_NUMBER = lazy(r"(?<!\d)(\d{1,2})\.?(\d)([af]?)(?!\d)")
_OPTION_AND_VALUE = lazy(r"""[\w-]+(=|"?[\s;]+"?)(?:\\+"|[\w=,\[\]]|(?<==)"[\w,]+"|(?<==)'[\w,]+')+""")


def plain_numbers(text: str) -> list[str]:
    """['86', '90a'] for 'sm_86, 9.0a'."""
    return ["".join(parts) for parts in _NUMBER.findall(text)]


def respell(change: RespellArchitectures, in_list: Callable[[Span], tuple[Span, str] | None]) -> Proposal:
    spellings = {}
    for refused in change.refused:
        if found := in_list(refused.word) if refused.is_from_list else _in_option(refused):
            spellings[found[0]] = found[1]
    return change.by([Edit(*pair) for pair in spellings.items()], f"Write {listing(spellings.values())}")


def _in_option(refused: RefusedArchitecture) -> tuple[Span, str] | None:
    """Within -gencode, a bare number could stand for sm_ or for compute_."""
    word, numbers = refused.word, plain_numbers(refused.word.text)
    is_whole_name = word.text.startswith("sm") or refused.name == word.text
    if numbers and is_whole_name and refused.option.name != "-gencode":
        return word, "sm_" + numbers[0]
    return None


def drop(change: DropArchitectures, removals: Callable[[Sequence[Span]], Iterator[list[Edit]]]) -> Iterator[Proposal]:
    """All go; or else one is renumbered. That is the last, unless another is the one that gives PTX."""
    written = [_words_of(refused) for refused in change.refused]
    if _others_remain(change.refused[0]) and all(written):
        yield from map(change.by, removals([word for words in written for word in words]))
    if len(change.refused) > 1 and any(refused.option.name != "-gencode" for refused in change.refused):
        together = [_renumbered(refused) for refused in change.refused]  # -arch and -code need each other
        yield change.by([edit for _, edits in together for edit in edits], f"Build for {together[0][0]} instead")
    for at in reversed(range(len(written))):
        nearest, renumbered = _renumbered(change.refused[at])
        others = written[:at] + written[at + 1 :]
        if not renumbered or not all(others):
            continue
        kept = {edit.span for edit in renumbered}
        rest = [word for words in others for word in words if word not in kept]
        for removal in _apart(rest, min(edit.span.start for edit in renumbered), removals):
            yield change.by([*renumbered, *removal], f"Build for {nearest} instead")


def _apart(
    words: list[Span], kept_at: int, removals: Callable[[Sequence[Span]], Iterator[list[Edit]]]
) -> Iterator[list[Edit]]:
    """Takes out the words before a place and those after it in edits of their own, so that none spans the place."""
    sides = [[word for word in words if (word.start < kept_at) == is_before] for is_before in (True, False)]
    yield [edit for side in sides if side for edit in next(removals(side))]
    yield [Edit(_with_separator(word, word.start < kept_at), "") for word in words]


def _with_separator(word: Span, following: bool) -> Span:
    text = word.source.text
    if following:
        return word._replace(end=len(text) - len(text[word.end :].lstrip(" \t;")))
    return word._replace(start=len(text[: word.start].rstrip(" \t;")))


def _renumbered(refused: RefusedArchitecture) -> tuple[int | None, list[Edit]]:
    number = _NUMBER.search(refused.name)
    nearest = nearest_accepted(int(number[1] + number[2]), refused.line.meaning.toolkit) if number else None
    if nearest is None:
        return None, []
    arguments = [refused.line.flags[at] for at in dict.fromkeys((refused.option.at, refused.option.value_at))]
    numbered = dict.fromkeys(span for flag in arguments for _, span in flag.marks if _NUMBER.search(span.text))
    spelled = {span: f"{nearest / 10:.1f}" if "." in span.text else str(nearest) for span in numbered}
    return nearest, [Edit(span, _NUMBER.sub(text, span.text)) for span, text in spelled.items()]


def _others_remain(refused: RefusedArchitecture) -> bool:
    """Whether an accepted architecture is given in the same way."""
    line = refused.line
    bad = {option for option, _, _ in line.meaning.refused_architectures}
    accepted = [line.flag(option) for option in line.meaning.named("-gencode") if option not in bad]
    return any((flag.route is Route.ARCHITECTURES) == refused.is_from_list for flag in accepted)


def _words_of(refused: RefusedArchitecture) -> list[Span]:
    """All the words that give one architecture; none if they do not stand together."""
    word = refused.word
    if word.text[0].isdigit():
        return [word]
    name = refused.line.flag(refused.option).span
    if name is None or name.source is not word.source or not 0 < word.start - name.start < limits.OPTION_WIDTH:
        return []
    match = _OPTION_AND_VALUE.match(word.source.text, name.start)
    if match is None:
        return []
    if match[1] == "=":
        return [Span(word.source, name.start, match.end())]
    return [name, Span(word.source, match.end(1), match.end())]
