"""What the checks of categories share: evidence that depends on a cell's text alone."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..cells import Cells
from .base import CellCheck


@dataclass(frozen=True)
class TextCheck(CellCheck):
    """Training categories are judged at fit, and unknown ones when they come."""

    by_code: list[np.ndarray]  # evidence, in the layout of `leave_one_out`

    @abstractmethod
    def judge_unknown(self, slot: int, texts: list[str]) -> np.ndarray:
        """The evidence against categories that training did not have."""

    def evidence(self, cells: Cells) -> np.ndarray:
        table, starts = self._joined
        places = self.attributes - cells.n_numbers
        codes = cells.codes[places]
        evidence = table.take(2 * (starts + codes) + cells.counted)
        unknown = codes > cells.encoding.n_categories[places, None]
        for slot in np.flatnonzero(unknown.any(axis=1)).tolist():
            rows = np.flatnonzero(unknown[slot])
            _, first, which = np.unique(
                cells.table_codes[places[slot], rows], return_index=True, return_inverse=True
            )
            found = self.judge_unknown(slot, self.texts(cells, slot, rows[first]))
            evidence[slot, rows] = found[which]
        return evidence

    def texts(self, cells: Cells, slot: int, rows: np.ndarray) -> list[str]:
        attribute = self.attributes[slot]
        categories = cells.column(attribute).categories
        codes = cells.table_codes[attribute - cells.n_numbers, rows].tolist()
        return [categories[code - 1] if code else "" for code in codes]

    @cached_property
    def _joined(self) -> tuple[np.ndarray, np.ndarray]:
        """With room for the gap's code before each attribute's, and the unknown code after."""
        padded = [np.pad(table.T, ((1, 1), (0, 0))) for table in self.by_code]
        return np.vstack(padded).ravel(), np.cumsum([0, *map(len, padded)])[:-1, None]
