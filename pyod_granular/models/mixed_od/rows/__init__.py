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
_ENOUGH_FOR_RANKS = 512  # rows
_ORDINARY_SHARE = 0.9


def fit_row_checks(
    surprise: Surprise, sample: Cells, assume_clean: bool, seed: int, workers: Workers
) -> list[RowScore]:
    """The sample is in random order. Its first rows are the reference rows, and set the scales."""
    if assume_clean:
        return _fit_on_clean_rows(surprise, _first(sample, _CLEAN_ROWS), workers)
    return _fit_among_outliers(surprise, _first(sample, _POOL_ROWS), seed, workers)


def _first(cells: Cells, n_rows: int) -> Cells:
    return cells if cells.n_rows <= n_rows else Cells(cells.encoding, cells.table, slice(0, n_rows))


def _fit_on_clean_rows(surprise: Surprise, pool: Cells, workers: Workers) -> list[RowScore]:
    """Among few rows, ranks and spacings are noisy, and plainer checks take over."""
    trust = min(pool.n_rows / _ENOUGH_FOR_RANKS, 1) ** 2
    checks: list[RowScore] = [Novelty.fit(pool, surprise, trust, workers)]
    if trust < 1:
        rows = np.arange(pool.n_rows)
        near = [Distances.neighbours(pool, rows, k) for k in (1, 8)]
        checks += _weighted([surprise, *near], pool, rows, 1 - trust, workers)
    return checks


def _fit_among_outliers(
    surprise: Surprise, pool: Cells, seed: int, workers: Workers
) -> list[RowScore]:
    measures = [surprise.measure(pool)]

    def ordinary() -> np.ndarray:
        """Leaving the likely outliers out keeps a cluster of them from vouching for each other."""
        limits = np.quantile(measures, _ORDINARY_SHARE, axis=1, method="higher", keepdims=True)
        return np.flatnonzero((measures <= limits + 1e-6).all(axis=0))

    measures.append(Distances.remoteness(pool, ordinary(), seed).measure(pool))
    eligible = ordinary()
    remoteness = Distances.remoteness(pool, eligible, seed)
    near = Distances.neighbours(pool, eligible[:1024], k=8)
    return _weighted([surprise, remoteness, near], pool, eligible, 1, workers)


def _weighted(
    checks: list[RowCheck], pool: Cells, eligible: np.ndarray, total: float, workers: Workers
) -> list[RowScore]:
    """These checks and that of correlation count alike, with weights that add up to `total`."""
    weights = [(check, 1.0) for check in checks]
    if 2 <= pool.n_numbers <= MOST_CORRELATED:
        weights.append((Correlation.fit(pool, eligible), share_of_numbers(pool)))
    factor = total / sum(weight for _, weight in weights)
    return list(workers.map(lambda pair: Weighted.fit(pair[0], pool, factor * pair[1]), weights))
