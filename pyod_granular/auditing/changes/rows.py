"""How a batch's rows stand to the reference's: shared with it, doubled, or far fewer or more."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...rules.field import present
from ...rules.significance import beats_chance
from ..findings import DOUBT, ERROR, Change
from .measures import FEWEST_ROWS
from .wording import Difference, Pair, share_of

_MANY = 0.3  # of the batch's rows
_FAR = 3  # times as many rows, or as few
_N_WINDOWS = 50


@dataclass(frozen=True)
class Overlap:
    old: np.ndarray  # a hash of each row
    new: np.ndarray
    is_shared: np.ndarray  # for each row of the batch, where chance does not explain that

    @classmethod
    def of(cls, pairs: list[Pair]) -> "Overlap":
        old, new = (
            pd.util.hash_pandas_object(
                pd.DataFrame(dict(enumerate(each))), index=False, categorize=False
            ).to_numpy()
            for each in zip(*(pair.whole for pair in pairs), strict=True)
        )
        is_shared = pd.Series(new).isin(old).to_numpy()
        # A fresh row equals an earlier one about as often as those equal each other.
        by_chance = (pd.Series(old).duplicated(keep=False).sum() + 1) / (len(old) + 1)
        n_fresh = len(new) - is_shared.sum()
        is_sure = is_shared.mean() > 10 * by_chance or beats_chance(
            n_fresh, len(new) * (1 - by_chance), 1, odds=2
        )
        return cls(old, new, is_shared & (is_sure and is_shared.sum() >= FEWEST_ROWS))

    @property
    def is_grown(self) -> bool:
        """Whether the batch is the reference with further rows."""
        return 0.95 * len(self.old) <= self.is_shared.sum() < len(self.new)

    def differences(self, tells_time: bool) -> Iterator[Difference]:
        n_shared, n_old, shared = self.is_shared.sum(), len(self.old), share_of(self.is_shared)
        is_snapshot, are_all = 2 * n_shared >= n_old, self.is_shared.all()
        if are_all and (tells_time or n_shared >= n_old):
            yield _of(
                "sent again",
                ERROR,
                f"It was sent again: {shared} are in the reference",
                self.is_shared,
            )
        elif self.is_shared.mean() > _MANY and not is_snapshot:
            kind = "sent again" if tells_time else "rows lost"
            lost = f"It repeats the reference in {shared}, and lacks most of its {n_old:,}"
            yield _of(kind, ERROR, lost, self.is_shared)
        elif n_shared and not is_snapshot:
            yield _of(
                "rows repeated", DOUBT, f"It repeats the reference in {shared}", self.is_shared
            )
        were_single, are_single = (
            ~pd.Series(each).duplicated(keep=False).to_numpy()
            for each in (self.old[-len(self.new) :], self.new)
        )
        if (
            beats_chance(are_single.sum(), were_single.mean() * len(self.new), 1)
            and len(self.new) <= 20 * n_old
        ):
            summary = f"Its rows are there more than once: {share_of(~are_single)} have a copy"
            yield _of("doubled", ERROR, summary, pd.Series(self.new).duplicated().to_numpy())


def volume(clock: Pair) -> Iterator[Difference]:
    """Against the rows that the reference has in any time as long as the batch's."""
    old, new = (np.sort(present(each)) for each in clock.whole)
    moments = np.unique(old)
    if (len(moments) < 2 and np.ptp(new)) or (
        clock.kind != "date" and FEWEST_ROWS * len(moments) > len(old)
    ):
        return  # a counter of rows
    step = np.median(np.diff(moments)) if len(moments) > 1 else 1
    span = np.ptp(np.quantile(new, [0.01, 0.99], method="nearest")) + step
    covered = np.ptp(old) + step
    starts = old[0] + step * (np.linspace(0, max(covered - span, 0), _N_WINDOWS) // step) - step / 2
    counts = (old.searchsorted(starts + span) - old.searchsorted(starts)) * max(span / covered, 1)
    low, high = np.quantile(counts, [0.1, 0.9], method="nearest")
    if beats_chance(len(new), low, 1, odds=_FAR) or (
        high and beats_chance(high, len(new), 1, odds=_FAR)
    ):
        usual = " to ".join(dict.fromkeys(f"{each:,.0f}" for each in (low, high)))
        summary = f"It has {len(new):,} rows, where as long a time has {usual} in the reference"
        yield _of(
            "few rows" if len(new) < low else "many rows",
            DOUBT,
            summary,
            np.zeros(len(clock.whole[1]), bool),
        )


def _of(kind: str, level: str, summary: str, rows: np.ndarray) -> Difference:
    return Difference(Change(None, kind, summary, level, kind), rows)
