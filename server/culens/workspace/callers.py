"""The functions whose text leads to a device function: those that may have its code inlined.

There are only tokens to go by. Where they leave open which function a call means, the way has a doubt.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from culens import limits
from culens.cuda import macros
from culens.cuda.classes import class_around, statement_around
from culens.cuda.lexical import code_of
from culens.cuda.mentions import Mention, is_conditional, is_hidden, is_run, mentions
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot, query
from culens.text.source import Source, Span
from culens.workspace.built_sources import kernels_seeing, pasting_macros, sources_naming
from culens.workspace.class_users import users_of
from culens.workspace.code import functions_around, functions_in
from culens.workspace.overloads import Doubt, doubts_about_call
from culens.workspace.references import is_passed

Doubts = frozenset[Doubt]

UNSEEN = Doubt("it can be called without its name")
_BY_ADDRESS = Doubt("its address is taken")
_CONDITIONAL = Doubt("a call on the way stands under #if or if constexpr")
_TOO_MANY = Doubt("it has too many callers to follow")


class Caller(NamedTuple):
    function: Function
    doubts: Doubts


def callers_of(snapshot: Snapshot, function: Function) -> list[Caller]:
    """The function itself comes first. One that is reached in several ways is listed for each that adds something."""
    reached, searched = [Caller(function, frozenset())], set[Source]()
    for callee, doubts in reached:
        if callee.kind is Kind.KERNEL:
            continue
        snapshot.stop_if_outdated()
        searched.update(source for word in _words_for(snapshot, callee) for source in sources_naming(snapshot, word))
        if len(reached) > limits.CALLERS or sum(len(source.text) for source in searched) > limits.CALL_SEARCH_BYTES:
            return [*reached, *_any_kernel(snapshot, function, _TOO_MANY)]
        for caller, more in _direct_callers(snapshot, callee):
            new = Caller(caller, doubts | more)
            if not any(known.function == caller and known.doubts <= new.doubts for known in reached):
                reached.append(new)
    return reached


def _is_called_by_name(function: Function) -> bool:
    return function.kind is Kind.FUNCTION and function.name.isidentifier() and function.name != function.owner


def _words_for(snapshot: Snapshot, callee: Function) -> list[str]:
    """One of them stands wherever it is called."""
    if _is_called_by_name(callee):
        return [callee.name, *_macros_naming(snapshot, callee.name)]
    return [callee.owner] if callee.name == "operator()" and callee.owner else []


def may_be_called_unseen(function: Function) -> bool:
    """An operator or a constructor; or what a range-based `for` calls."""
    return not _is_called_by_name(function) or function.name in ("begin", "end")


def _direct_callers(snapshot: Snapshot, callee: Function) -> Iterator[Caller]:
    if callee.kind is Kind.LAMBDA:
        yield from _of_lambda(snapshot, callee)
        return
    if _is_called_by_name(callee):
        yield from _by_name(snapshot, callee)
    elif callee.name == "operator()" and callee.owner:
        yield from _of_functor(snapshot, callee)
    if may_be_called_unseen(callee):
        yield from _with_an_object_of(snapshot, callee.owner, callee)


def _with_an_object_of(snapshot: Snapshot, class_name: str, callee: Function) -> list[Caller]:
    if not class_name or users_of(snapshot, class_name).is_cut_short:
        return _any_kernel(snapshot, callee, UNSEEN)
    return [Caller(function, frozenset([UNSEEN])) for function in users_of(snapshot, class_name).functions]


def _any_kernel(snapshot: Snapshot, callee: Function, doubt: Doubt) -> list[Caller]:
    return [Caller(kernel, frozenset([doubt])) for kernel in kernels_seeing(snapshot, callee.extent.path)]


def _of_lambda(snapshot: Snapshot, callee: Function) -> Iterator[Caller]:
    """Device code holds the lambdas within it. In host code, one lambda may call another that it has captured."""
    start, source = callee.extent.start, callee.extent.source
    around = [function for function in functions_around(snapshot, source.path, start) if function != callee]
    if not around:
        return
    if around[0].on_device:
        yield Caller(around[0], _doubts_about_place(callee.extent, around[0]))
    elif variable := re.search(r"(\w+)\s*=\s*$", code_of(source)[max(start - limits.LOOK_AROUND, 0) : start]):
        for mention in source.derived(mentions, variable[1]):
            if callee.extent.end <= mention.span.start < around[0].extent.end:
                yield from _holding(snapshot, mention, frozenset())


def _of_functor(snapshot: Snapshot, callee: Function) -> Iterator[Caller]:
    """Device code that plainly calls an object of its class. A kernel that is given one is known by its symbol."""
    about_the_operator = doubts_about_functor(snapshot, callee)
    for mention in _mentions_of(snapshot, callee.owner):
        for caller, doubts in _holding(snapshot, mention, about_the_operator):
            after = code_of(mention.span.source)[mention.span.end : caller.extent.end]
            if caller.owner != callee.owner and _calls_an_object(after):
                yield Caller(caller, doubts)


def doubts_about_functor(snapshot: Snapshot, call_operator: Function) -> Doubts:
    alike = [f for f in functions_in(snapshot, call_operator.extent.path) if f.name == call_operator.name]
    if sum(function.owner == call_operator.owner and function.kind is Kind.FUNCTION for function in alike) > 1:
        return frozenset([Doubt(f"{call_operator.owner} has several call operators")])
    return frozenset()


def _calls_an_object(after_the_class: str) -> bool:
    """`Op{}(x)`, or `Op op;` and later `op(x)`."""
    if re.match(r"\s*(?:<[^;()]*>\s*)?(?:\([^()]*\)|\{[^{}]*\})\s*\(", after_the_class):
        return True
    variable = re.match(r"\s*(?:<[^;()]*>)?[\s&]*(\w+)", after_the_class)
    return bool(variable and re.search(rf"(?<![\w.]){variable[1]}\s*\(", after_the_class[variable.end() :]))


def _by_name(snapshot: Snapshot, callee: Function) -> Iterator[Caller]:
    for mention in _mentions_of(snapshot, callee.name):
        yield from _at_mention(snapshot, callee, mention)
    for macro in _macros_naming(snapshot, callee.name):
        doubt = Doubt(f"it is named in the macro {macro}")
        for mention in _mentions_of(snapshot, macro):
            yield from _holding(snapshot, mention, frozenset([doubt]))


def _mentions_of(snapshot: Snapshot, word: str) -> Iterator[Mention]:
    for source in sources_naming(snapshot, word):
        yield from source.derived(mentions, word)


def _at_mention(snapshot: Snapshot, callee: Function, mention: Mention) -> Iterator[Caller]:
    around = functions_around(snapshot, mention.span.path, mention.span.start)
    if around and is_hidden(mention, around[-1].extent):
        return
    if not mention.is_call:
        if mention.receiver is None and is_passed(snapshot, mention.span):
            yield from _any_kernel(snapshot, callee, _BY_ADDRESS)
        return
    if not around:
        if "=" in code_of(mention.span.source)[statement_around(mention.span).start : mention.span.start]:
            yield from _with_an_object_of(snapshot, class_around(mention.span), callee)  # a member's default
        return
    for caller, doubts in _holding(snapshot, mention, frozenset()):
        more = doubts_about_call(snapshot, callee, caller, mention) if is_run(mention, caller.extent) else None
        if more is not None:
            yield Caller(caller, doubts | more)


def _holding(snapshot: Snapshot, mention: Mention, doubts: Doubts) -> Iterator[Caller]:
    """The device code that a word lies in. Where it is a macro that makes kernels, there may be several."""
    around = functions_around(snapshot, mention.span.path, mention.span.start)
    for function in around:
        if function.extent == around[0].extent and function.on_device and function.defined:
            yield Caller(function, doubts | _doubts_about_place(mention.span, function))


def _doubts_about_place(place: Span, function: Function) -> Doubts:
    return frozenset([_CONDITIONAL] if is_conditional(place, function.extent) else [])


@query
def _macros_naming(snapshot: Snapshot, name: str) -> Sequence[str]:
    """Directly, through other macros, or by pasting it together."""
    words = [name, *(macro.name for macro in pasting_macros(snapshot) if macros.may_paste(macro, name))]
    for word in words:
        defined = [macro for source in sources_naming(snapshot, word) for macro in source.derived(macros.defined_in)]
        words += [macro for macro in macros.leading_to(defined, word) if macro not in words]
        if len(words) > limits.CALLERS:
            break
    return tuple(words[1:])
