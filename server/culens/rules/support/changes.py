"""Changes that several rules ask for."""

from collections.abc import Sequence

from culens.model.change import Change, GiveToNvcc, KeepToDebug, RemoveFlag, Respell
from culens.model.compile import Compile
from culens.text.source import Span
from culens.toolchain.arguments import GivenOption
from culens.toolchain.command_line import Route


def respell(word: Span, compiles: Sequence[Compile], spelling: str) -> Change:
    return Respell(title=f"Write {spelling}", compiles=compiles, word=word, spelling=spelling)


def remove(word: Span, compiles: Sequence[Compile], title: str) -> Change:
    return RemoveFlag(title=title, compiles=compiles, word=word)


def give_to_nvcc(word: Span, compiles: Sequence[Compile], option: GivenOption, flag: str) -> Change:
    """`option` passes the word on, in the first compile's command line."""
    return GiveToNvcc(title=f"Give {flag} to nvcc", compiles=compiles, option=option, word=word, flag=flag)


def keep_to_debug(word: Span, compiles: Sequence[Compile]) -> tuple[Change, ...]:
    """The ways to take a -G out of the optimised ones among the compiles that it reaches; the best first."""
    title = f"Use -lineinfo instead of {word.text}"
    instead = Respell(title=title, compiles=compiles, word=word, spelling="-lineinfo", alters=("-G",))
    in_debug = [compile for compile in compiles if compile.is_debug]
    if not in_debug or _debug_has_its_own(in_debug, word):
        return (instead,)
    if all(compile.is_debug or compile.line.meaning.named("-lineinfo") for compile in compiles):
        return KeepToDebug(title=f"Keep {word.text} to Debug", compiles=compiles, word=word), instead
    title = f"Keep {word.text} to Debug, with -lineinfo elsewhere"
    return KeepToDebug(title=title, compiles=compiles, word=word, elsewhere="-lineinfo"), instead


def _debug_has_its_own(compiles: list[Compile], word: Span) -> bool:
    """Whether each has a second -G, and one of those is written for the configuration."""
    each = [[compile.line.flag(option) for option in compile.line.meaning.named("-G")] for compile in compiles]
    others = [flag for flags in each for flag in flags if flag.span != word]
    return all(len(flags) > 1 for flags in each) and any(flag.route is Route.CONFIGURATION for flag in others)
