"""An architecture is malformed, or the toolkit in use refuses it.

Level: error; info in a comment.

The toolkit is that of `--toolkit`, a build tree, a compiler path that the project names, or the `nvcc` on PATH. With
none of these, only malformed names are reported. For toolkits newer than 13.0, only known removals count.

```cmake
set(CMAKE_CUDA_ARCHITECTURES sm_86)
add_library(kernels kernel.cu)
```

The fix respells it (safe), or drops it (unsafe: other toolkits built it). If none would be left, it takes the
nearest that the toolkit accepts.

```cmake
set(CMAKE_CUDA_ARCHITECTURES 86)
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from culens.cmake.flags import ARCHITECTURES
from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import edits, wording
from culens.rules.support.survey import gather
from culens.text.pattern import lazy
from culens.text.source import Edit, Span
from culens.text.spelling import listing
from culens.toolchain.arguments import GivenOption
from culens.toolchain.compile import CommandLine, Compile, System
from culens.toolchain.toolkit import nearest_accepted
from culens.workspace.snapshot import Snapshot

NAME = "unsupported-architecture"
_NUMBER = lazy(r"(?<!\d)(\d{1,2})\.?(\d)([af]?)(?!\d)")


class Refused(NamedTuple):
    line: CommandLine
    option: GivenOption
    name: str
    reason: str

    @property
    def malformed(self) -> bool:
        return "CUDA" not in self.reason

    @property
    def as_property(self) -> bool:
        return self.line.flags[self.option.at].via == ARCHITECTURES


def _refused(line: CommandLine) -> Iterator[tuple[Span | None, Refused]]:
    seen = set()
    for option, name, reason in line.meaning.refused_architectures:
        flag = line.flags[option.value_at]
        digits = re.sub(r"\D", "", name)
        spans = [
            span for _, span in flag.marks if re.search(r"\d", span.text) and re.sub(r"\D", "", span.text) in digits
        ]
        # With no number, or a placeholder such as sm_XX, it is waiting for the user to give one.
        if option not in seen and not re.search(r"(?i)_(?:\d?[xyn?*]+|<.*)?$", name):
            seen.add(option)
            yield spans[0] if spans else flag.span, Refused(line, option, name, reason)


def check(snapshot: Snapshot) -> Iterator[Finding]:
    groups: dict[object, list[tuple[Span, Refused, list[Compile]]]] = {}
    for word, refused, compiles in gather(snapshot, _refused):
        groups.setdefault(edits.command_of(word) or (word.source, word.line), []).append((word, refused, compiles))
    for group in groups.values():
        word, refused, compiles = group[0]
        in_comment = compiles[0].system is System.COMMENT
        names = listing(span.text if other.as_property else other.name for span, other, _ in group)
        reason, several = refused.reason, " and " in names
        if refused.malformed:
            names = (
                names
                if len(group) > 1 or not refused.as_property
                else refused.option.value.removeprefix("arch=compute_").partition(",code")[0]
            )
            reason = (
                "CMake wants a list of plain numbers, such as 80;86"
                if refused.as_property
                else "nvcc wants a name such as sm_86"
            )
        fixes = _respelled(group) if refused.malformed else _dropped(group)
        advice = "Respell it" if refused.malformed else "Drop it, or build with a toolkit that has it"
        if several and not refused.malformed:
            reason = re.sub(r"\bit\b", word.text if refused.as_property else refused.name, reason)
            advice = "Drop them, or build with a toolkit that has them"
        message = (
            f"nvcc refuses the architecture{'s' * several} {names}, so the build fails for "
            f"{wording.scope(compiles)}: {reason}. {advice}."
        )
        yield Finding(NAME, Severity.INFO if in_comment else Severity.ERROR, word, message, fixes)


def _respelled(group: list[tuple[Span, Refused, list[Compile]]]) -> tuple[Fix, ...]:
    changes = {}
    for word, refused, _ in group:
        if refused.as_property and (argument := edits.argument_of(word)) and "$" not in argument.text:
            numbers = [f"{a}{b}{suffix}" for a, b, suffix in _NUMBER.findall(argument.text)]
            if numbers and "-" not in argument.text:
                changes[argument.content] = ";".join(numbers)
        elif refused.as_property and word.path.endswith(".json"):
            whole = re.compile(r"[\w., ]*").match(word.source.text, word.start)
            span = word._replace(end=whole.end()) if whole else word
            changes[span] = ";".join("".join(parts) for parts in _NUMBER.findall(span.text))
        elif match := _NUMBER.search(word.text):
            glued = word.source.text[word.start - 1] == "=" and refused.option.name in ("-arch", "-code")
            if (
                not refused.as_property
                and (word.text.startswith("sm") or refused.name == word.text)
                and (glued or refused.option.name != "-gencode")
            ):
                changes[word] = "sm_" + "".join(match.groups())
    fix = Fix(f"Write {listing(changes.values())}", tuple(Edit(*change) for change in changes.items()), safe=True)
    return (fix,) if changes else ()


def _whole(word: Span, refused: Refused) -> list[Span]:
    """The words that give one architecture."""
    if word.text[0].isdigit():
        return [word]
    name = refused.line.flags[refused.option.at].span
    if name is None or name.source is not word.source or not 0 < word.start - name.start < 80:
        return []
    match = re.compile(r"""[\w-]+(=|"?[\s;]+"?)(?:\\"|[\w=,\[\]])+""").match(word.source.text, name.start)
    if match is None:
        return []
    return [name._replace(end=match.end())] if match[1] == "=" else [name, Span(word.source, match.end(1), match.end())]


def _dropped(group: list[tuple[Span, Refused, list[Compile]]]) -> tuple[Fix, ...]:
    refused = group[0][1]
    meaning = refused.line.meaning
    bad = {option for option, _, _ in meaning.refused_architectures}
    peers = [
        o
        for o in meaning.named("-gencode")
        if o not in bad and (refused.line.flags[o.at].via == ARCHITECTURES) == refused.as_property
    ]
    wholes = [_whole(span, other) for span, other, _ in group]
    if peers and all(wholes):
        return (
            Fix(
                "Drop it" if len(group) == 1 else "Drop them",
                tuple(edits.remove([s for whole in wholes for s in whole])),
                False,
            ),
        )
    number = _NUMBER.search(refused.name)
    nearest = nearest_accepted(int(number[1] + number[2]), meaning.toolkit) if number else None
    own = [
        span
        for at in (refused.option.at, refused.option.value_at)
        for _, span in refused.line.flags[at].marks
        if _NUMBER.search(span.text)
    ]
    if nearest is None or not own or not all(wholes[1:]):
        return ()
    changes = {
        span: Edit(span, _NUMBER.sub(f"{nearest / 10:.1f}" if "." in span.text else str(nearest), span.text))
        for span in own
    }
    rest = edits.remove([span for whole in wholes[1:] for span in whole]) if len(group) > 1 else []
    rest = [edit for edit in rest if not any(edit.span.overlaps(span) for span in changes)]
    return (Fix(f"Build for {nearest} instead", (*changes.values(), *rest), safe=False),)
