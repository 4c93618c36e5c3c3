"""Commands that make targets and give them sources, options and links."""

from collections.abc import Callable
from functools import partial

from culens import limits
from culens.systems.cmake.commands.paths import absolute
from culens.systems.cmake.conditions import is_false
from culens.systems.cmake.errors import at_least
from culens.systems.cmake.evaluation import Place, Target
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import is_certain, is_guarded, readable
from culens.text.traced import concat, cut, join

LIBRARY_KINDS = ("STATIC", "SHARED", "MODULE", "OBJECT", "INTERFACE", "UNKNOWN")
MODIFIERS = ("WIN32", "MACOSX_BUNDLE", "EXCLUDE_FROM_ALL")
_NOT_SOURCES = frozenset({*LIBRARY_KINDS, *MODIFIERS, "IMPORTED", "GLOBAL"})
_FROM_DIRECTORY = ("COMPILE_OPTIONS", "LINK_OPTIONS", "INCLUDE_DIRECTORIES", "LINK_LIBRARIES")
_FROM_VARIABLES = (
    "CUDA_ARCHITECTURES", "CUDA_SEPARABLE_COMPILATION", "CUDA_STANDARD", "CXX_STANDARD", "POSITION_INDEPENDENT_CODE",
    "INTERPROCEDURAL_OPTIMIZATION", "INTERPROCEDURAL_OPTIMIZATION_RELEASE", "INTERPROCEDURAL_OPTIMIZATION_DEBUG",
    "INTERPROCEDURAL_OPTIMIZATION_RELWITHDEBINFO", "CUDA_RESOLVE_DEVICE_SYMBOLS", "CXX_COMPILER_LAUNCHER",
)  # fmt: skip
_VARIABLES = [(name, "CMAKE_" + name) for name in _FROM_VARIABLES]
_SCOPES = {
    "PRIVATE": ("",),
    "PUBLIC": ("", "INTERFACE_"),
    "INTERFACE": ("INTERFACE_",),
    "LINK_PRIVATE": ("",),
    "LINK_PUBLIC": ("", "INTERFACE_"),
    "LINK_INTERFACE_LIBRARIES": ("INTERFACE_",),
}


def make_target(run: Interpreter, name: str, kind: str, sources: list[str]) -> Target:
    target = Target(str(readable(name)), kind, run.site())
    if name in run.result.targets and kind != "IMPORTED" and run.targets(name):
        run.result.errors.append(f"there already is a target {name}")
    namesakes = [*run.result.targets.get(name, []), target]
    if len(namesakes) > limits.SAME_NAME_TARGETS and namesakes[0].kind not in ("IMPORTED", "UTILITY", "FOREIGN"):
        reason = f"more than {limits.SAME_NAME_TARGETS} targets may have the name {target.name}"
        run.set_property(
            namesakes[0].properties, "COMPILE_OPTIONS", run.opaque(reason), True, Place.TARGET, namesakes[0]
        )
    # An unknown part of a name is shown as an ellipsis, and the target is found by both.
    run.result.targets[str(name)] = run.result.targets[target.name] = namesakes[-limits.SAME_NAME_TARGETS :]
    run.result.all_targets.append(target)
    run.directory.targets.append(target)
    properties, inherited = target.properties, run.directory.properties
    if target.compiles:
        properties.update({key: list(inherited[key]) for key in _FROM_DIRECTORY if key in inherited})
        for key, variable in _VARIABLES:
            if (value := run.variables.get(variable, run.cache.get(variable))) is not None:
                properties[key] = [value]
        target.ipo_honoured = run.policy(69)
    properties["SOURCES"] = sources
    return target


def add_target(run: Interpreter, arguments: list[str], executable: bool = False) -> None:
    at_least(1, arguments)
    name, rest = arguments[0], arguments[1:]
    if rest[:1] == ["ALIAS"]:
        at_least(2, rest)
        run.result.aliases[name] = run.result.aliases.get(rest[1], rest[1])
        return
    words = [readable(word) for word in rest[:4]]
    default = "STATIC" if is_false(run.value("BUILD_SHARED_LIBS")) else "SHARED"
    kind = "EXECUTABLE" if executable else next((w for w in words if w in LIBRARY_KINDS), default) + "_LIBRARY"
    make_target(run, name, "IMPORTED" if "IMPORTED" in words else kind, [w for w in rest if w not in _NOT_SOURCES])


def targets_to_change(run: Interpreter, name: str) -> list[Target]:
    """A target that nothing here has made comes from outside code, with sources that are not known."""
    found = run.targets(name)
    if problem := _why_it_cannot_be_changed(run, name, found):
        run.result.errors.append(f"target {readable(name)} {problem}")
    if found:
        return found
    if is_guarded(name):
        found = [target for _, form in run.uncertainty.alternatives(name) or () for target in run.targets(form)]
    if not is_certain(name) and not found:
        run.result.incomplete = True
    return found or [make_target(run, name, "FOREIGN", [run.uncertainty.harmless()])]


def _why_it_cannot_be_changed(run: Interpreter, name: str, found: list[Target]) -> str:
    if not found or found[0].kind == "FOREIGN":
        return "does not exist"
    if name in run.result.aliases:
        return "is an alias"
    # The branches that make it exclude each other, so their shares of all the ways add up.
    if found[0].site.guard and sum(0.5 ** len(target.site.guard - run.guard) for target in found) < 1:
        return "may not exist"
    return ""


