"""The files that settings are written in."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from culens.queries.files import Files
from culens.queries.settings import Entry, Layer, Mistake
from culens.text.source import Source, Span

_OWN_FILE, _PYPROJECT, _VS_CODE_FILE = ".culens.toml", "pyproject.toml", os.path.join(".vscode", "settings.json")


def may_hold_settings(path: str) -> bool:
    return os.path.basename(path) in (_OWN_FILE, _PYPROJECT) or path.endswith(os.sep + _VS_CODE_FILE)


def file_layer(start: str, files: Files) -> Layer:
    """From the nearest settings file at or above a folder, within its repository. Empty if there is none."""
    for folder in files.ancestors(start):
        for name in (_OWN_FILE, _PYPROJECT):
            path = os.path.join(folder, name)
            source = files.read(path)
            if source is None and (files.exists(path) or files.is_link(path)):
                cause = "it is no regular file, or too large"
                if not files.is_readable(path):
                    cause = "permission denied" if files.exists(path) else "it is a broken link"
                mistake = Mistake(Span.of_file(path), f"the settings cannot be read: {cause}")
                return Layer({}, folder, path, mistakes=(mistake,))
            if source and (name == _OWN_FILE or "culens" in source.text) and (layer := source.derived(_toml_layer)):
                return layer
    return Layer({}, start, "")


def _toml_layer(source: Source) -> Layer | None:
    """None for a pyproject.toml without settings."""
    from culens.text import tomltext

    document = tomltext.load(source)
    folder, name = os.path.split(source.path)
    mistakes = []
    if document.error:
        span, cause = document.error
        mistakes.append(Mistake(span, f"not valid TOML: {cause}"))
    values: object = document.table
    table: tuple[str, ...] = ()
    if name == _PYPROJECT:
        table, tools = ("tool", "culens"), document.table.get("tool")
        values = tools.get("culens") if isinstance(tools, dict) else None
        if values is None:
            is_in_broken_part = document.error and re.search(r"tool\W+culens", source.text)
            return Layer({}, folder, source.path, mistakes=tuple(mistakes)) if is_in_broken_part else None
    file = _InToml(source, document.readable, table)
    if not isinstance(values, dict):
        values = {}
        mistakes.append(Mistake(file.at(table), "'tool.culens' must be a table"))
    return Layer(values, folder, source.path, file, mistakes=tuple(mistakes))


def editor_layer(values: Mapping[str, Any], folder: str, files: Files) -> Layer:
    source = files.read(os.path.join(folder, _VS_CODE_FILE)) if values else None
    return Layer(values, folder, "the editor's settings", _InVsCode(source) if source else None)


def _key_path(entry: Entry) -> tuple[str | int, ...]:
    return (entry.key,) if entry.item is None else (entry.key, entry.item)


class _InToml(NamedTuple):
    source: Source
    readable: Source
    table: tuple[str, ...]

    def span_of(self, entry: Entry) -> Span:
        return self.at((*self.table, *_key_path(entry)))

    def at(self, path: tuple[str | int, ...]) -> Span:
        """A key that is spelled with escapes is not found, and its table stands for it."""
        from culens.text.keys import toml_places

        places = self.readable.derived(toml_places)
        while path and path not in places:
            path = path[:-1]
        return places[path].key._replace(source=self.source) if path else self.source.line_span(0)


class _InVsCode(NamedTuple):
    source: Source

    def span_of(self, entry: Entry) -> Span | None:
        """None if the file says something else: the editor has settings in other places too."""
        import json

        from culens.text.keys import json_places

        place = self.source.derived(json_places).get(("culens", *_key_path(entry)))
        if place is None:
            return None
        if isinstance(entry.written, str):
            spellings = json.dumps(entry.written), json.dumps(entry.written, ensure_ascii=False)
            if place.value.text not in spellings:
                return None
        return place.key
