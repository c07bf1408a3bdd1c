"""The order in which the rows stand: by a date or a counter, or in blocks of equal values."""

from bisect import bisect_right
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .field import MISSING, present
from .fields import Fields
from .repairs import date_between
from .rule import INNOCENT, SLIP, TENDENCY, UNCLEAR, Case, Rule, Suspect, Violations
from .timeline import Axes, Series

_FEWEST_STEPS, _PROBED_ROWS = 10, 100_000
_MOST_OUT, _FEW_OUT, _MOST_LISTED = 0.05, 0.003, 2000  # shares of the rows, and rows
_FAR = 10  # times the room between its neighbours
_FEWEST_BLOCKS, _SHORTEST_BLOCK = 3, 4
_MOST_SPLIT = 0.2  # of the blocks repeat an earlier block's value


class _OfLayout(Rule):
    def outlasts(self, periods: Collection[Hashable]) -> bool:
        return False  # the next file may be in any order


@dataclass(frozen=True)
class Sorted(_OfLayout):
    axes: Axes

    kind: ClassVar[str] = "sequence"
    fault: ClassVar[str] = "out of sequence"
    reads: ClassVar[tuple[str, ...]] = ("date", "number")
    tolerated: ClassVar[float] = _MOST_OUT

    @property
    def text(self) -> str:
        return (
            f"{self.labels[0]} {'rises' if self.axes.direction > 0 else 'falls'} {self.axes.text}"
        )

    @property
    def context(self) -> tuple[Hashable, ...]:
        return self.axes.entity

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for field in fields.of_kind(*cls.reads):
            steps = np.diff(present(field.numbers[:5000]))
            if field.kind == "number" and not np.sum(steps == 1) > max(0.8 * len(steps), 10):
                continue
            for entity in dict.fromkeys([(), fields.axes.entity if fields.axes else ()]):
                steps = Series(field, fields.timeline(Axes(None, entity)), _PROBED_ROWS).steps
                n_rises, n_falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
                n_against, n_along = sorted([n_rises, n_falls])
                if n_along < _FEWEST_STEPS or n_against > max(_MOST_OUT * n_along, 1):
                    continue
                rule = cls((field.name,), Axes(None, entity, 1 if n_rises > n_falls else -1))
                if not n_against or rule.is_kept(rule.violations(fields)):
                    yield rule
                    break

    def violations(self, fields: Fields) -> Violations:
        field = fields[self.columns[0]]
        column = Series(field, fields.timeline(self.axes))
        rows, series, values = column.rows, column.series, column.values
        firsts = np.flatnonzero(np.isnan(column.steps))
        is_kept = np.concatenate([_longest_rise(part) for part in np.split(values, firsts[1:])])
        steps = np.diff(values[is_kept])[np.diff(series[is_kept]) == 0]
        usual = np.quantile(steps[steps > 0], 0.95) if (steps > 0).any() else np.inf
        # Nothing follows the last row to show that it has jumped ahead.
        is_kept[-1:] &= ~(column.steps[-1:] > _FAR * usual) | (field.kind != "date")
        kept, places = np.flatnonzero(is_kept), np.flatnonzero(~is_kept)
        neighbours = list[np.ndarray]()
        repairs = [None] * len(places)
        looks = np.full(len(places), INNOCENT)
        for at, place in enumerate(places[:_MOST_LISTED].tolist()):
            around = kept[np.clip(kept.searchsorted(place) + np.array([-1, 0]), 0, len(kept) - 1)]
            neighbours.append(around := np.unique(around[series[around] == series[place]]))
            low = values[around[0]] - usual * (around[0] > place)
            high = values[around[-1]] + usual * (around[-1] < place)
            mended = low + 1 if high - low == 2 else None
            if field.kind == "date" and np.isfinite(usual):
                mended = date_between(values[place], low, high)
            is_far = (
                max(low - values[place], values[place] - high) > _FAR * (high - low + usual) / 3
            )
            repairs[at] = None if mended is None else field.value_of(mended)
            looks[at] = int(is_far) + (mended is not None) - 1
        if np.sum(looks < SLIP) > max(_FEW_OUT * len(rows), 2):  # they are only roughly in order
            looks[looks < SLIP] = INNOCENT

        def describe(case: Case) -> str:
            around = np.sort(rows[neighbours[case.at]] if case.at < len(neighbours) else rows[:0])
            where = ("", ", next to ", ", between ")[len(around)]
            return f"out of sequence{where}{' and '.join(map(field.show, around))}"

        return Violations(rows[places], len(kept), describe, [Suspect(field.name, repairs)], looks)


@dataclass(frozen=True)
class Blocks(_OfLayout):
    """No lone other value interrupts a block of equal ones."""

    fault: ClassVar[str] = "broken block"
    tolerated: ClassVar[float] = 0.002

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for field in (each for each in fields if each.is_label):
            probe = field.codes_of(slice(2000))
            if _SHORTEST_BLOCK * np.count_nonzero(np.diff(probe)) < len(probe):
                yield cls((field.name,), strength=TENDENCY)

    def violations(self, fields: Fields) -> Violations:
        field = fields[self.columns[0]]
        starts = np.flatnonzero(np.diff(field.codes, prepend=field.codes[0] - 1))
        values, lengths = field.codes[starts], np.diff(starts, append=fields.n_rows)
        is_lone = (lengths[1:-1] == 1) & (values[:-2] == values[2:]) & (values[2:] != MISSING)
        is_lone &= values[1:-1] != MISSING
        is_lone &= lengths[:-2] + lengths[2:] >= _SHORTEST_BLOCK
        n_blocks = np.count_nonzero(values != MISSING) - 2 * is_lone.sum()
        # Either each value has one block, or blocks of one row are all but unknown.
        is_grouped = n_blocks - len(field.counts) <= _MOST_SPLIT * n_blocks > is_lone.sum() / 3
        is_steady = np.count_nonzero(lengths == 1) <= n_blocks / 10 and field.kind == "text"
        rows = starts[1:-1][is_lone & (n_blocks >= _FEWEST_BLOCKS and (is_grouped or is_steady))]

        def describe(case: Case) -> str:
            usual = field.show(case.row - 1)
            return f"the rows above and below it have {usual}, and the column comes in blocks"

        suspects = [Suspect(field.name, field.cells.iloc[rows - 1].tolist())]
        # A flag flips by its nature, and numbers are seldom in strict order.
        look = SLIP if field.kind == "text" and len(field.counts) > 2 else UNCLEAR
        return Violations(rows, fields.n_rows - len(rows), describe, suspects, look)


def _longest_rise(values: np.ndarray) -> np.ndarray:
    """Marks a longest subsequence that never falls."""
    if (np.diff(values) >= 0).all():
        return np.ones(len(values), bool)
    ends: list[float] = []
    lengths = []
    for value in values.tolist():
        lengths.append(length := bisect_right(ends, value))
        ends[length : length + 1] = [value]
    is_kept, wanted = np.zeros(len(values), bool), len(ends) - 1
    for place in reversed(range(len(values))):
        if lengths[place] == wanted:
            is_kept[place], wanted = True, wanted - 1
    return is_kept
