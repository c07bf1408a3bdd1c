"""Apply the parameters that declare kinds to a table's column names."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..utils.checks import is_integer, require
from .schema import Column

_OPEN = Column(None)


class Declaration(NamedTuple):
    """An estimator's `categorical_features`, `interval_features` and `ignore_features`."""

    categorical: Any = "auto"
    intervals: Any = None
    ignored: Any = None
    members: Sequence["Declaration"] = ()  # an ensemble's

    def is_empty(self) -> bool:
        return (
            _is_auto(self.categorical)
            and self.intervals is self.ignored is None
            and not self.members
        )

    def ignored_positions(self, names: list[Hashable]) -> set[int]:
        """An ensemble also ignores what all of its members do."""
        own = named_positions("ignore_features", self.ignored, names)
        by_member = [member.ignored_positions(names) for member in self.members]
        return own | set.intersection(*by_member) if by_member else own


def named_positions(parameter: str, keys: Any, names: list[Hashable]) -> set[int]:
    return set(_locate(parameter, keys, _positions(names)))


def declared_columns(names: list[Hashable], declaration: Declaration) -> list[Column]:
    """One `Column` per name, with a kind only where one was declared."""
    if declaration.is_empty():
        return [_OPEN.changed(name=name) for name in names]
    ignored = declaration.ignored_positions(names)
    if len(ignored) == len(names):
        raise ValueError("ignore_features names every column of X. Leave at least one.")
    declared = {place: Column(names[place], "ignored", declared=True) for place in ignored}
    for position, column in _kinds(declaration, names, set()):
        if (first := declared.setdefault(position, column)) is not column and first != column:
            raise ValueError(
                f"Column {column.name!r} is declared twice. Name it once in either "
                "categorical_features or interval_features."
            )
    return [
        declared.get(position) or _OPEN.changed(name=name) for position, name in enumerate(names)
    ]


def _kinds(
    declaration: Declaration, names: list[Hashable], ignored: set[int]
) -> Iterator[tuple[int, Column]]:
    """Ignoring wins. An interval that loses one end leaves the other as an ordinary column."""
    ignored = ignored | declaration.ignored_positions(names)
    categorical, intervals, positions = *declaration[:2], _positions(names)

    def each(parameter: str, keys: Any, kind: str) -> Iterator[tuple[int, Column]]:
        for position in _locate(parameter, keys, positions):
            if position not in ignored:
                yield position, _OPEN.changed(name=names[position], kind=kind, declared=True)

    if not _is_auto(categorical):
        yield from each("categorical_features", categorical, "categorical")
    if isinstance(intervals, Mapping):
        for pair, ends in intervals.items():
            if isinstance(ends, str):  # one column that holds whole intervals
                yield from each("interval_features", [ends], "interval")
                continue
            found = _locate("interval_features", ends, positions)
            require(len(found) == 2, f"interval_features[{pair!r}]", "two columns", ends)
            for end, place in enumerate(found if ignored.isdisjoint(found) else []):
                yield place, Column(names[place], "interval", declared=True, pair=pair, end=end)
    else:
        yield from each("interval_features", intervals, "interval")
    for member in declaration.members:
        yield from _kinds(member, names, ignored)


def _is_auto(categorical: Any) -> bool:
    return isinstance(categorical, str) and categorical == "auto"


def _positions(names: list[Hashable]) -> dict[Hashable, int]:
    return {name: position for position, name in enumerate(names)}


def _locate(parameter: str, keys: Any, positions: dict[Hashable, int]) -> list[int]:
    """Positions from names, positions or a mask. An integer that is a column's name is a name."""
    if keys is None:
        return []
    is_list = isinstance(keys, Iterable) and not isinstance(keys, str | bytes)
    require(is_list, parameter, "a list of column names or positions, or a mask", keys)
    if isinstance(keys, pd.Series) and keys.dtype == bool and set(keys.index) == set(positions):
        keys = keys.index[keys]
    keys, n_columns = list(keys), len(positions)
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        require(len(keys) == n_columns, f"The mask in {parameter}", f"{n_columns} long", keys)
        return np.flatnonzero(keys).tolist()
    found = []
    for key in keys:
        if isinstance(key, Hashable) and key in positions:
            found.append(positions[key])
        elif is_integer(key) and -n_columns <= key < n_columns:
            found.append(int(key) % n_columns)
        else:
            raise ValueError(
                f"{parameter} names {key!r}, which is not a column of X. Use a position below "
                f"{n_columns} or one of the names {list(positions)[:20]}."
            )
    return found
