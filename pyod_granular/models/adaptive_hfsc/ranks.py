"""A scale half-way between z-scores and ranks."""

from dataclasses import dataclass

import numpy as np

from ...metric.scaling import Scaling
from ...saving import record
from ...table import Table
from ...table.table import ALL
from ...utils.parallel import SERIAL, Workers

_MOST_KNOTS = 256


@record("rank blend")
@dataclass(frozen=True)
class RankBlend(Scaling):
    """The mean of the z-score and the standardised mid-rank.

    Ranks spread out the crowded end of a skewed column; the z-score keeps far values far.
    """

    knots: list[np.ndarray]  # for each attribute, z-scores over their standardised ranks

    @classmethod
    def fit(cls, table: Table, workers: Workers) -> "RankBlend":
        standard = Scaling.named("standard", table, workers)

        def knots_of(attribute: int) -> np.ndarray:
            if standard.constant[attribute]:
                return np.empty((2, 0))
            one = slice(attribute, attribute + 1)
            scores = standard.apply(table.numbers(ALL, one), one)
            values, counts = np.unique(scores[~np.isnan(scores)], return_counts=True)
            running = np.cumsum(counts)
            ranks = running - (counts + running[-1]) / 2
            ranks /= np.sqrt(np.average(ranks**2, weights=counts)) or 1
            kept = np.unique(np.searchsorted(running, np.linspace(0, running[-1], _MOST_KNOTS)))
            return np.array([values[kept], ranks[kept]])

        readers = workers if table.n_rows > 5000 else SERIAL
        return cls(**vars(standard), knots=list(readers.map(knots_of, range(table.n_numbers))))

    def apply(self, numbers: np.ndarray, attributes: slice = ALL) -> np.ndarray:
        scores = super().apply(numbers, attributes)
        for column, knots in zip(scores.T, self.knots[attributes], strict=True):
            if knots.size:
                column[:] = (column + np.interp(column, knots[0], knots[1])) / 2
        return scores
