"""Tell the passing of time from a change.

In a later batch the dates, ids and running totals have moved on, and so has whatever follows the
seasons. The reference shows how far: its own periods differ from each other too.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from .measures import FEWEST_ROWS, Measure, Sign, present

_N_PERIODS = 8
_SURE = 1e-3  # that a period differs from the rest of the reference
_MARGIN = 2.5  # a batch may differ by this many times as much as a period
_QUARTILES = (0.25, 0.5, 0.75)
_LIKE_STEP = 3
_MANY_VALUES = 20


@dataclass(frozen=True)
class Progress:
    """The order in time of the reference's rows, for a batch that comes after them."""

    clocks: list[Hashable]  # the columns that count time or rows
    order: np.ndarray
    share: float  # the batch's rows, over the reference's
    elapsed: float  # from the reference's middle to the batch's, in halves of the reference

    @classmethod
    def of(
        cls, columns: dict[Hashable, tuple[np.ndarray, np.ndarray]], dates: set, share: float
    ) -> "Progress | None":
        """From the columns of numbers and dates. None if nothing shows that the batch is later."""
        n_rows = max((len(old) for old, _ in columns.values()), default=0)
        values = {name: (present(old), present(new)) for name, (old, new) in columns.items()}
        values = {name: pair for name, pair in values.items() if min(map(len, pair))}
        clocks = [
            name
            for name, (old, new) in values.items()
            if (np.median(new) > np.quantile(old, 0.9) if name in dates else _counts_on(old, new))
        ]
        if not clocks:
            rising = [(old, new) for old, new in values.values() if _rises(old)]
            goes_on = any(_rises(old, new) for old, new in rising) and not any(
                # The batch spans the same time, so the other column was shifted.
                np.quantile(new, 0.25) < np.median(old) < np.quantile(new, 0.75)
                for old, new in rising
            )
            return cls([], np.arange(n_rows), share, 1 + share) if goes_on else None
        best = max(clocks, key=lambda name: (name in dates, len(np.unique(values[name][0]))))
        old, new = values[best]
        elapsed = 2 * (np.median(new) - np.median(old)) / np.ptp(old) if np.ptp(old) else 1
        return cls(clocks, np.argsort(columns[best][0], kind="stable"), share, max(elapsed, 1))

    def explains(self, sign: Sign, measure: Measure, old: np.ndarray, new: np.ndarray) -> bool:
        """Whether the reference's own periods differ from it about as much as the batch does."""
        old = old[self.order]
        reach = self.elapsed if _rises(present(old), present(new)) else 1
        signs = (measure(rest, period) for rest, period in _periods(old, self.share))
        return any(s.chance < _SURE and sign.size <= _MARGIN * reach * s.size for s in signs)


def labels_move_on(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether codes name orders, weeks or the like: each has its run of rows, and never returns."""
    old, new = present(old), present(new)
    n_old, n_new = len(np.unique(old)), len(np.unique(new))
    n_runs = 1 + np.count_nonzero(np.diff(old))
    is_fresh = ~np.isin(new, old) | (new == old[-1])
    # A sorted column of a few categories that were all renamed has runs too.
    is_open = n_old > _MANY_VALUES or 2 * n_new <= n_old
    return bool(is_open and n_runs <= 2 * n_old and is_fresh.mean() > 0.9)


def _periods(old: np.ndarray, share: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Stretches about as long as the batch, the latest first, each after the remaining rows."""
    length = min(max(round(share * len(old)), FEWEST_ROWS), len(old) // 3)
    for start in np.linspace(len(old) - length, 0, _N_PERIODS).astype(int):
        period = old[start : start + length]
        rest = np.concatenate([old[:start], old[start + length :]])
        if len(present(period)) and len(present(rest)):
            yield rest, period


def _counts_on(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether the batch takes up a count where the reference left it, as years and ids do."""
    before, now = np.unique(old), np.unique(new)
    is_sorted = len(before) > 1 and (np.diff(old) >= 0).mean() > 0.99
    is_whole = not (before % 1).any() and not (now % 1).any()
    if not (is_whole or is_sorted) or now[0] < before[-1] or np.median(new) <= before[-1]:
        return False
    step = np.median(np.diff(before)) if len(before) > 1 else 1
    if len(now) > 1 and not 1 / _LIKE_STEP <= np.median(np.diff(now)) / step <= _LIKE_STEP:
        return False
    is_even = abs(np.mean(old) - (before[0] + before[-1]) / 2) < 0.1 * np.ptp(before)
    is_id = is_even and len(now) > 1 and len(before) > _MANY_VALUES
    is_near = now[0] - before[-1] <= _LIKE_STEP * np.ptp(before)
    is_id &= (is_sorted and is_near) or 2 * len(before) > len(old)
    return bool(is_id or now[0] - before[-1] <= (1 if len(before) <= 2 else _LIKE_STEP) * step)


def _rises(old: np.ndarray, *later: np.ndarray) -> bool:
    """Whether a column rises through the reference, and on into a batch, as a total does."""
    if len(old) < 4 * FEWEST_ROWS or not all(map(len, later)):
        return False
    steps = np.diff(
        [np.quantile(each, _QUARTILES) for each in (*np.array_split(old, 4), *later)], 1, 0
    )
    return bool((steps >= 0).all() and (steps > 0).any(axis=1).all())
