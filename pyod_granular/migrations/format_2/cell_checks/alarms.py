"""The training cells that a check spoke against. Many alike made each count for less."""

from dataclasses import dataclass

import numpy as np

from ....saving import record

_SLOT_WIDTH = 1e4


@record("alarms")
@dataclass(frozen=True)
class Alarms:
    """Each alarm has a slot, for its attribute, and a mark between -1,000 and 1,000."""

    keys: np.ndarray  # rising
    n_rows: int
    least: float
    by_chance: int  # alarms that may be alike without being a pattern

    def rarity(
        self, slots: np.ndarray, low: np.ndarray, high: np.ndarray | float, own: np.ndarray
    ) -> np.ndarray:
        """-log of the share of rows, `own` aside, with an alarm marked from `low` to `high`."""
        keys = (slots * _SLOT_WIDTH + np.clip(marks, -1000, 1000) for marks in (low, high))
        before, through = map(self.keys.searchsorted, keys)
        return np.log(self.n_rows / (np.maximum(through - before - own, 0) + 1))

    def limits(
        self, slots: np.ndarray, marks: np.ndarray, reach: float, own: np.ndarray
    ) -> np.ndarray:
        """The rarity of alarms with nearly these marks. Infinite for a few, which may be chance."""
        rarity = self.rarity(slots, marks - reach, marks + reach, own)
        return np.where(rarity < np.log(self.n_rows / self.by_chance), rarity, np.inf)
