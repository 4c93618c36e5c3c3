"""Fixes that several rules share: confining a flag to some builds, and giving one to some targets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from culens.cmake import genex
from culens.cmake.fates import Fate
from culens.cmake.generate import Planned
from culens.cmake.model import Place, Write
from culens.cmake.project import STANDARD_CONFIGS, Project
from culens.cmake.syntax import Command
from culens.cmake.targetflags import FINDCUDA_OPTIONS, OPTIONS, SOURCE_FLAGS, SOURCE_OPTIONS
from culens.rules.finding import Fix
from culens.rules.support import edits
from culens.text.source import Edit, Span
from culens.text.spelling import squashed
from culens.toolchain.arguments import GivenOption
from culens.toolchain.compile import CommandLine, Flag, System
from culens.toolchain.options import DEVICE_DEBUG

FOR_CUDA = "$<COMPILE_LANGUAGE:CUDA>"
_EVALUATING_CHANNELS = (OPTIONS, SOURCE_OPTIONS, SOURCE_FLAGS, FINDCUDA_OPTIONS, "CUDA_NVCC_FLAGS")


class When(NamedTuple):
    """A condition, as a generator expression and as the test of an `if`."""

    expression: str
    test: str
    config: str = ""
    """The one configuration that it stands for, if so."""

    def negated(self) -> When:
        test = self.test.removeprefix("NOT ") if self.test.startswith("NOT ") and " AND " not in self.test else ""
        simple = " OR " not in self.test and " AND " not in self.test
        return When(f"$<NOT:{self.expression}>", test or (f"NOT {self.test}" if simple else f"NOT ({self.test})"))


def in_configs(configs: Iterable[str]) -> When:
    """A list in `$<CONFIG:...>` needs CMake 3.19, so each gets its own."""
    names = list(dict.fromkeys(configs))
    tests = " OR ".join(f'CMAKE_BUILD_TYPE STREQUAL "{name}"' for name in names)
    expressions = ",".join(f"$<CONFIG:{name}>" for name in names)
    return When(expressions, tests, names[0]) if len(names) == 1 else When(f"$<OR:{expressions}>", tests)


IN_DEBUG = in_configs(["Debug"])


def all_of(*expressions: str) -> str:
    given = [expression for expression in expressions if expression]
    return f"$<AND:{','.join(given)}>" if len(given) > 1 else "".join(given)


def under(condition: str, flag: str) -> str:
    return f"$<{condition}:{flag}>" if condition else flag


def describing(compiles: Sequence[Planned], others: Iterable[Planned]) -> When | None:
    """The condition that picks out the builds of these compiles, if they are not simply all."""
    variant = compiles[0].build.variant
    configs = [c.build_type for c in compiles if c.build.variant == variant and c.build_type]
    spared = {other.build_type for other in others if other.build.variant == variant} - set(configs)
    by_config = in_configs(configs) if spared and configs else None
    if not variant.tried:
        return by_config
    name, value = variant.defines[-1]
    by_switch = When(f"$<BOOL:${{{name}}}>", name)
    if value == "OFF":
        by_switch = by_switch.negated()
    elif value != "ON":
        by_switch = When(f"$<STREQUAL:${{{name}}},{value}>", f'{name} STREQUAL "{value}"')
    if by_config is None:
        return by_switch
    return When(all_of(by_switch.expression, by_config.expression), f"{by_switch.test} AND ({by_config.test})")


def config_named_by(variable: str) -> str:
    plain = squashed(variable)
    return next((name for name in reversed(STANDARD_CONFIGS) if name.lower() in plain), "")


def flags_variable(system: System, config: str = "") -> str:
    return ("CUDA_NVCC_FLAGS" if system is System.FINDCUDA else "CMAKE_CUDA_FLAGS") + f"_{config.upper()}" * bool(
        config
    )


def evaluates_expressions(fate: Fate) -> bool:
    """Whether a generator expression in the flag's place would be evaluated wherever the flag goes."""
    in_strings = any(re.match(r"CMAKE_\w+_FLAGS|LINK_FLAGS|DEFINITIONS", event.write.name) for event in fate.stores)
    channels = all(flag.via.startswith(_EVALUATING_CHANNELS) for _, flag in fate.reached)
    return channels and not in_strings and edits.command_of(fate.word) is not None


def wrap(word: Span, condition: str, text: str = "") -> Edit:
    """Puts a word under a generator condition, merging it with one that already holds just that word."""
    command = edits.command_of(word)
    assert command is not None
    around = edits.sole_value_of(command.span.text, word.start - command.start, word.end - command.start)
    if around and isinstance(around.head[0], genex.Expression) and not text:
        head = Span(word.source, command.start + around.start + 2, word.start - 1)
        only_configs = re.fullmatch(r"(?:\$<OR:)?(?:\$<CONFIG:[\w,]+>,?)+>?", head.text)
        narrower = only_configs and condition == IN_DEBUG.expression
        return Edit(head, condition if narrower else all_of(condition, head.text))
    return Edit(word, under(condition, text or word.text))


