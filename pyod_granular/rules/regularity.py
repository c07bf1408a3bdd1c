"""A series goes on: it has every period, and a measurement in it keeps moving."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..utils.text import counted
from .field import present
from .fields import Fields
from .rule import TENDENCY, Case, Rule, Suspect, Violations
from .series import SeriesRule, is_running
from .timeline import Axes, Series

_FEWEST_STEPS, _LATE = 50, 1.5  # the second of a period; months differ by less
_MANY = 30  # distinct values
_SHORTEST_RUN, _MOST_RUNS, _MOST_STILL = 6, 5, 0.5  # steps, stuck runs, and a share of the steps


@dataclass(frozen=True)
class Regular(Rule):
    axes: Axes
    period: float

    kind: ClassVar[str] = "series"
    fault: ClassVar[str] = "absent periods"
    reads: ClassVar[tuple[str, ...]] = ("date", "number")
    tolerated: ClassVar[float] = 0.01

    @property
    def text(self) -> str:
        return f"The rows are regular series, {self.axes.text}"

    @property
    def context(self) -> tuple[Hashable, ...]:
        return self.axes.entity

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        if axes := fields.axes:
            waits = present(Series(fields[axes.time], fields.timeline(axes)).steps)
            if (
                len(waits) >= _FEWEST_STEPS
                and np.mean(_LATE * waits < np.median(waits)) < cls.tolerated
            ):
                yield cls((axes.time,), axes, float(np.median(waits)), strength=TENDENCY)

    def violations(self, fields: Fields) -> Violations:
        time = fields[self.axes.time]
        series = Series(time, fields.timeline(self.axes))
        # A row may be there but have no place, as when it shares its moment with another.
        times = np.sort(time.numbers[np.setdiff1d(np.arange(fields.n_rows), series.rows, True)])
        places = np.flatnonzero(series.steps > _LATE * self.period)
        ends = (
            times.searchsorted(series.values[places]),
            times.searchsorted(series.values[places - 1], "right"),
        )
        places = places[ends[0] == ends[1]]
        places = places[np.argsort(-series.steps[places], kind="stable")]

        def describe(case: Case) -> str:
            place = places[case.at]
            n_absent = round(series.steps[place] / self.period) - 1
            whose = "".join(f", for {fields[name].state(case.row)}" for name in self.context)
            since = time.show(series.rows[place - 1])
            return f"no row for the {counted(n_absent, 'period')} since {since}{whose}"

        support = len(present(series.steps)) - len(places)
        return Violations(series.rows[places], support, describe, [Suspect(time.name)])


@dataclass(frozen=True)
class Moving(SeriesRule):
    longest: int  # steps that it may stand still

    fault: ClassVar[str] = "stuck run"

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for axes, probe in cls.probes(fields):
            runs, n_steps = np.sort(_runs(probe)[1]), len(present(probe.steps))
            lengths = runs[runs <= 3 * runs[:-_MOST_RUNS].max(initial=1)]  # the ordinary ones
            n_still = np.count_nonzero(probe.steps == 0) - runs.sum() + lengths.sum()
            still, is_varied = (n_still + 1) / (n_steps + 1), len(np.unique(probe.values)) > _MANY
            if is_varied and still < _MOST_STILL and not is_running(probe):
                by_chance = np.log(1e-4 / n_steps) / np.log(still)
                longest = max(3 * lengths.max(initial=0), by_chance, _SHORTEST_RUN)
                yield cls((probe.field.name,), axes, int(longest), strength=TENDENCY)

    def violations(self, fields: Fields) -> Violations:
        series = self.series(fields)
        starts, lengths = _runs(series)
        # A series that never moves is a property of its owner.
        is_stuck = (lengths > self.longest) & (
            lengths + 1 < np.bincount(series.series)[series.series[starts]]
        )
        runs = [
            np.arange(start, start + n)
            for start, n in zip(starts[is_stuck], lengths[is_stuck], strict=True)
        ]
        size = {place: len(run) + 1 for run in runs for place in run.tolist()}
        places = np.array(list(size), np.intp)
        return self.at_places(
            fields, series, places, lambda at: f"the same {size[at]:,} times running"
        )


def _runs(series: Series) -> tuple[np.ndarray, np.ndarray]:
    """Where it stands still, and for how many steps. It may rest at 0 or at an extreme."""
    values = series.values
    is_still = (series.steps == 0) & (values != 0)
    is_still &= (values > values.min(initial=np.inf)) & (values < values.max(initial=-np.inf))
    edges = np.flatnonzero(np.diff(is_still, prepend=False, append=False))
    return edges[::2], edges[1::2] - edges[::2]
