"""Find pairs of conditions, such as a plan and long calls, that matter only together.

Neighbours blur such sharp rules, and curves of one attribute cannot hold them. The search is a
score test of every pair's product against a model's held-out errors.
"""

from dataclasses import dataclass

import numpy as np

from ...saving import record

_MOST_ATTRIBUTES, _CONDITIONS_EACH = 16, 16
_MOST_CLASSES = 6  # the commonest are tested
_MOST_FOUND = 8  # in one search
_LEAST_SCORE = 16  # a squared z-score


@record("conditions")
@dataclass(frozen=True)
class Conditions:
    """low < coordinate <= high, which a missing number never meets."""

    coordinates: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def candidates(cls, points: np.ndarray, ranking: np.ndarray, n_numbers: int) -> "Conditions":
        """For the first coordinates of `ranking`: above a quantile, or in a common category."""
        coordinates, low = [], []
        for coordinate in ranking[:_MOST_ATTRIBUTES]:
            column = points[:, coordinate]
            values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            if coordinate >= n_numbers:
                most = _CONDITIONS_EACH if len(values) > 2 else 1
                cuts = values[np.argsort(-counts, kind="stable")[:most]] - 1
            else:
                ranks = (np.arange(_CONDITIONS_EACH) + 0.5) * counts.sum() / _CONDITIONS_EACH
                places = np.unique(np.searchsorted(np.cumsum(counts), ranks))
                cuts = values[places[places < len(values) - 1]]
            coordinates += [coordinate] * len(cuts)
            low += list(cuts)
        owners, lows = np.array(coordinates, dtype=np.intp), np.array(low, dtype=float)
        return cls(owners, lows, np.where(owners >= n_numbers, lows + 1, np.inf))

    def take(self, chosen: np.ndarray) -> "Conditions":
        return Conditions(self.coordinates[chosen], self.low[chosen], self.high[chosen])

    def met_by(self, points: np.ndarray) -> np.ndarray:
        values = points[:, self.coordinates]
        return (values > self.low) & (values <= self.high)


def interacting_pairs(
    conditions: Conditions,
    points: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    held_out: np.ndarray,
) -> np.ndarray:
    """Rows of two conditions that explain more than chance would, one for each pair of attributes.

    `held_out` is a model's probabilities, as classes by points.
    """
    met = conditions.met_by(points)
    centred, owners = met - met.mean(axis=0), conditions.coordinates
    squared, scores = centred**2, np.zeros((len(owners), len(owners)))
    tested = np.argsort(-np.bincount(labels), kind="stable")
    tested = tested[: _MOST_CLASSES if len(tested) > 2 else 1]
    for label in tested:
        chances = held_out[label]
        errors = (labels == label) - chances
        # Half observed and half expected, since either alone is too small in a sparse cell.
        variances = weights**2 * (errors**2 + chances * (1 - chances)) / 2
        slopes = (centred.T * (weights * errors)) @ centred
        scores = np.maximum(scores, slopes**2 / ((squared.T * variances) @ squared + 0.25))
    is_pair = owners[:, None] < owners
    by_chance = 2 * np.log(is_pair.sum() * len(tested) + 1)
    pairs = np.argwhere(is_pair & (scores > max(by_chance, _LEAST_SCORE)))
    pairs = pairs[np.argsort(-scores[tuple(pairs.T)].round(6), kind="stable")]
    best_of_each = np.unique(owners[pairs], axis=0, return_index=True)[1]
    return pairs[np.sort(best_of_each)[:_MOST_FOUND]]
