"""Lays out the commands that a fix inserts by the project's cmake-format settings, if the extra is installed."""

import os
import re
from typing import Any

from culens.queries.files import Files
from culens.systems.cmake.syntax import parse
from culens.text.source import Edit, Source

_NAMES = frozenset(f"{dot}cmake-format.{suffix}" for dot in (".", "") for suffix in ("yaml", "yml", "json"))
"""Never the .py form: that is code."""


def laid_out(edit: Edit, files: Files) -> Edit:
    span, text = edit
    inserted = re.fullmatch(r"(\s*)(\w+\s*\(.*\))(\s*)", text, re.S)
    if span.start != span.end or inserted is None or "\n" not in text or parse(Source("", inserted[2])).errors:
        return edit
    folders = files.ancestors(os.path.dirname(span.path))
    paths = (os.path.join(folder, name) for folder in folders for name in files.listing(folder).files if name in _NAMES)
    settings = next(filter(None, map(files.saved, paths)), None)
    indent = inserted[1].rpartition("\n")[2]
    formatted = _format(inserted[2], settings, len(indent)) if settings else None
    if formatted is None:
        return edit
    return Edit(span, inserted[1] + (span.source.newline + indent).join(formatted.splitlines()) + inserted[3])


def _format(commands: str, settings: Source, indent: int) -> str | None:
    try:
        import json

        import yaml
        from cmakelang import configuration
        from cmakelang.format.__main__ import process_file

        values: Any = json.loads(settings.text) if settings.path.endswith(".json") else yaml.safe_load(settings.text)
        layout = {
            key: value for key, value in {**values, **values.get("format", {})}.items() if not isinstance(value, dict)
        }
        layout.pop("include", None)
        config = configuration.Configuration(**layout)
        config.format.line_width -= indent
        return str(process_file(config, commands.replace("\r", "") + "\n")[0])
    except Exception:  # the extra is absent, or the settings are not usable: the fix is right as it stands
        return None
