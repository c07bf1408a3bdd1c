"""MixedOD's row checks: how odd a row is as a whole."""

import numpy as np

from ....utils.parallel import Workers
from ..cells import Cells
from .base import RowCheck, RowScore, Weighted, share_of_numbers
from .correlation import MOST_CORRELATED, Correlation
from .distances import Distances
from .novelty import Novelty
from .surprise import Surprise

_POOL_ROWS, _CLEAN_ROWS = 2048, 5120
_ORDINARY_SHARE = 0.9
_CLEARLY_OUT = 3.5  # times the distance from the lower quartile to the median


def fit_row_checks(
    surprise: Surprise, sample: Cells, assume_clean: bool, seed: int, workers: Workers
) -> list[RowScore]:
    """The sample is in random order. Its first rows are the reference rows, and set the scales."""
    if assume_clean:
        return [Novelty.fit(_first(sample, _CLEAN_ROWS), surprise, workers)]
    return _fit_among_outliers(surprise, _first(sample, _POOL_ROWS), seed, workers)


def _first(cells: Cells, n_rows: int) -> Cells:
    return cells if cells.n_rows <= n_rows else Cells(cells.encoding, cells.table, slice(0, n_rows))


def _fit_among_outliers(
    surprise: Surprise, pool: Cells, seed: int, workers: Workers
) -> list[RowScore]:
    measures = [surprise.measure(pool)]

    def ordinary() -> np.ndarray:
        """Leaving the likely outliers out keeps a cluster of them from vouching for each other."""
        limits = np.quantile(measures, _ORDINARY_SHARE, axis=1, method="higher", keepdims=True)
        # Where no row stands out, choosing among them would only fit the training rows' noise.
        low, median = np.quantile(measures, [0.25, 0.5], axis=1, keepdims=True)
        limits = np.maximum(limits, median + _CLEARLY_OUT * (median - low))
        return np.flatnonzero((measures <= limits + 1e-6).all(axis=0))

    measures.append(Distances.remoteness(pool, ordinary(), seed).measure(pool))
    eligible = ordinary()
    weights: list[tuple[RowCheck, float]] = [
        (surprise, 0.2),
        (Distances.remoteness(pool, eligible, seed), 0.35),
        (Distances.neighbours(pool, eligible[:1024], k=8), 0.25),
    ]
    if 2 <= pool.n_numbers <= MOST_CORRELATED:
        weights.append((Correlation.fit(pool, eligible), 0.25 * share_of_numbers(pool)))
    total = sum(weight for _, weight in weights)
    return list(workers.map(lambda pair: Weighted.fit(pair[0], pool, pair[1] / total), weights))
