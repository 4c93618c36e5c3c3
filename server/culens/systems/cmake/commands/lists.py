"""list(), and the generator expression of that name."""

import re
from collections.abc import Callable
from functools import partial

from culens import limits
from culens.systems.cmake import patterns
from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.commands.strings import CONVERSIONS, regex_replace
from culens.systems.cmake.errors import BadArguments, at_least, exactly, in_pairs, integer, item_at
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import Uncertainty, has_unknown, is_certain, readable
from culens.text.traced import concat, join, retrace

_QUERIES = ("LENGTH", "GET", "FIND", "SUBLIST")
_FEWEST_ARGUMENTS = {"JOIN": 2, "LENGTH": 1, "GET": 1, "FIND": 2, "SUBLIST": 3}
_BY_POSITION = ("REMOVE_AT", "POP_BACK", "POP_FRONT")


def _list(run: Interpreter, arguments: list[str]) -> None:
    at_least(2, arguments)
    action, name, rest = arguments[0], arguments[1], arguments[2:]
    if run.guard and action == "APPEND" and rest and run.extend_guarded_list(name, rest):
        return
    value = run.get(name)
    if action in ("APPEND", "PREPEND"):
        if rest:
            old = [value] if value else []
            run.set(name, join(";", old + rest if action == "APPEND" else rest + old))
        return
    items = split_list(value or "", keep_empty=True)
    run.result.steps += len(items) // limits.ITEMS_PER_COMMAND
    at_least(_FEWEST_ARGUMENTS.get(action, 0), rest)
    certain = is_certain(value or "") and all(map(is_certain, rest))
    if action == "JOIN":
        run.set(rest[1], join(rest[0], items))
    elif action in _QUERIES:
        run.set(rest[-1], _query(action, items, rest[:-1], value) if certain else _guess(run, action, items, rest))
    elif action in _BY_POSITION and not certain:
        for output in (name, *(rest if action != "REMOVE_AT" else ())):
            run.set(output, run.derived(value or ""))
    elif action.startswith("POP_"):
        for output in rest or [""]:
            item = items.pop(-1 if action == "POP_BACK" else 0) if items else None
            if output:
                run.set(output, item)
        if value:
            run.set(name, join(";", items))
    elif action == "TRANSFORM":
        output = rest[-1] if rest[-2:-1] == ["OUTPUT_VARIABLE"] else name
        rest = rest[:-2] if "OUTPUT_VARIABLE" in rest else rest
        run.set(output, join(";", _transform(items, rest, run.uncertainty, partial(regex_replace, run))))
    elif value is not None or action == "INSERT":
        run.set(name, join(";", _edit(action, items, rest)))


def list_expression(action: str, value: str, rest: list[str], uncertainty: Uncertainty) -> str:
    """`$<LIST:action,value,rest...>`. Raises BadArguments where the result depends on what is not known."""
    items = split_list(value, keep_empty=True)
    if action in ("APPEND", "PREPEND"):
        return join(";", items + rest if action == "APPEND" else rest + items)
    if not all(map(is_certain, (value, *rest))):
        raise BadArguments
    if action == "JOIN":
        at_least(1, rest)
        return join(rest[0], items)
    if action in _QUERIES:
        return _query(action, items, rest, value)
    if action.startswith("POP_"):
        return join(";", items[:-1] if action == "POP_BACK" else items[1:])
    if action == "TRANSFORM":
        return join(";", _transform(items, rest, uncertainty, lambda *a: retrace(patterns.replace(*a)[0], a[2])))
    if action == "SORT":
        rest = [word for option in rest for word in option.split(":")]
    elif action == "FILTER":
        rest = [*rest[:1], "REGEX", *rest[1:]]
    return join(";", _edit(action, items, rest))


def _query(action: str, items: list[str], rest: list[str], value: str | None) -> str:
    if action == "LENGTH":
        return str(len(items))
    if action == "FIND":
        at_least(1, rest)
        return str(items.index(rest[0])) if rest[0] in items else "-1"
    if action == "GET":
        return "NOTFOUND" if value is None else join(";", [item_at(items, index) for index in rest])
    exactly(2, rest)
    start, length = map(integer, rest)
    return join(";", items[start : start + length if length >= 0 else None])


