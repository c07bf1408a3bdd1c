"""A time at an hour of the day when nothing else happens."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....saving import record
from ..cells import Cells, leave_one_out
from .base import CellCheck, Finding, Training

_QUIET = 0.02  # of an even share
_LEAST, _BONUS = 2.0, 2.5  # nats; the bonus is for an error's likely lying in a quiet stretch


@record("hour check")
@dataclass(frozen=True)
class Hours(CellCheck):
    """The evidence compares the rows in and next to the hour with an even share of the day."""

    by_hour: np.ndarray  # evidence by attribute and hour, for a fresh row, then for a counted one
    reasons: list[list[str]]

    name: ClassVar[str] = "Hours"

    @classmethod
    def fit(cls, training: Training) -> "Hours":
        sample, attributes, by_hour, reasons = training.sample, [], [], []
        for attribute, seconds in enumerate(sample.numbers):
            column = sample.column(attribute)
            if column.unit not in ("date", "time"):
                continue
            counts = np.bincount(_hours(column.local(seconds[~np.isnan(seconds)])), minlength=24)
            if counts[0] == counts.sum():  # plain dates
                continue
            near = counts + np.roll(counts, 1) + np.roll(counts, -1)
            evidence = np.log(counts.sum() / 8 / (leave_one_out(near).T + 0.5))
            attributes.append(attribute)
            by_hour.append(np.where(evidence > _LEAST, evidence + _BONUS, 0))
            reasons.append([_reason(counts, hour, training.sampled_rows) for hour in range(24)])
        return cls(np.array(attributes, dtype=int), np.array(by_hour), reasons)

    def evidence(self, cells: Cells) -> np.ndarray:
        seconds = np.array([cells.column(a).local(cells.numbers[a]) for a in self.attributes])
        slots, present = np.arange(len(seconds))[:, None], ~np.isnan(seconds)
        return present * self.by_hour[slots, _hours(np.where(present, seconds, 0)), cells.counted]

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        attribute = self.attributes[slot]
        hours = _hours(cells.column(attribute).local(cells.numbers[attribute, rows]))
        return [Finding("at an odd hour", self.reasons[slot][hour]) for hour in hours]


def _hours(seconds: np.ndarray) -> np.ndarray:
    return (seconds // 3600 % 24).astype(np.intp)


def _reason(counts: np.ndarray, hour: int, rows: str) -> str:
    """It counts the whole quiet stretch around the hour."""
    busy = np.roll(counts > max(_QUIET * counts.sum() / 24, 1), -hour)
    busy[0] = False
    after, before = max(int(busy.argmax()), 1), int(busy[::-1].argmax())
    count = np.roll(counts, before - hour)[: before + after].sum()
    stretch = f"{(hour - before) % 24:02}:00 and {(hour + after) % 24:02}:00"
    return f"an odd hour, with {count:,} of {rows} between {stretch}"
