"""Replaces the variable references in a command's arguments."""

from culens import limits
from culens.systems.cmake.arguments import Argument, Template, compile_template, split_list
from culens.systems.cmake.evaluation import Evaluation, Host
from culens.systems.cmake.state import LONG_VALUE, State
from culens.systems.cmake.syntax import Command
from culens.systems.cmake.uncertain import is_certain
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.text.traced import join, retrace
from culens.toolchain.options import WITH_VALUE

_STARTS_A_VALUE = lazy(r"(?:\b(?:sm|compute|lto)_|\bc\+\+|(?<![^\s;:,])-(?:O|t|(?![DIU])[\w-]+=[^\s;]*))$")
_WORD_BEFORE = lazy(r"([^\s;:]+)[\s;]+[^\s;]*$")


class Expander(State):
    def __init__(self, host: Host, result: Evaluation) -> None:
        super().__init__(host, result)
        self.macro_arguments: dict[str, str] = {}

    def expand(self, command: Command) -> list[str]:
        if command.constant is not None:
            return command.constant
        values: list[str] = []
        constant = True
        for argument in command.arguments:
            if argument.items is not None:
                values += argument.items
                continue
            constant = False
            if values and values[-1] in WITH_VALUE:
                value = self.fill(argument.template, is_a_value=True)
            else:
                value = self.expand_argument(argument)
            if argument.quoted or (value and ";" not in value):
                values.append(value)
            elif (
                len(value) > LONG_VALUE
                and command.name == "set"
                and values
                and "ENV{" not in values[0]
                and _is_a_plain_list(value)
            ):
                values.append(value)  # set() would only join the items again, and lists are often grown that way
            elif value:
                values += split_list(value)
        if constant:
            command.constant = values
        self.result.steps += len(values) // limits.ITEMS_PER_COMMAND
        return values

    def expand_argument(self, argument: Argument) -> str:
        if argument.variable is not None and not self.macro_arguments:
            value = self.get(argument.variable) or ""
        else:
            value = self.fill(argument.template)
        if len(value) > LONG_VALUE:
            self.charge(value)
        return value

    def fill(self, template: Template, is_a_value: bool = False) -> str:
        """`is_a_value`: the argument before it is an option that takes one."""
        pieces: list[str] = []
        length = 0
        for at, part in enumerate(template):
            if isinstance(part, str):
                pieces.append(part)
                continue
            domain, name = part
            if not isinstance(name, str):
                name = self.fill(name)
                value = self.lookup(domain, name) if is_certain(name) else self._lookup_uncertain(domain, name)
            elif name in self.macro_arguments and not domain:
                value = self._paste(self.macro_arguments[name])
            else:
                value = self.lookup(domain, name) if domain else self.get(name) or ""
            # The shell that builds may have a variable that culens's lacks, so the flag is unknown and not malformed.
            is_unset_here = not value and (domain == "ENV" or name in self.empty_for_now)
            if is_unset_here and (is_a_value or _lies_in_a_value("".join(pieces), template[at + 1 :])):
                value = self.uncertainty.harmless()
            pieces.append(value)
            length += len(value)
            if length > limits.VALUE_BYTES:
                self.charge("".join(pieces))
        return join("", pieces)

    def lookup(self, domain: str, name: str) -> str:
        if domain == "ENV":
            return self.getenv(name) or ""
        if domain == "CACHE":
            return self.cache.get(name, "")
        return self.value(name)

    def _lookup_uncertain(self, domain: str, name: str) -> str:
        forms = self.uncertainty.alternatives(name)
        if forms and all(is_certain(form) for _, form in forms):
            return join("", [self.uncertainty.guarded(self.lookup(domain, form), guard) for guard, form in forms])
        return self.opaque("the name of a variable is not known")

    def _paste(self, value: str) -> str:
        """A macro's argument is pasted as text, so escapes and references in it take effect once more."""
        if ("\\" not in value and "${" not in value) or not is_certain(value):
            return value
        saved, self.macro_arguments = self.macro_arguments, {}
        text = self.fill(compile_template(Source("", str(value)), 0, len(value)))
        self.macro_arguments = saved
        return retrace(str(text), value, text)


def _lies_in_a_value(before: str, after: Template) -> bool:
    """Whether what stands between these is the value of an option, or a part of one."""
    before = before[-limits.LOOK_AROUND :]
    word = _WORD_BEFORE.search(before)
    if _STARTS_A_VALUE.search(before) or (word and word[1] in WITH_VALUE):
        return True
    return bool(after) and isinstance(after[0], str) and after[0].startswith(("-real", "-virtual"))


def _is_a_plain_list(value: str) -> bool:
    """Whether splitting it and joining it again gives the same, and none of its items is a keyword of set()."""
    special = (";;", "[", "]", "\\", "CACHE", "FORCE", "PARENT_SCOPE")
    return value[0] != ";" and value[-1] != ";" and not any(text in value for text in special)
