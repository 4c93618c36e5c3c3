"""What the user can ask for, in the same words in a settings file, on the command line and in the editor.

Each of those places is a `Layer`. It is read into one `Entry` for each value and each item of a list or table, so
that a wrong one can be pointed at, and left out alone.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple, Protocol

from culens.errors import InputError
from culens.queries.files import Files
from culens.queries.frozen import NOTHING
from culens.queries.setting_paths import PathReader
from culens.text.source import Span
from culens.text.spelling import suggestion

LEVELS = ("error", "warning", "info", "never")
_TABLES = ("define", "path_map")


class Settings(NamedTuple):
    """Paths and globs are absolute."""

    config: str = ""
    define: tuple[tuple[str, str], ...] = ()
    preset: str = ""
    toolkit: str = ""
    build_dirs: tuple[str, ...] = ()
    leading_build: str = ""
    leading_config: str = ""
    binaries: tuple[str, ...] = ()
    path_map: tuple[tuple[str, str], ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    vendored: bool = False
    fail_on: str = "warning"
    body_hover: bool = True
    inlay_hints: bool = True
    cache: bool = True

    def updated(self, values: Mapping[str, Any], folder: str, origin: str) -> "Settings":
        """Raises InputError for what is wrong."""
        given = read([Layer(values, folder, origin)], Files.on_disk())
        if given.mistakes:
            raise InputError(*(f"{origin}: {mistake.message}" for mistake in given.mistakes))
        return self.with_entries(given.entries)

    def with_entries(self, entries: Iterable["Entry"]) -> "Settings":
        values = self._asdict()
        for entry in entries:
            if entry.item is None:
                values[entry.field] = entry.value
            else:
                values[entry.field] += entry.value
        return Settings(**values)


class Mistake(NamedTuple):
    span: Span
    """Its path is not absolute if the setting stands in no file."""
    message: str


class Locator(Protocol):
    def span_of(self, entry: "Entry") -> Span | None:
        """Where an entry is written, if it is in this file."""


class Layer(NamedTuple):
    values: Mapping[str, Any]
    """Keys are in kebab or camel case."""
    folder: str
    """Where its relative paths start."""
    origin: str
    """Its name in messages, such as 'the command line'."""
    file: Locator | None = None
    extends: tuple[str, ...] = ()
    """The lists and tables that it adds to. It replaces the others."""
    mistakes: tuple[Mistake, ...] = ()
    """Those of the file as a whole."""


class Entry(NamedTuple):
    layer: Layer
    key: str
    item: int | str | None
    """Its number in a list, or its name in a table. A list or table as a whole has None, and an empty value."""
    written: Any
    value: Any = None
    """As `Settings` holds it. For an item, the tuple that it adds."""

    @property
    def field(self) -> str:
        return re.sub(r"-|(?=[A-Z])", "_", self.key).lower()

    @property
    def span(self) -> Span:
        found = self.layer.file.span_of(self) if self.layer.file else None
        return found or Span.of_file(f"<{self.layer.origin}>")


class Given(NamedTuple):
    """All that the user wrote. Later entries override earlier ones."""

    entries: tuple[Entry, ...] = ()
    mistakes: tuple[Mistake, ...] = ()

    @property
    def settings(self) -> Settings:
        return Settings().with_entries(self.entries)

    def items_in_force(self, field: str) -> list[Entry]:
        """The entries that make up the value of a setting."""
        found: list[Entry] = []
        for entry in self.entries:
            if entry.field == field:
                found = [entry] if entry.item is None else [*found, entry]
        return [entry for entry in found if entry.value]

    def without(self, wrong: Entry, message: str) -> "Given":
        entries = tuple(entry for entry in self.entries if entry is not wrong)
        return Given(entries, (*self.mistakes, Mistake(wrong.span, message)))


def read(
    layers: Iterable[Layer], files: Files, rules: Collection[str] = (), workspace_folders: Mapping[str, str] = NOTHING
) -> Given:
    """Names in `select` and `ignore` are held against `rules`, if there are any."""
    entries: list[Entry] = []
    mistakes: list[Mistake] = []
    for layer in layers:
        mistakes += layer.mistakes
        paths = PathReader(files, layer.folder, workspace_folders)
        for key, written in layer.values.items():
            for entry in _entries(Entry(layer, key, None, written)):
                try:
                    value = _value(entry, paths) if entry.item is None else _item(entry, paths, rules)
                except ValueError as error:
                    mistakes.append(Mistake(entry.span, str(error)))
                else:
                    entries.append(entry._replace(value=value))
    return Given(tuple(entries), tuple(mistakes))


def _entries(whole: Entry) -> list[Entry]:
    """A setting, followed by its items."""
    items: Iterable[tuple[int | str, Any]] = ()
    if whole.field in _TABLES:
        if isinstance(whole.written, Mapping):
            items = whole.written.items()
    elif Settings._field_defaults.get(whole.field) == () and isinstance(whole.written, list):
        items = enumerate(whole.written)
    found = [whole._replace(item=item, written=written) for item, written in items]
    return found if whole.field in whole.layer.extends else [whole, *found]


def _value(entry: Entry, paths: PathReader) -> Any:
    field, key, written = entry.field, entry.key, entry.written
    if field not in Settings._fields:
        raise ValueError(f"unknown setting '{key}'{suggestion(key, _keys_like(key))}")
    default = Settings._field_defaults[field]
    if field in _TABLES:
        _expect(isinstance(written, Mapping), entry, "a table of names and values")
        return ()
    if isinstance(default, tuple):
        _expect(isinstance(written, list), entry, "a list of strings")
        return ()
    _expect(type(written) is type(default), entry, "true or false" if isinstance(default, bool) else "a string")
    if field == "fail_on":
        _expect(written in LEVELS, entry, "one of " + ", ".join(LEVELS))
    if field == "toolkit":
        _expect(bool(re.fullmatch(r"(?:\d{1,9}(?:\.\d{1,9}){0,2})?", written)), entry, "a CUDA version, such as 12.4")
    return _located(entry, paths.path) if field == "leading_build" else written


def _keys_like(key: str) -> list[str]:
    """All keys, in the case that this one is written in."""
    if key.islower():
        return [field.replace("_", "-") for field in Settings._fields]
    return [re.sub(r"_(.)", lambda match: match[1].upper(), field) for field in Settings._fields]


def _item(entry: Entry, paths: PathReader, rules: Collection[str]) -> tuple[Any, ...]:
    field, written = entry.field, entry.written
    if field == "define":
        _expect(isinstance(written, str | int | float), entry, "a table of names and values")
        if isinstance(written, bool):
            written = "ON" if written else "OFF"
        return ((entry.item, str(written)),)
    if field == "path_map":
        _expect(isinstance(written, str), entry, "a table of names and paths")
        return ((entry.item, _located(entry, paths.path)),)
    _expect(isinstance(written, str), entry, "a list of strings")
    if field == "build_dirs":
        return (_located(entry, paths.path),) if written else ()
    if field == "exclude" and written.startswith("/") and written.strip("/*"):
        # It is absolute, or it starts at the folder, as in .gitignore.
        return (*_located(entry, paths.globs), *paths.globs("." + written))
    if field in ("binaries", "exclude"):
        return tuple(_located(entry, paths.globs))
    if rules and written not in rules:
        raise ValueError(f"unknown rule '{written}' in '{entry.key}'{suggestion(written, rules)}")
    return (written,)


def _expect(holds: bool, entry: Entry, what: str) -> None:
    if not holds:
        raise ValueError(f"'{entry.key}' must be {what}")


def _located(entry: Entry, locate: Callable[[str], Any]) -> Any:
    try:
        return locate(entry.written)
    except ValueError as error:
        raise ValueError(f"'{entry.written}' in '{entry.key}': {error}") from None
