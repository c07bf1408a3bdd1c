"""Two columns of which one never exceeds the other, such as a start and an end."""

from collections import Counter
from collections.abc import Iterator
from math import log
from typing import NamedTuple

import numpy as np

from ...rules.shuffling import shuffled
from ..chance import SURE, ends_abruptly, is_explained, shortfall, stays_clear
from ..fields import Field, spread
from ..findings import DOUBT, ERROR, Findings, Issue, Plot, Rule, cell_list, worded
from ..subject import Subject

_MOST_COLUMNS, _SEARCHED_ROWS, _JUDGED_ROWS = 100, 2000, 50_000
_MOST_BROKEN, _SURELY_BROKEN = 0.02, 0.002
_MOST_ORDERS = 500  # pairs that get a closer look


class _Order(NamedTuple):
    low: Field
    high: Field
    rows: np.ndarray  # that break it
    n_rows: int
    is_sharp: bool  # whether the differences crowd up to 0


def check(subject: Subject, found: Findings) -> None:
    orders: list[_Order] = []
    for kind in ("date", "number"):
        if len(fields := subject.fields_of(kind)) < 2:
            continue
        fields = found.first(_MOST_COLUMNS, fields, f"{kind}s", "Orders")
        pairs = sorted(_candidates(fields, subject.sample(_SEARCHED_ROWS)), reverse=True)
        for _, first, second in found.first(
            _MOST_ORDERS, pairs, "likely pairs of columns", "Orders"
        ):
            orders += filter(None, [_confirmed(fields[first], fields[second], len(fields) ** 2)])
    # A cell that is in several broken orders is the likely culprit.
    votes = Counter((row, f.name) for o in orders for f in o[:2] for row in o.rows.tolist())
    for order in orders:
        low, high, rows, n_rows, _ = order
        rule = f"{low.label} <= {high.label}"
        found.rules.append(
            Rule("order", (low.name, high.name), rule, n_rows - len(rows), len(rows))
        )
        if len(rows):
            found.issues.append(_issue(subject, order, rule, votes, found))


def _candidates(fields: list[Field], rows: np.ndarray) -> Iterator[tuple[float, int, int]]:
    """Pairs that are out of order far less often than two rows' values would be."""
    columns = np.array([field.numbers[rows] for field in fields])
    others = shuffled(columns)
    for low, values in enumerate(columns):
        n_both = np.count_nonzero(~np.isnan(values + columns), axis=1)
        n_broken = np.count_nonzero(values > columns, axis=1)
        n_below = np.count_nonzero(values < columns, axis=1)
        by_chance = (values > others).sum(axis=1) / (~np.isnan(values + others)).sum(axis=1).clip(1)
        is_kept = (n_broken <= np.maximum(_MOST_BROKEN * n_both, 1)) & (n_below > 10 * n_broken)
        for high in np.flatnonzero(is_kept & (by_chance * n_both > 10 * n_broken)).tolist():
            evidence = shortfall(n_broken[high], by_chance[high] * n_both[high])
            if evidence > SURE + 2 * log(len(fields)) or (
                fields[low].kind == "date" and n_both[high] >= 20 and evidence > 3
            ):
                yield evidence, low, high


def _confirmed(low: Field, high: Field, n_tried: int) -> _Order | None:
    margins = spread(high.numbers, _JUDGED_ROWS) - spread(low.numbers, _JUDGED_ROWS)
    is_sharp = ends_abruptly(margins, n_tried)
    if low.kind != "date" and not (is_sharp and _is_no_accident(low, high, n_tried)):
        return None
    margins = high.numbers - low.numbers
    # Rounding may put two equal quantities one step out of order.
    steps = low.rounding.step, high.rounding.step
    slack = max(steps) / 2 * (steps[0] != steps[1]) + 1e-9 * np.abs(high.numbers)
    rows = np.flatnonzero(margins < -slack)
    if len(rows) and not (is_sharp or stays_clear(margins)):
        return None
    if low.kind != "date" and len(rows) > max(_MOST_BROKEN / 4 * len(margins), 2):
        return None
    rows = rows[np.argsort(margins[rows], kind="stable")]
    return _Order(low, high, rows, int(np.sum(~np.isnan(margins))), is_sharp)


def _is_no_accident(low: Field, high: Field, n_tried: int) -> bool:
    """Differences also crowd near 0 where both values are small, or where two series meet."""
    lows, highs = spread(low.numbers, _JUDGED_ROWS), spread(high.numbers, _JUDGED_ROWS)
    sizes = np.abs(lows) + np.abs(highs)
    shares = (highs - lows)[sizes > 0] / sizes[sizes > 0]
    drifts = np.median(np.abs(np.diff(shares))) < np.median(np.abs(shares - np.median(shares))) / 2
    return not drifts and ends_abruptly(shares, n_tried)


def _issue(subject: Subject, order: _Order, rule: str, votes: Counter, found: Findings) -> Issue:
    low, high, rows, n_rows, is_sharp = order
    doubted = {field.name: set(found.listed(field.name).tolist()) for field in (low, high)}

    def blame(row: int, field: Field) -> int:
        return votes[row, field.name] + 9 * (row in doubted[field.name])

    is_date = low.kind == "date"
    words = ("after", "before") if is_date else ("above", "below")
    holds = f"{rule} in {n_rows - len(rows):,} of {n_rows:,} rows"

    def describe(row: int) -> str:
        lead = blame(row, low) - blame(row, high)
        first, word, second = (low, words[0], high) if lead > 0 else (high, words[1], low)
        either = "" if lead else "; either may be wrong"
        return f"{first.state(row)}; {word} {second.state(row)}, though {holds}{either}"

    title = f"{high.label} is {words[1]} {low.label}"
    blamed = [
        low.name if blame(row, low) > blame(row, high) else high.name for row in rows.tolist()
    ]
    cells = cell_list(rows, blamed, worded(describe, title, rows.tolist()))
    is_sure = len(rows) <= max(n_rows * (_MOST_BROKEN if is_date else _SURELY_BROKEN), 1)
    is_sure = is_sure and (is_date or is_sharp) and not is_explained(subject, rows)
    names, plot = (low.name, high.name), Plot("scatter", high.name, low.name)
    level, urgency = ERROR if is_sure else DOUBT, 0.75 if is_date else 0.45
    return Issue("out of order", level, names, title, cells, urgency, plot=plot, relies_on=names)
