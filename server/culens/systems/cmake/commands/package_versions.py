"""The version that find_package() asks for, and what a package's version file answers."""

import re
from typing import NamedTuple

from culens.systems.cmake.commands.config_files import is_there
from culens.systems.cmake.commands.flow import include_source, load
from culens.systems.cmake.conditions import is_true, truth_of
from culens.systems.cmake.interpreter import Interpreter
from culens.systems.cmake.uncertain import Truth, is_certain, negate

_PARTS = ("MAJOR", "MINOR", "PATCH", "TWEAK")
_ANSWERS = ("PACKAGE_VERSION", "PACKAGE_VERSION_EXACT", "PACKAGE_VERSION_COMPATIBLE", "PACKAGE_VERSION_UNSUITABLE")


class Offer(NamedTuple):
    """What a config file's version file says."""

    is_accepted: Truth
    version: str


def version_variables(run: Interpreter, name: str, version: str) -> dict[str, str]:
    """The variable `name`, and those for its parts: `name_MAJOR` to `name_COUNT`."""
    if not is_certain(version):
        return {name: version} | {f"{name}_{part}": run.uncertainty.harmless() for part in (*_PARTS, "COUNT")}
    match = re.match(r"[0-9]+(?:\.[0-9]+){0,3}", version)
    numbers = [number.lstrip("0") or "0" for number in match[0].split(".")] if match else []
    parts = {f"{name}_{part}": number for part, number in zip(_PARTS, [*numbers, "0", "0", "0", "0"], strict=False)}
    return {name: version, f"{name}_COUNT": str(len(numbers))} | parts


def request_variables(run: Interpreter, prefix: str, wanted: str) -> dict[str, str]:
    """How a package's files are told of a version, or of a range such as `1.2...<2`."""
    lowest, _, highest = wanted.partition("...")
    name = f"{prefix}_FIND_VERSION"
    variables = version_variables(run, name, lowest) | {f"{name}_COMPLETE": wanted}
    if highest:
        variables |= version_variables(run, f"{name}_MIN", lowest)
        variables |= version_variables(run, f"{name}_MAX", highest.removeprefix("<"))
        variables[f"{name}_RANGE"] = wanted
        variables[f"{name}_RANGE_MIN"] = "INCLUDE"
        variables[f"{name}_RANGE_MAX"] = "EXCLUDE" if highest.startswith("<") else "INCLUDE"
    return variables


def offer_of(run: Interpreter, config_file: str, package: str, wanted: str, exact: bool) -> Offer:
    stem = config_file.removesuffix(".cmake")
    path = next((path for path in (f"{stem}-version.cmake", f"{stem}Version.cmake") if is_there(run, path)), None)
    if path is None:
        return Offer(not wanted, "")
    source = load(run, path)
    if source is None:
        is_accepted = run.uncertainty.condition((path, wanted, exact)) if wanted else True
        return Offer(is_accepted, run.unsettled.setdefault(path, run.uncertainty.harmless()))
    run.enter_scope()
    try:
        run.variables.update(dict.fromkeys(_ANSWERS, ""))
        run.variables.update(request_variables(run, "PACKAGE", wanted), PACKAGE_FIND_NAME=package)
        include_source(run, source, path=path)
        return Offer(_accepts(run, wanted, exact), run.value("PACKAGE_VERSION"))
    finally:
        run.leave_scope()


def _accepts(run: Interpreter, wanted: str, exact: bool) -> Truth:
    def says(answer: str) -> Truth:
        value = run.value(f"PACKAGE_VERSION_{answer}")
        return is_true(value) if is_certain(value) else truth_of(run, value)

    fits: Truth = True
    if wanted:
        fits = says("EXACT") if exact else run.uncertainty.either(says("EXACT"), says("COMPATIBLE"))
    return run.uncertainty.both(fits, negate(says("UNSUITABLE")))
