"""MixedOD's row checks: how odd a row is as a whole."""

import numpy as np

from ....utils.parallel import Workers
from ..cells import Cells
from .base import RowCheck, Weighted
from .correlation import Correlation
from .distances import Distances
from .surprise import Surprise

_ORDINARY_SHARE = 0.9
_CLEARLY_OUT = 3.5  # times the distance from the lower quartile to the median
_MOST_CORRELATED = 256  # numeric attributes; that check's cost is quadratic in them


def fit_row_checks(
    surprise: Surprise, pool: Cells, assume_clean: bool, seed: int, workers: Workers
) -> list[Weighted]:
    measures = [surprise.measure(pool)]

    def ordinary() -> np.ndarray:
        """Leaving the likely outliers out keeps a cluster of them from vouching for each other."""
        limits = np.quantile(measures, _ORDINARY_SHARE, axis=1, method="higher", keepdims=True)
        # Where no row stands out, choosing among them would only fit the training rows' noise.
        low, median = np.quantile(measures, [0.25, 0.5], axis=1, keepdims=True)
        limits = np.maximum(limits, median + _CLEARLY_OUT * (median - low))
        return np.flatnonzero((measures <= limits + 1e-6).all(axis=0))

    weights: list[tuple[RowCheck, float]]
    if assume_clean:
        eligible = np.arange(pool.n_rows)
        near = [(Distances.neighbours(pool, eligible, k), 0.25) for k in (1, 8)]
        weights = [(surprise, 0.25), *near]
    else:
        measures.append(Distances.remoteness(pool, ordinary(), seed).measure(pool))
        eligible = ordinary()
        weights = [
            (surprise, 0.2),
            (Distances.remoteness(pool, eligible, seed), 0.35),
            (Distances.neighbours(pool, eligible[:1024], k=8), 0.25),
        ]
    if 2 <= pool.n_numbers <= _MOST_CORRELATED:
        share = np.count_nonzero(~pool.encoding.is_moment) / pool.n_attributes
        weights.append((Correlation.fit(pool, eligible), 0.25 * share))
    total = sum(weight for _, weight in weights)
    return list(workers.map(lambda pair: Weighted.fit(pair[0], pool, pair[1] / total), weights))
