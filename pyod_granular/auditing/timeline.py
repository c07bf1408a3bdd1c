"""The time column of a table, and the columns that tell its series apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from ..rules.shuffling import shuffled
from .fields import Field
from .repeats import n_clashes, row_hash

_SEARCHED_ROWS = 20_000
_SHORTEST = 6  # moments in the usual series
_MOST_REPEATS = 0.03
_MOST_TIMES, _MOST_ENTITIES = 4, {0: 0, 1: 20, 2: 8, 3: 5}


@dataclass(frozen=True)
class Timeline:
    time: Field | None  # None where the rows' own order is the time
    entity: tuple[Field, ...]
    order: np.ndarray  # the rows, by series and then by time
    series: np.ndarray  # which series each of those is in

    @property
    def summary(self) -> str:
        each = " and ".join(field.label for field in self.entity)
        order = f"by {self.time.label}" if self.time else "from row to row"
        return order + f" for each {each}" * bool(each)

    def without(self, rows: Sequence[int] | np.ndarray) -> "Timeline":
        return self.take(~np.isin(self.order, rows)) if len(rows) else self

    def take(self, places: np.ndarray | slice) -> "Timeline":
        return replace(self, order=self.order[places], series=self.series[places])


def find_timeline(fields: list[Field]) -> Timeline | None:
    """The first time column that, with the fewest others, tells nearly all rows apart."""
    first = slice(_SEARCHED_ROWS)
    times = list(_times(fields))[:_MOST_TIMES]
    labels = [f for f in fields if times and (f.kind == "text" or f.is_whole)]
    labels = [f for f in labels[:50] if f not in times and _is_label(f, first)]
    labels.sort(key=lambda field: field.kind != "text")
    hashes = {field: row_hash([field], first) for field in [*times, *labels[: _MOST_ENTITIES[1]]]}
    for width, most in _MOST_ENTITIES.items():
        for time in times:
            known = ~np.isnan(time.numbers[first])
            n_rows = int(known.sum())
            for entity in combinations(labels[:most], width):
                series = sum((hashes[field] for field in entity), 0 * hashes[time])[known]
                n_repeats = n_clashes(series + hashes[time][known])
                if n_repeats > max(_MOST_REPEATS * n_rows, 1):
                    continue
                # In a true panel, other dates would put many rows of a series on one date.
                by_chance = n_clashes(series + shuffled(hashes[time][known])) if entity else np.inf
                n_series = n_rows - n_clashes(series)
                if by_chance > 5 * (n_repeats + 1) and n_rows >= _SHORTEST * max(n_series, 2):
                    return _ordered(time, entity)
    return None


def _times(fields: list[Field]) -> Iterator[Field]:
    """Dates, then years, and then a first column that counts."""
    yield from (field for field in fields if field.kind == "date" and field.gaps.mean() < 0.1)
    for field in fields:
        some = field.numbers[:_SEARCHED_ROWS]
        if field.is_whole and len(some := np.unique(some[~np.isnan(some)])) >= _SHORTEST:
            is_even = np.mean(np.diff(some) == np.median(np.diff(some))) > 0.8
            is_year = some[1] >= 1500 and some[-2] <= 2200
            if is_even and (is_year or _is_named_as_time(field)):
                yield field


def _is_named_as_time(field: Field) -> bool:
    words = ("time", "day", "week", "month", "year", "period", "step", "epoch", "round", "wave")
    return any(word in str(field.name).lower() for word in words)


def _is_label(field: Field, rows: slice) -> bool:
    codes = field.codes_of(rows)
    return 1 < len(np.unique(codes)) <= len(codes) / 2


def in_file_order(entity: tuple[Field, ...], n_rows: int) -> Timeline:
    """Each series with its rows as they stand."""
    series = _series_of(entity, n_rows)
    order = np.argsort(series, kind="stable")
    return Timeline(None, entity, order, series[order])


def _series_of(entity: tuple[Field, ...], n_rows: int) -> np.ndarray:
    series = np.zeros(n_rows, np.int64)
    for field in entity:
        series = series * (len(field.counts) + 1) + field.codes + 1
    return series.astype(np.min_scalar_type(series.max()))  # narrow integers sort fastest


def _ordered(time: Field, entity: tuple[Field, ...]) -> Timeline:
    series = _series_of(entity, len(time.numbers))
    rows = np.flatnonzero(~np.isnan(time.numbers))
    order = rows[np.lexsort((time.numbers[rows], series[rows]))]
    # Rows that share a moment have no order, and the check of keys reports them.
    is_tied = (np.diff(time.numbers[order]) == 0) & (np.diff(series[order]) == 0)
    order = order[~(np.append(is_tied, False) | np.append(False, is_tied))]
    return Timeline(time, entity, order, series[order])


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
