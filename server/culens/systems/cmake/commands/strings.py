"""string(). Lengths and positions count bytes, as in CMake."""

import re
from collections.abc import Callable

from culens import limits
from culens.systems.cmake import patterns
from culens.systems.cmake.conditions import compare, store_match, store_unknown_match
from culens.systems.cmake.errors import BadArguments, Exhausted, at_least, integer
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import has_unknown, is_certain, is_guarded
from culens.text.traced import concat, cut, join, retrace, split

_WHITESPACE = " \t\r\n\f\v"


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _strip(value: str) -> str:
    return cut(value, len(value) - len(value.lstrip(_WHITESPACE)), len(value.rstrip(_WHITESPACE)))


def _strip_generator_expressions(value: str) -> str:
    kept, depth = [], 0
    for piece in re.split(r"(\$<|>)", value):
        if piece == "$<" or (piece == ">" and depth):
            depth += 1 if piece == "$<" else -1
        elif not depth:
            kept.append(piece)
    return retrace(";".join(filter(None, "".join(kept).split(";"))), value)


CONVERSIONS: dict[str, Callable[[str], str]] = {
    "TOUPPER": lambda value: retrace(from_bytes(to_bytes(value).upper()), value),
    "TOLOWER": lambda value: retrace(from_bytes(to_bytes(value).lower()), value),
    "STRIP": _strip,
    "GENEX_STRIP": _strip_generator_expressions,
}
_MEASURES: dict[str, Callable[[str], str]] = {
    "LENGTH": lambda value: str(len(to_bytes(value))),
    "HEX": lambda value: to_bytes(value).hex(),
    "MAKE_C_IDENTIFIER": lambda value: re.sub(rb"^(?=\d)|\W", b"_", to_bytes(value)).decode(),
}
_OUTPUT_AT = {"FIND": 2, "SUBSTRING": 3, "COMPARE": 3, "REPEAT": 2, "ASCII": -1} | dict.fromkeys(_MEASURES, 1)
_FEWEST_ARGUMENTS = {
    **dict.fromkeys((*CONVERSIONS, *_MEASURES, "JOIN", "CONFIGURE"), 2),
    **dict.fromkeys(("FIND", "REPEAT"), 3),
    **dict.fromkeys(("REPLACE", "REGEX", "SUBSTRING", "COMPARE"), 4),
}


