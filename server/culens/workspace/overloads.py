"""Whether a call means a certain function, or another one of its name."""

import re
from typing import NamedTuple

from culens.cuda.lexical import code_of
from culens.cuda.mentions import Mention
from culens.cuda.scan import Function, Kind
from culens.model import heuristics
from culens.queries.snapshot import Snapshot
from culens.text.source import Source
from culens.workspace.built_sources import functions_named
from culens.workspace.code import functions_around, included_paths


class Doubt(NamedTuple):
    """Why the tokens cannot tell whether a kernel holds a function's code."""

    reason: str
    owner: str = ""
    """If the call is to a method of one of several classes: the one that is asked about."""
    other_owners: frozenset[str] = frozenset()


def doubts_about_call(snapshot: Snapshot, callee: Function, caller: Function, call: Mention) -> frozenset[Doubt] | None:
    """None if it is not to the callee, or if the callee is compiled apart from it and so is not inlined."""
    if caller.kind is Kind.LAMBDA:  # names are looked up as in the function around it
        caller = functions_around(snapshot, call.span.path, call.span.start)[-1]
    namesakes = [function for function in functions_named(snapshot, callee.name) if _takes(function, call.arguments)]
    namesakes = _within_sight(snapshot, namesakes, call)
    if call.receiver is not None and call.receiver != "this":
        candidates = _methods_for(namesakes, caller, call.receiver)
    elif call.qualifier:
        candidates = _qualified(namesakes, call.qualifier)
    else:
        candidates = _unqualified(namesakes, caller)
    if callee not in candidates:
        return None
    others = [function for function in candidates if function != callee]
    reason = f"the call at {snapshot.place(call.span)} may mean another {callee.name}"
    if callee.owner and _depends_on_a_template(snapshot, callee, others, call):
        return frozenset([Doubt(reason, callee.owner, frozenset(other.owner for other in others))])
    if others or _may_be_a_librarys(callee, caller, call):
        return frozenset([Doubt(reason)])
    return frozenset()


def _takes(function: Function, arguments: int | None) -> bool:
    """Defaults may stand in a declaration elsewhere, so fewer arguments are ruled out only later."""
    return arguments is None or arguments <= len(function.parameters) or "..." in "".join(function.parameters)


def _fitting_best(functions: list[Function], arguments: int | None) -> list[Function]:
    def needs_no_more(function: Function) -> bool:
        required = [text for text in function.parameters if "=" not in text and "..." not in text]
        return arguments is None or arguments >= len(required)

    return list(filter(needs_no_more, functions)) or functions


def _within_sight(snapshot: Snapshot, functions: list[Function], call: Mention) -> list[Function]:
    """A header also sees what its includer defines, and a template the classes that it is given."""
    paths = included_paths(snapshot, call.span.path)
    visible = [function for function in functions if function.extent.path in paths]
    is_plain_call = call.receiver is None and not call.qualifier
    if call.span.path.lower().endswith(".cu") or (visible and is_plain_call):
        return _fitting_best(visible, call.arguments)
    return _fitting_best(functions, call.arguments)


def _methods_for(functions: list[Function], caller: Function, receiver: str) -> list[Function]:
    methods = [function for function in functions if function.owner]
    if not receiver or any(method.extent.source.derived(_has_virtual_methods) for method in methods):
        return methods
    return [method for method in methods if _declares(caller, method.owner, receiver)] or methods


def _has_virtual_methods(source: Source) -> bool:
    return re.search(r"\b(?:virtual|override)\b", code_of(source)) is not None


def _imports_names(source: Source) -> bool:
    return re.search(r"\busing\s+(?:namespace\b|[\w:]+\s*;)", code_of(source)) is not None


def _text_of(function: Function) -> str:
    return code_of(function.extent.source)[function.extent.start : function.extent.end]


def _declares(function: Function, owner: str, variable: str) -> bool:
    declaration = rf"\b{owner}\b\s*(?:<[^;()]*>)?(?:[\s&*]|\bconst\b|\b__restrict__\b)*\b{variable}\b"
    return re.search(declaration, _text_of(function)) is not None


def _qualified(functions: list[Function], qualifier: str) -> list[Function]:
    """A qualifier that no definition has is a library's namespace; or else an alias, a parameter or a subclass."""
    named = [function for function in functions if qualifier in (function.owner, *function.scope[-1:])]
    if named or heuristics.is_a_librarys_namespace(qualifier):
        return named
    return functions


def _unqualified(functions: list[Function], caller: Function) -> list[Function]:
    """The caller's own class hides the namespaces around it, and an inner one of those the outer ones."""
    if own := [function for function in functions if caller.owner and function.owner == caller.owner]:
        return own
    free = [function for function in functions if not function.owner or function.owner in caller.scope]
    inherited = [function for function in functions if caller.owner and function not in free]
    around = [function for function in free if function.scope == caller.scope[: len(function.scope)]]
    if not around or caller.extent.source.derived(_imports_names):
        return free + inherited
    depth = max(len(function.scope) for function in around)
    return [function for function in around if len(function.scope) == depth] + inherited


def _depends_on_a_template(snapshot: Snapshot, method: Function, others: list[Function], call: Mention) -> bool:
    """Whether the class is not spelled at the call, so that only a kernel's template arguments may tell it."""
    if any(other.owner in ("", method.owner) for other in others):
        return False
    return bool(others) or method.extent.path not in included_paths(snapshot, call.span.path)


def _may_be_a_librarys(callee: Function, caller: Function, call: Mention) -> bool:
    if call.qualifier:
        return call.qualifier not in (callee.owner, *callee.scope) and heuristics.is_a_librarys_function(callee.name)
    if callee.owner and (callee.owner == caller.owner or re.search(rf"\b{callee.owner}\b", _text_of(caller))):
        return False
    return heuristics.is_a_librarys_function(callee.name)
