"""A number far beyond the tail of its column, or a placeholder such as -999."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from ....rules.placeholders import CODES
from ....rules.significance import MOST_ERRORS
from ....saving import record
from ....table.dates import YEAR
from ....table.display import show_number
from ..cells import Cells
from ..outline import Outline
from ..tails import Tail, n_attached
from .base import CellCheck, Finding, Training

_NARROW, _SKEWED = 1.5, 1.1  # ratios: of high to low values, and of their distances from the median
_LEAST_RATIO = 5  # a wrong unit makes a number at least so many times too small
_COMMON = 0.02
_DEEPEST = 1e-4  # of a column's lower values; no smaller number is told from this one


@record("tails check")
@dataclass(frozen=True)
class Far(CellCheck):
    """Each attribute has a high tail, a low one, and a low one of its logarithms."""

    tails: np.ndarray  # those three, by the fields of `Tail`, by attributes; low ones are mirrored
    floors: np.ndarray  # of the numbers whose logarithms are taken
    true_spikes: np.ndarray  # the low and the high remote value that is too common for an error
    is_unsigned: np.ndarray
    # From the 5th to the 95th percentile, where errors are common enough to have spoilt those.
    typical: dict[int, tuple[float, float]]
    least: float = 2.0  # nats; less is not worth the time to work out
    codes: tuple[float, ...] = CODES  # rising
    least_for_code: float = 5.0  # nats; a code that is so far out is a placeholder
    of_placeholder: float = 12.0  # nats; how far out it lies means nothing

    name: ClassVar[str] = "Far"
    ceiling: ClassVar[float] = 11

    @classmethod
    def fit(cls, training: Training) -> "Far":
        numbers, dates = training.sample.numbers, training.summary.dates
        tails, floors = np.empty((len(numbers), 3, 4)), np.ones(len(numbers))
        spikes = np.reshape([each.remote_spikes for each in training.outlines], (-1, 2)).T
        is_unsigned = np.zeros(len(numbers), dtype=bool)
        n_present, typical = training.sample.n_rows - training.sample.gaps.sum(axis=1), {}
        for attribute, outline in enumerate(training.outlines):
            values, step = _without_codes(outline), outline.step
            in_logs, floors[attribute] = _logarithmic_tail(values, step)
            tails[attribute] = Tail.of(values, step), Tail.of(-values[::-1], step), in_logs
            is_unsigned[attribute] = outline.n_distinct > 1 and values[0] >= 0
            if 0 < len(values) < (1 - _COMMON) * n_present[attribute]:
                typical[attribute] = values[len(values) // 20], values[-1 - len(values) // 20]
            if year := outline.packed_year:
                tails[attribute] = _period_tails(values[0] - 2 * year, values[-1] + 15 * year, year)
        for attribute, (earliest, latest) in zip(dates.attributes, dates.limits, strict=True):
            tails[attribute] = _period_tails(earliest, latest, YEAR)
        for side, attribute in np.argwhere(~np.isnan(spikes)):
            if (numbers[attribute] == spikes[side, attribute]).mean() <= MOST_ERRORS:
                spikes[side, attribute] = np.nan
        by_tail = np.ascontiguousarray(tails.transpose(1, 2, 0))
        return cls(np.arange(len(numbers)), by_tail, floors, spikes, is_unsigned, typical)

    def evidence(self, cells: Cells) -> np.ndarray:
        numbers, (low, high) = cells.numbers, self._limits
        beyond = (numbers < low) | (numbers > high)
        attributes, rows = np.divmod(np.flatnonzero(beyond), cells.n_rows)
        evidence = np.zeros(numbers.shape)
        if len(rows):
            evidence[attributes, rows] = self._judge(attributes, numbers[attributes, rows])[0]
        return evidence

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        is_placeholder = self._judge(np.full(len(rows), slot), cells.numbers[slot, rows])[1]
        ends = [show_number(cells.column(slot), end) for end in self.typical.get(slot, ())]
        reason = f"typical {' to '.join(dict.fromkeys(ends))}" if ends else ""
        far, placeholder = Finding("far out", reason), Finding("a placeholder", reason, "error")
        return [placeholder if each else far for each in is_placeholder]

    @cached_property
    def _limits(self) -> tuple[np.ndarray, np.ndarray]:
        """Between these, a number gets under `least` and is no placeholder."""
        high, low, in_logs = Tail(*self.tails.swapaxes(0, 1)).reach(self.least)[:, :, None]
        low = np.maximum(-low, np.where(in_logs < np.inf, np.exp(-in_logs), -np.inf))
        return np.where(self.is_unsigned[:, None], low.clip(0), low), high

    def _judge(self, attributes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The evidence, and whether each value is a placeholder."""
        # A 0 among amounts is common, so only what is above 0 is judged by its logarithm.
        logs = np.log(np.where(values > 0, np.maximum(values, self.floors[attributes]), np.inf))
        tails = Tail(*self.tails[:, :, attributes].swapaxes(0, 1))
        with np.errstate(invalid="ignore"):
            found = np.fmax.reduce(tails.evidence(np.array([values, -values, -logs])), initial=0)
        found[found < self.least] = 0
        codes = np.array(self.codes)
        is_code = codes.take(codes.searchsorted(values), mode="clip") == values
        is_out = (found > self.least_for_code) | (values < 0) & self.is_unsigned[attributes]
        found[(values == self.true_spikes[:, attributes]).any(axis=0)] = 0
        return np.where(is_code & is_out, self.of_placeholder, found), is_code & is_out


def _without_codes(outline: Outline) -> np.ndarray:
    """A code at an end must be judged by the other values, however common it is."""
    values = outline.values
    if outline.n_distinct > 2:
        for end in (0, -1):
            if values[end] in CODES:
                values = values[values != values[end]]
    return values


def _logarithmic_tail(values: np.ndarray, step: float) -> tuple[Tail, float]:
    """An amount in thousands is near the other small amounts, but its logarithm is not."""
    ranks = (np.array([MOST_ERRORS, 0.5, 1 - MOST_ERRORS]) * len(values)).astype(int)
    low, median, high = values[ranks] if len(values) else (0, 0, 0)
    # Amounts spread by ratios. Where they run down to 0, small ones are nothing odd.
    is_even = high > _NARROW * low and high - median < _SKEWED * (median - low)
    if is_even or not 0 < low < high or values[len(values) // 100] <= 0:
        return Tail(np.inf, 1), 1
    floor, step = _DEEPEST * low, np.log1p(step / low)
    logs = -np.log(np.maximum(values[values.searchsorted(0, "right") :], floor))[::-1]
    tail = Tail.of(logs[: n_attached(logs, step)], step)
    return tail._replace(start=tail.start + np.log(_LEAST_RATIO)), floor


def _period_tails(earliest: float, latest: float, year: float) -> tuple[Tail, Tail, Tail]:
    """Time moves on, and a short period says little of what came before it."""
    return Tail(latest, year), Tail(-earliest, max(year, (latest - earliest) / 20)), Tail(np.inf, 1)
