"""Choose the columns that a member gets."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ...table import Schema
from ...table.declarations import named_positions
from ...utils.checks import is_integer, require


def draw_columns(
    schema: Schema, member: Any, ignored: set[int], max_features: float, rng: np.random.Generator
) -> tuple[int, ...]:
    """Their positions. An interval with an ignored end is left out, and a context never is."""
    named = getattr(member, "context_features", None)
    context = named_positions("context_features", named, schema.names) - ignored
    halved = {schema.columns[p].pair for p in ignored if schema.columns[p].end is not None}
    allowed = [
        position
        for position, column in enumerate(schema.columns)
        if position not in ignored and (column.end is None or column.pair not in halved)
    ]
    units: dict[Hashable, list[int]] = {}
    for position in allowed:
        if (column := schema.columns[position]).kind != "ignored" and position not in context:
            unit = position if column.end is None else (column.pair,)
            units.setdefault(unit, []).append(position)
    if not units:
        raise ValueError("A member's ignore_features leaves it no column. Leave at least one.")
    if not is_integer(max_features) and max_features == 1:
        return tuple(allowed)
    groups = list(units.values())
    size = max_features if is_integer(max_features) else max(round(max_features * len(groups)), 1)
    expected = f"at most the {len(groups)} usable columns"
    require(size <= len(groups), "max_features", expected, max_features)
    chosen = rng.permutation(len(groups))[: int(size)]
    return tuple(sorted(context.union(*(groups[unit] for unit in chosen))))
