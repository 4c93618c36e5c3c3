"""Moves a flag from where nvcc does not look to where it does."""

from collections.abc import Sequence

from culens.model.change import Rewrite
from culens.systems.cmake.channels import Kind, config_named_by, flags_variable
from culens.systems.cmake.compiles import CMakeCompile
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.fixes import adding, edits
from culens.systems.cmake.fixes.conditions import IN_DEBUG, conditions_on
from culens.systems.cmake.fixes.removing import remove
from culens.systems.cmake.syntax import Command, command_of
from culens.text.source import Edit, Span
from culens.text.traced import marks_of
from culens.toolchain.options import DEVICE_DEBUG
from culens.toolchain.words import watched_in


def relocate(words: Sequence[Span], write: Write, meant_for: CMakeCompile) -> Rewrite:
    """`write` is what put the flags in the wrong place. The result has no edits if they cannot be moved."""
    if all(command_of(word) is write.site.command for word in words):
        removed = _with_host_debug(words, write)
    else:  # they come through a variable, which may have other uses
        removed, words = [], [word for word in words if word in watched_in(write.new)]
    if not words:
        changes, where = list[Edit](), ""
    elif write.place in (Place.TARGET, Place.SOURCE):
        changes, where = _to_target(words, removed, write, meant_for), f"the options of target {meant_for.target}"
    else:
        changes, where = _to_variables(words, removed, write, meant_for)
    flags = [word.text for word in words]
    return Rewrite(title=f"Move {' '.join(flags)} to {where}", edits=changes, safe=DEVICE_DEBUG.isdisjoint(flags))


def _with_host_debug(words: Sequence[Span], write: Write) -> list[Span]:
    """A `-g` that was written with them goes along, if that leaves nothing behind."""
    own = [span for _, span in marks_of(write.new) if command_of(span) is write.site.command]
    return own if all(span.text == "-g" or span in words for span in own) else list(words)


def _belongs_in_debug(word: Span, command: Command) -> bool:
    """A -G under an `if` has a condition of its own already."""
    return word.text in DEVICE_DEBUG and not any(block.name == "if" for block in command.enclosing())


def _exchange(removed: list[Span], command: Command, lines: list[str]) -> list[Edit]:
    if removed:
        return remove(removed, lines, may_drop_assignment=True)
    return [edits.insert_after(command.span, lines)]


def _to_variables(
    words: Sequence[Span], removed: list[Span], write: Write, compile: CMakeCompile
) -> tuple[list[Edit], str]:
    command, conditions = write.site.command, conditions_on(words[0], write)
    config = config_named_by(write.name if "NOT" in conditions else write.name + conditions)
    if (conditions and not config) or write.place is Place.PARENT:
        return [], ""
    # Before CUDA is enabled, the variable itself would hide CMake's defaults.
    suffix = "_INIT" if compile.kind is Kind.NATIVE and not write.site.cuda_enabled else ""
    lines, variable = [], ""
    for word in words:
        is_for_debug = not config and _belongs_in_debug(word, command)
        variable = flags_variable(compile.kind, "Debug" if is_for_debug else config)
        lines.append(edits.append(variable + suffix, word.text, command))
    return _exchange(removed, command, lines), variable


def _to_target(words: Sequence[Span], removed: list[Span], write: Write, compile: CMakeCompile) -> list[Edit]:
    command, flags = write.site.command, []
    for word in words:
        condition = conditions_on(word, write)
        if not condition and _belongs_in_debug(word, command):
            condition = IN_DEBUG.expression
        flags.append((word.text, condition))
    if write.name.startswith("INTERFACE_COMPILE"):
        removed = []  # it was meant for consumers too
    if compile.kind is Kind.FINDCUDA:
        declaring = compile.site.command
        if command.block is not declaring.block or command.source is not declaring.source:
            return []
        return adding.to_target(compile, flags) + (remove(removed, may_drop_assignment=True) if removed else [])
    if write.place is Place.SOURCE:
        return _in_the_targets_directory(write, compile)
    at = 1 if command.name == "set_property" else 0
    names_several = command.name.startswith("set_") and not command.arguments[at + 1].text.isupper()
    target = write.owner if names_several else command.arguments[at].span.text
    return _exchange(removed, command, [edits.target_options(target, *pair, command) for pair in flags])


def _in_the_targets_directory(write: Write, compile: CMakeCompile) -> list[Edit]:
    keywords = ("PROPERTIES", "APPEND", "APPEND_STRING", "PROPERTY")
    keyword = next((argument for argument in write.site.command.arguments if argument.text in keywords), None)
    if keyword is None or compile.site.step >= write.site.step or compile.evaluation.minimum < (3, 18):
        return []
    return [Edit(keyword.span.just_before, f"TARGET_DIRECTORY {compile.target} ")]