def confine(fate: Fate, when: When, words: Sequence[Span] = (), text: str = "") -> list[Edit]:
    """Keeps a flag to the builds where a condition holds. `words` and `text` are for a flag with a value."""
    words = words or [fate.word]
    command = edits.command_of(words[0])
    if command is None or any(edits.command_of(word) is not command for word in words):
        return []
    flag = text or fate.word.text
    if when.config and (variable := _twin_variable(fate, command, when.config)):
        started_empty = all(not event.write.old for event in fate.stores)
        return edits.remove(words, [edits.append(variable, flag, command)], started_empty)
    if evaluates_expressions(fate):
        whole = Span(command.source, words[0].start, words[-1].end)
        return [] if '"' in whole.text else [wrap(whole, when.expression, text)]
    if fate.reached and all(
        compile.site.command is command and compile.system is System.CUSTOM for compile, _ in fate.reached
    ):
        return [wrap(words[0], when.expression, text), *edits.expanding_lists(command)]
    if not command.name.startswith(("set", "string", "list", "add_definitions")) and len(command.arguments) > len(
        words
    ):
        return []
    rest = edits.without(command, words)
    if edits.does_nothing(rest):
        return [edits.replace(command.span, edits.conditional(when.test, [command.span.text], command))]
    write = next((write for write in fate.way() if write.site.command is command), None)
    if write and write.place is Place.VARIABLE and write.name.startswith("CMAKE_CUDA_FLAGS"):
        return edits.remove(words, edits.conditional(when.test, [edits.append(write.name, flag, command)], command))
    return [edits.replace(command.span, edits.conditional(when.test, [command.span.text], command, [rest]))]


def _twin_variable(fate: Fate, command: Command, config: str) -> str:
    """The configuration's own variable, if the flag can simply move there."""
    writes = [event.write for event in fate.stores]
    base = next((name for name in ("CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS") if writes and writes[0].name == name), "")
    native = base == "CMAKE_CUDA_FLAGS"
    direct = all(
        w.site.command is command and w.place is Place.VARIABLE and (w.site.cuda_enabled or not native) for w in writes
    )
    read_there = all(
        flag.via == base and not c.line.meaning.named("-ptx", "-cubin", "-fatbin") for c, flag in fate.reached
    )
    if not (base and direct and read_there) or (native and writes[0].site.local) or "$<" in command.inner_text:
        return ""
    twin = f"{base}_{config.upper()}"
    later = (w for event in fate.stores for w in event.evaluation.writes if w.site.step > event.write.site.step)
    return "" if any(write.name == twin and overwrites(write) for write in later) else twin


def overwrites(write: Write) -> bool:
    """Whether a write discards the old value without looking at it."""
    command = write.site.command
    assigns = command.name in ("set", "unset", "set_property") or command.name.endswith("_properties")
    return (
        assigns
        and write.place is not Place.KEPT_CACHE
        and not (write.old and write.old in write.new)
        and f"{{{write.name}}}" not in command.inner_text
    )


def keep_to_debug(fate: Fate | None, word: Span) -> list[Fix]:
    """The ways to take a -G out of optimised builds."""
    instead = Fix(f"Use -lineinfo instead of {word.text}", (Edit(word, "-lineinfo"),), safe=False)
    if fate and fate.reached and all(compile.line.meaning.named("-lineinfo") for compile, _ in fate.reached):
        instead = Fix(f"Remove {word.text}, which leaves -lineinfo", tuple(edits.remove([word])), safe=False)
    in_debug = [compile for compile, _ in fate.reached if compile.build_type.upper() == "DEBUG"] if fate else []
    if fate is None or not in_debug:
        return [instead]
    if all(len(compile.line.meaning.named("-G")) > 1 for compile in in_debug) and not _repeated_only(in_debug, word):
        return [Fix(f"Remove {word.text}; Debug has its own", tuple(edits.remove([word])), safe=False), instead]
    kept = confine(fate, IN_DEBUG) or _to_debug_in_preset(word)
    return [*([Fix(f"Keep {word.text} to Debug", tuple(kept), safe=False)] if kept else ()), instead]


def _to_debug_in_preset(word: Span) -> list[Edit]:
    """A cache entry replaces CMake's default, so the new one repeats its -g."""
    source = word.source
    entries = re.finditer(r'"CMAKE_CUDA_FLAGS"(\s*:\s*)"[^"]*"', source.text if word.path.endswith(".json") else "")
    entry = next((Span(source, *match.span()) for match in entries if match.start() < word.start < match.end()), None)
    if entry is None or "CMAKE_CUDA_FLAGS_DEBUG" in source.text:
        return []
    added = f'"CMAKE_CUDA_FLAGS_DEBUG": "-g {word.text}"'
    if entry.text.endswith((f'"{word.text}"', f'"-g {word.text}"')):
        return [Edit(entry, added)]
    own_line = source.line_span(entry.line - 1).text.lstrip().startswith(entry.text)
    gap = source.newline + edits.indentation(entry) if own_line else " "
    return [Edit(entry._replace(end=entry.start), f"{added},{gap}"), *edits.remove([word])]


