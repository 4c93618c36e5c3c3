"""Respells and drops the architectures that nvcc refuses."""

from collections.abc import Callable, Sequence

from culens import limits
from culens.model.change import DropArchitectures, Fix, RefusedArchitecture, RespellArchitectures
from culens.text.pattern import lazy
from culens.text.source import Edit, Span
from culens.text.spelling import listing
from culens.toolchain.command_line import Route
from culens.toolchain.toolkit import nearest_accepted

_NUMBER = lazy(r"(?<!\d)(\d{1,2})\.?(\d)([af]?)(?!\d)")
_OPTION_AND_VALUE = lazy(r"""[\w-]+(=|"?[\s;]+"?)(?:\\"|[\w=,\[\]])+""")


def plain_numbers(text: str) -> list[str]:
    """['86', '90a'] for 'sm_86, 9.0a'."""
    return ["".join(parts) for parts in _NUMBER.findall(text)]


def respell(change: RespellArchitectures, in_list: Callable[[Span], tuple[Span, str] | None]) -> Fix:
    spellings = {}
    for refused in change.refused:
        if found := in_list(refused.word) if refused.is_from_list else _in_option(refused):
            spellings[found[0]] = found[1]
    fix = change.as_fix(Edit(span, text) for span, text in spellings.items())
    return fix._replace(title=f"Write {listing(spellings.values())}")


def _in_option(refused: RefusedArchitecture) -> tuple[Span, str] | None:
    """Within -gencode, a bare number could stand for sm_ or for compute_."""
    word, numbers = refused.word, plain_numbers(refused.word.text)
    is_whole_name = word.text.startswith("sm") or refused.name == word.text
    if numbers and is_whole_name and refused.option.name != "-gencode":
        return word, "sm_" + numbers[0]
    return None


def drop(change: DropArchitectures, remove: Callable[[Sequence[Span]], list[Edit]]) -> Fix | None:
    first = change.refused[0]
    written = [_words_of(refused) for refused in change.refused]
    if _others_remain(first) and all(written):
        return change.as_fix(remove([word for words in written for word in words]))
    number = _NUMBER.search(first.name)
    nearest = nearest_accepted(int(number[1] + number[2]), first.line.meaning.toolkit) if number else None
    arguments = [first.line.flags[at] for at in dict.fromkeys((first.option.at, first.option.value_at))]
    numbered = dict.fromkeys(span for flag in arguments for _, span in flag.marks if _NUMBER.search(span.text))
    if nearest is None or not numbered or not all(written[1:]):
        return None
    edits = [
        Edit(span, _NUMBER.sub(f"{nearest / 10:.1f}" if "." in span.text else str(nearest), span.text))
        for span in numbered
    ]
    if rest := [word for words in written[1:] for word in words]:
        edits += [edit for edit in remove(rest) if not any(edit.span.overlaps(span) for span in numbered)]
    return change.as_fix(edits)._replace(title=f"Build for {nearest} instead")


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
