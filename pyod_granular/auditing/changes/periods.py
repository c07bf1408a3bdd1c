"""Tell the passing of time from a change.

In a later batch the dates, ids and running totals have moved on, and so has whatever follows the
seasons. The reference shows how far: its own periods differ from each other too.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from ...rules.field import present
from ...rules.periods import DAYS_IN_YEAR, MANY_VALUES, is_calendar_name, moves_on
from ...rules.significance import shuffled
from ...rules.timeline import TIME_NAME
from .measures import BREAKAGE, DRIFT, FEWEST_ROWS, Effect, Measure
from .wording import Pair

_N_PERIODS = 8
_ALPHA = 1e-3  # for a period to differ from the rest of the reference
_MARGIN = 2.5  # a batch may differ by this many times as much as a period
_QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Progress:
    """How the batch follows its reference in time."""

    columns: list[Hashable]  # that tell the period. The first orders the rows best
    order: np.ndarray | None  # of the reference's sampled rows, if the batch is known to be later
    share: float  # the batch's rows, over the reference's
    elapsed: float = 1  # from the reference's middle to the batch's, in halves of the reference

    @classmethod
    def of(cls, pairs: list[Pair], time: Hashable, share: float) -> "Progress":
        """`time` is a column that the user named, or None."""
        pairs = [pair for pair in pairs if len(present(pair.old)) and len(present(pair.new))]
        clocks = [pair for pair in pairs if pair.name == time or _is_clock(pair)]
        clocks.sort(
            key=lambda p: (p.name != time, p.kind != "date", -len(np.unique(p.old)), str(p.name))
        )
        order, elapsed = None, 1 + share
        if clocks and clocks[0].kind != "text":
            old, new = present(clocks[0].old), present(clocks[0].new)
            elapsed = 2 * (np.median(new) - np.median(old)) / np.ptp(old) if np.ptp(old) else 1
            ties = shuffled(np.arange(len(clocks[0].old)))
            order = np.lexsort((ties, clocks[0].old))
        elif clocks or _totals_go_on(
            [(present(p.old), present(p.new)) for p in pairs if p.kind != "text"]
        ):
            order = np.arange(len(pairs[0].old))
        labels = [p for p in pairs if p not in clocks and _labels_move_on(p, order)]
        return cls([pair.name for pair in (*clocks, *labels)], order, share, max(elapsed, 1))

    def settled(self, effect: Effect, measure: Measure, old: np.ndarray, new: np.ndarray) -> int:
        """The effect's rank, or less where the reference's own periods differ as much."""
        if self.order is None:
            return effect.rank
        old = old[self.order]
        usual = [measure(rest, period) for rest, period in _periods(old, self.share)]
        usual = [each for each in usual if each.p_value < _ALPHA]
        if effect.rank == BREAKAGE and not any(
            each.rank == BREAKAGE and effect.size < _MARGIN * each.size for each in usual
        ):
            return BREAKAGE
        reach = self.elapsed if _rises(present(old), present(new)) else 1
        return DRIFT * all(effect.size > _MARGIN * reach * each.size for each in usual)


def _is_clock(pair: Pair) -> bool:
    old, new = present(pair.old), present(pair.new)
    if pair.kind == "date":
        return bool(
            np.median(new) > np.quantile(old, 0.9) or np.ptp(old) == 0 <= new.min() - old[0]
        )
    if pair.kind != "number":
        return False
    before = np.unique(old)
    is_sorted = (np.diff(old) >= 0).mean() > 0.99 and new.min() - old.max() <= 3 * np.ptp(old)
    is_even = abs(old.mean() - (before[0] + before[-1]) / 2) < 0.1 * np.ptp(before)
    is_even &= len(before) > MANY_VALUES and (
        is_sorted or (2 * len(before) > len(old) and pair.before.is_whole)
    )
    is_new = np.isin(new, before[:-1]).mean() < 0.5  # a month or a day also comes round again
    return is_new and moves_on(pair.name, before, np.unique(new), is_even)


def _labels_move_on(pair: Pair, order: np.ndarray | None) -> bool:
    """Whether values name weeks, orders or loads: each has its own run of the rows in time."""
    old, new = present(pair.old if order is None else pair.old[order]), present(pair.new)
    if order is not None and is_calendar_name(pair.name):
        is_in_reach = np.median(new) <= max(DAYS_IN_YEAR, 2 * old.max())
        if pair.kind == "text" or (pair.before.is_whole and is_in_reach):
            return True
    n_old, n_new = len(np.unique(old)), len(np.unique(new))
    n_runs = 1 + np.count_nonzero(np.diff(old))
    if pair.kind == "text" and n_old > MANY_VALUES:  # rows of one moment may be in any order
        n_runs = min(n_runs, 1 + np.count_nonzero(np.diff(present(pair.old))))
    is_fresh = (~np.isin(new, old) | (new == old[-1])).mean() > 0.9
    if (
        pair.kind == "text"
        and is_fresh
        and TIME_NAME.search(str(pair.name))
        and n_old > MANY_VALUES
    ):
        return True  # dates that were left as text
    # A sorted column of a few categories that were all renamed has runs too.
    is_open = n_new == 1 or (pair.kind == "text" and (n_old > MANY_VALUES or 2 * n_new <= n_old))
    return bool(
        is_open
        and is_fresh
        and n_runs <= 2 * n_old
        and (n_old > 1 or new[0] != old[0])
        and (pair.kind == "text" or 10 * n_old < len(old))
    )


def _totals_go_on(columns: list[tuple[np.ndarray, np.ndarray]]) -> bool:
    rising = [(old, new) for old, new in columns if _rises(old)]
    # Where the batch spans the same time in one column, the other was shifted.
    spans = (
        np.quantile(new, 0.25) < np.median(old) < np.quantile(new, 0.75) for old, new in rising
    )
    return any(_rises(old, new) for old, new in rising) and not any(spans)


def _periods(old: np.ndarray, share: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Stretches about as long as the batch, the latest first, each after the remaining rows."""
    length = min(max(round(share * len(old)), FEWEST_ROWS), len(old) // 3)
    for start in np.linspace(len(old) - length, 0, _N_PERIODS).astype(int):
        period = old[start : start + length]
        rest = np.concatenate([old[:start], old[start + length :]])
        if len(present(period)) and len(present(rest)):
            yield rest, period


def _rises(old: np.ndarray, *later: np.ndarray) -> bool:
    """Whether a column rises through the reference, and on into a batch, as a total does."""
    if len(old) < 4 * FEWEST_ROWS or not all(map(len, later)):
        return False
    steps = np.diff(
        [np.quantile(each, _QUARTILES) for each in (*np.array_split(old, 4), *later)], 1, 0
    )
    return bool((steps >= 0).all() and (steps > 0).any(axis=1).all())