def _repeated_only(compiles: list[Planned], word: Span) -> bool:
    """Whether the other -G flags are no more Debug's own than this one."""
    flags = [compile.line.flag(option) for compile in compiles for option in compile.line.meaning.named("-G")]
    return not any(flag.via.endswith("_DEBUG") and flag.span != word for flag in flags)


def target_options(name: str, flag: str, condition: str, like: Command) -> str:
    return edits.call("target_compile_options", f"{name} PRIVATE {under(all_of(FOR_CUDA, condition), flag)}", like)


def grant(compile: Planned, flags: Sequence[tuple[str, str]]) -> list[Edit]:
    """Gives a target flags, each under a generator condition, where the target is declared."""
    command = compile.site.command
    if not command.arguments or compile.system not in (System.NATIVE, System.FINDCUDA):
        return []
    if compile.system is System.FINDCUDA:
        options = " ".join(under(condition, flag) for flag, condition in flags)
        keyword = next((argument for argument in command.arguments if argument.text == "OPTIONS"), None)
        at = (keyword or command.arguments[-1]).end
        return [Edit(Span(command.source, at, at), f" {options}" if keyword else f" OPTIONS {options}")]
    command, name = declaration(compile)
    return [edits.insert_after(command.span, [target_options(name, *pair, command) for pair in flags])]


def declaration(compile: Planned) -> tuple[Command, str]:
    """The command after which a target can be changed, and its name there. A helper is left alone if that can be."""
    site = compile.site
    name, call = site.command.arguments[0].span.text, site.outermost
    in_loop = any(block.name in ("foreach", "while") for block in call.enclosing())
    by_helper = site.callers and "$" in name and call.name != "include"
    return (call, compile.target) if by_helper and not in_loop and not site.guard else (site.command, name)


def lineinfo_for(project: Project, compiles: Sequence[Planned]) -> Fix | None:
    """Adds -lineinfo to the target of these compiles, in their builds and in no others."""
    first = compiles[0]
    others = [other for build in project.builds_of(project.baseline) for other in build.compiles_of(first.target)]
    configs = {compile.build_type for compile in compiles}
    when = describing(compiles, others if first.build.variant.tried else ())
    left_out = {other.build_type for other in others} - configs
    if when is None and left_out and "" not in configs:
        when = IN_DEBUG.negated() if left_out == {"Debug"} else in_configs(sorted(configs))
    changes = grant(first, [("-lineinfo", when.expression if when else "")])
    return Fix(f"Add -lineinfo to target {first.target}", tuple(changes), safe=True) if changes else None


def spans_of(flags: Sequence[Flag], option: GivenOption, word: str) -> tuple[list[Span], bool]:
    """Where a word for a stage was written; with the option that passes it, if that passes nothing else."""
    value, name = flags[option.value_at].span_of(word), flags[option.at].span
    if value is None:
        return [], False
    if option.passed_on() != [word] or name is None or edits.command_of(name) is not edits.command_of(value):
        return [value], False
    return ([Span(value.source, name.start, value.end)] if option.at == option.value_at else [name, value]), True


def give_to_nvcc(line: CommandLine, option: GivenOption, word: str, meant: str) -> tuple[Fix, ...]:
    """Takes a word away from the stage that it is passed to."""
    spans, whole = spans_of(line.flags, option, word)
    stage = line.flags[option.at]
    if not spans or stage.span is None:
        return ()
    if whole:
        changes = [Edit(Span(spans[0].source, spans[0].start, spans[-1].end), meant)]
        if changes[0].span.text.count('"') % 2:
            return ()
    else:
        text, start, end = spans[0].source.text, spans[0].start, spans[0].end
        comma = (
            Span(spans[0].source, start - 1, end) if text[start - 1] == "," else Span(spans[0].source, start, end + 1)
        )
        changes = [*edits.beside(stage.span, meant, stage.via), Edit(comma, "")]
        if "," not in comma.text:
            return ()
    return (Fix(f"Give {meant} to nvcc", tuple(changes), safe=meant not in DEVICE_DEBUG),)


def config_guarding(word: Span) -> str:
    """The configuration that a generator expression keeps a flag to, if it is one."""
    argument = edits.argument_of(word)
    named = re.findall(r"\$<CONFIG:(\w+)>", argument.text) if argument and "NOT" not in argument.text else []
    return named[0] if len(named) == 1 else ""
