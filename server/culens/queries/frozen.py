"""Makes results read-only, since threads and later snapshots share them."""

from types import MappingProxyType
from typing import Any, NoReturn, Self, dataclass_transform

NOTHING: MappingProxyType[Any, Any] = MappingProxyType({})
_READ_ONLY: dict[type, Any] = {list: tuple, set: frozenset, dict: MappingProxyType}


@dataclass_transform(eq_default=False, kw_only_default=True, frozen_default=True)
class Frozen:
    """A frozen dataclass that compares by identity. Importing `dataclasses` would add a fifth to a small check."""

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} is frozen")

    def replace(self, **changes: Any) -> Self:
        return type(self)(**self.__dict__ | changes)


def freeze(thing: object) -> None:
    """Exchanges the lists, sets and dicts of an object that has been filled step by step for read-only ones."""
    attributes = vars(thing)
    for name, value in attributes.items():
        if read_only := _READ_ONLY.get(type(value)):
            attributes[name] = read_only(value)