def _scoped(arguments: list[str], default: str = "PRIVATE") -> list[tuple[str, list[str]]]:
    groups: list[tuple[str, list[str]]] = [(default, [])]
    for argument in arguments:
        keyword = argument if argument.isascii() else readable(argument)
        if keyword in _SCOPES:
            groups.append((keyword, []))
        else:
            groups[-1][1].append(argument)
    return [group for group in groups if group[1]]


def _add_usage(
    name: str, convert: Callable[[Interpreter, str], str] | None, run: Interpreter, arguments: list[str]
) -> None:
    at_least(1, arguments)
    before = "BEFORE" in arguments[1:3]
    values = [value for value in arguments[1:] if value not in ("BEFORE", "AFTER", "SYSTEM")]
    if values and values[0].isascii() and values[0] not in _SCOPES:
        run.result.errors.append(f"{run.command.name}() lacks PRIVATE, PUBLIC or INTERFACE")
    for target in targets_to_change(run, arguments[0]):
        for scope, items in _scoped(values):
            if not target.compiles and (scope != "INTERFACE" or target.kind == "UTILITY"):
                run.result.errors.append(f"target {target.name} takes no {scope} {name}")
            value = join(";", [convert(run, item) for item in items] if convert else items)
            for prefix in _SCOPES[scope]:
                run.set_property(target.properties, prefix + name, value, True, Place.TARGET, target)
                if before and (entries := target.properties.get(prefix + name)):
                    entries.insert(0, entries.pop())


def _definition(run: Interpreter, item: str) -> str:
    return cut(item, 2, len(item)) if item.startswith("-D") else item


def _located(run: Interpreter, item: str) -> str:
    return item if item.startswith("$<") or item.endswith(">") or not is_certain(item) else absolute(run, item)


def _target_sources(run: Interpreter, arguments: list[str]) -> None:
    if "FILE_SET" not in arguments:
        _add_usage("SOURCES", _located if run.policy(76) else None, run, arguments)


def _target_link_libraries(run: Interpreter, arguments: list[str]) -> None:
    at_least(1, arguments)
    for target in targets_to_change(run, arguments[0]):
        for scope, items in _scoped(arguments[1:], default="PUBLIC"):
            value = join(";", _by_configuration(items) if "debug" in items or "optimized" in items else items)
            for prefix in _SCOPES[scope]:
                run.set_property(target.properties, prefix + "LINK_LIBRARIES", value, True, Place.TARGET, target)


def _by_configuration(items: list[str]) -> list[str]:
    guards = {"debug": "$<$<CONFIG:Debug>:", "optimized": "$<$<NOT:$<CONFIG:Debug>>:"}
    pairs = zip(["", *items], items, strict=False)
    return [
        concat(guards[before], item, ">") if before in guards else item for before, item in pairs if item not in guards
    ]


def _add_to_directory(name: str, run: Interpreter, arguments: list[str]) -> None:
    """Each argument is an entry of its own, which is why a generator expression cannot span two."""
    for argument in arguments:
        run.set_property(run.directory.properties, name, argument, True, Place.DIRECTORY)


def _include_directories(run: Interpreter, arguments: list[str]) -> None:
    folders = [_located(run, item) for item in arguments if item not in ("BEFORE", "AFTER", "SYSTEM")]
    for properties in (run.directory.properties, *(target.properties for target in run.directory.targets)):
        properties.setdefault("INCLUDE_DIRECTORIES", []).extend(folders)


def _remove_definitions(run: Interpreter, arguments: list[str]) -> None:
    entries = run.directory.properties.get("DEFINITIONS", [])
    run.escape(*entries)
    entries[:] = [entry for entry in entries if entry not in arguments]


INCLUDE_COMMANDS: dict[str, Handler | None] = {
    "target_include_directories": partial(_add_usage, "INCLUDE_DIRECTORIES", _located),
    "include_directories": _include_directories,
}
_LIBRARY_MAKERS = (
    "add_library", "pybind11_add_module", "nanobind_add_module", "python_add_library", "python3_add_library",
    "qt_add_library", "qt6_add_library",
)  # fmt: skip
COMMANDS: dict[str, Handler | None] = {
    **dict.fromkeys(INCLUDE_COMMANDS),
    **dict.fromkeys(_LIBRARY_MAKERS, add_target),
    **dict.fromkeys(("add_executable", "qt_add_executable"), partial(add_target, executable=True)),
    "target_sources": _target_sources,
    "target_compile_options": partial(_add_usage, "COMPILE_OPTIONS", None),
    "target_compile_definitions": partial(_add_usage, "COMPILE_DEFINITIONS", _definition),
    "target_link_options": partial(_add_usage, "LINK_OPTIONS", None),
    "target_link_libraries": _target_link_libraries,
    "add_compile_options": partial(_add_to_directory, "COMPILE_OPTIONS"),
    "add_compile_definitions": partial(_add_to_directory, "COMPILE_DEFINITIONS"),
    "add_definitions": partial(_add_to_directory, "DEFINITIONS"),
    "add_link_options": partial(_add_to_directory, "LINK_OPTIONS"),
    "link_libraries": partial(_add_to_directory, "LINK_LIBRARIES"),
    "remove_definitions": _remove_definitions,
}
