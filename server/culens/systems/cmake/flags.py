"""Turns CMake values into the arguments of a command line."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.channels import ARCHITECTURES, route_of
from culens.systems.cmake.conditions import is_false
from culens.systems.cmake.uncertain import ANY_FLAGS, Cause, Uncertainty, has_opaque, is_certain, negation, readable
from culens.text.traced import concat, cut, join, marks_of, split, traced
from culens.toolchain.command_line import ALWAYS, Flag, Guard
from culens.toolchain.options import WITH_VALUE
from culens.toolchain.shell import split_command
from culens.toolchain.words import bears_on_state, is_watched

_SAME_IF_FORWARDED = ("-Xcompiler", "-D", "-I")


class SplitPair(NamedTuple):
    """An option and its value, of which de-duplication kept only one."""

    option: Flag
    value: Flag
    option_dropped: bool


def breaks_the_shell(value: str) -> str:
    """';' or '$<', if a flags string holds one where the build tool chokes on it."""
    if ";" not in value and "$<" not in value:
        return ""
    if "$<" in value and is_certain(value):
        return "$<"
    bare = re.sub(r"""\\.|"[^"]*"|'[^']*'""", "x", value)
    return ";" if any(is_certain(word) for word in bare.split() if ";" in word) else ""


class FlagMaker:
    """Makes flags for a command that exists under `truths`."""

    def __init__(self, uncertainty: Uncertainty, truths: Guard, compiler: str, causes: set[Cause]) -> None:
        self.uncertainty = uncertainty
        self.truths = truths
        self.compiler = compiler
        self.causes = causes

    def forms(self, item: str) -> list[tuple[Guard, str]]:
        if item.isascii():
            return [(ALWAYS, item)]
        forms = self.uncertainty.alternatives(self.uncertainty.given(item, self.truths))
        if forms is None:
            may_matter = bears_on_state(item, self.compiler) or has_opaque(item)
            return [(ALWAYS, ANY_FLAGS if may_matter else self.uncertainty.harmless())]
        return [(guard, form) for guard, form in forms if form and not guard & negation(self.truths)]

    def each(self, items: Iterable[str], via: str) -> list[Flag]:
        flags, route = [], route_of(via)
        for item in items:
            if item.isascii():
                flags.append(Flag(item[:], marks_of(item), via, ALWAYS, False, route))
                continue
            for guard, form in self.forms(item):
                opaque = has_opaque(form.lstrip("- ")[:1])
                marks = marks_of(form)
                if opaque and (cause := self.uncertainty.cause(form)):
                    self.causes.add(cause)
                    if not marks and not is_watched(cause.span.text):  # it stands where its cause is written
                        marks = ((0, cause.span),)
                flags.append(Flag(readable(form)[:], marks, via, guard, opaque, route))
        return flags

    def string(self, value: str, via: str) -> list[Flag]:
        """A value that is pasted into the command as it is."""
        words = split_command(value)
        if ";" in value and not is_certain(value):
            words = [piece for word in words for piece in split(word, ";") if piece]
        return self.each(words, via)

    def options(self, items: list[str], via: str, split_pairs: list[SplitPair]) -> list[Flag]:
        """A target's options: repeats are dropped, and then SHELL: groups are split."""
        flags = self.each(items, via)
        seen: set[str] = set()
        kept: list[bool] = []
        result: list[Flag] = []
        for flag in flags:
            kept.append(flag.text not in seen or not flag.text.isascii())
            if not kept[-1]:
                continue
            if not flag.guard:
                seen.add(flag.text)
            result += _shell_group(flag) if flag.text.startswith("SHELL:") else [flag]
        if False in kept:
            for at, (option, value) in enumerate(itertools.pairwise(flags)):
                takes_value = option.text in WITH_VALUE and not (option.guard or value.guard or value.opaque)
                harmless = WITH_VALUE.get(option.text) in _SAME_IF_FORWARDED
                if takes_value and kept[at] != kept[at + 1] and not harmless:
                    split_pairs.append(SplitPair(option, value, kept[at + 1]))
        return result

    def architectures(self, value: str, compiler: str, lto: bool) -> list[Flag]:
        flags = []
        for flag in self.each(split_list(value), ARCHITECTURES):
            number, _, kind = flag.text.partition("-")
            if flag.text in ("all", "all-major", "native"):
                text = f"-arch={flag.text}"
            elif is_false(flag.text):
                continue
            elif compiler == "clang":
                text = f"--cuda-gpu-arch=sm_{number}"
            else:
                real = f"lto_{number}" if lto else f"sm_{number}"
                virtual = f"compute_{number}"
                codes = {"real": [real], "virtual": [virtual]}.get(kind, [virtual, real])
                text = f"--generate-code=arch=compute_{number},code=[{','.join(codes)}]"
            flags.append(flag._replace(text=text, opaque=False))
        return flags

    def prefixed(self, prefix: str, items: Iterable[str], via: str) -> list[Flag]:
        unique = dict.fromkeys(items)
        return [f._replace(opaque=False) for f in self.each([concat(prefix, item) for item in unique], via)]

    def reread(self, value: str, via: str) -> list[Flag]:
        """FindCUDA pastes its variables into a script, where CMake splits them again at spaces."""
        return self.each(split_command(join(" ", split_list(value))), via)


def _shell_group(flag: Flag) -> list[Flag]:
    words = split_command(cut(traced(flag.text, flag.marks), len("SHELL:"), len(flag.text)))
    return [flag._replace(text=word[:], marks=marks_of(word), opaque=word == "\u2026") for word in words]
