"""What `pickle` gets for an estimator."""

from pkgutil import resolve_name
from typing import Any

from .migration import State
from .records import from_plain, to_plain

FORMAT = 4


def pack(attributes: State) -> dict[str, Any]:
    return {"format": FORMAT, "state": {key: to_plain(value) for key, value in attributes.items()}}


def unpack(saved: dict[str, Any], estimator: type) -> State:
    """The attributes that `pack` was given, in any release so far, as this release holds them."""
    if saved["format"] > FORMAT:
        raise ValueError(
            f"This model was saved in format {saved['format']}, and this release of pyod_granular "
            f"reads formats up to {FORMAT}. Upgrade pyod_granular to load it."
        )
    # Found by name, as pickle finds a class. It also registers the retired pieces of old models.
    state, migrations = saved["state"], resolve_name("pyod_granular.migrations:MIGRATIONS")
    for older in range(saved["format"], FORMAT):
        state = migrations[older].apply(state, estimator)
    return {key: from_plain(value) for key, value in state.items()}
