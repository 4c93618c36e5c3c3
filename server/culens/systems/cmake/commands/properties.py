"""Setting and reading the properties of targets, sources, directories and the project."""

import os
from typing import NamedTuple

from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.commands.targets import targets_to_change
from culens.systems.cmake.errors import BadArguments, at_least, exactly, in_pairs, position_of, value_after
from culens.systems.cmake.evaluation import Directory, Place, Properties, Target
from culens.systems.cmake.interpreter import Handler, Interpreter
from culens.systems.cmake.uncertain import readable
from culens.text.paths import is_under
from culens.text.traced import concat, join


class _Holder(NamedTuple):
    properties: Properties
    place: Place
    owner: Target | str = ""


def _directory(run: Interpreter, names: list[str]) -> Directory:
    folder = run.directory.resolve(names[0]) if names else run.directory.source_dir
    if folder not in run.result.directories:
        raise BadArguments
    return run.result.directories[folder] if names else run.directory


def _files_named(run: Interpreter, name: str) -> list[str]:
    """CMake takes a relative name for a generated file too, and supplies a missing extension."""
    directory, exists = run.directory, run.host.files.exists
    path = directory.resolve(name)
    if is_under(path, directory.binary_dir):
        twin = directory.resolve(os.path.relpath(path, directory.binary_dir))
        return [path] if twin == path or exists(twin) else [path, twin]
    if os.path.isabs(name) or exists(path):
        return [path]
    if exists(path + ".cu"):
        return [path + ".cu"]
    return [path, os.path.normpath(os.path.join(directory.binary_dir, name))]


def _source_holders(run: Interpreter, arguments: list[str]) -> list[_Holder]:
    given = sections(arguments, ("DIRECTORY", "TARGET_DIRECTORY"))
    directories = [_directory(run, [name]) for name in given.get("DIRECTORY", [])]
    for name in given.get("TARGET_DIRECTORY", []):
        targets = run.targets(name)
        directories += [target.site.directory for target in targets]
        if not targets:
            run.result.errors.append(f"target {readable(name)} does not exist")
    paths = [path for name in given[""] for path in _files_named(run, readable(name))]
    return [
        _Holder(directory.source_properties.setdefault(path, {}), Place.SOURCE, path)
        for directory in directories or [run.directory]
        for path in paths
    ]


def _holders(run: Interpreter, scope: str, names: list[str]) -> list[_Holder]:
    if scope == "TARGET":
        return [_Holder(t.properties, Place.TARGET, t) for name in names for t in targets_to_change(run, name)]
    if scope == "SOURCE":
        return _source_holders(run, names)
    if scope == "DIRECTORY":
        return [_Holder(_directory(run, names).properties, Place.DIRECTORY)]
    return [_Holder(run.global_properties, Place.DIRECTORY, "GLOBAL")] if scope == "GLOBAL" else []


def _set_property(run: Interpreter, arguments: list[str]) -> None:
    at = position_of("PROPERTY", arguments)
    scope, name, value = arguments[0], value_after("PROPERTY", arguments), join(";", arguments[at + 2 :])
    names = [word for word in arguments[1:at] if word not in ("APPEND", "APPEND_STRING")]
    append, append_string = "APPEND" in arguments[:at], "APPEND_STRING" in arguments[:at]
    if scope == "CACHE" and name == "VALUE":
        for entry in names:
            old = run.cache.get(entry, "") if append or append_string else ""
            run.set_cache(entry, concat(old, ";" if append and old else "", value))
    for properties, place, owner in _holders(run, scope, names):
        new = concat(run.get_property(properties, name) or "", value) if append_string else value
        run.set_property(properties, name, new, append, place, owner)
        if len(arguments) == at + 2 and not (append or append_string or run.guard):
            del properties[name]


def _set_pairs(scope: str) -> Handler:
    def set_pairs(run: Interpreter, arguments: list[str]) -> None:
        at = position_of("PROPERTIES", arguments)
        pairs = in_pairs(arguments[at + 1 :])
        for properties, place, owner in _holders(run, scope, arguments[:at]):
            for name, value in pairs:
                run.set_property(properties, name, value, False, place, owner)

    return set_pairs


def _of_target(run: Interpreter, name: str, key: str) -> str | None:
    targets = run.targets(name)
    if key == "ALIASED_TARGET":
        return run.result.aliases.get(name)
    if not targets or (targets[-1].kind in ("FOREIGN", "IMPORTED") and key not in targets[-1].properties):
        return run.uncertainty.harmless()
    target = targets[-1]
    computed = {"NAME": target.name, "TYPE": target.kind, "IMPORTED": "FALSE"} | _folders(target.site.directory)
    return computed.get(key) or run.get_property(target.properties, key) or None


