"""A column that is the step of another, as a day's use is of a meter or a payment of a balance."""

from collections.abc import Iterator

import numpy as np

from ..fields import Field
from ..findings import DOUBT, ERROR, Findings, Issue, Rule, cell_list, worded
from ..subject import Subject
from ..timeline import Series

_MOST_COLUMNS, _MOST_PAIRED, _SEARCHED_ROWS = 100, 12, 500
_FEWEST_VALUES, _LEAST_KEPT, _SURELY_BROKEN = 6, 0.8, 0.05
_LONG_WAIT = 1.5  # times the usual one

_Terms = tuple[tuple[Field, int], ...]  # each with its sign


def check(subject: Subject, found: Findings) -> None:
    fields = found.first(_MOST_COLUMNS, subject.fields_of("number"), "numbers", "Steps of totals")
    backwards = [each.take(slice(None, None, -1)) for each in subject.file_orders]
    timelines = list(filter(None, [subject.timeline, *subject.file_orders, *backwards]))
    timelines = [each.without(found.listed(None)) for each in timelines]  # copies and totals
    for total in fields:
        others = [field for field in fields if field is not total]
        tries = ((line, _terms(Series(total, line, _SEARCHED_ROWS), others)) for line in timelines)
        rules = [(Series(total, timeline), terms) for timeline, terms in tries if terms]
        if rules:  # a wrong date breaks the steps in time, but not those from row to row
            _report(
                *min(rules, key=lambda rule: np.sum(np.abs(_excess(*rule)) > _slack(rule[0]))),
                found,
            )


def _excess(series: Series, terms: _Terms) -> np.ndarray:
    parts = np.array([sign * field.numbers[series.rows] for field, sign in terms])
    is_unknown = np.isnan(parts).all(axis=0)
    if time := series.timeline.time:  # a step over an absent row holds that row's part too
        waits = np.diff(time.numbers[series.rows], prepend=np.nan)
        is_unknown |= waits > _LONG_WAIT * np.quantile(waits[~np.isnan(series.steps)], 0.9)
    return series.steps - np.where(is_unknown, np.nan, np.nansum(parts, axis=0))


def _terms(series: Series, others: list[Field]) -> _Terms:
    """One other column, or two for money in and out, that make up most of the steps."""
    moves = np.flatnonzero(np.abs(series.steps) > 0)
    steps, rows, slack = series.steps[moves], series.rows[moves], _slack(series)[moves]
    if len(np.unique(steps)) < _FEWEST_VALUES or not others:
        return ()
    values = np.nan_to_num([field.numbers[rows] for field in others])
    shares = np.array([(np.abs(steps - sign * values) <= slack).mean(axis=1) for sign in (1, -1)])
    for terms in _choices(shares):
        made = sum(sign * values[place] for place, sign in terms)
        if np.mean(np.abs(steps - made) <= slack) >= _LEAST_KEPT:
            return tuple((others[place], sign) for place, sign in terms)
    return ()


def _choices(shares: np.ndarray) -> Iterator[tuple[tuple[int, int], ...]]:
    gain, loss = shares.argmax(axis=1).tolist()
    if gain != loss and min(shares[0, gain], shares[1, loss]) > 0.02:
        yield (gain, 1), (loss, -1)
    yield from (((gain, 1),), ((loss, -1),))


def _slack(series: Series) -> np.ndarray:
    rounding = series.field.rounding
    return rounding.step * 1.5 * (rounding.step < 1) + 4 * rounding.noise * np.abs(series.values)


def _report(series: Series, terms: _Terms, found: Findings) -> None:
    total, (first, sign) = series.field, terms[0]
    excess, slack = _excess(series, terms), _slack(series)
    is_broken, n_kept = np.abs(excess) > slack, int(np.count_nonzero(np.abs(excess) <= slack))
    if is_broken.sum() > (1 - _LEAST_KEPT) * (n_kept + is_broken.sum()):
        return
    change = " ".join(f"{'+' if sign > 0 else '-'} {field.label}" for field, sign in terms)
    rule = f"{total.label} = previous {total.label} {change}"
    names = total.name, *(field.name for field, _ in terms)
    summary = f"{rule}, {series.timeline.summary}"
    found.rules.append(Rule("step", names, summary, n_kept, int(is_broken.sum())))

    # A wrong total breaks two steps by opposite amounts, and a wrong step only its own.
    following = np.append(excess[1:], np.nan)
    is_total = is_broken & (np.abs(excess + following) <= 2 * slack)
    is_clear = is_total | (np.abs(following) <= slack) & (len(terms) == 1)
    places = np.flatnonzero(is_broken & ~np.append(False, is_total[:-1]))
    if not len(places):
        return
    places = places[np.argsort(-np.abs(excess[places]), kind="stable")]
    is_step = (is_clear & ~is_total)[places]
    mended = np.where(is_step, sign * series.steps[places], (series.values - excess)[places]).round(
        9
    )
    blamed, rows = [first if each else total for each in is_step], series.rows[places]
    holds = f"{rule} in {n_kept:,} of {n_kept + is_broken.sum():,} rows"

    def describe(field: Field, row: int, number: float, is_sure: bool) -> str:
        unsure = "" if is_sure else "; nothing shows which of these cells is wrong"
        return f"{field.state(row)}; {holds}, which gives {field.show_number(number)}{unsure}"

    title = "A broken formula"
    reasons = worded(describe, f"breaks {rule}", blamed, rows, mended, is_clear[places])
    expected = [field.value_of(number) for field, number in zip(blamed, mended, strict=True)]
    cells = cell_list(rows, [field.name for field in blamed], reasons, expected)
    level = ERROR if len(places) <= max(_SURELY_BROKEN * n_kept, 2) else DOUBT
    found.issues.append(
        Issue(
            "broken step",
            level,
            names,
            title,
            cells,
            0.93 if level == ERROR else 0.6,
            relies_on=names,
        )
    )
