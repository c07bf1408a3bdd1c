"""A number in the empty stretch between a column's two clusters."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ....saving import record
from ....table.display import show_number
from ..cells import Cells
from .base import CellCheck, Finding, Training

_MANY_VALUES = 20
_LEAST_CLUSTER, _MOST_INSIDE = 0.05, 0.005  # of the values
_SCALE = 0.15  # of the wider cluster's range, for each nat


@record("between check")
@dataclass(frozen=True)
class Between(CellCheck):
    """The evidence grows with the distance from the nearer cluster, up to log of the rows."""

    low: np.ndarray  # the ends of each stretch
    high: np.ndarray
    scale: np.ndarray
    most: float
    shares: list[str]  # such as "3 of 4,000 rows"

    name: ClassVar[str] = "Between"

    @classmethod
    def fit(cls, training: Training) -> "Between":
        attributes, stretches, shares, sample = [], [], [], training.sample
        for attribute, outline in enumerate(training.outlines):
            values, n_values = outline.values, len(outline.values)
            is_date = training.schema.is_date[attribute] or outline.packed_year
            if outline.n_distinct < _MANY_VALUES or is_date:
                continue
            margin, step = int(_LEAST_CLUSTER * n_values) + 5, int(_MOST_INSIDE * n_values) + 3
            inner = values[margin:-margin]
            first = (inner[step:] - inner[:-step]).argmax()
            low, high = inner[first], inner[first + step]
            widest = max(low - values[step], values[-1 - step] - high)
            if high - low > 2 * widest > 0:
                numbers = sample.numbers[attribute]
                n_inside = np.count_nonzero((numbers > low) & (numbers < high))
                attributes.append(attribute)
                stretches.append([low, high, _SCALE * widest])
                shares.append(f"{n_inside:,} of {training.sampled_rows}")
        low, high, scale = np.reshape(stretches, (-1, 3, 1)).swapaxes(0, 1)
        most = float(np.log(sample.n_rows)) + 1
        return cls(np.array(attributes, dtype=int), low, high, scale, most, shares)

    def evidence(self, cells: Cells) -> np.ndarray:
        numbers = cells.numbers[self.attributes]
        depths = np.fmax(np.minimum(numbers - self.low, self.high - numbers), 0)
        return np.minimum(depths / self.scale, self.most)

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        column = cells.column(self.attributes[slot])
        low, high = (show_number(column, end[slot, 0], 15) for end in (self.low, self.high))
        reason = f"only {self.shares[slot]} lie between {low} and {high}"
        return [Finding("between two clusters", reason)] * len(rows)