def _string(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    action, rest = arguments[0], arguments[1:]
    at_least(_FEWEST_ARGUMENTS.get(action, 1), rest)
    if action == "APPEND":
        if len(rest) > 1:
            run.set(rest[0], concat(run.value(rest[0]), *rest[1:]))
    elif action == "PREPEND":
        if len(rest) > 1:
            run.set(rest[0], concat(*rest[1:], run.value(rest[0])))
    elif action == "CONCAT":
        run.set(rest[0], concat(*rest[1:]))
    elif action == "JOIN":
        run.set(rest[1], join(rest[0], rest[2:]))
    elif action == "REPLACE":
        subject = concat(rest[3], *rest[4:])
        _check_size(len(subject) + subject.count(rest[0]) * len(rest[1]))
        run.set(rest[2], join(rest[1], split(subject, str(rest[0]))) if rest[0] else subject)
    elif action == "REGEX":
        _regex(run, rest[0], rest[1], rest[2:])
    elif action in CONVERSIONS:
        run.set(rest[1], CONVERSIONS[action](rest[0]))
    elif action == "CONFIGURE":
        run.set(rest[1], configure(run, rest[0], only_at="@ONLY" in rest))
    elif action == "FIND" and (at := _known_position(rest)) >= 0:
        run.set(rest[2], str(at))
    elif action in _OUTPUT_AT:
        certain = all(map(is_certain, rest))
        unknown = run.derived if action in ("SUBSTRING", "REPEAT") else lambda *_: run.uncertainty.harmless()
        run.set(rest[_OUTPUT_AT[action]], _compute(action, rest) if certain else unknown(*rest))
    elif action == "JSON":
        from culens.systems.cmake.commands.jsonquery import query_json

        query_json(run, rest)
    else:  # digests, time stamps, random text
        run.set(rest[-1 if action == "RANDOM" else 0], run.uncertainty.harmless())


def _known_position(arguments: list[str]) -> int:
    """Where a text is first found, if nothing before that is unknown."""
    subject, wanted = arguments[:2]
    at = subject.find(wanted)
    return at if at >= 0 and len(arguments) == 3 and subject[: at + len(wanted)].isascii() else -1


def _check_size(length: int) -> None:
    if length > limits.VALUE_BYTES:
        raise Exhausted(f"a value grew past {limits.VALUE_BYTES >> 20} MB")


def _compute(action: str, rest: list[str]) -> str:
    if action in _MEASURES:
        return _MEASURES[action](rest[0])
    if action == "FIND":
        subject, wanted = to_bytes(rest[0]), to_bytes(rest[1])
        return str(subject.rfind(wanted) if rest[3:] == ["REVERSE"] else subject.find(wanted))
    if action == "SUBSTRING":
        start, length = integer(rest[1]), integer(rest[2])
        return retrace(from_bytes(to_bytes(rest[0])[start : start + length if length >= 0 else None]), rest[0])
    if action == "COMPARE":
        if rest[0] not in ("LESS", "GREATER", "EQUAL", "NOTEQUAL", "LESS_EQUAL", "GREATER_EQUAL"):
            raise BadArguments
        return str(int(compare("STR" + rest[0].removeprefix("NOT"), rest[1], rest[2]) != (rest[0] == "NOTEQUAL")))
    if action == "REPEAT":
        _check_size(max(len(rest[0]), 1) * integer(rest[1]))
        return retrace(rest[0] * max(integer(rest[1]), 0), rest[0])
    codes = list(map(integer, rest[:-1]))
    if not all(0 <= code <= 0xFF for code in codes):
        raise BadArguments
    return from_bytes(bytes(codes))


def _regex(run: Interpreter, action: str, pattern: str, rest: list[str]) -> None:
    if action == "REPLACE":
        at_least(3, rest)
        run.set(rest[1], regex_replace(run, pattern, rest[0], concat(rest[2], *rest[3:])))
        return
    subject = concat(rest[1], *rest[2:])
    run.result.steps += len(subject) // limits.SEARCHED_CHARACTERS_PER_COMMAND
    if not is_certain(subject + pattern):
        store_unknown_match(run, subject)
        run.set(rest[0], run.derived(subject))
        return
    if action == "MATCH":
        matches = [match] if (match := patterns.search(pattern, subject)) else []
    else:
        matches = [match for _, match in patterns.find_all(pattern, subject)]
    store_match(run, matches[-1] if matches else None)
    run.result.steps += len(matches) // limits.MATCHES_PER_COMMAND
    run.set(rest[0], retrace(";".join(match[0] for match in matches), subject))


def regex_replace(run: Interpreter, pattern: str, replacement: str, subject: str) -> str:
    if not is_certain(pattern):
        return run.derived(subject, replacement)
    forms = run.uncertainty.alternatives(subject) if is_guarded(subject) else None
    if forms and len(forms) <= 2:
        guarded = run.uncertainty.guarded
        return concat(*[guarded(regex_replace(run, pattern, replacement, form), guard) for guard, form in forms])
    run.result.steps += len(subject) // limits.PARSED_CHARACTERS_PER_COMMAND
    text, match = patterns.replace(pattern, replacement, subject)
    store_match(run, match)
    if has_unknown(subject) and not has_unknown(text):
        return run.derived(subject)
    return retrace(text, subject, replacement)


def configure(run: Interpreter, template: str, only_at: bool) -> str:
    pieces = re.split(
        r"@([\w./+-]+)@" if only_at else r"(?:@|\$\{)((?<=@)[\w./+-]+(?=@)|[\w./+-]+(?=\}))[@}]", template
    )
    pieces[1::2] = map(run.value, pieces[1::2])
    _check_size(sum(map(len, pieces)))
    return concat(*pieces)


COMMANDS: dict[str, Handler | None] = {"string": _string}
