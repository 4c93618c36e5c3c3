"""A flag is broken on its way to the command line.

Level: error.

- A list in `CMAKE_CUDA_FLAGS` or `COMPILE_FLAGS`: these are strings, and the semicolon ends the shell command.
- A missing space: `-DNDEBUG-lineinfo` builds, with no lines.
- Commas between flags: `-lineinfo,` is read as a library.
- Several flags in one option: `"-lineinfo -O3"` builds, with no lines.
- Spaces in `CUDA_NVCC_FLAGS` with separable compilation: FindCUDA's device link does not split them.
- De-duplication: of `-Xptxas -v -Xptxas -O0`, CMake drops the second `-Xptxas`.
- A generator expression in `CMAKE_CUDA_FLAGS`, which is never evaluated, or one that `add_compile_options` splits.

```cmake
list(APPEND CMAKE_CUDA_FLAGS_DEBUG -G)
add_library(kernels kernel.cu)
```

The fix rewrites it. It is safe if the build failed before, or if only `-lineinfo` is concerned.

```cmake
string(APPEND CMAKE_CUDA_FLAGS_DEBUG " -G")
add_library(kernels kernel.cu)
```
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from culens.cmake import genex
from culens.cmake.arguments import split_list
from culens.cmake.flags import SplitPair, breaks_the_shell
from culens.cmake.generate import Build, Planned
from culens.cmake.model import Place, Write
from culens.cmake.project import Project
from culens.cmake.syntax import Command
from culens.cmake.targetflags import OPTIONS
from culens.cmake.uncertain import is_certain, readable
from culens.rules.finding import Finding, Fix, Severity
from culens.rules.support import edits, remedies, wording
from culens.rules.support.survey import fate_of, gather
from culens.text.paths import is_under
from culens.text.source import Edit, Span
from culens.text.traced import marks_of
from culens.toolchain.compile import CommandLine, Compile, Flag
from culens.toolchain.meaning import Device, interpret
from culens.toolchain.options import DEVICE_FLAGS, LINE_INFO, WITH_VALUE
from culens.toolchain.words import is_watched, watched_in
from culens.workspace.projects import projects
from culens.workspace.snapshot import Snapshot

NAME = "mangled-flag"


def check(snapshot: Snapshot) -> Iterator[Finding]:
    for project in projects(snapshot):
        seen: set[Command | None] = set()
        for build in project.judged:
            yield from _broken_strings(project, build, seen)
            yield from _split_pairs(build, seen)
            yield from _crowded_at_the_device_link(build, seen)
    for word, flag, compiles in gather(snapshot, _split_expressions):
        yield _split_expression(word, flag, compiles)
    for word, flag, compiles in gather(snapshot, _glued):
        yield _missing_space(word, flag, compiles)
    for word, flag, compiles in gather(snapshot, _with_commas):
        yield _commas(word, flag, compiles)
    for word, flag, compiles in gather(snapshot, _crowded):
        yield _one_argument(snapshot, word, flag, compiles)


def _finding(span: Span, message: str, title: str, changes: list[Edit], safe: bool) -> Finding:
    return Finding(
        NAME, Severity.ERROR, span, f"{message} {title}.", (Fix(title, tuple(changes), safe),) if changes else ()
    )


def _focus(write: Write) -> Span:
    """The flag to point at in the command that broke a value."""
    own = [span for _, span in marks_of(write.new) if write.site.command.span.overlaps(span)]
    return next((span for span in own if is_watched(span.text)), own[0] if own else write.site.command.name_span)


def _broken_strings(project: Project, build: Build, seen: set[Command | None]) -> Iterator[Finding]:
    for variable, value, directory, fault in build.flags.mangled:
        compiles = [c for c in build.compiles if c.site.directory.within(directory) and c.device is Device.ERROR]
        in_preset = next((span for _, span in marks_of(value) if span.path.endswith(".json")), None)
        if compiles and in_preset and fault == ";" and ";" in dict(build.variant.defines).get(variable, ""):
            yield _list_in_preset(in_preset, variable, compiles)
        for write in build.evaluation.writes if compiles else ():
            command = write.site.command
            adds_one = (
                write.name == variable
                and write.new.count(fault) > write.old.count(fault)
                and breaks_the_shell(write.new)
            )
            survives = all(mark in [span for _, span in marks_of(value)] for _, mark in marks_of(write.new)[-1:])
            if not adds_one or not survives or command in seen or write.site.guard or write.place is Place.KEPT_CACHE:
                continue
            seen.add(command)
            start = f"{variable} becomes '{readable(write.new).strip()[-80:]}'"
            alike = [
                other
                for sibling in project.judged
                if sibling.variant == build.variant and any(m[:2] == (variable, value) for m in sibling.flags.mangled)
                for other in sibling.compiles
                if other.device is Device.ERROR and is_under(other.site.directory.source_dir, directory.source_dir)
            ]
            end = f"so the build fails for {wording.scope(alike or compiles)}."
            if fault == ";":
                message = f"{start}. It is a string, not a list: the semicolon ends the shell command, {end}"
                yield _finding(_focus(write), message, "Separate the flags with spaces", _as_string(write), True)
            else:
                message = f"{start}. Generator expressions are not evaluated there, {end}"
                yield _finding(_focus(write), message, "Write it where it takes effect", _unwrapped(write), True)


def _list_in_preset(word: Span, variable: str, compiles: list[Planned]) -> Finding:
    text = word.source.text
    value = Span(word.source, text.rfind('"', 0, word.start) + 1, text.find('"', word.end))
    message = (
        f"{variable} is a string, not a list: the semicolon ends the shell command, "
        f"so the build fails for {wording.scope(compiles)}."
    )
    changes = [Edit(value, value.text.replace(";", " "))] * (";" in value.text)
    return _finding(word, message, "Separate the flags with spaces", changes, True)


def _as_string(write: Write) -> list[Edit]:
    command, name = write.site.command, write.name
    texts = [argument.text for argument in command.arguments]
    first = 2 if command.name == "list" else 1
    last = next((at for at, text in enumerate(texts) if text in ("CACHE", "PARENT_SCOPE")), len(texts))
    values = " ".join(texts[first:last]).replace(";", " ")
    literal = "$" not in values.replace(f"${{{name}}}", "") and '"' not in values and "#" not in command.inner_text
    if literal and command.name == "list" and texts[0] == "APPEND":
        return [edits.replace(command.span, [edits.append(name, values, command)])]
    if literal and command.name == "set" and first < last:
        return [
            Edit(Span(command.source, command.arguments[first].start, command.arguments[last - 1].end), f'"{values}"')
        ]
    if write.place is Place.VARIABLE:
        return [
            edits.insert_after(command.span, [edits.call("string", f'REPLACE ";" " " {name} "${{{name}}}"', command)])
        ]
    if command.name == "set_property" and name in texts and "$" not in "".join(texts[texts.index(name) :]):
        rest = command.arguments[texts.index(name) + 1 :]
        return [
            Edit(
                Span(command.source, rest[0].start, rest[-1].end),
                f'"{" ".join(a.text for a in rest).replace(";", " ")}"',
            )
        ]
    return [
        Edit(a.content, a.text.replace(";", " "))
        for a in command.arguments
        if a.quoted and ";" in a.text and "-" in a.text
    ]


def _unwrapped(write: Write) -> list[Edit]:
    command = write.site.command
    expression = next((node for node in genex.parse(command.span.text) if isinstance(node, genex.Expression)), None)
    if expression is None or write.place is not Place.VARIABLE or write.site.local:
        return []
    span = command.span.part(expression.start, expression.end)
    simple = re.fullmatch(r"\$<\$<CONFIG:(\w+)>:([^$<>]*)>", span.text)
    if simple and write.site.cuda_enabled:
        line = edits.append(f"CMAKE_CUDA_FLAGS_{simple[1].upper()}", simple[2].replace(";", " "), command)
    else:
        line = edits.call(
            "add_compile_options", '"' + remedies.under(remedies.FOR_CUDA, span.text.replace(" ", ";")) + '"', command
        )
    return edits.remove([span], [line])


def _split_pairs(build: Build, seen: set[Command | None]) -> Iterator[Finding]:
    groups: dict[Command | None, list[SplitPair]] = {}
    for pair in build.flags.split_pairs:
        if pair.option.span and (command := edits.command_of(pair.option.span)) not in seen:
            groups.setdefault(command, []).append(pair)
    for command, pairs in groups.items():
        seen.add(command)
        option, value, option_dropped = pairs[0]
        assert option.span is not None
        lost = (
            f"the repeated {option.text}, so {value.text} stands"
            if option_dropped
            else f"the repeated {value.text}, so {option.text} stands"
        )
        message = (
            f"CMake removes duplicate options. Here it drops {lost} alone on the command line, "
            "and means something else."
        )
        gaps = [
            (span, re.compile(r'"?[\s;]+"?').match(span.source.text, span.end))
            for p in pairs
            if (span := p.option.span)
        ]
        changes = {
            Edit(Span(span.source, *gap.span()), "="): None
            for span, gap in gaps
            if gap and gap[0].count('"') != 1 and span.source.text[gap.end()] not in "$)#"
        }
        yield _finding(option.span, message, "Join each option to its value with '='", list(changes), False)


def _crowded_at_the_device_link(build: Build, seen: set[Command | None]) -> Iterator[Finding]:
    """FindCUDA splits its variables at spaces for a compile, and not for its device link."""
    for wrapped in build.evaluation.wrapped:
        command = wrapped.site.command
        names = ("CUDA_NVCC_FLAGS", f"CUDA_NVCC_FLAGS_{build.config.upper()}")
        for name in names if wrapped.phase == "-dc" and command.name.startswith("cuda_add") else ():
            items = split_list(wrapped.variables.get(name, ""))
            crowded = [
                item
                for item in items
                if " " in item.rstrip() and is_certain(item) and "$<" not in item and marks_of(item)
            ]
            item = next((item for item in crowded if interpret((item[:],)).device is Device.ERROR), None)
            if item is not None and edits.command_of(marks_of(item)[0][1]) not in seen:
                word = (watched_in(item) or [marks_of(item)[0][1]])[0]
                seen.add(edits.command_of(marks_of(item)[0][1]))
                message = (
                    f"FindCUDA's device link is given '{item.strip()}' as one argument, "
                    f"so the build fails for target {wrapped.target}."
                )
                change = edits.insert_before(command.span, [edits.call("separate_arguments", name, command)])
                yield _finding(word, message, f"Make {name} a list", [change], True)


def _split_expressions(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    for at, flag in enumerate(line.flags):
        if flag.via == OPTIONS and flag.text.startswith("$<") and not flag.guard:
            spans = [
                span
                for piece in line.flags[at : at + 20]
                for _, span in piece.marks
                if piece is flag or ">" in piece.text
            ]
            yield next((span for span in spans if is_watched(span.text)), flag.span), flag


def _split_expression(word: Span, flag: Flag, compiles: list[Compile]) -> Finding:
    first = compiles[0]
    writes = first.build.evaluation.writes if isinstance(first, Planned) else []
    command = next(
        (w.site.command for w in writes if w.place is Place.DIRECTORY and word in dict(marks_of(w.new)).values()), None
    )
    command = command or edits.command_of(word)
    changes = []
    for node in genex.parse(command.span.text) if command else ():
        if command and isinstance(node, genex.Expression):
            span = command.span.part(node.start, node.end)
            if re.search(r"[\s;]|\$\{", span.text) and '"' not in span.text and span.source.text[span.start - 1] != '"':
                changes.append(Edit(span, '"' + re.sub(r"\s+", ";", span.text) + '"'))
    if command and not command.span.overlaps(word):
        word = changes[0].span if changes else command.name_span
    if command and command.span.text.count("$<") > command.span.text.count(">"):
        message = f"This generator expression is never closed, so the build fails for {wording.scope(compiles)}."
        return _finding(word, message, "Add the missing '>'", [], True)
    message = (
        f"This generator expression is split before it is evaluated, so nvcc is given '{flag.text}' and the build "
        f"fails for {wording.scope(compiles)}."
    )
    return _finding(word, message, "Quote it, with semicolons between the flags", changes, True)


def _glued(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    for flag in line.flags:
        if len(flag.marks) > 1 or (flag.marks and flag.marks[0][0]):
            ends = {at + len(span.text): span for at, span in flag.marks}
            for at, span in flag.marks:
                touches = at > 0 and span.text[0] == "-" and (flag.text[at - 1].isalnum() or flag.text[at - 1] == "_")
                concerned = span.text in DEVICE_FLAGS or (at in ends and ends[at].text in DEVICE_FLAGS)
                if touches and concerned and not flag.guard and flag.text.startswith(span.text, at):
                    yield span, flag


def _missing_space(word: Span, flag: Flag, compiles: list[Compile]) -> Finding:
    outcome, fails = wording.outcome(compiles)
    argument = edits.argument_of(word)
    changes = []
    if argument and argument.quoted:
        changes = [Edit(Span(word.source, word.start, word.start), " ")]
    elif argument:
        changes = [
            Edit(
                argument.span,
                f'"{argument.text[: word.start - argument.start]} {argument.text[word.start - argument.start :]}"',
            )
        ]
    message = f"No space separates {word.text} from the flag before it, so nvcc is given '{flag.text}', and {outcome}."
    return _finding(
        word, message, "Add the space", changes, fails or (word.text in LINE_INFO and "-D" not in flag.text)
    )


def _with_commas(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    for option in line.meaning.options:
        flag = line.flags[option.at]
        if "," in flag.text and re.fullmatch(r"(?!-W[alp],)-[\w,+-]+", flag.text):
            yield next((span for _, span in flag.marks if span.text in DEVICE_FLAGS), None), flag


def _commas(word: Span, flag: Flag, compiles: list[Compile]) -> Finding:
    outcome, fails = wording.outcome(compiles)
    command, argument = edits.command_of(word), edits.argument_of(word)
    changes = []
    if command and argument and flag.text in argument.text:
        trailing = re.finditer(r""",(?=[\s;")])""", command.span.text)
        changes = [Edit(command.span.part(*comma.span()), "") for comma in trailing]
        flags, start = flag.text.rstrip(","), argument.text.index(flag.text)
        as_list = flag.via in edits.LIST_CHANNELS or flag.via.startswith("CUDA_NVCC")
        glue = ";" if as_list else " " if argument.quoted else "\\ "
        changes += [Edit(argument.content.part(start, start + len(flags)), flags.replace(",", glue))] * ("," in flags)
    message = f"Commas do not separate flags: nvcc is given '{flag.text}', and {outcome}."
    return _finding(word, message, "Take the commas out", changes, fails or flag.text.strip(",") in LINE_INFO)


def _crowded(line: CommandLine) -> Iterator[tuple[Span | None, Flag]]:
    for option in line.meaning.options:
        flag = line.flags[option.at]
        if " " in flag.text and flag.via in edits.LIST_CHANNELS and not re.match(r"-\S+=|\$<", flag.text):
            watched = [span for _, span in flag.marks if span.text in DEVICE_FLAGS]
            if watched or flag.text.startswith(("-Xptxas ", "-gencode ", "SHELL:-Xptxas ")):
                yield watched[0] if watched else flag.span, flag


def _one_argument(snapshot: Snapshot, word: Span, flag: Flag, compiles: list[Compile]) -> Finding:
    outcome, fails = wording.outcome(compiles)
    fate, command = fate_of(snapshot, word, compiles[0]), edits.command_of(word)
    way = fate.way() if fate else []
    sink = way[-1].site.command if way else command
    first = compiles[0]
    has_shell = flag.via == OPTIONS and isinstance(first, Planned) and first.build.evaluation.minimum >= (3, 12)
    if flag.via != OPTIONS and isinstance(first, Planned) and not (way and way[-1].place is Place.SOURCE):
        sink = first.site.command
    changes = []
    if command and sink is command and (at := command.span.text.find(flag.text)) >= 0:
        words = flag.text.removeprefix("SHELL:").split()
        span = command.span.part(at, at + len(flag.text))
        separator = '" "' if command.name.startswith("add_custom") else ";"
        changes = [
            Edit(
                span,
                "SHELL:" + flag.text.strip() if has_shell and WITH_VALUE.keys() & set(words) else separator.join(words),
            )
        ]
    elif sink and (holder := next((w for w in way if f"${{{w.name}}}" in sink.inner_text and ";" not in w.new), None)):
        changes = _split_variable(holder.name, sink, has_shell)
    message = f"nvcc is given '{flag.text}' as one argument and does not split it, so {outcome}."
    return _finding(word, message, "Pass the flags separately", changes, fails)


def _split_variable(name: str, sink: Command, has_shell: bool) -> list[Edit]:
    reference = f"${{{name}}}"
    argument = next(argument for argument in sink.arguments if reference in argument.text)
    if has_shell:
        return [Edit(argument.span, '"' + argument.text.replace(reference, "SHELL:" + reference) + '"')]
    listed = edits.call("separate_arguments", f'{name}_LIST UNIX_COMMAND "{reference}"', sink)
    text = argument.text.replace(reference, f"${{{name}_LIST}}")
    return [
        edits.insert_before(sink.span, [listed]),
        Edit(argument.span, text if sink.name.startswith("add_custom") else f'"{text}"'),
    ]
