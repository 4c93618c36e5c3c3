"""An architecture is malformed, or the toolkit in use refuses it.

Level: error; info in a comment.

The toolkit is that of `--toolkit`, a build tree, a compiler path that the project names, or the `nvcc` on PATH. With
none of these, only malformed names are reported. For toolkits newer than 13.0, only known removals count.

Code that nvcc cannot make from its architecture counts too, as in `arch=compute_86,code=sm_80`, and so does `-code`
without `-arch`. A name that has no number yet, such as `sm_${GPU}` with no `GPU`, gets only a hint.

```cmake
set(CMAKE_CUDA_ARCHITECTURES sm_86)
add_library(kernels kernel.cu)
```

The fix respells it, or drops it; dropping is unsafe, since other toolkits built it. If no architecture or no PTX would
be left, the nearest that the toolkit accepts takes its place.

```cmake
set(CMAKE_CUDA_ARCHITECTURES 86)
add_library(kernels kernel.cu)
```
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from culens.model import wording
from culens.model.change import Change, DropArchitectures, RefusedArchitecture, RespellArchitectures
from culens.model.compile import Compile
from culens.model.finding import Finding, Severity
from culens.model.variant import Origin
from culens.queries.snapshot import Snapshot
from culens.text.source import Span
from culens.text.spelling import listing
from culens.toolchain.architectures import MALFORMED
from culens.toolchain.command_line import CommandLine
from culens.workspace.compiles import search_command_lines
from culens.workspace.projects import project_at, statement_of

NAME = "unsupported-architecture"


class _Refusal(NamedTuple):
    architecture: RefusedArchitecture
    reason: str


def _refused(line: CommandLine) -> Iterator[tuple[Span | None, _Refusal]]:
    seen = set()
    for refused in line.meaning.refused_architectures if line.refusals else ():
        option, name, reason = refused
        if option in seen or refused.is_placeholder:
            continue
        seen.add(option)
        flag, digits = line.flags[option.value_at], re.sub(r"\D", "", name)
        numbered = [(re.sub(r"\D", "", word.text), word) for _, word in flag.marks]
        if word := next((word for own, word in numbered if own and own in digits), flag.span):
            yield word, _Refusal(RefusedArchitecture(word, line, option, name), reason)


def check(snapshot: Snapshot) -> Iterator[Finding]:
    by_statement: dict[Span, list[tuple[_Refusal, list[Compile]]]] = {}
    for word, refusal, compiles in search_command_lines(snapshot, _refused):
        by_statement.setdefault(statement_of(snapshot, word), []).append((refusal, compiles))
    for group in by_statement.values():
        refusal, compiles = group[0]
        yield _finding(snapshot, [other.architecture for other, _ in group], refusal.reason, compiles)


def _finding(snapshot: Snapshot, refused: list[RefusedArchitecture], reason: str, compiles: list[Compile]) -> Finding:
    first, project = refused[0], project_at(snapshot, compiles[0].project)
    names = list(dict.fromkeys(other.word.text if other.is_from_list else other.name for other in refused))
    several = len(names) > 1
    change: Change
    if reason == MALFORMED:
        reason, advice = "nvcc wants a name such as sm_86", "Respell it"
        if first.is_from_list:
            reason = f"{project.system} wants a list of plain numbers, such as 80;86"
        if first.is_from_list and len(refused) == 1:  # the whole entry, of which the word may be a part
            names = [first.option.value.removeprefix("arch=compute_").partition(",code")[0]]
        change = RespellArchitectures(title=advice, compiles=compiles, refused=refused)
    else:
        advice = "Drop it, or build with a toolkit that has it"
        if several:
            reason = re.sub(r"\bit\b", lambda _: names[0], reason)
            advice = "Drop them, or build with a toolkit that has them"
        title = "Drop it" if len(refused) == 1 else "Drop them"
        change = DropArchitectures(title=title, compiles=compiles, refused=refused)
    message = (
        f"nvcc refuses the {'architectures' if several else 'architecture'} {listing(names)}, "
        f"so the build fails for {wording.scope(compiles)}: {reason}. {advice}."
    )
    severity = Severity.INFO if compiles[0].variant.origin is Origin.COMMENT else Severity.ERROR
    return Finding(NAME, severity, first.word, message, (change,))
