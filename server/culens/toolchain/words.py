"""Which words of a text are flags, and which of those are about debugging and profiling."""

from functools import lru_cache
from operator import itemgetter

from culens import limits
from culens.text.pattern import lazy
from culens.text.source import Source, Span
from culens.text.spelling import one_typo_apart, squashed
from culens.text.traced import Traced, traced
from culens.toolchain.options import (
    BY_SPELLING,
    CLANG_DEVICE_DEBUG,
    CLANG_LINE_INFO,
    DEBUG_OR_LINES,
    DEVICE_FLAGS,
    REMOVED,
    Effect,
    spellings,
)

CLANG_DEBUG_LEVEL = lazy(r"-g(?:gdb)?\d?|-gdwarf(?:-\d)?|-g(?:mlt|lldb|sce|full|modules)|--debug")
"""Unlike nvcc, clang applies these to device code too."""

_DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212"  # web pages turn a hyphen into any of these
_WORD = lazy(
    rf"""(?<![^\s;:,="'>\[])(?:[{_DASHES}]+[A-Za-z][^\s;,>"'$=\\\]]*"""
    r"""|(?:(?:sm|compute|lto)_?\d[\w.]*|(?:\d{2,3}|\d{1,2}\.\d)[af]?(?:-real|-virtual|\+PTX)?)(?![^\s;,>"'\\\]]))"""
)
_OPTION_NAME = lazy(r"-+[A-Za-z][\w-]*")
_FOR_THE_LINKER = lazy(r"""(?:(?:-W[al],|LINKER:)[^\s;"]*|-Xlinker[\s;="]+)$""")

_WATCHED = DEVICE_FLAGS.union(REMOVED, CLANG_LINE_INFO, CLANG_DEVICE_DEBUG)
_CLANG_OPTIMISATION = ("-O", "--optimize", "--no-cuda-noopt")
_CHANGE_THE_STATE = {*spellings(Effect.KEEPS_OPTIMISATION), *spellings(Effect.SUPPRESSES_DEBUG_INFO, tool="ptxas")}


def _by_letters() -> dict[str, str]:
    """The device flags by their letters alone. One letter is too few to tell a typo by."""
    found = {squashed(flag): flag for flag in sorted(DEVICE_FLAGS) if len(flag) > 2}
    for option in map(BY_SPELLING.__getitem__, DEVICE_FLAGS):
        if option.mistaken_for:
            found[squashed(option.mistaken_for)] = option.spellings.split()[1]
    return found


def _loose_pattern() -> str:
    """Matches the flags that give lines, in any case and with any punctuation."""
    flags = DEBUG_OR_LINES | CLANG_LINE_INFO | {flag for flag, option in REMOVED.items() if option.replacement}
    short = [rf"{flag[1:]}\b" for flag in sorted(flags) if len(flag) <= 3]
    long = ["[-_]?".join(squashed(flag)) for flag in sorted(flags) if len(flag) > 3]
    return f"-(?:{'|'.join(short)}|(?i:{'|'.join(long)}))"


_BY_LETTERS = _by_letters()
_LOOSELY_SPELLED = lazy(_loose_pattern())


@lru_cache(maxsize=4096)
def intended_spelling(word: str) -> str | None:
    """The debug or profiling flag that `word` misspells."""
    if word in DEVICE_FLAGS or word == "-llineinfo":
        return None
    name, dashes = word.partition("=")[0], tuple(_DASHES)
    if not word.startswith(dashes) or word.startswith(("-D", "-I", "-U", "-W")):
        return None
    if not all(character.isalnum() or character in _DASHES + "_=" for character in word):
        return None
    if name.lstrip(_DASHES) == "G":
        return "-G"
    letters = squashed(name)
    return next((flag for known, flag in _BY_LETTERS.items() if one_typo_apart(letters, known)), None)


@lru_cache(maxsize=4096)
def is_watched(word: str) -> bool:
    """Whether this word is traced from where it is written to the compiles that it reaches."""
    return word in _WATCHED or intended_spelling(word) is not None


def bears_on_state(text: str, compiler: str) -> bool:
    """Whether a text names an option that can change what debug info the device code carries."""
    for word in _OPTION_NAME.findall(text):
        if word in _CHANGE_THE_STATE or (is_watched(word) and word not in spellings(Effect.SOURCE_IN_PTX)):
            return True
        if compiler == "clang" and (CLANG_DEBUG_LEVEL.fullmatch(word) or word.startswith(_CLANG_OPTIMISATION)):
            return True
    return False


class _Watched(Span):
    """Tells such a word at a glance: every assignment asks."""

    __slots__ = ()


def _word_at(source: Source, start: int, word: str) -> Span:
    # Linkers and assemblers have a -G of their own.
    is_foreign = word.startswith("-G") and _FOR_THE_LINKER.search(
        source.text, max(start - limits.LOOK_AROUND, 0), start
    )
    if is_watched(word) and not is_foreign:
        return _Watched(source, start, start + len(word))
    return Span(source, start, start + len(word))


def literal(source: Source, start: int, end: int) -> str:
    """A piece of a file as a value, with a mark on each flag and architecture in it."""
    text = source.text[start:end]
    if _WORD.search(text) is None:
        return text
    marks = [(match.start(), _word_at(source, start + match.start(), match[0])) for match in _WORD.finditer(text)]
    return traced(text, tuple(marks))


def watched_in(value: str) -> list[Span]:
    return [span for _, span in value.marks if type(span) is _Watched] if type(value) is Traced else []


def has_watched(value: str) -> bool:
    """Quicker than `watched_in` for a long list, such as that of all architectures."""
    return type(value) is Traced and _Watched in map(type, map(itemgetter(1), value.marks))


def watched_offsets(source: Source) -> list[int]:
    """Where a file seems to name a debug or profiling flag. Comments count too: this only narrows a search."""
    return [match.start() for match in _LOOSELY_SPELLED.finditer(source.text)]
