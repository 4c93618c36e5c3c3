"""Values that only a real configure could settle.

Uncertainty travels inside strings, as characters of the two private-use planes, so that it survives any
concatenation or list operation for free, and `str.isascii` rules it out in constant time:

- An *unknown* is one character. An opaque one may stand for any flags; a harmless one (a path, a version, a
  package's variable) holds no debug flag. A *true* one is harmless, and known to count as true in a condition.
- A *guarded* word is there only if some undecided conditions hold: a guard character, the word, and `_END`.
  Separators are never guarded, so splitting a value needs no care.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product
from os.path import commonprefix
from typing import NamedTuple

from culens import limits
from culens.queries.frozen import freeze
from culens.text.pattern import lazy
from culens.text.source import Span
from culens.text.traced import carve, concat, cut, join
from culens.toolchain.command_line import ALWAYS, Guard
from culens.toolchain.words import watched_in

Truth = bool | int
"""Decided, or the number of an undecided condition, negative for its negation. Numbers start at 2."""

ANY_FLAGS = "\U0010ffff"
"""An opaque unknown with no cause of its own."""

_END = "\U000f0000"
_HARMLESS, _OPAQUE, _ROOM = 0x100000, 0x108000, 0x7FF0
_TRUE = _HARMLESS + _ROOM + 1
_TRUE_UNKNOWN = lazy(f"[{chr(_TRUE)}-{chr(_OPAQUE - 1)}]")
_ANY = lazy("[\U000f0000-\U0010ffff]")
_UNKNOWN = lazy("[\U00100000-\U0010ffff]")
_OPAQUE_UNKNOWN = lazy("[\U00108000-\U0010ffff]")
_GUARD = lazy("[\U000f0001-\U000fffff]")
_GUARD_OR_LINE_BREAK = lazy("[\U000f0000-\U000fffff]|[^\\S ]")
_PIECE = lazy("([\\s;]+)|([\U000f0001-\U000fffff])?([^\\s;\U000f0000-\U000fffff]*)\U000f0000?")


def is_certain(value: str) -> bool:
    return value.isascii() or _ANY.search(value) is None


def has_unknown(value: str) -> bool:
    return not value.isascii() and _UNKNOWN.search(value) is not None


def has_opaque(value: str) -> bool:
    return not value.isascii() and _OPAQUE_UNKNOWN.search(value) is not None


def true_unknown(number: int) -> str:
    """Different numbers give different ones, as far as there is room."""
    return chr(_TRUE + number % (_OPAQUE - _TRUE))


def has_true_unknown(value: str) -> bool:
    return not value.isascii() and _TRUE_UNKNOWN.search(value) is not None


def is_guarded(value: str) -> bool:
    return not value.isascii() and _GUARD.search(value) is not None


def has_one_guard(value: str) -> bool:
    """Whether all its guarded words have the same guard. Such a value is rewritten at the speed of a search."""
    first = _GUARD.search(value)
    return type(value) is str and (first is None or value.count(first[0]) == value.count(_END))


def count_guards(value: str) -> int:
    return len(set(_GUARD.findall(value)))


def readable(value: str) -> str:
    """For people: guards dropped, and an ellipsis for each unknown."""
    return value if value.isascii() else _ANY.sub("", _UNKNOWN.sub("\u2026", value))


def certain_part(value: str) -> str:
    return _UNKNOWN.sub("", re.sub("[\U000f0001-\U000fffff][^\U000f0000]*\U000f0000?", "", value))


def negation(guard: Guard) -> Guard:
    return frozenset(-literal for literal in guard)


def negate(truth: Truth) -> Truth:
    return not truth if isinstance(truth, bool) else -truth


class Cause(NamedTuple):
    span: Span
    reason: str


class Uncertainty:
    """The unknowns, conditions and guards of one evaluation."""

    def __init__(self) -> None:
        self._conditions: dict[Hashable, int] = {}
        self._guards: list[Guard] = [ALWAYS]
        self._guard_numbers: dict[Guard, int] = {}
        self._harmless = 0
        self._causes: list[Cause] = []
        self.escaped: set[Span] = set()
        """Flags that were handed to something that is not followed."""

    def freeze(self) -> None:
        freeze(self)

    def continued(self) -> "Uncertainty":
        """A copy to add to. What it gives new numbers to means nothing to the original."""
        copy = Uncertainty()
        copy._conditions, copy._guard_numbers = self._conditions.copy(), self._guard_numbers.copy()
        copy._guards, copy._causes = list(self._guards), list(self._causes)
        copy._harmless, copy.escaped = self._harmless, set(self.escaped)
        return copy

    def harmless(self) -> str:
        self._harmless = min(self._harmless + 1, _ROOM)
        return chr(_HARMLESS + self._harmless)

    def opaque(self, cause: Cause) -> str:
        if len(self._causes) < _ROOM:
            self._causes.append(cause)
        return chr(_OPAQUE + len(self._causes) - 1)

    def derived(self, *inputs: str) -> str:
        """An unknown computed from these values: opaque if one of them is."""
        cause = next(filter(None, map(self.cause, inputs)), None)
        return self.opaque(cause) if cause else self.harmless()

    def unfollowed(self, inputs: Sequence[str], reason: str) -> str:
        """The unknown result of an operation that could not be carried out on these values."""
        if flags := [span for value in inputs for span in watched_in(value)]:
            self.escaped.update(flags)
            return self.opaque(Cause(flags[0], reason))
        return self.derived(*inputs)

    def cause(self, value: str) -> Cause | None:
        match = _OPAQUE_UNKNOWN.search(value)
        return self._causes[min(ord(match[0]) - _OPAQUE, len(self._causes) - 1)] if match and self._causes else None

    def condition(self, key: Hashable) -> int:
        """The same key gives the same number, so two tests of one unknown agree."""
        return self._conditions.setdefault(key, len(self._conditions) + 2)

    def both(self, left: Truth, right: Truth) -> Truth:
        if left is False or right is False or (left is not True and left == -right):
            return False
        if left is True or left == right:
            return right
        return left if right is True else self.condition(frozenset((left, right)))

    def either(self, left: Truth, right: Truth) -> Truth:
        return negate(self.both(negate(left), negate(right)))

    def holds(self, guard: Iterable[int]) -> Truth:
        truth: Truth = True
        for literal in sorted(guard):
            truth = self.both(truth, literal)
        return truth

    def guarded(self, value: str, guard: Guard) -> str:
        """`value`, with each word there only under `guard`."""
        if not guard:
            return value
        if type(value) is str and not _GUARD_OR_LINE_BREAK.search(value):
            start = self._character(guard)
            words = value.replace(";", f"{_END};{start}").replace(" ", f"{_END} {start}")
            return f"{start}{words}{_END}".replace(start + _END, "")
        opposite = negation(guard)
        return self._rewrite(value, lambda own: None if own & opposite else own | guard)

    def given(self, value: str, truths: Guard) -> str:
        """`value` where these conditions are known to hold."""
        first = _GUARD.search(value) if truths and not value.isascii() else None
        if first is None:
            return value
        if self._guard(first[0]) <= truths and has_one_guard(value):
            return value.replace(first[0], "").replace(_END, "")
        opposite = negation(truths)
        either_way = truths | opposite
        if all(self._guard(character).isdisjoint(either_way) for character in set(_GUARD.findall(value))):
            return value
        return self._rewrite(value, lambda own: None if own & opposite else own - truths)

    def may_stay(self, value: str, truths: Guard) -> bool:
        """Whether one of its guarded words can be there where these conditions hold."""
        opposite = negation(truths)
        return any(not self._guard(character) & opposite for character in set(_GUARD.findall(value)))

    def merged(self, old: str, new: str, guard: Guard) -> str:
        """The value that is `new` under `guard` and `old` otherwise."""
        before = self.given(old, guard)
        if new.startswith(before) and (not before or new[len(before) : len(before) + 1] in " ;"):
            return concat(old, self.guarded(cut(new, len(before), len(new)), guard))
        head = tail = ""
        if before == old:
            shared = commonprefix((old, new))
            start = max(shared.rfind(" "), shared.rfind(";")) + 1
            shared = commonprefix((old[start:][::-1], new[start:][::-1]))
            length = max(shared.rfind(" "), shared.rfind(";")) + 1
            head, tail = cut(old, 0, start), cut(old, len(old) - length, len(old))
            old, new = cut(old, start, len(old) - length), cut(new, start, len(new) - length)
        literals = sorted(guard)
        if old.count(_END) * len(literals) > limits.GUARDED_WORDS:
            literals = [int(self.holds(guard))]
        otherwise = [self.guarded(old, frozenset((*literals[:i], -last))) for i, last in enumerate(literals)]
        return concat(head, self.guarded(new, guard), *otherwise, tail)

    def alternatives(self, value: str) -> list[tuple[Guard, str]] | None:
        """Each form that a value can take, with its guard; None if there are too many."""
        if not is_guarded(value):
            return [(ALWAYS, value if value.isascii() or _END not in value else self._rewrite(value, lambda own: own))]
        guards = {self._guard(character) for character in _GUARD.findall(value)}
        if len(guards) == 1:
            (guard,) = guards
            if not self._rewrite(value, lambda own: None if own else own):
                return [(guard, self.given(value, guard))]
        conditions = sorted({abs(literal) for guard in guards for literal in guard})
        if len(conditions) > limits.CONDITIONS_IN_A_VALUE:
            return None
        worlds = [frozenset(world) for world in product(*((c, -c) for c in conditions))]
        forms = [(world, self.given(value, world)) for world in worlds]
        if len({form for _, form in forms}) == 1:
            return [(ALWAYS, forms[0][1])]
        return [(world, form) for world, form in forms if form]

    def decide(self, test: Callable[[str], Truth], value: str, key: Hashable) -> Truth:
        """`test` of a guarded value, decided where all its forms agree."""
        forms = self.alternatives(value)
        if forms is None:
            return self.condition((key, value))
        empty = test("")
        some: Truth = False
        answers = set()
        for guard, form in forms:
            answer = test(form)
            answers.add((type(answer), answer))
            if answer is not empty:
                some = self.either(some, self.both(self.holds(guard), negate(answer) if empty is True else answer))
        if len(answers) == 1 and sum(2.0 ** -len(guard) for guard, _ in forms) == 1:
            return answers.pop()[1]
        if not isinstance(empty, bool):
            return self.condition((key, value))
        return negate(some) if empty else some

    def _guard(self, character: str | None) -> Guard:
        return self._guards[min(ord(character) - ord(_END), len(self._guards) - 1)] if character else ALWAYS

    def _character(self, guard: Guard) -> str:
        number = self._guard_numbers.get(guard)
        if number is None:
            if len(self._guards) > 0xFFF0:  # no room: all further guards become one
                guard = frozenset((self.condition("too many"),))
                if guard in self._guard_numbers:
                    return chr(ord(_END) + self._guard_numbers[guard])
            number = self._guard_numbers[guard] = len(self._guards)
            self._guards.append(guard)
        return chr(ord(_END) + number)

    def _rewrite(self, value: str, change: Callable[[Guard], Guard | None]) -> str:
        """Gives each word a new guard, or drops it together with a separator."""
        if (word := _PIECE.fullmatch(value)) and word[3]:  # by far the most common case
            own, text = change(self._guard(word[2])), cut(value, *word.span(3))
            if own is None:
                return ""
            return concat(self._character(own), text, _END) if own else text
        matches = [match for match in _PIECE.finditer(value) if match[1] or match[3]]
        texts = carve(value, [match.span(1 if match[1] else 3) for match in matches])
        pieces: list[str] = []
        changed: dict[str | None, Guard | None] = {}
        separator, kept, dropped = "", False, False
        for match, text in zip(matches, texts, strict=True):
            if match[1]:
                separator = "" if dropped and not kept and not pieces else text
                kept = dropped = False
                continue
            if match[2] not in changed:
                changed[match[2]] = change(self._guard(match[2]))
            guard = changed[match[2]]
            if guard is None:
                dropped = True
            else:
                pieces += (separator, self._character(guard), text, _END) if guard else (separator, text)
                separator, kept = "", True
        return join("", [*pieces, "" if dropped else separator])
