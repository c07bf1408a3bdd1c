"""What `pickle` gets for an estimator."""

from typing import Any

from . import format_1  # noqa: F401  (registers its steps and records)
from .migration import FROM_FORMAT_1, State
from .records import from_plain, to_plain

FORMAT = 2

_MIGRATIONS = {1: FROM_FORMAT_1}


def pack(attributes: State) -> dict[str, Any]:
    return {"format": FORMAT, "state": {key: to_plain(value) for key, value in attributes.items()}}


def unpack(saved: dict[str, Any], estimator: type) -> State:
    """The attributes that `pack` was given, in any release so far, as this release holds them."""
    if saved["format"] > FORMAT:
        raise ValueError(
            f"This model was saved in format {saved['format']}, and this release of pyod_granular "
            f"reads formats up to {FORMAT}. Upgrade pyod_granular to load it."
        )
    state = saved["state"]
    for older in range(saved["format"], FORMAT):
        state = _MIGRATIONS[older].apply(state, estimator)
    return {key: from_plain(value) for key, value in state.items()}
