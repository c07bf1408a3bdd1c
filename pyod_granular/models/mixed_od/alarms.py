"""The training cells that a check spoke against. Many alike are a pattern, and no error."""

from dataclasses import dataclass

import numpy as np

from ...saving import record

ALARM = 4.0  # nats
FEWEST_ROWS = 1000  # a short table says little about how often a check errs
_SLOT_WIDTH = 1e4


@record("alarms")
@dataclass(frozen=True)
class Alarms:
    """Each alarm has a slot, for its attribute, and a mark between -1,000 and 1,000."""

    keys: np.ndarray  # rising
    n_rows: int
    least: float = ALARM
    by_chance: int = 4  # alarms that may be alike without being a pattern

    @classmethod
    def none(cls) -> "Alarms":
        return cls(np.empty(0), FEWEST_ROWS)

    @classmethod
    def of(cls, slots: np.ndarray, marks: np.ndarray, n_rows: int) -> "Alarms":
        return cls(np.sort(_keys(slots, marks)), max(n_rows, FEWEST_ROWS))

    def rarity(
        self, slots: np.ndarray, low: np.ndarray, high: np.ndarray | float, own: np.ndarray
    ) -> np.ndarray:
        """-log of the share of rows, `own` aside, with an alarm marked from `low` to `high`."""
        before, through = (self.keys.searchsorted(_keys(slots, marks)) for marks in (low, high))
        return np.log(self.n_rows / (np.maximum(through - before - own, 0) + 1))

    def limits(
        self, slots: np.ndarray, marks: np.ndarray, reach: float, own: np.ndarray
    ) -> np.ndarray:
        """The rarity of alarms with nearly these marks. Infinite for a few, which may be chance."""
        rarity = self.rarity(slots, marks - reach, marks + reach, own)
        return np.where(rarity < np.log(self.n_rows / self.by_chance), rarity, np.inf)


def _keys(slots: np.ndarray, marks: np.ndarray | float) -> np.ndarray:
    return slots * _SLOT_WIDTH + np.clip(marks, -1000, 1000)


def alarmed(evidence: np.ndarray, least: float = ALARM) -> tuple[np.ndarray, np.ndarray]:
    """The slots and rows of the cells with more than the least evidence."""
    return np.divmod(np.flatnonzero(evidence > least), evidence.shape[1])
