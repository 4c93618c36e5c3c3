"""Packages that lie in the project and are added by a CPM.cmake that does not: projects download it."""

import re
from functools import partial

from culens.systems.cmake.commands import fetchcontent
from culens.systems.cmake.commands.keywords import sections
from culens.systems.cmake.commands.paths import slashed
from culens.systems.cmake.conditions import truth_of
from culens.systems.cmake.interpreter import Interpreter
from culens.text.traced import cut

COMMANDS = ("cpmaddpackage", "cpmfindpackage")
_HOSTS = ("GITHUB_REPOSITORY", "GITLAB_REPOSITORY", "BITBUCKET_REPOSITORY")
_KEYWORDS = (
    "NAME", "VERSION", "SOURCE_DIR", "SOURCE_SUBDIR", "DOWNLOAD_ONLY", "OPTIONS", "FIND_PACKAGE_ARGUMENTS", "FORCE",
    "EXCLUDE_FROM_ALL", "SYSTEM", "GIT_TAG", "GIT_SHALLOW", "NO_CACHE", "CUSTOM_CACHE_KEY", "PATCHES", "URI",
    *_HOSTS, *fetchcontent.DOWNLOADS,
)  # fmt: skip


def add_local_package(run: Interpreter, arguments: list[str]) -> bool:
    """False if the package would be downloaded."""
    values = sections(arguments, _KEYWORDS)
    given = {keyword: items[0] for keyword, items in values.items() if items}
    name = _package_name(given)
    if not name:
        return False
    folder = _local_sources(run, name, given)
    if folder is None:
        run.result.outside_packages.add(name)
        return False
    run.hand_over(arguments)
    add = partial(_add, run, name, folder, given, values.get("OPTIONS", []))
    if run.command.name == "cpmfindpackage" and name.lower() not in run.populated_content:
        search = values.get("VERSION", [])[:1] + " ".join(values.get("FIND_PACKAGE_ARGUMENTS", ())).split()
        run.branch(fetchcontent.is_installed(run, name, search), lambda: None, add)
    else:
        add()
    return True


def _package_name(given: dict[str, str]) -> str:
    """With no NAME, it is that of the repository: `fmt` for `gh:fmtlib/fmt#7.1.3`."""
    address = next((given[key] for key in ("", "URI", "GIT_REPOSITORY", *_HOSTS) if key in given), "")
    return given.get("NAME") or re.split(r"[#@]", address.rpartition("/")[2])[0].removesuffix(".git")


def _local_sources(run: Interpreter, name: str, given: dict[str, str]) -> str | None:
    if chosen := run.value(f"CPM_{name}_SOURCE"):
        return fetchcontent.local_sources(run, {"SOURCE_DIR": chosen})
    if given.keys() & {"", "URI", *_HOSTS}:  # these stand for a repository
        return fetchcontent.local_sources(run, given | {"GIT_REPOSITORY": ""})
    return fetchcontent.local_sources(run, given)


def _add(run: Interpreter, name: str, folder: str, given: dict[str, str], options: list[str]) -> None:
    is_new = name.lower() not in run.populated_content
    run.populated_content.add(name.lower())
    run.set(f"{name}_SOURCE_DIR", slashed(folder))
    run.set(f"{name}_BINARY_DIR", fetchcontent.usual_binary_dir(run, name))
    run.set(f"{name}_ADDED", "YES" if is_new else "NO")
    if is_new:
        fetchcontent.redirect_find_package(run, name)
        configure = partial(_configure, run, name, folder, given.get("SOURCE_SUBDIR", ""), options)
        run.branch(truth_of(run, given.get("DOWNLOAD_ONLY", "")), lambda: None, configure)


def _configure(run: Interpreter, name: str, folder: str, subfolder: str, options: list[str]) -> None:
    """An option is "NAME value", and lasts as long as the call."""
    run.enter_scope()
    try:
        run.variables.update(CMAKE_POLICY_DEFAULT_CMP0077="NEW", CMAKE_POLICY_DEFAULT_CMP0126="NEW")
        for option in options:
            variable, space, _ = option.partition(" ")
            run.set(variable, cut(option, len(variable) + 1, len(option)) if space else "ON")
        fetchcontent.add_sources(run, name, folder, subfolder, fetchcontent.usual_binary_dir(run, name))
    finally:
        run.leave_scope()
