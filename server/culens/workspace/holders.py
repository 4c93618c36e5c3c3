"""The copies in the binaries that hold the code of a device function or a lambda."""

import re
from collections.abc import Iterator, Sequence

from culens.binary.model import Copy, copies, copies_holding, function_copies
from culens.binary.names import Name, demangle, module_stem, parse_name
from culens.cuda.scan import Function, Kind
from culens.queries.snapshot import Snapshot
from culens.text.paths import stem
from culens.workspace.binaries import Binary, built
from culens.workspace.built_sources import files_in, functions_named, is_named_by_a_macro
from culens.workspace.callers import UNSEEN, Doubts, callers_of, doubts_about_functor, may_be_called_unseen
from culens.workspace.class_users import users_of
from culens.workspace.code import functions_in
from culens.workspace.definitions import definitions_of
from culens.workspace.lambdas import enclosing, lambdas_in, possible_lambdas
from culens.workspace.lines import is_as_built, uses_of
from culens.workspace.matching import Match, copies_naming, copies_of_kernel
from culens.workspace.overloads import Doubt
from culens.workspace.signatures import best_fitting

_Found = tuple[Match, Doubts]
_LAMBDA_IN_A_SYMBOL = "Ul"


def holders_of(snapshot: Snapshot, function: Function) -> list[Match]:
    """In all builds. Line tables show most of them. But there are none without line info, and a small function may
    leave no row, so calls are followed too.
    """
    path, binaries = function.extent.path, built(snapshot).binaries
    as_built = {binary for binary in binaries if is_as_built(snapshot, binary, path)}
    found = list(_by_line_table(snapshot, function))
    with_rows = {match.binary.build for match in found}
    if not all(b in as_built and b.build in with_rows and not b.has_code_without_lines for b in binaries):
        for match in _by_calls(snapshot, function):
            is_ruled_out_by_its_table = match.doubt and match.copy.device.has_lines and match.binary in as_built
            if not is_ruled_out_by_its_table:
                found.append(match)
    unique: dict[tuple[Binary, int, str], Match] = {}
    for match in sorted(found, key=lambda match: bool(match.doubt)):
        unique.setdefault((match.binary, id(match.copy.image), match.copy.symbol), match)
    return _with_kernels_for_functions(list(unique.values()))


def _with_kernels_for_functions(matches: list[Match]) -> list[Match]:
    """A function that is not inlined has a state of its own. A kernel that calls it, in that state, stands for it."""
    kernels = {(match.binary, match.copy.device) for match in matches if match.copy.is_kernel and not match.doubt}
    return [match for match in matches if match.copy.is_kernel or (match.binary, match.copy.device) not in kernels]


def _by_line_table(snapshot: Snapshot, function: Function) -> Iterator[Match]:
    first, last = function.extent.line, function.extent.last_line
    wanted: dict[Binary, dict[str, set[str]]] = {}
    for binary, use in uses_of(snapshot, function.extent.path):
        if first <= use.line <= last:
            wanted.setdefault(binary, {}).setdefault(use.kernel, set()).add(use.function)
    shares_a_line = bool(wanted) and _shares_a_line_with_a_lambda(snapshot, function)
    for binary, by_kernel in wanted.items():
        for match in _with_rows(binary, by_kernel):
            if not shares_a_line or _doubts_about_lambda(snapshot, function, match) is not None:
                yield match


def _with_rows(binary: Binary, by_kernel: dict[str, set[str]]) -> Iterator[Match]:
    """`by_kernel` has the functions whose rows they are. A kernel counts only if it has their state."""
    for image in binary.images:
        if by_kernel.keys().isdisjoint((*image.kernels(), *image.functions.split("\n"))):
            continue
        separate = {copy.symbol: copy for copy in function_copies(image)}
        kernels = {copy.symbol: copy for copy in copies(image) if copy.symbol in by_kernel}
        for symbol, functions in by_kernel.items():
            kernel = kernels.get(symbol)
            for own in (separate.get(function, kernel) for function in functions):
                if own and own.device.has_lines:
                    yield Match(binary, kernel if kernel and kernel.device is own.device else own)