def _guess(run: Interpreter, action: str, items: list[str], rest: list[str]) -> str:
    """A query on a list of which only the start may be known."""
    known = items[: next((at for at, item in enumerate(items) if not is_certain(item)), len(items))]
    if action == "FIND" and rest[0] in known:
        return str(known.index(rest[0]))
    if action == "FIND" and not any(map(has_unknown, [*items, rest[0]])) and rest[0] not in map(readable, items):
        return "-1" if is_certain(rest[0]) else run.uncertainty.harmless()
    if action == "GET" and all(index.isdecimal() and integer(index) < len(known) for index in rest[:-1]):
        return join(";", [known[int(index)] for index in rest[:-1]])
    return run.uncertainty.harmless() if action in ("LENGTH", "FIND") else run.derived(*items)


def _edit(action: str, items: list[str], rest: list[str]) -> list[str]:
    if action == "REMOVE_ITEM":
        unwanted = set(rest)
        return [item for item in items if item not in unwanted and readable(item) not in unwanted]
    if action == "REMOVE_AT":
        positions = {item_at(range(len(items)), index) for index in rest}
        return [item for at, item in enumerate(items) if at not in positions]
    if action == "REMOVE_DUPLICATES":
        return list(dict.fromkeys(items))
    if action == "INSERT":
        at_least(1, rest)
        at = integer(rest[0])
        return items[:at] + rest[1:] + items[at:]
    if action == "FILTER":
        at_least(3, rest)
        wanted = rest[0] == "INCLUDE"
        return [i for i in items if has_unknown(i) or bool(patterns.search(rest[2], readable(i))) == wanted]
    if action == "SORT":
        options = dict(in_pairs(rest))
        return sorted(items, key=lambda item: _sort_key(item, options), reverse=options.get("ORDER") == "DESCENDING")
    if action == "REVERSE":
        return items[::-1]
    raise BadArguments


def _sort_key(item: str, options: dict[str, str]) -> str:
    key = item.lower() if options.get("CASE") == "INSENSITIVE" else item
    if options.get("COMPARE") == "NATURAL":
        return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), key)
    return key.rpartition("/")[2] if options.get("COMPARE") == "FILE_BASENAME" else key


def _transform(
    items: list[str], rest: list[str], uncertainty: Uncertainty, replace: Callable[[str, str, str], str]
) -> list[str]:
    at_least(1, rest)
    action = rest[0]
    actions: dict[str, tuple[int, Callable[[str], str]]] = {
        "APPEND": (1, lambda item: concat(item, rest[1])),
        "PREPEND": (1, lambda item: concat(rest[1], item)),
        "REPLACE": (2, lambda item: replace(rest[1], rest[2], item)),
    }
    if action not in actions and action not in CONVERSIONS:
        raise BadArguments
    count, change = actions.get(action) or (0, CONVERSIONS[action])
    at_least(count + 1, rest)
    selector, *bounds = rest[count + 1 :] or [""]
    positions = range(len(items))
    chosen = set(positions)
    if selector == "AT":
        chosen = {item_at(positions, index) for index in bounds}
    elif selector == "FOR":
        at_least(2, bounds)
        step = integer(bounds[2]) if len(bounds) > 2 else 1
        if step <= 0:
            raise BadArguments
        chosen = set(range(item_at(positions, bounds[0]), item_at(positions, bounds[1]) + 1, step))
    elif selector == "REGEX":
        at_least(1, bounds)
        chosen = {at for at in positions if patterns.search(bounds[0], readable(items[at]))}

    def changed(item: str) -> str:
        forms = uncertainty.alternatives(item) if item else None
        return concat(*[uncertainty.guarded(change(form), guard) for guard, form in forms]) if forms else change(item)

    return [changed(item) if at in chosen else item for at, item in enumerate(items)]


COMMANDS: dict[str, Handler | None] = {"list": _list}
