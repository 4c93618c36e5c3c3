"""set, unset and options."""

from collections.abc import Callable

from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.conditions import evaluate_condition, is_true
from culens.systems.cmake.errors import at_least, exactly
from culens.systems.cmake.evaluation import Place, Write
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import Truth, is_certain, is_guarded
from culens.text.pattern import lazy
from culens.text.traced import concat, join, split
from culens.toolchain.command_line import Guard
from culens.toolchain.shell import split_command

_FOR_CUDA = lazy(r"ENV\{\w*(?:CUDA|NVCC)\w*\}")


def _set(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name, values = arguments[0], arguments[1:]
    is_empty = not values or values[0] in ("", "CACHE", "PARENT_SCOPE")
    if is_empty and any(map(run.is_from_the_environment, run.command.arguments[1:2])):
        run.empty_for_now.add(name)
    if not is_certain(name):
        run.escape(*values)
    elif name.startswith("ENV{"):
        _set_environment(run, name, values)
    elif values in ([], ["PARENT_SCOPE"]):
        _unset(run, arguments)
    elif values[-1] == "PARENT_SCOPE":
        run.set_in_parent(name, join(";", values[:-1]))
    elif values[-1:] == ["FORCE"] and values[-4:-3] == ["CACHE"]:
        declare(run, name, join(";", values[:-4]), values[-3], force=True)
    elif values[-3:-2] == ["CACHE"] and (values[-1] != "FORCE" or len(values) == 3):
        declare(run, name, join(";", values[:-3]), values[-2], force=values[-2] == "INTERNAL")
    else:
        run.set(name, join(";", values))


def _set_environment(run: Interpreter, name: str, values: list[str]) -> None:
    """Only the first value counts. A write to one of CUDA's variables is logged, as `ENV{name}`."""
    variable, value = name[4:-1], values[0] if values else ""
    old = run.environment.get(variable, "")
    if _FOR_CUDA.fullmatch(name):
        run.result.writes.append(Write(Place.VARIABLE, name, old, join(";", values), run.site()))
    else:
        run.escape(*values)
    if run.guard:
        value = run.uncertainty.merged(run.getenv(variable) or "", value, run.guard)
    run.environment[variable] = value


def declare(run: Interpreter, name: str, value: str, kind: str, force: bool = False) -> None:
    """`set(... CACHE ...)`."""
    _declare(run, name, value, kind, force, removes_variable=name in run.variables and not run.policy(126))


def _declare(run: Interpreter, name: str, value: str, kind: str, force: bool, removes_variable: bool) -> None:
    run.result.declared.setdefault(name, (kind, value))
    is_users = name == "CMAKE_BUILD_TYPE" and run.has_build_type()
    is_written = force or (not is_users and _is_unset(run, run.cache.get(name)))
    if is_written is False:
        run.record(Place.KEPT_CACHE, name, run.cache.get(name, ""), value)
        if name in run.untyped and removes_variable:
            _remove_variable(run, name)
    _where(run, is_written, lambda: _write_cache(run, name, value, removes_variable))
    run.untyped.discard(name)


def _write_cache(run: Interpreter, name: str, value: str | None, removes_variable: bool = False) -> None:
    shows_through = removes_variable or _is_unset(run, run.variables.get(name), run.cache.get(name, ""))
    run.set_cache(name, value)
    _where(run, shows_through, lambda: _remove_variable(run, name))


def _where(run: Interpreter, truth: Truth, action: Callable[[], None]) -> None:
    if truth is True:
        action()
    elif truth is not False:
        run.under(frozenset((truth,)), action)


def _is_unset(run: Interpreter, value: str | None, beneath: str = "") -> Truth:
    """Where an undecided branch did not set it, a value holds what lay beneath it: the cache's, or nothing."""
    if value is None:
        return True
    if not is_guarded(value):
        return False
    uncertainty = run.uncertainty
    value, beneath = uncertainty.given(value, run.guard), uncertainty.given(beneath, run.guard)
    if value == beneath or not is_guarded(value):
        return value == beneath
    truth = uncertainty.both(_is_empty(run, value), _is_empty(run, beneath))
    for guard, form in uncertainty.alternatives(value) or ():
        if form == uncertainty.given(beneath, guard):
            truth = uncertainty.either(truth, uncertainty.holds(guard))
    return truth


def _is_empty(run: Interpreter, value: str) -> Truth:
    return run.uncertainty.decide(lambda form: not form, value, "empty") if is_guarded(value) else not value


def _beneath(run: Interpreter, name: str, scope_guard: Guard) -> str | None:
    """What a removed variable is left as. It cannot be gone on only one side of a condition, so the cache stands in."""
    if run.guard <= scope_guard:
        return None
    return run.uncertainty.given(run.cache.get(name, ""), run.guard)


def _remove_variable(run: Interpreter, name: str) -> None:
    if name in run.variables:
        run.set(name, _beneath(run, name, run.scope_guard))


def _unset(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name = arguments[0]
    if name.startswith("ENV{"):
        _set_environment(run, name, [])
    elif arguments[1:] == ["CACHE"]:
        if name in run.cache:
            _write_cache(run, name, None)
    elif arguments[1:] == ["PARENT_SCOPE"]:
        for variables, scope_guard in run.outer_scopes[-1:]:
            if name in variables:
                run.set_in_parent(name, _beneath(run, name, scope_guard))
    else:
        _remove_variable(run, name)


def _option(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name, default = arguments[0], arguments[2] if len(arguments) > 2 else "OFF"
    has_variable = name in run.variables
    yields_to_variable = has_variable and run.policy(77)

    def create() -> None:
        on = is_true(default) if is_certain(default) else evaluate_condition(run, [default], [True], ())
        _declare(run, name, spelled(run, on, "ON", "OFF"), "BOOL", force=False, removes_variable=has_variable)

    _where(run, not yields_to_variable or _is_unset(run, run.variables[name], run.cache.get(name, "")), create)


def spelled(run: Interpreter, truth: Truth, yes: str, no: str) -> str:
    """The value that is `yes` where a condition holds and `no` elsewhere."""
    if isinstance(truth, bool):
        return yes if truth else no
    return concat(run.uncertainty.guarded(yes, frozenset((truth,))), run.uncertainty.guarded(no, frozenset((-truth,))))


def _dependent_option(run: Interpreter, arguments: list[str]) -> None:
    exactly(5, arguments)
    name, documentation, default, conditions, forced = arguments
    available: Truth = True
    for condition in split_list(conditions):
        words = split_command(condition.replace("(", " ( ").replace(")", " ) "))
        quoted = [f'"{word}"' in condition for word in words]
        available = run.uncertainty.both(available, evaluate_condition(run, words, quoted, run.handlers))
    if available is not False:
        _option(run, [name, documentation, default])
    if available is not True:
        run.set(name, spelled(run, available, run.value(name), forced))


def _separate_arguments(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name = arguments[0]
    if len(arguments) == 1:
        if (value := run.get(name)) is not None:
            run.set(name, join(";", split(value, " ")))
        return
    line = join(" ", [argument for argument in arguments[2:] if argument not in ("PROGRAM", "SEPARATE_ARGS")])
    words = split_command(line, windows=arguments[1] == "WINDOWS_COMMAND")
    run.set(name, join(";", [join("\\;", split(word, ";")) for word in words]))


COMMANDS: dict[str, Handler | None] = {
    "set": _set,
    "unset": _unset,
    "option": _option,
    "cmake_dependent_option": _dependent_option,
    "separate_arguments": _separate_arguments,
}
