"""Amounts vary by ratios, so a regression may take them in logarithms."""

from dataclasses import dataclass

import numpy as np

from ....saving import record
from ..cells import Cells
from ..outline import BULK_WIDTH, Outline

_RARE = 0.005  # of a column; a 0 that is commoner than this is a true value
_DEEPEST = 0.1  # of the least amount


@record("logarithms")
@dataclass(frozen=True)
class Logarithms:
    """Of the numeric attributes that are above 0 in nearly all rows, in standard units."""

    attributes: np.ndarray  # rising
    floors: np.ndarray  # what a number of 0 or less counts as; NaN leaves it unjudged
    centres: np.ndarray
    units: np.ndarray

    @classmethod
    def fit(cls, sample: Cells, outlines: list[Outline]) -> "Logarithms":
        attributes, fields = [], []
        for attribute, outline in enumerate(outlines):
            values, is_date = outline.values, sample.encoding.is_moment[attribute]
            if outline.unit and not (is_date or outline.packed_year) and outline.bulk[0] > 0:
                (low, median, high), first = np.log(outline.bulk), values.searchsorted(0, "right")
                if low < high:
                    floor = _DEEPEST * values[first] if first <= _RARE * len(values) else np.nan
                    attributes.append(attribute)
                    fields.append([floor, median, (high - low) / BULK_WIDTH])
        return cls(np.array(attributes, dtype=int), *np.reshape(fields, (-1, 3)).T.copy())

    def apply(self, cells: Cells) -> np.ndarray:
        """`Cells.ordinary`, with these attributes replaced."""
        values, numbers = cells.ordinary.copy(), cells.numbers[self.attributes]
        logs = np.log(np.where(numbers > 0, numbers, self.floors[:, None]))
        logs[np.isnan(values[self.attributes])] = np.nan
        values[self.attributes] = (logs - self.centres[:, None]) / self.units[:, None]
        return values

    def restore(self, values: np.ndarray, attribute: int) -> np.ndarray:
        """In the user's units."""
        place = self.attributes.searchsorted(attribute)
        return np.exp(np.minimum(values * self.units[place] + self.centres[place], 700))

    def step(self, attribute: int, step: float) -> float:
        """What a step of the column amounts to at its median."""
        place = self.attributes.searchsorted(attribute)
        return float(np.log1p(step / np.exp(self.centres[place])) / self.units[place])