def _folders(directory: Directory) -> dict[str, str]:
    return {"SOURCE_DIR": slashed(directory.source_dir), "BINARY_DIR": slashed(directory.binary_dir)}


def _of_directory(run: Interpreter, directory: Directory, key: str) -> str | None:
    if key == "BUILDSYSTEM_TARGETS":
        return ";".join(target.name for target in directory.targets if target.kind not in ("IMPORTED", "FOREIGN"))
    if key == "SUBDIRECTORIES":
        return ";".join(slashed(child.source_dir) for child in directory.children)
    if key == "PARENT_DIRECTORY":
        return slashed(directory.parent.source_dir) if directory.parent else ""
    if key in ("VARIABLES", "CACHE_VARIABLES"):
        return ";".join(sorted({*run.cache, *(run.variables if key == "VARIABLES" else ())}))
    return _folders(directory).get(key) or run.get_property(directory.properties, key)


def _lookup(run: Interpreter, scope: str, names: list[str], key: str) -> str | None:
    if scope in ("TARGET", "CACHE", "SOURCE"):
        at_least(1, names)
    if scope == "TARGET":
        return _of_target(run, names[0], key)
    if scope == "DIRECTORY":
        return _of_directory(run, _directory(run, names), key)
    if scope == "VARIABLE":
        return run.get(key)
    if scope == "CACHE":
        if names[0] not in run.cache:
            return None
        kind = "UNINITIALIZED" if names[0] in run.untyped else run.result.declared.get(names[0], ("STRING",))[0]
        return {"VALUE": run.cache[names[0]], "TYPE": kind}.get(key, run.uncertainty.harmless())
    if key == "ENABLED_LANGUAGES":
        return ";".join(sorted(run.result.languages))
    if key == "GENERATOR_IS_MULTI_CONFIG":
        return str(int(run.result.variant.multi_config))
    holders = _holders(run, scope, names)
    value = run.get_property(holders[0].properties, key) if holders else None
    if value is None and scope == "SOURCE" and key == "LANGUAGE":
        return {"cu": "CUDA", "c": "C"}.get(names[0].rpartition(".")[2], "CXX")
    return value


def _get_property(run: Interpreter, arguments: list[str]) -> None:
    at = position_of("PROPERTY", arguments)
    at_least(2, arguments)
    value = _lookup(run, arguments[1], arguments[2:at], value_after("PROPERTY", arguments))
    run.set(arguments[0], str(int(value is not None)) if arguments[at + 2 :] in (["SET"], ["DEFINED"]) else value)


def _get_target_property(run: Interpreter, arguments: list[str]) -> None:
    exactly(3, arguments)
    output, name, key = arguments
    run.set(output, _of_target(run, name, key) or f"{output}-NOTFOUND")


def _get_source_property(run: Interpreter, arguments: list[str]) -> None:
    at_least(2, arguments)
    run.set(arguments[0], _lookup(run, "SOURCE", arguments[1:-1], arguments[-1]) or "NOTFOUND")


def _get_directory_property(run: Interpreter, arguments: list[str]) -> None:
    at_least(2, arguments)
    directory = _directory(run, arguments[2:3] if arguments[1] == "DIRECTORY" else [])
    if arguments[-2] == "DEFINITION":
        run.set(arguments[0], run.result.final(directory, arguments[-1]))
    else:
        run.set(arguments[0], _of_directory(run, directory, arguments[-1]) or "")


def _get_cmake_property(run: Interpreter, arguments: list[str]) -> None:
    at_least(2, arguments)
    scope = "DIRECTORY" if arguments[1].endswith("VARIABLES") else "GLOBAL"
    run.set(arguments[0], _lookup(run, scope, [], arguments[1]) or "NOTFOUND")


COMMANDS: dict[str, Handler | None] = {
    "set_property": _set_property,
    "set_target_properties": _set_pairs("TARGET"),
    "set_source_files_properties": _set_pairs("SOURCE"),
    "set_directory_properties": _set_pairs("DIRECTORY"),
    "get_property": _get_property,
    "get_target_property": _get_target_property,
    "get_source_file_property": _get_source_property,
    "get_directory_property": _get_directory_property,
    "get_cmake_property": _get_cmake_property,
}