def _shares_a_line_with_a_lambda(snapshot: Snapshot, function: Function) -> bool:
    """Then rows cannot tell two lambdas of host code apart."""
    if not _is_in_host_code(snapshot, function):
        return False
    own = function.extent
    others = (f.extent for f in functions_in(snapshot, own.path) if f.on_device and not f.extent.overlaps(own))
    return any(other.line <= own.last_line and own.line <= other.last_line for other in others)


def _is_in_host_code(snapshot: Snapshot, function: Function) -> bool:
    around = enclosing(snapshot, function) if function.kind is Kind.LAMBDA else []
    return bool(around) and not around[-2].on_device


def _by_calls(snapshot: Snapshot, function: Function) -> Iterator[Match]:
    for caller, on_the_way in callers_of(snapshot, function):
        for match, doubts in _copies_of(snapshot, caller):
            left = _not_settled_by_symbol(on_the_way | doubts, match.copy)
            if left is not None:
                yield match._replace(doubt=min((doubt.reason for doubt in left), default=""))


def _not_settled_by_symbol(doubts: Doubts, copy: Copy) -> list[Doubt] | None:
    """None if the kernel is an instantiation for another class than the one on the way."""
    words = set(re.findall(r"\w+", demangle(copy.symbol))) if any(doubt.owner for doubt in doubts) else set()
    left = []
    for doubt in doubts:
        names_it, names_another = doubt.owner in words, not words.isdisjoint(doubt.other_owners)
        if names_another and not names_it:
            return None
        if names_another or not names_it:
            left.append(doubt)
    return left


def _copies_of(snapshot: Snapshot, function: Function) -> Iterator[_Found]:
    """Those that hold a function without any call in the workspace leading there."""
    if function.kind is Kind.KERNEL:
        for match in copies_of_kernel(snapshot, function):
            yield match, _doubts_about_kernel(snapshot, match)
        if is_named_by_a_macro(snapshot, function):
            yield from _unexplained(snapshot, function, function)
    elif function.kind is Kind.FUNCTION:
        yield from _compiled_on_its_own(snapshot, function)
        yield from _given_to_a_kernel(snapshot, function)
        if function.owner and may_be_called_unseen(function):
            yield from _given_an_object(snapshot, function)
    elif _is_in_host_code(snapshot, function):
        named = enclosing(snapshot, function)[0]
        for match in _with_a_lambda_of(snapshot, named):
            doubts = _doubts_about_lambda(snapshot, function, match)
            if doubts is not None:
                yield match, doubts
        if is_named_by_a_macro(snapshot, named):
            yield from _unexplained(snapshot, function, named)


def _with_a_lambda_of(snapshot: Snapshot, function: Function) -> Iterator[Match]:
    """The copies that may name one. An operator leaves no word in a symbol, so there every lambda is tried."""
    if function.name.isidentifier():
        yield from copies_naming(snapshot, function.name)
        return
    for binary in built(snapshot).binaries:
        for image in binary.images:
            yield from (Match(binary, copy) for copy in copies_holding(image, _LAMBDA_IN_A_SYMBOL))


def _unexplained(snapshot: Snapshot, function: Function, named: Function) -> Iterator[_Found]:
    """Copies that no name in the sources accounts for. One of each state stands for them all."""

    def may_be_it(binary: Binary, copy: Copy) -> bool:
        if function.kind is Kind.KERNEL:
            return not definitions_of(snapshot, binary, copy)
        return any(not functions_named(snapshot, each.function.base) for each in lambdas_in(copy.symbol))

    doubts = frozenset([Doubt(f"the macro {named.name} makes the name of a function on the way")])
    for binary in built(snapshot).binaries:
        left = set(binary.states) if _may_come_from(snapshot, binary, function) else set()
        for image in binary.images:
            for state, copy in zip(image.states, copies(image), strict=True) if left else ():
                if state in left and may_be_it(binary, copy):
                    left.remove(state)
                    yield Match(binary, copy), doubts


