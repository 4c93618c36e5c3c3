"""set, unset and options."""

from culens.systems.cmake.arguments import split_list
from culens.systems.cmake.conditions import evaluate_condition, is_true
from culens.systems.cmake.errors import at_least, exactly
from culens.systems.cmake.evaluation import Place
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import Truth, is_certain
from culens.text.traced import concat, join, split
from culens.toolchain.shell import split_command


def _set(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name, values = arguments[0], arguments[1:]
    if not is_certain(name):
        run.escape(*values)
    elif name.startswith("ENV{"):
        run.escape(*values)
        run.environment[name[4:-1]] = values[0] if values else ""
    elif values and values[-1] == "PARENT_SCOPE":
        run.set_in_parent(name, join(";", values[:-1]) if len(values) > 1 else None)
    elif values[-1:] == ["FORCE"] and values[-4:-3] == ["CACHE"]:
        declare(run, name, join(";", values[:-4]), values[-3], force=True)
    elif values[-3:-2] == ["CACHE"] and (values[-1] != "FORCE" or len(values) == 3):
        declare(run, name, join(";", values[:-3]), values[-2], force=values[-2] == "INTERNAL")
    else:
        run.set(name, join(";", values) if values else None)


def declare(run: Interpreter, name: str, value: str, kind: str, force: bool = False) -> None:
    """`set(... CACHE ...)`."""
    run.result.declared.setdefault(name, (kind, value))
    exists = name in run.cache or (name == "CMAKE_BUILD_TYPE" and run.has_build_type())
    if exists and not force:
        run.record(Place.KEPT_CACHE, name, run.cache.get(name, ""), value)
        if name not in run.untyped:
            return
    else:
        run.set_cache(name, value)
    run.untyped.discard(name)
    if name in run.variables and not run.policy(126):
        run.set(name, None)


def _unset(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name = arguments[0]
    if name.startswith("ENV{"):
        run.environment[name[4:-1]] = ""
    elif arguments[1:] == ["CACHE"]:
        run.set_cache(name, None)
    elif arguments[1:] == ["PARENT_SCOPE"]:
        run.set_in_parent(name, None)
    else:
        run.set(name, None)


def _option(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    name = arguments[0]
    if name not in run.variables or not run.policy(77):
        default = arguments[2] if len(arguments) > 2 else "OFF"
        on = evaluate_condition(run, [default], [True], ()) if not is_certain(default) else is_true(default)
        declare(run, name, spelled(run, on, "ON", "OFF"), "BOOL")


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
