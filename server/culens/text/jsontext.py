"""JSON whose strings remember where they were written."""

from __future__ import annotations

import json
from collections.abc import Callable
from json import decoder, scanner
from typing import Any

from culens.errors import InputError
from culens.text.source import Source
from culens.text.traced import retrace


def load(source: Source, mark: Callable[[Source, int, int], str] | None = None) -> Any:
    """`mark` makes a traced value of a range of the text. Without it, strings are plain and loading is faster."""

    def parse_string(text: str, start: int, strict: bool) -> tuple[str, int]:
        assert mark is not None
        value, end = decoder.scanstring(text, start, strict)  # type: ignore[attr-defined]
        return retrace(value, mark(source, start, end - 1)), end

    reader: Any = json.JSONDecoder()
    if mark:
        reader.parse_string = parse_string
        reader.scan_once = scanner.py_make_scanner(reader)  # type: ignore[attr-defined]
    try:
        return reader.decode(source.text)
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON: {error.msg.lower()} at line {error.lineno}") from None
    except (RecursionError, ValueError):
        raise InputError("it is not JSON that can be read: nested too deeply, or a number is too long") from None