def _given_an_object(snapshot: Snapshot, method: Function) -> Iterator[_Found]:
    for name in users_of(snapshot, method.owner).names:
        for match in copies_naming(snapshot, name):
            if re.search(rf"\b{name}\b", match.name.template) and _may_come_from(snapshot, match.binary, method):
                yield match, frozenset([UNSEEN])


def _doubts_about_kernel(snapshot: Snapshot, match: Match) -> Doubts:
    if len(definitions_of(snapshot, match.binary, match.copy)) > 1:
        return frozenset([Doubt(f"several kernels are named {match.name.base}")])
    return frozenset()


def _compiled_on_its_own(snapshot: Snapshot, function: Function) -> Iterator[_Found]:
    word = function.name if function.name.isidentifier() else function.owner
    for binary in built(snapshot).binaries:
        for image in binary.images:
            for copy in function_copies(image) if image.functions and word in image.functions else ():
                if word in copy.symbol:
                    doubts = _doubts_about_name(snapshot, function, binary, copy.symbol, parse_name(copy.symbol))
                    if doubts is not None:
                        yield Match(binary, copy), doubts


def _given_to_a_kernel(snapshot: Snapshot, function: Function) -> Iterator[_Found]:
    """As a template argument: a function by its address, or a method with its class."""
    word = function.owner or function.name
    pattern = rf"\b{word}\b(?!::'lambda)" if function.owner else rf"&\(?(?:\w+::)*{word}\b"
    for match in copies_naming(snapshot, word) if word.isidentifier() else ():
        if not re.search(pattern, match.name.template) or not _may_come_from(snapshot, match.binary, function):
            continue
        if function.name == "operator()":
            yield match, doubts_about_functor(snapshot, function)
        elif not function.owner:
            yield match, frozenset()
        elif not definitions_of(snapshot, match.binary, match.copy):  # a library's, whose calls are not seen
            yield match, frozenset([Doubt(f"only its class, {word}, is known to be used there")])


def _doubts_about_lambda(snapshot: Snapshot, function: Function, match: Match) -> Doubts | None:
    """None if the kernel's symbol does not name it."""
    around, found = enclosing(snapshot, function)[0], []
    for named in lambdas_in(match.copy.symbol):
        doubts = _doubts_about_name(snapshot, around, match.binary, match.copy.symbol, named.function)
        possible: Sequence[Function] = () if doubts is None else possible_lambdas(snapshot, around, named.chain)
        if doubts is not None and function in possible:
            if sum(other.on_device for other in possible) > 1:
                doubts |= {Doubt(f"the lambdas of {around.name} cannot be told apart by their parameters")}
            found.append(doubts)
    return min(found, key=len, default=None)


def _doubts_about_name(
    snapshot: Snapshot, function: Function, binary: Binary, symbol: str, name: Name
) -> Doubts | None:
    """None if a name in a symbol is not that of the function."""
    if name.base != function.name.replace(" ", "") or not _may_come_from(snapshot, binary, function):
        return None
    path = function.extent.path
    if path.endswith(".cu") and module_stem(symbol) not in ("", re.sub(r"\W", "_", stem(path))):
        return None
    namesakes = [function] if name.parameters is None else [function, *functions_named(snapshot, function.name)]
    fitting = best_fitting({f for f in namesakes if _may_come_from(snapshot, binary, f)}, name)
    if function not in fitting:
        return None
    return frozenset([Doubt(f"several functions are named {function.name}")] if len(fitting) > 1 else [])


def _may_come_from(snapshot: Snapshot, binary: Binary, function: Function) -> bool:
    paths = files_in(snapshot, binary.path)
    return paths is None or function.extent.path in paths
