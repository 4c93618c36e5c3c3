"""JSON whose strings remember where they were written."""

import json
import re
from collections.abc import Callable
from typing import Any

from culens.errors import InputError
from culens.text.pattern import lazy
from culens.text.source import Source
from culens.text.traced import Traced, retrace

_STRING = lazy(r'"(?:[^"\\]++|\\.)*+"(\s*+:)?')


def load(source: Source, mark: Callable[[Source, int, int], str]) -> Any:
    """`mark` makes a traced value of a range of the text.

    The json module tells no positions. So each string that has marks is replaced by an object that holds its number,
    and the object is exchanged for the traced string while the text is loaded.
    """
    marked: list[str] = []
    key = "\0"
    while json.dumps(key) in source.text:
        key += "\0"

    def take_out(match: re.Match[str]) -> str:
        is_key = match[1] is not None
        written = "" if is_key else mark(source, match.start() + 1, match.end() - 1)
        if type(written) is not Traced:
            return match[0]
        marked.append(retrace(json.loads(match[0]), written))
        return json.dumps({key: len(marked) - 1})

    def put_back(members: dict[str, Any]) -> Any:
        return marked[members[key]] if key in members else members

    try:
        json.loads(source.text)  # so that an error names its place in the real text
        return json.loads(_STRING.sub(take_out, source.text), object_hook=put_back)
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON: {error.msg.lower()} at line {error.lineno}") from None
    except (RecursionError, ValueError):
        raise InputError("it is not JSON that can be read: nested too deeply, or a number is too long") from None
