"""Choose the reference rows, and the weight of each measure."""

from dataclasses import replace
from typing import Any

import numpy as np

from ....utils.parallel import Workers
from ..cells import Cells
from ..outline import Outline
from .measures import Measures, Reference
from .oddness import Oddness, Weighted
from .ranks import Ranks
from .scale import Scale
from .search import Groups
from .space import Unskewing, Whitening

# Outliers among the training rows hide each other from their nearest neighbours, so the first
# setting looks farther. Among few rows, ranks and spacings are noisy, and the third takes over.
_AMONG_OUTLIERS = {"burst": 4, "remote": 1.5, "near": 1, "mahalanobis": 1, "rarest": 1}
_AMONG_OUTLIERS |= {"plain_remote": 0.5, "plain_nearest": 0.5}
_CLEAN = {
    "log_nearest": 1,
    "log_near": 1,
    "local_factor": 1,
    "unseen": 1,
    "tails": 1,
    "nearest": 0.5,
}
_CLEAN_BUT_FEW = dict.fromkeys(["surprise", "plain_nearest", "plain_near", "mahalanobis"], 1.0)
_FIRST_LOOK, _IN_CONTEXT = {"surprise": 1.0, "plain_remote": 1.0}, {"in_context": 1.0}
_LONE_NUMBER = {"rarest": 1.0, "mahalanobis": 1.0}  # distances would only repeat its density
_OF_NUMBERS = {"mahalanobis", "burst", "unseen"}  # weighted by the share of numbers in a row

_POOL_ROWS, _ORDINARY_ROWS, _CLEAN_ROWS, _PLAIN_ROWS = 2048, 1024, 5120, 512
_ENOUGH_FOR_RANKS = 512  # rows
_ORDINARY_SHARE, _ODDEST_SHARE = 0.9, 0.03
_CLEAN_UNSKEWING = 0.5  # beyond all normal rows, a far value should stay far
_LEAST_SPREAD = 0.02  # scores that hardly vary in training are not blown up
_N_GROUPS, _N_ODDEST_GROUPS = 32, 8


def fit_oddness(
    start: Reference, sample: Cells, outlines: list[Outline], is_clean: bool, workers: Workers
) -> Oddness:
    """The sample is in random order, and its first rows are the pool."""
    size = _CLEAN_ROWS if is_clean else _POOL_ROWS
    pool = sample if sample.n_rows <= size else Cells(sample.encoding, sample.table, slice(0, size))
    keys, places, copy_of = np.unique(pool.keys, return_index=True, return_inverse=True)
    measures = Measures(start, pool, places[copy_of], workers)
    weights = _IN_CONTEXT if start.context else _weights(pool, is_clean)
    if not start.context:
        _learn_reference(measures, weights, outlines, is_clean)
    weighted = Weighted.fit(measures, weights)
    sums = weighted.sums(measures)
    spread = float(np.hypot(sums.std(), _LEAST_SPREAD))
    return Oddness(keys, places, measures.reference, weighted, sums, spread)


def _learn_reference(
    measures: Measures, weights: dict[str, float], outlines: list[Outline], is_clean: bool
) -> None:
    """Step by step, from the measures that are known so far."""
    pool = measures.cells

    def learn(**fields: Any) -> None:
        measures.reference = replace(measures.reference, **fields)

    def groups(points: np.ndarray, rows: np.ndarray, n_groups: int = _N_GROUPS) -> Groups:
        return Groups.of(points[:, rows], pool.codes[:, rows], rows, n_groups)

    def ordinary_by(values: np.ndarray) -> np.ndarray:
        """Leaving the likely outliers out keeps a cluster of them from vouching for each other."""
        return _lowest(values, 1 if is_clean else _ORDINARY_SHARE)

    rows = np.arange(pool.n_rows)
    if not is_clean or "plain_nearest" in weights:
        learn(
            plain=groups(pool.filled_points, ordinary_by(measures.surprise().values)[:_PLAIN_ROWS])
        )
        rows = ordinary_by(Weighted.fit(measures, _FIRST_LOOK).sums(measures))
    learn(ranks=Ranks.of(pool.points) if is_clean else None)
    learn(unskewing=Unskewing.fit(pool, outlines, _CLEAN_UNSKEWING if is_clean else 1.0))
    learn(whitening=Whitening.fit(measures.unskewed[:, rows]))
    learn(
        is_ordinary=np.bincount(measures.own[rows], minlength=pool.n_rows + 1) > 0,
        ordinary=groups(measures.white, rows if is_clean else rows[:_ORDINARY_ROWS]),
    )
    if is_clean:
        learn(sparseness=measures.log_near().values)
        learn(spacing_scale=Scale.of(measures.located[1]))
    if "burst" in weights:
        others = {name: weight for name, weight in weights.items() if name != "burst"}
        oddest = _lowest(-Weighted.fit(measures, others).sums(measures), _ODDEST_SHARE)
        learn(oddest=groups(measures.white, oddest[:_PLAIN_ROWS], _N_ODDEST_GROUPS))


def _weights(pool: Cells, is_clean: bool) -> dict[str, float]:
    """They add up to 1 at most, and none is 0. Dates do not count as numbers."""
    trust = min(pool.n_rows / _ENOUGH_FOR_RANKS, 1) ** 2
    mix = [(_CLEAN, trust), (_CLEAN_BUT_FEW, 1 - trust)] if is_clean else [(_AMONG_OUTLIERS, 1)]
    if not is_clean and pool.n_numbers == pool.n_attributes == 1:
        mix = [(_LONE_NUMBER, 1)]
    of_numbers = np.count_nonzero(~pool.encoding.is_moment) / pool.n_attributes
    weights = {
        name: share * weight / sum(setting.values()) * (of_numbers if name in _OF_NUMBERS else 1)
        for setting, share in mix
        for name, weight in setting.items()
    }
    return {name: weight for name, weight in weights.items() if weight}


def _lowest(values: np.ndarray, share: float) -> np.ndarray:
    """The positions of that share of the values, and of those that tie with them."""
    return np.flatnonzero(values <= np.quantile(values, share, method="higher") + 1e-6)
