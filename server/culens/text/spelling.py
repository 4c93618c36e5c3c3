"""Near-misses between names."""

from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=4096)
def squashed(name: str) -> str:
    """A name without its case and punctuation."""
    return "".join(filter(str.isalnum, name.lower()))


def one_typo_apart(left: str, right: str) -> bool:
    """Equal but for at most one letter added, dropped, changed or swapped with its neighbour."""
    if abs(len(left) - len(right)) > 1:
        return False
    at = next((i for i, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), min(len(left), len(right)))
    left, right = left[at:], right[at:]
    return left[1:] in (right[1:], right) or left == right[1:] or (left[:2] == right[1::-1] and left[2:] == right[2:])


def near_miss(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` was surely meant to be."""
    plain = squashed(name)
    candidates = {squashed(other): other for other in known if other != name}
    if plain in candidates:
        return candidates[plain]
    return next((other for key, other in candidates.items() if len(key) > 4 and one_typo_apart(plain, key)), None)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A hint to end an error message with, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(name, list(known), n=1, cutoff=0.5)
    return f"; did you mean '{close[0]}'?" if close else ""


def listing(names: Iterable[str], most: int = 3, last: str = " and ") -> str:
    """'a, b and 4 more'."""
    items = list(dict.fromkeys(names))
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most} more"]
    return last.join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def uncapitalised(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
