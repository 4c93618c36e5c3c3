"""Regular expressions that are compiled on first use. Compiling them all would be a third of the start-up time."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, text: Any, flags: int) -> None:
        self._definition = text, flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(*self._definition), name)
        setattr(self, name, attribute)
        return attribute


def lazy(text: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Lazy(text, flags))
