"""Tell a wrong label from one that is only hard to predict.

Mistakes give a class's label to rows of every kind, also to those least like the class. So its
share among those rows, the floor, estimates how often it is given by mistake. A label is doubtful
where its held-out probability is little above that floor: mistakes then explain much of it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from .settings import Settings


@dataclass(frozen=True)
class LabelNoise:
    """Each array has a value for each class."""

    edges: np.ndarray  # rows with lower log odds are the least like the class
    floors: np.ndarray
    ceilings: np.ndarray  # a lower bound on the class's share among the rows most like it
    flatness: np.ndarray  # the floor over the class's share among many more rows, up to 1
    odds: np.ndarray  # of the class among all rows
    settings: Settings

    @classmethod
    def of(cls, held_out: np.ndarray, labels: np.ndarray, settings: Settings) -> "LabelNoise":
        n_rows, n_classes = held_out.shape
        log_odds, sizes = _log_odds(held_out), np.bincount(labels, minlength=n_classes)
        rising, classes = np.sort(log_odds, axis=0), np.arange(n_classes)
        low, middle = (
            rising[(share * (n_rows - sizes)).astype(int), classes]
            for share in (settings.least_like, settings.less_like)
        )
        high = rising[-1 - (settings.most_like * sizes).astype(int), classes]
        hits, totals = _tally(settings.sharpness * (log_odds - high), labels)
        ceilings = (hits - 2 * np.sqrt(hits * (1 - hits / totals).clip(0))) / totals
        usual = np.full(n_classes, settings.usual_noise / max(n_classes - 1, 1))
        floors, wider = (
            _rates(edges, held_out, labels, usual, settings) for edges in (low, middle)
        )
        odds = sizes / np.maximum(n_rows - sizes, 1)
        return cls(low, floors, ceilings, np.minimum(floors / wider, 1), odds, settings)

    def updated(self, held_out: np.ndarray, labels: np.ndarray) -> "LabelNoise":
        """With the floors of these rows, as far as there are enough of them to tell."""
        floors = _rates(self.edges, held_out, labels, self.floors, self.settings)
        return replace(self, floors=floors)

    def scores(self, chances: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """From 0 to 1, for labels with these held-out probabilities."""
        # A class whose ceiling is no higher than its floor cannot be predicted, and is let be.
        contrast = 1 - (self.floors / np.maximum(self.ceilings, self.floors)) ** 2
        # A high floor is believed only if it is flat. That of a hard class keeps sloping.
        most = self.settings.most_noise / max(len(self.floors) - 1, 1)
        rates = np.clip(most, self.floors * self.flatness**4, self.floors) * contrast
        # The odds at which the score is 1/2. A row's cells must at least speak against its label.
        limits = np.minimum(self.settings.reach * rates, self.odds)
        wrong = limits[labels] * (1 - chances)
        return wrong / (wrong + np.maximum(chances, 1e-12))


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.clip(1e-6, 1 - 1e-6))


def _rates(
    edges: np.ndarray,
    held_out: np.ndarray,
    labels: np.ndarray,
    usual: np.ndarray,
    settings: Settings,
) -> np.ndarray:
    """Each class's share of the rows below its edge, shrunk toward the usual one."""
    hits, totals = _tally(settings.sharpness * (edges - _log_odds(held_out)), labels)
    return (hits + settings.usual_noise_rows * usual) / (totals + settings.usual_noise_rows)


def _tally(depths: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each class, how many of its own rows and of all rows lie inside a soft edge."""
    inside = expit(depths)
    own = inside[np.arange(len(labels)), labels]
    return np.bincount(labels, own, depths.shape[1]), inside.sum(axis=0)
