"""The time column of a table, and the columns that tell its series apart."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..utils.text import printable
from .field import Field, present
from .hashes import n_repeats, row_hash
from .significance import shuffled

_SEARCHED_ROWS = 20_000
_SHORTEST = 6  # moments in the usual series
_MOST_REPEATS = 0.03
_MOST_TIMES, _MOST_LABELS = 4, {0: 0, 1: 20, 2: 8, 3: 5}  # the second by the columns of an entity
TIME_NAME = re.compile("(?i)time|date|day|week|month|quarter|year|period|step|epoch|round|wave")


class Axes(NamedTuple):
    """The names of the columns that put rows into series."""

    time: Hashable  # None where the rows' own order is the time
    entity: tuple[Hashable, ...] = ()
    direction: int = 1  # -1 where the newest row comes first

    @property
    def names(self) -> tuple[Hashable, ...]:
        return self.entity if self.time is None else (self.time, *self.entity)

    @property
    def text(self) -> str:
        each = " and ".join(map(printable, self.entity))
        order = "from row to row" if self.time is None else f"by {printable(self.time)}"
        return order + f" for each {each}" * bool(each)


@dataclass(frozen=True)
class Timeline:
    time: Field | None
    order: np.ndarray  # the rows, by series and then by time
    series: np.ndarray  # which series each of those is in

    @classmethod
    def of(
        cls, time: Field | None, entity: list[Field], rows: np.ndarray, direction: int
    ) -> "Timeline":
        series = np.zeros(rows.max(initial=0) + 1, np.int64)
        for field in entity:
            series = series * (len(field.counts) + 1) + field.codes[: len(series)] + 1
        series = series.astype(np.min_scalar_type(series.max()))  # narrow integers sort fastest
        if time is None:
            order = rows[np.argsort(series[rows], kind="stable")][::direction]
            return cls(None, order, series[order])
        rows = rows[~np.isnan(time.numbers[rows])]
        order = rows[np.lexsort((time.numbers[rows], series[rows]))]
        # Rows that share a moment have no order, and break the key.
        is_tied = (np.diff(time.numbers[order]) == 0) & (np.diff(series[order]) == 0)
        order = order[~(np.append(is_tied, False) | np.append(False, is_tied))[: len(order)]]
        return cls(time, order, series[order])


def find_axes(fields: list[Field]) -> Axes | None:
    """A time column that, with the fewest others, tells nearly all rows apart."""
    first = slice(_SEARCHED_ROWS)
    times = list(_times(fields))[:_MOST_TIMES]
    labels = [f for f in fields if times and f.is_label and f.kind != "date" and f not in times]
    sizes = {f: len(np.unique(f.codes_of(first))) for f in labels}
    labels = [f for f in labels if 1 < sizes[f] <= len(f.cells[first]) / _SHORTEST]
    labels.sort(key=lambda field: (field.kind != "text", -sizes[field]))
    hashes = {field: row_hash([field], first) for field in [*times, *labels[: _MOST_LABELS[1]]]}
    for width, most in _MOST_LABELS.items():
        for time in times:
            known = ~np.isnan(time.numbers[first])
            n_rows = int(known.sum())
            for entity in combinations(labels[:most], width):
                series = sum((hashes[field] for field in entity), 0 * hashes[time])[known]
                n_found = n_repeats(series + hashes[time][known])
                if n_found > max(_MOST_REPEATS * n_rows, 1):
                    continue
                # In a true panel, other dates would put many rows of a series on one date.
                n_expected = n_repeats(series + shuffled(hashes[time][known])) if entity else np.inf
                n_series = n_rows - n_repeats(series)
                if n_expected > 5 * (n_found + 1) and n_rows >= _SHORTEST * max(n_series, 2):
                    return Axes(time.name, tuple(field.name for field in entity))
    return None


def _times(fields: list[Field]) -> Iterator[Field]:
    """Dates, and then years and other numbers that count time."""
    yield from (field for field in fields if field.kind == "date" and field.gaps.mean() < 0.1)
    for field in fields:
        if (
            field.is_whole
            and len(some := np.unique(present(field.numbers[:_SEARCHED_ROWS]))) >= _SHORTEST
        ):
            is_even = np.mean(np.diff(some) == np.median(np.diff(some))) > 0.8
            is_year = some[1] >= 1500 and some[-2] <= 2200
            if is_even and (is_year or TIME_NAME.search(str(field.name))):
                yield field


class Series:
    """One column's values in the timeline's order, without its gaps."""

    def __init__(self, field: Field, timeline: Timeline, most: int | None = None) -> None:
        self.field, self.timeline = field, timeline
        values = field.numbers[timeline.order[:most]]
        known = ~np.isnan(values)
        self.rows, self.values = timeline.order[:most][known], values[known]
        self.series = timeline.series[:most][known]

    def at(self, places: np.ndarray, offset: int | np.ndarray) -> np.ndarray:
        """The values so many moments later in the same series, or NaN."""
        others = (places + offset).clip(0, len(self.values) - 1)
        is_inside = (others == places + offset) & (self.series[others] == self.series[places])
        return np.where(is_inside, self.values[others], np.nan)

    @cached_property
    def steps(self) -> np.ndarray:
        """Into each value. NaN for the first of a series."""
        steps = np.diff(self.values, prepend=np.nan)
        steps[1:][self.series[1:] != self.series[:-1]] = np.nan
        return steps
