"""Which group each row is in, by its context columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....saving import record
from ....table.dates import DAY
from ...reasons import show_cells
from ..cells import Cells
from ..phrases import attribute_name, level_condition, listed

_ROWS_PER_VALUE = 4  # whole numbers that repeat so often are codes, as of customers
_HOUR = 3600


@record("grouping")
@dataclass(frozen=True)
class Grouping:
    """Rows are grouped by all keys together, and then by each alone if there are several."""

    attributes: list[int]  # of each key
    readings: list[str]  # of each key: "level", "value", "hour" or "weekday"
    known: list[np.ndarray]  # for each way of grouping, the hashes of its groups, rising

    @classmethod
    def fit(cls, cells: Cells, context: np.ndarray) -> "Grouping":
        keys = [(a, reading) for a in context.tolist() for reading in _readings(cells, a)]
        attributes, readings = [key[0] for key in keys], [key[1] for key in keys]
        hashes = _hashes(cells, attributes, readings)
        return cls(attributes, readings, [np.unique(each) for each in hashes])

    @property
    def n_groups(self) -> np.ndarray:
        """For each way. All unknown groups share the last number."""
        return np.array([len(known) + 1 for known in self.known])

    def apply(self, cells: Cells) -> np.ndarray:
        """Ways by rows."""
        groups = np.empty((len(self.known), cells.n_rows), dtype=np.int32)
        by_way = _hashes(cells, self.attributes, self.readings)
        for hashes, known, out in zip(by_way, self.known, groups, strict=True):
            places = known[:-1].searchsorted(hashes)
            out[:] = np.where(known[places] == hashes, places, len(known))
        return groups

    def conditions(self, cells: Cells, rows: np.ndarray) -> list[list[str]]:
        """For each row, phrases such as "product = p7" and "time on a Saturday at 13:00"."""
        phrases = [self._phrases(cells, a, rows) for a in dict.fromkeys(self.attributes)]
        return [[each[at] for each in phrases] for at in range(len(rows))]

    def name(self, conditions: list[str], is_known: bool) -> str:
        """The rows that a cell was compared with."""
        if not conditions:
            return "the whole table"
        return listed(conditions) if is_known else f"other rows, as few have {listed(conditions)}"

    def _phrases(self, cells: Cells, attribute: int, rows: np.ndarray) -> list[str]:
        own = [r for a, r in zip(self.attributes, self.readings, strict=True) if a == attribute]
        if own == ["level"] and attribute < cells.n_numbers:
            return [level_condition(cells, attribute, at) for at in cells.levels[attribute, rows]]
        if own in (["level"], ["value"]):
            position = cells.table.schema.attribute_columns[attribute]
            return show_cells(cells.table, cells.rows.start + rows, position, "missing", 15)
        name, seconds = attribute_name(cells, attribute), cells.numbers[attribute, rows]
        times = pd.to_datetime(cells.column(attribute).local(seconds) % (7 * DAY), unit="s")
        form = " on a %A" * ("weekday" in own) + " in the hour from %H:00" * ("hour" in own)
        return [name + (" missing" if pd.isna(time) else time.strftime(form)) for time in times]


def _readings(cells: Cells, attribute: int) -> list[str]:
    if attribute >= cells.n_numbers:
        return ["level"]
    column, values = cells.column(attribute), cells.numbers[attribute]
    values = values[~np.isnan(values)]
    if column.unit == "date":
        has_hours = len(np.unique(column.local(values) % DAY // _HOUR)) > 1
        return ["weekday", "hour"] if has_hours else ["weekday"]
    if column.unit == "time":
        return ["hour"]
    is_code = (values % 1 == 0).all() and _ROWS_PER_VALUE * len(np.unique(values)) <= len(values)
    return ["value" if is_code else "level"]


def _hashes(cells: Cells, attributes: list[int], readings: list[str]) -> list[np.ndarray]:
    pairs = zip(attributes, readings, strict=True)
    alone = [_key(cells, attribute, reading).view(np.uint64) for attribute, reading in pairs]
    together = np.zeros(cells.n_rows, dtype=np.uint64)
    for key in alone:
        together = pd.util.hash_array(together ^ key)
    return [together, *alone] if len(alone) > 1 else [together]


def _key(cells: Cells, attribute: int, reading: str) -> np.ndarray:
    if reading == "level":
        return cells.levels[attribute].astype(float)
    values = cells.numbers[attribute]
    if reading != "value":
        seconds = cells.column(attribute).local(values)
        values = seconds // _HOUR % 24 if reading == "hour" else seconds // DAY % 7
    return np.where(np.isnan(values), np.inf, values + 0.0)
