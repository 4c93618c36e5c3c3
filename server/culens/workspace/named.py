"""Holds what the settings name against the workspace: configurations, presets, build folders and binaries."""

import os
import re
from collections.abc import Callable, Iterable, Iterator

from culens.binary.sniff import kind_of_file
from culens.discovery.layout import layout
from culens.model.compile import STANDARD_CONFIGS
from culens.model.gap import Gap, Hides
from culens.queries.settings import Entry, Given
from culens.queries.snapshot import PATHS, SETTINGS, Snapshot
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.text.spelling import listing, near_miss, suggestion
from culens.workspace.opening import GIVEN
from culens.workspace.projects import build_syntax_of, projects
from culens.workspace.trees import trees

_CONFIG_LISTS = ("CMAKE_BUILD_TYPE", "CMAKE_CONFIGURATION_TYPES")
_ABOUT_CONFIGS = lazy(r"(?i)\$<CONFIG|configuration|build_?type|strequal|matches|in_list|\b(?:debug|release)\b")


def without_unknown_names(snapshot: Snapshot) -> Given:
    """What the user gave, with the presets and configurations that nothing knows moved to its mistakes."""
    given = GIVEN(snapshot)
    checks: dict[str, Callable[[Snapshot, Entry], str]] = {
        "preset": _preset_problem,
        "config": _config_problem,
        "leading_config": _config_problem,
    }
    for field, problem_of in checks.items():
        # A value that is left out uncovers the one that it overrode.
        while (entries := given.items_in_force(field)) and (problem := problem_of(snapshot, entries[0])):
            given = given.without(entries[0], problem)
    return given


def _as_seen_from(snapshot: Snapshot, entry: Entry) -> Snapshot:
    """With all that a settings file is meant for, of which only a part may be checked.

    No configuration is asked for in it, since a project can echo that one as if it were its own.
    """
    paths, settings = snapshot.paths, snapshot.settings
    if os.path.isabs(entry.layer.origin) and entry.layer.folder not in paths:
        paths = (*paths, entry.layer.folder)
    if paths == snapshot.paths and not settings.config:
        return snapshot
    return snapshot.supposing({}, {PATHS: paths, SETTINGS: settings._replace(config="")})


def _preset_problem(snapshot: Snapshot, entry: Entry) -> str:
    if not projects(snapshot):
        snapshot = _as_seen_from(snapshot, entry)
    names = [name for project in projects(snapshot) for name in project.preset_names(snapshot)]
    if entry.value in names:
        return ""
    return f"there is no configure preset '{entry.value}'{suggestion(entry.value, names)}"


def _config_problem(snapshot: Snapshot, entry: Entry) -> str:
    """The cheap ways to know a name come first: the last one evaluates the projects again."""
    name, leading = entry.value, snapshot.settings.leading_build
    if _is_among(name, STANDARD_CONFIGS) or _is_among(name, _defined_configs(snapshot)):
        return ""
    if entry.field == "leading_config" and leading and not snapshot.files.exists(leading):
        return ""  # CMake Tools names both before it has configured
    if _is_among(name, _tree_configs(snapshot)) or _is_written(snapshot, name, layout(snapshot).build_files):
        return ""
    whole = _as_seen_from(snapshot, entry)
    known = [*STANDARD_CONFIGS, *_tree_configs(whole)]
    paths = [*layout(whole).build_files, *layout(whole).build_files_behind]
    for project in projects(whole):
        known += project.config_names(whole)
        paths += project.first_build(whole).build_files
    if _is_among(name, known) or _is_written(whole, name, paths):
        return ""
    advice = suggestion(name.capitalize(), known) or f"; there are {listing(known, most=8)}"
    return f"no project, preset or build tree has a configuration '{name}'{advice}"


def _is_among(name: str, names: Iterable[str]) -> bool:
    return name.upper() in map(str.upper, names)


def _tree_configs(snapshot: Snapshot) -> list[str]:
    return [config for tree in trees(snapshot) for config in tree.configs if config]


def _defined_configs(snapshot: Snapshot) -> Iterator[str]:
    """Those that the user makes up, with -D or in the environment."""
    defines = dict(snapshot.settings.define)
    for variable in _CONFIG_LISTS:
        yield from defines.get(variable, "").split(";")
        yield from (snapshot.files.getenv(variable) or "").split(";")
    yield from (variable.partition("_FLAGS_")[2] for variable in defines)


def _is_written(snapshot: Snapshot, name: str, paths: Iterable[str]) -> bool:
    """Whether a build file has flags for it, or names it in a statement that may be about configurations."""
    for source in filter(None, map(snapshot.files.read, paths)):
        mentions = source.derived(_mentions, name)
        syntax = build_syntax_of(snapshot, source) if mentions else None
        for offset, has_flags in mentions:
            statement = syntax.statement_at(source, offset) if syntax else None
            if statement and (has_flags or _ABOUT_CONFIGS.search(statement.text)):
                return True
    return False


def _mentions(source: Source, name: str) -> list[tuple[int, bool]]:
    """Where it stands as a word, or ends the name of a variable of flags."""
    matches = re.finditer(rf"(?i)(?:(_FLAGS_)|(?<!\w)){re.escape(name)}(?:_INIT)?(?!\w)", source.text)
    return [(match.start(), bool(match[1])) for match in matches]


def missing_paths(snapshot: Snapshot) -> Iterator[Gap]:
    """The build folders and binaries that the settings name, and that are not there.

    They are no mistakes, since they may not be built yet. But nothing in them was judged.
    """
    given, files = GIVEN(snapshot), snapshot.files
    for entry in given.items_in_force("build_dirs"):
        (folder,) = entry.value
        if not files.is_folder(folder):
            yield _missing(snapshot, entry, "is no folder" if files.exists(folder) else "does not exist", folder)
    for entry in given.items_in_force("leading_build"):
        # One that stands in no file is the editor's own choice, such as the folder that CMake Tools will build in.
        if not files.exists(entry.value) and os.path.isabs(entry.span.path):
            yield _missing(snapshot, entry, "does not exist", entry.value)
    for entry in given.items_in_force("binaries"):
        matches = [path for pattern in entry.value for path in files.glob(pattern)]
        if not matches:
            yield _missing(snapshot, entry, "matches no file", entry.value[0])
        elif all(map(files.is_folder, matches)):
            message = f"{_quoted(entry)} matches only folders. For the files in them, end it with /**."
            yield Gap(entry.span, message, Hides.BINARIES)
        elif not any(kind_of_file(files, path) for path in matches):
            yield _missing(snapshot, entry, "matches no binary that can be read", entry.value[0])


def _quoted(entry: Entry) -> str:
    return f"'{entry.written}' in '{entry.key}'"


def _missing(snapshot: Snapshot, entry: Entry, problem: str, path: str) -> Gap:
    parent, name = os.path.split(path)
    beside = snapshot.files.listing(parent)
    meant = near_miss(name, (*beside.folders, *beside.files))
    advice = f"Build it, or did you mean '{meant}'?" if meant else "Build it, or correct the setting."
    return Gap(entry.span, f"{_quoted(entry)} {problem}, so nothing there is judged. {advice}", Hides.BINARIES)
