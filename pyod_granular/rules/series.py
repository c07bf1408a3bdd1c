"""Numbers over time: a running total that only rises, and a smooth series without spikes."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .fields import Fields
from .periods import is_calendar_name
from .rule import INNOCENT, SLIP, TENDENCY, UNCLEAR, Case, Plot, Rule, Suspect, Violations
from .significance import shuffled
from .timeline import Axes, Series

_MOST_COLUMNS, _SEARCHED_ROWS, _FEWEST_STEPS = 200, 20_000, 12
_MOST_FALLS, _FEW = 0.05, 0.01  # of the steps
_SMOOTH = 0.75  # the usual step, over the usual difference between values eight steps apart
_SPIKE, _CLEAR_FALL = 8, 3  # times the steps nearby
_BRISK = 15  # least units: a total that rises so fast does not stand still by chance
_NEARBY = np.array([-5, -4, -3, -2, -1, 2, 3, 4, 5])


@dataclass(frozen=True)
class SeriesRule(Rule):
    """About one column of numbers, in the order of time."""

    axes: Axes

    reads: ClassVar[tuple[str, ...]] = ("number",)
    is_sequential: ClassVar[bool] = True

    @property
    def context(self) -> tuple[Hashable, ...]:
        return self.axes.names

    @staticmethod
    def probes(fields: Fields) -> Iterator[tuple[Axes, Series]]:
        """The first rows of each column that could be a series."""
        if axes := fields.axes:
            numbers = [field for field in fields.of_kind("number") if field.name not in axes.names]
            numbers = [field for field in numbers if not is_calendar_name(field.name)]
            for field in fields.at_most(_MOST_COLUMNS, numbers, "numbers", "Breaks in series"):
                yield axes, Series(field, fields.timeline(axes), _SEARCHED_ROWS)

    def series(self, fields: Fields) -> Series:
        return Series(fields[self.columns[0]], fields.timeline(self.axes))

    def at_places(
        self,
        fields: Fields,
        series: Series,
        places: np.ndarray,
        describe: Callable[[int], str],
        looks: np.ndarray | int = SLIP,
    ) -> Violations:
        def with_moment(case: Case) -> str:
            moment = ", ".join(fields[name].state(case.row) for name in self.context)
            return f"{describe(places[case.at])} ({moment})"

        name, support = self.columns[0], int(np.count_nonzero(np.abs(series.steps) > 0))
        plot = Plot("series", name, self.axes.time, self.axes.entity)
        return Violations(
            series.rows[places], support, with_moment, [Suspect(name)], looks, plot=plot
        )


@dataclass(frozen=True)
class RunningTotal(SeriesRule):
    kind: ClassVar[str] = "running total"
    fault: ClassVar[str] = "falling total"

    @property
    def text(self) -> str:
        return f"{self.labels[0]} only rises, {self.axes.text}"

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for axes, probe in cls.probes(fields):
            if is_running(probe):
                yield cls((probe.field.name,), axes)
                yield UpToDate((probe.field.name,), axes, strength=TENDENCY)

    def violations(self, fields: Fields) -> Violations:
        series = self.series(fields)
        places = np.flatnonzero(series.steps < 0)
        earlier, before, own, after = (series.at(places, offset) for offset in (-2, -1, 0, 1))
        # Without the wrong value, the total would rise, and evenly.
        with_own = np.where(own < earlier, np.inf, np.fmax((own - earlier) / 2, after - own))
        with_before = np.where(
            after < before, np.inf, np.fmax(before - earlier, (after - before) / 2)
        )
        comes_back = np.fmin(with_own, with_before) < np.inf
        blamed = places - (with_own < with_before)
        sizes = np.nan_to_num((before - own) / _steps_near(series, blamed))
        # A count that starts again, such as the day of the month, has not fallen.
        is_deep = own < before / 2
        is_reset = is_deep & (~comes_back | (np.count_nonzero(is_deep) > 2))
        chosen = np.flatnonzero(~is_reset)
        chosen = chosen[np.argsort(-sizes[chosen], kind="stable")]
        looks = (sizes > _CLEAR_FALL).astype(int) + (comes_back & (sizes > 1)) - 1  # or a revision
        return self.at_places(
            fields,
            series,
            blamed[chosen],
            lambda place: f"{_between(series, place)}, though it only rises elsewhere",
            looks[chosen] if series.field.is_whole else (looks[chosen] - 1).clip(INNOCENT),
        )


@dataclass(frozen=True)
class UpToDate(SeriesRule):
    """Only the newest value of a total counts, since an earlier one shows a day with no report."""

    fault: ClassVar[str] = "stalled total"
    tolerated: ClassVar[float] = _FEW / 2

    def violations(self, fields: Fields) -> Violations:
        series = self.series(fields)
        places = np.flatnonzero(series.steps == 0)
        places = places[np.isnan(series.at(places, 1))]
        rises = [series.at(places, -k) - series.at(places, -k - 1) for k in (1, 2, 3)]
        places = places[np.min(rises, axis=0) >= _BRISK * max(series.field.rounding.step, 1e-300)]

        def describe(place: int) -> str:
            shown = map(series.field.show_number, series.steps[place - 3 : place].round(9))
            return f"unchanged, after rises of {', '.join(shown)}"

        return self.at_places(fields, series, places, describe)


@dataclass(frozen=True)
class Smooth(SeriesRule):
    fault: ClassVar[str] = "spike"

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for axes, probe in cls.probes(fields):
            if is_running(probe) or is_smooth(probe):
                yield cls((probe.field.name,), axes, strength=TENDENCY)

    def violations(self, fields: Fields) -> Violations:
        series = self.series(fields)
        rises = series.steps
        if (
            len(rises) and 0 <= series.values.min() < 20 and 340 < series.values.max() <= 360
        ):  # an angle
            rises = (rises + 180) % 360 - 180
        falls = -np.append(rises[1:], np.nan)
        is_newest = np.isnan(falls)  # it has one neighbour, and may be the start of a new level
        falls = np.where(is_newest, rises, falls)
        heights = np.minimum(np.abs(rises), np.abs(falls))
        places = np.flatnonzero((rises * falls > 0) & (heights > 2 * np.abs(rises - falls)))
        # After a calm stretch, a step that is usual for the column is no spike.
        shares = np.abs(rises[:_SEARCHED_ROWS] / series.values[:_SEARCHED_ROWS])
        usual = np.median(shares[np.isfinite(shares) & (shares > 0)].tolist() or [0])
        least = usual * np.abs(series.values[places] - rises[places]) / 2
        ratios = np.nan_to_num(heights[places] / np.maximum(_steps_near(series, places), least))
        order = np.argsort(-ratios, kind="stable")
        habit = np.append(ratios[order], 0)[min(max(int(_FEW * len(rises)), 3), len(order))]
        spikes = places[order[ratios[order] > max(_SPIKE, 3 * habit)]]
        return self.at_places(
            fields,
            series,
            spikes,
            lambda place: _between(series, place),
            np.where(is_newest[spikes], UNCLEAR, SLIP),
        )


def is_running(series: Series) -> bool:
    n_rises, n_falls = np.count_nonzero(series.steps > 0), np.count_nonzero(series.steps < 0)
    n_steps = min(np.count_nonzero(series.steps >= 0), 2 * n_rises)
    return bool(n_rises >= _FEWEST_STEPS and n_falls <= _MOST_FALLS * n_steps + 1)


def is_smooth(series: Series) -> bool:
    far = np.abs(series.at(np.arange(len(series.values)), 8) - series.values)
    if np.isnan(far).all():  # the series are short, so they are compared with each other
        far = np.abs(shuffled(series.values) - series.values) / _SPIKE
    if np.count_nonzero(far > 0) < _FEWEST_STEPS // 2:
        return False
    # A column that mostly stands still is a label, such as the number of a daily flight.
    return bool(0 < np.nanmedian(np.abs(series.steps)) < _SMOOTH * np.nanmedian(far))


def _steps_near(series: Series, places: np.ndarray) -> np.ndarray:
    """A large step among those around each value, not counting the two that touch it."""
    sizes = series.at(places[:, None], _NEARBY) - series.at(places[:, None], _NEARBY - 1)
    sizes = np.sort(np.abs(sizes), axis=1)
    n_known = np.count_nonzero(sizes >= 0, axis=1)
    large = sizes[np.arange(len(places)), (3 * n_known // 4).clip(0, len(_NEARBY) - 1)]
    return np.where(n_known >= 4, np.maximum(large, series.field.rounding.step), np.nan)


def _between(series: Series, place: int) -> str:
    before, after = series.at(np.array([place]), np.array([-1, 1]))
    show = series.field.show_number
    if np.isnan(before + after):
        return f"it follows {show(before)}" if np.isnan(after) else f"{show(after)} follows it"
    return f"between {show(before)} and {show(after)}"
