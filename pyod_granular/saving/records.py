"""Turn fitted dataclasses into plain dictionaries, and back."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

Record = TypeVar("Record", bound=type)

TAG = "__record__"  # the key under which a dictionary names its record

_CLASSES: dict[str, type] = {}
_NAMES: dict[type, str] = {}


def record(name: str) -> Callable[[Record], Record]:
    """Let a dataclass be saved under `name`. Its fields are saved; cached properties are not."""

    def register(cls: Record) -> Record:
        _CLASSES[name], _NAMES[cls] = cls, name
        return cls

    return register


def to_plain(value: Any) -> Any:
    if type(value) in _NAMES:
        content = {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
        return {TAG: _NAMES[type(value)], **content}
    if type(value) is list:
        return [to_plain(item) for item in value]
    return value


def map_records(value: Any, convert: Callable[[dict[str, Any]], Any]) -> Any:
    """Replace each record's dictionary with `convert` of a copy, innermost first."""
    if type(value) is dict and TAG in value:
        return convert({key: map_records(item, convert) for key, item in value.items()})
    if type(value) is list:
        return [map_records(item, convert) for item in value]
    return value


def from_plain(value: Any) -> Any:
    return map_records(value, lambda content: _CLASSES[content.pop(TAG)](**content))
