"""Turn fitted state into plain arrays and built-ins, and back.

A saved model names no internal class, only the stable names given to `record`. Renaming a record
or one of its fields changes the format: raise `FORMAT` and convert older states in `unpack`.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

FORMAT = 1

Record = TypeVar("Record", bound=type)

_TAG = "__record__"
_CLASSES: dict[str, type] = {}
_NAMES: dict[type, str] = {}


def record(name: str) -> Callable[[Record], Record]:
    """Let a dataclass be saved under `name`. Its fields are saved; cached properties are not."""

    def register(cls: Record) -> Record:
        _CLASSES[name], _NAMES[cls] = cls, name
        return cls

    return register


def pack(attributes: dict[str, Any]) -> dict[str, Any]:
    """The state to pickle for an estimator's attributes."""
    return {"format": FORMAT, "state": {key: _plain(value) for key, value in attributes.items()}}


def unpack(saved: dict[str, Any]) -> dict[str, Any]:
    """The attributes that `pack` was given."""
    if saved.get("format") != FORMAT:
        raise ValueError(
            f"This model was saved in format {saved.get('format')}, and this release of "
            f"pyod_granular reads format {FORMAT}. Upgrade pyod_granular to load it."
        )
    return {key: _restored(value) for key, value in saved["state"].items()}


def _plain(value: Any) -> Any:
    if type(value) in _NAMES:
        content = {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
        return {_TAG: _NAMES[type(value)], **content}
    if type(value) is list:
        return [_plain(item) for item in value]
    return value


def _restored(value: Any) -> Any:
    if type(value) is dict and _TAG in value:
        content = {key: _restored(item) for key, item in value.items() if key != _TAG}
        return _CLASSES[value[_TAG]](**content)
    if type(value) is list:
        return [_restored(item) for item in value]
    return value
