"""Find the fitted columns in new data."""

from collections.abc import Sequence

from ..utils.checks import warn
from .schema import Schema
from .sources import Source

ABSENT = -1


def match_columns(source: Source, schema: Schema, owner: str) -> Sequence[int]:
    """Where each fitted column is in `source`. An ignored one may be `ABSENT`."""
    if schema.named and source.names is not None:
        same = source.names == schema.names
        return range(len(schema.names)) if same else _by_name(source, schema, owner)
    positions = _by_position(source.shape[1], schema, owner)
    if schema.named and all(isinstance(name, str) for name in schema.names):
        warn(
            f"X does not have valid feature names, but {owner} was fitted with feature names. "
            "Its columns are taken in the fitted order."
        )
    return positions


def _by_name(source: Source, schema: Schema, owner: str) -> list[int]:
    positions = {name: position for position, name in enumerate(source.names or [])}
    fitted = set(schema.names)
    absent = [c.name for c in schema.columns if c.name not in positions and c.kind != "ignored"]
    extra = [name for name in positions if name not in fitted]
    if absent or extra:
        faults = {"lacks the columns": absent, "has the unknown columns": extra}
        found = " and ".join(f"{text} {names[:10]}" for text, names in faults.items() if names)
        raise ValueError(f"X {found}. Pass the columns that {owner} was fitted on.")
    return [positions.get(name, ABSENT) for name in schema.names]


def _by_position(width: int, schema: Schema, owner: str) -> Sequence[int]:
    """The width shows whether X has every column, or lacks those in `ignore_features`, or all
    the ignored ones."""
    n_columns = len(schema.columns)
    if width == n_columns:
        return range(n_columns)
    ignored = {place for place, column in enumerate(schema.columns) if column.kind == "ignored"}
    for absent in ({place for place in ignored if schema.columns[place].declared}, ignored):
        if width == n_columns - len(absent):
            present = iter(range(width))
            return [ABSENT if place in absent else next(present) for place in range(n_columns)]
    fewer = f", or {n_columns - len(ignored)} without the ignored ones" if ignored else ""
    raise ValueError(
        f"X has {width} features, but {owner} is expecting {n_columns} features as input{fewer}."
    )
