"""The device code that may have an object of a class, and so may call its operators and constructors unseen."""

from collections.abc import Sequence
from typing import NamedTuple

from culens import limits
from culens.cuda.classes import class_around, declared_after, statement_around
from culens.cuda.mentions import mentions
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot, query
from culens.text.source import Source, Span
from culens.workspace.built_sources import sources_naming
from culens.workspace.code import functions_around, functions_in


class Users(NamedTuple):
    names: Sequence[str]
    """The class; and the classes, aliases, variables and functions through which one can come by an object of it."""
    functions: Sequence[Function]
    is_cut_short: bool


@query
def users_of(snapshot: Snapshot, class_name: str) -> Users:
    names, functions, searched = [class_name], list[Function](), set[Source]()
    for name in names:
        sources = sources_naming(snapshot, name)
        searched.update(sources)
        if len(names) > limits.CALLERS or sum(len(source.text) for source in searched) > limits.CALL_SEARCH_BYTES:
            return Users(tuple(names), (), is_cut_short=True)
        for source in sources:
            functions += [function for function in functions_in(snapshot, source.path) if function.owner == name]
            for mention in source.derived(mentions, name):
                function, declared = _user_at(snapshot, mention.span)
                functions += [function] if function else []
                names += [declared] if declared and declared not in names else []
    on_device = (inner for function in dict.fromkeys(functions) for inner in _device_code_of(snapshot, function))
    return Users(tuple(names), tuple(dict.fromkeys(on_device)), is_cut_short=False)


def _user_at(snapshot: Snapshot, place: Span) -> tuple[Function | None, str]:
    """The function that a name stands in or before, and what is declared with it."""
    if around := functions_around(snapshot, place.path, place.start):
        return around[0], ""
    statement = statement_around(place)
    for function in functions_in(snapshot, place.path):
        if place.start < function.extent.start < statement.end:  # its result, or a template's default
            return function, function.name if function.kind is Kind.FUNCTION and function.name.isidentifier() else ""
    return None, class_around(place) or declared_after(place)


def _device_code_of(snapshot: Snapshot, function: Function) -> list[Function]:
    """The lambdas in a function may capture its objects."""
    inside = (inner for inner in functions_in(snapshot, function.extent.path) if inner.kind is Kind.LAMBDA)
    lambdas = [inner for inner in inside if function.extent.holds(inner.extent.start)]
    return [each for each in (function, *lambdas) if each.on_device and each.defined]
