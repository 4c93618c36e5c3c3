"""Changes that several rules ask for."""

from collections.abc import Sequence

from culens.model.change import AddToTarget, Change, GiveToNvcc, KeepToDebug, RemoveFlag, Rewrite
from culens.model.compile import Compile
from culens.model.trace import FlagTrace
from culens.text.source import Edit, Span
from culens.toolchain.arguments import GivenOption
from culens.toolchain.command_line import Route
from culens.toolchain.options import DEVICE_DEBUG


def respell(word: Span, spelling: str, safe: bool) -> Change:
    return Rewrite(title=f"Write {spelling}", edits=[Edit(word, spelling)], safe=safe)


def remove(word: Span, compile: Compile, title: str, safe: bool = True) -> Change:
    """`compile` is one that the word reaches."""
    return RemoveFlag(title=title, safe=safe, project=compile.project, word=word)


def give_to_nvcc(word: Span, compile: Compile, option: GivenOption, flag: str) -> Change:
    """`option` passes the word on, in the compile's command line."""
    return GiveToNvcc(
        title=f"Give {flag} to nvcc",
        safe=flag not in DEVICE_DEBUG,
        project=compile.project,
        line=compile.line,
        option=option,
        word=word,
        flag=flag,
    )


def add_lineinfo(compiles: Sequence[Compile]) -> Change:
    title = f"Add -lineinfo to target {compiles[0].target}"
    return AddToTarget(title=title, safe=True, project=compiles[0].project, flag="-lineinfo", compiles=compiles)


def keep_to_debug(trace: FlagTrace) -> list[Change]:
    """The ways to take a -G out of optimised builds, the best first."""
    word, compiles = trace.word, trace.compiles
    if not compiles:
        return []
    instead: Change = Rewrite(
        title=f"Use -lineinfo instead of {word.text}", edits=[Edit(word, "-lineinfo")], safe=False
    )
    if all(compile.line.meaning.named("-lineinfo") for compile in compiles):
        instead = remove(word, compiles[0], f"Remove {word.text}, which leaves -lineinfo", safe=False)
    in_debug = [compile for compile in compiles if compile.build_type.upper() == "DEBUG"]
    if not in_debug:
        return [instead]
    if _debug_has_its_own(in_debug, word):
        return [remove(word, compiles[0], f"Remove {word.text}; Debug has its own", safe=False), instead]
    return [
        KeepToDebug(title=f"Keep {word.text} to Debug", safe=False, project=compiles[0].project, word=word),
        instead,
    ]


def _debug_has_its_own(compiles: list[Compile], word: Span) -> bool:
    """Whether each has a second -G, and one of those is written for the configuration."""
    each = [[compile.line.flag(option) for option in compile.line.meaning.named("-G")] for compile in compiles]
    others = [flag for flags in each for flag in flags if flag.span != word]
    return all(len(flags) > 1 for flags in each) and any(flag.route is Route.CONFIGURATION for flag in others)
