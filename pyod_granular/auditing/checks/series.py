"""Numbers over time: a running total that falls or stalls, and a spike among its neighbours."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..findings import DOUBT, ERROR, Findings, Issue, Plot, Rule, cell_list
from ..subject import Subject
from ..timeline import Series, Timeline

_MOST_COLUMNS, _SEARCHED_ROWS, _FEWEST_STEPS = 200, 20_000, 12
_MOST_FALLS, _FEW = 0.05, 0.01  # of the rises
_SMOOTH = 0.75  # the usual step, over the usual difference between values eight steps apart
_SPIKE, _CLEAR_FALL = 8, 3  # times the steps nearby
_BRISK = 15  # least units: a total that rises so fast does not stand still by chance
_NEARBY = np.array([-5, -4, -3, -2, -1, 2, 3, 4, 5])
_MOST_LISTED = 5000  # of one kind in one column


class _Break(NamedTuple):
    kind: str
    level: str
    size: float  # in steps nearby
    series: Series
    place: int
    reason: str


_TITLES = {
    "falling total": "A running total falls",
    "stalled total": "A running total stands still",
    "spike": "Far from its neighbours in time",
}


def check(subject: Subject, found: Findings) -> None:
    if not (timeline := subject.timeline) or not timeline.time:
        return
    named = timeline.time, *timeline.entity
    timeline = timeline.without([*found.listed(timeline.time.name, ERROR), *found.listed(None)])
    fields = [field for field in subject.fields_of("number") if field not in named]
    summary, names = f"The rows are series {timeline.summary}", tuple(f.name for f in named)
    found.rules.append(Rule("series", names, summary, len(timeline.order), 0))
    breaks: list[_Break] = []
    for field in found.first(_MOST_COLUMNS, fields, "numbers", "Breaks in series"):
        probe = Series(field, timeline, _SEARCHED_ROWS)
        if not (_is_running(probe) or _is_smooth(probe)):
            continue
        series = Series(field, timeline)
        breaks += _spikes(series)
        if _is_running(series):
            n_kept, n_falls = (
                int(np.sum(steps)) for steps in (series.steps >= 0, series.steps < 0)
            )
            summary = f"{field.label} only rises, {timeline.summary}"
            found.rules.append(Rule("running total", (field.name,), summary, n_kept, n_falls))
            breaks += [*_falls(series), *_stalls(series)]
    breaks.sort(key=lambda each: -each.size)
    for kind, level in dict.fromkeys((each.kind, each.level) for each in breaks):
        chosen = [each for each in breaks if (each.kind, each.level) == (kind, level)]
        found.issues.append(_issue(chosen, timeline))


def _is_running(series: Series) -> bool:
    n_rises, n_falls = np.count_nonzero(series.steps > 0), np.count_nonzero(series.steps < 0)
    return bool(n_rises >= _FEWEST_STEPS and n_falls <= _MOST_FALLS * n_rises + 1)


def _is_smooth(series: Series) -> bool:
    far = np.abs(series.at(np.arange(len(series.values)), 8) - series.values)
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


def _spikes(series: Series) -> Iterator[_Break]:
    rises, falls = series.steps, -np.append(series.steps[1:], np.nan)
    heights = np.minimum(np.abs(rises), np.abs(falls))
    places = np.flatnonzero(
        (np.sign(rises) == np.sign(falls)) & (heights > 2 * np.abs(rises - falls))
    )
    # The last value has one neighbour, so its step must also dwarf all earlier ones.
    ends = np.flatnonzero(np.isnan(falls) & ~np.isnan(rises))
    starts = np.flatnonzero(np.isnan(rises))
    earlier = np.maximum.reduceat(np.where(np.isnan(falls + rises), 0, np.abs(rises)), starts)
    ends = ends[np.abs(rises[ends]) > 2 * earlier[starts.searchsorted(ends) - 1]]
    heights[ends], places = np.abs(rises[ends]), np.append(places, ends)
    # After a calm stretch, a step that is usual for the column is no spike.
    sizes = np.abs(series.values[places] - rises[places])
    with np.errstate(all="ignore"):
        shares = np.abs(rises[:_SEARCHED_ROWS] / series.values[:_SEARCHED_ROWS])
        usual = np.median(shares[np.isfinite(shares) & (shares > 0)].tolist() or [0])
        ratios = heights[places] / np.maximum(_steps_near(series, places), usual * sizes / 2)
    ranked = np.append(np.sort(ratios[ratios > 0])[::-1], 0)
    habit = ranked[min(max(int(_FEW * len(rises)), 3), len(ranked) - 1)]
    is_spike = np.flatnonzero(ratios > max(_SPIKE, 3 * habit))[:_MOST_LISTED]
    for place, ratio in zip(places[is_spike].tolist(), ratios[is_spike].tolist(), strict=True):
        yield _Break("spike", DOUBT, ratio, series, place, _between(series, place))


def _falls(series: Series) -> Iterator[_Break]:
    places = np.flatnonzero(series.steps < 0)[:_MOST_LISTED]
    earlier, before, own, after = (series.at(places, offset) for offset in (-2, -1, 0, 1))
    # Without the wrong value, the total would rise, and evenly.
    with_own = np.where(own < earlier, np.inf, np.fmax((own - earlier) / 2, after - own))
    with_before = np.where(after < before, np.inf, np.fmax(before - earlier, (after - before) / 2))
    is_last = np.isnan(after)
    with_own[is_last] = np.fmax(with_own, _CLEAR_FALL * _steps_near(series, places - 1))[is_last]
    comes_back = np.fmin(with_own, with_before) < np.inf
    blamed = places - (with_own < with_before)
    with np.errstate(all="ignore"):
        sizes = np.nan_to_num((before - own) / _steps_near(series, blamed))
    n_rises = np.count_nonzero(series.steps > 0)
    are_few = len(places) <= max(_FEW * n_rises, 2)
    # A count that starts again, such as the day of the month, has not fallen.
    is_deep = own < before / 2
    is_reset = is_deep & (~comes_back | (is_last & (np.count_nonzero(is_deep) > 2)))
    is_reset |= comes_back & is_deep & (np.count_nonzero(is_reset) > 2)
    for place, size, is_slip in zip(
        blamed[~is_reset], sizes[~is_reset], comes_back[~is_reset], strict=True
    ):
        reason = f"{_between(series, place)}, though it only rises elsewhere"
        if is_slip and size > _CLEAR_FALL and (series.field.is_whole or are_few):
            yield _Break("falling total", ERROR if are_few else DOUBT, size, series, place, reason)
        elif size > _CLEAR_FALL or (are_few and size > 1):  # a small fall is a revision
            yield _Break("falling total", DOUBT, size, series, place, reason)


def _stalls(series: Series) -> Iterator[_Break]:
    """Only in the newest value, since an earlier one just shows a day with no report."""
    places = np.flatnonzero(series.steps == 0)
    places = places[np.isnan(series.at(places, 1))]
    slowest = np.min([series.at(places, -k) - series.at(places, -k - 1) for k in (1, 2, 3)], axis=0)
    places = places[slowest >= _BRISK * max(series.field.rounding.step, 1e-300)]
    if len(places) <= max(_FEW * np.count_nonzero(series.steps > 0) / 2, 1):
        for place in places[:_MOST_LISTED].tolist():
            rises = map(series.field.show_number, series.steps[place - 3 : place])
            reason = f"unchanged, after rises of {', '.join(rises)}"
            yield _Break("stalled total", DOUBT, 1, series, place, reason)


def _between(series: Series, place: int) -> str:
    before, after = series.at(np.array([place]), np.array([-1, 1]))
    show = series.field.show_number
    if np.isnan(before + after):
        return f"it follows {show(before)}" if np.isnan(after) else f"{show(after)} follows it"
    return f"between {show(before)} and {show(after)}"


def _issue(breaks: list[_Break], timeline: Timeline) -> Issue:
    kind, level, size, first, *_ = breaks[0]
    rows, fields = [b.series.rows[b.place] for b in breaks], [b.series.field for b in breaks]
    named = [*filter(None, [timeline.time]), *timeline.entity]
    reasons = [
        f"{field.state(row)}; {each.reason} ({', '.join(own.state(row) for own in named)})"
        for row, field, each in zip(rows, fields, breaks, strict=True)
    ]
    cells = cell_list(rows, [field.name for field in fields], reasons)
    plot = Plot("series", first.field.name, named[0].name, tuple(f.name for f in timeline.entity))
    urgency = 0.85 if level == ERROR else 0.4 + 0.5 * size / (size + _SPIKE)
    names = tuple(cells.column.unique())
    return Issue(kind, level, names, _TITLES[kind], cells, urgency, plot=plot, is_table_wide=True)
