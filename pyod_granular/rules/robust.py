"""A linear fit that becomes exact where most rows lie on one plane, whatever the others do."""

from typing import NamedTuple

import numpy as np

_MOST_ROUNDS = 30
_STALLED = 0.85  # of the residual a round earlier
_FLOOR = 1e-6  # no row counts as closer than this, which keeps the equations solvable
_CLOSE = 0.1  # of the target's spread
_SIGNIFICANT = 5  # standard errors


class Fit(NamedTuple):
    weights: np.ndarray
    constant: float
    matters: np.ndarray  # which weights are clearly not 0


def middle(values: np.ndarray) -> np.ndarray:
    """The upper median along the last axis, without the overhead of `np.median`."""
    rank = values.shape[-1] // 2
    return np.partition(values, rank)[..., rank]


def commonest(values: np.ndarray) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts.argmax()]


def spreads(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and its usual distance from that, not counting ties."""
    centres = middle(columns)
    sizes = np.sort(np.abs(columns - centres[:, None]), axis=1)
    n_tied = np.count_nonzero(sizes == 0, axis=1)
    return centres, sizes[np.arange(len(sizes)), (n_tied + sizes.shape[1] - 1) // 2]


def robust_fit(columns: np.ndarray, margins: np.ndarray) -> Fit | None:
    """The first of these standardised columns from the others, by reweighted least squares.

    None unless the usual residual is one that rounding by the columns' `margins` could leave.
    """
    target, design = columns[0], np.vstack([np.ones(columns.shape[1]), columns[1:]])
    varies = target != 0
    influence = 1 / np.maximum(np.abs(columns).max(axis=0), 1)
    # A column that is mostly one value would be fitted by that value alone.
    influence[~varies] *= min(varies.sum() / max((~varies).sum(), 1), 1)
    weights, before = influence**2, np.inf
    for _ in range(_MOST_ROUNDS):
        solution = np.linalg.solve(_products(design, weights), design @ (weights * target))
        squares = (target - solution @ design) ** 2
        usual = np.sqrt(middle(squares[varies]))
        precisions = 1 / (squares + usual**2 + _FLOOR**2)
        if not _FLOOR / 100 < usual < _STALLED * before:
            break
        weights, before = influence * precisions, usual
    if not usual < min(margins[0] + np.abs(solution[1:]) @ margins[1:] + _FLOOR, _CLOSE):
        return None
    errors = np.sqrt(np.abs(np.diag(np.linalg.inv(_products(design, precisions)))))
    matters = (np.abs(solution) > _SIGNIFICANT * errors)[1:]
    return Fit(solution[1:], float(solution[0]), matters) if matters.any() else None


def _products(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    products = (design * weights) @ design.T
    products.flat[:: len(products) + 1] += 1e-13 * products.diagonal() + 1e-100
    return products
